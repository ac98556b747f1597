"""Finding guarantees that no function at all can meet."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_crl.statements import Box, Clause, Knowledge, Statement

_MAX_POINTS = 2000


def refuse_contradictions(knowledge: Knowledge) -> None:
    _refuse_opposite_directions(knowledge)
    guarantees = knowledge.guarantees
    if _constant_will_do([clause for statement in guarantees for clause in statement.clauses]):
        return
    named = {frozenset(clause.inputs) for statement in guarantees for clause in statement.clauses}
    everything, pairs = frozenset[int]().union(*named), {a | b for a in named for b in named}
    for inputs in sorted(map(sorted, {everything, *sorted(pairs, key=sorted)[:100]}), key=lambda own: (len(own), own)):
        if _impossible(guarantees, inputs, knowledge.domain):
            for statement in list(guarantees):
                fewer = [other for other in guarantees if other is not statement]
                guarantees = fewer if _impossible(fewer, inputs, knowledge.domain) else guarantees
            raise _error(knowledge, guarantees, "Change one, or make one vague with 'roughly'.")


def _refuse_opposite_directions(knowledge: Knowledge) -> None:
    """A model that ignores the input meets both, but nobody who writes both means that."""
    seen: dict[tuple[int, int], Statement] = {}
    for statement in knowledge.guarantees:
        for clause in statement.clauses:
            if clause.quantity.derivative == 1 and clause.sign and not clause.premise:
                if other := seen.get((clause.quantity.input, -clause.sign)):
                    advice = "Drop one. To say that an input has no effect, write 'slope of ... in ... is 0'."
                    raise _error(knowledge, [other, statement], advice)
                seen[clause.quantity.input, clause.sign] = statement


def _error(knowledge: Knowledge, statements: Sequence[Statement], advice: str) -> gf.LocatedError:
    *others, last = statements
    if not others:
        return knowledge.source.error(last.offset, "This line contradicts itself. Change it or drop it.")
    lines = f"{', '.join(str(other.line) for other in others)} and {last.line}"
    return knowledge.source.error(last.offset, f"Lines {lines} contradict each other. {advice}")


def _constant_will_do(clauses: Sequence[Clause]) -> bool:
    low, high = -math.inf, math.inf
    for clause in clauses:
        ends, factor = (clause.conclusion.low, clause.conclusion.high), clause.quantity.constant
        if factor:
            first, last = sorted(end / factor for end in ends)
            low, high = max(low, first), min(high, last)
        elif not ends[0] <= 0 <= ends[1]:
            return False
    return low <= high


def _impossible(statements: Sequence[Statement], inputs: list[int], domain: Box) -> bool:
    """Whether no values on a lattice over `inputs` meet the clauses that name only those.

    By the mean value theorem a bound on a derivative bounds the divided differences too, so a yes is a proof.
    """
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csr_array, kron, vstack

    clauses = [clause for statement in statements for clause in statement.clauses if set(clause.inputs) <= set(inputs)]
    ticks = {j: _ticks(clauses, j, domain) for j in inputs}
    if not clauses or (points := math.prod(map(len, ticks.values()))) > _MAX_POINTS:
        return False
    blocks = []
    for clause in clauses:
        terms: list[Any] = []
        for weight, pins in clause.quantity.terms:
            terms.append(csr_array([[weight]]))
            for j in inputs:
                terms[-1] = kron(terms[-1], csr_array(_along(clause, j, ticks[j], dict(pins).get(j), domain)), "csr")
        blocks.append(sum(terms[1:], terms[0]))
    ends = np.repeat([(c.conclusion.low, c.conclusion.high) for c in clauses], [b.shape[0] for b in blocks], axis=0)
    constraints = LinearConstraint(vstack(blocks), *ends.T) if len(ends) else None
    return bool(milp(np.zeros(points), constraints=constraints, bounds=(-np.inf, np.inf)).status == 2)


def _ticks(clauses: Sequence[Clause], j: int, domain: Box) -> gf.Array:
    ticks = {domain.low[j], domain.high[j], *(mark for clause in clauses for mark in clause.marks(j, domain))}
    if any(clause.quantity.input == j and clause.quantity.derivative == 2 for clause in clauses):
        ticks |= {(a + b) / 2 for a, b in itertools.pairwise(sorted(ticks))}
    return np.array(sorted(ticks))


def _along(clause: Clause, j: int, ticks: gf.Array, pin: float | None, domain: Box) -> gf.Array:
    """What the clause takes from the values along one input: those inside its region, or their differences."""
    region, identity = clause.region(domain), np.eye(len(ticks))
    inside = (ticks >= region.low[j] - 1e-8) & (ticks <= region.high[j] + 1e-8)
    rows, at = identity[inside if pin is None else np.full(inside.sum(), np.abs(ticks - pin).argmin())], ticks[inside]
    for step in range(1, 1 + clause.quantity.derivative * (clause.quantity.input == j)):
        rows = step * np.diff(rows, axis=0) / (at[step:] - at[:-step])[:, None]
    return np.asarray(rows)
