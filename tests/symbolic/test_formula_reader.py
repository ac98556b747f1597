import math
import random
import re

import numpy as np
import pytest

import genofuzz as gf
from genofuzz_symbolic.reader import Reader

A, B = 1.7, -0.4


def value(sentence, names=("a", "b")):
    (result,) = Reader(names).read(sentence).evaluate(np.array([A, B]))
    return result


def random_sentence(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "2", "3", "0.5", "1.5e0"])
    form = rng.choice(
        ["{}+{}", "{} - {}", "{}*{}", "{}/{}", "-{}", "({})", "sin({})", "a**{}", "({})**3", "max({}, {})"]
    )
    return form.format(random_sentence(rng, depth - 1), random_sentence(rng, rng.randrange(depth)))


def test_precedence_is_pythons():
    rng, compared = random.Random(0), 0
    for _ in range(1000):
        sentence = random_sentence(rng, 4)
        try:
            expected = eval(re.sub(r"(?<![\d.e])(\d)(?![\d.])", r"\1.0", sentence), {"a": A, "b": B, "sin": math.sin})
        except (ArithmeticError, TypeError):
            continue
        if isinstance(expected, float):
            assert value(sentence) == pytest.approx(expected, rel=1e-6, abs=1e-9), sentence
            compared += 1
    assert compared > 800


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        *[(spelling, B) for spelling in ("x[1]", "x[:, 1]", "X[:,1]", "x1", "x_1", "b", "`b`")],
        ("07.50 + 08", 15.5),
        ("a^2", A * A),
        ("log10(a) + log2(a) + ln(a)", math.log10(A) + math.log2(A) + math.log(A)),
        ("np.sin (a)*pi", math.sin(A) * math.pi),
        ("sub(add(a,b), mul(neg(a), 2))", 3 * A + B),
        ("pdiv(a, b) + pdiv(a, b - b)", A / B + 1),
        ("psqrt(b) + plog(b)", math.sqrt(0.4) + math.log(1.4)),
        ("aq(a, b) + ppow(b, a)", A / math.hypot(1, B) + 0.4**A),
        ("tan(a) + sigmoid(b) + cube(a)", math.tan(A) + 1 / (1 + math.exp(-B)) + A**3),
        ("(" * 5000 + "a" + "+1)" * 5000, A + 5000),
    ],
    ids=lambda case: str(case)[:20],
)
def test_spellings(sentence, expected):
    assert value(sentence) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("sine(a)", "Did you mean 'sin'"),
        ("os.exp(a)", "not a known function"),
        ("__import__('os')", "is missing"),
        ("x[2]", r"x\[0\] to x\[1\]"),
        ("speed", "'speed' is not an input"),
        ("pdiv(a)", "takes 2 arguments"),
        ("a b", "must come before 'b'"),
        ("a +", "is missing"),
        ("", "is missing"),
        ("(a", "never closed"),
        ("a)", "not open"),
        ("a, b", "comma"),
        ("sin(?*a)", "outermost sum"),
        ("a/?", "outermost sum"),
        ("(?*a + b)*b", "outermost sum"),
        ("a+" * 60_000 + "a", "Lower max_size"),
    ],
    ids=lambda case: case[:20],
)
def test_mistakes_are_named(sentence, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        value(sentence)


def test_columns_named_like_positions_are_read_by_name():
    assert value("x1 + 10*x[1]", ["x1", "x2"]) == A + 10 * B
    with pytest.raises(gf.GenofuzzError, match="'x0' is not an input"):
        value("x0", ["x1", "x2"])


@pytest.mark.parametrize("name", ["pi", "sin", "z1", "a b", "a`b", "`", "x[0]", "1", "?", "é", "a\nb", "a.b", "(", "a"])
def test_any_column_name_can_be_written_and_read(name):
    assert value(f"2*{Reader(['a', name]).spellings[1]}", ["a", name]) == 2 * B


@pytest.mark.parametrize("name", ["lambda", "m²", "pi", "exp"])
def test_a_name_that_python_would_misread_is_written_in_backticks_and_read_either_way(name):
    assert Reader(["a", name]).spellings == ["a", f"`{name}`"]
    assert value(f"2*{name}", ["a", name]) == 2 * B


def test_weighted_terms_stand_apart_and_the_rest_stay_together():
    terms = Reader(["a", "b"]).read("a - (?*b/a - 3*b) + b*?*b - 1").evaluate(np.array([A, B]))
    assert terms == pytest.approx([B / A, B * B, A + 3 * B - 1])
