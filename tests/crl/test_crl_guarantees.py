"""Guarantees on random data that ignores or opposes them, checked through `predict` alone."""

import numpy as np
import pytest

import genofuzz as gf
from genofuzz_crl import CRLRegressor

pytestmark = pytest.mark.filterwarnings("ignore::genofuzz.GenofuzzWarning")

STEP, SLACK = 1e-3, 1e-8


def at(P, j, value):
    moved = P.copy()
    moved[:, j] = value
    return moved


def slope(f, P, j):
    return (f(at(P, j, P[:, j] + STEP)) - f(at(P, j, P[:, j] - STEP))) / (2 * STEP)


def bend(f, P, j):
    return f(at(P, j, P[:, j] + STEP)) + f(at(P, j, P[:, j] - STEP)) - 2 * f(P)


def statements(a, b, c):
    """Each text, with a function that is nowhere negative if it holds."""
    return {
        f"y increases with x{a}": lambda f, P: slope(f, P, a),
        f"y decreases with x{b} and x{c}": lambda f, P: -np.maximum(slope(f, P, b), slope(f, P, c)),
        f"y is concave in x{a}": lambda f, P: -bend(f, P, a),
        f"y is convex in x{b}": lambda f, P: bend(f, P, b),
        "y is between -1 and 4": lambda f, P: 2.5 - np.abs(f(P) - 1.5),
        f"slope of y in x{a} is between 0.2 and 1": lambda f, P: 0.4 - np.abs(slope(f, P, a) - 0.6),
        f"curvature of y in x{c} is at most 0.5": lambda f, P: 0.5 * STEP**2 - bend(f, P, c),
        f"if x{b} is above 0.3 and x{c} is below 0 then y increases with x{a}": lambda f, P: slope(
            f, P[(P[:, b] >= 0.3) & (P[:, c] <= 0)], a
        ),
        f"if x{a} is above 0.5 then y is at least 1.5": lambda f, P: f(P[P[:, a] >= 0.5]) - 1.5,
        f"y at (x{a} = 0.7) is above 0.6 * y at (x{a} = -0.2)": lambda f, P: f(at(P, a, 0.7)) - 0.6 * f(at(P, a, -0.2)),
        f"y peaks at x{c} about 0.1 ± 0.2": lambda f, P: (
            np.select([P[:, c] < -0.1 - STEP, P[:, c] > 0.3 + STEP], [1, -1]) * slope(f, P, c)
        ),
    }


def random_problem(seed):
    rng = np.random.default_rng(seed)
    X, w = rng.uniform(-1, 1, (rng.choice([25, 80, 200]), 3)), rng.normal(size=5)
    y = 1 + w[0] * np.sin(3 * X[:, 0]) + 2 * w[1] * X[:, 0] * X[:, 1] + w[2] * np.abs(X[:, 2]) + w[3] * X.prod(axis=1)
    y = (np.exp(y / 2) if w[4] > 0.5 else y) + rng.normal(0, 0.1, len(y))
    known = statements(*rng.permutation(3))
    return rng, X, y, {str(text): known[text] for text in rng.choice(list(known), 3, replace=False)}


@pytest.mark.parametrize("seed", range(14))
def test_no_point_of_the_domain_breaks_a_guarantee(seed):
    rng, X, y, known = random_problem(seed)
    ranges = [f"x{j} ranges from -1 to 1" for j in range(3)]
    model = CRLRegressor(knowledge="\n".join([*known, *ranges]), generations=2, random_state=seed).fit(X, y)
    # Clipping puts many points on the faces and corners, where a model strays most.
    points = rng.uniform(-1.1, 1.1, (100_000, 3)).clip(-1 + STEP, 1 - STEP)
    for text, margin in known.items():
        assert margin(model.predict, points).min() > -SLACK, text
    assert list(model.degrees_) == [1, 1, 1]


def test_directions_and_bounds_hold_far_outside_the_domain():
    rng, X, y, _ = random_problem(3)
    model = CRLRegressor(knowledge="y increases with x0\ny is between 0 and 2", generations=2, random_state=0).fit(X, y)
    points = rng.normal(0, 5, (20_000, 3))
    predicted = model.predict(points)
    assert 0 <= predicted.min() < predicted.max() <= 2
    assert np.all(model.predict(at(points, 0, points[:, 0] + rng.exponential(2, len(points)))) >= predicted - SLACK)


def test_a_guarantee_that_the_data_oppose_is_kept_and_reported():
    X = np.random.default_rng(0).uniform(0, 1, (100, 2))
    model = CRLRegressor(knowledge="y increases with x0 \ny increases with x1", generations=2, random_state=0)
    with pytest.warns(gf.GenofuzzWarning, match="clearly oppose 'y increases with x0'"):
        model.fit(X, X[:, 1] - X[:, 0])
    opposed, agreed = model.verdicts_
    assert opposed.opposed and opposed.cost > 1 and not agreed.opposed and agreed.cost < 0.01
    assert np.all(np.abs(X[list(opposed.rows), 0] - 0.5) > 0.4)


def test_a_grammar_too_poor_for_the_guarantees_is_blamed_and_not_the_lines():
    additive = gf.load_grammar("crl").source.text.replace('node("Grid", 1, 3,', 'node("Grid", 1, 1,')
    text = "if x1 is below 0.2 then slope of y in x0 is above 1\nif x1 is above 0.8 then slope of y in x0 is below -1"
    X = np.random.default_rng(0).uniform(0, 1, (50, 2))
    with pytest.raises(gf.LocatedError, match="This grammar cannot express"):
        CRLRegressor(knowledge=text, grammar=gf.parse_grammar(additive, params={"inputs": 2})).fit(X, X[:, 0])
    model = CRLRegressor(knowledge=text, generations=1, random_state=0).fit(X, X[:, 0])
    assert slope(model.predict, np.array([[0.5, 0.1], [0.5, 0.9]]), 0) @ [1, -1] > 2 - SLACK
