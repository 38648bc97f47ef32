"""The figures of docs/recipes.md."""

import contextlib
import io
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import mmviz as mv

DELTA = 0.05
PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text(encoding="utf-8")


def recipe(heading):
    """The code that the manual gives under a heading, after its block of made-up data."""
    return re.findall(r"```python\n(.*?)```", PAGE.split(f"# {heading}\n")[1], flags=re.DOTALL)[1]


AB_TEST, EXPAND_COUNTS = recipe("An A/B/n test"), recipe("From daily counts")


def outcome(visits, code=AB_TEST):
    """What the A/B/n recipe says of these visits: the winning arm, "no winner" or "error"."""
    names = {"visits": visits}
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(code, names)
    except mv.EmptySetError:
        return "error"
    return "no winner" if names["winner"] is None else f"arm {names['winner']}"


def high_rates(rng):
    """Visits to three arms with uneven traffic, of which arm 1 is the best."""
    arms = rng.choice(3, 20_000, p=[0.8, 0.1, 0.1])
    return pd.DataFrame({"arm": arms, "click": rng.random(len(arms)) < np.array([0.60, 0.63, 0.60])[arms]})


def returning_people(rng, people=200, visits_each=10):
    """Visits to two equal arms. Each person keeps to one arm, and has a click rate drawn from Beta(0.5, 0.5)."""
    arms, rates = rng.integers(2, size=people), rng.beta(0.5, 0.5, people)
    person = rng.permutation(np.repeat(np.arange(people), visits_each))
    return pd.DataFrame({"person": person, "arm": arms[person], "click": rng.random(len(person)) < rates[person]})


def from_daily_counts(rng, shuffle, days=7, visitors=3000):
    """Visits that the manual's code expands from the daily counts of three arms, each with a click rate of 0.1."""
    counts = pd.DataFrame({"day": np.repeat(np.arange(days), 3), "arm": np.tile(np.arange(3), days)})
    counts["visitors"] = rng.multinomial(visitors, [0.5, 0.25, 0.25], size=days).ravel()
    counts["clicks"] = rng.binomial(counts["visitors"], 0.1)
    names = {"counts": counts}
    exec(EXPAND_COUNTS if shuffle else EXPAND_COUNTS.replace(".sample(frac=1, random_state=rng)", ""), names)
    return names["visits"]


def ab_tests(rng):
    logs = [high_rates(rng) for _ in range(40)]
    for B in ("1.0", "np.sqrt(K)"):
        code = AB_TEST.replace("B = np.sqrt(K)", f"B = {B}")
        print(f"high rates, arm 1 is best, B = {B}:", Counter(outcome(log, code) for log in logs))
    logs = [returning_people(rng) for _ in range(100)]
    print("equal arms, ten rows for each person:", Counter(map(outcome, logs)))
    print("equal arms, one row for each:", Counter(outcome(log.drop_duplicates("person")) for log in logs))
    for shuffle in (True, False):
        outcomes = Counter(outcome(from_daily_counts(rng, shuffle)) for _ in range(100))
        print(f"equal arms, daily counts, shuffled: {shuffle}:", outcomes)


def digits(method, rounds=100):
    """Milliseconds a round with one agent on 650 features, and with ten on 65."""
    images, labels = load_digits(return_X_y=True)
    contexts = np.column_stack([images / 16, np.ones(len(images))])[:rounds]
    start, agent = time.process_time(), mv.LinUCB(method(0.5, 3 * 10**0.5, DELTA))
    for context, label in zip(contexts, labels, strict=False):
        arms = np.kron(np.eye(10), context)
        arm = agent.select(arms)
        agent.update(arms[arm], float(arm == label))
    middle, agents = time.process_time(), [mv.LinUCB(method(0.5, 3, DELTA / 10)) for _ in range(10)]
    for agent in agents:
        agent.update(np.empty((0, 65)), [])
    sets = [agent.confidence_set for agent in agents]
    for context, label in zip(contexts, labels, strict=False):
        arm = int(np.argmax([region.ucb(context) for region in sets]))
        agents[arm].update(context, float(arm == label))
        sets[arm] = agents[arm].confidence_set
    return 1e3 * (middle - start) / rounds, 1e3 * (time.process_time() - middle) / rounds


def twenty_arms(rng):
    """Mean widths after 200 coin tosses on each arm, from one set and from a set for each arm."""
    rewards = 1.0 * (rng.random((20, 200)) < rng.random((20, 1)))
    joint = mv.CMM(0.5, 20**0.5, DELTA).fit(np.repeat(np.eye(20), 200, axis=0), rewards.ravel())
    apart = [mv.CMM(0.5, 1, DELTA / 20).fit(np.ones((200, 1)), row).width([1]) for row in rewards]
    return joint.width(np.eye(20)).mean(), np.mean(apart)


def shifted(rng, rounds):
    """Mean widths for rewards near 300, as they are and less 300. B is twice ‖θ*‖ in both."""
    features, theta = mv.Sphere(9, rounds + 100)(rng), np.r_[0.5, mv.Sphere(9)(rng)]
    features, queries = np.split(np.column_stack([np.ones(len(features)), features]), [rounds])
    rewards = features @ theta + 0.5 * rng.normal(size=rounds)
    sizes = {offset: np.linalg.norm(theta + offset * np.eye(10)[0]) for offset in (300, 0)}
    return [
        mv.CMM(0.5, 2 * B, DELTA).fit(features, rewards + offset).width(queries).mean() for offset, B in sizes.items()
    ]


def delayed(rng, rounds=200, wait=100):
    """Whether a set lost a click rate of 0.3, when clicks arrive at once and when every reward waits."""
    clicks = 1.0 * (rng.random(rounds) < 0.3)
    orders = clicks[np.argsort(np.arange(rounds) + wait * (1 - clicks), kind="stable")], clicks
    method, ones = mv.AMM(0.5, 1, DELTA), np.ones((rounds, 1))
    return [any(not method.fit(ones[:t], seen[:t]).contains([0.3]) for t in range(1, rounds + 1)) for seen in orders]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for method in (mv.AMM, mv.CMM):
        print(f"digits, {method.__name__}, ms a round, one agent and ten:", np.round(digits(method), 2))
    print("20 arms, width, one set and twenty:", np.mean([twenty_arms(rng) for _ in range(50)], axis=0).round(3))
    for rounds in (5, 100):
        print(
            f"t = {rounds}, width, raw and shifted:",
            np.mean([shifted(rng, rounds) for _ in range(50)], axis=0).round(2),
        )
    print("misses in 200 runs, unequal and equal delays:", np.sum([delayed(rng) for _ in range(200)], axis=0))
    ab_tests(np.random.default_rng(0))
