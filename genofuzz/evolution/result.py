"""What a run gives back."""

from dataclasses import dataclass
from typing import Any

from genofuzz.genotype.node import Node
from genofuzz.grammar.schema import Schema


@dataclass(frozen=True, repr=False)
class Result:
    best: Node
    """The best tree of the whole run. With several objectives, the best in the first."""
    score: Any
    """Its score: a number, or a tuple of objectives."""
    front: list[tuple[Node, Any]]
    """A tree and its score for each score that no other in the last generation dominates."""
    population: list[Node]
    """The last generation, best first."""
    history: list[dict[str, Any]]
    """A record a generation, from 0: generation, score, mean, size, evaluations, failed and stalled."""
    schema: Schema
    seed: int
    stopped: str | None
    """"generations", "evaluations", "time", "target", "stall", "callback" or "interrupted"; None while it runs."""

    @property
    def evaluations(self) -> int:
        """The trees scored, from the cache or not."""
        count: int = self.history[-1]["evaluations"]
        return count

    @property
    def failed(self) -> int:
        """How many of them scored NaN or failed."""
        return sum(record["failed"] for record in self.history)

    def __repr__(self) -> str:
        return f"<Result {self.score} at generation {len(self.history) - 1}: {self.best.text:.200}>"
