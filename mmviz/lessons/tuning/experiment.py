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
PENALTIES = (0.01, 100.0)
LENGTH_SCALES = (0.1, 10.0)
LEAST_EXPONENT = -80  # below e⁻⁸⁰ libsvm's single precision would go subnormal, which is slow and changes nothing
MAX_REPEATS = 1_000


def policies() -> dict[str, Policy]:
    """Return the policies to compare: the course's line-up and random search, under the talk's names."""
    usual = lineup(SIGMA, B, DELTA, C)
    return {name: Uniform() if name == "Random search" else usual[name.removesuffix("-UCB")] for name in METHODS}


def ascend(run: Any, space: Space, phi: FeatureMap, rng: np.random.Generator) -> Array:
    """Find a policy's next setting as in the talk, by gradient ascent from the best of some random settings."""
    return run.choose(Box(-np.ones(space.size), np.ones(space.size), phi))


class LengthScaleSVC(ClassifierMixin, BaseEstimator):
    """A support vector machine with the kernel exp(−½ Σ_j (u_j − v_j)²/ℓ_j²), where ℓ is `length_scales`.

    Each input is first standardised, by the mean and standard deviation of the rows given to `fit` alone.
    """

    def __init__(self, C: float = 1.0, length_scales: ArrayLike = 1.0) -> None:
        """Keep the penalty and the length scales as they are given, as scikit-learn requires."""
        self.C = C
        self.length_scales = length_scales

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn each input's centre and unit from these rows, and train the machine on them."""
        rows = np.asarray(X, float)
        varies = np.ptp(rows, axis=0) > 0
        spread = np.where(varies, rows.std(axis=0), 1.0)
        self.centre_ = rows.mean(axis=0)
        self.unit_ = spread * np.asarray(self.length_scales)
        self.points_ = (rows - self.centre_) / self.unit_
        # On a few hundred rows, NumPy fills the kernel matrix faster than libsvm would.
        self.machine_ = SVC(C=self.C, kernel="precomputed").fit(self._kernel(rows), y)
        self.classes_ = self.machine_.classes_
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the predicted class of each row."""
        return self.machine_.predict(self._kernel(np.asarray(X, float)))

    def _kernel(self, rows: Array) -> Array:
        """Return the matrix of the kernel between these rows and the training rows."""
        points = (rows - self.centre_) / self.unit_
        # −½‖u − v‖² = uᵀv − ½‖u‖² − ½‖v‖², computed in place.
        exponent = points @ self.points_.T
        exponent -= np.vecdot(points, points)[:, None] / 2
        exponent -= np.vecdot(self.points_, self.points_) / 2
        exponent.clip(LEAST_EXPONENT, 0, out=exponent)
        return np.exp(exponent, out=exponent)


@dataclass(frozen=True, eq=False)
class Experiment:
    """The data and the settings of one comparison of the policies.

    A repeat depends only on these and on its own number, so repeats can be run in any order, or added later.
    """

    data: Dataset
    rounds: int
    seed: int = 0
    leaky: bool = False
    """Split the rows one by one, letting copies of a training row into the validation and test sets."""

    def __post_init__(self) -> None:
        """Refuse a bad number of rounds or a bad seed before any work is done."""
        inputs.whole(self.rounds, "rounds", most=MAX_ROUNDS)
        inputs.whole(self.seed, "seed", least=0)

    @property
    def settings(self) -> dict[str, Any]:
        """Everything that the results depend on. A results file stores it, so as never to mix two experiments."""
        penalty_low, penalty_high = PENALTIES
        length_scale_low, length_scale_high = LENGTH_SCALES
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
            "penalty_low": penalty_low,
            "penalty_high": penalty_high,
            "length_scale_low": length_scale_low,
            "length_scale_high": length_scale_high,
            "data": self.data.fingerprint,
        }

    def task(self, repeat: int) -> Task:
        """Return one repeat's tuning problem: the penalty C and a length scale for each input, on its own split."""
        _, X, y = self.data
        box = {"C": Range(*PENALTIES, log=True), "length_scales": Range(*LENGTH_SCALES, log=True, size=X.shape[1])}
        groups = np.arange(len(y)) if self.leaky else None
        # The saved results were made without stratifying, and a user's results file can be resumed.
        return Task(LengthScaleSVC(), box, X, y, seed=self.seed, repeat=repeat, groups=groups, stratify=False)

    def play(self, repeat: int) -> dict[str, Trials]:
        """Let every policy tune the same task, that of this repeat, and return their trials by name."""
        task = self.task(repeat)
        # Threads change the order of BLAS's sums, and a last digit can change a run. One thread, whatever the jobs.
        with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
            runs = {name: finish(play(task, policy, self.rounds, ascend)) for name, policy in policies().items()}
        for name, run in runs.items():
            if run.errors:  # a mean over fewer rounds could not be compared with the others
                first_error = next(iter(run.errors.values()))
                raise ValueError(f"{name} failed in repeat {repeat}: {first_error}")
        return runs


def run_experiment(experiment: Experiment, repeats: int, path: Path, jobs: int = 1, curves: bool = False) -> Scoreboard:
    """Bring the file at `path` up to `repeats` repeats, and return those. `jobs` = −1 uses every core."""
    inputs.whole(repeats, "repeats", most=MAX_REPEATS)
    if jobs != -1:
        inputs.whole(jobs, "jobs")
    results = ResultsFile(path, experiment.settings, curves)
    missing = sorted(set(range(repeats)) - results.finished())
    if missing:
        # Write the file back as it is. If it cannot be written, that shows now, and not after the first repeat.
        write_file(path, path.read_bytes() if path.exists() else b"")
        workers = min(effective_n_jobs(jobs), len(missing))
        pool = Parallel(workers, return_as="generator_unordered", batch_size=1)
        with tqdm(desc=experiment.data.name, total=repeats, initial=repeats - len(missing), unit="repeat") as bar:
            for repeat, trials in pool(delayed(_play)(experiment, repeat) for repeat in missing):
                results.add(repeat, trials)
                bar.update()
    return Scoreboard.of(row for (repeat, _), row in results.rows().items() if repeat < repeats)


def _play(experiment: Experiment, repeat: int) -> tuple[int, dict[str, Trials]]:
    """Play one repeat in a worker, and return its number too, because workers finish in any order."""
    return repeat, experiment.play(repeat)
