import csv
import io
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genofuzz as gf
from genofuzz.cli import main

QUICK = ["--population", "10", "--generations", "1", "--seed", "0"]
TERMS = f"{Path(__file__).with_name('terms.py')}:TermsLearner"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # main replaces it

    def run(*words, fails=False, stdin=""):
        monkeypatch.setattr(sys, "argv", ["genofuzz", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with warnings.catch_warnings(record=True) as caught, pytest.raises(SystemExit) as stop:
            warnings.simplefilter("always")
            main()
        print(*(warning.message for warning in caught), sep="\n", file=sys.stderr)
        printed, code = capsys.readouterr(), stop.value.code
        assert bool(code) == fails, printed.err
        return printed

    return run


@pytest.fixture
def cars(examples):
    return examples / "data" / "cars.csv"


@pytest.fixture
def saved():
    return Path(__file__).parent.parent / "fixtures" / "models" / "v1" / "tsk.json"


def test_from_a_spreadsheet_to_predictions(run, cars):
    fitted = run("fit", cars, "--target", "MPG", "--out", "cars", *QUICK)
    assert "IF " in fitted.out
    assert "linear baseline" in fitted.out
    assert "Left out 8 of 406 rows" in fitted.err
    assert "'name' (free text" in fitted.err
    assert run("show", "cars/model.json").out == fitted.out
    assert "Held-out error" in Path("cars/report.html").read_text(encoding="utf-8")
    assert "double predict" in run("export", "cars", "--to", "c").out

    written = run("predict", "cars/model.json", cars).out
    assert [line.rpartition(",")[0] for line in written.splitlines()] == cars.read_text().splitlines()
    predicted = [float(line.rpartition(",")[2]) for line in written.splitlines()[1:]]
    np.testing.assert_array_equal(predicted, gf.load_model("cars").predict(pd.read_csv(cars)))

    before = Path("cars/model.json").read_bytes()
    run("fit", cars, "--out", "cars", *QUICK, fails=True)
    assert Path("cars/model.json").read_bytes() == before
    run("fit", cars, "--start", "cars", "--out", "again", *QUICK)


def test_choosing_columns_and_json(run, cars):
    def summary(*words):
        return json.loads(run("fit", cars, "--learner", TERMS, "--json", *words, *QUICK).out)

    chosen = summary("--inputs", "weight, Year", "--inputs", "origin", "--weights", "cylinders")
    assert chosen["inputs"] == ["weight", "year", "origin"]
    assert 0 < chosen["held_out"]["rmse"] < 8
    dropped = summary("--drop", "mpg,origin,name,year")
    assert (dropped["target"], len(dropped["inputs"])) == ("acceleration", 4)


def test_intervals_flags_and_explanations(run, saved):
    table = "Origin;weight;year;horsepower;displacement;cylinders;acceleration\n"
    table += "USA;3000;1975-01-01;100;200;6;15,5\nMars;9000;1975-01-01;;200;6;15\n"
    assert "Outside the training range: 1 of 2 rows (the first is row 3" in run("predict", saved, "-", stdin=table).err
    printed = run("predict", saved, "-", "--interval", "0.9", "--outside", "--explain", stdin=table)
    rows = pd.read_csv(io.StringIO(printed.out), keep_default_na=False)
    assert rows["outside_range"].tolist() == ["", "weight; origin"]
    np.testing.assert_allclose(rows.filter(like="_adds").sum(axis=1), rows["prediction"])
    np.testing.assert_allclose(rows["prediction_high"] - rows["prediction_low"], 2 * gf.load_model(saved).margin())


def test_the_users_cells_stay_text_and_negative_numbers_stay_numbers(run):
    Path("train.csv").write_text("x,y\n" + "".join(f"{k},{-k}\n" for k in range(12)))
    run("fit", "train.csv", "--learner", TERMS, "--out", "run", *QUICK)
    notes = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "-2.5", 'a"b', "007", "01/02/2024", "é\nb"]
    with Path("new.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["=note", "x", "prediction"], *([note, 2, "old"] for note in notes)])
    header, *rows = csv.reader(io.StringIO(run("predict", "run", "new.csv", "--learner", TERMS).out))
    assert header == ["'=note", "x", "prediction_earlier", "prediction"]
    assert [row[0] for row in rows] == [f"'{note}" for note in notes[:4]] + notes[4:]
    assert float(rows[0][-1]) == pytest.approx(-2)


def test_codes_as_categories(run):
    Path("t.csv").write_text("line,y\n" + "".join(f"{k % 3},{(k % 3 == 1) + k / 1000}\n" for k in range(30)))
    assert "line=" in run("fit", "t.csv", "--categories", "line", "--learner", TERMS, "--out", "run", "--seed", 0).out
    written = run("predict", "run", "-", "--learner", TERMS, stdin="line\n1\n1.0\n2\n").out
    np.testing.assert_allclose(pd.read_csv(io.StringIO(written))["prediction"], [1, 1, 0], atol=0.1)


def test_a_file_without_a_header(run):
    table = "".join(f"{k},{k % 5},{2 * k}\n" for k in range(20))
    run("fit", "-", "--learner", TERMS, "--out", "run", *QUICK, stdin=table)
    for rows in ("3,1,6\n", "3,1\n"):
        written = run("predict", "run", "-", "--learner", TERMS, stdin=rows).out
        assert float(written.split(",")[-1]) == pytest.approx(6)


def test_lags_are_rebuilt(run, examples):
    sunspots = examples / "data" / "sunspots.csv"
    fitted = run("fit", sunspots, "--lags", "1-2,9", "--learner", TERMS, "--out", "sun", "--json", *QUICK)
    assert json.loads(fitted.out)["inputs"] == ["sunspots_lag1", "sunspots_lag2", "sunspots_lag9"]
    written = run("predict", "sun", "-", "--learner", TERMS, stdin=sunspots.read_text() + "2009,\n2010,\n").out
    assert pd.read_csv(io.StringIO(written))["prediction"].isna().tolist() == [True] * 9 + [False] * 302


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--target", "mgp"], "Did you mean 'mpg'"),
        (["--target", "origin"], "'origin' holds text"),
        (["--inputs", "mpg,weight"], "'mpg' is the target"),
        (["--drop", "wieght"], "Did you mean 'weight'"),
        (["--lags", "soon"], "Cannot read --lags soon"),
        (["--learner", "tks"], "Did you mean 'tsk'"),
        (["--knowledge", "none.txt"], "Cannot read none.txt"),
    ],
)
def test_mistakes_in_fit(run, cars, words, message):
    assert message in run("fit", cars, *words, "--out", "run", fails=True).err
    assert not Path("run").exists()


def test_mistakes_in_predict(run, cars, saved):
    assert "no column 'cylinders'" in run("predict", saved, "-", stdin="a,b\n1,2\n", fails=True).err
    assert "not a genofuzz model" in run("predict", cars, saved, fails=True).err
    printed = run("predict", saved, "-", stdin=cars.read_text().replace("3693", "heavy"), fails=True)
    assert ("Row 3, column 'weight': 'heavy'" in printed.err, printed.out) == (True, "")


def test_predictions_line_up_with_the_sheet(run):
    Path("train.csv").write_text("a,b,y\n" + "".join(f"{k},{k % 5},{2 * k}\n" for k in range(20)))
    run("fit", "train.csv", "--learner", TERMS, "--out", "run", *QUICK)

    def predict(table):
        written = run("predict", "run", "-", "--learner", TERMS, "--outside", stdin=table).out
        return list(csv.reader(io.StringIO(written)))[1:]

    lines = ["n.d.,n.d.", "1,2", ",", "Subtotal,2", "a,b", "3,4", "5,1", "6,1", "7,1", "8,1"]
    rows = predict("\n".join(["a,b", *lines]))
    assert [",".join(row[:2]) for row in rows] == lines
    assert [row[2] and round(float(row[2])) for row in rows] == ["", 2, "", "", "", 6, 10, 12, 14, 16]
    assert {row[3] for row in rows} == {""}
    assert [row[0] for row in predict("a,b\n1,2\n,\n\n3,4\n")] == ["1", "", "3"]

    rows = predict("part;cost;a;b\n007;1.234,5 €;1,5;2\nx, y;3 €;2,25;1\n")
    assert [row[:3] for row in rows] == [["007", "1234.5 €", "1.5"], ["x, y", "3 €", "2.25"]]
    assert float(rows[0][4]) == pytest.approx(3)


def test_a_series_is_one_row(cars, saved):
    model, table = gf.load_model(saved), gf.read_table(cars)
    for k in (0, 38):
        np.testing.assert_array_equal(model.predict(table.iloc[k]), model.predict(table.iloc[[k]]))
