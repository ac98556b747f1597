"""CRL with knowledge: the paper's peak problem, and 18 problems with few rows, beside constrained peers."""

import json
import warnings
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import geometric_mean, rmse, show, timed
from genofuzz_crl import CRLRegressor

PEAK = "if x0 is about 0 ± 0.02 then y is about 1 ± 0.25"
PEAK_METHODS = {
    "CRL": {},
    "CRL, the paper's risk and scheme": {"grammar": "crl-paper", "risk": "paper", "coefficients": "paper"},
    "CRL, λ = 0": {"knowledge_weight": 0},
}

# Model-labelled from common knowledge.
DIRECTIONS = {
    "autompg6": {"displacement": -1, "horse_power": -1, "weight": -1, "model_year": 1},
    "concrete": {"cement": 1, "water": -1, "age": 1},
    "ccpp": {"temperature": -1, "exhaust_vacuum": -1},
    "yacht": {"froude": 1},
    "ele1": {"inhabitants": 1, "distance": 1},
}
FUNCTIONS = {name: getattr(np, name) for name in ("exp", "sqrt", "pi", "arcsin", "tanh")}


def peak(x):
    return 0.25 + 0.15 * x + 0.75 * np.exp(-((x / 0.07) ** 2))


def peak_case(method, seed, budget):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0.15, 1, 30) * rng.choice([-1, 1], 30)
    y, line = peak(x) + rng.normal(0, 0.02, 30), np.linspace(-1, 1, 2001)
    model = CRLRegressor(knowledge=PEAK, random_state=seed, **PEAK_METHODS[method], **budget)
    _, seconds = timed(lambda: model.fit(x[:, None], y))
    error = rmse(model.predict(line[:, None]), peak(line))
    return model.degrees_[0], rmse(model.predict(x[:, None]), y) ** 2, error, seconds


def formulas(bench):
    return json.loads(bench.path("shape-problems.json").read_text())


def problem(bench, name, seed):
    """Training rows, test rows, and the known sign of each input's effect."""
    rng = np.random.default_rng(seed)
    if name in DIRECTIONS:
        X, y, columns = bench.table(name)
        train, test = np.split(rng.permutation(len(y)), [40])
        signs = np.zeros(X.shape[1], int)
        signs[[columns.index(column) for column in DIRECTIONS[name]]] = list(DIRECTIONS[name].values())
        return X[train], y[train], X[test], y[test], signs
    given = formulas(bench)[name]
    X = rng.uniform(*np.array(list(given["ranges"].values())).T, size=(2060, len(given["ranges"])))
    y = eval(given["formula"], {"__builtins__": {}}, FUNCTIONS | dict(zip(given["ranges"], X.T, strict=True)))
    signs = np.array([given["monotone"][input] for input in given["ranges"]])
    return X[:60], y[:60] + rng.normal(0, 0.2 * y.std(), 60), X[60:], y[60:], signs


def sentences(signs):
    return "\n".join(f"y {'increases' if sign > 0 else 'decreases'} with x{j}" for j, sign in enumerate(signs) if sign)


def gam(X, y, signs):
    from pygam import LinearGAM, s
    from pygam.terms import TermList

    shapes = {1: "monotonic_inc", -1: "monotonic_dec", 0: None}
    terms = TermList(*(s(j, n_splines=10, constraints=shapes[sign]) for j, sign in enumerate(signs)))
    with redirect_stdout(None):
        return LinearGAM(terms).gridsearch(X, y, progress=False)


def few_rows_case(bench, name, seed):
    warnings.simplefilter("ignore")
    X, y, X_test, y_test, signs = problem(bench, name, seed)
    # A column that is constant in the training rows is no input, and nothing can be said of it.
    known = sentences(signs * (np.ptp(X, axis=0) > 0))
    models = {
        "CRL": CRLRegressor(knowledge=known, random_state=seed).fit(X, y),
        "CRL, no knowledge": CRLRegressor(random_state=seed).fit(X, y),
        "pyGAM": gam(X, y, signs),
        "HGB": HistGradientBoostingRegressor(monotonic_cst=signs, min_samples_leaf=5).fit(X, y),
        "ridge, no knowledge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13))).fit(X, y),
    }
    return {method: rmse(model.predict(X_test), y_test) / y_test.std() for method, model in models.items()}


def run(bench):
    seeds, budget = (range(1), {"generations": 2}) if bench.quick else (range(8), {})
    rows = [
        (method, *np.median(bench.map(peak_case, [(method, seed, budget) for seed in seeds]), axis=0).tolist())
        for method in PEAK_METHODS
    ]
    header = ["method", "degree", "training MSE", "RMSE to the true function", "CPU s"]
    show(f"The peak problem, medians of {len(seeds)} seeds", header, rows)

    names = [*formulas(bench), *DIRECTIONS][: 1 if bench.quick else None]
    cases = [(bench, name, seed) for name in names for seed in seeds[:3]]
    errors = pd.DataFrame(bench.map(few_rows_case, cases), index=[name for _, name, _ in cases])
    errors = errors.groupby(level=0, sort=False).mean()
    means = errors.apply(geometric_mean)
    ratios = means / means[["pyGAM", "HGB"]].min()
    rows = [*errors.itertuples(), ("geometric mean", *means), ("÷ the best constrained peer", *ratios)]
    show("Few rows: test RMSE ÷ standard deviation", ["problem", *errors.columns], rows)
