"""TSK's defaults on the two time series of Łęski (2002), beside the paper's best figures and a linear model."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LinearRegression

import genofuzz as gf
from benchmarks.harness import rmse, show
from genofuzz_tsk import TSKRegressor

TRAINING_ROWS = 100
PAPER = {("furnace", 0): 0.3455, ("furnace", 1): 0.3801, ("furnace", 2): 0.3867, ("sunspots", 0): 0.0801}
"""By series and number of outliers. The paper chose its settings on the test rows."""


class Split(NamedTuple):
    X: object
    y: np.ndarray
    X_test: object
    y_test: np.ndarray


def split(bench, name, outliers=0):
    """The paper's inputs and rows, with the first `outliers` training targets set to 100."""
    if name == "furnace":
        X, y = gf.lagged(gf.read_table(bench.path("gas_furnace.csv")), {"co2": 4, "gas_rate": 6}, target="co2")
    else:
        counts = gf.read_table(bench.path("sunspots.csv"))[["sunspots"]].astype(float)
        X, y = gf.lagged(counts / counts.max(), 12)
    X, y = X.astype(float), y.to_numpy(copy=True)
    y[:outliers] = 100
    return Split(X[:TRAINING_ROWS], y[:TRAINING_ROWS], X[TRAINING_ROWS:], y[TRAINING_ROWS:])


def trial(rows, seed, quick):
    model = TSKRegressor(random_state=seed, generations=2 if quick else None).fit(rows.X, rows.y)
    return rmse(model.predict(rows.X_test), rows.y_test), len(model.rules_)


def run(bench):
    table = []
    for (name, outliers), paper in PAPER.items():
        rows = split(bench, name, outliers)
        errors, rules = np.transpose(bench.map(trial, [(rows, s, bench.quick) for s in range(1 if bench.quick else 5)]))
        line = rmse(LinearRegression().fit(rows.X, rows.y).predict(rows.X_test), rows.y_test)
        table.append((name, outliers, np.median(errors), errors.min(), errors.max(), np.median(rules), paper, line))
    header = ["series", "outliers", "TSK, median of 5 seeds", "best", "worst", "rules", "the paper", "least squares"]
    show("Time series: test RMSE with default settings", header, table)
