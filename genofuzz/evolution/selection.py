"""Who survives and who breeds. This is the only module that imports DEAP."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base, tools

from genofuzz.errors import GenofuzzError
from genofuzz.evolution.lexicase import lexicase
from genofuzz.evolution.scores import Value
from genofuzz.evolution.settings import Settings, listed
from genofuzz.genotype.node import Node

Logbook: Any = tools.Logbook
Toolbox: Any = base.Toolbox
FAR = 1e300
"""Stands for infinity in crowding distances."""


class Objectives(base.Fitness):  # type: ignore[misc]
    """DEAP's fitness, with the weights on the instance: its `creator` writes globals."""

    def __init__(self, values: Sequence[float] = (), weights: Sequence[float] = ()) -> None:
        self.weights = tuple(weights)
        super().__init__(values)

    def __deepcopy__(self, memo: object) -> Objectives:
        return Objectives(self.values, self.weights)


class Individual:
    """A tree and its score, which is NaN if it has none. `rank` is higher for a better one."""

    __slots__ = ("cases", "fitness", "rank", "score", "tree")
    fitness: Objectives
    rank: Any

    def __init__(self, tree: Node, score: Value = math.nan, cases: Any = None) -> None:
        self.tree, self.score, self.cases = tree, score, cases

    @property
    def failed(self) -> bool:
        return self.score != self.score

    def __repr__(self) -> str:
        return f"<Individual {self.tree.text:.200}>"


class Selection:
    """Populations are kept best first: by score, or for several objectives by NSGA-II's fronts and crowding."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.weights: tuple[float, ...] = ()
        """1 for each objective to maximise and -1 for each other. Known once a tree has a score."""

    def offspring(self) -> int:
        """How many children a generation has."""
        population, elites = self.settings.population, self.settings.elites
        if len(self.weights) > 1 or self.settings.selection == "nsga2":
            return population
        return population - (min(max(1, population // 100), population - 1) if elites is None else elites)

    def survivors(self, old: list[Individual], children: list[Individual]) -> list[Individual]:
        self.learn_objectives(children + old[:1])
        size = self.settings.population
        if len(self.weights) > 1:
            return self._by_fronts(old + children)[:size]
        pool = children + (old if self.settings.selection == "nsga2" else old[: size - len(children)])
        weight, parsimony = self.weights[0] if self.weights else 0, self.settings.parsimony
        for individual in pool:
            score: Any = individual.score
            individual.rank = (weight * score, -parsimony * individual.tree.size) if score == score else (-math.inf,)
        best: list[Individual] = tools.selBest(pool, size, fit_attr="rank")
        return best

    def parents(self, population: list[Individual], count: int, rng: random.Random) -> list[Individual]:
        for rank, individual in enumerate(reversed(population)):
            individual.rank = rank
        method = self.settings.selection
        random.seed(rng.getrandbits(64))  # DEAP draws from the global generator, which the loop puts back
        if callable(method):
            for individual in population:  # so that DEAP's own selections work
                worst = [-FAR * weight for weight in self.weights]
                individual.fitness = Objectives(worst if individual.failed else listed(individual.score), self.weights)
            parents = list(method(list(population), count, rng))
            if len(parents) != count or not all(isinstance(parent, Individual) for parent in parents):
                raise GenofuzzError(f"A selection must return {count} of the individuals that it is given.")
            return parents
        scored = [individual for individual in population if not individual.failed] if method == "lexicase" else []
        if scored:
            picks = lexicase(
                [individual.cases for individual in scored], count, np.random.default_rng(rng.getrandbits(64))
            )
            return [scored[pick] for pick in picks]
        size = self.settings.tournament or (2 if len(self.weights) > 1 or method == "nsga2" else 7)
        chosen: list[Individual] = tools.selTournament(population, count, size, fit_attr="rank")
        return chosen

    def merit(self, score: Any) -> tuple[float, ...]:
        """The score with every objective turned so that higher is better. No score is the least of all."""
        return () if score != score else tuple(w * value for w, value in zip(self.weights, listed(score), strict=True))

    def reaches(self, score: Value, goal: Any) -> bool:
        """Whether the score is at least as good as the goal in every objective."""
        return score == score and all(a >= b for a, b in zip(self.merit(score), self.merit(goal), strict=False))

    def front(self, population: list[Individual]) -> list[Individual]:
        """One tree for each score that no other dominates, best first in the first objective."""
        if len(self.weights) < 2:
            return [individual for individual in population[:1] if not individual.failed]
        distinct = self._distinct(population)
        first = tools.sortLogNondominated(distinct, len(distinct))[0] if distinct else []
        return sorted(first, key=lambda individual: self.merit(individual.score), reverse=True)

    def _by_fronts(self, pool: list[Individual]) -> list[Individual]:
        distinct = self._distinct(pool)
        ordered: list[Individual] = []
        for front in tools.sortLogNondominated(distinct, self.settings.population) if distinct else []:
            tools.emo.assignCrowdingDist(front)
            ordered += sorted(front, key=lambda individual: individual.fitness.crowding_dist, reverse=True)
        placed = set(ordered)
        return ordered + sorted((other for other in pool if other not in placed), key=lambda other: other.failed)

    def _distinct(self, pool: list[Individual]) -> list[Individual]:
        """The smallest tree for each score. Its equals would crowd the rest of the front out."""
        by_score: dict[Any, Individual] = {}
        for individual in sorted(pool, key=lambda individual: individual.tree.size * self.settings.parsimony):
            if not individual.failed and by_score.setdefault(individual.score, individual) is individual:
                values = [min(max(value, -FAR), FAR) for value in listed(individual.score)]
                individual.fitness = Objectives(values, self.weights)
        return list(by_score.values())

    def learn_objectives(self, individuals: list[Individual]) -> None:
        counts = {len(i.score) if isinstance(i.score, tuple) else 1 for i in individuals if i.score == i.score}
        if not counts or counts == {len(self.weights)}:
            return
        if len(counts := counts | {len(self.weights)} - {0}) > 1:
            raise GenofuzzError(f"The fitness returned {min(counts)} and {max(counts)} objectives. Keep to one number.")
        (count,), directions = counts, listed(self.settings.maximize)
        if len(directions) not in (1, count):
            raise GenofuzzError(f"maximize has {len(directions)} values, but the fitness returns {count} objectives.")
        if self.settings.target is not None and len(listed(self.settings.target)) != count:
            raise GenofuzzError(f"target needs a value for each of the fitness's {count} objectives.")
        self.weights = tuple(1.0 if up else -1.0 for up in directions * (count // len(directions)))
