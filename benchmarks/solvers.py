"""The ε-insensitive solvers beside libsvm and liblinear, on a TSK design of 4 rules over 8 inputs."""

import warnings

import numpy as np
from sklearn.svm import SVR, LinearSVR

from benchmarks.harness import show, timed
from genofuzz_tsk import solve
from genofuzz_tsk.incremental import Incremental
from genofuzz_tsk.problem import Problem

EPSILON, TAU = 0.05, 0.2
MOST_ROWS = {"libsvm": 1_000, "incremental": 10_000}
"""These two are quadratic in the rows."""
ADDED_ROWS = 200


def tsk_problem(rows):
    """33 columns, the last a free constant, and noise with heavy tails."""
    rng = np.random.default_rng(0)
    X, centers = rng.normal(size=(rows, 8)), rng.normal(size=(4, 8))
    firing = np.exp(-((X[:, None] - centers) ** 2).sum(axis=2) / 8)
    firing /= firing.sum(axis=1, keepdims=True)
    design = np.column_stack([(firing[:, :, None] * X[:, None]).reshape(rows, -1), np.ones(rows)])
    y = design @ rng.normal(size=33) + 0.2 * rng.standard_t(3, rows)
    return Problem(design, y, np.ones(rows), EPSILON, TAU, np.arange(33) < 32)


def methods(problem):
    def peer(model):
        # liblinear warns that it stops at its default 1,000 passes; the table shows what that costs it.
        with warnings.catch_warnings(action="ignore"):
            model.fit(problem.design[:, :-1], problem.y)
        return np.append(model.coef_, model.intercept_)

    def ours(method):
        return lambda: solve(problem.design, problem.y, EPSILON, TAU, problem.penalized, method).coef

    return {
        **{method: ours(method) for method in ("interior-point", "iterative", "incremental")},
        "libsvm": lambda: peer(SVR(kernel="linear", C=1 / TAU, epsilon=EPSILON)),
        "liblinear": lambda: peer(LinearSVR(C=1 / TAU, epsilon=EPSILON, random_state=0)),
    }


def compare(rows):
    problem, found = tsk_problem(rows), {}
    for name, method in methods(problem).items():
        if rows <= MOST_ROWS.get(name, rows):
            coef, seconds = timed(method, repeats=5 if rows <= 1000 else 3 if name == "interior-point" else 1)
            found[name] = seconds, problem.solution(coef, True).objective
    fastest, best = found["interior-point"][0], min(objective for _, objective in found.values())
    return [
        (rows, name, 1000 * s, s / fastest, f"{objective / best - 1:.0e}") for name, (s, objective) in found.items()
    ]


def one_more_row(rows):
    whole = tsk_problem(rows + ADDED_ROWS)
    design, y, weight = whole.design, whole.y, whole.weight
    start, refit = timed(lambda: solve(design[:rows], y[:rows], EPSILON, TAU), repeats=3)
    path = Incremental(Problem(design[:rows], y[:rows], weight[:rows], EPSILON, TAU, whole.penalized), start)
    _, seconds = timed(lambda: [path.add(design[[i]], y[[i]], weight[[i]]) for i in range(rows, len(y))])
    excess = path.solution().objective / solve(design, y, EPSILON, TAU).objective - 1
    return rows, 1000 * seconds / ADDED_ROWS, 1000 * refit, seconds / ADDED_ROWS / refit, f"{excess:.0e}"


def run(bench):
    sizes = [300] if bench.quick else [1_000, 10_000, 100_000]
    header = ["rows", "method", "ms", "÷ interior-point", "objective's excess"]
    show("The ε-insensitive solve", header, [line for rows in sizes for line in compare(rows)])
    header = ["rows", "ms a row", "ms to refit", "ratio", "objective's excess"]
    show("One more row, by the incremental method", header, [one_more_row(300 if bench.quick else 10_000)])
