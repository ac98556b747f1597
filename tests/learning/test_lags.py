import numpy as np
import pandas as pd
import pytest

import genofuzz as gf
from learning.terms import fit


@pytest.fixture(scope="module")
def tank():
    flow, level = np.random.default_rng(0).normal(size=80), np.zeros(80)
    for n in range(2, 80):
        level[n] = 0.7 * level[n - 1] + flow[n - 2]
    return pd.DataFrame({"day": pd.date_range("2024-01-01", periods=80), "flow": flow, "level": level})


@pytest.fixture(scope="module")
def model(tank):
    return fit(*gf.lagged(tank, 2), generations=20)


def test_lags_are_shifts(tank):
    X, y = gf.lagged(tank, {"level": 2, "flow": [1, 3]})
    shifts = [("level", 1), ("level", 2), ("flow", 1), ("flow", 3)]
    expected = pd.DataFrame({f"{name}_lag{step}": tank[name].shift(step) for name, step in shifts})[3:]
    pd.testing.assert_frame_equal(X, expected, check_index_type=False)
    assert y.tolist() == tank["level"][3:].tolist()


def test_other_columns_stay_and_counters_do_not(tank):
    X, _ = gf.lagged(tank.assign(year=range(1900, 1980)), 1, target="level")
    assert list(X) == ["flow", "level_lag1", "flow_lag1"]


def test_a_bare_series():
    series = np.sin(np.arange(40.0))
    X, y = gf.lagged(series, 2)
    assert X.to_numpy()[0].tolist() == [series[1], series[0]]
    model = fit(X, y)
    np.testing.assert_allclose(model.predict(series)[2:], y, atol=1e-6)
    np.testing.assert_allclose(model.predict(X.to_numpy()), y, atol=1e-6)


def test_the_last_rows_are_held_out(model):
    assert model.training.held_out.rows.tolist() == list(range(65, 80))
    assert "the last 15 rows" in str(model)


def test_predict_rebuilds_the_lags(model, tank):
    predicted = model.predict(tank)
    assert np.isnan(predicted[:2]).all()
    np.testing.assert_array_equal(predicted[2:], model.predict(gf.lagged(tank, 2)[0]))
    assert model.explain(tank).strength.shape[0] == len(model.outside(tank)) == 80


def test_empty_targets_are_forecast_from_earlier_forecasts(model, tank):
    future = tank.assign(level=tank["level"].where(tank.index < 70))
    np.testing.assert_allclose(model.predict(future)[70:], tank["level"][70:], atol=1e-6)


def test_refusals(model, tank):
    for call, message in [
        (lambda: gf.lagged(tank[::-1], 2), "earliest first"),
        (lambda: model.predict(tank[::-1]), "earliest first"),
        (lambda: gf.lagged(tank, {"level": [0, 1]}), "the target itself"),
        (lambda: gf.lagged(tank, 80), "from 1 to 79"),
        (lambda: gf.lagged(tank, -1), "whole numbers"),
        (lambda: gf.lagged(tank, {"flows": 1}), "Did you mean 'flow'"),
        (lambda: model.predict(tank[:2]), "needs at least 3"),
    ]:
        with pytest.raises(gf.GenofuzzError, match=message):
            call()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", ["D", "B", "h", "W-MON", "MS", "YS"])
def test_dates_must_be_one_step_apart(tank, step):
    table = tank.assign(day=pd.date_range("2024-01-01", periods=80, freq=step))
    gf.lagged(table, 2)
    with pytest.warns(gf.GenofuzzWarning, match="Row 31, column 'day': dates are missing"):
        gf.lagged(table.drop(index=30), 2)
    with pytest.raises(gf.GenofuzzError, match="column 'day': this date repeats"):
        gf.lagged(table.loc[table.index.repeat(2)], 2)
