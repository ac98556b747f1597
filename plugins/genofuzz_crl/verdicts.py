"""What a fit says about the knowledge, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from genofuzz_crl.model import SplineModel


@dataclass(frozen=True)
class Verdict:
    """On one statement, or on one of the user's own constraints."""

    text: str
    line: int | None
    guarantee: bool
    degree: float
    weakest: str
    """Where in the domain the degree is reached, or "" if the statement holds everywhere."""
    cost: float
    """The share by which the training RMSE is higher than without this statement."""
    opposed: bool
    """Whether the data clearly speak against it."""
    rows: tuple[int, ...]
    """The rows that speak most against it, by their numbers in the user's table."""
    conflicts: tuple[str, ...]
    """The statements that it competes with."""

    @property
    def outcome(self) -> str:
        if self.guarantee:
            return "guaranteed, against the data" if self.opposed else "guaranteed"
        return "holds" if self.degree >= 0.9 else "holds in part" if self.degree >= 0.5 else "gives way"

    def __str__(self) -> str:
        parts = [self.outcome if self.guarantee else f"{self.outcome}, degree {self.degree:.2f}"]
        parts += [f"weakest at {self.weakest}"] * bool(self.weakest)
        parts += [f"adds {self.cost:.1%} to the error"] * (self.cost >= 0.0005)
        parts += [f"most opposed by rows {', '.join(map(str, self.rows))}"] * bool(self.rows)
        parts += [f"conflicts with '{other}'" for other in self.conflicts]
        return f"'{self.text}': {'; '.join(parts)}"

    @classmethod
    def load(cls, state: Mapping[str, Any]) -> Verdict:
        numbers: dict[str, Any] = {key: float(state[key]) for key in ("degree", "cost")}
        return cls(**{**state, **numbers, "rows": tuple(state["rows"]), "conflicts": tuple(state["conflicts"])})


class PathStep(NamedTuple):
    """The best model found for one λ."""

    weight: float
    rmse: float
    """On the training rows, in the target's units."""
    degree: float
    """C of eq. (4). Under the default sum it is divided by the number of vague statements."""
    degrees: tuple[float, ...]
    model: SplineModel
