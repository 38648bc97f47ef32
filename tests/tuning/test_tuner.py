import itertools
from types import MethodType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_poisson_deviance, r2_score, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import mmviz as mv
from mmviz.bandits.policies import Run
from mmviz.bandits.progress import finish
from mmviz.lessons.tuning.datasets import load
from mmviz.lessons.tuning.experiment import Experiment, LengthScaleSVC
from mmviz.lessons.tuning.landscape import Task
from mmviz.lessons.tuning.results_file import misfit
from mmviz.tuning.task import identical_rows, split_rows
from mmviz.tuning.tuner import play

X, Y = load_iris(return_X_y=True)
PENALTY = {"C": mv.Range(0.01, 100, log=True)}


class Threshold(ClassifierMixin, BaseEstimator):
    def __init__(self, at=0.0):
        self.at = at

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, 0] > self.at


def test_a_range_maps_the_cube_onto_its_values():
    cube = np.array([-1.0, 0.0, 1.0])
    assert mv.Range(2, 5, size=3).at(cube).tolist() == [2, 3.5, 5]
    assert mv.Range(0.1, 1000, log=True, size=3).at(cube) == pytest.approx([0.1, 10, 1000])
    value = mv.Range(1, 9, integer=True).at(np.array([0.2]))
    assert (value, type(value)) == (6, int)


def test_scores_are_those_of_a_model_fitted_by_hand():
    iris = Task(LengthScaleSVC(), PENALTY | {"length_scales": mv.Range(0.1, 10, log=True, size=4)}, X, Y)
    trials = finish(play(iris, mv.LinUCB(mv.CMM(0.05, 10, 0.01, 1)), 12))
    train, validation, test = iris.split
    scaled = StandardScaler().fit(X[train]).transform(X)
    for t, chosen in enumerate(trials.parameters):
        points = scaled / chosen["length_scales"]
        model = SVC(C=chosen["C"], gamma=0.5).fit(points[train], Y[train])
        assert trials.validation_scores[t] == model.score(points[validation], Y[validation])
        assert trials.validation_scores[t] == iris.validation_score(trials.actions[t])
        assert trials.test_scores[t] == model.score(points[test], Y[test])
    assert np.ptp(trials.test_scores) > 0.3
    fit = trials.features[:, :3] @ np.linalg.lstsq(trials.features[:, :3], trials.validation_scores)[0]
    assert misfit(type(trials)(**vars(trials) | {"features": trials.features[:, :3]})) == pytest.approx(
        np.sqrt(np.mean((fit - trials.validation_scores) ** 2))
    )


def test_test_labels_steer_nothing():
    rows, changed = np.arange(len(Y)), Y.copy()
    options = {"groups": rows, "stratify": False}  # so that other labels give the same split
    honest = Task(SVC(), PENALTY, X, Y, **options)
    changed[honest.split[2]] = 0
    policy = mv.LinUCB(mv.AMM(0.05, 10, 0.01, 1))
    first, second = (finish(play(each, policy, 10)) for each in [honest, Task(SVC(), PENALTY, X, changed, **options)])
    assert np.array_equal(first.actions, second.actions) and first.best_round == second.best_round
    assert not np.array_equal(first.test_scores, second.test_scores)


def test_rewards_are_binomial_about_the_validation_accuracy():
    points = np.linspace(0, 1, 400)[:, None]
    trials = mv.tune(Threshold(), {"at": (0, 1)}, points, points[:, 0] > 0.7, policy=mv.Uniform(), rounds=600)
    p = trials.validation_scores[trials.validation_scores < 0.95]
    standardised = (trials.rewards[trials.validation_scores < 0.95] - p) / np.sqrt(p * (1 - p) / 100)
    assert abs(standardised.mean()) < 0.15 and 0.9 < standardised.std() < 1.1


def test_the_default_policy_settles_near_a_known_best():
    points = np.linspace(0, 1, 400)[:, None]
    trials = mv.tune(Threshold(), {"at": (0, 1)}, points, points[:, 0] > 0.7, rounds=60)
    assert trials.best_parameters["at"] == pytest.approx(0.7, abs=0.05)
    assert trials.test_scores[-20:].mean() > 0.85  # random search would get 0.71


POINTS = np.linspace(0, 1, 400)[:, None]


def tune_threshold(estimator=None, box=None, **options):
    return mv.tune(estimator or Threshold(), box or {"at": (0, 1)}, POINTS, POINTS[:, 0] > 0.7, **options)


@pytest.mark.parametrize("scoring", [None, "neg_mean_squared_error"])
def test_the_default_policy_beats_random_search_on_an_unbounded_score(scoring):
    box = {"alpha": mv.Range(1e-8, 100, log=True), "gamma": mv.Range(1e-3, 100, log=True)}
    problem = KernelRidge(kernel="rbf"), box, *load_diabetes(return_X_y=True)
    ours, random = (mv.tune(*problem, scoring=scoring, rounds=30, policy=policy) for policy in (None, mv.Uniform()))
    assert ours.empty_rounds == 0 and np.median(ours.validation_scores) > np.median(random.validation_scores)
    assert ours.validation_scores.max() >= np.sort(random.validation_scores)[-3]


def test_the_default_policy_ignores_a_scores_unit():
    first, second = (
        tune_threshold(scoring=lambda *given, unit=unit: unit * Threshold.score(*given), rounds=15)
        for unit in (1e-9, 1e9)
    )
    assert np.array_equal(first.actions, second.actions)


def test_every_whole_number_has_its_share_and_the_ends_too():
    cube = np.linspace(-1, 1, 3000)
    assert np.bincount(mv.Range(1, 3, integer=True, size=3000).at(cube)).tolist() == [0, 1000, 1000, 1000]
    shares = np.bincount(mv.Range(1, 3, integer=True, log=True, size=3000).at(cube))[1:] / 3000
    assert shares == pytest.approx(np.diff(np.log([0.5, 1.5, 2.5, 3.5])) / np.log(7), abs=1e-3)


@pytest.mark.parametrize("log", [False, True])
def test_the_policy_is_told_the_whole_number_that_was_tried(log):
    box = {"at": mv.Range(1, 10, integer=True, log=log)}
    trials = mv.tune(Threshold(), box, 10 * POINTS, POINTS[:, 0] > 0.7, rounds=40)
    tried = np.array([chosen["at"] for chosen in trials.parameters])
    scale = np.log if log else np.asarray
    assert trials.actions[:, 0] == pytest.approx(np.interp(scale(tried), scale([0.5, 10.5]), [-1, 1]))
    assert trials.features == pytest.approx(Task(Threshold(), box, POINTS, POINTS).phi(trials.actions))
    assert trials.best_parameters["at"] in (6, 7, 8)  # the best is 7, but the policy need not try every number


class Fragile(Threshold):
    def fit(self, X, y):
        if not 0.5 < self.at < 0.9:
            raise ArithmeticError("diverged")
        return super().fit(X, y)


@pytest.mark.parametrize("scoring", [None, make_scorer(lambda y, p: -1000 * np.mean(y != p))])
def test_failed_fits_are_recorded_and_avoided(scoring):
    with pytest.warns(UserWarning, match="of 50 rounds failed.*ArithmeticError: diverged"):
        trials = tune_threshold(Fragile(), rounds=50, scoring=scoring)
    failed = [t for t, chosen in enumerate(trials.parameters) if not 0.5 < chosen["at"] < 0.9]
    assert list(trials.errors) == failed == np.flatnonzero(np.isnan(trials.test_scores)).tolist()
    assert failed[0] == 0 and len(failed) < 20  # random search would fail 30 times
    assert trials.best_parameters["at"] == pytest.approx(0.7, abs=0.05)


def test_whole_numbers_are_not_blamed_for_bad_data():
    with pytest.raises(ValueError, match="Every round failed") as caught:
        mv.tune(SVC(), {"C": (1, 2)}, X * np.nan, Y, rounds=2, groups=np.arange(150))
    assert "integer=True" not in str(caught.value.__notes__)


@pytest.mark.parametrize("where", [(Threshold, "fit"), (Task.__base__, "scores"), (Run, "observe")])
def test_an_interrupted_run_keeps_its_rounds(where, monkeypatch):
    whole, original, calls = tune_threshold(rounds=9), getattr(*where), itertools.count(1)

    def interrupted(*arguments):
        if next(calls) > 6:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(*where, interrupted)
    kept = 7 if where[0] is Run else 6
    with pytest.warns(UserWarning, match=f"first {kept} of 9 rounds"):
        trials = tune_threshold(rounds=9)
    assert trials.parameters == whole.parameters[:kept] and np.array_equal(trials.test_scores, whole.test_scores[:kept])


def test_a_kernel_policy_sees_the_hyperparameters():
    def make():
        return mv.LinUCB(mv.AMM(0.05, 2, 0.01, kernel=mv.Matern(0.5)))

    trials, from_function = tune_threshold(policy=make(), rounds=20), tune_threshold(policy=make, rounds=3)
    assert np.array_equal(trials.features, trials.actions)
    assert np.array_equal(from_function.features, from_function.actions)
    assert trials.best_parameters["at"] == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("base", [object, mv.LinUCB])
def test_a_policys_own_select_and_update_are_used(base):
    chosen, told = [], []

    class Last(base):
        def select(self, arms):
            chosen.append(arms[-1])
            return len(arms) - 1

        def update(self, x, reward):
            told.append([*x, reward])

    trials = tune_threshold(policy=Last() if base is object else Last(mv.CMM(0.05, 10, 0.01)), rounds=5)
    assert np.allclose(chosen, trials.features) and np.allclose(told, np.c_[trials.features, trials.rewards])


def test_an_empty_set_is_counted_and_play_goes_on():
    trials = mv.tune(SVC(), PENALTY, X, Y, policy=mv.LinUCB(mv.CMM(0.001, 0.01, 0.1, 1)), rounds=6)
    assert trials.empty_rounds == 5 and len(trials.parameters) == 6


def test_a_seed_fixes_even_a_random_estimator_and_the_users_copy_is_untouched():
    forest, box = ExtraTreesClassifier(2), {"max_depth": mv.Range(1, 4, integer=True)}
    first, again, other = (mv.tune(forest, box, X, Y, rounds=5, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.rewards, again.rewards) and not np.array_equal(first.rewards, other.rewards)
    assert forest.get_params() == ExtraTreesClassifier(2).get_params() and not hasattr(forest, "classes_")


def test_a_regressor_is_scored_by_r_squared():
    inputs, targets = load_diabetes(return_X_y=True)
    diabetes = Task(Ridge(), {"alpha": mv.Range(1e-3, 10, log=True)}, inputs, targets)
    trials, (train, _, test) = finish(play(diabetes, mv.Uniform(), 1)), diabetes.split
    model = Ridge(**trials.parameters[0]).fit(inputs[train], targets[train])
    assert trials.test_scores[0] == pytest.approx(r2_score(targets[test], model.predict(inputs[test])))


class Counted(SVC):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("scoring", "fits", "message"),
    [
        ("acuracy", 0, "scoring"),
        (mean_poisson_deviance, 0, "make_scorer"),
        (roc_auc_score, 0, "make_scorer"),
        (lambda truth, predicted: 0.0, 3, "make_scorer"),
        (lambda model, X, y: np.nan, 3, "finite"),
        (["accuracy", "f1_macro"], 3, "one number"),
        ("f1", 3, "multiclass"),
        ("neg_log_loss", 3, "predict_proba"),
    ],
)
def test_a_bad_scorer_is_named(scoring, fits, message):
    Counted.fits = 0
    with pytest.raises(ValueError, match=message):
        mv.tune(Counted(), PENALTY, X, Y, scoring=scoring, rounds=3)
    assert Counted.fits == fits


def test_a_run_that_only_fails_says_so_before_its_end():
    with pytest.raises(ValueError, match="Every round failed"), pytest.warns(UserWarning, match="first 10.*multiclass"):
        mv.tune(SVC(), PENALTY, X, Y, scoring="f1", rounds=12)


@pytest.mark.parametrize("error", [ValueError, AttributeError, TypeError, ZeroDivisionError])
def test_a_scorer_that_fails_at_the_first_setting_costs_one_round(error):
    scored = []

    def scorer(model, X, y):
        scored.append(model)
        if len(scored) == 1:
            raise error("not this one")
        return -abs(model.at - 0.3)

    with pytest.warns(UserWarning, match="1 of 5 rounds failed.*not this one"):
        trials = tune_threshold(scoring=scorer, rounds=5)
    assert list(trials.errors) == [0] and {type(model) for model in scored} == {Threshold}


@pytest.mark.parametrize("names", [[0, 1], ["no", "yes"]])
def test_six_positives_in_two_hundred_have_an_auc(names):
    inputs, labels = np.random.default_rng(0).normal(size=(200, 2)), np.array(names)[1 * (np.arange(200) < 6)]
    for seed in range(10):
        assert not mv.tune(LogisticRegression(), PENALTY, inputs, labels, scoring="roc_auc", rounds=1, seed=seed).errors


@pytest.mark.parametrize("rows_in_a_group", [1, 5])
def test_every_part_has_its_share_of_each_class_and_groups_stay_whole(rows_in_a_group):
    rng = np.random.default_rng(0)
    groups, classes = np.arange(400) // rows_in_a_group, np.zeros(400, dtype=int)
    classes[0:20:5], classes[20:60:5] = 1, 2
    splits = [split_rows(groups, rng, classes) for _ in range(10)]
    for split in splits:
        assert [np.bincount(classes[part]).tolist() for part in split] == [[194, 2, 4], [97, 1, 2], [97, 1, 2]]
        assert sum(len(set(groups[part])) for part in split) == len(set(groups))
    assert not np.array_equal(splits[0][0], splits[1][0])


def test_a_regressor_and_the_talk_s_experiment_keep_the_split_of_release_0_3_0():
    experiment = Experiment(load("iris"), rounds=1)
    assert experiment.task(0).split[2][:8].tolist() == [1, 4, 8, 13, 14, 24, 26, 27]
    assert Task(Ridge(), {"alpha": (1, 2)}, X, Y).split[2][:8].tolist() == [3, 7, 13, 18, 23, 27, 29, 38]


def test_tune_refuses_a_copy_that_reads_the_original():
    policy = SimpleNamespace(rewards=[], select=lambda arms: len(policy.rewards))
    policy.update = MethodType(lambda self, x, reward: self.rewards.append(reward), policy)
    with pytest.raises(ValueError, match="still uses the original"):
        tune_threshold(policy=policy, rounds=3)
    assert policy.rewards == []


def test_tune_leaves_alone_a_generator_that_the_policy_only_holds():
    hers = np.random.default_rng(0)
    tune_threshold(policy=lambda: SimpleNamespace(rng=hers, select=np.ndim, update=np.append), rounds=2)
    assert hers.random() == np.random.default_rng(0).random()


def test_auc_comes_from_the_scores_even_of_a_rare_class():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2000, 2))
    labels = inputs[:, 0] + rng.normal(size=2000) > 3.2  # a third of all samples of 100 have no such row
    trials = mv.tune(LogisticRegression(), PENALTY, inputs, labels, scoring="roc_auc", rounds=12)
    train, validation, _ = Task(LogisticRegression(), PENALTY, inputs, labels).split
    model = LogisticRegression(**trials.best_parameters).fit(inputs[train], labels[train])
    expected = roc_auc_score(labels[validation], model.predict_proba(inputs[validation])[:, 1])
    assert not trials.errors and trials.rewards.max() == pytest.approx(expected) and expected > 0.9


def test_a_model_that_cannot_be_scored_is_only_a_failed_round():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(size=(400, 1))
    counts, box = rng.poisson(np.exp(4 * inputs[:, 0])), {"alpha": mv.Range(1e-3, 1e3, log=True)}
    first_failed = []
    for seed in range(4):  # a weak penalty predicts negative counts, which have no deviance
        with pytest.warns(UserWarning, match="strictly positive"):
            trials = mv.tune(Ridge(), box, inputs, counts, scoring="neg_mean_poisson_deviance", rounds=20, seed=seed)
        first_failed.append(0 in trials.errors)
        assert 5 < trials.best_parameters["alpha"] < 50
    assert any(first_failed)


def test_a_scorer_may_look_inside_the_model():
    trials = tune_threshold(scoring=lambda model, X, y: -abs(model.at - 0.3), rounds=30)
    assert trials.best_parameters["at"] == pytest.approx(0.3, abs=0.03)


NEIGHBOURS = {"n_neighbors": mv.Range(1, 9, integer=True)}
FRAME = pd.DataFrame({"size": X[:, 2], "kind": np.array(list("abc"))[Y]}, index=np.arange(150)[::-1])
ENCODE = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
TEXTS = [f"{['red', 'green', 'blue'][label]} item{i}" for i, label in enumerate(Y)]


@pytest.mark.parametrize(
    ("estimator", "box", "inputs", "labels", "scoring"),
    [
        (make_pipeline(ENCODE, SVC()), {"svc__C": (1, 5)}, FRAME, FRAME["kind"], None),
        (make_pipeline(CountVectorizer(), MultinomialNB()), {"multinomialnb__alpha": (0.1, 1)}, TEXTS, list(Y), None),
        (KNeighborsClassifier(), NEIGHBOURS, sparse.coo_matrix(X), Y, None),
        (KNeighborsClassifier(), NEIGHBOURS, X, np.column_stack([Y == 0, Y == 1]), None),
        (KMeans(), {"n_clusters": mv.Range(3, 4, integer=True)}, np.eye(4)[Y] + X / 99, Y, "adjusted_rand_score"),
    ],
    ids=["frame", "text", "sparse", "two outputs", "clusters"],
)
def test_any_estimator_and_kind_of_data(estimator, box, inputs, labels, scoring):
    trials = mv.tune(estimator, box, inputs, labels, rounds=4, scoring=scoring)
    assert trials.test_scores[trials.best_round] > 0.8


def test_identical_rows_never_cross_the_split():
    rows = np.random.default_rng(0).integers(6, size=(300, 2)).astype(float)
    rows[rows == 5] = np.nan
    rows[::2] = np.where(rows[::2] == 0, -0.0, rows[::2])
    for form in (rows, pd.DataFrame(rows), sparse.csr_matrix(rows)):
        split = split_rows(identical_rows(form), np.random.default_rng(1))
        assert sorted(np.concatenate(split)) == list(range(300))
        distinct = [set(map(tuple, np.nan_to_num(rows[part], nan=5))) for part in split]
        assert [len(part) for part in distinct] == [18, 9, 9] and len(set.union(*distinct)) == 36


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"box": {}}, ValueError, "at least one"),
        ({"box": {"C": [1, 10]}}, TypeError, r"box\['C'\]"),
        ({"box": {"C": (2, 1)}}, ValueError, r"box\['C'\]: low"),
        ({"box": {"penalty": (1, 2)}}, ValueError, "penalty"),
        ({"box": {"degree": (1, 3)}}, ValueError, "integer=True"),
        ({"rounds": 0}, ValueError, "rounds"),
        ({"rounds": 10**9}, ValueError, "rounds must be at most"),
        ({"sample_size": 10**12}, ValueError, "sample_size must be at most"),
        ({"box": {"C": mv.Range(1, 2, size=10**9)}}, ValueError, "hyperparameters must be at most"),
        ({"rounds": 5000, "policy": mv.LinUCB(mv.AMM(0.1, 1, 0.1, kernel=mv.RBF()))}, ValueError, "at most"),
        ({"estimator": SVC(kernel="precomputed"), "X": X @ X.T}, ValueError, "cannot take a precomputed"),
        ({"estimator": make_pipeline(SVC(kernel="precomputed")), "X": X @ X.T}, ValueError, "cannot take a precomp"),
        ({"X": pd.DataFrame(X).sample(frac=1, random_state=0), "y": pd.Series(Y)}, ValueError, "labels"),
        ({"X": pd.DataFrame(X).drop(3), "y": pd.Series(Y).drop(140)}, ValueError, "labels"),
        ({"X": pd.DataFrame(X), "groups": pd.Series(range(150))[::-1]}, ValueError, "labels"),
        ({"y": pd.Series(Y), "groups": pd.Series(range(150))[::-1]}, ValueError, "labels"),
        ({"y": np.ma.masked_equal(Y, 2)}, ValueError, "y has masked"),
        ({"y": Y[:-1]}, ValueError, "inconsistent"),
        ({"X": np.ones((150, 2))}, ValueError, "distinct"),
        ({"policy": mv.CMM(1, 1, 0.1)}, TypeError, "policy"),
        ({"policy": SimpleNamespace(select=lambda box: box.low, update=print)}, AttributeError, "ndarray.*'low'"),
        ({"policy": SimpleNamespace(select=lambda arms: arms[0], update=print)}, TypeError, "index"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        mv.tune(**{"estimator": SVC(), "box": PENALTY, "X": X, "y": Y, "rounds": 2} | change)


@pytest.mark.parametrize("options", [{"log": True}, {"integer": True}, {"size": 0}])
def test_an_impossible_range_is_refused(options):
    with pytest.raises(ValueError):
        mv.Range(0, 1.5, **options)
