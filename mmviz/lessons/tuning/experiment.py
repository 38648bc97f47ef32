"""The talk's experiment: five policies, and random search, tune a support vector machine. The settings are ours."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mmviz.bandits.actions import Box
from mmviz.bandits.features import FeatureMap
from mmviz.bandits.policies import Policy, Uniform
from mmviz.bandits.progress import finish
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.files import write_file
from mmviz.lessons.lineup import lineup
from mmviz.lessons.tuning.datasets import Dataset
from mmviz.lessons.tuning.results_file import ResultsFile
from mmviz.lessons.tuning.scoreboard import METHODS, Scoreboard
from mmviz.tuning.space import Range, Space
from mmviz.tuning.task import DIMENSION, SAMPLE_SIZE, Task
from mmviz.tuning.tuner import DELTA, MAX_ROUNDS, SIGMA, B, C, Trials, play

ALPHA = SIGMA**2 / C
PENALTIES, LENGTH_SCALES = (0.01, 100.0), (0.1, 10.0)
MAX_REPEATS = 1_000


def policies() -> dict[str, Policy]:
    """The course's line-up, under the talk's names."""
    usual = lineup(SIGMA, B, DELTA, C)
    return {name: Uniform() if name == "Random search" else usual[name.removesuffix("-UCB")] for name in METHODS}


def ascend(run: Any, space: Space, phi: FeatureMap, rng: np.random.Generator) -> Array:
    """As in the talk, a policy climbs from the best of its random settings."""
    return run.choose(Box(-np.ones(space.size), np.ones(space.size), phi))


class LengthScaleSVC(ClassifierMixin, BaseEstimator):
    """A support vector machine with the kernel exp(−½ Σ_j (u_j − v_j)²/ℓ_j²), where ℓ is `length_scales`.

    Each input is first standardised, by the mean and standard deviation of the rows given to `fit` alone.
    """

    def __init__(self, C: float = 1.0, length_scales: ArrayLike = 1.0) -> None:
        self.C, self.length_scales = C, length_scales

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows = np.asarray(X, float)
        spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)
        self.centre_, self.unit_ = rows.mean(axis=0), spread * np.asarray(self.length_scales)
        self.points_ = (rows - self.centre_) / self.unit_
        # On a few hundred rows, NumPy fills the kernel matrix faster than libsvm would.
        self.machine_ = SVC(C=self.C, kernel="precomputed").fit(self._kernel(rows), y)
        self.classes_ = self.machine_.classes_
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        return self.machine_.predict(self._kernel(np.asarray(X, float)))

    def _kernel(self, rows: Array) -> Array:
        points = (rows - self.centre_) / self.unit_
        exponent = points @ self.points_.T
        exponent -= np.vecdot(points, points)[:, None] / 2
        exponent -= np.vecdot(self.points_, self.points_) / 2
        # Below e⁻⁸⁰ libsvm's single precision would go subnormal, which is slow and changes nothing.
        return np.exp(exponent.clip(-80, 0, out=exponent), out=exponent)


@dataclass(frozen=True, eq=False)
class Experiment:
    """A repeat depends only on these and on its own number, so repeats can be run in any order, or added later."""

    data: Dataset
    rounds: int
    seed: int = 0
    leaky: bool = False
    """Split the rows one by one, letting copies of a training row into the validation and test sets."""

    def __post_init__(self) -> None:
        inputs.whole(self.rounds, "rounds", most=MAX_ROUNDS)
        inputs.whole(self.seed, "seed", least=0)

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "dataset": self.data.name,
            "rounds": self.rounds,
            "seed": self.seed,
            "split": "leaky" if self.leaky else "grouped",
            "sigma": SIGMA,
            "B": B,
            "delta": DELTA,
            "c": C,
            "alpha": ALPHA,
            "d": DIMENSION,
            "sample_size": SAMPLE_SIZE,
            "penalty_low": PENALTIES[0],
            "penalty_high": PENALTIES[1],
            "length_scale_low": LENGTH_SCALES[0],
            "length_scale_high": LENGTH_SCALES[1],
            "data": self.data.fingerprint,
        }

    def task(self, repeat: int) -> Task:
        _, X, y = self.data
        box = {"C": Range(*PENALTIES, log=True), "length_scales": Range(*LENGTH_SCALES, log=True, size=X.shape[1])}
        groups = np.arange(len(y)) if self.leaky else None
        # The saved results were made without stratifying, and a user's results file can be resumed.
        return Task(LengthScaleSVC(), box, X, y, seed=self.seed, repeat=repeat, groups=groups, stratify=False)

    def play(self, repeat: int) -> dict[str, Trials]:
        """Every method on one task."""
        task = self.task(repeat)
        # Threads change the order of BLAS's sums, and a last digit can change a run. One thread, whatever the jobs.
        with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
            runs = {name: finish(play(task, policy, self.rounds, ascend)) for name, policy in policies().items()}
        for name, run in runs.items():
            for error in run.errors.values():  # a mean over fewer rounds could not be compared with the others
                raise ValueError(f"{name} failed in repeat {repeat}: {error}")
        return runs


def run_experiment(experiment: Experiment, repeats: int, path: Path, jobs: int = 1, curves: bool = False) -> Scoreboard:
    """Bring the file at `path` up to `repeats` repeats, and return those. `jobs` = −1 uses every core."""
    inputs.whole(repeats, "repeats", most=MAX_REPEATS)
    if jobs != -1:
        inputs.whole(jobs, "jobs")
    results = ResultsFile(path, experiment.settings, curves)
    if missing := sorted(set(range(repeats)) - results.finished()):
        write_file(path, path.read_bytes() if path.exists() else b"")  # fail now, not after the first repeat
        pool = Parallel(min(effective_n_jobs(jobs), len(missing)), return_as="generator_unordered", batch_size=1)
        with tqdm(desc=experiment.data.name, total=repeats, initial=repeats - len(missing), unit="repeat") as bar:
            for repeat, trials in pool(delayed(_play)(experiment, repeat) for repeat in missing):
                results.add(repeat, trials)
                bar.update()
    return Scoreboard.of(row for (repeat, _), row in results.rows().items() if repeat < repeats)


def _play(experiment: Experiment, repeat: int) -> tuple[int, dict[str, Trials]]:
    return repeat, experiment.play(repeat)
