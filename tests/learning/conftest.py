import numpy as np
import pandas as pd
import pytest

import genofuzz as gf

NAMES = ["</script><b>", 'a"b\\', "*/ ??/ /*", "$x_$ \\frac", "=1+1 [red] 温度 \x1b[31m"]
LEVELS = ["<img src=x onerror=alert(1)>", "'''*/\"\"\"", "@SUM(A1) $a^$"]


@pytest.fixture(scope="session")
def awkward():
    """Every kind of column, under names that mean something in HTML, C, Python, TeX, a terminal or a spreadsheet."""
    rng, rows = np.random.default_rng(0), 160
    size, day, level, wet = (
        rng.normal(size=rows),
        rng.integers(0, 900, rows),
        rng.integers(0, 3, rows),
        rng.random(rows),
    )
    y = 3 * np.tanh(2 * size) + day / 300 + 2.0 * level + 2 * (wet < 0.5) + rng.normal(0, 0.1, rows)
    columns = [
        np.where(rng.random(rows) < 0.1, np.nan, size),
        np.datetime64("2020-01-01") + day,
        np.array(LEVELS, dtype=object)[level],
        wet < 0.5,
        y - 3,
    ]
    table = pd.DataFrame(dict(zip(NAMES, columns, strict=True)))
    return table[NAMES[:-1]], table[NAMES[-1]]


@pytest.fixture(scope="session", params=["tsk", "crl", "symbolic"])
def awkward_model(request, awkward):
    return gf.fit(request.param, *awkward, seed=0, population=16, generations=4)
