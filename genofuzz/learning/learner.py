"""What a learner plugin supplies. The toolkit adds tables, fitting, saving, intervals, the report and exports."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from genofuzz.errors import GenofuzzError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genofuzz.evolution.result import Result
    from genofuzz.learning.dataset import Array, Dataset
    from genofuzz.learning.encoding import Encoding

FitnessT = TypeVar("FitnessT", bound=Callable[..., Any])


@dataclass(frozen=True)
class Section:
    """A part of the report, as plain data. Several figures become a slider over their captions."""

    title: str
    text: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    figures: Mapping[str, Figure] = field(default_factory=dict)
    shown: str | None = None
    """The caption at which the slider starts."""
    gallery: bool = False
    """Show the figures side by side in place of a slider. They should be about 3.5 inches wide."""
    code: str = ""
    """Text in a fixed-width font."""


class Predictor(ABC):
    """A fitted function from the encoded matrix to the scaled target. Only the first three members are required."""

    @abstractmethod
    def predict(self, X: Array) -> Array:
        """The scaled target for each row. Long tables arrive in blocks."""

    @abstractmethod
    def rules(self) -> Sequence[object]:
        """The model in words: `str` of each item is a sentence in the data's own names and units."""

    @abstractmethod
    def state(self, keep_rows: bool) -> dict[str, Any]:
        """What `Learner.load` needs, as JSON values. It holds training rows only if `keep_rows`."""

    def notes(self) -> Sequence[str]:
        """Lines to print below the rules."""
        return ()

    def explain(self, X: Array) -> tuple[Array, Array]:
        """How strongly each rule fires and what it adds, as two rows × rules arrays.

        What the rules add is in the target's own units, and sums to the prediction.
        """
        raise GenofuzzError("This learner does not explain its predictions.")

    def sections(self, data: Dataset) -> Sequence[Section]:
        """The learner's own parts of the report, given the training rows."""
        return ()

    def outliers(self, data: Dataset, predicted: Array) -> NDArray[np.bool_]:
        """Which rows the report lists as outliers: by default those that miss by four robust standard deviations."""
        sizes = abs(data.y - predicted)
        return sizes > max(4 * 1.4826 * float(np.median(sizes)), 1e-3)

    def steps(self) -> Sequence[tuple[str, str]]:
        """`predict` as assignments (name, expression), the last of which is the result.

        An expression reads the same in Python and in C. It holds float literals, `x[i]` for column i of the matrix,
        earlier names, brackets, + - * /, the functions exp, log, sqrt, sin, cos, tanh, fabs, fmin, fmax and pow, and
        `choose(c, a, b)`, which is a where c > 0 and b elsewhere. Infinity and NaN arise as in C.
        """
        raise GenofuzzError("This learner's models cannot be exported as code.")

    def export(self, to: str) -> str:
        """The model in a format that only this learner knows."""
        raise GenofuzzError(f"This learner's models cannot be exported as '{to}'. Choose python or c.")

    def update(self, data: Dataset, *, forget: bool) -> None:
        """Learn from more rows, or unlearn them."""
        raise GenofuzzError("This learner cannot add or forget rows. Fit it again on the rows that you want.")


class Learner(ABC, Generic[FitnessT]):
    """A fitness, its default grammar, and the way from a finished search to a predictor.

    Make the subclass a dataclass: its fields are the options that `--set` and the estimator fill.
    """

    name: ClassVar[str]
    """The plugin's name, by which a model file finds its learner again."""

    grammar: ClassVar[str]
    """A bundled grammar's name, or a path. Its `inputs` parameter is set from the data."""

    def settings(self, data: Dataset) -> Mapping[str, Any]:
        """Defaults for `evolve` that suit this learner and this much data."""
        return {}

    @abstractmethod
    def fitness(self, data: Dataset) -> FitnessT:
        """The function of a tree that the search minimises."""

    @abstractmethod
    def predictor(self, fitness: FitnessT, result: Result) -> Predictor:
        """The model for the winner of a search under `fitness`."""

    @classmethod
    @abstractmethod
    def load(cls, state: Mapping[str, Any], encoding: Encoding) -> Predictor:
        """The predictor that `Predictor.state` described."""
