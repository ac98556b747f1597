"""The user's own constraints: functions from a model to a degree."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_crl.model import SplineModel


@dataclass(frozen=True)
class CandidateModel:
    """What a constraint is given: call it, or its `predict`, on a table in the data's own units."""

    model: SplineModel
    encoding: gf.Encoding

    def predict(self, X: Any) -> gf.Array:
        return self.encoding.target.decode(self.model(self.encoding.transform(X)))

    __call__ = predict


@dataclass(frozen=True, eq=False)
class OwnConstraint:
    function: Callable[[CandidateModel], float]
    encoding: gf.Encoding

    @property
    def text(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def __call__(self, model: SplineModel) -> float:
        degree = np.asarray(self.function(CandidateModel(model, self.encoding)))
        if degree.size != 1 or degree.dtype.kind not in "fiub" or not 0 <= degree.item() <= 1:
            raise gf.GenofuzzError(f"The constraint {self.text} gave {degree}. It must give one number from 0 to 1.")
        return float(degree.item())
