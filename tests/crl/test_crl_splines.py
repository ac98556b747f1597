import numpy as np
import pytest
from scipy.interpolate import BSpline, NdBSpline

from genofuzz_crl.model import Link, SplineModel
from genofuzz_crl.rules import steps_of
from genofuzz_crl.splines import Axis, controls, rule_count


def random_axis(rng, input, order):
    if rng.random() < 0.5:
        return Axis.over(input, order, -1.0, np.sort(rng.uniform(-1, 1, rng.integers(5))).tolist(), 1.0)
    outer = np.sort(rng.uniform(1.001, 2, order - 1))
    return Axis(input, order, tuple(np.r_[-outer[::-1], -1, np.sort(rng.uniform(-1, 1, 3)), 1, outer].tolist()))


@pytest.mark.parametrize("order", [2, 3, 4])
def test_sets_and_their_derivatives_are_scipys_b_splines(order):
    rng, x = np.random.default_rng(order), np.linspace(-1, 1, 101)
    for _ in range(6):
        axis = random_axis(rng, 0, order)
        spline = BSpline(axis.knots, np.eye(axis.size), order - 1)
        np.testing.assert_allclose(axis.memberships(x).sum(axis=0), 1)
        for derivative in range(order):
            np.testing.assert_allclose(axis.memberships(x, derivative).T, spline(x, derivative), atol=1e-7)


def test_a_grid_is_a_tensor_product_spline_that_is_flat_beyond_its_ends():
    rng = np.random.default_rng(0)
    grid = tuple(random_axis(rng, j, order) for j, order in enumerate([3, 2, 4]))
    coefficients, X = rng.normal(size=[axis.size for axis in grid]), rng.uniform(-1.5, 1.5, (700, 3))
    spline = NdBSpline(tuple(np.array(axis.knots) for axis in grid), coefficients, (2, 1, 3))
    model = SplineModel([grid], 0.5, [coefficients.ravel()], Link())
    np.testing.assert_allclose(model(X), 0.5 + spline(X.clip(-1, 1)), atol=1e-12)


@pytest.mark.parametrize(("orders", "derivative"), [((2, 3), 0), ((2, 4, 3), 1), ((3, 4), 2)])
def test_controls_enclose_a_sum_of_splines_on_different_knots(orders, derivative):
    rng = np.random.default_rng(1)
    for _ in range(20):
        axes, (low, high) = tuple(random_axis(rng, 0, order) for order in orders), np.sort(rng.uniform(-1, 1, 2))
        weights, x = [rng.normal(size=axis.size) for axis in axes], np.linspace(low, high, 500)
        values = sum(BSpline(a.knots, w, a.order - 1)(x, derivative) for a, w in zip(axes, weights, strict=True))
        hull = sum(map(np.matmul, weights, controls(axes, low, high, derivative)))
        slack = 1e-7 * np.abs(values).max()
        assert hull.min() - slack <= values.min() and values.max() <= hull.max() + slack
        np.testing.assert_allclose(hull[[0, -1]], values[[0, -1]], atol=slack)


@pytest.mark.parametrize("link", [Link(), Link(0.7, -0.5, 2.0), Link(1e-9)])
def test_steps_compute_the_model(link):
    rng = np.random.default_rng(2)
    grids = [(random_axis(rng, 0, 3), random_axis(rng, 1, 2)), *[(random_axis(rng, 1, k),) for k in (2, 3, 4, 4)]]
    model = SplineModel(grids, -0.2, [rng.normal(size=rule_count(grid)) for grid in grids], link)
    X = np.vstack([rng.uniform(-1.3, 1.3, (300, 2)), np.tile(grids[1][0].knots, (2, 1)).T])
    names = {**vars(np), "x": X.T, "choose": lambda c, a, b: np.where(c > 0, a, b)}
    for name, expression in steps_of(model):
        names[name] = eval(expression, names)
    np.testing.assert_allclose(names[name], model(X), rtol=1e-11, atol=1e-12)
