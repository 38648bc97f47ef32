"""Variants of a user's method can be told apart, however she wrote the class."""

from dataclasses import dataclass, make_dataclass
from typing import Any

import numpy as np
import pytest

import mmviz as mv

SETTINGS = 0.3, 1.0, 0.05


@dataclass(frozen=True)
class WithField(mv.OFUL):
    slack: Any = 1.0


class WithInit(mv.OFUL):
    def __init__(self, sigma, B, delta, slack):
        super().__init__(sigma, B, delta)
        self.slack = slack
        self.history = []


class WithNoBase:
    def __init__(self, sigma, B, delta, slack):
        self.sigma, self.B, self.delta, self.slack = sigma, B, delta, slack

    def fit(self, features, rewards):
        return mv.OFUL(self.sigma, self.B, self.delta).fit(features, rewards)


class Scaled(mv.Mixture):
    def __init__(self, factor):
        self.factor = factor

    def terms(self, summary, state, sigma, c):
        return summary.mixture_terms(sigma, self.factor * c)


def tables(*methods):
    """`bounds_table` and `to_frame`, each with a row for every method."""
    policies = {str(number): mv.LinUCB(method) for number, method in enumerate(methods)}
    result = mv.simulate(mv.LinearBandit(np.eye(2), [0.5, 0.2], 0.1), policies, 1, 1)
    return mv.bounds_table(methods, np.eye(2), [0.5, 0.2], [[1, 0]]), result.to_frame()


@pytest.mark.parametrize("kind", [WithField, WithInit, WithNoBase])
def test_an_extra_setting_is_a_column_of_every_table(kind):
    for table in tables(kind(*SETTINGS, slack=2), kind(*SETTINGS, slack=3)):
        assert list(table["slack"]) == [2, 3]


@pytest.mark.parametrize("kind", [WithField, WithInit])
def test_it_is_in_the_label_and_in_settings_and_nothing_else_is_added(kind):
    method = kind(*SETTINGS, slack=2)
    assert "slack=2" in repr(mv.LinUCB(method))
    assert method.settings(2) == mv.OFUL(*SETTINGS).settings(2) | {"method": kind.__name__, "slack": 2}


@pytest.mark.parametrize(
    ("value", "listed"), [(np.arange(2), "[0, 1]"), ((1, 2), "(1, 2)"), (tables, "tables"), (None, None), ("a", "a")]
)
def test_a_setting_of_any_kind_fits_in_one_cell(value, listed):
    table, _ = tables(WithField(*SETTINGS, slack=value))
    assert list(table["slack"]) == [listed]


def test_an_own_mixture_is_listed_with_its_settings():
    assert mv.CMM(*SETTINGS, mixture=Scaled(2)).settings(2)["mixture"] == "Scaled(factor=2)"


def test_a_setting_never_takes_the_place_of_a_table_s_own_column():
    shared = "sigma", "B", "delta", "alpha"
    for number, plain in enumerate(tables(WithField(*SETTINGS))):
        names = [name for name in plain.columns if name.isidentifier() and name not in (*shared, "slack", "seed")]
        kind = make_dataclass("Clashing", [(name, int, 7) for name in names], bases=(mv.OFUL,), frozen=True)
        table = tables(kind(*SETTINGS))[number]
        assert table.columns.is_unique
        assert all(table[f"own_{name}"].item() == 7 != table[name].item() for name in names)
