"""The learner's options."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Any, Literal

import genofuzz as gf
from genofuzz_crl.logic import CONJUNCTIONS, IMPLICATIONS

MAX_RULES = 4096
"""The largest `max_rules`."""

_CHOICES = {
    "risk": ("likelihood", "paper"),
    "coefficients": ("solved", "paper"),
    "loss": ("squared", "insensitive"),
    "conjunction": tuple(CONJUNCTIONS),
    "implication": tuple(IMPLICATIONS),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/crl.md describes each."""

    knowledge: str | gf.Source | PathLike[str] | None = None
    knowledge_weight: float | None = None
    constraints: Sequence[Callable[[Any], float]] = ()
    risk: Literal["likelihood", "paper"] = "likelihood"
    coefficients: Literal["solved", "paper"] = "solved"
    threshold: float = 0.2
    loss: Literal["squared", "insensitive"] = "squared"
    epsilon: float | None = None
    conjunction: Literal["sum", "min", "product", "lukasiewicz"] = "sum"
    implication: Literal["lukasiewicz", "goedel", "goguen"] = "lukasiewicz"
    max_rules: int = 600

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise gf.GenofuzzError(f"{name} cannot be {value!r}. {gf.suggest(str(value), choices)}")
        for name in ("knowledge_weight", "threshold", "epsilon"):
            value = getattr(self, name)
            if not (value is None and name != "threshold") and not (
                isinstance(value, Real) and 0 <= float(value) < math.inf
            ):
                raise gf.GenofuzzError(f"{name} must be a number, zero or more, not {value!r}.")
        if self.max_rules not in range(2, MAX_RULES + 1):
            raise gf.GenofuzzError(f"max_rules must be a whole number from 2 to {MAX_RULES}, not {self.max_rules!r}.")
        if not isinstance(self.constraints, Sequence) or not all(map(callable, self.constraints)):
            raise gf.GenofuzzError("constraints must be a list of functions, each from a model to a degree in [0, 1].")
        if self.epsilon is not None and self.loss != "insensitive":
            raise gf.GenofuzzError("epsilon belongs to the ε-insensitive loss. Set loss to 'insensitive' too.")
        if self.coefficients == "paper" and self.loss != "squared":
            raise gf.GenofuzzError("The paper's scheme for coefficients is least squares. Leave loss at 'squared'.")

    @property
    def weight(self) -> float:
        """λ."""
        default = 1.0 if self.risk == "paper" else 40.0
        return default if self.knowledge_weight is None else float(self.knowledge_weight)

    def source(self) -> gf.Source:
        if isinstance(self.knowledge, PathLike):
            return gf.Source.read(self.knowledge)
        if isinstance(self.knowledge, gf.Source):
            return self.knowledge
        if not isinstance(self.knowledge, str | None):
            raise gf.GenofuzzError("knowledge must be text, one statement a line, or a pathlib.Path to such text.")
        text = self.knowledge or ""
        if text.endswith(".txt") and len(text.split()) == 1:
            raise gf.GenofuzzError(f"knowledge is the text itself. For a file, pass pathlib.Path({text!r}).")
        return gf.Source(text, "<knowledge>")
