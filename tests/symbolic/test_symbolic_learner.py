import ctypes
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import genofuzz as gf
from genofuzz_symbolic import Formula, SymbolicLearner, SymbolicRegressor
from genofuzz_symbolic.predictor import FormulaPredictor

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 3, (80, 2))
NUMPY = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh", "abs")}


def fit(grammar, y, X=X, learner=None, **settings):
    schema = gf.parse_grammar(grammar, params={"inputs": X.shape[1]})
    settings = {"population": 20, "generations": 4, "seed": 0, **settings}
    return gf.fit(learner or SymbolicLearner(), X, y, grammar=schema, **settings)


def by_python(formula, table):
    """Python's own reading of a formula, with a name in backticks looked up in the table."""
    code = re.sub(r"`([^`]*)`", lambda match: f"table[{match[1]!r}]", str(formula))
    return eval(code, {**NUMPY, **dict(table.items()), "table": table})


@pytest.fixture(scope="module")
def plant():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"flow rate": rng.uniform(1000, 5000, 200), "gap": rng.uniform(1e-4, 3e-4, 200)})
    table["kind"] = rng.choice(["new", "old"], 200)
    y = np.sqrt(table["flow rate"]) + 20 * (table["kind"] == "old") + 3e-3 / table["gap"] + rng.normal(0, 0.5, 200)
    table.loc[:9, "gap"] = np.nan
    return table, gf.fit(SymbolicLearner(), table, y.rename("loss"), population=60, generations=10, seed=0)


def test_a_law_is_recovered_in_the_columns_names_and_units():
    table = pd.DataFrame(X * [1000, 0.01], columns=["mass", "speed"])
    model = SymbolicRegressor(generations=6, random_state=0).fit(table, 0.5 * table.mass * table.speed**2)
    assert model.formula_ == "0.5*mass*speed**2"


def test_the_formula_predicts_what_the_model_does(plant):
    table, model = plant
    plain = table.assign(gap=table.gap.fillna(table.gap.mean()))
    plain = plain.assign(
        **{"gap=missing": table.gap.isna() * 1.0, **{f"kind={k}": (table.kind == k) * 1.0 for k in ("new", "old")}}
    )
    assert "`kind=" in model.formula_
    assert " ".join(model.rules_) == f"loss = {model.formula_}"
    np.testing.assert_allclose(by_python(model.formula_, plain), model.predict(table), rtol=1e-11)
    assert model.validation.model.rmse < 3


def test_the_front_trades_size_for_accuracy(plant):
    _, model = plant
    sizes, errors = [formula.size for formula in model.front_], [formula.rmse for formula in model.front_]
    assert sizes[0] == 1 and len(sizes) > 2
    assert np.all(np.diff(sizes) > 0) and np.all(np.diff(errors) < 0)
    assert str(model.front_[-1]) == model.formula_
    assert "Accuracy against size" in model.report()


def test_noise_and_constants_give_a_constant():
    assert SymbolicRegressor(generations=2, random_state=0).fit(X, np.full(80, 1234.56789)).formula_ == "1234.56789"
    assert "x" not in fit("<e> ::= x0 | x1", np.random.default_rng(1).normal(size=80)).formula_


def test_the_search_starts_from_the_linear_model_of_the_inputs_that_matter():
    wide = np.random.default_rng(0).normal(size=(200, 60))
    model = gf.fit(SymbolicLearner(), wide, wide[:, [7, 23, 41, 58]] @ [1, 2, 3, 4], generations=0, seed=0)
    assert model.formula_ == "2.0*x23 + 3.0*x41 + 4.0*x58 + x7"


def test_the_sentence_is_the_meaning():
    # The tree groups x0+x1, but the sentence multiplies first.
    model = fit("<e> ::= <sum>*x1\n<sum> ::= x0+x1", 3 * (X[:, 0] + X[:, 1] ** 2) + 4)
    assert model.formula_ == "3.0*x0 + 3.0*x1**2 + 4.0"


def test_the_grammar_bounds_the_search():
    y = X[:, 0] + 5 * X[:, 1]
    assert fit("<e> ::= x0 + x1", y).front_[-1].rmse > 1
    assert fit("<e> ::= ?*x0 + ?*x1", y).formula_ == "x0 + 5.0*x1"
    assert "x1" not in fit("<e> ::= x0 | sin(<e>) | <e>*<e>", y).formula_


def test_typed_leaves_are_tuned_within_their_range_and_written_back():
    y = np.exp(0.7 * X[:, 0])
    model = fit("<e> ::= exp(<real(0,2)>*x<integer(0,1)>)", y)
    assert model.formula_ == "exp(0.7*x0)"
    assert model.result.best.numbers()[0]["value"] == pytest.approx(0.7)
    assert "exp(0.5*x0)" in fit("<e> ::= exp(<real(0,0.5)>*x0)", y).formula_
    untuned = fit("<e> ::= exp(<real(0,2)>*x0)", y, learner=SymbolicLearner(tuning=0), generations=0)
    assert untuned.front_[-1].rmse > 1e-4


def test_numbers_built_from_digits_are_tuned_and_those_spelt_out_are_not():
    y = np.exp(0.725 * X[:, 0])
    assert fit("<e> ::= exp(<d>.<d>*x0)\n<d> ::= 0|1|2", y).formula_ == "exp(0.725*x0)"
    assert "exp(0.5*x0)" in fit("<e> ::= exp(0.5*x0)", y).formula_


def test_a_negative_leaf_before_a_power_means_what_its_text_does():
    model = fit("<e> ::= x0 + <real(-2,-2)>**2*x1", X[:, 0] - 4 * X[:, 1])
    assert model.formula_ == "x0 - 4.0*x1"


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("<e> ::= x0 | erf(<e>)", "'erf' is not a known function"),
        ("<e> ::= x0 | x[7]", r"x\[0\] to x\[1\]"),
        ('node("A", 0, 0, empty)', "needs a BNF grammar"),
        ("<e> ::= log(-x0) | sqrt(-x1)", "pdiv, plog and psqrt"),
    ],
)
def test_an_unfit_grammar_is_refused(grammar, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        fit(grammar, X[:, 0])


@pytest.mark.parametrize("options", [{"tuning": -1}, {"tuning": 1.5}, {"parsimony": np.nan}, {"parsimony": "1"}])
def test_bad_options_are_refused(options):
    with pytest.raises(gf.GenofuzzError, match=next(iter(options))):
        SymbolicRegressor(**options).fit(X, X[:, 0])


@pytest.mark.parametrize(
    ("name", "inputs"), [("Pagie1", 2), ("Vladislavleva4", 5), ("TwoBoxes", 6), ("Banknote", 4), ("Dow", 57)]
)
def test_outside_grammars_learn(shared, name, inputs):
    X = np.random.default_rng(0).uniform(1, 3, (150, inputs))
    y = X[:, 0] * X[:, 1]
    model = gf.fit(
        SymbolicLearner(),
        X,
        y,
        grammar=shared / "outside-grammars" / f"{name}.bnf",
        population=100,
        generations=6,
        seed=0,
    )
    assert np.std(model.predict(X) - y) < 0.8 * np.std(y)


def test_where_the_formula_is_undefined_predict_explain_and_exports_give_the_mean(tmp_path):
    encoding = gf.make_dataset(X, X[:, 0]).encoding
    terms = ("-log(x0)", "+ 1.0/x1", "+ pdiv(x0, x1 - 2.0)", "- pow(x0, 0.5)*exp(x1)", "+ min(x0, max(x1, abs(x0)))")
    model = gf.Model("symbolic", encoding, FormulaPredictor([Formula(terms, 0.0)], 7.0, encoding))
    rows = np.array([[-1, 1], [1, 0], [1, 1000], [1, 2.0]])
    expected = [7, 7, 7, 0.5 + 1 - np.exp(2) + 1]
    np.testing.assert_allclose(model.predict(rows), expected)
    np.testing.assert_allclose(model.explain(rows).contribution.sum(axis=1), expected)
    exec(model.export("python"), exported := {})
    np.testing.assert_allclose([exported["predict"](row) for row in rows.tolist()], expected)
    np.testing.assert_allclose([model.predict(row[None])[0] for row in rows], expected)
    if shutil.which("gcc"):
        (tmp_path / "model.c").write_text(model.export("c"))
        command = "gcc -std=c99 -Wall -Werror -shared -fPIC model.c -o model.so -lm"
        subprocess.run(command.split(), cwd=tmp_path, check=True)
        compiled = ctypes.CDLL(str(tmp_path / "model.so")).predict
        compiled.restype = ctypes.c_double
        np.testing.assert_allclose([compiled((ctypes.c_double * 2)(*row)) for row in rows], expected)


def test_long_tables_are_scored_on_a_sample_and_polished_on_more():
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    y = 2 * np.sin(1.5 * X[:, 0]) + np.random.default_rng(1).normal(0, 1, len(X))
    model = fit("<e> ::= sin(<real(0,3)>*x0)", y, X)
    assert np.std(model.predict(X) - 2 * np.sin(1.5 * X[:, 0])) < 0.03


def test_a_saved_model_loads_without_heavy_imports(plant, tmp_path):
    plant[1].save(tmp_path / "model.json")
    code = "import sys, genofuzz; print(genofuzz.load_model('.').formula_); print(*sys.modules)"
    formula, modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).splitlines()
    assert formula == plant[1].formula_
    assert not {"numba", "scipy", "sklearn", "matplotlib"} & set(modules.split())


@pytest.mark.parametrize("terms", [["open('made', 'w')"], ["x[99]"], ["z[0]"], ["?*gap + ?*gap**2"], [], 3])
def test_a_damaged_formula_is_refused_and_never_run(plant, tmp_path, monkeypatch, terms):
    monkeypatch.chdir(tmp_path)
    plant[1].save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["predictor"]["front"][-1]["terms"] = terms
    path.write_text(json.dumps(document))
    with pytest.raises(gf.GenofuzzError, match="damaged"):
        gf.load_model(path)
    assert list(tmp_path.iterdir()) == [path]


@parametrize_with_checks([SymbolicRegressor(population=20, generations=3, random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
