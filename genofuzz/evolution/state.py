"""A run between two generations: all that the next one depends on, and its form in a checkpoint."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from genofuzz.evolution.result import Result
from genofuzz.evolution.selection import Individual, Logbook, Selection
from genofuzz.genotype.collector import collector_paused
from genofuzz.genotype.node import flatten, unflatten
from genofuzz.genotype.validation import validate
from genofuzz.grammar.schema import Schema


@dataclass(frozen=True)
class State:
    """There is no random state here: each generation's is made from the seed and its number."""

    population: list[Individual]
    front: list[Individual]
    best: Individual
    history: list[dict[str, Any]]
    """Shared with later states, which add to it."""
    generation: int
    seconds: float

    @property
    def record(self) -> dict[str, Any]:
        return self.history[self.generation]

    def result(self, schema: Schema, seed: int, stopped: str | None) -> Result:
        history = Logbook()
        history += map(dict, self.history[: self.generation + 1])
        front = self.front if isinstance(self.best.score, tuple) else [self.best]
        trees = [individual.tree for individual in self.population]
        pairs = [(individual.tree, individual.score) for individual in front]
        return Result(self.best.tree, self.best.score, pairs, trees, history, schema, seed, stopped)

    @collector_paused()
    def document(self) -> dict[str, Any]:
        return {
            "population": [_document(individual) for individual in self.population],
            "front": [self.population.index(individual) for individual in self.front],
            "best": _document(self.best),
            "history": self.history[: self.generation + 1],
            "seconds": self.seconds,
        }

    @classmethod
    @collector_paused()
    def load(cls, document: Mapping[str, Any], schema: Schema) -> State:
        population = [_individual(entry, schema) for entry in document["population"]]
        history = [{name: _score(value) for name, value in record.items()} for record in document["history"]]
        front, best = [population[index] for index in document["front"]], _individual(document["best"], schema)
        return cls(population, front, best, history, len(history) - 1, float(document["seconds"]))


def advance(state: State | None, children: list[Individual], selection: Selection, seconds: float) -> State:
    """The state once a generation's children are scored."""
    population = selection.survivors(state.population if state else [], children)
    front = selection.front(population)
    leader = front[0] if front else population[0]
    if state is None:
        history, generation, best, before = [], 0, leader, {"evaluations": 0, "stalled": -1}
        improved = False
    else:
        history, generation, before = state.history, state.generation + 1, state.record
        best = leader if selection.merit(leader.score) >= selection.merit(state.best.score) else state.best
        known = state.front if len(selection.weights) > 1 else [state.best]
        new = {individual.score for individual in front} - {individual.score for individual in known}
        improved = any(not any(selection.reaches(old.score, score) for old in known) for score in new)
    history[generation:] = [
        {
            "generation": generation,
            "score": leader.score,
            "mean": _mean([individual.score for individual in population if individual.score == individual.score]),
            "size": sum([individual.tree.size for individual in population]) / len(population),
            "evaluations": before["evaluations"] + len(children),
            "failed": sum([individual.score != individual.score for individual in children]),
            "stalled": 0 if improved else before["stalled"] + 1,
        }
    ]
    return State(population, front, best, history, generation, seconds)


def _mean(scores: list[Any]) -> Any:
    """Of the finite scores, for each objective."""
    if scores and isinstance(scores[0], tuple):
        return tuple(_mean(list(objective)) for objective in zip(*scores, strict=True))
    finite = list(filter(math.isfinite, scores))
    return sum(finite) / len(finite) if finite else math.nan


def _document(individual: Individual) -> list[Any]:
    return [flatten(individual.tree), individual.score, None if individual.cases is None else individual.cases.tolist()]


def _individual(entry: list[Any], schema: Schema) -> Individual:
    flat, score, cases = entry
    return Individual(validate(schema, unflatten(schema, flat)), _score(score), cases and np.array(cases, dtype=float))


def _score(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
