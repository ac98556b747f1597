"""From a learner and a table to a model: a search that is tested on held-out rows, then carried on with all rows."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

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
from genofuzz.learning.validation import Validation, ridge
from genofuzz.plugins import load_learner

Grammar: TypeAlias = Schema | str | PathLike[str]

HELD_OUT_SEARCH, FINAL_SEARCH = "search-held-out", "search-final"
MIN_ROWS_TO_HOLD_OUT = 10
MAX_ROWS_TO_SPLIT = 100_000
"""More rows would slow the first search, and hardly change what it tells."""
ENOUGH_HELD_OUT = 19
"""With fewer residuals an interval's width is mostly luck, so a small table has more fifths held out, in turn."""
EXTRA_EFFORT, FINAL_EFFORT = 0.2, 0.5
"""The generations of the searches for those further fifths, and of the last search, as shares of the first's."""


def fit(
    learner: Learner[Any] | type[Learner[Any]] | str,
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
    on from its best trees with all rows, for half as many generations.

    Args:
        learner: such as `TSKLearner()`; or its class or plugin name, for the default options.
        X: an array, or a pandas or polars frame; or a `Dataset`, which holds its own target and weights.
        y: the target. Rows where it is missing are left out.
        sample_weight: whole numbers count as repeats of a row.
        grammar: a path, a bundled name or a schema, in place of the learner's own.
        params: the grammar's parameters. `inputs` is set from the data.
        ordered: whether the rows are a time series, whose last rows are then the ones held out.
        keep: columns to use even if they look like identifiers or free text.
        out: a folder for the checkpoints of both searches.
        **settings: as for `evolve`. The searches share `max_seconds` and `max_evaluations`.

    Example:
        >>> model = fit(TSKLearner(), table.drop(columns="mpg"), table["mpg"], seed=0)
        >>> model.validation.model.rmse
    """
    learner = load_learner(learner) if isinstance(learner, str) else learner
    learner = learner() if isinstance(learner, type) else learner
    data = X if isinstance(X, Dataset) else make_dataset(X, y, sample_weight, ordered=ordered, keep=keep)
    schema = learner_schema(learner, data, grammar, params)

    settings = {name: value for name, value in settings.items() if value is not None}
    generations = Settings.of({**learner.settings(data), **settings, "out": out}).generations
    folds = _folds(data)
    whole = 1 + EXTRA_EFFORT * len(folds[1:]) + FINAL_EFFORT if folds else 1

    def search(rows: Dataset, effort: float, folder: str | None, **changes: Any) -> tuple[Predictor, Result]:
        given = {**learner.settings(rows), **settings, **_budgets(settings, effort / whole), **changes}
        given["generations"] = math.ceil(generations * effort)
        if out is not None and folder:
            given |= {"out": Path(out) / folder, "data": (data.X, data.y, data.weight)}
        else:
            given["resume"] = False
        fitness = learner.fitness(rows)
        result = evolve(schema, fitness, **given)
        with warnings.catch_warnings():
            if rows is not data:
                # What a learner says of a model matters only for the one that the user gets.
                warnings.simplefilter("ignore", GenofuzzWarning)
            return learner.predictor(fitness, result), result

    if not folds:
        predictor, result = search(data, 1, FINAL_SEARCH)
        return Model(learner.name, data.encoding, predictor, None, Training(data, (result,)))

    trials = [search(folds[0][0], 1, HELD_OUT_SEARCH)]
    first = trials[0][1]
    while len(trials) < len(folds) and trials[-1][1].stopped != "interrupted":
        trials.append(search(folds[len(trials)][0], EXTRA_EFFORT, None, seed=first.seed))
    # The better half leaves room for the seeds that all rows suggest.
    start = {"initial": first.population[: (len(first.population) + 1) // 2], "seed": first.seed}
    if trials[-1][1].stopped == "interrupted":
        # A checkpoint of this stopgap would be in the way of a resume.
        predictor, final = search(data, 0, None, **start)
        final = replace(final, stopped="interrupted")
    else:
        predictor, final = search(data, FINAL_EFFORT, FINAL_SEARCH, **start)

    tested = list(zip(trials, folds, strict=False))[::-1]
    predicted = np.concatenate([predict_scaled(trial, test) for (trial, _), (_, test) in tested])
    baseline = np.concatenate([ridge(train, test.X) for _, (train, test) in tested])
    held_out = data.take(slice(-len(predicted), None))
    training = Training(data, (first, final), held_out, predicted)
    validation = Validation.of(predicted, predict_scaled(predictor, held_out), baseline, held_out)
    return Model(learner.name, data.encoding, predictor, validation, training)


def learner_schema(
    learner: Learner[Any], data: Dataset, grammar: Grammar | None = None, params: Mapping[str, Any] | None = None
) -> Schema:
    """The search space for this learner and this many inputs."""
    if isinstance(grammar, Schema):
        if params:
            raise GenofuzzError("A schema's parameters are fixed. Pass them to load_grammar, or pass the file here.")
        return grammar
    return load_grammar(
        grammar or learner.grammar, {**dict.fromkeys(DATA_PARAMETERS, data.X.shape[1]), **(params or {})}
    )


def _folds(data: Dataset) -> list[tuple[Dataset, Dataset]]:
    """Training and test rows, with fifths held out from the end. Unless they are a series, the rows are shuffled."""
    if len(data) < MIN_ROWS_TO_HOLD_OUT:
        return []
    data = data.take(slice(-MAX_ROWS_TO_SPLIT, None))
    fifth = len(data) // 5
    count = 1 if data.ordered else min(5, math.ceil(ENOUGH_HELD_OUT / fifth))
    spans = [(len(data) - (k + 1) * fifth, len(data) - k * fifth) for k in range(count)]
    return [(data.take(np.r_[:start, end : len(data)]), data.take(slice(start, end))) for start, end in spans]


def _budgets(settings: Mapping[str, Any], share: float) -> dict[str, Any]:
    budgets = {}
    if seconds := settings.get("max_seconds"):
        budgets["max_seconds"] = max(seconds * share, 1e-3)
    if evaluations := settings.get("max_evaluations"):
        budgets["max_evaluations"] = max(1, round(evaluations * share))
    return budgets
