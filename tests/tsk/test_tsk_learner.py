"""What the search finds, on functions that are known."""

import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import genofuzz as gf
from genofuzz_tsk import TSKLearner, TSKRegressor, finish, insensitive_risk
from genofuzz_tsk.antecedents import Antecedents, Condition
from genofuzz_tsk.cmeans import clustered, memberships
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.rulebase import RuleBase
from genofuzz_tsk.sample import Sample

GRAMMAR = (files("genofuzz.grammars") / "tsk.gt").read_text(encoding="utf-8")


def truth(X):
    return 3 * np.abs(X[:, 0]) + X[:, 1]


def table(rows=300, inputs=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, inputs))
    return X, truth(X) + rng.normal(0, 0.1, rows)


def error(model, inputs=3):
    X, _ = table(1000, inputs, seed=1)
    return np.sqrt(np.mean((model.predict(X) - truth(X)) ** 2))


def quick(**options):
    return TSKRegressor(**{"random_state": 0, "generations": 6} | options)


def test_finds_two_rules_for_a_kink_and_leaves_out_a_useless_input():
    model = quick(generations=15).fit(*table())
    assert error(model) < 0.04
    assert len(model.rules_) == 2
    assert "x2" not in " ".join(map(str, model.rules_))


def test_gross_errors_do_not_steer_the_search():
    X, y = table()
    y[:15] = np.geomspace(8, 1e12, 15)
    model = quick().fit(X, y)
    assert error(model) < 0.05
    data, predictor = model.model_.data, model.model_.predictor
    assert set(data.rows[predictor.outliers(data, predictor.predict(data.X))]) == set(range(15))
    assert error(quick(solver="least-squares").fit(X, np.minimum(y, 30))) > 0.5


def test_finds_the_inputs_that_matter_among_many():
    model = quick(generations=12).fit(*table(500, 200))
    assert set(re.findall(r"x\d+", " ".join(map(str, model.rules_)))) == {"x0", "x1"}


def test_a_skewed_target_gets_its_mean():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 2)), rng.exponential(size=1500)
    assert quick(generations=2).fit(X, y).predict(X).mean() == pytest.approx(1, abs=0.15)  # The median is 0.69.


def test_units_do_not_matter():
    X, y = table()
    scaled = quick().fit(X * [1e-6, 1, 1e6] + [0, 1e3, 0], y * 1e4).predict(X * [1e-6, 1, 1e6] + [0, 1e3, 0])
    assert scaled / 1e4 == pytest.approx(quick().fit(X, y).predict(X), abs=0.05)


def test_a_long_table_is_solved_in_blocks_to_nearly_the_same_model(monkeypatch):
    X, y = table(3000)
    whole = quick(generations=2).fit(X, y)
    monkeypatch.setattr(finish, "CELLS", 100)
    monkeypatch.setattr(finish, "TRIAL_ROWS", 500)
    assert error(quick(generations=2).fit(X, y)) < error(whole) + 0.015


@pytest.mark.parametrize("solver", ["iterative", "incremental", "interior-point", "ho-kashyap", "least-squares"])
def test_each_solver_can_drive_an_evolution(solver):
    assert error(quick(solver=solver, generations=2).fit(*table(150))) < 0.08


def test_the_exact_solvers_give_one_model():
    X, y = table(120)
    first, *others = (
        quick(solver=solver, clusters=3, epsilon=0.1, tau=0.2).fit(X, y)
        for solver in ("interior-point", "incremental", "iterative")
    )
    assert len(first.rules_) == 3
    assert first.epsilon_ == pytest.approx(0.1)
    for other in others:
        assert other.predict(X) == pytest.approx(first.predict(X), abs=5e-3)


def test_c_means_meets_its_fixed_point_and_gives_the_papers_sets():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(-3, 1, (60, 2)), rng.normal(3, 1, (60, 2))]
    u = memberships(X, np.ones(120), 2, seed=0)
    distances = np.linalg.norm(X - (u**2 @ X / (u**2).sum(axis=1)[:, None])[:, None], axis=2)
    assert u == pytest.approx(1 / ((distances[:, None] / distances) ** 2).sum(axis=1), abs=1e-5)
    _, center, width = clustered(X, np.ones(120), 2).premises()[0][1]
    assert center == pytest.approx(u[0] @ X[:, 1] / u[0].sum())
    assert width**2 == pytest.approx(u[0] @ (X[:, 1] - center) ** 2 / u[0].sum())


def least_squares_fit(premises):
    sample = Sample.of(gf.make_dataset(*table(40)), 40, robust=False, dtype=np.float64)
    spreads = np.array([0.7, 1.3])
    return Fit(
        sample, RuleBase(Antecedents.of(premises), np.array([0, 1]), spreads, spreads / 2, 4.0, 0.3), sample.weight
    )


def test_the_risk_is_the_marginal_likelihood():
    fit = least_squares_fit([[], []])
    common, local = fit.base.variances
    # Two rules that always fire alike are one line, whose slopes have the common variance.
    covariance = fit.regressors.T * common @ fit.regressors + 0.3**2 * np.eye(40)
    assert fit.risk() + 20 * np.log(2 * np.pi) == pytest.approx(
        -multivariate_normal(cov=covariance).logpdf(fit.sample.y)
    )
    assert local[-1] == 1 / 4


def test_the_gradient_matches_finite_differences():
    fit = least_squares_fit([[Condition(0, -0.5, 0.8)], [Condition(0, 0.7, 1.1), Condition(1, 0.2, 2.0)]])
    sets = fit.base.antecedents

    def cost(step):
        moved = least_squares_fit(sets.with_parameters(sets.parameters + step).premises())
        return moved.cost(moved.base)

    assert fit.newton[1] == pytest.approx([(cost(-step) - cost(step)) / 2e-6 for step in 1e-6 * np.eye(6)], rel=1e-4)


def test_the_fitness_works_on_its_own_and_improves_random_trees():
    schema, fitness = gf.load_grammar("tsk", params={"inputs": 3, "rules": 4}), insensitive_risk(*table())
    result = gf.evolve(schema, fitness, population=12, generations=3, seed=0)
    for tree in schema.sample(10, seed=0):
        score = fitness(tree)
        schema.validate(score.tree)
        assert result.score - 5 < score.value < np.inf


def test_workers_do_not_change_the_model():
    X, y = table(100)
    assert np.array_equal(*(quick(generations=2, n_jobs=jobs).fit(X, y).predict(X) for jobs in (1, 2)))


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ('"Rules", 1, $rules', '"Rules", 4, 4', lambda rules: len(rules) == 4),
        ('"Terms", 0, $inputs', '"Terms", 0, 1', lambda rules: all(len(rule.slopes) <= 1 for rule in rules)),
        ("0, $inputs - 1,", "0, 0,", lambda rules: "x1" not in str(rules) and len(rules) > 1),
        ("0.005, 30", "2, 30", lambda rules: all(c.width > 1 for rule in rules for c in rule.conditions)),
        (
            'constraint("Condition"',
            'constraint("Condition", "Width", "==", "all")\nconstraint("Condition"',
            lambda rules: len({round(c.width, 9) for rule in rules for c in rule.conditions if c.input == "x0"}) == 1,
        ),
    ],
)
def test_an_edited_grammar_changes_the_search(tmp_path, old, new, holds):
    assert old in GRAMMAR
    (tmp_path / "my.gt").write_text(GRAMMAR.replace(old, new), encoding="utf-8")
    assert holds(quick(grammar=tmp_path / "my.gt").fit(*table(150)).rules_)


@pytest.mark.filterwarnings("ignore:.*never reached")
@pytest.mark.parametrize("last", ['conjunction\\("Terms"', 'constraint\\("Term"'])
def test_a_grammar_without_terms_gives_constant_consequents(tmp_path, last):
    text = re.sub(rf'node\("Terms".*?{last}.*?\)', 'node("Terms", 0, 0, empty)', GRAMMAR, count=1, flags=re.S)
    (tmp_path / "my.gt").write_text(text, encoding="utf-8")
    model = quick(grammar=tmp_path / "my.gt", generations=10).fit(*table())
    assert not any(rule.slopes for rule in model.rules_)
    assert error(model) < 0.3  # The best line's is 0.87.


@pytest.mark.parametrize("repeats", [1, 10])
def test_more_clusters_than_distinct_rows_are_refused(repeats):
    X, y = table(6)
    with pytest.raises(gf.GenofuzzError, match="clusters=9 needs as many distinct rows"):
        quick(clusters=9).fit(X.repeat(repeats, axis=0), y.repeat(repeats))


@pytest.mark.parametrize(
    ("text", "inputs", "message"),
    [
        (GRAMMAR.replace('"Width"', '"Spread"'), 3, "Width"),
        (GRAMMAR, 5, "inputs"),
        (GRAMMAR.replace("$inputs - 1", "7"), 3, "'Input' to hold whole numbers from 0 to 2"),
        (GRAMMAR.replace('0.005, 30, "log"', '0, 30, "real"'), 3, "'Width' to hold numbers above 0"),
    ],
)
def test_an_unfit_grammar_is_refused_before_the_search(text, inputs, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        gf.evolve(gf.parse_grammar(text, params={"inputs": inputs}), insensitive_risk(*table()), generations=0)


@pytest.mark.parametrize(
    "options",
    [{"solver": "simplex"}, {"epsilon": -1}, {"tau": "big"}, {"clusters": 0}, {"solver": "incremental", "tau": 0}],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(gf.GenofuzzError, match=next(iter(options))):
        gf.fit(TSKLearner(**options), *table())


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0]], [5.0]),
        ([[1.0], [2.0], [3.0]], [5.0, 5.0, 5.0]),
        (np.ones((20, 2)), np.full(20, 3.0)),
        (np.arange(40.0).reshape(20, 2), np.arange(20.0)),
    ],
)
def test_tables_with_no_noise_are_fitted_exactly(X, y):
    assert quick().fit(X, y).predict(X) == pytest.approx(y, abs=0.01)


def test_works_in_a_pipeline_under_a_grid_search():
    X, y = table(120)
    pipeline = make_pipeline(StandardScaler(), quick(generations=1))
    search = GridSearchCV(pipeline, {"tskregressor__epsilon": [0.05, 50.0]}, cv=2).fit(pd.DataFrame(X), y)
    assert search.best_params_ == {"tskregressor__epsilon": 0.05}


@parametrize_with_checks([TSKRegressor(population=4, generations=1, random_state=0)])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_small_category_far_from_the_rest_is_learned_and_a_stray_row_is_named():
    rng = np.random.default_rng(0)
    X, special = pd.DataFrame(rng.normal(size=(1000, 4))).add_prefix("v"), rng.random(1000) < 0.08
    X["kind"] = np.where(special, "special", "usual")
    y = X["v0"] + 30 * special + rng.normal(0, 0.5, 1000) - 50 * (X.index == 7)
    with pytest.warns(gf.GenofuzzWarning, match=r"gross errors.* 1 of 1,000 rows \(row 7\)"):
        model = quick().fit(X, y)
    assert model.predict(X[special]).mean() == pytest.approx(30, abs=0.5)


@pytest.mark.parametrize("seed", range(6))
def test_intervals_cover_a_target_that_is_mostly_zero(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(2300, 1)), 1.0 * (rng.random(2300) < 0.05)
    low, high = quick(generations=1).fit(X[:300], y[:300]).predict_interval(X[300:]).T
    assert np.mean((low <= y[300:]) & (y[300:] <= high)) > 0.8
