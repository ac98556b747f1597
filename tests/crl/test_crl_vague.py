import numpy as np
import pytest

import genofuzz as gf
from genofuzz_crl import CRLRegressor

pytestmark = pytest.mark.filterwarnings("ignore::genofuzz.GenofuzzWarning")

PEAK = "if x0 is about 0 ± 0.02 then y is about 1 ± 0.25"
IMPLICATIONS = {
    "lukasiewicz": lambda p, c: np.minimum(1, 1 - p + c),
    "goedel": lambda p, c: np.where(p <= c, 1, c),
    "goguen": lambda p, c: np.minimum(1, (c + 1e-300) / (p + 1e-300)),
}


def bell(values, centre, width):
    return np.exp(-0.5 * ((values - centre) / width) ** 2)


def peak(x):
    return 0.25 + 0.15 * x + 0.75 * np.exp(-((x / 0.07) ** 2))


def peak_rows(seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0.15, 1, 30) * rng.choice([-1, 1], 30)
    return x[:, None], peak(x) + rng.normal(0, 0.02, 30)


def line_rows(count, noise=0.3):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (count, 1))
    return X, X[:, 0] + rng.normal(0, noise, count)


def fitted(knowledge, X, y, **options):
    return CRLRegressor(knowledge=knowledge, **{"generations": 3, "random_state": 0, **options}).fit(X, y)


def test_knowledge_puts_the_peak_where_there_are_no_rows():
    X, y = peak_rows()
    model, line = fitted(PEAK, X, y), np.linspace(-1, 1, 1001)
    assert model.degrees_[0] > 0.99 and np.mean((model.predict(X) - y) ** 2) < 0.0006
    assert np.sqrt(np.mean((model.predict(line[:, None]) - peak(line)) ** 2)) < 0.09
    degrees = [step.degree for step in model.path_]
    assert degrees == sorted(degrees) and degrees[0] < 0.1 and degrees[-1] > 0.99


@pytest.mark.parametrize("implication", IMPLICATIONS)
@pytest.mark.parametrize("weight", [0, 6, 40])
def test_a_degree_is_the_infimum_of_equation_6(implication, weight):
    X, y = line_rows(100)
    text = "if x0 is about 0.2 ± 0.1 then y is about 0.7 ± 0.3"
    model = fitted(text, X, y, implication=implication, knowledge_weight=weight)
    x = np.linspace(X.min(), X.max(), 200_001)
    expected = IMPLICATIONS[implication](bell(x, 0.2, 0.1), bell(model.predict(x[:, None]), 0.7, 0.3)).min()
    assert model.degrees_[0] == pytest.approx(expected, abs=0.01)


def test_degrees_over_two_inputs_and_of_slopes():
    rng = np.random.default_rng(1)
    X = rng.uniform(-1, 1, (300, 2))
    text = (
        "if x0 is about 0.5 ± 0.2 and x1 is above 0.4 ± 0.1 then y is about 0 ± 0.4\n"
        "if x0 is below 0 ± 0.3 then slope of y in x1 is about 0 ± 0.6"
    )
    model = fitted(text, X, X.prod(axis=1) + rng.normal(0, 0.1, 300), knowledge_weight=10)
    P = np.stack(np.meshgrid(*np.linspace(X.min(axis=0), X.max(axis=0) - 1e-6, 500).T), axis=-1).reshape(-1, 2)
    values, imply = model.predict(P), IMPLICATIONS["lukasiewicz"]
    slopes = (model.predict(P + np.array([0, 1e-6])) - values) / 1e-6
    first = imply(np.minimum(bell(P[:, 0], 0.5, 0.2), bell(np.minimum(P[:, 1], 0.4), 0.4, 0.1)), bell(values, 0, 0.4))
    second = imply(bell(np.maximum(P[:, 0], 0), 0, 0.3), bell(slopes, 0, 0.6))
    np.testing.assert_allclose(model.degrees_, [first.min(), second.min()], atol=0.01)
    assert 0.05 < min(model.degrees_) < 0.9


def test_a_false_statement_gives_way_to_more_rows_and_leaves_the_others_in_force():
    text = """
        x0 ranges from -1 to 2
        if x0 is about 0 ± 0.2 then y is about 0.8 ± 0.3
        if x0 is about 2 ± 0.1 then y is about 0 ± 0.3
    """
    few, more = (fitted(text, *line_rows(count)).degrees_ for count in (20, 150))
    X, y = line_rows(5000)
    with pytest.warns(gf.GenofuzzWarning, match="does not follow 'if x0 is about 0 ± 0.2"):
        model = fitted(text, X, y)
    assert few[0] > 0.9 and few[0] > more[0] > model.degrees_[0] - 0.02 and model.degrees_[0] < 0.1
    assert min(few[1], more[1], model.degrees_[1]) > 0.95
    verdict = model.verdicts_[0]
    assert verdict.opposed and verdict.weakest.startswith("x0 = ") and np.all(np.abs(X[list(verdict.rows)]) < 0.4)


def test_statements_that_conflict_name_each_other():
    lines = [PEAK, "if x0 is about 0 ± 0.02 then y is about -1 ± 0.25", "roughly y is at most 5"]
    first, second, third = fitted("\n".join(lines), *peak_rows()).verdicts_
    assert (first.conflicts, second.conflicts, third.conflicts) == ((lines[1],), (lines[0],), ())
    assert max(first.degree, second.degree) > 0.95 > 0.05 > min(first.degree, second.degree)


@pytest.mark.parametrize("conjunction", ["min", "product", "lukasiewicz"])
def test_under_a_t_norm_statements_rise_together(conjunction):
    text = f"{PEAK}\nif x0 is about 0 ± 0.02 then y is about 1.1 ± 0.25"
    assert min(fitted(text, *peak_rows(), conjunction=conjunction).degrees_) > 0.85


def test_other_units_change_nothing_else():
    rng = np.random.default_rng(2)
    X = rng.uniform(0, 1, (80, 2))
    y = np.exp(X[:, 0]) * (2 - X[:, 1]) + rng.normal(0, 0.1, 80)
    text = "y increases with x0\nif x1 is about {} ± {} then y is about {} ± {}\nif x0 is high then y is high"
    model = fitted(text.format(0.5, 0.1, 3, 0.5), X, y)
    other = fitted(text.format(32.9, 0.18, 2990, 500), X * 1.8 + 32, y * 1000 - 10)
    np.testing.assert_allclose((other.predict(X * 1.8 + 32) + 10) / 1000, model.predict(X), atol=1e-5)
    np.testing.assert_allclose(other.degrees_, model.degrees_, atol=1e-5)


def test_a_constraint_of_the_users_own_shapes_the_model():
    def tall(model):
        return float(bell(model.predict([[0.0]])[0], 1, 0.25))

    X, y = peak_rows()
    model = fitted("y is at least 0", X, y, constraints=[tall], generations=6)
    assert model.degrees_[1] == pytest.approx(tall(model)) and model.degrees_[1] > 0.9
    with pytest.raises(gf.GenofuzzError, match="one number from 0 to 1"):
        fitted(None, X, y, constraints=[lambda model: 2.0])


def test_the_papers_scheme_minimises_equation_4_on_the_papers_template():
    X, y = peak_rows()
    model = fitted(PEAK, X, y, grammar="crl-paper", risk="paper", coefficients="paper", population=40, generations=20)
    risk = np.mean((model.predict(X) - y) ** 2) - model.degrees_[0]
    assert model.model_.result.score == pytest.approx(risk, abs=0.01) and risk < -0.8
    with pytest.raises(gf.LocatedError, match="cannot keep a guarantee"):
        fitted("y is at least 0", X, y, grammar="crl-paper", coefficients="paper")
