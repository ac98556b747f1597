"""What a fitness may return, and calling it so that the outcome depends on nothing but the tree and the seed."""

from __future__ import annotations

import random
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any, cast

import numpy as np

from genofuzz.errors import GenofuzzError
from genofuzz.evolution import interrupts
from genofuzz.genotype.node import Node
from genofuzz.genotype.space import Space
from genofuzz.genotype.validation import validate

Fitness = Callable[[Any], Any]
Value = float | tuple[float, ...]

WATCHED_CALLS = 32
CHEAP_SECONDS = 5e-4
"""Seeding the global generators costs about 1% of a call this long."""


@dataclass(frozen=True)
class Score:
    """A fitness's answer, where a number is not enough.

    Attributes:
        value: a number, or a tuple of objectives.
        tree: an improved tree that earns this value, and takes the original's place.
        cases: an error for each case, lower being better, for lexicase selection.
    """

    value: Any
    tree: Node | None = None
    cases: Any = None


@dataclass(frozen=True)
class Failure:
    """An evaluation that raised, gave no score, ran out of time or killed its worker."""

    reason: str
    details: str = ""
    error: BaseException | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Failure, (self.reason, self.details)  # an exception may not survive pickling


class FitnessError(GenofuzzError):
    """The fitness failed on `tree`. The original exception is the cause, or from a worker its traceback is a note."""

    tree: Node
    details: str

    @classmethod
    def of(cls, tree: Node, failure: Failure) -> FitnessError:
        text = tree.text if len(tree.text) <= 2000 else tree.text[:2000] + "..."
        error = cls(f"The fitness {failure.reason}\nThe tree was: {text}")
        error.tree, error.details, error.__cause__ = tree, failure.details, failure.error
        if failure.details and not failure.error:
            error.add_note(f"\nIn the worker:\n{failure.details}")
        return error


Outcome = float | Score | Failure


def batch(function: Fitness) -> Fitness:
    """Mark a fitness that takes a list of trees and returns their scores. It is called once a generation."""
    marked: Any = function if isinstance(function, FunctionType) else partial(function)
    marked.takes_batch = True
    return cast(Fitness, marked)


def is_batch(fitness: Any) -> bool:
    """Whether it is a marked function or method, an object whose `__call__` is one, or a partial of those."""
    inner = isinstance(fitness, partial) and is_batch(fitness.func)
    return inner or hasattr(fitness, "takes_batch") or hasattr(type(fitness).__call__, "takes_batch")


def global_random_state() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state()


def restore_global_random(state: tuple[Any, Any]) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])


def _random_mark() -> tuple[Any, ...]:
    python, numpy = global_random_state()
    return python, numpy[1].tobytes(), numpy[2:]


def _seed_global_random(seed: int) -> None:
    random.seed(seed % 2**64)
    np.random.seed(seed % 2**32)


class Scorer:
    """Calls a fitness on trees, each time with the global generators seeded for that tree.

    Seeding costs more than a cheap fitness does. So one that is quick and has never drawn is called without, and
    if it draws after all, those trees are scored again: the outcomes are the same either way.
    """

    def __init__(self, fitness: Fitness, space: Space, keep_going: bool, case_sign: float) -> None:
        self.fitness, self.space, self.keep_going = fitness, space, keep_going
        self.case_sign = case_sign
        """Under lexicase selection, what turns a returned sequence into errors. Otherwise 0."""
        self._watched, self._draws, self._cheap = 0, False, False

    def __call__(self, trees: Sequence[Node], seeds: Sequence[int]) -> list[Outcome]:
        """The trees' outcomes. Unless `keep_going`, the list may end at a failure."""
        if is_batch(self.fitness):
            _seed_global_random(hash(tuple(seeds)))
            return self._call_batch(trees)
        outcomes: list[Outcome] = []
        start = time.perf_counter()
        for done, (tree, seed) in enumerate(zip(trees, seeds, strict=True)):
            if self._cheap and not self._draws and self._watched >= WATCHED_CALLS:
                mark, rest = _random_mark(), self._call_each(trees[done:])
                self._draws = mark != _random_mark()
                if not self._draws:
                    return outcomes + rest
            _seed_global_random(seed)
            watched = self._watched < WATCHED_CALLS and _random_mark()
            outcomes += self._call_each([tree])
            interrupts.check()
            if isinstance(outcomes[-1], Failure) and not self.keep_going:
                break
            if watched:
                self._draws |= watched != _random_mark()
                self._watched += 1
            self._cheap = time.perf_counter() - start < CHEAP_SECONDS * (done + 1)
        return outcomes

    def _call_each(self, trees: Sequence[Node]) -> list[Outcome]:
        fitness, outcomes = self.fitness, list[Outcome]()
        for tree in trees:
            try:
                answer = fitness(tree)
            except (Exception, SystemExit) as error:
                outcomes.append(_failure(error))
                if not self.keep_going:
                    break
            else:
                outcomes.append(answer if type(answer) is float else self._outcome(answer, tree))
        return outcomes

    def _call_batch(self, trees: Sequence[Node]) -> list[Outcome]:
        try:
            answers = self.fitness(list(trees))
        except (Exception, SystemExit) as error:
            if len(trees) == 1:
                return [_failure(error)]
            # Halve the list until the tree at fault is found.
            first = self._call_batch(trees[: len(trees) // 2])
            if isinstance(first[-1], Failure) and not self.keep_going:
                return first
            both = first + self._call_batch(trees[len(trees) // 2 :])
            return both if self.keep_going or isinstance(both[-1], Failure) else [_failure(error)]
        if not hasattr(answers, "__len__") or len(answers) != len(trees):
            raise GenofuzzError(f"A batch fitness must return a list with a score for each of its {len(trees)} trees.")
        return [self._outcome(answer, tree) for answer, tree in zip(answers, trees, strict=True)]

    def _outcome(self, answer: Any, tree: Node) -> Outcome:
        score = answer if isinstance(answer, Score) else Score(answer)
        value, cases, improved = _value(score.value), score.cases, score.tree
        if value is None:
            return Failure(
                f"returned no score: {score.value!r:.80}. "
                "It must return a number, a tuple of numbers or a Score; NaN marks a tree that has no score."
            )
        if self.case_sign and cases is None and isinstance(value, tuple):
            value, cases = sum(value) / len(value), self.case_sign * np.array(value)
        if improved is not None and improved != tree:
            try:
                improved = validate(self.space, improved)
            except GenofuzzError as error:
                raise GenofuzzError(
                    f"The fitness handed back a tree that the grammar does not allow. {error}"
                ) from None
        else:
            improved = None
        cases = np.array(cases, dtype=float).ravel() if self.case_sign and cases is not None else None
        return value if isinstance(value, float) and not improved and cases is None else Score(value, improved, cases)


def _value(value: Any) -> Value | None:
    try:
        if isinstance(value, np.ndarray):
            value = value.ravel().tolist()
        values = tuple(map(_number, value if isinstance(value, tuple | list) else [value]))
        return values if len(values) > 1 else values[0]
    except (TypeError, IndexError):
        return None


def _number(value: Any) -> float:
    if isinstance(value, str | bytes | complex):
        raise TypeError
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def _failure(error: BaseException) -> Failure:
    frames = error.__traceback__ and error.__traceback__.tb_next
    details = "".join(traceback.format_exception(type(error), error, frames))
    return Failure(f"raised {type(error).__name__}: {error}", details, error)
