"""Self-checks for lesson 1, on bandits."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _played(means: Array, chosen: Array) -> Array:
    return means[np.arange(len(chosen)), chosen.astype(int)]


def _gaps(means: Array, chosen: Array) -> Array:
    return means.max(axis=1) - _played(means, chosen)


check = Checker(
    cumulative_regret=Exercise(
        lambda means, chosen: _gaps(means, chosen).cumsum(),
        lambda dice: (dice.normal(dice.t, dice.d), dice.rng.integers(dice.d, size=dice.t)),
        {
            "Those are the losses of single rounds. Add them up as you go.": _gaps,
            "That is the final total. Return the total after every round.": (
                lambda means, chosen: _gaps(means, chosen).sum()
            ),
            "The sign is reversed: regret is the best mean minus the played mean.": (
                lambda means, chosen: -_gaps(means, chosen).cumsum()
            ),
            "You compare with the best mean of any round. Use the best on offer in each round.": (
                lambda means, chosen: (means.max() - _played(means, chosen)).cumsum()
            ),
        },
        examples=[(np.array([[1.0, 0.5], [0.2, 0.4], [0.0, 0.9]]), np.array([1, 1, 0]))],
    ),
    share_ever_missed=Exercise(
        lambda errors, half_widths: (abs(errors) > half_widths).any(axis=1).mean(),
        lambda dice: (dice.normal(dice.t, dice.d), dice.rng.uniform(0.5, 2, dice.d).round(2) + 0.005),
        {
            "That is the miss rate of a single look. One miss in any round counts against the whole run.": (
                lambda errors, half_widths: (abs(errors) > half_widths).mean()
            ),
            "You look only at the last round. A run can miss and then come back.": (
                lambda errors, half_widths: (abs(errors) > half_widths)[:, -1].mean()
            ),
            "An error can be too low as well as too high. Take its absolute value.": (
                lambda errors, half_widths: (errors > half_widths).any(axis=1).mean()
            ),
            "That is the share of rounds in which some run missed. Each row is a run.": (
                lambda errors, half_widths: (abs(errors) > half_widths).any(axis=0).mean()
            ),
        },
        examples=[
            (np.array([[0.5, -1.5, 0.1], [0.3, 0.2, 0.1], [2.5, 0.4, 0.9], [1.0, 0.0, 0.2]]), np.array([2, 1, 0.5]))
        ],
    ),
)
