"""What a run can be told, with the defaults and the checks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from typing import Any

from genofuzz.errors import GenofuzzError, suggest
from genofuzz.genotype.node import Node
from genofuzz.genotype.operators import INITS

MAX_POPULATION = 1_000_000
ENDLESS = 10**9
PRESETS: dict[str, dict[str, Any]] = {
    # The CRL paper's section 4.3. Its crossover probability is drawn at random, which comes to a half.
    "paper": {
        "population": 100,
        "generations": 50,
        "tournament": 7,
        "elites": 1,
        "crossover": 0.5,
        "mutation": 1.0,
        "integer_rate": 0.001,
    },
}
_ELSEWHERE = {"pop_size": "population", "ngen": "generations", "n_jobs": "jobs", "random_state": "seed"}
_LEAST = {"generations": 0, "elites": 0, "seed": 0, "jobs": -1}
_WHOLE = ("population", "tournament", "max_size", "max_depth", "max_evaluations", "stall", *_LEAST)
_CHOICES = {"init": INITS, "on_error": ("raise", "worst"), "selection": ("tournament", "nsga2", "lexicase")}
_OF_THIS_PROCESS = ("initial", "callbacks", "mutate", "cross", "jobs", "executor", "out", "resume", "data")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keyword arguments of `evolve` and `Evolution`."""

    population: int = 100
    generations: int = 50
    """How many follow the first, which is number 0. With `max_evaluations` or `max_seconds`, no limit by default."""
    seed: int | None = None
    """Fixes the result. Without one, a seed is drawn, and `Result.seed` tells it."""
    maximize: bool | Sequence[bool] = False
    """For all objectives, or for each."""

    selection: str | Callable[..., Sequence[Any]] = "tournament"
    """"tournament", "lexicase", "nsga2", or a function (individuals, count, rng) that picks the parents."""
    tournament: int | None = None
    """The tournament's size: 7, or 2 with several objectives."""
    elites: int | None = None
    """How many of the best pass on unchanged: 1% of the population, and at least one."""
    crossover: float = 0.7
    mutation: float = 0.2
    """The chance that a child is mutated. Unless it is 0, a child that repeats another tree is mutated too."""
    integer_rate: float | None = None
    """If given, a mutation moves every real, and changes each other variable with this chance."""
    mutate: Callable[..., Node | None] | None = None
    """A function (tree, rng) to use in place of the default mutation."""
    cross: Callable[..., Node | None] | None = None
    """A function (tree, donor, rng) to use in place of the default crossover."""

    init: str = "ptc2"
    initial: Sequence[Node | str] = ()
    """Trees, or their texts, to start from. Random ones fill the population."""
    max_size: int | None = None
    max_depth: int | None = None
    parsimony: bool = True
    """Whether the smaller of two trees wins when their scores are equal."""

    max_evaluations: int | None = None
    max_seconds: float | None = None
    """Checked between generations."""
    target: float | Sequence[float] | None = None
    """Stop once a tree is at least this good, in every objective."""
    stall: int | None = None
    """Stop after this many generations without improvement."""
    callbacks: Sequence[Callable[[Any], object]] = ()
    """Each is called with the `Evolution` after every generation, and stops it by returning True."""

    cache: bool = True
    """Turn it off for a noisy fitness."""
    on_error: str = "raise"
    """"raise" stops at a failing evaluation; "worst" scores it worst and counts it."""
    timeout: float | None = None
    """Seconds after which one evaluation is ended, and fails."""
    jobs: int = 1
    """Local worker processes, or -1 for one a core."""
    executor: Any = None
    """A Dask client or a `concurrent.futures.Executor` to evaluate on."""

    out: str | PathLike[str] | None = None
    """A folder for checkpoints and results."""
    resume: bool = False
    """Go on from the checkpoint in `out`, if there is one. Settings that are not given are the stored ones."""
    data: Any = None
    """What the fitness was made from. A resume is refused if it has changed."""

    @classmethod
    def of(cls, given: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Settings:
        """Settings from keyword arguments, over a preset, over stored ones. None stands for "not given"."""
        values = {name: value for name, value in given.items() if value is not None}
        known = [*(field.name for field in fields(cls)), "preset"]
        for name in given:
            if name not in known:
                raise GenofuzzError(f"There is no setting '{name}'. {suggest(_ELSEWHERE.get(name, name), known)}")
        preset = values.pop("preset", None)
        if preset is not None and preset not in PRESETS:
            raise GenofuzzError(f"There is no preset '{preset}'. {suggest(str(preset), PRESETS)}")
        budget = {"generations": ENDLESS} if values.keys() & {"max_evaluations", "max_seconds"} else {}
        return cls(**{**budget, **(stored or {}), **PRESETS.get(preset, {}), **values})

    def __post_init__(self) -> None:
        for name in _WHOLE:
            value, least = getattr(self, name), _LEAST.get(name, 1)
            if value is not None:
                self._need(
                    name, isinstance(value, Integral) and int(value) >= least, f"a whole number, {least} or more"
                )
                object.__setattr__(self, name, int(value))
        for name in ("crossover", "mutation", "integer_rate"):
            value = getattr(self, name)
            self._need(name, value is None or (isinstance(value, Real) and 0 <= float(value) <= 1), "from 0 to 1")
        for name in ("max_seconds", "timeout"):
            value = getattr(self, name)
            self._need(name, value is None or (isinstance(value, Real) and float(value) > 0), "above 0")
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "selection" and callable(value)):
                raise GenofuzzError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")
        self._need("population", self.population <= MAX_POPULATION, f"at most {MAX_POPULATION:,}")
        self._need("elites", (self.elites or 0) < self.population, f"less than the population, {self.population}")
        self._need("jobs", self.jobs != 0, "1 or more, or -1 for every core")
        self._need("maximize", all(flag in (True, False) for flag in listed(self.maximize)), "True, False or a tuple")
        self._need("target", self.target is None or all(isinstance(t, Real) for t in listed(self.target)), "a number")
        self._need("callbacks", all(map(callable, listed(self.callbacks))), "a list of functions")
        if self.resume and self.out is None:
            raise GenofuzzError("resume=True needs out=, the folder of the run to go on with.")
        if self.timeout and self.executor is not None:
            raise GenofuzzError("A timeout can end an evaluation only on local workers. Use jobs, or drop the timeout.")

    def stored(self) -> dict[str, Any]:
        """The settings that belong to the run, and not to the process that works on it, as JSON values."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if name not in _OF_THIS_PROCESS and not callable(value)}

    def _need(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise GenofuzzError(f"{name} must be {rule}, not {getattr(self, name)!r}.")


def listed(value: Any) -> list[Any]:
    """A setting that may be one value or several, as a list."""
    return list(value) if hasattr(value, "__len__") and not isinstance(value, str) else [value]
