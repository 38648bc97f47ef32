"""Tune any scikit-learn estimator: an action is a setting of its hyperparameters, and a reward is a noisy score."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.actions import Arms
from mmviz.bandits.features import FeatureMap, Identity
from mmviz.bandits.policies import LinUCB
from mmviz.bandits.progress import Steps, finish
from mmviz.bandits.runs import AgentRun, start_run
from mmviz.confidence.kernels import check_rounds
from mmviz.confidence.methods import AMM, CMM
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import ConfidenceSet
from mmviz.tuning.space import Range, Space
from mmviz.tuning.task import DIMENSION, SAMPLE_SIZE, Scoring, ScoringError, Task

# By Hoeffding's lemma, a mean of SAMPLE_SIZE independent values in [0, 1] is SIGMA-sub-Gaussian.
SIGMA, B, DELTA, C = 0.05, 10.0, 0.01, 1.0
CANDIDATES = 256
MAX_ROUNDS = 100_000
FAILURES_BEFORE_WARNING = 10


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
        Rounds in which the confidence set was empty, and the policy played by AMM's.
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
        best = self.best_round
        return (
            f"<Trials: {len(self.parameters)} rounds, {len(self.errors)} failed; best {self.best_parameters},"
            f" validation score {self.validation_scores[best]:.4g}, test score {self.test_scores[best]:.4g}>"
        )


def _joined(done: list[tuple], space: Space) -> Trials:
    """From each round's action, features, three scores, error and count of empty rounds so far."""
    actions, features, scores, errors, empty_rounds = zip(*done, strict=True)
    parameters, failed = [*map(space.parameters, actions)], {t: error for t, error in enumerate(errors) if error}
    rewards, validation, test = np.transpose(scores).copy()
    return Trials(
        parameters, np.array(actions), np.array(features), rewards, validation, test, empty_rounds[-1], failed
    )


class RankedAMM(AMM):
    """AMM on the rewards' ranks, scaled to [0, 1], so that a score's unit and its outliers do not matter.

    A new reward changes the earlier ranks, so the set is fitted afresh. It is AMM's because that is never empty.
    """

    def fit(self, features: ArrayLike, rewards: ArrayLike) -> ConfidenceSet:
        from scipy.stats import rankdata

        return super().fit(features, (rankdata(rewards) - 0.5) / max(np.size(rewards), 1))


def _best_candidate(run: Any, space: Space, phi: FeatureMap, rng: np.random.Generator) -> Array:
    offered = space.draw(CANDIDATES, rng)
    return offered[run.choose(Arms(phi(offered)))].copy()  # a view would keep all the candidates alive


def play(
    task: Task,
    policy: Any,
    rounds: int,
    choose: Callable[..., Array] = _best_candidate,
    done: list[tuple] | None = None,
) -> Steps[Trials]:
    """`policy` tries `rounds` settings, each found by `choose`.

    Each round is added to `done` as it ends, so that a caller who is interrupted still has it.
    """
    phi: FeatureMap = task.phi
    if getattr(getattr(policy, "method", None), "kernel", None) is not None:
        check_rounds(rounds)
        phi = Identity(task.space.size)  # a kernel brings its own features
    rng, sampler = np.random.default_rng(task.policy_seed), np.random.default_rng(task.sample_seed)
    run, done, lowest = start_run(policy, phi.dimension, rng), [] if done is None else done, np.inf
    for t in range(rounds):
        # While nothing has worked the policy has learnt nothing, and might repeat itself.
        action = task.space.draw(1, rng)[0] if t and lowest == np.inf else choose(run, task.space, phi, rng)
        try:
            scores, failure = task.scores(action, sampler), None
            lowest = min(lowest, scores[0])
        except Exception as error:
            error.add_note(f"The tuner was trying {task.space.parameters(action)}.")
            scores, failure = (np.nan, np.nan, np.nan), f"{type(error).__name__}: {error} {error.__notes__[-1]}"
            if lowest == np.inf and t == rounds - 1:
                _explain_total_failure(error)
                raise
            if lowest == np.inf and t + 1 == FAILURES_BEFORE_WARNING:  # so that she need not wait for the end
                warnings.warn(f"The first {t + 1} rounds have all failed. The latest: {failure}", stacklevel=4)
        feature = phi(action[None])[0]
        done.append((action, feature, scores, failure, int(run.empty_rounds)))
        if lowest < np.inf:  # a failure counts as a poor reward, to steer the policy away
            poor_reward = 0.0 if task.is_accuracy else np.nextafter(lowest, -np.inf)  # which ranks below every score
            run.observe(feature, np.array(poor_reward if failure else scores[0]))
        yield (t + 1) / rounds
    if isinstance(run, AgentRun):
        run.check_original()
    return _joined(done, task.space)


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
        policy = LinUCB(CMM(0.5 / sample_size**0.5, B, DELTA, C) if task.is_accuracy else RankedAMM(SIGMA, B, DELTA, C))
    done: list[tuple] = []
    try:
        trials = finish(play(task, policy, rounds, done=done), "Tuning" if progress else None)
    except KeyboardInterrupt:
        if all(failure for *_, failure, _ in done):
            raise
        trials = _joined(done, task.space)
        warnings.warn(f"Interrupted: the result has the first {len(done)} of {rounds} rounds.", stacklevel=2)
    if trials.errors:
        first = next(iter(trials.errors.values()))
        warnings.warn(
            f"{len(trials.errors)} of {len(done)} rounds failed; see .errors. The first: {first}", stacklevel=2
        )
    return trials
