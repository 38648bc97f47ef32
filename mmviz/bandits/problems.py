"""Linear bandit problems with a known truth, for the simulator."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.actions import ActionSet, Arms, Box
from mmviz.bandits.features import mapped_by
from mmviz.bandits.scores import MeanReward
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array

Draw = Callable[["np.random.Generator"], ArrayLike]

THOROUGHNESS = 16  # how many times more candidates the search for a box's best action takes than a policy's
ROUNDING = 1e-9
NOISES: dict[str, Callable[[np.random.Generator, int | tuple[int, int]], Array]] = {
    "gaussian": lambda rng, count: rng.normal(size=count),
    "bounded": lambda rng, count: rng.uniform(-1, 1, count),
    "student": lambda rng, count: rng.standard_t(3, count) / 3**0.5,
    "cauchy": lambda rng, count: rng.standard_cauchy(count),
}


@dataclass(frozen=True)
class Sphere:
    """Draws points evenly from a sphere, as the `theta` or the `arms` of a `LinearBandit`.

    Parameters
    ----------
    dimension : int
        d.
    count : int, optional
        Draw this many arms, (count, d). Without it, draw one θ*, (d,).
    radius : float
        The length of each point.

    Examples
    --------
    >>> mv.Sphere(3, count=20)(np.random.default_rng(0)).shape
    (20, 3)
    """

    dimension: int
    count: int | None = None
    radius: float = 1.0

    def __post_init__(self) -> None:
        inputs.check_dimension(inputs.whole(self.dimension, "dimension"), "the sphere")
        inputs.positive(self.radius, "radius")
        if self.count is not None and inputs.whole(self.count, "count") * self.dimension > 1e8:
            raise ValueError(f"count × dimension must be at most 100,000,000, not {self.count * self.dimension:,}")

    def __call__(self, rng: np.random.Generator) -> Array:
        points = rng.normal(size=self.dimension if self.count is None else (self.count, self.dimension))
        return points * (self.radius / np.sqrt(np.vecdot(points, points)))[..., None]


@dataclass(frozen=True, eq=False)
class LinearBandit:
    """A problem with a known truth, for `simulate`: the reward is r = φ(a)ᵀθ* + σ·ε.

    Parameters
    ----------
    arms : array (K, d), Box or function
        The actions. A function, such as `Sphere(d, count)`, draws (K, d) from a NumPy generator for each repeat.
    theta : array (d,) or function
        θ*, or a function, such as `Sphere(d)`, that draws it for each repeat. Give this or `mean`.
    sigma : float
        The scale of the noise. Leave it out for Bernoulli rewards.
    noise : str
        "gaussian" and "bounded" (uniform on [−σ, σ]) are σ-sub-Gaussian. "bernoulli" pays 1 with the mean reward as
        its probability, and else 0, which is ½-sub-Gaussian. "student" (3 degrees of freedom, variance σ²) and
        "cauchy" have heavy tails, which void the guarantee.
    changing : bool
        Draw the arms afresh in every round.
    mean : function, optional
        The mean reward in place of φ(a)ᵀθ*, from actions (n, k) to (n,). The actions are rows of `arms`, or points
        of the `Box`. With no θ*, the results have no `first_miss` and no regret bounds.
    best : float, optional
        The largest value of `mean` on the `Box`, from which regret is measured. It is needed there, because no search
        can be sure to find it. A run that beats it is refused.

    Examples
    --------
    >>> mv.LinearBandit(mv.Sphere(5, count=30), mv.Sphere(5), sigma=0.1).shape
    (30, 5)
    >>> clicks = mv.LinearBandit(np.eye(3), [0.02, 0.05, 0.04], noise="bernoulli")
    >>> curved = mv.LinearBandit(mv.Box(0, 3), mean=lambda a: np.sin(a[:, 0]), best=1, sigma=0.1)
    """

    arms: ArrayLike | Box | Draw
    theta: ArrayLike | Draw | None = None
    sigma: float | None = None
    noise: str = "gaussian"
    changing: bool = False
    mean: Callable[[Array], ArrayLike] | None = field(default=None, kw_only=True)
    best: float | None = field(default=None, kw_only=True)
    _labels: inputs.Labels = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.noise not in (*NOISES, "bernoulli"):
            raise ValueError(f"noise must be one of {', '.join(NOISES)} or bernoulli, not {self.noise!r}")
        if self.noise == "bernoulli":
            if self.sigma not in (None, 0.5):
                raise ValueError(f"Bernoulli rewards have sigma = 0.5, not {self.sigma}; leave sigma out")
            inputs.set_fields(self, sigma=0.5)
        elif self.sigma != 0:
            inputs.positive(self.sigma, "sigma")
        if (self.theta is None) == (self.mean is None):
            raise ValueError("give theta, or a mean-reward function as mean, but not both")
        if (self.best is None) == (self.mean is not None and isinstance(self.arms, Box)):
            raise ValueError(
                "give best, the largest mean reward, exactly when mean is a function on a Box: regret is measured from "
                "it, and no search can be sure to find it"
            )
        inputs.set_fields(self, best=self.best and float(inputs.scalar(self.best, "best")))
        if self.changing and not callable(self.arms):
            raise ValueError("changing=True needs arms to be a function that draws them, such as Sphere(d, count)")
        labels = None
        for name in ("arms", "theta"):
            labels = inputs.check_labels(_first_draw(getattr(self, name), name), labels, name)
        inputs.set_fields(self, _labels=labels)
        if self.theta is not None and not callable(self.theta):
            inputs.set_fields(self, theta=inputs.read_only(inputs.vector(self.theta, "theta")))
        if not callable(self.arms) and not isinstance(self.arms, Box):
            inputs.set_fields(self, arms=inputs.read_only(inputs.matrix(self.arms, "arms")))
        inputs.check_dimension(self.shape[1], "arms")
        self._sample()  # a bad θ* or bad mean rewards are refused now, not halfway through a race
        if not isinstance(self.arms, Box):
            World(self, 0, range(1), 0).offer()

    @property
    def shape(self) -> tuple[int, int]:
        """How many actions are scored in a round, and d."""
        if isinstance(self.arms, Box):
            return self.arms.candidates, self.arms.dimension
        return inputs.matrix(_drawn(self.arms, np.random.default_rng(0)), "arms", allow_empty=False).shape

    def _sample(self) -> list[Any]:
        """What its functions give for one fixed input. That shows a change in a global variable that they read."""
        rng, box = np.random.default_rng(0), self.arms if isinstance(self.arms, Box) else None
        actions = (
            rng.uniform(box.low, box.high, (8, box.low.size)) if box else np.asarray(self._draw("arms", rng), float)
        )
        features = box.features(actions) if box else actions
        return [features, self._draw_theta(rng, features.shape[1]) if self.mean is None else self._mean_of(actions)]

    def _draw_theta(self, rng: np.random.Generator, dimension: int) -> Array:
        if self.theta is None:
            return np.full(dimension, np.nan)
        return inputs.vector(self._draw("theta", rng), "theta", dimension)

    def _draw(self, name: str, rng: np.random.Generator) -> Any:
        drawn = _drawn(getattr(self, name), rng)
        inputs.check_labels(drawn, self._labels, name)
        return drawn

    def _mean_of(self, actions: Array) -> Array:
        """The user's `mean`, (..., k) -> (...)."""
        rows = actions.reshape(-1, actions.shape[-1])
        means = inputs.finite(mapped_by(self.mean, rows, "mean"), "the result of mean")
        if means.shape not in ((len(rows),), (len(rows), 1)):
            raise ValueError(f"mean must map actions (n, k) to (n,), but {rows.shape} gave {means.shape}")
        return np.array(means).reshape(actions.shape[:-1])


def _drawn(source: Any, rng: np.random.Generator) -> Any:
    return copy.copy(source(rng)) if callable(source) else source  # a function may refill one buffer


def _first_draw(source: Any, name: str) -> Any:
    if not callable(source):
        return source
    try:
        first, second = (_drawn(source, np.random.default_rng(0)) for _ in range(2))
    except (TypeError, IndexError) as error:
        raise TypeError(
            f"{name}, if a function, must take a NumPy random generator and return an array"
            " (a function of the actions is given as mean=)"
        ) from error
    if not np.array_equal(inputs.finite(first, name), second):
        raise ValueError(
            f"{name} must draw only from the generator that it is given, or policies would meet different problems"
        )
    return first


class World:
    """Some repeats of a problem. Each has its own random streams, so it is the same for every policy and batch."""

    def __init__(self, problem: LinearBandit, seed: int, repeats: range, rounds: int) -> None:
        def streams(purpose: int) -> list[np.random.Generator]:
            return [np.random.default_rng([seed, purpose, repeat]) for repeat in repeats]

        self.problem, self._shape, self._arm_streams = problem, problem.shape, streams(1)
        self.theta = np.array([problem._draw_theta(rng, self._shape[1]) for rng in streams(2)])
        draw = NOISES.get(problem.noise, np.random.Generator.random)
        self._noise = np.array([draw(rng, rounds) for rng in streams(3)]).T
        """ε; or, for Bernoulli rewards, the uniform numbers that the means are compared with."""
        self.largest_norm = self.largest_mean = 0.0
        """L and C of the worst-case regret bound, over the arms offered so far."""
        self._offer: tuple[ActionSet, Array] | None = None
        self._runs = np.arange(len(repeats))

    def offer(self) -> tuple[ActionSet, Array]:
        """This round's actions, and the best mean reward among them in each repeat."""
        if self._offer is None or self.problem.changing:
            source = self.problem.arms
            self._offer = self._from_box(source) if isinstance(source, Box) else self._from_arms(source)
        return self._offer

    def pay(self, t: int, choice: Any, feature: Array) -> tuple[Array, Array]:
        """The mean reward and the reward of each repeat's `choice` from the last offer."""
        if not isinstance(self.problem.arms, Box):
            mean = self._means[self._runs, choice]
        elif self.problem.best is None:
            mean = self._checked(np.vecdot(feature, self.theta))
        else:
            mean, best = self._checked(self.problem._mean_of(choice)), self.problem.best
            if mean.max() > best + ROUNDING * max(1, abs(best)):
                raise ValueError(f"best is {best}, but mean is {mean.max()} at the action {choice[mean.argmax()]}")
        noise = self._noise[t]
        return mean, 1.0 * (noise < mean) if self.problem.noise == "bernoulli" else mean + self.problem.sigma * noise

    def _from_arms(self, source: Any) -> tuple[Arms, Array]:
        draws = (self.problem._draw("arms", rng) for rng in self._arm_streams)
        rows = inputs.finite(list(draws), "arms") if callable(source) else source
        if rows.shape[-2:] != self._shape:
            raise ValueError(f"arms must have the same shape in every draw, but had {self._shape} and {rows.shape[1:]}")
        if self.problem.mean:
            self._means = np.broadcast_to(self.problem._mean_of(rows), (len(self.theta), self._shape[0]))
        else:
            self._means = np.vecdot(rows, self.theta[:, None])
        self.largest_norm = max(self.largest_norm, np.vecdot(rows, rows).max() ** 0.5)
        self.largest_mean = max(self.largest_mean, abs(self._means).max())
        return Arms(rows), self._checked(self._means).max(axis=1)

    def _from_box(self, box: Box) -> tuple[Box, Array]:
        if self.problem.best is not None:
            return box, self._checked(np.full(len(self.theta), self.problem.best))
        # The search for the best action is much longer than any policy's.
        thorough = copy.copy(box)
        thorough.candidates, thorough.starts, thorough.steps = THOROUGHNESS * box.candidates, 8 * box.starts, 200
        best = [
            thorough._best(MeanReward(theta), rng) for theta, rng in zip(self.theta, self._arm_streams, strict=True)
        ]
        return box, self._checked(np.vecdot(box.features_of(np.array(best)), self.theta))

    def _checked(self, means: Array) -> Array:
        if self.problem.noise == "bernoulli" and np.any(abs(means - 0.5) > 0.5 + 1e-12):
            raise ValueError(
                f"Bernoulli rewards need mean rewards in [0, 1], but they run from {means.min():g} to {means.max():g}"
            )
        return means
