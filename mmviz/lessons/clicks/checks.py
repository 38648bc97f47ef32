"""Self-checks for lesson 14."""

import numpy as np

from mmviz.lessons.checker import Case, Checker, Dice, Exercise


def _loss_above(f: float, m_max: float, r_max: float) -> float:
    """Find the most that a bet of size 1 can lose against the highest candidate."""
    return (m_max - f) * (r_max - f)


def _loss_below(f: float, m_min: float, r_min: float) -> float:
    """Find the most that a bet of size 1 can lose against the lowest candidate."""
    return (f - m_min) * (f - r_min)


def _worst_loss(f: float, m_min: float, m_max: float, r_min: float, r_max: float) -> float:
    return max(_loss_above(f, m_max, r_max), _loss_below(f, m_min, r_min))


def _nested_ranges(dice: Dice) -> Case:
    r_min, m_min, f, m_max, r_max = np.sort(dice.normal(5)).tolist()
    return f, m_min, m_max, r_min, r_max


check = Checker(
    worst_loss=Exercise(
        _worst_loss,
        _nested_ranges,
        {
            "That guards against the candidates above f only. Against one below f, a low reward loses.": (
                lambda f, m_min, m_max, r_min, r_max: _loss_above(f, m_max, r_max)
            ),
            "That guards against the candidates below f only. Against one above f, a high reward loses.": (
                lambda f, m_min, m_max, r_min, r_max: _loss_below(f, m_min, r_min)
            ),
            "A candidate is on one side of f or the other, so take the larger loss, not the sum.": (
                lambda f, m_min, m_max, r_min, r_max: _loss_above(f, m_max, r_max) + _loss_below(f, m_min, r_min)
            ),
            "That is for rewards between 0 and 1. Use r_min and r_max.": (
                lambda f, m_min, m_max, r_min, r_max: _worst_loss(f, m_min, m_max, r_min=0, r_max=1)
            ),
            "Those are our largest winnings. We lose when the reward lands on the candidate's side of f.": (
                lambda f, m_min, m_max, r_min, r_max: max((m_max - f) * (f - r_min), (f - m_min) * (r_max - f))
            ),
        },
        examples=[(4.0, 3.5, 4.5, 1.0, 5.0)],
    ),
)
