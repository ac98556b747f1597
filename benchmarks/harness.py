"""What every benchmark shares: the data folder, timing, running cases and printing tables."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

# The regression sets are all the folder's tables but these two time series.
SERIES = {"gas_furnace", "sunspots"}


@dataclass(frozen=True)
class Bench:
    data: Path | None
    quick: bool
    """A smoke test: a benchmark cuts its work to a few seconds, and its figures mean nothing."""
    jobs: int

    def path(self, name: str) -> Path:
        if self.data is None:
            raise SystemExit("This benchmark needs --data FOLDER; docs/benchmarks.md lists the files.")
        return self.data / name

    def table(self, name: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Inputs, target and column names of a numeric CSV whose target is last."""
        path = self.path(f"{name}.csv")
        values = np.loadtxt(path, delimiter=",", skiprows=1)
        return values[:, :-1], values[:, -1], path.read_text().partition("\n")[0].split(",")

    def regression_sets(self) -> list[str]:
        files = sorted(self.path(".").glob("*.csv"), key=lambda path: path.stat().st_size)
        names = [path.stem for path in files if path.stem not in SERIES]
        return sorted(names[:1] if self.quick else names)

    def map(self, function: Callable[..., Any], cases: Iterable[Sequence[Any]]) -> list[Any]:
        """`function(*case)` for each case, a core each. For work that is measured in CPU seconds."""
        return Parallel(self.jobs)(delayed(function)(*case) for case in cases)


def timed(
    function: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[Any, float]:
    """The function's result, and its least time in seconds."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = function()
        times.append(clock() - start)
    return result, min(times)


def rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
