import numpy as np
import pandas as pd
import polars as pl
import pytest

import genofuzz as gf

pytestmark = pytest.mark.filterwarnings("error")

COLUMNS = {
    "size": [1.0, 2.0, None, 3.0, 2.0, 2.0],
    "colour": ["red", "blue", "red", "red", "blue", "red"],
    "wet": [True, False, True, False, False, False],
}
Y = np.arange(6.0)


def encoding_of(X, y=Y, **options):
    return gf.make_dataset(X, y, **options).encoding


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes()])
def test_numbers_gaps_categories_and_booleans(frame):
    encoding = encoding_of(frame(COLUMNS))
    names = ["size", "size=missing", "colour=blue", "colour=red", "wet=false", "wet=true"]
    assert [feature.name for feature in encoding.features] == names
    spread = np.std([1, 2, 3, 2, 2])
    expected = [[-1 / spread, 0, 0, 1, 0, 1], [0, 0, 1, 0, 1, 0], [0, 1, 0, 1, 0, 1]]
    np.testing.assert_allclose(encoding.transform(frame(COLUMNS))[:3], expected, atol=1e-12)


def test_an_unseen_category_is_the_average_of_the_seen_and_is_flagged():
    encoding = encoding_of(pd.DataFrame(COLUMNS))
    new = pd.DataFrame({"WET": [1, 0, 0], "Colour ": ["green", "RED", None], "size": [2, 9, None], "other": 0})
    np.testing.assert_allclose(
        encoding.transform(new)[:, 2:], [[1 / 3, 2 / 3, 0, 1], [0, 1, 1, 0], [1 / 3, 2 / 3, 1, 0]]
    )
    assert encoding.outside(encoding.read(new)).tolist() == [[0, 1, 0], [1, 0, 0], [0, 1, 0]]


def test_dates_are_days_whatever_their_type():
    days = pd.date_range("2024-01-01", periods=6)
    forms = [days, days.strftime("%Y-%m-%d"), days.date, days.tz_localize("UTC").tz_convert("Asia/Tokyo")]
    for frame in [*(pd.DataFrame({"day": form}) for form in forms), pl.DataFrame({"day": list(days.date)})]:
        (feature,) = encoding_of(frame).features
        assert (feature.kind, feature.low, feature.high) == ("date", 19723, 19728)


def test_useless_columns_are_left_out_aloud():
    extra = {"Sample ID": range(6), "note": list("abcdef"), "one": 1, "void": np.nan, "count": [5, 3, 9, 1, 7, 2]}
    frame = pd.DataFrame(COLUMNS | extra)
    with pytest.warns(gf.GenofuzzWarning, match="'Sample ID' .an identifier.*'note'.*'one' .constant.*'void' .empty"):
        assert list(encoding_of(frame).inputs) == [*COLUMNS, "count"]
    assert list(encoding_of(frame[["note", "Sample ID"]], keep=["note", "sample id"]).inputs) == ["note", "Sample ID"]


@pytest.mark.parametrize("slip", ["Red", "red.", "ｒｅｄ"])
def test_a_slip_in_a_category_joins_it_aloud(slip):
    frame = pd.DataFrame({"colour": [slip, *COLUMNS["colour"][1:]]})
    with pytest.warns(gf.GenofuzzWarning, match=f"'{slip}' is read as 'red'"):
        assert encoding_of(frame).transform(frame)[0].tolist() == [0, 1]


def test_numbers_among_words_become_categories_aloud():
    with pytest.warns(gf.GenofuzzWarning, match="mostly words such as '<1'"):
        encoding_of({"lead": ["<1", "<1", "<1", "<1", "2", "3"]})


def test_genotypes_stay_apart():
    assert len(encoding_of(pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 2})).features) == 3


def test_missing_targets_are_counted():
    with pytest.warns(gf.GenofuzzWarning, match=r"Left out 2 of 6 rows, which have no 'y' \(row 1, 4\)"):
        assert len(gf.make_dataset(Y[:, None], [0, np.nan, 2, 3, None, 5])) == 4


def test_weights_are_repeats_and_neither_order_nor_units_matter():
    rng = np.random.default_rng(0)
    X, y, weight = rng.normal(size=(40, 3)), rng.normal(size=40), rng.integers(0, 4, 40)
    rows = rng.permutation(np.repeat(np.arange(40), weight))
    weighted, repeated = gf.make_dataset(X, y, weight), gf.make_dataset(X[rows] * 1000 + 5, y[rows] / 7)
    for name in ("X", "y", "weight"):
        np.testing.assert_array_equal(getattr(weighted, name), getattr(repeated, name))


def test_a_gross_target_does_not_set_the_scale():
    y = np.random.default_rng(0).normal(size=200)
    assert encoding_of(y[:, None], np.r_[1e9, y[1:]]).target.scale == pytest.approx(y.std(), rel=0.02)


def test_a_target_that_is_mostly_zero_keeps_its_scale():
    y = np.r_[np.zeros(895), np.random.default_rng(0).exponential(size=105)]
    assert encoding_of(np.arange(1000.0)[:, None], y).target.scale == pytest.approx(y.std(), rel=0.3)


@pytest.mark.parametrize(
    ("X", "y", "weight", "message"),
    [
        (Y, Y, None, "reshape"),
        (Y[:, None], None, None, "y is missing"),
        ({"a": Y % 2, "y": Y}, Y, None, "'y' is among the inputs"),
        (Y[:, None], Y[:5], None, "one value for each of the 6 rows"),
        ([[1, 2], [3]], [1, 2], None, "differ in length"),
        (np.r_[Y[:5], np.inf][:, None], Y, None, "Row 5, column 'x0': infinity"),
        (Y[:, None], list("abcdef"), None, "Row 0, column 'y': 'a' is not a number"),
        (Y[:, None], Y * np.nan, None, "nothing to learn from"),
        (Y[:, None], Y, -Y, "Row 1, .*a weight must be"),
        (pd.DataFrame({"note": list("abcdef")}), Y, None, "no column that can serve.*'note' is free text"),
        (pd.DataFrame([[1, 2]] * 6, columns=["a", "a"]), Y, None, "Two columns are named 'a'"),
    ],
)
def test_bad_input(X, y, weight, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        gf.make_dataset(X, y, weight)


def test_a_value_far_from_the_rest_is_named():
    with pytest.warns(gf.GenofuzzWarning, match="Row 20, column 'depth': -9999 is far"):
        gf.make_dataset({"depth": [*range(20), -9999]}, np.arange(21.0))


def test_a_lazy_frame_is_refused():
    polars = pytest.importorskip("polars")
    with pytest.raises(gf.GenofuzzError, match="collect"):
        gf.make_dataset(polars.LazyFrame({"a": [1, 2, 4]}), [1, 2, 3])


def test_a_damaged_encoding_does_not_load():
    encoding = gf.make_dataset({"a": [1, 2, 4]}, [1, 2, 3]).encoding
    state = encoding.state()
    for damage in ({"weight_unit": 0}, {"features": [state["features"][0] | {"level": 0}]}):
        with pytest.raises(ValueError, match=r"weight|level"):
            type(encoding).load(state | damage)


def test_categories_past_the_hundredth_are_pooled_with_a_warning():
    with pytest.warns(gf.GenofuzzWarning, match=r"120 categories\. The 20 rarest"):
        data = gf.make_dataset({"zip": [f"zip{k % 120}" for k in range(600)]}, np.arange(600.0))
    assert data.X.shape[1] == 100
