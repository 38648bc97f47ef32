"""Labelled inputs that disagree are refused."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import mmviz as mv
from mmviz.confidence.own import Ellipsoid
from tests.truth import draw

FEATURES, REWARDS, *_ = draw(0, 20, 2)
X, Y, METHOD = pd.DataFrame(FEATURES, columns=["a", "b"]), pd.Series(REWARDS), mv.CMM(0.1, 2, 0.01)
SWAPPED, MEAN = X[["b", "a"]], X.mean()
MISTAKES = {
    "different rows dropped": lambda: METHOD.fit(X.drop(3), Y.drop(15)),
    "one side renumbered": lambda: METHOD.fit(X.drop(3), Y.drop(3).reset_index(drop=True)),
    "one side sorted": lambda: METHOD.fit(X.sort_values("b"), Y),
    "repeated labels": lambda: METHOD.fit(X.set_axis([0, 1] * 10), Y.set_axis([1, 0] * 10)),
    "query": lambda: METHOD.fit(X, Y).ucb(SWAPPED.iloc[0]),
    "list of rows": lambda: METHOD.fit(X, Y).ucb([X.iloc[0], SWAPPED.iloc[1]]),
    "numbered columns": lambda: METHOD.fit(pd.DataFrame(FEATURES), Y).ucb(pd.DataFrame(FEATURES)[[1, 0]]),
    "cvxpy": lambda: mv.cvxpy_ucb(X, Y, SWAPPED, 1, 2),
    "covariance": lambda: mv.PriorMixture(MEAN, SWAPPED.cov()),
    "covariance's rows": lambda: mv.PriorMixture(MEAN, X.cov().iloc[::-1]),
    "prior": lambda: mv.CMM(0.1, 2, 0.01, mixture=mv.PriorMixture(MEAN, np.eye(2))).fit(SWAPPED, Y),
    "dense": lambda: mv.CMM(0.1, 2, 0.01, mixture=mv.DenseMixture(0 * Y[::-1], np.eye(20))).fit(X, Y),
    "length scales": lambda: mv.CMM(0.1, 2, 0.01, kernel=mv.RBF(X.std())).fit(SWAPPED, Y),
    "ellipsoid": lambda: Ellipsoid(MEAN, X.cov()).ucb(SWAPPED),
    "table": lambda: mv.bounds_table(METHOD, X, Y, SWAPPED),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_disagreement_is_refused(mistake):
    with pytest.raises(ValueError, match=r"labels.*order"):
        MISTAKES[mistake]()


def test_agreement_or_a_plain_array_is_accepted():
    expected = METHOD.fit(FEATURES[1:], REWARDS[1:]).ucb(FEATURES)
    for rounds in [(X.drop(0), Y.drop(0)), (X.drop(0), REWARDS[1:]), (X.drop(0)[::-1], Y.drop(0)[::-1].to_frame())]:
        assert METHOD.fit(*rounds).ucb(X) == pytest.approx(expected)


def test_default_column_labels_contradict_no_names():
    expected, plain = METHOD.fit(FEATURES, REWARDS).ucb(FEATURES), pd.DataFrame(FEATURES)
    assert METHOD.fit(X, Y).ucb(plain) == pytest.approx(expected)
    assert METHOD.fit(plain, Y).ucb(X) == pytest.approx(expected)
    assert METHOD.fit(X, Y).ucb(pd.Series(FEATURES[0])) == pytest.approx(expected[0])
    prior = mv.PriorMixture(pd.Series([0, 0]), pd.DataFrame(np.eye(2), columns=X.columns))
    with pytest.raises(ValueError, match="labels"):
        mv.CMM(0.1, 2, 0.01, mixture=prior).fit(SWAPPED, Y)


def test_masks_inside_a_list_and_sparse_matrices_are_named():
    with pytest.raises(ValueError, match="masked"):
        METHOD.fit(list(np.ma.masked_greater(FEATURES, 1)), REWARDS)
    with pytest.raises(TypeError, match=r"features.toarray\(\)"):
        METHOD.fit(scipy.sparse.csr_array(FEATURES), REWARDS)


def test_a_prior_past_the_limit_is_refused_before_it_is_read():
    with pytest.raises(ValueError, match="at most 5,000"):
        mv.PriorMixture(np.zeros(5001), np.broadcast_to(np.nan, (5001, 5001)))


class ArrowTable:
    """What matters of a pyarrow table: its `columns` are its data, and its names are its `column_names`."""

    def __init__(self, frame):
        self._frame = frame
        self.columns = list(frame.to_numpy().T)

    @property
    def column_names(self):
        return list(self._frame.columns)

    def __array__(self, dtype=None, copy=None):
        return self._frame.to_numpy()


def test_an_arrow_table_is_known_by_its_names():
    region = METHOD.fit(ArrowTable(X), REWARDS)
    assert region.columns == ("a", "b")
    assert region.ucb(ArrowTable(X[:3])) == pytest.approx(METHOD.fit(FEATURES, REWARDS).ucb(FEATURES[:3]))
    with pytest.raises(ValueError, match=r"labels \['a', 'b'\], in that order, not \['b', 'a'\]"):
        region.ucb(ArrowTable(SWAPPED))


def test_a_column_may_be_called_column_names():
    assert METHOD.fit(X.set_axis(["column_names", "b"], axis=1), Y).columns == ("column_names", "b")
