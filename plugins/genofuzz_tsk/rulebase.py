"""What a tree of the grammar says, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from genofuzz_tsk.antecedents import Antecedents, Matrix, Premise

CONSTANT_SPREAD = 10.0
"""The prior's standard deviation for the mean offset, which leaves it as good as free."""


@dataclass(frozen=True, eq=False)
class RuleBase:
    antecedents: Antecedents
    terms: Matrix
    """The inputs that the consequents use."""
    common: Matrix
    """For each term, how large the rules' mean slope is expected to be."""
    local: Matrix
    """For each term, how far a rule's slope is expected to lie from that mean."""
    tau: float
    """The precision with which the rules' offsets are drawn to their mean."""
    epsilon: float
    """The size of an error that the rules are not asked to explain."""

    @property
    def variances(self) -> tuple[Matrix, Matrix]:
        """The prior's variances for each regressor: of the rules' mean, and of a rule about that mean."""
        return np.append(self.common, CONSTANT_SPREAD) ** 2, np.append(self.local**2, 1 / self.tau)

    @property
    def coefficients(self) -> int:
        return len(self.antecedents) * (len(self.terms) + 1)

    def with_premises(self, premises: Sequence[Premise]) -> RuleBase:
        return replace(self, antecedents=Antecedents.of(premises))

    def with_terms(self, added: Matrix) -> RuleBase:
        common, local = (np.append(spreads, np.full(len(added), 0.3)) for spreads in (self.common, self.local))
        return replace(self, terms=np.append(self.terms, added), common=common, local=local)
