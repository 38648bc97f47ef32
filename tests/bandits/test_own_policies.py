"""Users' own methods and policies in `simulate`."""

import logging
import pickle
import random
import threading
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, norm
from sklearn.linear_model import SGDRegressor

import mmviz as mv
from mmviz.bandits import runs

CMM = mv.CMM(0.1, 1.2, 0.1)
ARMS, THETA = np.random.default_rng(0).normal(size=(8, 3)), np.array([0.6, -0.3, 0.5])
FIXED = mv.LinearBandit(ARMS, THETA, 0.1)
PROBLEMS = [FIXED, mv.LinearBandit(lambda rng: rng.normal(size=(8, 3)), mv.Sphere(3), 0.1, changing=True)]


class Wrapped:
    """A user's method whose sets are a built-in method's."""

    def __init__(self, method):
        self.method, self.fits = method, []

    def fit(self, features, rewards):
        self.fits.append(len(rewards))
        return self.method.fit(features, rewards)


class InTurn:
    """Plays the arms in turn, and spoils what it is given."""

    def __init__(self):
        self.seen = []

    def select(self, arms):
        assert arms.shape == (8, 3)
        arms[:] = 0
        return len(self.seen) % 8

    def update(self, x, reward):
        assert x.shape == (3,) and type(reward) is float
        x[:] = 0
        self.seen.append(reward)


class Unchanged(mv.LinUCB):
    pass


class FirstArm(mv.LinUCB):
    def select(self, arms):
        return 0


class Narrow(mv.CMM):
    def fit(self, features, rewards):
        return mv.Ellipsoid(-THETA, 1e6 * np.eye(3))


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(
    "method", [mv.CMM(0.06, 1.1, 0.3), mv.AMM(0.05, 1.1, 0.3), mv.CMM(0.1, 0.5, 0.1), mv.Combined(0.06, 1.1, 0.3)]
)
def test_one_run_at_a_time_records_what_lock_step_does(problem, method):
    class Refitted(type(method)):
        def fit(self, features, rewards):
            return super().fit(features, rewards)

    refitted = Refitted(method.sigma, method.B, method.delta)
    policies = {"built in": mv.LinUCB(method), "subclass": Unchanged(method), "fit": mv.LinUCB(refitted)}
    result = mv.simulate(problem, policies, 20, 4)
    for name in ("subclass", "fit"):
        for record in (result.regret, result.rewards, result.width, result.first_miss, result.empty_rounds):
            assert record[name] == pytest.approx(record["built in"], nan_ok=True)
        assert not result.bounds(name)
    assert method.B > 1 or result.empty_rounds["fit"].any()


def test_anything_with_select_and_update_meets_the_same_noise_and_leaks_nothing():
    agent, method = InTurn(), Wrapped(CMM)
    result = mv.simulate(FIXED, {"mine": agent, "method": mv.LinUCB(method), "CMM": mv.LinUCB(CMM)}, 10, 3)
    assert np.all(result.actions["mine"] == np.arange(10) % 8)
    noises = [result.rewards[name] - (ARMS @ THETA)[result.actions[name]] for name in ("mine", "CMM")]
    assert noises[0] == pytest.approx(noises[1])
    assert np.array_equal(result.actions["method"], result.actions["CMM"])
    assert agent.seen == method.fits == result.policies["mine"].seen == []
    assert np.isnan(result.first_miss["mine"]).all() and np.isnan(result.width["mine"]).all()
    assert list(result.to_frame().rule.unique()) == ["InTurn", "LinUCB"] and len(result.summary()) == 3


def test_overrides_are_honoured_and_get_no_bounds():
    patched = mv.LinUCB(CMM)
    patched.select = lambda arms: 0
    policies = {"select": FirstArm(CMM), "patched": patched, "fit": mv.LinUCB(Narrow(0.1, 1.2, 0.1))}
    result = mv.simulate(FIXED, policies, 10, 2)
    assert not result.actions["select"].any() and not result.actions["patched"].any()
    assert np.all(result.actions["fit"] == (ARMS @ THETA).argmin()) and not result.first_miss["fit"].any()
    assert not any(map(result.bounds, policies))
    with pytest.raises(ValueError, match="method must be"):
        mv.worst_case_regret(Narrow(0.1, 1.2, 0.1), 10, 3, 1, 1)


def test_a_method_s_other_overrides_are_honoured():
    class Timid(mv.CMM):
        def default_c(self, dimension):
            return 1e-3

    result = mv.simulate(
        FIXED, {"mine": mv.LinUCB(Timid(0.1, 5, 0.1)), "c": mv.LinUCB(mv.CMM(0.1, 5, 0.1, 1e-3))}, 30, 1
    )
    assert result.width["mine"] == pytest.approx(result.width["c"]) and not result.bounds("mine")


def test_a_patch_on_the_class_is_honoured(monkeypatch):
    monkeypatch.setattr(mv.LinUCB, "select", FirstArm.select)
    result = mv.simulate(FIXED, {"": mv.LinUCB(CMM)}, 5, 2)
    assert not result.actions[""].any() and not result.bounds("")


def counting():
    """Plays the arms in turn, with its state in a closure."""
    count = 0

    def update(x, reward):
        nonlocal count
        count += 1

    return SimpleNamespace(select=lambda arms: count % 8, update=update)


def on_the_class():
    class Shared(InTurn):
        seen = []  # noqa: RUF012

        def __init__(self):
            pass

    return Shared()


def around_the_class():
    seen = []

    class Outer:
        def select(self, arms):
            return len(seen) % 8

        def update(self, x, reward):
            seen.append(reward)

    return Outer()


def in_a_default():
    def select(arms, seen=[]):  # noqa: B006
        seen.append(1)
        return (len(seen) - 1) % 8

    return SimpleNamespace(select=select, update=np.append)


def in_a_helper_s_class():
    helper = on_the_class()
    return SimpleNamespace(select=helper.select, update=helper.update)


def through_a_global():
    agent = InTurn()
    agent.update = eval("lambda x, reward: update(x, reward)", {"update": agent.update})
    return agent


def only_late():
    class Late(InTurn):
        finished = 0

        def update(self, x, reward):
            super().update(x, reward)
            Late.finished += len(self.seen) == 10

        def select(self, arms):
            return (super().select(arms) + Late.finished) % 8

    return Late()


def over_itself():
    agent = InTurn()
    agent.select = lambda arms: len(agent.seen) % 8
    return agent


def over_its_array():
    class Counting(InTurn):
        def update(self, x, reward):
            self.count += 1

    agent = Counting()
    agent.count = count = np.zeros(1, dtype=int)
    agent.select = lambda arms: count[0] % 8
    return agent


def over_its_global_name():
    agent = InTurn()
    agent.select = eval("lambda arms: len(agent.seen) % 8", {"agent": agent})
    return agent


BOTH_CAUSES = "state that outlives a repeat.*randomness that simulate cannot seed.*check=False"


@pytest.mark.parametrize(
    "make", [counting, on_the_class, around_the_class, in_a_default, in_a_helper_s_class, only_late]
)
def test_state_that_copies_would_share_is_refused_and_a_function_makes_it_afresh(make):
    with pytest.raises(ValueError, match=BOTH_CAUSES):
        mv.simulate(FIXED, {"": make()}, 10, 3)
    assert np.all(mv.simulate(FIXED, {"": make}, 10, 3).actions[""] == np.arange(10) % 8)


@pytest.mark.parametrize("make", [over_itself, over_its_array, over_its_global_name, through_a_global])
def test_a_copy_that_would_read_the_original_is_refused_even_without_the_check(make):
    with pytest.raises(ValueError, match=r"still uses the original.*function that makes"):
        mv.simulate(FIXED, {"": make()}, 10, 3, check=False)
    assert np.all(mv.simulate(FIXED, {"": make}, 10, 3).actions[""] == np.arange(10) % 8)


class Greedy:
    """Learns into the arrays that it is given."""

    def __init__(self, gram, moment):
        self.gram, self.moment = gram, moment

    def select(self, arms):
        return np.argmax(arms @ np.linalg.solve(self.gram, self.moment))

    def update(self, x, reward):
        self.gram += np.outer(x, x)
        self.moment += reward * x


def sharing_arrays():
    gram, moment = np.eye(3), np.zeros(3)
    return lambda: Greedy(gram, moment)


def sharing_an_agent():
    agent = mv.LinUCB(mv.OFUL(0.1, 1.2, 0.1))
    return lambda: SimpleNamespace(select=agent.select, update=agent.update)


def sharing_a_class():
    return type(on_the_class())


def sharing_a_generator():
    rng = np.random.default_rng(0)
    return lambda: Dice(rng)


def drawing_from_the_system():
    return lambda: Dice(random.SystemRandom())


@pytest.mark.parametrize(
    "source", [sharing_arrays, sharing_an_agent, sharing_a_class, sharing_a_generator, drawing_from_the_system]
)
def test_a_function_hides_nothing_from_the_replay_and_check_false_gets_past_it(source):
    with pytest.raises(ValueError, match=rf"policies\['mine'\].*{BOTH_CAUSES}"):
        mv.simulate(PROBLEMS[1], {"mine": source()}, 20, 3)
    assert mv.simulate(PROBLEMS[1], {"mine": source()}, 20, 3, check=False).actions["mine"].shape == (3, 20)


def test_workers_hide_nothing_from_the_replay():
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2), pytest.raises(ValueError, match=BOTH_CAUSES):
        mv.simulate(PROBLEMS[1], {"": sharing_arrays()}, 20, 3)


def test_the_replay_works_on_a_box():
    def stepping(steps):
        return SimpleNamespace(select=lambda box: [0.1 * len(steps)], update=lambda x, reward: steps.append(reward))

    problem, shared = mv.LinearBandit(mv.Box(-3, 3, mv.Circle()), [0.6, 0.8], 0.1), []
    assert mv.simulate(problem, {"": lambda: stepping([])}, 3, 2).actions[""][1, 2] == 0.2
    with pytest.raises(ValueError, match="in round 1 "):
        mv.simulate(problem, {"": lambda: stepping(shared)}, 3, 2)


@pytest.mark.parametrize(("rounds", "repeats", "replayed"), [(4, 2, 4), (200, 2, 50), (200, 20, 100), (60, 40, 60)])
def test_policies_may_share_a_log_which_shows_what_the_replay_costs(rounds, repeats, replayed):
    log = []

    def make():
        return SimpleNamespace(log=log, select=np.ndim, update=lambda x, reward: log.append(reward))

    mv.simulate(FIXED, {"": make}, rounds, repeats)
    assert log[rounds * repeats :] == log[:replayed] + log[rounds : rounds + replayed]


def test_a_copy_may_share_a_constant():
    agent, order = InTurn(), [3, 1, 2]
    agent.order, agent.select = order, lambda arms: order[0]
    assert np.all(mv.simulate(FIXED, {"": agent}, 4, 2).actions[""] == 3)


def test_a_fitted_set_on_the_class_may_be_read():
    class Informed(InTurn):
        region = CMM.fit(np.tile(ARMS, (20, 1)), np.tile(ARMS @ THETA, 20))

        def select(self, arms):
            return self.region.ucb(arms).argmax()

    assert not mv.simulate(FIXED, {"": Informed()}, 3, 2).regret[""].any()


def test_a_method_that_never_changes_may_hold_a_function_of_itself():
    method = SimpleNamespace(inner=CMM)
    method.fit = lambda features, rewards: method.inner.fit(features, rewards)
    result = mv.simulate(FIXED, {"ours": mv.LinUCB(CMM), "own": mv.LinUCB(method)}, 9, 2)
    assert np.array_equal(*result.actions.values())


def test_a_policy_may_borrow_an_agent_s_members():
    agent = mv.LinUCB(CMM)
    result = mv.simulate(FIXED, {"ours": agent, "own": SimpleNamespace(select=agent.select, update=agent.update)}, 9, 2)
    assert np.array_equal(*result.actions.values())


def test_what_only_looks_shared_is_played():
    told = []
    table, method = pd.DataFrame(ARMS), mv.CMM(0.1, 1.2, 0.1, mixture=mv.ScaleMixture())

    class Honest:
        ORDER = [3, 1, 2]  # noqa: RUF012

        def __init__(self):
            self.model, self.prior, self.log = SGDRegressor(random_state=0), beta(1, 1), logging.getLogger("mine")

        def select(self, arms):
            method.fit(table.iloc[:2], [0, 0]).ucb(arms)
            return self.ORDER[0]

        def update(self, x, reward):
            told.append(reward)
            self.log.debug("%s", self.prior.mean())
            self.model.partial_fit([x], [reward])

    assert np.all(mv.simulate(FIXED, {"": Honest(), "class": Honest}, 3, 2).actions["class"] == 3)


def test_a_function_must_make_a_new_policy():
    agent = InTurn()
    with pytest.raises(ValueError, match="a new policy each time"):
        mv.simulate(FIXED, {"": lambda: agent}, 2, 2)
    assert agent.seen == []


def test_a_function_s_policies_get_new_seeds_and_no_bounds():
    def tossing():
        rng = np.random.default_rng(0)
        return SimpleNamespace(select=lambda arms: rng.integers(8), update=np.append)

    result = mv.simulate(FIXED, {"own": tossing, "ours": mv.Uniform, "UCB": lambda: mv.LinUCB(CMM)}, 12, 4)
    assert len(np.unique(result.actions["own"], axis=0)) == len(np.unique(result.actions["ours"], axis=0)) == 4
    assert not result.bounds("UCB") and result.to_frame().sigma.max() == 0.1


def test_a_built_in_policy_s_seed_matters():
    policies = {name: mv.Thompson(mv.OFUL(0.5, 2, 0.1), seed) for name, seed in zip("abc", (1, 2, 1), strict=True)}
    a, b, c = mv.simulate(FIXED, policies, 20, 3).actions.values()
    assert np.array_equal(a, c) and not np.array_equal(a, b)


def test_an_empty_subclass_plays_in_lock_step(monkeypatch):
    class Same(mv.CMM):
        pass

    monkeypatch.setattr(runs, "AgentRun", None)
    result = mv.simulate(FIXED, {"ours": mv.LinUCB(CMM), "same": Unchanged(Same(0.1, 1.2, 0.1))}, 10, 3)
    assert np.array_equal(result.width["ours"], result.width["same"]) and not result.bounds("same")


def test_a_policy_cannot_change_the_box_that_the_others_meet():
    def select(box):
        box.steps = 0
        return box.low

    problem = mv.LinearBandit(mv.Box(-3, 3, mv.Circle()), [0.6, 0.8], 0.1)
    mv.simulate(problem, {"": SimpleNamespace(select=select, update=np.append)}, 2, 1)
    assert problem.arms.steps == 40


def test_arms_with_an_infinite_bound_tie():
    region = SimpleNamespace(ucb=lambda queries: np.where(queries[:, 0], 5, np.inf))
    agent = mv.LinUCB(SimpleNamespace(fit=lambda features, rewards: region))
    assert {agent.select(np.eye(3)) for _ in range(20)} == {1, 2}


class Dice:
    def __init__(self, source):
        self.source = source

    def select(self, arms):
        return self.source.select(arms) if hasattr(self.source, "select") else int(8 * self.source.random())

    def update(self, x, reward):
        pass


@pytest.mark.parametrize(
    "make", [np.random.default_rng, np.random.RandomState, random.Random, lambda s: mv.Uniform(seed=s)]
)
def test_repeats_of_a_random_policy_are_independent_and_seeded(make):
    first, again, other = (mv.simulate(FIXED, {"": Dice(make(seed))}, 12, 4).actions[""] for seed in (0, 0, 1))
    assert len(np.unique(first, axis=0)) == 4
    assert np.array_equal(first, again) and not np.array_equal(first, other)


class Drawing(InTurn):
    def __init__(self, distribution):
        super().__init__()
        self.distribution = distribution

    def select(self, arms):
        return self.distribution.rvs(size=8).argmax()


def seeding_the_global_generator():
    random.seed(0)
    return Dice(random)


def drawing_when_made():
    order = np.random.permutation(8)  # noqa: NPY002
    return SimpleNamespace(select=lambda arms: order[0], update=np.append)


HARD_TO_SEED = {
    "NumPy's global": lambda: Dice(np.random),
    "Python's global": lambda: Dice(random),
    "seeds the global": seeding_the_global_generator,
    "draws when made": drawing_when_made,
    "SciPy, made": lambda: Drawing(norm()),
    "SciPy, copied": Drawing(norm()),
    "no seed": lambda: Dice(np.random.default_rng()),
    "a drawn seed": lambda: mv.Uniform(seed=random.SystemRandom().randrange(2**60)),
}


def global_states():
    return pickle.dumps(np.random.get_state()), random.getstate()  # noqa: NPY002


@pytest.mark.parametrize("name", HARD_TO_SEED)
def test_the_seed_fixes_the_play_and_the_global_generators_are_left_as_they_were(name):
    before = global_states()
    first = mv.simulate(FIXED, {"": HARD_TO_SEED[name]}, 12, 6).actions[""]
    assert global_states() == before
    np.random.random(), random.random()  # noqa: NPY002
    again, other = (mv.simulate(FIXED, {"": HARD_TO_SEED[name]}, 12, 6, seed).actions[""] for seed in (0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert len(np.unique(first, axis=0)) >= (2 if name == "draws when made" else 6)


def test_the_global_generators_are_put_back_after_an_error():
    before = global_states()
    with pytest.raises(TypeError, match="the index from select"):
        mv.simulate(FIXED, {"": lambda: SimpleNamespace(select=lambda arms: random.random(), update=print)}, 2, 2)
    assert global_states() == before


@pytest.mark.parametrize("is_copied", [False, True])
def test_what_the_run_did_not_make_is_left_as_it_was(is_copied):
    agent, rng = mv.Thompson(mv.OFUL(0.1, 1.2, 0.1), seed=7), np.random.default_rng(0)
    agent.update(ARMS, ARMS @ THETA)
    before = pickle.dumps([agent, rng])

    def make():
        return SimpleNamespace(held=[agent, rng], select=lambda arms: agent.rounds - 1, update=np.append)

    assert np.all(mv.simulate(FIXED, {"": make() if is_copied else make}, 3, 2).actions[""] == 7)
    assert pickle.dumps([agent, rng]) == before


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_workers_give_the_same_result(backend):
    policies = {"own": Dice(np.random.default_rng(0)), "made": lambda: mv.Uniform(), "CMM": mv.LinUCB(CMM)}
    policies |= HARD_TO_SEED
    with joblib.parallel_config(backend=backend, n_jobs=2):
        parallel = mv.simulate(FIXED, policies, 12, 4)
    for name, regret in mv.simulate(FIXED, policies, 12, 4).regret.items():
        assert np.array_equal(parallel.regret[name], regret)


def test_an_empty_set_s_fallback_scores_the_arms_as_they_were_offered():
    class Scribbles(mv.LinUCB):
        def select(self, arms):
            try:
                return super().select(arms)
            finally:
                arms *= -1

    problem, too_small = mv.LinearBandit(np.diag([1, 0.5]), [1, 0], 0.1), mv.CMM(0.1, 0.1, 0.1)
    result = mv.simulate(problem, {"scribbles": Scribbles(too_small), "plain": mv.LinUCB(too_small)}, 30, 2)
    assert result.empty_rounds["scribbles"].min() > 20
    assert result.regret["scribbles"] == pytest.approx(result.regret["plain"])


def test_a_method_of_one_s_own_plays_a_box_and_survives_an_empty_set():
    class Empty:
        def fit(self, features, rewards):
            return mv.Ellipsoid([5, 5], np.eye(2), B=1)

    class BoundsOnly:
        def fit(self, features, rewards):
            return self

        def ucb(self, queries):
            return queries @ [0.6, 0.8]

    problem = mv.LinearBandit(mv.Box(-np.pi, np.pi, mv.Circle()), [0.6, 0.8], 0.1)
    result = mv.simulate(problem, {"empty": mv.LinUCB(Empty()), "oracle": mv.LinUCB(BoundsOnly())}, 5, 2)
    assert np.all(result.empty_rounds["empty"] == 5) and not result.first_miss["empty"].any()
    assert result.regret["oracle"] == pytest.approx(0, abs=1e-6) and np.isnan(result.first_miss["oracle"]).all()


@pytest.mark.parametrize("choice", [-1, 8, 1.0, None, [0, 1]])
def test_a_bad_choice_is_refused(choice):
    agent = InTurn()
    agent.select = lambda arms: choice
    with pytest.raises((TypeError, ValueError), match="the index from select"):
        mv.simulate(FIXED, {"": agent}, 2, 1)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (Dice, "no arguments"),
        (list, "select and update"),
        (CMM, "select and update"),
        (Dice(threading.Lock()), "deep copy"),
    ],
)
def test_what_cannot_be_played_is_refused(policy, message):
    with pytest.raises(TypeError, match=message):
        mv.simulate(FIXED, {"": policy}, 2, 1)
