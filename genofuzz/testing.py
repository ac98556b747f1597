"""Contract tests for plugins. Call them from your own tests: each raises an AssertionError that says what to mend."""

from __future__ import annotations

import runpy
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

import genofuzz as gf
from genofuzz.learning.fitting import Grammar, learner_schema

__all__ = ["check_fitness", "check_learner"]

_SEARCH = {"population": 16, "generations": 3}


def check_fitness(grammar: Grammar, fitness: Callable[..., Any], **settings: Any) -> None:
    """Check that a fitness scores the grammar's trees, depends on nothing but the tree, and can be sent to workers.

    Args:
        grammar: a path, a bundled name or a schema.
        fitness: as for `evolve`.
        **settings: for the short searches that this runs, such as `max_size`.
    """
    schema = grammar if isinstance(grammar, gf.Schema) else gf.load_grammar(grammar)
    settings = {**_SEARCH, "seed": 0, "on_error": "raise", "cache": False, **settings}
    with _blamed("The fitness must score every tree of the grammar, and a tree that it improves must be valid"):
        # Ramped trees include the smallest, which a fitness most often forgets.
        gf.evolve(schema, fitness, **{**settings, "population": 60, "generations": 0, "init": "ramped"})
        first = gf.evolve(schema, fitness, **settings)
    with _blamed("The fitness must survive cloudpickle, which carries it to workers"):
        copy = cloudpickle.loads(cloudpickle.dumps(fitness))
    for again in (fitness, copy):
        second = gf.evolve(schema, again, **settings)
        _require(
            _outcome(second) == _outcome(first),
            "Two searches with one seed differ. A score must depend on the tree alone: keep no state between calls, "
            "and draw random numbers only from the global `random` or `numpy.random`, which are seeded for each tree.",
        )


def check_learner(learner: gf.Learner[Any], X: Any = None, y: Any = None, **settings: Any) -> None:
    """Check that a learner's fitness keeps its contract, and that its model learns, saves, explains and exports.

    What a predictor does not implement, such as `steps`, is not checked.

    Args:
        learner: an instance, with its options set.
        X: the inputs, by default 120 rows of three columns x0, x1 and x2 on unlike scales.
        y: the target, by default one that rises with x0 and bends in x1.
        **settings: for the short searches that this runs.
    """
    if X is None:
        X, y = _table()
    data, settings = gf.make_dataset(X, y), {**_SEARCH, "seed": 0, **settings}
    schema, fitness, search = (
        learner_schema(learner, data),
        learner.fitness(data),
        {**learner.settings(data), **settings},
    )
    check_fitness(schema, fitness, **search)
    _check_predictions(learner.predictor(fitness, gf.evolve(schema, fitness, **search)), data)
    model = gf.fit(learner, data, **settings)
    predicted = model.predict(X)
    rules = [str(rule) for rule in model.rules_]
    _require(all(rule.strip() and " object at 0x" not in rule for rule in rules), "`str` of each rule must be words.")
    _require(np.array_equal(gf.fit(learner, data, **settings).predict(X), predicted), "Two fits with one seed differ.")

    with tempfile.TemporaryDirectory() as folder:
        for keep_rows in (False, True):
            with _blamed("`state` must give finite JSON values, from which `load` builds the predictor"):
                model.save(Path(folder, "model.json"), keep_rows)
                loaded = gf.load_model(folder, type(learner))
            _require(np.array_equal(loaded.predict(X), predicted), "A loaded model must predict as the saved one did.")
            _require(list(map(str, loaded.rules_)) == rules, "A loaded model must have the saved one's rules.")
        if _implements(model, "steps"):
            Path(folder, "exported.py").write_text(model.export("python"), encoding="utf-8")
            exported = runpy.run_path(str(Path(folder, "exported.py")))["predict"]
            rows = zip(*(column.cells.tolist() for column in model.encoding.table(X).columns.values()), strict=True)
            _require(_close(np.array([*map(exported, rows)]), predicted), "`steps` must compute what `predict` does.")
    if _implements(model, "explain"):
        strength, added = model.predictor.explain(data.X)
        _require(strength.shape == added.shape == (len(data), len(rules)), "`explain` must give a column a rule.")
        total = data.encoding.target.decode(model.predictor.predict(data.X))
        _require(_close(added.sum(axis=1), total), "What `explain` says the rules add must sum to the prediction.")
    with _blamed("The report must be able to show `sections`"):
        model.report()


def _check_predictions(predictor: gf.Predictor, data: gf.Dataset) -> None:
    X = data.X.copy()
    predicted = predictor.predict(X)
    _require(np.shape(predicted) == (len(X),), "`predict` must give one number a row.")
    _require(np.array_equal(X, data.X), "`predict` must not change its argument.")
    _require(np.isfinite([predicted, predictor.predict(X * 1000)]).all(), "`predict` must be finite, even far out.")
    alone = np.concatenate([predictor.predict(X[i : i + 1]) for i in range(min(len(X), 10))])
    _require(_close(alone, predicted[:10]), "A row's prediction must not depend on the other rows.")
    _require(
        np.mean((predicted - data.y) ** 2) < np.var(data.y),
        "The model is no better than the mean on its training rows. `predict` must give the scaled target.",
    )


def _table() -> tuple[gf.Array, gf.Array]:
    rng = np.random.default_rng(0)
    unit = rng.uniform(-1, 1, (120, 3))
    return unit * [1, 0.01, 500] + [0, 0.02, 2000], 50 + 10 * unit[:, 0] + 5 * unit[:, 1] ** 2 + rng.normal(0, 0.5, 120)


def _outcome(result: gf.Result) -> object:
    return result.population, repr([(record["score"], record["mean"]) for record in result.history])


def _implements(model: gf.Model, method: str) -> bool:
    return getattr(type(model.predictor), method) is not getattr(gf.Predictor, method)


def _close(a: gf.Array, b: gf.Array) -> bool:
    return bool(np.allclose(a, b, rtol=1e-9, atol=1e-9 * np.abs(b).max()))


def _require(holds: Any, message: str) -> None:
    if not holds:
        raise AssertionError(message)


@contextmanager
def _blamed(rule: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{rule}, but: {error}") from error
