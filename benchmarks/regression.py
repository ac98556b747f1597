"""TSK and CRL with their defaults beside HGB, ridge and one-bag EBM, in 5-fold cross-validation on each set.

EBM, the slowest, and the test with gross errors run on the first fold only.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import geometric_mean, rmse, show, timed
from genofuzz_crl import CRLRegressor
from genofuzz_tsk import TSKRegressor

OURS = {"TSK": TSKRegressor, "CRL": CRLRegressor}
GROSS_SHARE = 0.05


def estimator(name, quick):
    if name in OURS:
        return OURS[name](random_state=0, generations=1 if quick else None)
    if name == "EBM":
        from interpret.glassbox import ExplainableBoostingRegressor

        return ExplainableBoostingRegressor(
            outer_bags=1, n_jobs=1, random_state=0, **({"max_rounds": 9} if quick else {})
        )
    if name == "HGB":
        return HistGradientBoostingRegressor(random_state=0)
    return make_pipeline(StandardScaler(), RidgeCV())


def with_gross_errors(y):
    """Some targets replaced by values 5 to 15 standard deviations to either side of the mean."""
    rng, y = np.random.default_rng(0), y.copy()
    rows = rng.choice(len(y), round(GROSS_SHARE * len(y)), replace=False)
    y[rows] = y.mean() + y.std() * rng.uniform(5, 15, len(rows)) * rng.choice([-1, 1], len(rows))
    return y


def measure(name, X, y, folds, quick):
    """One method on one set."""
    trials = []
    for train, test in folds[:1] if name == "EBM" else folds:
        model, seconds = timed(lambda rows=train: estimator(name, quick).fit(X[rows], y[rows]))
        trials.append({"rmse": rmse(model.predict(X[test]), y[test]), "seconds": seconds})
        if name in OURS:
            low, high = model.predict_interval(X[test], coverage=0.9).T
            trials[-1] |= {"rules": len(model.rules_), "coverage": np.mean((low <= y[test]) & (y[test] <= high))}
    # The median of the times leaves out a first fit's compiling.
    found = {key: (np.median if key == "seconds" else np.mean)([t[key] for t in trials]) for key in trials[0]}
    found["first"], (train, test) = trials[0]["rmse"], folds[0]
    if name != "EBM":
        spoiled = estimator(name, quick).fit(X[train], with_gross_errors(y[train]))
        found["growth"] = rmse(spoiled.predict(X[test]), y[test]) / found["first"]
    return found


def one_set(bench, name):
    X, y, _ = bench.table(name)
    folds = list(KFold(5, shuffle=True, random_state=0).split(X))[: 1 if bench.quick else 5]
    return {method: measure(method, X, y, folds, bench.quick) for method in (*OURS, "HGB", "ridge", "EBM")}


def run(bench):
    names = bench.regression_sets()
    results = bench.map(one_set, [(bench, name) for name in names])

    def column(method, key):
        return np.array([result[method][key] for result in results])

    def table(title, columns):
        """`columns` maps a heading to its values and how to sum them up."""
        rows = zip(names, *(values for values, _ in columns.values()), strict=True)
        show(title, ["set", *columns], [*rows, ("all", *(summary(values) for values, summary in columns.values()))])

    hgb, ridge = column("HGB", "rmse"), column("ridge", "rmse")
    ratios = {f"{method} ÷ HGB": column(method, "rmse") / hgb for method in (*OURS, "ridge")}
    ratios["EBM ÷ HGB (first fold)"] = column("EBM", "first") / column("HGB", "first")
    errors = {"HGB's RMSE": (hgb, lambda _: "")} | {title: (ratio, geometric_mean) for title, ratio in ratios.items()}
    errors |= {
        f"{method} ÷ ridge": (column(method, "rmse") / ridge, lambda v: f"worst {max(v):.3f}") for method in OURS
    }
    table("Regression: test RMSE (all: geometric mean)", errors)
    costs = {f"{method} rules": (column(method, "rules"), np.median) for method in OURS}
    costs |= {f"{method} s": (column(method, "seconds"), np.median) for method in (*OURS, "EBM", "HGB")}
    costs |= {f"{method} ÷ EBM": (column(method, "seconds") / column("EBM", "seconds"), np.median) for method in OURS}
    table("Regression: size and CPU seconds a fit (all: median)", costs)
    trust = {f"{method} coverage": (column(method, "coverage"), np.mean) for method in OURS}
    trust |= {f"{method} growth": (column(method, "growth"), geometric_mean) for method in (*OURS, "HGB", "ridge")}
    table("Regression: coverage of 90% intervals (all: mean), and growth of RMSE with 5% gross errors", trust)
