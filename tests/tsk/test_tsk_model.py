"""A fitted model: its words, its file, its exports, and adding and forgetting rows."""

import copy
import json
import pickle
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import genofuzz as gf
from genofuzz_fuzzy.insensitive import insensitive_loss, reweighted
from genofuzz_fuzzy.words import WORDS, landmarks
from genofuzz_tsk import TSKLearner, solve


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"year": rng.uniform(1970, 1980, rows), "it's a/b": rng.normal(size=rows), "idle": rng.random(rows)}
    )
    return X, pd.Series(abs(X["year"] - 1975) * 10 + 4 * X["it's a/b"] + rng.normal(size=rows), name="power")


@pytest.fixture(scope="module")
def fitted():
    X, y = table(200, 0)
    y[3] = 900
    return gf.fit(TSKLearner(), X, y, seed=0, generations=6), X, y


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"load": rng.normal(size=300), "kind": rng.choice(["steel", "wood"], 300), "age": rng.random(300)})
    X.loc[::4, "age"] = np.nan
    y = np.where(X["kind"] == "steel", 3, -3) * X["load"] + 5 * X["age"].isna() + rng.normal(0, 0.1, 300)
    return gf.fit(TSKLearner(), X, y, seed=0, generations=6), X


def evaluated(line, X):
    """The value of a printed THEN part."""
    line = re.sub(r"\[(\w+) is true\]", r"\1", line).replace("·", "*")
    return np.zeros(len(X)) + eval(re.sub("|".join(map(re.escape, X)), lambda name: f"X[{name[0]!r}].values", line))


def test_the_printed_rules_are_the_model(fitted):
    model, X, _ = fitted
    firing, outputs = [], []
    for rule in map(str, model.rules_):
        premise, line = re.fullmatch(r"IF (.*) THEN power = (.*)  \[\d+% of rows\]", rule).groups()
        sets = re.findall(r"(?:^|AND )(.+?) is [a-z ]+ \(about (\S+) ± (\S+)\)", premise)
        firing.append(np.exp(-sum(((X[name] - float(c)) / float(s)) ** 2 / 2 for name, c, s in sets) + 0 * X["year"]))
        outputs.append(evaluated(line, X))
    assert np.average(outputs, axis=0, weights=firing) == pytest.approx(model.predict(X), abs=0.3)
    assert sum(rule.share for rule in model.rules_) == pytest.approx(1)
    assert re.search("year is (very )?low", str(model.rules_))


@pytest.mark.parametrize("offset", [1e5, -3e13])
def test_a_printed_line_is_short_and_right_with_an_offset_and_a_boolean(offset):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"P": offset + rng.normal(size=200), "ok": rng.random(200) > 0.5})
    y = 2 * (X["P"] - offset) + 3 * X["ok"] + rng.normal(0, 0.1, 200)
    model = gf.fit(TSKLearner(clusters=1), X, y, seed=0)
    (rule,) = model.rules_
    assert len(rule.slopes) == 3
    assert rule.conclusion.count("ok") == 1
    assert f"(P {'-' if offset > 0 else '+'} {abs(offset):.0f})" in rule.conclusion
    assert evaluated(rule.conclusion.partition(" = ")[2], X) == pytest.approx(model.predict(X), abs=0.02)


def test_a_negligible_term_is_not_printed():
    X, _ = table(100, 0)
    (rule,) = gf.fit(TSKLearner(clusters=1), X, 2 * X["year"], seed=0).rules_
    assert "idle" in rule.slopes
    assert rule.conclusion.count("·") == 1


def test_a_short_time_is_not_printed_in_days():
    seconds = np.arange(100.0)
    X = pd.DataFrame({"t": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")})
    (rule,) = gf.fit(TSKLearner(clusters=1), X, 3 * seconds, seed=0).rules_
    assert "± 28.9 seconds" in str(rule)
    start, origin = re.search(r"= (\S+) \+ 3·\(seconds from 2024-01-01 00:00:(\d+) to t\)", str(rule)).groups()
    assert float(start) == pytest.approx(3 * int(origin), abs=0.1)


def test_a_word_says_where_its_rule_acts(fitted):
    model, X, _ = fitted
    for rule, strength in zip(model.rules_, np.asarray(model.explain(X).strength).T, strict=True):
        for condition in rule.conditions:
            column = X[condition.input].to_numpy()
            median = np.quantile(column, 0.5, weights=strength, method="inverted_cdf")
            assert f" is {WORDS[np.abs(landmarks(column) - median).argmin()]} (" in condition.text


def test_categories_and_gaps_appear_by_name(mixed):
    text = str(mixed[0].rules_)
    assert re.search(r"IF kind is (not )?(steel|wood) \(else \d+% true\)", text)
    assert "·[age is missing]" in text


def test_far_inputs_get_finite_predictions_that_explain_adds_up_to(fitted):
    model, X, _ = fitted
    rows = np.r_[X.to_numpy()[:5], [[1e300, -1e300, 0], [-1e9, 0, 0], [1975, 1e4, 0]]]
    predicted, explanation = model.predict(rows), model.explain(rows[[0, 1, 2, 3, 4, 6, 7]])
    assert np.isfinite(predicted).all()
    assert explanation.contribution.sum(axis=1) == pytest.approx(np.delete(predicted, 5), abs=1e-4)
    assert explanation.strength.sum(axis=1) == pytest.approx(1)


def test_python_export_agrees(fitted, mixed):
    for model, X, *_ in (fitted, mixed):
        namespace = {}
        exec(model.export("python"), namespace)
        exported = [namespace["predict"](row) for row in X.to_dict("records")]
        assert exported == pytest.approx(model.predict(X), rel=1e-9)


@pytest.mark.parametrize("options", [None, {"clusters": 3}, {"grammar": {"rules": 1}}])
def test_octave_evaluates_the_fis_file_alike(fitted, tmp_path, options):
    def octave(code):
        command = ["octave", "--no-gui", "--norc", "-q", "--eval", f"pkg load fuzzy-logic-toolkit; {code}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    if not shutil.which("octave") or octave("").returncode:
        pytest.skip("needs Octave and its fuzzy-logic-toolkit")
    model, X, y = fitted
    if options:
        learner = TSKLearner(clusters=options.get("clusters"))
        model = gf.fit(learner, X, y, params=options.get("grammar"), seed=0, generations=1)
    rows = table(20, 5)[0]
    (tmp_path / "model.fis").write_text(model.export("fis"))
    np.savetxt(tmp_path / "rows.txt", rows)
    done = octave("printf('%.17g\\n', evalfis(load('rows.txt'), readfis('model.fis')))")
    assert list(map(float, done.stdout.split())) == pytest.approx(model.predict(rows), rel=1e-9), done.stderr


def test_what_fis_cannot_hold_is_refused(mixed):
    with pytest.raises(gf.GenofuzzError, match="'kind' has categories"):
        mixed[0].export("fis")
    with pytest.raises(gf.GenofuzzError, match="python, c or fis"):
        mixed[0].export("onnx")


def test_the_report_draws_each_input_that_has_a_set(fitted, mixed):
    for model, *_ in (fitted, mixed):
        (section,) = model.predictor.sections(model.data)
        sets = [condition.input for rule in model.rules_ for condition in rule.conditions]
        assert {name: len(figure.axes[0].lines) for name, figure in section.figures.items()} == {
            name: sets.count(name) for name in sets
        }


@pytest.mark.parametrize("rows", [1, 30, 150])
def test_partial_fit_is_a_refit_and_forget_undoes_it(fitted, rows):
    model, X = copy.deepcopy(fitted[0]), fitted[1]
    more, targets = table(rows, 1)
    model.partial_fit(more, targets + 40)
    memory = model.predictor.memory
    problem = memory.consequents.problem(*(values[~memory.gross] for values in (memory.X, memory.y, memory.weight)))
    assert len(problem.y) == 199 + rows
    best = solve(problem.design, problem.y, problem.epsilon, problem.tau, problem.penalized, "iterative")
    assert model.predictor.predict(memory.X[~memory.gross]) == pytest.approx(problem.design @ best.coef, abs=2e-3)
    assert not np.allclose(model.predict(X), fitted[0].predict(X), atol=1e-4)
    assert model.forget(more, targets + 40).predict(X) == pytest.approx(fitted[0].predict(X), abs=1e-5)


def test_training_rows_can_be_forgotten_and_learned_again(fitted):
    model, X, y = copy.deepcopy(fitted)
    assert not np.allclose(model.forget(X[:60], y[:60]).predict(X), fitted[0].predict(X), atol=1e-4)
    model = pickle.loads(pickle.dumps(model))
    assert model.partial_fit(X[:60], y[:60]).predict(X) == pytest.approx(fitted[0].predict(X), abs=1e-5)


def test_a_refused_forget_changes_nothing(fitted):
    model, X, y = copy.deepcopy(fitted)
    with pytest.raises(gf.GenofuzzError, match="Cannot forget row 1"):
        model.forget(X[:2], y[:2] + np.array([0, 1]))
    with pytest.raises(gf.GenofuzzError, match="all its rows"):
        model.forget(X, y)
    assert model.predictor.memory.weight.sum() == 200
    assert np.array_equal(model.predict(X), fitted[0].predict(X))


def test_learning_goes_on_from_a_file_only_if_it_kept_the_rows(fitted, tmp_path):
    model, X, _ = copy.deepcopy(fitted)
    model.save(tmp_path / "plain.json")
    model.save(tmp_path / "rows.json", keep_rows=True)
    plain, loaded = gf.load_model(tmp_path / "plain.json"), gf.load_model(tmp_path / "rows.json")
    assert np.array_equal(plain.predict(X), model.predict(X))
    assert str(plain.rules_) == str(model.rules_)
    with pytest.raises(gf.GenofuzzError, match="keep_rows=True"):
        plain.partial_fit(*table(5, 1))
    assert loaded.partial_fit(*table(5, 1)).predict(X) == pytest.approx(model.partial_fit(*table(5, 1)).predict(X))


def test_a_saved_model_needs_only_numpy(fitted, tmp_path):
    fitted[0].save(tmp_path / "model.json")
    code = (
        "import sys, numpy, genofuzz; genofuzz.load_model('model.json').predict(numpy.ones((1, 3)));"
        "print([name for name in ('sklearn', 'scipy', 'numba', 'matplotlib', 'lark') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "[]"


@pytest.mark.parametrize(
    "damage",
    [{"terms": [0, 7]}, {"rules": []}, {"limits": [2, 1]}, {"words": {}}, {"rows": {}}, {"terms": []}],
)
def test_a_damaged_file_is_refused(fitted, tmp_path, damage):
    fitted[0].save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))
    next(part for part in stored.values() if isinstance(part, dict) and "terms" in part).update(damage)
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(gf.GenofuzzError):
        gf.load_model(tmp_path / "model.json")


def test_reweighted_squares_lie_above_the_loss_and_touch_it():
    grid = np.linspace(-5, 5, 101)
    for at in (-3.0, 0.2, 0.9):
        weight, shift = reweighted(np.array(at), 0.5, 1e-9)
        above = weight / 2 * ((grid - shift) ** 2 - (at - shift) ** 2) + insensitive_loss(np.array(at), 0.5)
        assert 0 <= (above - insensitive_loss(grid, 0.5)).min() + 1e-9 < 1e-6


def test_words_survive_a_column_that_is_mostly_one_value():
    assert (np.diff(landmarks(np.r_[np.zeros(97), 1, 2, 9])) > 0).all()
