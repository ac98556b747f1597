import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.utils.estimator_checks import parametrize_with_checks

import genofuzz as gf
from genofuzz_crl import CRLLearner, CRLRegressor, penalized_risk
from genofuzz_crl.evidence import Posterior, Squares

pytestmark = pytest.mark.filterwarnings("ignore::genofuzz.GenofuzzWarning")


@pytest.fixture(scope="module")
def cars(examples):
    table = pd.read_csv(examples / "data" / "cars.csv")
    X = table.drop(columns="mpg")
    return X, gf.fit(CRLLearner(knowledge=examples / "cars.txt"), X, table["mpg"], generations=2, seed=0)


def rows(count, inputs, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (count, inputs))
    return X, np.sin(5 * X[:, 0]) + X[:, 1], rng.normal(0, 0.1, count)


def edited(old, new, inputs):
    text = gf.load_grammar("crl").source.text
    assert old in text
    return gf.parse_grammar(text.replace(old, new), params={"inputs": inputs})


@parametrize_with_checks([CRLRegressor(population=4, generations=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_evidence_is_the_gaussian_marginal_likelihood():
    X, y, noise = rows(40, 2)
    fitness, schema = penalized_risk(X, y + noise), gf.load_grammar("crl", params={"inputs": 2})
    fitness.prepare(schema)
    solution, data = fitness.solution(fitness.seeds(schema)[0]), fitness.data
    design = solution.layout.design(data.X)
    posterior = Posterior(Squares.of(design, data.y, data.weight), solution.layout, solution.structure.variances, 40)
    covariance = np.eye(40) + design.T / posterior.precision @ design
    ours = posterior.least / 2 + posterior.occam - np.log(posterior.precision[0]) / 2 + 20 * np.log(2 * np.pi)
    assert ours == pytest.approx(-multivariate_normal(cov=covariance).logpdf(data.y), abs=1e-4)


@pytest.mark.parametrize("grammar", ["crl", "crl-paper"])
def test_the_fitness_works_on_its_own(grammar):
    X, y, noise = rows(60, 2)
    fitness = penalized_risk(X[:, :1], y - X[:, 1] + noise, knowledge="y is at most 1", risk="paper")
    result = gf.evolve(gf.load_grammar(grammar), fitness, population=10, generations=3, seed=0)
    assert 0.003 < result.score < 0.02


def test_few_inputs_among_many_are_found():
    X, y, noise = rows(500, 60)
    model = CRLRegressor(generations=2, random_state=0).fit(X, y + noise + 2 * X[:, 7] * X[:, 40])
    assert {axis.input for grid in model.model_.predictor.model.grids for axis in grid} == {0, 1, 7, 40}


def test_a_product_of_inputs_becomes_rules_that_multiply():
    X = np.random.default_rng(0).uniform(1, 3, (1080, 5))
    y = X[:, :3].prod(axis=1) / X[:, 3:].prod(axis=1)
    model = CRLRegressor(generations=2, random_state=0).fit(X[:80], y[:80])
    assert "multiply y by" in str(model.rules_[1]) and model.score(X[80:], y[80:]) > 0.99


def test_the_insensitive_loss_ignores_outliers_and_keeps_the_knowledge():
    X, y, noise = rows(200, 2)
    noise[:12] = 50
    model = CRLRegressor(knowledge="y increases with x1", loss="insensitive", generations=2, random_state=0)
    predicted = model.fit(X, y + noise).predict(X)
    assert np.sqrt(np.mean((predicted - y) ** 2)) < 0.06
    assert np.all(model.predict(X + np.array([0, 0.01])) >= predicted - 1e-9)


def test_an_edited_grammar_is_the_search_space():
    X, y, _ = rows(100, 3)
    grammar = edited('node("Model", 0, 60,', 'node("Model", 1, 1,', 3)
    model = CRLRegressor(grammar=grammar, generations=3, random_state=0).fit(X, y)
    assert len(model.model_.predictor.model.grids) == 1 and model.score(X, y) > 0.95


def test_unfit_grammars_are_refused_before_the_search():
    X, y, _ = rows(50, 3)
    for grammar, knowledge, message in [
        (gf.parse_grammar("<a> ::= x | y"), None, "Grid"),
        (gf.load_grammar("crl", params={"inputs": 2}), None, "inputs"),
        (edited('"Spans", 1, 24', '"Spans", 5000, 6000', 3), "y increases with x0", None),
        (edited('"Order", 2, 3', '"Order", 2, 2', 3), "y is convex in x0", "cannot express"),
    ]:
        if message is None:
            text = grammar.source.text.replace('"Grid", 1, 3', '"Grid", 3, 3').replace('"Model", 0,', '"Model", 1,')
            grammar, message = gf.parse_grammar(text, params={"inputs": 3}), "the limit is 600"
        with pytest.raises(gf.GenofuzzError, match=message):
            CRLRegressor(grammar=grammar, knowledge=knowledge).fit(X, y)


@pytest.mark.parametrize(
    "options", [{"risk": "papr"}, {"knowledge_weight": -1}, {"max_rules": 10**6}, {"epsilon": 1}, {"constraints": [1]}]
)
def test_bad_options_are_named(options):
    with pytest.raises(gf.GenofuzzError, match=next(iter(options))):
        CRLLearner(**options)


def test_a_refit_with_other_knowledge_starts_from_the_last_population():
    X, y, noise = rows(80, 2)
    model = CRLRegressor(generations=2, warm_start=True, random_state=0).fit(X, y + noise)
    model.set_params(knowledge="y decreases with x0", generations=0).fit(X, y + noise)
    assert np.all(model.predict(X + np.array([0.01, 0])) <= model.predict(X) + 1e-9)


def test_contributions_sum_to_the_prediction(cars):
    X, model = cars
    explanation = model.explain(X)
    np.testing.assert_allclose(explanation.contribution.sum(axis=1), model.predict(X))
    np.testing.assert_allclose(explanation.strength.sum(axis=1), 1 + len(model.predictor.model.grids))
    assert explanation.strength.shape[1] == len(model.rules_)
    assert any(str(rule).startswith("if origin is Japan then") for rule in model.rules_)


def test_the_report_has_verdicts_sets_and_the_path(cars):
    _, model = cars
    verdicts, sets, path, slider = model.predictor.sections(model.data)
    assert [row[1] for row in verdicts.rows[:2]] == ["guaranteed", "guaranteed"]
    assert len(sets.figures) == 1 and len(slider.figures) == len(path.rows) > 3


def test_a_saved_model_keeps_its_predictions_and_degrees_and_needs_no_solver(cars, tmp_path):
    X, model = cars
    model.save(tmp_path / "model.json")
    loaded = gf.load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert list(loaded.degrees_) == list(model.degrees_) and loaded.verdicts_ == model.verdicts_
    code = (
        "import sys, genofuzz; genofuzz.load_model('model.json'); print({'sklearn', 'lark', 'daqp'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"


@pytest.mark.parametrize(("key", "value"), [("input", 99), ("order", 40), ("knots", [3, 2, 1, 0, -1, -2])])
def test_a_damaged_axis_never_reaches_the_compiled_loop(cars, key, value):
    _, model = cars
    state = json.loads(json.dumps(model.predictor.state(False)))
    state["grids"][0]["axes"][0][key] = value
    with pytest.raises(ValueError, match="an axis"):
        CRLLearner.load(state, model.encoding)


@pytest.mark.parametrize(
    ("knowledge", "least", "most"),
    [
        ("", 20, 40),
        ("y is at most 300", 299, 300.001),
        ("if x0 is above 0.9 and x1 is above 0.9 then y is above 90", 90, 200),
    ],
)
def test_factors_that_no_row_combines_meet_a_ceiling(knowledge, least, most):
    X = np.random.default_rng(0).dirichlet(np.full(5, 0.3), 500)[:, :4]
    model = gf.fit(CRLLearner(knowledge=knowledge), X, np.exp(3 * X.sum(axis=1)), generations=2, seed=0)
    assert least <= model.predict(np.ones((1, 4)))[0] <= most


def test_noise_that_grows_with_the_target_is_not_chased():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1300, 4))
    mean = np.exp(0.7 * X[:, 0] + 0.4 * X[:, 1])
    y = mean * rng.lognormal(-0.5, 1, 1300)
    model = gf.fit("crl", X[:300], y[:300], generations=4, seed=0)
    assert np.std(model.predict(X[300:]) - mean[300:]) < np.std(mean)


def test_forty_inputs_that_all_matter_are_found_by_the_first_search():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 40))
    assert gf.fit("crl", X, X.sum(axis=1) + rng.normal(size=300), generations=1, seed=0).validation.model.rmse < 1.3


def test_a_value_may_be_guaranteed_at_a_guaranteed_bound():
    X, y, _ = rows(60, 2)
    knowledge = "y is at least 0\nif x0 is below 0.2 then y is 0"
    model = gf.fit(CRLLearner(knowledge=knowledge), X, y + 1, generations=1, seed=0)
    assert model.predict(X[X[:, 0] < 0.2]) == pytest.approx(0, abs=1e-8) and model.predict(X).min() >= 0
