import io
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import genofuzz as gf
from learning.terms import Terms

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


@pytest.fixture(scope="module")
def rows(awkward):
    """The training rows, then some with gaps, an unseen category, and values far outside the range."""
    X = pd.concat([awkward[0], awkward[0][:6]], ignore_index=True).astype({awkward[0].columns[3]: object})
    for row, column, value in [(-1, 0, 1e4), (-2, 0, -30), (-3, 1, None), (-4, 2, "new"), (-5, 2, None), (-6, 3, None)]:
        X.iloc[row, column] = value
    return X


def python_function(code):
    namespace = {}
    exec(code, namespace)
    return namespace["predict"]


def run_c(code, matrix, folder):
    main = f"""
        #include <stdio.h>
        int main(void) {{
            double row[{matrix.shape[1]}];
            while (fread(row, sizeof row, 1, stdin)) printf("%.17g\\n", predict(row));
        }}"""
    (folder / "model.c").write_text(code + main, encoding="ascii")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["gcc", *flags, "model.c", "-lm", "-o", "model"], cwd=folder, check=True)
    done = subprocess.run([folder / "model"], input=matrix.tobytes(), capture_output=True, check=True)
    return np.loadtxt(io.BytesIO(done.stdout))


def test_python_agrees_with_predict(awkward_model, rows):
    predict, expected = python_function(awkward_model.export("python")), awkward_model.predict(rows)
    np.testing.assert_allclose([predict(row) for row in rows.to_dict("records")], expected, rtol=1e-9)
    np.testing.assert_allclose([predict(row) for row in rows.to_numpy()], expected, rtol=1e-9)


def test_python_needs_nothing_installed(awkward_model):
    code = awkward_model.export("python", name="life") + "print(life([0.5, '2021-02-03', 'new', True]))"
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-"], input=code.encode("ascii"), capture_output=True, check=True
    )
    expected = awkward_model.predict(np.array([[0.5, "2021-02-03", "new", True]], dtype=object))
    assert float(done.stdout) == pytest.approx(expected[0], rel=1e-9)


@needs_gcc
def test_c_agrees_with_predict(awkward_model, rows, tmp_path):
    size, day, level, wet = (rows[name] for name in rows)
    codes = {name: code for code, name in enumerate(sorted(set(level[:100])))} | {"new": -1}
    days = (day - pd.Timestamp(0)) / pd.Timedelta(days=1)
    matrix = np.column_stack([size, days, level.map(codes), wet.astype(float)]).astype(float)
    np.testing.assert_allclose(
        run_c(awkward_model.export("c"), matrix, tmp_path), awkward_model.predict(rows), rtol=1e-9
    )


@needs_gcc
@pytest.mark.parametrize(
    "expression",
    [
        "1.0 / x[0] / (x[0] + 1.0)",
        "(x[0] - 1.0) / (x[0]) * 2.0",
        "log(x[0]) + sqrt(x[0])",
        "sin(exp(x[0]))",
        "pow(x[0], -1.0)",
        "pow(x[0], 0.5)",
        "pow(x[0], 201.0)",
        "fmin(log(x[0]), 1.0)--1.0",
        "choose(log(x[0]), 1.0, 2.0)",
    ],
)
def test_python_meets_infinity_and_nan_as_c_does(expression, tmp_path):
    class Formula(Terms):
        def steps(self):
            return [("unused", "x[0]"), ("value", expression)]

    encoding = gf.make_dataset([[-1.0], [1.0]], [-1.0, 1.0]).encoding
    model, X = gf.Model("formula", encoding, Formula([], [], encoding)), np.array([[-900.0], [-1], [0], [2], [900]])
    in_python = list(map(python_function(model.export("python")), X))
    np.testing.assert_allclose(in_python, run_c(model.export("c"), X, tmp_path), rtol=1e-12)


def test_refusals(awkward_model):
    with pytest.raises(gf.GenofuzzError, match="java"):
        awkward_model.export("java")
    for name in ("f(); evil", "class", "double", "exp"):
        with pytest.raises(gf.GenofuzzError, match="cannot name the function"):
            awkward_model.export("c", name)
