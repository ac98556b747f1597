import math

import numpy as np
import pandas as pd
import pytest

import genofuzz as gf
from genofuzz_crl import CRLLearner
from genofuzz_crl.meaning import understand


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Age": np.linspace(1, 100, 60),
            "fly ash": np.where(np.arange(60) < 55, 0.0, rng.uniform(10, 50, 60)),
            "water": np.where(np.arange(60) % 9 == 0, np.nan, rng.uniform(100, 200, 60)),
            "origin": rng.choice(["Japan", "USA", "Europe"], 60),
            "made": pd.date_range("2020-01-01", periods=60, freq="10D"),
            "plant": 1.0,
        }
    )
    return gf.make_dataset(table, pd.Series(rng.uniform(5, 80, 60), name="strength"))


pytestmark = pytest.mark.filterwarnings("ignore:Left out")


def read(text, data):
    return understand(gf.Source(text, "k.txt"), data)


@pytest.mark.parametrize(
    ("text", "sharp", "clauses"),
    [
        ('strength decreases with water and "fly ash"', True, 2),
        ("STRENGTH is concave in AGE.", True, 1),
        ("strength is between 0 and 100  # MPa", True, 1),
        ("strength is at least 0", True, 1),
        ("slope of strength in water is between −0.01 and -0.003", True, 1),
        ("curvature of strength in age is at most 1e-3", True, 1),
        ("if age is above 28 and fly_ash is 0 then strength increases with water", True, 1),
        ("if origin is “japan” then strength is at most 70", True, 1),
        ("if water is missing then strength is at most 70", True, 1),
        ("if made is above 2020-06-01 then strength increases with age", True, 1),
        ("strength at (age = 7) is above 0.6 * strength at (age = 28)", True, 1),
        ('strength at (origin = "USA") is below strength at (origin = "Japan")', True, 1),
        ("strength peaks at age about 50 ± 5", True, 2),
        ("if age is about 28 +- 2 then strength is about 40 ± 5", False, 1),
        ("if age is low and fly_ash is high then strength is medium", False, 1),
        ("if age is about 50 ± 5 then slope of strength in age is about 0 ± 0.2", False, 1),
        ("if age is above 28 ± 5 then strength is at least 20", False, 1),
        ("roughly strength increases with age, water and made", False, 3),
        ("if age is young then strength is low\ndefine young as below 7 ± 2", False, 1),
        ("age ranges from 0 to 365\r\n\r\nif age is above 200 then strength is at least 20", True, 1),
    ],
)
def test_each_form_is_a_guarantee_or_is_weighed(data, text, sharp, clauses):
    (statement,) = read(text, data).statements
    assert (statement.sharp, len(statement.clauses)) == (sharp, clauses)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("y >= 0", "y is at least 0"),
        ("if age>20 and water ≤ 150 ± 5 then y<-1", "if age is above 20 and water is below 150 ± 5 then y is below -1"),
        ("if age is less than 20 then y is Greater than 5", "if age is below 20 then y is above 5"),
        ("slope of y in age <= 2", "slope of y in age is at most 2"),
        ("y at (age = 7) < 2 * y at (age = 28)", "y at (age = 7) is below 2 * y at (age = 28)"),
        ("y at (age = 7) is higher than y at (age = 28)", "y at (age = 7) is above y at (age = 28)"),
        ("y rises with age\ny falls with water", "y increases with age\ny decreases with water"),
        ("define lower as below 9\ny is lower", "y is below 9"),
    ],
)
def test_other_phrasings_mean_the_same(data, text, plain):
    assert read(text, data).clauses == read(plain, data).clauses


def test_a_premise_may_name_what_the_claim_leaves_free(data):
    text = "if water is missing then y increases with age\nif water > 150 then y at (age = 7) < y at (age = 28)"
    assert len(read(text, data).guarantees) == 2


def test_sets_are_gaussians_in_the_datas_units(data):
    (clause,) = read("if age is above 28 ± 4 then strength is between 30 and 40 ± 5", data).clauses
    age, strength = data.encoding.features[0], data.encoding.target
    expected = [math.exp(-2), math.exp(-0.5), 1, 1]
    np.testing.assert_allclose(clause.premise[0][1].membership(age.encode(np.array([20, 24, 28, 99]))), expected)
    np.testing.assert_allclose(clause.conclusion.membership(strength.encode(np.array([50, 25, 30, 39]))), expected)


def test_words_stay_apart_on_a_column_that_is_mostly_one_value(data):
    knowledge = read("if fly_ash is low then strength is low\nif fly_ash is high then strength is high", data)
    low, high = (clause.premise[0][1] for clause in knowledge.clauses)
    assert low.high < high.low and low.spread > 0 and high.spread > 0
    assert any(meaning.startswith("'fly ash is high' means above") for meaning in knowledge.meanings)


@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("# note\nstrength increases with wter", 2, 25, "Did you mean 'water'"),
        ("strength incraeses with age", 1, 10, "Did you mean 'increases'"),
        ("age increases with water", 1, 1, "'age' is an input"),
        ("strength increases with strength", 1, 25, "is the target"),
        ("strength increases with origin", 1, 25, "categories, which have no order"),
        ("strength increases with plant", 1, 25, "it is constant"),
        ("strength increases with fly ash", 1, 29, "Quote a name"),
        ("strength is at least 0,5", 1, 23, "decimal point"),
        ("strength is at least 5 MPa", 1, 24, "no unit"),
        ("strength is between 9 and 1", 1, 21, "smaller one first"),
        ("strength is about 9 ± 0", 1, 23, "above 0"),
        ("if age is above 20 then strength at (age = 5) is above strength at (age = 9)", 1, 4, "has no effect"),
        ("if origin is USA then y at (origin = USA) is above y at (origin = Japan)", 1, 4, "has no effect"),
        ("if water is missing then strength increases with age and water", 1, 4, "no value to vary"),
        ("if age is 9 and water is missing then strength peaks at water about 150", 1, 17, "no value to vary"),
        ('if origin is not "USA" then strength is high', 1, 18, "each other category"),
        ("strength is at least 0 and at most 100", 1, 24, "between 0 and 100"),
        ("strength at (age = 5) is above 3", 1, 33, "if x is 5 then"),
        ("strength increases with age if water is high", 1, 29, "condition first"),
        ("strength is increasing in age", 1, 24, "increases with x"),
        ("strength does not depend on age", 1, 10, "slope of y in x is 0"),
        ("if made is after 2020-06-01 then strength is high", 1, 18, "'above' for after"),
        ("strength is about 20 ± 10%", 1, 26, "no unit"),
        ("strength is", 1, 12, "ends too soon"),
        ('if origin is "Japn" then strength is high', 1, 14, "Did you mean 'Japan'"),
        ("if age is hihg then strength is high", 1, 11, "Did you mean 'high'"),
        ("if made is above 2020 then strength is high", 1, 18, "holds dates"),
        ("if age is above 500 then strength is high", 1, 11, "outside the domain"),
        ("strength at (age = 700) is above strength at (age = 7)", 1, 14, "outside the domain"),
        ("if age is below 5 and age is above 9 then strength is high", 1, 23, "cannot both hold"),
        ("define a as 1\ndefine A as 2", 2, 8, "already defined in line 1"),
        ("strength increases with age\nstrength decreases with age", 2, 1, "Lines 1 and 2 contradict"),
        ("strength is at least 9\nstrength is convex in age\nstrength is at most 3", 3, 1, "Lines 1 and 3 contradict"),
        ("strength decreases with age\nslope of strength in age is above 1", 2, 1, "Lines 1 and 2 contradict"),
        ("strength is between 0 and 50\nslope of strength in age is above 1", 2, 1, "Lines 1 and 2 contradict"),
        (
            "strength increases with age\nif age is 7 then strength is 30\nif age is 28 then strength is below 20",
            3,
            1,
            "Lines 1, 2 and 3 contradict",
        ),
        ("strength is at least 0\n" * 201, 201, 1, "at most 200 lines"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_mistakes_are_located(data, text, line, column, message):
    with pytest.raises(gf.LocatedError, match=message) as caught:
        read(text, data)
    assert (caught.value.line, caught.value.column) == (line, column)


def test_guarantees_on_separate_regions_do_not_contradict(data):
    text = "if age is below 10 then strength is below 20\nif age is above 20 then strength is above 30"
    assert len(read(text + "\nstrength increases with age", data).guarantees) == 3


def test_check_says_how_each_line_is_treated(data):
    source = gf.Source("strength increases with age\n\nroughly strength is at least 0")
    assert CRLLearner.check(source, data)[:2] == [
        "line 1, guaranteed: strength increases with age",
        "line 3, weighed: roughly strength is at least 0",
    ]
    assert CRLLearner.check(source, None)[0] == "line 1: strength increases with age"
