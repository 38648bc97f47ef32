"""An estimator and its data, split once: what turns a setting of the hyperparameters into scores."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.features import RandomNeural
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Indices
from mmviz.tuning.space import Range, Space

DIMENSION = 20  # of φ, by default
SAMPLE_SIZE = 100  # validation rows behind one reward, by default
MAX_SAMPLE_SIZE = 10_000_000
CACHED_FITS = 256
TRAIN, VALIDATION, TEST = range(3)
QUARTERS = (TRAIN, TRAIN, VALIDATION, TEST)
DEALING_ORDER = (TRAIN, VALIDATION, TEST, TRAIN)  # the same shares, in an order that soon reaches every part

Scoring = str | Callable[[Any, Any, Any], float] | None


class ScoringError(ValueError):
    """A model was fitted, but could not be scored. The fault may lie with that one model, or with the scorer."""


class Scores(NamedTuple):
    """How one setting did: the `reward` that the policy sees, and the scores on all validation and all test rows."""

    reward: float
    validation: float
    test: float


class Part(NamedTuple):
    """The inputs and the targets of one part of the split: training, validation or test."""

    X: Any
    y: Any


class Task:
    """A tuning problem as a bandit, which fits and scores a model for each action.

    The arguments are as for `tune`, with two more. `repeat` numbers the independent tasks that one seed gives. With
    `stratify`, a classifier's classes are spread evenly over the parts of the split.

    `seed` and `repeat` fix the split, φ and each round's validation sample. So policies that play the same task meet
    the same luck, and can be compared in pairs.
    """

    def __init__(
        self,
        estimator: Any,
        box: Mapping[str, Range | tuple[float, float]],
        X: Any,
        y: ArrayLike,
        *,
        seed: int = 0,
        repeat: int | None = None,
        scoring: Scoring = None,
        groups: ArrayLike | None = None,
        dimension: int = DIMENSION,
        sample_size: int = SAMPLE_SIZE,
        stratify: bool = True,
    ) -> None:
        """Check the arguments, derive all the seeds, split the data and choose the scorer."""
        from sklearn.base import is_classifier
        from sklearn.metrics import check_scoring
        from sklearn.utils import _safe_indexing, indexable
        from sklearn.utils.multiclass import type_of_target

        self.space = Space(box)
        self.sample_size = inputs.whole(sample_size, "sample_size", most=MAX_SAMPLE_SIZE)
        spawn_key = () if repeat is None else (repeat,)
        source = np.random.SeedSequence(inputs.whole(seed, "seed", least=0), spawn_key=spawn_key)
        seeds = source.generate_state(5).tolist()  # one for each use below, so that none disturbs another
        split_seed, layer_seed, self.sample_seed, self.policy_seed, model_seed = seeds
        self.phi = RandomNeural(self.space.size, dimension, seed=layer_seed)
        self.estimator = _seeded_copy(estimator, model_seed)
        self._model_at(np.zeros(self.space.size))  # a misspelt name fails here, and not in every round

        _check_data({"X": X, "y": y, "groups": groups})
        X, labels, groups = indexable(X, np.asarray(y), groups)
        has_classes = is_classifier(estimator) and type_of_target(labels) in ("binary", "multiclass")
        self.split = split_rows(
            groups=identical_rows(X) if groups is None else np.asarray(groups),
            rng=np.random.default_rng(split_seed),
            classes=labels.ravel() if stratify and has_classes else None,
        )
        self._train, self._validation, self._test = (Part(_safe_indexing(X, rows), labels[rows]) for rows in self.split)

        default_scoring = _default_scoring(estimator)
        self.scorer = check_scoring(self.estimator, default_scoring if scoring is None else scoring)
        self.is_accuracy = default_scoring == "accuracy" and scoring in (None, "accuracy")
        self._held_out = None
        if self.is_accuracy:  # one call of predict then serves both parts
            self._held_out = _safe_indexing(X, np.concatenate([self.split[VALIDATION], self.split[TEST]]))
        # A policy often returns to a setting of whole numbers, and an ascent to a corner of the box.
        self._outcome_at = lru_cache(CACHED_FITS)(self._fit)

    def scores(self, action: Array, sampler: np.random.Generator) -> Scores:
        """Fit a model for one point of [−1, 1]ᵏ, and return its reward, its validation score and its test score.

        For accuracy, the reward is measured on validation rows that `sampler` draws, which gives it noise of a known
        size. Any other score uses all the rows, because a sample may lack a class that AUC, say, needs.
        """
        # For accuracy, each is True or False for every row. Any other score is one number, which is its own mean.
        validation, test = self._outcome_at(*action)
        sample = validation
        if self.is_accuracy:
            sample = validation[sampler.integers(len(validation), size=self.sample_size)]
        return Scores(reward=sample.mean(), validation=validation.mean(), test=test.mean())

    def _model_at(self, action: Array) -> Any:
        """Return an unfitted copy of the estimator, with the hyperparameters that this action stands for."""
        from sklearn.base import clone

        return clone(self.estimator).set_params(**self.space.parameters(action))

    def _fit(self, *action: float) -> list[Any]:
        """Fit and measure the model for an action, which comes as separate numbers so that a cache can key on it."""
        model = self._model_at(np.array(action))
        model.fit(self._train.X, self._train.y)
        try:
            return self._measure(model)
        except Exception as error:
            raise ScoringError(f"the model was fitted, but scoring it failed: {error}") from error

    def _measure(self, model: Any) -> list[Any]:
        """Score a fitted model on the validation rows and on the test rows.

        For accuracy, each of the two results says row by row whether the model is right, so that it can be sampled.
        """
        if not self.is_accuracy:
            parts = (self._validation, self._test)
            return [inputs.scalar(self.scorer(model, part.X, part.y), "the score") for part in parts]
        truth = np.concatenate([self._validation.y, self._test.y])
        matches = np.reshape(model.predict(self._held_out), truth.shape) == truth
        is_right = matches.reshape(len(matches), -1).all(axis=1)  # a row with several labels needs them all
        return np.split(is_right, [len(self._validation.y)])


def _check_data(arguments: dict[str, Any]) -> None:
    """Refuse data that scikit-learn would misread in silence: masked entries, or pandas row labels that disagree."""
    for name, value in arguments.items():
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):  # scikit-learn drops the mask
            raise ValueError(f"{name} has masked entries; drop or fill them")
    for first, second in combinations(arguments, 2):
        inputs.check_alignment(arguments[first], arguments[second], (first, second))


def _default_scoring(estimator: Any) -> str | None:
    """Name the score to use if the user gives none. None means the estimator's own `score` method."""
    from sklearn.base import is_classifier, is_regressor

    if is_classifier(estimator):
        return "accuracy"
    return "r2" if is_regressor(estimator) else None


def _seeded_copy(estimator: Any, seed: int) -> Any:
    """Copy the estimator, with `seed` for every unset `random_state`, so that a cached fit equals a fresh one.

    An estimator that takes a precomputed kernel is refused here.
    """
    from sklearn.base import clone
    from sklearn.utils import get_tags

    model = clone(estimator)
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
        raise ValueError(
            "tune splits X by rows, so it cannot take a precomputed kernel or distance matrix;"
            " give the inputs as X, and the estimator its kernel or metric by name or as a function"
        )
    unset = (name for name, value in model.get_params().items() if value is None)
    return model.set_params(**{name: seed for name in unset if name.endswith("random_state")})


def identical_rows(X: Any) -> Indices:
    """Number the rows so that those with equal inputs share a number, which keeps copies on one side of a split."""
    is_sparse = hasattr(X, "tocsr")
    rows: Iterable[Any] = _sparse_rows(X) if is_sparse else np.asarray(X, dtype=object).reshape(len(X), -1)
    number_of_text: dict[str, int] = {}
    numbers = []
    for row in rows:
        values = [value + 0.0 if isinstance(value, float) else value for value in row]  # adding zero turns −0 into 0
        text = repr(values)  # as text, missing values equal each other
        if text not in number_of_text:
            number_of_text[text] = len(number_of_text)
        numbers.append(number_of_text[text])
    return np.array(numbers, dtype=np.intp)


def _sparse_rows(X: Any) -> Iterator[list[Any]]:
    """Yield each row of a sparse matrix as [column, value, column, value, ...], leaving out any stored zeros."""
    table = X.tolil()
    for columns, values in zip(table.rows, table.data, strict=True):
        entries = []
        for column, value in zip(columns, values, strict=True):
            if value:
                entries += [column, value]
        yield entries


def split_rows(groups: Indices, rng: np.random.Generator, classes: ArrayLike | None = None) -> list[Indices]:
    """Deal the groups out at random: half to training, and a quarter each to validation and test.

    If each row's class is given, the groups are dealt class by class, so that every part has its share of each.
    """
    names, group_of_row = np.unique(groups, return_inverse=True)
    if len(names) < len(QUARTERS):
        raise ValueError(f"X must have at least 4 distinct rows or groups to split, but has {len(names)}")
    shuffled = rng.permutation(len(names))  # each group's place in a random order
    if classes is None:
        quarter = len(QUARTERS) * shuffled // len(names)
        part_of_group = np.array(QUARTERS)[quarter]
    else:
        class_of_group = _rarest_class_of_each_group(group_of_row, classes)
        class_by_class = np.lexsort([shuffled, class_of_group])  # sorted by class, and at random within a class
        parts_in_turn = np.resize(DEALING_ORDER, len(names))  # the order is repeated until every group has a part
        part_of_group = np.empty(len(names), dtype=int)
        part_of_group[class_by_class] = parts_in_turn
    return [np.flatnonzero(part_of_group[group_of_row] == part) for part in (TRAIN, VALIDATION, TEST)]


def _rarest_class_of_each_group(group_of_row: Indices, classes: ArrayLike) -> Indices:
    """Return the class by which each group is dealt out: the rarest among its rows, numbered from the rarest up."""
    _, class_of_row, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    rarest_first = np.argsort(sizes, kind="stable")
    rank_of_class = np.argsort(rarest_first)  # each class's place in that order
    group_count = group_of_row.max() + 1
    rarest = np.full(group_count, len(sizes))  # this starts above every rank
    np.minimum.at(rarest, group_of_row, rank_of_class[class_of_row])  # each row lowers its group's entry to its rank
    return rarest
