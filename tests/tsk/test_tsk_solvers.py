"""The solvers, against Clarabel and against answers that are known."""

import warnings

import clarabel
import numpy as np
import pytest
from scipy import sparse

import genofuzz as gf
from genofuzz_tsk import interior, solve
from genofuzz_tsk.incremental import Incremental
from genofuzz_tsk.problem import Problem

TOLERANCES = {"interior-point": 1e-6, "incremental": 1e-6, "iterative": 1e-4}
TRAITS = ["repeats", "ties", "collinear", "constant", "wide", "no tube", "all in tube", "weights", "grid"]
SCALES = ["unit", "design", "target", "both", "columns"]


def awkward_problem(seed):
    rng = np.random.default_rng(seed)
    traits = {TRAITS[seed % len(TRAITS)], *(trait for trait in TRAITS if rng.random() < 0.15)}
    rows, columns = (rng.integers(1, 12), rng.integers(12, 25)) if "wide" in traits else rng.integers([5, 3], [90, 10])
    X = rng.integers(-1, 2, (rows, columns)) * 1.0 if "grid" in traits else rng.normal(size=(rows, columns))
    y = X @ rng.normal(size=columns) + 0.3 * rng.standard_t(2, rows)
    if "ties" in traits:
        y = np.round(y / 2)
    if "repeats" in traits:
        picks = rng.integers(0, rows // 3 + 1, rows)
        X, y = X[picks], y[picks]
    if "collinear" in traits:
        X[:, 1], X[:, 2] = X[:, 0], -2 * X[:, 0]
    if "constant" in traits:
        X[:, -1], X[:, -2] = 3, 0
    epsilon = 0 if "no tube" in traits else np.ptp(y) + 1 if "all in tube" in traits else rng.choice([0.05, 0.5])
    scale, size = SCALES[seed % len(SCALES)], 10.0 ** rng.choice([-6, -3, 3, 6])
    X = X * (size if scale in ("design", "both") else 10 ** rng.uniform(-6, 6, columns) if scale == "columns" else 1)
    unit = size if scale in ("target", "both") else 1
    weight = rng.choice([0.1, 1, 7], rows) if "weights" in traits else np.ones(rows)
    design = np.column_stack([np.ones(rows), X])
    return Problem(design, y * unit, weight, epsilon * unit, 10 ** rng.uniform(-3, 2), np.arange(columns + 1) > 0)


def objective(problem, coef):
    excess = np.maximum(abs(problem.y - problem.design @ coef) - problem.epsilon, 0)
    return problem.weight @ excess + problem.tau / 2 * (coef[problem.penalized] ** 2).sum()


def optimum(problem):
    """The objective at Clarabel's solution, which gets columns and a target of unit size."""
    unit, lengths = abs(problem.y).max() or 1, np.linalg.norm(problem.design, axis=0)
    lengths = np.hypot(lengths, np.sqrt(problem.tau * unit) * problem.penalized)
    lengths[lengths == 0] = 1
    D, y, rows = problem.design / lengths, problem.y / unit, len(problem.y)
    slack = -sparse.eye(rows)
    P = sparse.diags(np.r_[problem.tau * unit * problem.penalized / lengths**2, np.zeros(rows)], format="csc")
    A = sparse.bmat([[D, slack], [-D, slack], [None, slack]], format="csc")
    b = np.r_[y + problem.epsilon / unit, problem.epsilon / unit - y, np.zeros(rows)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_abs, settings.tol_gap_rel, settings.tol_feas = False, 1e-13, 1e-11, 1e-11
    q, cones = np.r_[0 * lengths, problem.weight], [clarabel.NonnegativeConeT(3 * rows)]
    found = clarabel.DefaultSolver(P, q, A, b, cones, settings).solve().x
    return objective(problem, unit * np.array(found[: len(lengths)]) / lengths)


def run(problem, method):
    return solve(problem.design, problem.y, problem.epsilon, problem.tau, problem.penalized, method, problem.weight)


def close_to(best, problem, tolerance):
    return best + tolerance * max(best, min(1, abs(problem.y).max() or 1))


@pytest.mark.parametrize("method", TOLERANCES)
def test_reaches_the_optimum_of_awkward_problems(method):
    for seed in range(135):
        problem = awkward_problem(seed)
        solution = run(problem, method)
        assert solution.converged, seed
        assert solution.objective == pytest.approx(objective(problem, solution.coef), rel=1e-9)
        assert solution.objective <= close_to(optimum(problem), problem, TOLERANCES[method]), seed


def test_incremental_notices_a_path_gone_astray_and_still_reaches_the_optimum():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(80, 4)) @ [1, 2, 0, -1] + 0.3 * rng.normal(size=80)
    design = np.c_[np.ones(80), np.vander(np.linspace(1990, 2020, 80), 5)[:, :-1]]
    problem = Problem(design, y, np.ones(80), 0.05, 0.2, np.arange(5) > 0)
    best = close_to(run(problem, "iterative").objective, problem, 1e-6)
    path, solution = Incremental(problem).solution(), run(problem, "incremental")
    assert path.objective <= best or not path.converged
    assert solution.converged
    assert solution.objective <= best


def test_the_path_needs_no_help_on_a_design_of_unit_scale():
    for seed in range(0, 135, len(SCALES)):
        assert Incremental(awkward_problem(seed)).solution().converged, seed


@pytest.mark.parametrize("method", ["interior-point", "iterative"])
@pytest.mark.parametrize(("tau", "free"), [(0.0, 1), (0.5, 4), (0.5, 0)])
def test_batch_methods_take_any_mask_and_no_penalty(method, tau, free):
    for seed in range(0, 90, 5):
        given = awkward_problem(seed)
        mask = np.arange(len(given.penalized)) >= free
        problem = Problem(given.design, given.y, given.weight, given.epsilon, tau, mask)
        assert run(problem, method).objective <= close_to(optimum(problem), problem, TOLERANCES[method]), seed


@pytest.mark.parametrize("warm", [False, True])
def test_adding_and_forgetting_rows_is_exact(warm):
    for seed in range(90):
        whole = awkward_problem(seed)
        cut = max(1, len(whole.y) - 4)
        part = Problem(whole.design[:cut], whole.y[:cut], whole.weight[:cut], whole.epsilon, whole.tau, whole.penalized)
        path = Incremental(part, run(part, "interior-point") if warm else None)
        path.add(whole.design[cut:], whole.y[cut:], whole.weight[cut:])
        assert objective(whole, path.coef) <= close_to(optimum(whole), whole, 1e-6), seed
        for position in range(cut, len(whole.y)):
            path.reweigh(position, 0.0)
        assert objective(part, path.coef) <= close_to(optimum(part), part, 1e-6), seed


@pytest.mark.parametrize("method", [*TOLERANCES, "least-squares"])
def test_a_weight_repeats_its_row(method):
    rng = np.random.default_rng(0)
    design, y, counts = np.c_[rng.normal(size=(40, 3)), np.ones(40)], rng.normal(size=40), rng.integers(0, 4, 40)
    weighted = solve(design, y, method=method, sample_weight=counts)
    repeated = solve(design.repeat(counts, axis=0), y.repeat(counts), method=method)
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-5)


def test_least_squares_is_ridge_regression():
    rng = np.random.default_rng(0)
    design, y = np.c_[rng.normal(size=(30, 3)), np.ones(30)], rng.normal(size=30)
    expected = np.linalg.solve(design.T @ design + np.diag([2, 2, 2, 0]), design.T @ y)
    assert solve(design, y, tau=2, method="least-squares").coef == pytest.approx(expected)


def test_ho_kashyap_takes_the_printed_steps():
    rng = np.random.default_rng(0)
    design, y = np.c_[rng.normal(size=(30, 3)), np.ones(30)], rng.normal(size=30)
    Xe, ye, b, De = np.r_[design, -design], np.r_[y - 0.1, -y - 0.1], np.full(60, 1e-6), np.eye(60)
    for _ in range(100):
        w = np.linalg.solve(Xe.T @ De @ Xe + np.diag([0.1, 0.1, 0.1, 0]), Xe.T @ De @ (ye + b))
        e = Xe @ w - ye - b
        De, b = np.diag(1 / abs(e)), b + 0.98 * (e + abs(e))
        if np.linalg.norm(0.98 * (e + abs(e))) <= 1e-4:
            break
    assert solve(design, y, epsilon=0.1, tau=0.2, method="ho-kashyap").coef == pytest.approx(w, abs=1e-6)


def test_a_solver_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(interior, "MAX_STEPS", 2)
    with pytest.warns(gf.GenofuzzWarning, match="stopped short"):
        assert not run(awkward_problem(0), "interior-point").converged


@pytest.mark.parametrize("method", [*TOLERANCES, "least-squares"])
@pytest.mark.parametrize("y", [[4.0], [0.0, 0.0], [4.0, 4.0, 4.0]])
def test_a_constant_is_the_whole_design(method, y):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert solve(np.full((len(y), 1), 2.0), y, epsilon=0, method=method).coef == pytest.approx([y[0] / 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "iterativ"}, "Did you mean 'iterative'"),
        ({"epsilon": -1}, "epsilon must be"),
        ({"tau": float("nan")}, "tau must be"),
        ({"y": [1, 2]}, "each of the 3 rows"),
        ({"y": [1, np.nan, 2]}, r"y\[1\] is nan"),
        ({"design": [1, 2, 3]}, "rows ×"),
        ({"penalized": [True]}, "each of the 2 columns"),
        ({"sample_weight": [1, -1, 1]}, "zero or more"),
        ({"method": "incremental", "tau": 0}, "tau above 0"),
        ({"method": "incremental", "penalized": [True, False]}, "constant"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        solve(**{"design": [[1, 0], [1, 1], [1, 3]], "y": [1, 2, 2]} | change)
