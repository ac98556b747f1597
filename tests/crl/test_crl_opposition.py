import numpy as np
import pandas as pd
import pytest

import genofuzz as gf
from genofuzz_crl import CRLRegressor


def fitted(knowledge, X, y):
    return CRLRegressor(knowledge=knowledge, generations=1, population=8, random_state=0).fit(X, y)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def waves():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {name: rng.uniform(*ends, 120) for name, ends in {"t": (0, 40), "d": (0, 10), "p": (4, 9)}.items()}
    )
    X["s"] = rng.choice(["clay", "sand", "silt"], 120)
    return X, (np.sin(X.t / 5) * (X.d - 5) - (X.s == "clay") * X.d / 2 + np.cos(X.p) + rng.normal(0, 0.3, 120)).rename(
        "y"
    )


def test_a_false_statement_gives_way_to_an_interaction_that_it_would_hide():
    X, y = waves()
    with pytest.warns(gf.GenofuzzWarning, match="does not follow"):
        model = fitted("roughly y increases with t", X, y)
    assert model.verdicts_[0].outcome == "gives way" and model.verdicts_[0].opposed
    assert rmse(model, X, y) < 0.4 and model.path_[0].rmse < 0.4


def test_a_guarantee_is_charged_for_the_structure_that_it_forbids():
    x = np.linspace(0, 10, 200)
    sine = x[:, None], np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 200)
    for text, (X, y), noise in [("slope of y in x0 is 0", sine, 0.1), ("y increases with t", waves(), 0.3)]:
        with pytest.warns(gf.GenofuzzWarning, match="clearly oppose"):
            model = fitted(text, X, y)
        assert 1 + model.verdicts_[0].cost == pytest.approx(rmse(model, X, y) / noise, rel=0.25)


def test_a_true_guarantee_is_not_opposed():
    X, y = waves()
    (verdict,) = fitted("y increases with t", X, y + X.t * 1.2).verdicts_
    assert not verdict.opposed and verdict.cost < 0.05


@pytest.mark.parametrize(
    "text",
    [
        "if x0 is above 5 then slope of y in x0 is about 1 ± 0.2",
        "if x0 is below 5 then slope of y in x0 is about -1 ± 0.2",
        "if x0 is below 5 then roughly y decreases with x0",
    ],
)
def test_a_slope_at_a_sharp_edge_is_read_from_inside(text):
    x = np.linspace(0, 10, 201)
    model = fitted(text, x[:, None], abs(x - 5) + np.random.default_rng(0).normal(0, 0.05, 201))
    assert model.degrees_[0] > 0.95
    np.testing.assert_allclose(np.diff(model.predict([[4.99], [5], [5.01]])) * 100, [-1, 1], atol=0.15)


def test_a_curvature_at_a_sharp_edge_is_read_from_inside():
    x = np.linspace(0, 10, 200)
    y = np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 200)
    model = fitted("if x0 is between 1 and 2 then curvature of y in x0 is about 0 ± 0.5", x[:, None], y)
    curvatures = np.diff(model.predict(np.linspace(1, 2, 501)[:, None]), 2) * 500**2
    assert model.degrees_[0] == pytest.approx(np.exp(-0.5 * (curvatures / 0.5) ** 2).min(), abs=0.01)
    assert model.degrees_[0] > 0.8
