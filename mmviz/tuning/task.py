"""An estimator and its data, split once: what turns a setting of the hyperparameters into scores."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.features import RandomNeural
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Indices
from mmviz.tuning.space import Range, Space

DIMENSION, SAMPLE_SIZE = 20, 100
MAX_SAMPLE_SIZE = 10_000_000
CACHED_FITS = 256
TRAIN, VALIDATION, TEST = range(3)
DEALING_ORDER = (TRAIN, VALIDATION, TEST, TRAIN)

Scoring = str | Callable[[Any, Any, Any], float] | None


class ScoringError(ValueError):
    """A model was fitted, but could not be scored. The fault may lie with that one model, or with the scorer."""


class Task:
    """The arguments are as for `tune`.

    `seed` and `repeat` fix the split, φ and each round's validation sample. So policies that play the same task meet
    the same luck, and can be compared in pairs. With `stratify`, a classifier's classes are spread evenly over the
    parts of the split.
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
        from sklearn.base import is_classifier, is_regressor
        from sklearn.metrics import check_scoring
        from sklearn.utils import _safe_indexing, indexable
        from sklearn.utils.multiclass import type_of_target

        self.space, self.sample_size = Space(box), inputs.whole(sample_size, "sample_size", most=MAX_SAMPLE_SIZE)
        source = np.random.SeedSequence(
            inputs.whole(seed, "seed", least=0), spawn_key=() if repeat is None else (repeat,)
        )
        split_seed, layer_seed, self.sample_seed, self.policy_seed, model_seed = source.generate_state(5).tolist()
        self.phi = RandomNeural(self.space.size, dimension, seed=layer_seed)
        self.estimator = _seeded_copy(estimator, model_seed)
        self._model_at(np.zeros(self.space.size))  # a misspelt name fails here, and not in every round

        given = {"X": X, "y": y, "groups": groups}
        for name, value in given.items():
            if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):  # scikit-learn drops the mask
                raise ValueError(f"{name} has masked entries; drop or fill them")
        for first, second in combinations(given, 2):
            inputs.check_alignment(given[first], given[second], (first, second))
        X, labels, groups = indexable(X, np.asarray(y), groups)
        has_classes = is_classifier(estimator) and type_of_target(labels) in ("binary", "multiclass")
        self.split = split_rows(
            identical_rows(X) if groups is None else np.asarray(groups),
            np.random.default_rng(split_seed),
            labels.ravel() if stratify and has_classes else None,
        )
        self._train, self._validation, self._test = ((_safe_indexing(X, rows), labels[rows]) for rows in self.split)

        usual = "accuracy" if is_classifier(estimator) else "r2" if is_regressor(estimator) else None
        self.scorer = check_scoring(self.estimator, usual if scoring is None else scoring)
        self.is_accuracy = usual == "accuracy" and scoring in (None, usual)
        self._held_out = _safe_indexing(X, np.concatenate(self.split[1:])) if self.is_accuracy else None
        # A policy often returns to a setting of whole numbers, and an ascent to a corner of the box.
        self._outcome_at = lru_cache(CACHED_FITS)(self._fit)

    def scores(self, action: Array, sampler: np.random.Generator) -> tuple[float, float, float]:
        """The reward, the validation score and the test score, for one point of [−1, 1]ᵏ.

        Only accuracy is sampled, which gives it noise of a known size. A sample may lack a class that AUC needs.
        """
        validation, test = self._outcome_at(*action)
        sample = (
            validation[sampler.integers(len(validation), size=self.sample_size)] if self.is_accuracy else validation
        )
        return sample.mean(), validation.mean(), test.mean()

    def _model_at(self, action: Array) -> Any:
        from sklearn.base import clone

        return clone(self.estimator).set_params(**self.space.parameters(action))

    def _fit(self, *action: float) -> list[Any]:
        model = self._model_at(np.array(action))
        model.fit(*self._train)
        try:
            return self._measure(model)
        except Exception as error:
            raise ScoringError(f"the model was fitted, but scoring it failed: {error}") from error

    def _measure(self, model: Any) -> list[Any]:
        """The validation score and the test score. For accuracy, each is whether the model is right, row by row."""
        if not self.is_accuracy:
            return [inputs.scalar(self.scorer(model, *rows), "the score") for rows in (self._validation, self._test)]
        truth = np.concatenate([self._validation[1], self._test[1]])
        same = np.reshape(model.predict(self._held_out), truth.shape) == truth
        return np.split(same.reshape(len(same), -1).all(axis=1), [len(self._validation[1])])


def _seeded_copy(estimator: Any, seed: int) -> Any:
    """A cached fit must equal a fresh one, so an estimator that would draw its own seed is given ours."""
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
    """A number for each row, shared by the rows whose inputs are equal, whatever their labels."""
    rows: Iterable[Iterable[Any]]
    if hasattr(X, "tocsr"):
        table = X.tolil()
        rows = (
            [part for column, value in zip(*row, strict=True) if value for part in (column, value)]
            for row in zip(table.rows, table.data, strict=True)
        )
    else:
        rows = np.asarray(X, dtype=object).reshape(len(X), -1)
    # As text, missing values equal each other. Adding zero turns −0 into 0.
    keys = (repr([value + 0.0 if isinstance(value, float) else value for value in row]) for row in rows)
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def split_rows(groups: Indices, rng: np.random.Generator, classes: ArrayLike | None = None) -> list[Indices]:
    """Deal the groups out at random: half to training, and a quarter each to validation and test.

    If each row's class is given, the groups are dealt class by class, so that every part has its share of each.
    """
    names, group_of_row = np.unique(groups, return_inverse=True)
    if len(names) < 4:
        raise ValueError(f"X must have at least 4 distinct rows or groups to split, but has {len(names)}")
    shuffled = rng.permutation(len(names))
    if classes is None:
        quarter = 4 * shuffled // len(names)
        part_of_group = np.array([TRAIN, TRAIN, VALIDATION, TEST])[quarter]
    else:
        class_by_class = np.lexsort([shuffled, _rarest_class_of_each_group(group_of_row, classes)])
        part_of_group = np.empty(len(names), dtype=int)
        part_of_group[class_by_class] = np.resize(DEALING_ORDER, len(names))
    return [np.flatnonzero(part_of_group[group_of_row] == part) for part in (TRAIN, VALIDATION, TEST)]


def _rarest_class_of_each_group(group_of_row: Indices, classes: ArrayLike) -> Indices:
    """The classes are numbered from the rarest up, and a group that has several counts as the rarest of them."""
    _, class_of_row, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    rank_of_class = np.argsort(np.argsort(sizes, kind="stable"))
    rarest = np.full(group_of_row.max() + 1, len(sizes))
    np.minimum.at(rarest, group_of_row, rank_of_class[class_of_row])
    return rarest
