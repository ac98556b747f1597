import numpy as np
import pytest
from scipy.optimize import least_squares

import genofuzz as gf
from genofuzz_symbolic.algebra import written
from genofuzz_symbolic.program import BINARY, OPERATIONS
from genofuzz_symbolic.reader import Reader
from genofuzz_symbolic.rows import Machine, Rows

READER = Reader(["a", "b"], fixed=())
RNG = np.random.default_rng(0)
X, NOISE, WEIGHT = RNG.uniform(0.5, 2, (60, 2)).round(3), RNG.normal(size=60), RNG.integers(1, 4, 60)


def sentence_for(op):
    left, right = "(1.1*a + 0.3*b)", "(1.3*b + 0.2)"
    return f"{left}{op}{right}" if not op.isalpha() else f"{op}({left}, {right})" if op in BINARY else f"{op}{left}"


@pytest.mark.parametrize("op", OPERATIONS)
def test_tuning_reaches_scipys_optimum(op):
    program = READER.read(f"?*a*b*({sentence_for(op)} + a) + ?*b")
    free = [program.steps[step][1] for step in program.tunable]

    def design(values):
        constants = np.array(program.constants)
        constants[free] = values
        return np.column_stack([*program.evaluate(X.T, constants), np.ones(len(X))])

    start = np.array(program.constants)[free]
    y = design(start * [1.1, 0.8, 0.9, 1.2][: len(free)]) @ [2, -1, 5] + 1e-3 * NOISE
    root = np.sqrt(WEIGHT / WEIGHT.sum())

    def residuals(values):
        columns = design(values) * root[:, None]
        return columns @ np.linalg.lstsq(columns, y * root)[0] - y * root

    data = gf.make_dataset(X, y, WEIGHT)
    rows, machine, unit = Rows(data, 100), Machine(program), data.encoding.target.scale**2
    assert rows.assess(machine, 1).error * unit == pytest.approx(np.sum(residuals(start) ** 2), rel=1e-5)
    rows.tune(machine, 200, 1e-9)
    assert rows.assess(machine, 1).error * unit == pytest.approx(2 * least_squares(residuals, start).cost, rel=0.02)


def test_a_pole_between_the_rows_costs_more_than_its_error():
    rows = Rows(gf.make_dataset(X, NOISE), 100)
    wild, tame = (rows.assess(Machine(READER.read(f"1/(a - {pole})")), 1) for pole in ("1.2345", "0.1234"))
    assert wild.error == pytest.approx(tame.error, rel=0.2)
    assert wild.risk > 2 * tame.risk


def test_repeated_and_constant_terms_get_no_weight():
    fit = Rows(gf.make_dataset(X, X[:, 0]), 100).assess(Machine(READER.read("?*a + ?*(a + a) + ?*b/b")), 1)
    assert fit.error < 1e-16
    assert list(fit.weights[1:]) == [0, 0]


@pytest.mark.parametrize(
    ("sentence", "tidy"),
    [
        ("a + a - b*0 + 2*3", "2.0*a + 6.0"),
        ("b*a*b/a/a", "b**2/a"),
        ("(2*a + 4)*(a + 2)", "2.0*(a + 2.0)**2"),
        ("1/(2*b - 6) - 2*(a - sin(0))", "-2.0*a + 0.5/(b - 3.0)"),
        ("pdiv(a, 4) + pdiv(a, 0) + pdiv(1, b)", "0.25*a + pdiv(1.0, b) + 1.0"),
        ("a - a", "0"),
        ("exp(2*a - log(4)) + exp(b - 2000)", "0.25*exp(2.0*a) + exp(b - 2000.0)"),
        ("min(a, max(b, 1))", "minimum(a, maximum(b, 1.0))"),
    ],
)
def test_algebra(sentence, tidy):
    program = READER.read(sentence)
    assert " ".join(written(program, program.constants, [1.0], 0.0, ["a", "b"], [])) == tidy
