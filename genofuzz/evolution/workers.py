"""Scoring trees on any `concurrent.futures.Executor`: local processes, a Dask cluster, or the user's own."""

from __future__ import annotations

import math
import os
import pickle
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from functools import partial
from typing import Any

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.evolution import user_code
from genofuzz.evolution.local import LocalPool, TimedOut
from genofuzz.evolution.scores import Failure, Outcome, Score, Scorer, is_batch
from genofuzz.evolution.settings import Settings
from genofuzz.genotype.node import Flat, Node, flatten, unflatten

SHORTEST_TASK, LONGEST_TASK = 0.01, 2.0
"""Seconds. A shorter task is mostly overhead, and a longer one is too much to lose with a worker."""
_DEATHS = ("WorkerDied", "KilledWorker")

_scorers: dict[str, Scorer] = {}
"""In a worker: the fitness of each of the last few runs, so that it and its data travel only once."""


def _install(run: str, payload: bytes) -> None:
    try:
        scorer = pickle.loads(payload)
    except Exception as error:
        raise GenofuzzError(f"A worker could not load the fitness: {error!r}. Install there what it needs.") from None
    for old in list(_scorers)[:-3]:
        _remove(old)
    _scorers[run] = scorer


def _remove(run: str) -> None:
    _scorers.pop(run, None)


def _work(run: str, payload: bytes | None, flats: list[Flat], seeds: list[int]) -> tuple[list[Any], float] | None:
    """The outcomes and the seconds that they took, or None if this worker must be sent the fitness."""
    if run not in _scorers:
        if payload is None:
            return None
        _install(run, payload)
    scorer, start = _scorers[run], time.perf_counter()
    outcomes = scorer([unflatten(scorer.space, flat) for flat in flats], seeds)
    packed = [(o.value, o.tree and flatten(o.tree), o.cases) if isinstance(o, Score) else o for o in outcomes]
    return packed, time.perf_counter() - start


class Workers:
    """Stands in for a `Scorer`, and shares its work out."""

    def __init__(self, scorer: Scorer, settings: Settings) -> None:
        self.scorer, self.settings, self.run = scorer, settings, uuid.uuid4().hex
        try:
            self.payload = user_code.dumps(scorer, remote=settings.executor is not None)
        except Exception as error:
            raise GenofuzzError(
                f"The fitness cannot be sent to workers: {error}. Open files and connections inside it, not beside it."
            ) from None
        self.cost: float | None = None
        """Seconds for one tree."""
        given, install = settings.executor, partial(_install, self.run, self.payload)
        self.client = given if hasattr(given, "get_executor") else None
        self.executor: Executor
        self.close: Callable[[], object] = partial(_remove, self.run)
        if self.client:
            from genofuzz.evolution.cluster import settle

            self.executor = self.client.get_executor(pure=False)
            self.close = settle(self.client, f"genofuzz-{self.run}", install, self.close)
        elif given is None:
            self.executor = LocalPool(settings.jobs, install, settings.timeout)
            self.close = self.executor.shutdown
        elif hasattr(given, "submit"):
            self.executor = given
        else:
            raise GenofuzzError(f"executor must be a Dask client or a concurrent.futures.Executor, not {given!r}.")

    def __call__(self, trees: Sequence[Node], seeds: Sequence[int]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        width = self._width()
        lost = self._pass(trees, seeds, range(len(trees)), outcomes, width, singly=bool(self.settings.timeout))
        # A death may be chance, or another tree's fault. Blame a tree only once it has also died on its own.
        lost = self._pass(trees, seeds, lost, outcomes, width, singly=True)
        if not isinstance(self.executor, LocalPool):
            lost = self._pass(trees, seeds, lost, outcomes, 1, singly=True)
        outcomes.update(dict.fromkeys(lost, Failure("killed its worker process, by a crash or by using up memory.")))
        ordered = [outcomes.get(index) for index in range(len(trees))]
        if None in ordered:  # a failure ended the work early
            failed = next(outcome for outcome in ordered if isinstance(outcome, Failure))
            return [math.nan if outcome is None else outcome for outcome in ordered[: ordered.index(failed) + 1]]
        return [outcomes[index] for index in range(len(trees))]

    def _pass(
        self,
        trees: Sequence[Node],
        seeds: Sequence[int],
        indices: Sequence[int],
        outcomes: dict[int, Outcome],
        width: int,
        singly: bool,
    ) -> list[int]:
        """Fill in the outcomes at `indices`, and return those whose worker died."""
        waiting, lost, running = deque(indices), list[int](), dict[Future[Any], list[int]]()

        def submit(task: list[int], payload: Any) -> None:
            flats = [flatten(trees[index]) for index in task]
            running[self.executor.submit(_work, self.run, payload, flats, [seeds[i] for i in task])] = task

        try:
            while waiting or running:
                # A few tasks wait behind the running ones, so that no worker idles while we answer.
                while waiting and len(running) < width + math.ceil((width - 1) / 8):
                    size = 1 if singly else self._task_size(len(waiting), len(trees), width)
                    submit([waiting.popleft() for _ in range(min(size, len(waiting)))], None)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task = running.pop(future)
                    if type(future.exception()).__name__ in _DEATHS:
                        lost += task
                    elif isinstance(future.exception(), TimedOut):
                        outcomes[task[0]] = Failure(f"took longer than the timeout of {self.settings.timeout} s.")
                    elif future.result() is None:
                        submit(task, self.payload)
                    else:
                        outcomes.update(zip(task, self._unpack(*future.result()), strict=False))
                    if not self.scorer.keep_going and any(isinstance(outcomes.get(i), Failure) for i in task):
                        return []
        except BrokenExecutor as error:
            raise GenofuzzError(f"The executor broke: {error} With jobs=N, a dead worker is replaced.") from None
        except CancelledError:
            raise GenofuzzError(
                "The scheduler was lost, or cancelled our work. A run with a folder can resume."
            ) from None
        finally:
            for future in running:
                future.cancel()
        return sorted(lost)

    def _unpack(self, packed: list[Any], seconds: float) -> list[Outcome]:
        self.cost = (seconds / len(packed) + (self.cost or seconds / len(packed))) / 2
        space = self.scorer.space
        return [Score(p[0], p[1] and unflatten(space, p[1]), p[2]) if isinstance(p, tuple) else p for p in packed]

    def _task_size(self, waiting: int, total: int, width: int) -> int:
        """Large at first and small at the end, so that the workers finish together (guided self-scheduling)."""
        if is_batch(self.scorer.fitness):
            return math.ceil(total / width)
        if not self.cost:
            return 1
        size = min(max(waiting / (2 * width), SHORTEST_TASK / self.cost), LONGEST_TASK / self.cost, total / width)
        return max(1, round(size))

    def _width(self) -> int:
        """How many tasks can run at once."""
        if self.client:
            if not (threads := sum(self.client.nthreads().values())):
                warnings.warn("The Dask scheduler has no workers. Waiting for one.", GenofuzzWarning, stacklevel=2)
            return int(max(1, threads))
        if isinstance(self.executor, LocalPool):
            return self.executor.jobs
        known: int = getattr(self.executor, "_max_workers", os.cpu_count() or 1)
        return self.settings.jobs if self.settings.jobs > 1 else known
