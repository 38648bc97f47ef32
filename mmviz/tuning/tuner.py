"""Tune any scikit-learn estimator: an action is a setting of its hyperparameters, and a reward is a noisy score."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.actions import Arms
from mmviz.bandits.features import FeatureMap, Identity
from mmviz.bandits.policies import LinUCB
from mmviz.bandits.problems import BERNOULLI_SIGMA
from mmviz.bandits.progress import Steps, finish
from mmviz.bandits.runs import AgentRun, start_run, unplayed
from mmviz.confidence.kernels import check_rounds
from mmviz.confidence.methods import AMM, CMM
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import ConfidenceSet
from mmviz.tuning.space import Range, Space
from mmviz.tuning.task import DIMENSION, SAMPLE_SIZE, Scores, Scoring, ScoringError, Task

# These are the settings of the default policies' methods.
SIGMA = 0.05  # by Hoeffding's lemma, a mean of SAMPLE_SIZE independent values in [0, 1] is SIGMA-sub-Gaussian
B = 10.0  # the bound on ‖θ*‖
DELTA = 0.01  # the probability of failure
C = 1.0  # the variance c of the mixture
CANDIDATES = 256  # random settings among which the policy chooses in a round
MAX_ROUNDS = 100_000
FAILURES_BEFORE_WARNING = 10
CALLER_OF_TUNE = 4  # as the stack level of a warning in `play`: above it are `finish`, `tune` and the user's line


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """What `tune` returns: an entry for each round. The scores of a round that failed are NaN.

    Attributes
    ----------
    parameters : list of dict
        The hyperparameters that were tried.
    actions : array of shape (rounds, k)
        The same settings as points of [−1, 1]ᵏ.
    features : array of shape (rounds, d)
        What the policy was told of each action: φ(a), or for a kernel policy the action itself.
    rewards : array of shape (rounds,)
        What the policy learns from: the accuracy on a random sample of the validation rows, or any other score on all.
    validation_scores : array of shape (rounds,)
        The score on all validation rows. For accuracy, that is the reward's expected value.
    test_scores : array of shape (rounds,)
        For reporting only. Nothing is chosen by them.
    empty_rounds : int
        Rounds in which the confidence set was empty, so that the policy played by AMM's, or at random if it has no
        `Method`.
    errors : dict of int to str
        Why each failed round failed.
    """

    parameters: list[dict[str, Any]]
    actions: Array
    features: Array
    rewards: Array
    validation_scores: Array
    test_scores: Array
    empty_rounds: int
    errors: dict[int, str]

    @property
    def best_round(self) -> int:
        """The index of the first round with the highest validation score."""
        return int(np.nanargmax(self.validation_scores))

    @property
    def best_parameters(self) -> dict[str, Any]:
        """That round's hyperparameters, ready for `set_params`."""
        return self.parameters[self.best_round]

    def __repr__(self) -> str:
        """Show how many rounds there were, and the best setting with its scores."""
        best = self.best_round
        return (
            f"<Trials: {len(self.parameters)} rounds, {len(self.errors)} failed; best {self.best_parameters},"
            f" validation score {self.validation_scores[best]:.4g}, test score {self.test_scores[best]:.4g}>"
        )


class Trial(NamedTuple):
    """The record of one round. `failure` says why it failed, if it did, and `empty_rounds` is the count so far."""

    action: Array
    feature: Array
    scores: Scores
    failure: str | None
    empty_rounds: int


def _joined(done: list[Trial], space: Space) -> Trials:
    """Gather the records of the rounds that have ended into the result that the user gets."""
    return Trials(
        parameters=[space.parameters(trial.action) for trial in done],
        actions=np.array([trial.action for trial in done]),
        features=np.array([trial.feature for trial in done]),
        rewards=np.array([trial.scores.reward for trial in done]),
        validation_scores=np.array([trial.scores.validation for trial in done]),
        test_scores=np.array([trial.scores.test for trial in done]),
        empty_rounds=done[-1].empty_rounds,
        errors={t: trial.failure for t, trial in enumerate(done) if trial.failure},
    )


class RankedAMM(AMM):
    """AMM on the rewards' ranks, scaled to [0, 1], so that a score's unit and its outliers do not matter.

    A new reward changes the earlier ranks, so the set is fitted afresh. It is AMM's because that is never empty.
    """

    def fit(self, features: ArrayLike, rewards: ArrayLike) -> ConfidenceSet:
        """Return AMM's set for the scaled ranks of the rewards."""
        from scipy.stats import rankdata

        count = max(np.size(rewards), 1)  # an agent's first fit has no rewards
        scaled_ranks = (rankdata(rewards) - 0.5) / count  # the ranks 1…n go to the middles of n equal parts of [0, 1]
        return super().fit(features, scaled_ranks)


def _best_candidate(run: Any, space: Space, phi: FeatureMap, rng: np.random.Generator) -> Array:
    """Offer the policy `CANDIDATES` random settings as arms, and return the one that it chooses."""
    offered = space.draw(CANDIDATES, rng)
    index = run.choose(Arms(phi(offered)))
    return offered[index].copy()  # a view would keep all the candidates alive


def play(
    task: Task,
    policy: Any,
    rounds: int,
    choose: Callable[..., Array] = _best_candidate,
    done: list[Trial] | None = None,
) -> Steps[Trials]:
    """Let `policy` try `rounds` settings of the task, and yield the share done after each.

    `choose(run, space, phi, rng)` finds the next setting. Each round is added to `done` as it ends, so that a caller
    who is interrupted still has it.

    A round fails if its model cannot be fitted or scored, and the policy is then told a poor reward. But until some
    round has worked, the policy is told nothing, and a failure is followed by a random setting. If every round fails,
    the last error is raised.
    """
    phi: FeatureMap = task.phi
    specimen = unplayed(policy)  # `policy` may be a function that makes one
    method = getattr(specimen, "method", None)
    if getattr(method, "kernel", None) is not None:
        check_rounds(rounds)
        phi = Identity(task.space.size)  # a kernel brings its own features
    rng = np.random.default_rng(task.policy_seed)
    sampler = np.random.default_rng(task.sample_seed)
    run = start_run(policy, phi.dimension, rng, specimen=specimen)
    if done is None:
        done = []
    lowest_reward = np.inf
    any_has_worked = False
    for t in range(rounds):
        if t == 0 or any_has_worked:
            action = choose(run, task.space, phi, rng)
        else:  # the policy has learnt nothing yet, and might repeat the setting that failed
            (action,) = task.space.draw(1, rng)

        failure = None
        try:
            scores = task.scores(action, sampler)
            lowest_reward = min(lowest_reward, scores.reward)
            any_has_worked = True
        except Exception as error:
            note = f"The tuner was trying {task.space.parameters(action)}."
            error.add_note(note)
            failure = f"{type(error).__name__}: {error} {note}"
            scores = Scores(reward=np.nan, validation=np.nan, test=np.nan)
            if not any_has_worked and t + 1 == rounds:
                _explain_total_failure(error)
                raise
            if not any_has_worked and t + 1 == FAILURES_BEFORE_WARNING:  # so that the user need not wait for the end
                message = f"The first {t + 1} rounds have all failed. The latest: {failure}"
                warnings.warn(message, stacklevel=CALLER_OF_TUNE)

        (feature,) = phi(action[None])
        done.append(Trial(action, feature, scores, failure, empty_rounds=int(run.empty_rounds)))
        if any_has_worked:
            reward = _reward_for_failure(task, lowest_reward) if failure else scores.reward
            run.observe(feature, np.array(reward))
        yield (t + 1) / rounds
    if isinstance(run, AgentRun):
        run.check_original()
    return _joined(done, task.space)


def _reward_for_failure(task: Task, lowest_reward: float) -> float:
    """Return a poor reward that steers the policy away from a failed setting: 0 accuracy, or just below every score."""
    return 0.0 if task.is_accuracy else np.nextafter(lowest_reward, -np.inf)


def _default_policy(task: Task) -> LinUCB:
    """Return CMM-UCB for accuracy, whose noise has a known size, and AMM-UCB on ranks for any other score."""
    if task.is_accuracy:
        # Each sampled row is right or wrong, like a Bernoulli reward. A mean of n such rows has 1/√n of their σ.
        sigma = BERNOULLI_SIGMA / task.sample_size**0.5
        return LinUCB(CMM(sigma, B, DELTA, C))
    return LinUCB(RankedAMM(SIGMA, B, DELTA, C))


def _explain_total_failure(error: Exception) -> None:
    """Add the likely causes to the last round's error, when no round has worked."""
    error.add_note("Every round failed.")
    if isinstance(error, ScoringError):
        error.add_note(
            "scoring must suit the estimator and y, and be a scorer's name, the result of make_scorer, or a function "
            "of (estimator, X, y) that returns one number. If it needs every class, each must have at least 4 "
            "distinct rows or groups."
        )
    if isinstance(error, TypeError):  # as scikit-learn's error for an invalid parameter is
        error.add_note("If a hyperparameter is a whole number, give its Range integer=True.")


def tune(
    estimator: Any,
    box: Mapping[str, Range | tuple[float, float]],
    X: Any,
    y: ArrayLike,
    *,
    policy: Any = None,
    rounds: int = 100,
    seed: int = 0,
    scoring: Scoring = None,
    groups: ArrayLike | None = None,
    dimension: int = DIMENSION,
    sample_size: int = SAMPLE_SIZE,
    progress: bool = True,
) -> Trials:
    """Let a bandit policy choose an estimator's hyperparameters, fitting one model in each round.

    Half of the rows train, a quarter validate and a quarter test, and a classifier's classes are stratified. Scores
    are not linear in the features, so the confidence sets guide the search but guarantee nothing. A round whose fit or
    score raises an error is recorded, with a warning at the end, and the run goes on; the error is raised only if
    every round fails. If you interrupt it, it warns and returns the rounds that have ended.

    Parameters
    ----------
    estimator : scikit-learn estimator
        It is left as it was.
    box : dict
        Names for `set_params`, each with a `Range` or a tuple (low, high) of real numbers.
    X, y : array, data frame, sparse matrix or list
        A row for each example. pandas' row labels must agree.
    policy : optional
        Anything with `select` and `update`. In each round it chooses among 256 random settings, given as rows of
        features. For accuracy, the default is CMM-UCB with σ = 1/(2√sample_size), B = 10, δ = 0.01 and c = 1. For any
        other score it is AMM-UCB on the ranks of the rewards. A policy that you give sees the rewards as they are.
    rounds : int
        How many settings to try.
    seed : int
        Fixes the split, φ, the samples, a built-in policy's choices and any unset `random_state`.
    scoring : str or scorer, optional
        As in scikit-learn: a name such as "roc_auc", the result of `make_scorer`, or a function of (estimator, X, y)
        for which higher is better. By default accuracy for a classifier, R² for a regressor, and otherwise `score`.
    groups : array, optional
        Rows with the same entry stay on one side of the split. By default, rows with identical inputs do.
    dimension : int
        The number of units in φ, a random neural layer. A kernel policy gets the settings in [−1, 1]ᵏ instead.
    sample_size : int
        For accuracy, a reward is measured on this many validation rows, drawn with replacement.
    progress : bool
        Show a bar if the run takes over a second.

    Returns
    -------
    Trials
        Every round's setting and scores, and `best_parameters`.

    Examples
    --------
    >>> import mmviz as mv
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> X, y = load_iris(return_X_y=True)
    >>> trials = mv.tune(SVC(), {"C": mv.Range(0.01, 100, log=True)}, X, y, rounds=10, progress=False)
    >>> print(list(trials.best_parameters), trials.test_scores[trials.best_round] > 0.9)
    ['C'] True
    """
    rounds = inputs.whole(rounds, "rounds", most=MAX_ROUNDS)
    task = Task(
        estimator, box, X, y, seed=seed, scoring=scoring, groups=groups, dimension=dimension, sample_size=sample_size
    )
    if policy is None:
        policy = _default_policy(task)
    done: list[Trial] = []
    try:
        trials = finish(play(task, policy, rounds, done=done), "Tuning" if progress else None)
    except KeyboardInterrupt:
        if all(trial.failure for trial in done):
            raise
        trials = _joined(done, task.space)
        warnings.warn(f"Interrupted: the result has the first {len(done)} of {rounds} rounds.", stacklevel=2)
    if trials.errors:
        first = next(iter(trials.errors.values()))
        warnings.warn(
            f"{len(trials.errors)} of {len(done)} rounds failed; see .errors. The first: {first}", stacklevel=2
        )
    return trials
