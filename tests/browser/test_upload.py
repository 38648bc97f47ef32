"""A researcher's own file, from the upload button to a saved table, in real JupyterLab."""

import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.data.reading import MOST_BYTES
from tests.browser.hands import rest, said, save, type_in
from tools.browser import drawn_paths, running

ODD_NAME = "<b>dose</b> $x$"


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a log").click()
    chooser.value.set_files(path)


def expect_in_code(page, part):
    page.wait_for_function("part => document.querySelector('.mmviz-share code').textContent.includes(part)", arg=part)


def test_upload_choose_and_save(tmp_path):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({ODD_NAME: rng.uniform(size=300_000), "site": "north"})
    log["yield"] = 1 + 2 * log[ODD_NAME] + 0.1 * rng.normal(size=len(log))
    log[:40].to_csv(tmp_path / "small.csv", sep=";")
    log.drop(columns="site").rename(columns={"yield": "Reward"}).to_csv(tmp_path / "large.csv")
    assert (tmp_path / "large.csv").stat().st_size > 12e6  # more than one Jupyter message can carry
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MOST_BYTES + 1)

    with running(["import mmviz as mv\nmv.explore()"], folder=tmp_path) as page:
        show = page.get_by_role("button", name="Show bounds")
        upload(page, tmp_path / "small.csv")
        page.get_by_label("reward", exact=True).focus()
        for key in ["x", "ArrowDown", "ArrowDown", "ArrowDown"]:  # in JupyterLab, x would cut the cell
            page.keyboard.press(key)
        show.click()
        message = page.get_by_text("small.csv: line 2, column 'site': 'north' is not a plain number").bounding_box()
        boxes = page.locator(".mmviz-controls").bounding_box()
        assert message["y"] >= boxes["y"] + boxes["height"]
        page.get_by_label("features", exact=True).select_option(index=0)
        page.get_by_placeholder("noise level").fill("0.1")
        page.get_by_placeholder("bound on").fill("3")
        show.click()
        page.get_by_role("button", name="Columns and intercept").click()
        page.get_by_label("add an intercept").check()
        show.click()
        expect_in_code(page, f"'small.csv', header_line=1, reward='yield', features=['{ODD_NAME}'], intercept=True)")
        said(page, "do not contradict the assumptions").wait_for()
        rest(page)
        assert page.locator(".x2title").text_content() == ODD_NAME

        with page.expect_download() as download:
            page.get_by_role("button", name="Save bounds").click()
        saved = pd.read_csv(download.value.path()).query("method == 'CMM'")
        features = np.column_stack([log[ODD_NAME][:40], np.ones(40)])
        expected = mv.CMM(0.1, 3, 0.05).fit(features, log["yield"][:40]).ucb(features)
        assert saved["ucb"].tolist() == pytest.approx(expected)

        before = drawn_paths(page)
        upload(page, tmp_path / "huge.csv")
        assert page.get_by_text("the limit is 250 MB").inner_text().startswith("huge.csv: ")
        assert drawn_paths(page) == before

        upload(page, tmp_path / "large.csv")
        show.click()
        said(page, "Type σ and B above").wait_for()
        save(page, tmp_path / "00_tour.ipynb", "above to see bounds")
        page.reload()
        type_in(page, "σ", "0.1")
        type_in(page, "B", "3")
        expect_in_code(page, "mv.read_log('large.csv', header_line=1, reward='Reward'), sigma=0.1, B=3.0)")
        page.locator(".annotation", has_text="Do not trust these bounds").wait_for()  # it has no intercept
