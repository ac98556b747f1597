import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import genofuzz as gf
from genofuzz.learning.validation import Validation
from learning.terms import TermsLearner, fit, parabola


class TermsRegressor(gf.Regressor):
    def _learner(self):
        return TermsLearner()


class Spy(TermsLearner):
    def __init__(self):
        self.seen = []

    def fitness(self, data):
        self.seen.append(set(data.rows))
        return super().fitness(data)


@pytest.fixture(scope="module")
def model():
    return fit(*parabola(500))


def test_the_error_is_measured_on_rows_that_the_search_has_not_seen_and_the_model_has():
    X, y = parabola(100)
    spy = Spy()
    model = gf.fit(spy, X, y, seed=0)
    held_out = model.training.held_out.rows
    assert spy.seen == [set(range(100)) - set(held_out), set(range(100))]
    assert model.validation.rows == 20
    predicted = model.encoding.target.decode(model.training.predicted)
    assert model.validation.model.rmse == pytest.approx(np.sqrt(np.mean((predicted - y[held_out]) ** 2)))


def test_a_small_table_has_several_fifths_held_out_in_turn():
    X, y = parabola(30, noise=0.01)
    spy = Spy()
    model = gf.fit(spy, X, y, seed=0, population=100)
    unseen = [set(range(30)) - seen for seen in spy.seen]
    assert [len(rows) for rows in unseen] == [6, 6, 6, 6, 0]
    assert set().union(*unseen) == set(model.training.held_out.rows)
    assert model.validation.rows == 24
    assert model.validation.model.rmse < 0.05


def test_a_repeated_row_is_never_on_both_sides():
    X, y = parabola(100)
    training = fit(np.tile(X, (3, 1)), np.tile(y, 3)).training
    assert (len(training.data), len(training.held_out)) == (100, 20)


def test_the_baseline_is_a_linear_fit(model):
    X, y = parabola(500)
    test = np.isin(np.arange(500), model.training.held_out.rows)
    line = LinearRegression().fit(X[~test], y[~test])
    assert model.validation.linear.r2 == pytest.approx(line.score(X[test], y[test]), abs=0.005)
    assert model.validation.model.rmse < 0.6 < 2 < model.validation.linear.rmse


@pytest.mark.parametrize("held_out", [3, 6, 20, 2000])
@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_intervals_cover_as_stated_however_few_rows_are_held_out(held_out, coverage):
    from scipy.stats import norm

    rng = np.random.default_rng(0)
    sizes = np.sort(abs(rng.normal(size=(1000, min(held_out, 999)))))
    margins = [Validation(held_out, False, None, None, tuple(row)).half_width(coverage) for row in sizes]
    assert np.mean(2 * norm.cdf(margins) - 1) == pytest.approx(coverage, abs=0.025)


def test_intervals_of_a_fit(model):
    X, y = parabola(5000, seed=1)
    low, high = model.predict_interval(X).T
    assert 0.85 < np.mean((low <= y) & (y <= high)) < 0.95
    with pytest.raises(gf.GenofuzzError, match=r"such as 0\.9"):
        model.predict_interval(X, 90)


def test_too_few_rows_to_hold_out_still_give_a_model():
    model = fit(*parabola(6))
    assert "too few rows" in str(model)
    with pytest.raises(gf.GenofuzzError, match="too few rows"):
        model.predict_interval(np.zeros((1, 3)))


@pytest.mark.parametrize("rows", [0, 1, 70_000])
def test_any_number_of_rows_as_an_array_or_a_frame(model, rows):
    X, _ = parabola(rows)
    expected = model.encoding.target.decode(model.predictor.predict(model.encoding.transform(X)))
    for table in (X, pd.DataFrame(X), pd.DataFrame(X, columns=["x0", "x1", "x2"]).iloc[:, ::-1]):
        np.testing.assert_allclose(model.predict(table), expected)
    np.testing.assert_allclose(model.explain(X).contribution.sum(axis=1), expected)
    assert model.outside(X).shape == (rows,)


def test_rows_outside_the_training_range_are_flagged(model):
    assert model.outside([[0, 0, 0], [0, 2.5, 0], [np.nan, 0, 0]]).tolist() == [False, True, True]
    assert not model.outside(parabola(500)[0]).any()


def test_the_two_searches_share_a_budget():
    model = fit(*parabola(50), generations=1000, max_evaluations=300)
    assert 250 <= sum(search.evaluations for search in model.training.searches) <= 340


def test_an_interrupted_fit_gives_a_model_and_resumes_to_the_same_end(tmp_path):
    X, y = parabola(60)
    calls = []

    def interrupt(*_):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt

    stopped = fit(X, y, out=tmp_path, callbacks=[interrupt])
    assert stopped.training.searches[0].stopped == "interrupted"
    assert np.isfinite(stopped.predict(X)).all()
    assert fit(X, y, out=tmp_path, resume=True).result.population == fit(X, y).result.population


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    check_estimator(TermsRegressor(population=10, generations=3))


def test_pipelines_searches_and_pickles():
    X, y = parabola(80)
    pipeline = make_pipeline(StandardScaler(), TermsRegressor(random_state=0))
    search = GridSearchCV(pipeline, {"termsregressor__generations": [0, 6]}, cv=2).fit(X, y)
    assert search.score(X, y) > 0.95
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_the_estimator_passes_on_the_models_parts():
    X, y = parabola(80)
    estimator = TermsRegressor(random_state=0)
    assert not hasattr(estimator, "rules_")
    assert not hasattr(estimator, "partial_fit")
    estimator.fit(pd.DataFrame(X, columns=list("abc")), y)
    assert estimator.feature_names_in_.tolist() == list("abc")
    assert "b^2" in estimator.rules_
    assert "b^2" in estimator._repr_mimebundle_()["text/html"]
    assert "def predict" in estimator.export("python")


def test_a_warm_start_begins_where_the_last_fit_ended():
    X, y = parabola(80)
    estimator = TermsRegressor(random_state=0, warm_start=True).fit(X, y)
    best = estimator.model_.result.score
    assert estimator.set_params(generations=0, random_state=1).fit(X, y).model_.result.score <= best
