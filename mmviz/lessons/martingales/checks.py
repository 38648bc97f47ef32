"""Self-checks for lesson 2, on martingales."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Case, Checker, Dice, Exercise
from mmviz.lessons.martingales.wealth import log_wealth


def _running_mean(rewards: Array) -> Array:
    return rewards.cumsum() / np.arange(1, len(rewards) + 1)


def _first_rejection(means: Array, predictions: Array, rewards: Array, sigma: float, delta: float) -> float:
    is_over = log_wealth(means, predictions, rewards, sigma, sigma**-2) > -np.log(delta)
    return is_over.argmax() + 1 if is_over.any() else 0


def _bets(dice: Dice) -> Case:
    """The candidate predicts a little worse than we do, so it is rejected early, late or never."""
    rewards = dice.normal(dice.t)
    sigma = dice.positive()
    means = rewards + 1.5 * sigma * dice.normal(dice.t)
    predictions = rewards + sigma * dice.normal(dice.t)
    return means, predictions, rewards, sigma, dice.delta()


check = Checker(
    past_average=Exercise(
        lambda rewards: np.r_[0, _running_mean(rewards)[:-1]],
        lambda dice: (dice.normal(dice.t),),
        {
            "Your f_t uses r_t, so it peeks. Average only the rewards before round t.": _running_mean,
            "The average of all the rewards uses the future. Average only those before round t.": (
                lambda rewards: np.full(len(rewards), rewards.mean())
            ),
            "That is predictable, but there are t − 1 rewards before round t, and you divide by t.": (
                lambda rewards: (rewards.cumsum() - rewards) / np.arange(1, len(rewards) + 1)
            ),
        },
        examples=[(np.array([2.0, 4.0, 9.0]),)],
    ),
    first_rejection=Exercise(
        _first_rejection,
        _bets,
        {
            "Rounds are counted from 1, and Python's indices from 0.": (
                lambda m, f, r, sigma, delta: max(_first_rejection(m, f, r, sigma, delta) - 1, 0)
            ),
            "When M_t never exceeds 1/δ, return 0. The argmax of an all-false array is its first entry.": (
                lambda m, f, r, sigma, delta: max(_first_rejection(m, f, r, sigma, delta), 1)
            ),
            "The two squared errors are swapped. Wealth grows when the candidate's error is the larger.": (
                lambda m, f, r, sigma, delta: _first_rejection(f, m, r, sigma, delta)
            ),
            "The exponent is divided by 2σ², not σ².": (
                lambda m, f, r, sigma, delta: _first_rejection(m, f, r, sigma / 2**0.5, delta)
            ),
        },
        examples=[(np.zeros(3), np.ones(3), np.array([1.0, 2.0, -3.0]), 1.0, 0.2)],
    ),
)
