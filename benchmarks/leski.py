"""Tables 1 and 2 of Łęski (2002) and its outlier test, by the paper's own pipeline on the unscaled series.

As in the paper, each table entry is the least *test* error over a grid of ε and τ and over starts of c-means, so it
is no estimate of accuracy. The grid is coarser than the paper's 51 × 51, and starts that end alike count once.
"""

import itertools
import warnings

import numpy as np

from benchmarks.harness import rmse, show
from benchmarks.series import split
from genofuzz_tsk import solve
from genofuzz_tsk.cmeans import clustered

GRID = (0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
STARTS = 25
METHODS = ("incremental", "iterative", "ho-kashyap", "least-squares")
TABLES = {
    "furnace": {
        2: (0.3533, 0.3455, 0.3622),
        3: (0.3731, 0.3582, 0.3785),
        4: (0.3722, 0.3730, 0.4349),
        5: (0.3886, 0.3519, 0.4272),
        6: (0.5298, 0.4956, 0.5395),
    },
    "sunspots": {
        2: (0.08945, 0.08676, 0.09641),
        3: (0.08010, 0.08021, 0.08569),
        4: (0.08612, 0.08116, 0.1112),
        5: (0.1028, 0.09331, 0.1164),
        6: (0.08434, 0.08823, 0.1404),
    },
}
"""The paper's incremental, iterative and zero-tolerant errors, by number of rules."""
OUTLIERS = {1: (0.3801, 0.4243, 2.3354), 2: (0.3867, 0.4924, 4.9753)}
OUTLIER_SETTINGS = {"incremental": (0.01, 0.25), "iterative": (0.07, 0.1), "ho-kashyap": (0.07, 0.1)}


def design(antecedents, X, method):
    """The design and its penalised columns. Section 3 has one bias for all rules, and section 4 one for each."""
    X = np.asarray(X)
    firing = antecedents.firing(X.T).T
    slopes = (firing[:, :, None] * X[:, None]).reshape(len(X), -1)
    matrix = np.column_stack([slopes, np.ones(len(X)) if method == "incremental" else firing])
    return matrix, np.arange(matrix.shape[1]) < slopes.shape[1]


def partitions(rows, rules, starts):
    found = (clustered(np.asarray(rows.X), np.ones(len(rows.y)), rules, seed) for seed in range(starts))
    return list({np.sort(sets.center).round(2).tobytes(): sets for sets in found}.values())


def least_error(rows, starts, method, settings):
    """The least test error, with the ε and τ that gave it."""
    errors = []
    for antecedents in starts:
        (train, penalized), (test, _) = design(antecedents, rows.X, method), design(antecedents, rows.X_test, method)
        for epsilon, tau in [(0, 0)] if method == "least-squares" else settings:
            with warnings.catch_warnings(action="ignore" if method == "ho-kashyap" else "default"):
                coef = solve(train, rows.y, epsilon, tau, penalized, method).coef
            errors.append((rmse(test @ coef, rows.y_test), epsilon, tau))
    return min(errors)


def table_row(rows, rules, paper, quick):
    starts, grid = partitions(rows, rules, 1 if quick else STARTS), GRID[:1] if quick else GRID
    found = [least_error(rows, starts, method, list(itertools.product(grid, grid))) for method in METHODS]
    cells = [f"{error:.4g} (ε {epsilon}, τ {tau})" for error, epsilon, tau in found[:3]]
    return rules, cells[0], paper[0], cells[1], cells[2], paper[1], found[3][0], paper[2]


def run(bench):
    header = ["incremental", "paper", "iterative, repaired", "as printed", "paper", "least squares", "paper"]
    for number, (name, table) in enumerate(TABLES.items(), start=1):
        cases = [(split(bench, name), rules, paper, bench.quick) for rules, paper in table.items()]
        show(f"Łęski's Table {number} ({name}): least test RMSE", ["rules", *header], bench.map(table_row, cases))
    lines = []
    for outliers, paper in OUTLIERS.items():
        rows = split(bench, "furnace", outliers)
        starts = partitions(rows, 2, 1)
        found = [least_error(rows, starts, method, [OUTLIER_SETTINGS.get(method)])[0] for method in METHODS]
        lines.append((outliers, found[0], paper[0], found[1], found[2], paper[1], found[3], paper[2]))
    show("Łęski's outlier test (furnace, 2 rules, the paper's ε and τ): test RMSE", ["outliers", *header], lines)
