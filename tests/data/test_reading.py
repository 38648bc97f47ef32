import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.data import reading

CLEAN = "dose,temp,reward\n0.5,1200,1.25\n1.5,980,-0.75\n2.25,1234,3\n"
BODY = CLEAN.partition("\n")[2]
FEATURES, REWARDS = [[0.5, 1200], [1.5, 980], [2.25, 1234]], [1.25, -0.75, 3]


def led_by(*cells):
    return "".join(f"{cell}{line}\n" for cell, line in zip(cells, CLEAN.splitlines(), strict=True))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return mv.read_log(tmp_path / "log.csv", **options)

    return read


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "blank rows": "\n,,\n" + CLEAN.replace("\n", "\n\n  \n,,\n , ,\t\n"),
    "case and padding": " Dose , TEMP,\xa0Reward \n" + BODY.replace(",", " , "),
    "quotes": '"dose", "temp", "reward"\n' + BODY.replace("0.5", '"0.5"'),
    "title": "Trial 3, May\nExported by the lab,,\n\n" + CLEAN,
    "title that names the reward": "Reward\n" + CLEAN,
    "title block that names the reward": "Reward,tonnes per plot,\nSite,North farm,\n" + CLEAN,
    "title block": "Site,North farm,\nYear,2024,\n,,\n" + CLEAN,
    "title block as a table": "Site,Year,Plot\nNorth,2024,7\n\n" + CLEAN,
    "title with commas, over semicolons": "Trial 3, May\nExported, 2024\n" + CLEAN.replace(",", ";"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "dose,temp,reward\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": "dose,temp,reward,\n" + BODY,
    "pandas index": led_by(",", "7,", "2,", "5,"),
    "pandas index saved twice": led_by(",Unnamed: 0,", "0,7,", "1,2,", "2,5,"),
    "R's write.csv": led_by('"",', '"a",', '"b",', '"c",'),
    "empty first column": led_by(",", ",", ",", ","),
}


@pytest.mark.parametrize("form", SAME)
def test_how_a_file_was_saved_changes_nothing(read, form):
    features, rewards = read(SAME[form])
    assert np.asarray(features).tolist() == FEATURES and np.asarray(rewards).tolist() == REWARDS
    assert [name.lower() for name in [*features, rewards.name]] == ["dose", "temp", "reward"]
    headers, line = reading.header_choices(SAME[form].encode())
    assert [name.lower() for name in reading.column_names(headers[line])] == ["dose", "temp", "reward"]
    assert read(SAME[form], header_line=line)[0].equals(features)
    assert rewards.index.tolist() == features.index.tolist() == [0, 1, 2]


NAMES = "date,operator,notes,dose,yield\n"
ROUNDS = "2024-01-02,Ann,fine,0.1,1.3\n2024-01-03,,,0.4,1.7\n2024-01-04,Bo,late,0.5,2.1\n"
HEADER_LINES = {
    "blank notes in the second round": (NAMES + ROUNDS, 1),
    "missing notes in the second round": (NAMES + ROUNDS.replace(",,,", ",NA,NA,"), 1),
    "a failed first round": (NAMES + "2024-01-01,Ann,,failed,failed\n" + ROUNDS, 1),
    "a title row": ("Project,Dose trial,Operator,Ann\n" + NAMES + ROUNDS, 2),
    "a title row as wide as the table": ("Project,Dose trial,Operator,Ann,May\n" + NAMES + ROUNDS, 2),
    "a title row over blanks": ("Project,Dose trial,Operator,Ann\nSite,,,\n\n" + NAMES + ROUNDS, 4),
    "units": (NAMES + ",,,mg,t/ha\n" + ROUNDS, 1),
    "units in brackets, under a title": ("Trial,May\n" + NAMES + "(day),-,-,(drops),(bushels)\n" + ROUNDS, 2),
    "names that look like units": ("Trial,May,North\nm,s\n1,2\n3,4\n", 2),
    "names with units in them": ("Trial,May\ndose (mg/l),yield (%)\n1,2\n3,4\n", 2),
    "a header that is repeated": (NAMES + ROUNDS + NAMES + 3 * ROUNDS, 1),
    "numbers among the names": ("400,450,yield\n1,2,3\n4,5,6\n", 1),
}


@pytest.mark.parametrize("case", HEADER_LINES)
def test_the_likeliest_header(case):
    content, line = HEADER_LINES[case]
    assert reading.header_choices(content.encode())[1] == line


def test_the_chosen_header_line_overrides_the_guess(read):
    content = "dose,reward\n9,9\n" + "\n" * 60 + "x,y\n" * 60 + CLEAN
    assert read(content, header_line=123)[1].tolist() == REWARDS
    for line in (3, 126, 500):
        with pytest.raises(ValueError, match=f"line {line} cannot be the header"):
            read(content, header_line=line)


REFUSED = {
    CLEAN.replace("reward\n", "reward\nmg,K,t/ha\n"): "line 2.*if line 2 gives the units, delete it, or choose it",
    "arm,reward\nA,1\nB,0\n": "column 'arm'.*the recipe “An A/B/n test” in docs/recipes.md",
    CLEAN.replace("1200", "12OO"): "line 2, column 'temp'.*from other columns$",
    "": "empty",
    "dose,reward\n": "no header with rows",
    "reward\n1\n2\n": "at least two named columns",
    BODY: "no header with rows of numbers",
    "1,2,3\n" + CLEAN: "line 1 holds data, but no header",
    CLEAN.replace(",", " "): "separated by commas",
    CLEAN.replace("reward", "yield"): "no column is named 'reward'; line 1 names 'dose', 'temp', 'yield'",
    CLEAN.replace("temp", "Dose"): "2 columns are named 'dose'",
    CLEAN.replace("temp", "REWARD"): "2 columns are named 'reward'",
    CLEAN.replace("temp", ""): "column 2 has values but no name",
    CLEAN.replace("dose", ""): "column 1 has values but no name",
    CLEAN.replace(",", ";").replace(".", ","): "line 2, column 'reward': '1,25' has a comma",
    CLEAN.replace(".", ","): "line 2 has 5 cells",
    CLEAN.replace("1234", '"1,234"'): "line 4, column 'temp': '1,234' has a comma",
    CLEAN.replace("1234", "1,234"): "line 4 has 4 cells",
    CLEAN.replace("1200", "1,200"): "line 2 has 4 cells",
    CLEAN.replace("980,", ""): "line 3 has 2 cells",
    CLEAN.replace("1200,", ""): "line 2 has 2 cells",
    led_by("", "1,", "2,", "3,"): "row names",
    led_by("index,", "7,", "2,", "5,"): "'index' may only label the rows",
    led_by("ID,", "7,", "2,", "5,"): "'ID' may only label the rows",
    led_by("round,", "1,", "2,", "3,"): "'round' may only label the rows",
    "X,dose,reward\n" + "".join(f"{i + 1},0.5,1\n" for i in range(12)): "'X' may only label the rows",
    led_by(
        "day,", *["2024-01-02,"] * 3
    ): "line 2, column 'day': '2024-01-02' is not a plain number; mend it, or choose the features",
    "Title\n\n" + CLEAN.replace("\n1.5,980", "\n\n,\t,\n1.5,"): "line 7, column 'temp': the cell is empty",
    CLEAN.replace("-0.75", "NA"): "line 3, column 'reward': 'NA' is a missing value",
    CLEAN + "NA,NA,NA\n": "line 5",
    CLEAN.replace("980", "inf"): "line 3, column 'temp': 'inf'",
    CLEAN.replace("980", "TRUE"): "line 3, column 'temp': 'TRUE'",
    CLEAN + CLEAN: "line 5, column 'reward'",
    CLEAN.replace("980", '"980'): "line 3 has 2 cells",
    CLEAN.replace("980", "9\x0080"): "zero bytes",
    CLEAN.encode("utf-16"): "UTF-16",
    CLEAN.encode("utf-16-le"): "UTF-16",
    (CLEAN + "é").encode("cp1252"): "line 5 is not UTF-8",
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_an_ambiguous_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["uv index", "body_mass_index", "pipe ID", "no", "n", "step"])
def test_a_column_of_whole_numbers_is_a_feature(read, name):
    assert read(led_by(f"{name},", "1,", "2,", "3,"))[0][name].tolist() == [1, 2, 3]


@pytest.mark.parametrize("separator", ";\t")
@pytest.mark.parametrize(
    "rows", ["1.200;3\n950;4", "1.200;3\n12.500;4", "1.200;0.5\n950;4", "1.200;2024\n;\n1.000;2025"]
)
def test_a_point_that_might_separate_thousands_needs_a_word(read, rows, separator):
    content = f"sales;reward\n{rows}\n".replace(";", separator)
    with pytest.raises(ValueError, match=r"line 2, column 'sales': '1\.200' could be 1\.2 or 1200; set decimal"):
        read(content)
    assert read(content, decimal=".")[0]["sales"][0] == 1.2


@pytest.mark.parametrize(
    "rows", ["1.200,3\n950,4", "1.200;3\n0.950;4", "1.200;3\n9.5;4", "1.200;3\n1950;4", "1.200;0.125\n9.500;4.000"]
)
def test_a_point_that_cannot_separate_thousands_is_decimal(read, rows):
    assert read(f"sales{rows[5]}reward\n{rows}\n")[0]["sales"][0] == 1.2


def test_a_late_point_is_judged_like_an_early_one(read):
    early = "sales;reward\n" + "950;4\n" * 300
    assert read(early + "0.5;4\n")[0]["sales"][300] == 0.5
    with pytest.raises(ValueError, match=r"line 302.*could be 1\.2 or 1200"):
        read(early + "1.200;4\n")


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "log.csv").write_text(CLEAN, encoding="utf-8")
    assert mv.read_log("~/log.csv")[1].tolist() == REWARDS


def test_named_features_come_in_their_order_and_other_columns_may_hold_anything(read):
    features, _ = read(led_by("id,note,", '1,"a,\nb",', "2,,", "3,NA,"), reward=" REWARD", features=["Temp", "id"])
    assert features.to_dict("list") == {"temp": [1200, 980, 1234], "id": [1, 2, 3]}


@pytest.mark.parametrize("content", ["dose,reward,cost\n1,2,3\n4,5\n", "dose,reward\n1,2,3\n2,5,6\n"])
def test_shifted_cells_are_refused_even_when_the_named_columns_are_full(read, content):
    with pytest.raises(ValueError, match="cells, but the header"):
        read(content, features=["dose"])


def test_decimal_commas_when_asked_for(read):
    german = "dose, mg;temp, K;reward\n" + BODY.replace(",", ";").replace(".", ",")
    features, rewards = read(german, decimal=",")
    assert features.to_numpy().tolist() == FEATURES and rewards.tolist() == REWARDS
    with pytest.raises(ValueError, match=r"line 4, column 'temp, K': '1\.234' has a point"):
        read(german.replace("1234", "1.234"), decimal=",")


@pytest.mark.parametrize("gap", ["", ",\n"])
def test_true_and_false_and_an_intercept(read, gap):
    features, rewards = read(f"treated,reward\nTRUE,False\n{gap}FALSE,true\n", intercept=True)
    assert features.to_dict("list") == {"treated": [1, 0], "intercept": [1, 1]} and rewards.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"features": ["dose", "Reward"]}, ValueError, "chosen twice"),
        ({"features": []}, ValueError, "at least one feature"),
        ({"features": ["dos"]}, ValueError, "no column is named 'dos'"),
        ({"decimal": ";"}, ValueError, "decimal"),
        ({"header_line": 0}, ValueError, "header_line"),
        ({"reward": 2}, TypeError, "reward"),
    ],
)
def test_bad_arguments(read, options, error, cause):
    with pytest.raises(error, match=cause):
        read(CLEAN, **options)


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(reading.MOST_BYTES + 1)
    with pytest.raises(ValueError, match="the limit is 250 MB"):
        mv.read_log(tmp_path / "big.csv")


def test_a_wide_table_comes_back_as_it_was_saved(read):
    saved = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 1001))).rename(columns={1000: "reward"})
    features, rewards = read(saved.to_csv())
    assert np.column_stack([features, rewards]) == pytest.approx(saved.to_numpy(), rel=1e-12)


@pytest.mark.parametrize("blank_row", ["", " , \t\n"])
@pytest.mark.parametrize("decimal", [".", ","])
def test_every_digit_of_a_long_number_counts(read, blank_row, decimal):
    cells = ["000000000000000000004.5", "0.0000000000000000031", "-0.00000000000000012345", "0.30000000000000004"]
    cells += ["00000000000000000000000007", "123456789012345678901234"]
    rows = "".join(f"{cell};{cell}\n" for cell in cells).replace(".", decimal) + blank_row.replace(",", ";")
    features, rewards = read("dose;reward\n" + rows, decimal=decimal)
    assert features["dose"].tolist() == rewards.tolist() == [float(cell) for cell in cells]
