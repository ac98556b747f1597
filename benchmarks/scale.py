"""Long tables, wide tables, single rows and start-up, for TSK and CRL beside gradient boosting (HGB)."""

import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import genofuzz as gf
from benchmarks.harness import rmse, show, timed
from genofuzz.learning import effects
from genofuzz.learning.tables import read_sheet

LEARNERS = ["hgb", "tsk", "crl"]
CONCRETE = Path(__file__).parent.parent / "examples" / "data" / "concrete.csv"


def friedman(rows, inputs, seed=0):
    """Friedman's first function with unit noise, and the five columns that matter, which stand at random places."""
    used = np.random.default_rng(inputs).permutation(inputs)[:5]
    rng = np.random.default_rng(seed)
    X = rng.random((rows, inputs))
    a, b, c, d, e = (X[:, j] for j in used)
    return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + rng.normal(size=rows), used


def fit(learner, X, y, **settings):
    if learner != "hgb":
        return gf.fit(learner, X, y, seed=0, **settings)
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(random_state=0).fit(X, y)


def measure(learner, rows, inputs, settings):
    """Runs in a process of its own, so that the peak memory is this case's alone."""
    fit(learner, *friedman(100, 5)[:2], population=8, generations=1)  # Imports and compilation are not the fit.
    X, y, used = friedman(rows, inputs)
    model, seconds = timed(lambda: fit(learner, X, y, **settings))
    found = {"fit": seconds, "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}
    test, truth, _ = friedman(5000, inputs, seed=1)
    found["rmse"] = rmse(model.predict(test), truth)
    if learner != "hgb":
        moving = {name for name, move in effects.importances(model.predictor, model.data).items() if move > 1e-9}
        found["inputs"] = f"{len(moving & {f'x{j}' for j in used})} + {len(moving - {f'x{j}' for j in used})}"
        calls = [partial(model.predict_interval, X), partial(model.outside, X), partial(model.explain, X[:100_000])]
        found["others"] = [timed(call)[1] for call in [*calls, model.report]]
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "model.json"))
            model = gf.load_model(folder)
    found["predict"] = rows / timed(lambda: model.predict(X))[1]
    found["row"] = timed(lambda: [model.predict(X[i : i + 1]) for i in range(100)], repeats=5)[1] / 100 * 1e6
    if learner != "hgb":
        tracemalloc.start()
        model.predict(X)
        found["extra"] = tracemalloc.get_traced_memory()[1] / 2**20
    return found


def measure_all(shapes, settings):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return {
            (learner, shape): pool.submit(measure, learner, *shape, settings).result()
            for shape in shapes
            for learner in LEARNERS
        }


def show_fits(title, found, shapes):
    rows = [
        [
            f"{shape[0]:,} × {shape[1]}",
            learner,
            case["fit"],
            case["fit"] / found["hgb", shape]["fit"],
            case["peak"],
            case["rmse"],
            case.get("inputs", ""),
        ]
        for (learner, shape), case in found.items()
        if shape in shapes
    ]
    header = ["table", "learner", "CPU s", "÷ HGB", "peak MB", "test RMSE (noise 1)", "inputs used: right + wrong"]
    show(title, header, rows)


def show_predictions(found, shape):
    peer, rows = found["hgb", shape], []
    for learner in LEARNERS:
        case = found[learner, shape]
        many = [case["predict"], case["predict"] / peer["predict"], case.get("extra", "")]
        rows.append([learner, *many, case["row"], peer["row"] / case["row"]])
    header = ["learner", "rows a second", "× HGB", "MB allocated", "one row, µs", "× HGB"]
    show(f"Predicting {shape[0]:,} rows, and one", header, rows)
    header = ["learner", "intervals", "outside", "explain (100,000 rows at most)", "report"]
    show("The same table, CPU s", header, [[learner, *found[learner, shape]["others"]] for learner in LEARNERS[1:]])


def show_commands(rows, quick):
    def wall(*words, repeats=1):
        command = [Path(sys.executable).with_name("genofuzz"), *map(str, words)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True), repeats, time.perf_counter)[1]

    small = ["--population", 8, "--generations", 1] if quick else []
    with tempfile.TemporaryDirectory() as folder:
        table = []
        for learner in LEARNERS[1:]:
            fitting, out = ["fit", CONCRETE, "--learner", learner, "--seed", 0, *small], Path(folder, learner)
            saved = wall(*fitting, "--out", out)
            predicting = wall("predict", out, CONCRETE, repeats=1 if quick else 3)
            table.append([learner, wall(*fitting), saved, predicting, wall("export", out, "--to", "c")])
        show(
            "Commands on the concrete data, wall seconds", ["learner", "fit", "with report", "predict", "export"], table
        )
        show_reading(Path(folder, "long.csv"), rows)


def show_reading(path, rows):
    import pandas as pd

    np.savetxt(path, np.column_stack(friedman(rows, 10)[:2]), "%.6g", ",", header="a,b,c,d,e,f,g,h,i,j,y", comments="")
    ours, peer = timed(lambda: read_sheet(path).table())[1], timed(lambda: pd.read_csv(path))[1]
    show(f"Reading a CSV of {rows:,} × 11", ["reader", "CPU s"], [["genofuzz", ours], ["pandas", peer]])


def run(bench):
    long = [(1000, 10)] if bench.quick else [(100_000, 10), (1_000_000, 10)]
    wide = [] if bench.quick else [(2000, 20), (2000, 200)]
    found = measure_all(long + wide, {"population": 8, "generations": 1} if bench.quick else {})
    show_fits("Fitting long tables", found, long)
    show_fits("Fitting wide tables, in which 5 inputs matter", found, wide)
    show_predictions(found, long[-1])
    show_commands(long[-1][0], bench.quick)
