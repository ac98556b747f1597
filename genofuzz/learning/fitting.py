"""From a learner and a table to a model: a search that is tested on held-out rows, then carried on with all rows."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.evolution.loop import evolve
from genofuzz.evolution.result import Result
from genofuzz.evolution.settings import Settings
from genofuzz.grammar.loading import load_grammar
from genofuzz.grammar.schema import Schema
from genofuzz.grammar.syntax import DATA_PARAMETERS
from genofuzz.learning.dataset import Dataset, make_dataset
from genofuzz.learning.learner import Learner, Predictor
from genofuzz.learning.model import Model, Training, predict_scaled
from genofuzz.learning.validation import Validation

Grammar: TypeAlias = Schema | str | PathLike[str]

HELD_OUT_SEARCH, FINAL_SEARCH = "search-held-out", "search-final"
MIN_ROWS_TO_HOLD_OUT = 10
MAX_ROWS_TO_SPLIT = 100_000
"""More rows would slow the first search, and hardly change what it tells."""


def fit(
    learner: Learner[Any],
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    grammar: Grammar | None = None,
    params: Mapping[str, Any] | None = None,
    ordered: bool | None = None,
    keep: Collection[str] = (),
    out: str | PathLike[str] | None = None,
    **settings: Any,
) -> Model:
    """Evolve a model of `y`.

    The search runs on four fifths of the rows, and the rest give the held-out error and the intervals. It then goes
    on from the same population with all rows, for half as many generations.

    Args:
        learner: such as `TSKLearner()`.
        X: an array, or a pandas or polars frame; or a `Dataset`, which holds its own target and weights.
        y: the target. Rows where it is missing are left out.
        sample_weight: whole numbers count as repeats of a row.
        grammar: a path, a bundled name or a schema, in place of the learner's own.
        params: the grammar's parameters. `inputs` is set from the data.
        ordered: whether the rows are a time series, whose last rows are then the ones held out.
        keep: columns to use even if they look like identifiers or free text.
        out: a folder for the checkpoints of both searches.
        **settings: as for `evolve`. The two searches share `max_seconds` and `max_evaluations`.

    Example:
        >>> model = fit(TSKLearner(), table.drop(columns="mpg"), table["mpg"], seed=0)
        >>> model.validation.model.rmse
    """
    data = X if isinstance(X, Dataset) else make_dataset(X, y, sample_weight, ordered=ordered, keep=keep)
    schema = learner_schema(learner, data, grammar, params)

    settings = {name: value for name, value in settings.items() if value is not None}

    def search(rows: Dataset, name: str, given: Mapping[str, Any]) -> tuple[Predictor, Result]:
        fitness = learner.fitness(rows)
        folder = {} if out is None else {"out": Path(out) / name, "data": (data.X, data.y, data.weight)}
        result = evolve(schema, fitness, **{**learner.settings(rows), **folder, **given})
        with warnings.catch_warnings():
            if name == HELD_OUT_SEARCH:
                # What a learner says of a model matters only for the one that the user gets.
                warnings.simplefilter("ignore", GenofuzzWarning)
            return learner.predictor(fitness, result), result

    if len(data) < MIN_ROWS_TO_HOLD_OUT:
        predictor, result = search(data, FINAL_SEARCH, settings)
        return Model(learner.name, data.encoding, predictor, None, Training(data, (result,)))

    train, test = _split(data)
    predictor, first = search(train, HELD_OUT_SEARCH, {**settings, **_budgets(settings, 2 / 3)})
    predicted = predict_scaled(predictor, test)
    generations = Settings.of({**learner.settings(data), **settings, "out": out}).generations
    rest = {**settings, **_budgets(settings, 1 / 3), "initial": first.population, "seed": first.seed}
    rest["generations"] = (generations + 1) // 2
    if first.stopped == "interrupted":
        # A checkpoint of this stopgap would be in the way of a resume.
        rest |= {"generations": 0, "out": None, "resume": False}
    predictor, final = search(data, FINAL_SEARCH, rest)
    training = Training(data, (first, final), test, predicted)
    return Model(learner.name, data.encoding, predictor, Validation.of(predicted, train, test), training)


def learner_schema(
    learner: Learner[Any], data: Dataset, grammar: Grammar | None = None, params: Mapping[str, Any] | None = None
) -> Schema:
    """The search space for this learner and this many inputs."""
    if isinstance(grammar, Schema):
        if params:
            raise GenofuzzError("A schema's parameters are fixed. Pass them to load_grammar, or pass the file here.")
        return grammar
    return load_grammar(grammar or learner.grammar, {**dict.fromkeys(DATA_PARAMETERS, data.X.shape[1]), **(params or {})})


def _split(data: Dataset) -> tuple[Dataset, Dataset]:
    """The last fifth is a random fifth, unless the rows are a time series: see `Dataset`."""
    used = min(len(data), MAX_ROWS_TO_SPLIT)
    return data.take(slice(-used, -(used // 5))), data.take(slice(-(used // 5), None))


def _budgets(settings: Mapping[str, Any], share: float) -> dict[str, Any]:
    budgets = {}
    if seconds := settings.get("max_seconds"):
        budgets["max_seconds"] = seconds * share
    if evaluations := settings.get("max_evaluations"):
        budgets["max_evaluations"] = max(1, round(evaluations * share))
    return budgets
