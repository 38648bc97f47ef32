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

# The search for a box's best action, from which regret is measured, is much longer than a policy's.
CANDIDATES_FACTOR = 16  # it has this many times the box's candidates
STARTS_FACTOR = 8  # and this many times its starts
THOROUGH_STEPS = 200  # and this many steps, whatever the box's own number is

BEST_TOLERANCE = 1e-9  # the share by which rounding may lift a mean reward above `best`
PROBABILITY_TOLERANCE = 1e-12  # how far rounding may take a Bernoulli mean outside [0, 1]
BERNOULLI_SIGMA = 0.5  # a variable in [0, 1] is ½-sub-Gaussian
MAX_SPHERE_NUMBERS = 100_000_000
SAMPLED_ACTIONS = 8  # at which a box's functions are tried
ARM_STREAM, THETA_STREAM, NOISE_STREAM, POLICY_STREAM = 1, 2, 3, 4
"""Each joins the seed and a repeat's number to start a random stream, so that no use of randomness disturbs another."""
NOISES: dict[str, Callable[[np.random.Generator, int | tuple[int, int]], Array]] = {
    "gaussian": lambda rng, count: rng.normal(size=count),
    "bounded": lambda rng, count: rng.uniform(-1, 1, count),
    "student": lambda rng, count: rng.standard_t(3, count) / 3**0.5,  # with 3 degrees of freedom, the variance is 3
    "cauchy": lambda rng, count: rng.standard_cauchy(count),
}
"""How to draw each kind of noise ε, before it is multiplied by σ."""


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
        """Refuse settings that make no sense, or whose draws would not fit in memory."""
        inputs.check_dimension(inputs.whole(self.dimension, "dimension"), "the sphere")
        inputs.positive(self.radius, "radius")
        if self.count is not None and inputs.whole(self.count, "count") * self.dimension > MAX_SPHERE_NUMBERS:
            raise ValueError(
                f"count × dimension must be at most {MAX_SPHERE_NUMBERS:,}, not {self.count * self.dimension:,}"
            )

    def __call__(self, rng: np.random.Generator) -> Array:
        """Draw the points. A Gaussian vector favours no direction, so scaling it gives an even draw."""
        points = rng.normal(size=self.dimension if self.count is None else (self.count, self.dimension))
        lengths = np.sqrt(np.vecdot(points, points))
        return points * (self.radius / lengths)[..., None]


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
        """Check the settings and try the functions once, so that a faulty problem fails where it is made."""
        self._settle_noise()
        self._settle_truth()
        self._settle_arms_and_theta()
        self._sample()  # a bad θ* or bad mean rewards are refused now, not halfway through a race
        # Making an offer checks the arms' mean rewards. A box is left out, because its offer may need a long search.
        if not isinstance(self.arms, Box):
            World(self, seed=0, repeats=range(1), rounds=0).offer()

    def _settle_noise(self) -> None:
        """Check `noise` and `sigma`, and fill in the σ of Bernoulli rewards."""
        if self.noise not in (*NOISES, "bernoulli"):
            raise ValueError(f"noise must be one of {', '.join(NOISES)} or bernoulli, not {self.noise!r}")
        if self.noise == "bernoulli":
            if self.sigma not in (None, BERNOULLI_SIGMA):
                raise ValueError(f"Bernoulli rewards have sigma = {BERNOULLI_SIGMA}, not {self.sigma}; leave sigma out")
            inputs.set_fields(self, sigma=BERNOULLI_SIGMA)
        elif self.sigma != 0:
            inputs.positive(self.sigma, "sigma")

    def _settle_truth(self) -> None:
        """Check that the mean reward is given in exactly one way, and with `best` if and only if that is needed."""
        if (self.theta is None) == (self.mean is None):
            raise ValueError("give theta, or a mean-reward function as mean, but not both")
        needs_best = self.mean is not None and isinstance(self.arms, Box)
        has_best = self.best is not None
        if has_best != needs_best:
            raise ValueError(
                "give best, the largest mean reward, exactly when mean is a function on a Box: regret is measured from "
                "it, and no search can be sure to find it"
            )
        if has_best:
            inputs.set_fields(self, best=float(inputs.scalar(self.best, "best")))

    def _settle_arms_and_theta(self) -> None:
        """Check `arms` and `theta`, note the features' names, and keep fixed values as read-only arrays."""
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
        _, dimension = self.shape
        inputs.check_dimension(dimension, "arms")

    @property
    def shape(self) -> tuple[int, int]:
        """How many actions are scored in a round, and d."""
        if isinstance(self.arms, Box):
            return self.arms.candidates, self.arms.dimension
        return inputs.matrix(_drawn(self.arms, np.random.default_rng(0)), "arms", allow_empty=False).shape

    def _sample(self) -> list[Any]:
        """Return some features, and θ* or their mean rewards, drawn from a fixed seed.

        They go into the digest of an experiment. It then changes when the problem's functions give other values, as
        they may after a change to a global variable.
        """
        rng = np.random.default_rng(0)
        if isinstance(self.arms, Box):
            actions = rng.uniform(self.arms.low, self.arms.high, (SAMPLED_ACTIONS, self.arms.low.size))
            features = self.arms.features(actions)
        else:
            actions = np.asarray(self._draw("arms", rng), float)
            features = actions
        truth = self._draw_theta(rng, features.shape[1]) if self.mean is None else self._mean_of(actions)
        return [features, truth]

    def _draw_theta(self, rng: np.random.Generator, dimension: int) -> Array:
        """Return θ* for one repeat, or NaNs if a `mean` function takes its place."""
        if self.theta is None:
            return np.full(dimension, np.nan)
        return inputs.vector(self._draw("theta", rng), "theta", dimension)

    def _draw(self, name: str, rng: np.random.Generator) -> Any:
        """Return one draw of the field `name`, "arms" or "theta", after checking any pandas labels that it has."""
        drawn = _drawn(getattr(self, name), rng)
        inputs.check_labels(drawn, self._labels, name)
        return drawn

    def _mean_of(self, actions: Array) -> Array:
        """Call the user's `mean` on actions (..., k), and return its checked result, (...)."""
        rows = actions.reshape(-1, actions.shape[-1])
        means = inputs.finite(mapped_by(self.mean, rows, "mean"), "the result of mean")
        if means.shape not in ((len(rows),), (len(rows), 1)):
            raise ValueError(f"mean must map actions (n, k) to (n,), but {rows.shape} gave {means.shape}")
        return np.array(means).reshape(actions.shape[:-1])


def _drawn(source: Any, rng: np.random.Generator) -> Any:
    """Return what `source` draws from `rng` if it is a function, and otherwise `source` itself."""
    if not callable(source):
        return source
    return copy.copy(source(rng))  # the function may return the same array each time, and overwrite it at its next call


def _first_draw(source: Any, name: str) -> Any:
    """Return a value of the argument `name`, and refuse a function whose draws the generator does not fix."""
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
    """The environment's side of a batch of repeats: it offers the actions, and pays the rewards.

    Each repeat has its own random streams, so it is the same for every policy, and in whichever batch it is played.
    """

    def __init__(self, problem: LinearBandit, seed: int, repeats: range, rounds: int) -> None:
        """Draw θ* and all the noise of each repeat. The arms are drawn when they are first offered."""

        def streams(purpose: int) -> list[np.random.Generator]:
            """Start one generator for each repeat, to be used for this purpose alone."""
            return [np.random.default_rng([seed, purpose, repeat]) for repeat in repeats]

        self.problem = problem
        self._shape = problem.shape
        self._arm_streams = streams(ARM_STREAM)
        _, dimension = self._shape
        self.theta = np.array([problem._draw_theta(rng, dimension) for rng in streams(THETA_STREAM)])
        draw_noise = np.random.Generator.random if problem.noise == "bernoulli" else NOISES[problem.noise]
        noise_by_repeat = np.array([draw_noise(rng, rounds) for rng in streams(NOISE_STREAM)])
        self._noise = noise_by_repeat.T
        """ε, as (rounds, repeats); or, for Bernoulli rewards, the uniform numbers that the means are compared with."""
        self.largest_norm = self.largest_mean = 0.0
        """The largest ‖φ‖ and |mean reward| of the arms offered so far: L and C in the worst-case regret bound."""
        self._offer: tuple[ActionSet, Array] | None = None
        self._runs = np.arange(len(repeats))

    def offer(self) -> tuple[ActionSet, Array]:
        """Return this round's actions, and the best mean reward among them in each repeat."""
        if self._offer is None or self.problem.changing:
            source = self.problem.arms
            self._offer = self._from_box(source) if isinstance(source, Box) else self._from_arms(source)
        return self._offer

    def pay(self, t: int, choice: Any, feature: Array) -> tuple[Array, Array]:
        """Return the mean reward and the noisy reward of each repeat's `choice` from the last offer.

        `t` is the round, counted from 0, and `feature` holds the features of the choices.
        """
        if not isinstance(self.problem.arms, Box):
            mean = self._means[self._runs, choice]
        elif self.problem.best is None:  # on a box, only a `mean` function comes with `best`, so this reward is linear
            mean = self._checked(np.vecdot(feature, self.theta))
        else:
            mean = self._checked(self.problem._mean_of(choice))
            best = self.problem.best
            if mean.max() > best + BEST_TOLERANCE * max(1, abs(best)):
                raise ValueError(f"best is {best}, but mean is {mean.max()} at the action {choice[mean.argmax()]}")
        noise = self._noise[t]
        if self.problem.noise == "bernoulli":
            return mean, (noise < mean).astype(float)
        return mean, mean + self.problem.sigma * noise

    def _from_arms(self, source: Any) -> tuple[Arms, Array]:
        """Make an offer of finitely many arms. Keep their mean rewards for `pay`, and note their largest sizes."""
        if callable(source):
            rows = inputs.finite([self.problem._draw("arms", rng) for rng in self._arm_streams], "arms")
        else:
            rows = source
        if rows.shape[-2:] != self._shape:
            raise ValueError(f"arms must have the same shape in every draw, but had {self._shape} and {rows.shape[1:]}")
        if self.problem.mean:
            arm_count, _ = self._shape
            self._means = np.broadcast_to(self.problem._mean_of(rows), (len(self.theta), arm_count))
        else:
            self._means = np.vecdot(rows, self.theta[:, None])
        self.largest_norm = max(self.largest_norm, np.vecdot(rows, rows).max() ** 0.5)
        self.largest_mean = max(self.largest_mean, abs(self._means).max())
        return Arms(rows), self._checked(self._means).max(axis=1)

    def _from_box(self, box: Box) -> tuple[Box, Array]:
        """Make an offer of a box. Its best mean reward is the problem's `best`, or is found by a long search."""
        if self.problem.best is not None:
            return box, self._checked(np.full(len(self.theta), self.problem.best))
        thorough = copy.copy(box)
        thorough.candidates = CANDIDATES_FACTOR * box.candidates
        thorough.starts = STARTS_FACTOR * box.starts
        thorough.steps = THOROUGH_STEPS
        best_actions = [
            thorough._best(MeanReward(theta), rng) for theta, rng in zip(self.theta, self._arm_streams, strict=True)
        ]
        best_means = np.vecdot(box.features_of(np.array(best_actions)), self.theta)
        return box, self._checked(best_means)

    def _checked(self, means: Array) -> Array:
        """Return the mean rewards unchanged, unless rewards are Bernoulli and a mean is not a probability."""
        if self.problem.noise != "bernoulli":
            return means
        is_outside = abs(means - 0.5) > 0.5 + PROBABILITY_TOLERANCE  # [0, 1] is all that lies within ½ of ½
        if np.any(is_outside):
            raise ValueError(
                f"Bernoulli rewards need mean rewards in [0, 1], but they run from {means.min():g} to {means.max():g}"
            )
        return means
