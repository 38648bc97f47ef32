"""The numbers that the tour quotes."""

import mmviz as mv
from tests.lessons.quoting import column, text_of


def test_the_widths_for_a_loose_ball():
    text, loose = text_of("00_tour", "closer-look"), mv.explorers.ThreeSets.presets["Loose B"]
    cmm, amm, oful = column(mv.explore(**loose), "mean width")
    assert f"a mean width of {cmm:.2f}, while AMM's swells to {amm:.2f} and OFUL's to {oful:.2f}" in text
    cmm, amm, oful = column(mv.explore(**loose | {"c": 50.0}), "mean width")
    assert f"The widths become {cmm:.2f}, {amm:.2f} and {oful:.2f}" in text
