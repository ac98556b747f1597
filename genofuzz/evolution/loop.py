"""The generation loop."""

from __future__ import annotations

import secrets
import time
import warnings
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from random import Random
from typing import Any

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.evolution import interrupts
from genofuzz.evolution.breeding import Breeder
from genofuzz.evolution.evaluation import Evaluator
from genofuzz.evolution.fingerprint import fingerprint
from genofuzz.evolution.folder import RunFolder
from genofuzz.evolution.result import Result
from genofuzz.evolution.scores import Fitness, global_random_state, restore_global_random
from genofuzz.evolution.selection import Selection
from genofuzz.evolution.settings import Settings, listed
from genofuzz.evolution.state import State, advance
from genofuzz.genotype.collector import collector_paused
from genofuzz.genotype.node import Node
from genofuzz.genotype.operators import Operators
from genofuzz.genotype.validation import validate
from genofuzz.grammar.schema import Schema
from genofuzz.plugins import load_fitness

QUICK_FITNESS = 1e-4
"""Seconds. A fitness this quick makes too little garbage in one generation to need the collector."""
COLLECTOR_REST = 0.5
"""Seconds for which `run` keeps the collector paused across the generations of such a fitness."""


def evolve(schema: Schema, fitness: Fitness | str, **settings: Any) -> Result:
    """Search a grammar's trees for the one with the least fitness, or with `maximize=True` the greatest.

    Args:
        schema: from `load_grammar` or `parse_grammar`.
        fitness: a function of a tree that returns a number, a tuple of objectives or a `Score`; or a plugin's name.
        settings: any field of `Settings`, and `preset="paper"`.

    Example:
        >>> digits = parse_grammar("<n> ::= <d><d>\\n<d> ::= GE_RANGE:10")
        >>> evolve(digits, lambda tree: abs(int(tree.text) - 42), seed=0).best.text
        '42'
    """
    with Evolution(schema, fitness, **settings) as evolution:
        return evolution.run()


class Evolution:
    """A run that goes a generation at a time: call `step`, or iterate over it. The arguments are `evolve`'s.

    Use it in a `with` block, which ends its workers and frees its folder.
    """

    def __init__(self, schema: Schema, fitness: Fitness | str, **settings: Any) -> None:
        if not isinstance(schema, Schema):
            raise GenofuzzError(f"Expected a schema from load_grammar or parse_grammar, not {schema!r:.80}.")
        self.schema, self.fitness = schema, load_fitness(fitness) if isinstance(fitness, str) else fitness
        if not callable(self.fitness) or isinstance(self.fitness, type):
            raise GenofuzzError(
                f"The fitness must be a function of a tree, or an instance with a __call__ method, not {fitness!r:.80}."
            )
        self.stopped: str | None = None
        self._state: State | None = None
        self._folder: RunFolder | None = None
        with ExitStack() as resources, _own_random():
            self._set_up(settings, resources)
            self.resources = resources.pop_all()
            """What `close` ends."""
        self._release = weakref.finalize(self, self.resources.close)

    def step(self) -> dict[str, Any]:
        """Make and score the next generation, and return its record."""
        start, state, settings = time.monotonic(), self._state, self.settings
        generation = state.generation + 1 if state else 0
        with _own_random(), collector_paused() as resume_collector:
            trees = self._next_trees(Random(f"{settings.seed}/{generation}"))
            if not self._quick():
                resume_collector()
            children = self._evaluate(trees, generation)
            interrupts.check()
            seconds = (state.seconds if state else 0) + time.monotonic() - start
            self._state = state = advance(state, children, self._selection, seconds)
        self.stopped = self._reason_to_stop()
        if [callback for callback in listed(settings.callbacks) if _asks_to_stop(callback(self))]:
            self.stopped = self.stopped or "callback"
        self._save()
        return dict(state.record)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while not self.stopped:
            yield self.step()

    def run(self) -> Result:
        """Go on until a stopping rule holds. Ctrl-C and SIGTERM stop it too, at its last whole generation."""
        try:
            with interrupts.remembered():
                for _ in self:
                    until = time.monotonic() + COLLECTOR_REST
                    with collector_paused():
                        while not self.stopped and self._quick() and time.monotonic() < until:
                            self.step()
        except KeyboardInterrupt:
            if self._state is None or self._state.best.failed:
                raise
            self.stopped = "interrupted"
        result, limits = self.result, self.operators
        deep, large = result.best.depth >= limits.max_depth, result.best.size >= 0.98 * limits.max_size
        if (deep or large) and limits.provisional:
            message = (
                f"The best tree is at the default limit on {'depth' if deep else 'size'}. Set max_size to go further."
            )
            warnings.warn(message, GenofuzzWarning, stacklevel=3)
        return result

    @property
    def record(self) -> dict[str, Any]:
        """The last generation's record."""
        return self._current().record

    @property
    def result(self) -> Result:
        """The run so far."""
        state = self._current()
        if state.best.failed and self.stopped:
            cause = next(iter(self._evaluate.first_errors.values()), None)
            raise GenofuzzError(
                f"All {state.record['evaluations']:,} evaluations failed or scored NaN, so there is no result."
                + (f" The first failure: {cause}" if cause else " Try the fitness on a tree from schema.sample().")
            ) from cause
        return state.result(self.schema, self.settings.seed or 0, self.stopped)

    def close(self) -> None:
        try:
            if self._folder and self._state and self._release.alive:
                self._folder.save(self._state, self.settings, self.stopped or "interrupted")
        finally:
            self._release()

    def __enter__(self) -> Evolution:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _set_up(self, given: dict[str, Any], resources: ExitStack) -> None:
        settings, schema, fitness = Settings.of(given), self.schema, self.fitness
        if hasattr(fitness, "prepare"):
            fitness.prepare(schema)
        found = None
        if settings.out is not None:
            marks = {"fitness": fingerprint(fitness), "data": fingerprint(settings.data)}
            self._folder = RunFolder(settings.out, schema, marks, settings.resume)
            resources.callback(self._folder.close)
            found = self._folder.found
            settings = Settings.of(given, found and found["settings"])
        self.settings = settings = replace(
            settings, seed=secrets.randbelow(2**31) if settings.seed is None else settings.seed
        )
        starts = [schema.parse(t) if isinstance(t, str) else validate(schema, t) for t in listed(settings.initial)]
        state = State.load(found["state"], schema) if found else None
        admitted = [*starts, *(individual.tree for individual in (state.population if state else ()))]
        self.operators = Operators(schema, settings.max_size, settings.max_depth, settings.integer_rate, admitted)
        seeds = fitness.seeds(schema) if hasattr(fitness, "seeds") and not found else []
        self._starts = [*starts, *filter(self.operators.fits, (validate(schema, tree) for tree in seeds))]
        self._selection, self._breeder = Selection(settings), Breeder(schema, fitness, self.operators, settings)
        self._evaluate = Evaluator(fitness, self.operators, settings)
        resources.callback(self._evaluate.close)
        if found and state:
            judged = [found["marks"]["fitness"], *(listed(found["settings"].get(name)) for name in _JUDGING)]
            same = judged == [marks["fitness"], *(listed(settings.stored().get(name)) for name in _JUDGING)]
            self._resume(state, rescore=not same or state.best.failed)

    def _resume(self, state: State, rescore: bool) -> None:
        if rescore:
            trees = [individual.tree for individual in state.population]
            trees += [state.best.tree] * (state.best.tree not in trees)
            fresh = advance(None, self._evaluate(trees, state.generation), self._selection, 0)
            if fresh.best.score != state.best.score:
                state.record.update({name: fresh.record[name] for name in ("score", "mean", "stalled")})
            state = replace(state, population=fresh.population, front=fresh.front, best=fresh.best)
        self._selection.learn_objectives(state.population)
        self._state = state
        self.stopped = self._reason_to_stop()

    def _next_trees(self, rng: Random) -> list[Node]:
        state, settings = self._state, self.settings
        wanted = self._selection.offspring() if state else settings.population
        if settings.max_evaluations and not self.stopped:
            wanted = min(wanted, settings.max_evaluations - (state.record["evaluations"] if state else 0))
        if state is None:
            return self.operators.population(wanted, rng, settings.init, self._starts)
        parents = [parent.tree for parent in self._selection.parents(state.population, wanted, rng)]
        return self._breeder.children(parents, [individual.tree for individual in state.population], rng)

    def _quick(self) -> bool:
        state = self._state
        return state is not None and state.seconds <= QUICK_FITNESS * state.record["evaluations"]

    def _reason_to_stop(self) -> str | None:
        state, settings = self._current(), self.settings
        target = settings.target
        rules = {
            "target": target is not None and any(self._selection.reaches(i.score, target) for i in state.front),
            "generations": state.generation >= settings.generations,
            "evaluations": settings.max_evaluations and state.record["evaluations"] >= settings.max_evaluations,
            "stall": settings.stall and state.record["stalled"] >= settings.stall,
            "time": settings.max_seconds and state.seconds >= settings.max_seconds,
        }
        return next((reason for reason, holds in rules.items() if holds), None)

    def _save(self) -> None:
        if self._folder:
            self._folder.save(self._current(), self.settings, self.stopped)

    def _current(self) -> State:
        if self._state is None:
            raise GenofuzzError("No generation has been made yet. Call step() first.")
        return self._state


_JUDGING = ("maximize", "selection")
"""The settings that, with the fitness, decide what a stored score means."""


def _asks_to_stop(answer: object) -> bool:
    return type(answer).__name__ == "bool" and bool(answer)  # Python's or NumPy's, but not the count that write() gives


@contextmanager
def _own_random() -> Iterator[None]:
    state = global_random_state()
    try:
        yield
    finally:
        restore_global_random(state)
