"""From a finished search to formulas: the winner polished and rounded, and the accuracy-against-size front."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

import genofuzz as gf
from genofuzz_symbolic.algebra import written
from genofuzz_symbolic.fitness import FormulaRisk
from genofuzz_symbolic.predictor import Formula, FormulaPredictor
from genofuzz_symbolic.program import Program
from genofuzz_symbolic.reader import Reader
from genofuzz_symbolic.rows import FLOOR, Fit, Machine, Rows

Candidate = tuple[Machine, Fit]

POLISHING_ROWS, POLISHING_TRIALS = 20_000, 60
ROUNDING_SHARE = 1e-3
"""Rounding a formula's numbers may move its predictions by this share of its squared error."""


def finish(fitness: FormulaRisk, trees: Sequence[gf.Node]) -> FormulaPredictor:
    """The predictor for a population."""
    tuned = [fitness.tuned(fitness.program(tree)) for tree in dict.fromkeys(trees)]
    candidates = [candidate for candidate in tuned if candidate[1].risk < math.inf]
    if not candidates:
        raise gf.GenofuzzError(
            "No formula of the search is defined on every row. "
            "Give the grammar protected functions, such as pdiv, plog and psqrt."
        )
    constant = fitness.tuned(fitness.reader.read("0"))
    winner, _ = min(candidates, key=lambda candidate: candidate[1].risk)
    candidates += [*_pruned(winner, fitness), constant]
    candidates.sort(key=lambda candidate: candidate[1].risk)

    rows, writer = Rows(fitness.data, POLISHING_ROWS), _Writer(fitness.rows, fitness.reader.names)
    mean = fitness.data.encoding.target.decode(float(rows.share @ rows.y))
    # Where the algebra fails a formula, because it leans on infinities or on rounding, the next takes its place.
    polished = (_polished(machine, rows, fitness) for machine, _ in candidates)
    best = next(filter(None, (writer.formula(*candidate) for candidate in chain(polished, [constant]))))

    front: list[Formula] = []
    simpler = filter(None, (writer.formula(*candidate) for candidate in [constant, *_undominated(candidates)]))
    for formula in sorted(simpler, key=lambda formula: (formula.size, formula.rmse)):
        if formula.size < best.size and best.rmse < formula.rmse < (front[-1].rmse if front else math.inf):
            front.append(formula)
    return FormulaPredictor([*front, best], mean, fitness.data.encoding)


def _pruned(machine: Machine, fitness: FormulaRisk) -> Iterator[Candidate]:
    """The formula with one term fewer at a time, dropping the one that is least missed."""
    while len(terms := machine.program.terms) > 1:
        parts = [machine.program.part([kept for kept in terms if kept != term], machine.constants) for term in terms]
        machine, fit = fitness.tuned(min(parts, key=lambda part: fitness.rows.assess(Machine(part), 0).error))
        if fit.risk < math.inf:
            yield machine, fit


def _polished(machine: Machine, rows: Rows, fitness: FormulaRisk) -> Candidate:
    """The constants tuned for longer and on more rows, unless that makes the formula wild."""
    polished = Machine(machine.program.part(machine.program.terms, machine.constants))
    rows.tune(polished, POLISHING_TRIALS if fitness.tuning else 0, gain=1e-5)
    # Rows that the search never saw may lie where the formula is undefined; then its own rows must do.
    choices = [(choice, rows.assess(choice, fitness.parsimony)) for choice in (polished, machine)]
    best = min(choices, key=lambda choice: choice[1].risk)
    return best if best[1].risk < math.inf else (machine, fitness.rows.assess(machine, fitness.parsimony))


def _undominated(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Those clearly more accurate than every smaller one."""
    least = math.inf
    for machine, fit in sorted(candidates, key=lambda candidate: (len(candidate[0].code), candidate[1].error)):
        if fit.error < 0.8 * least:
            least = fit.error
            yield machine, fit


class _Writer:
    """Writes formulas in the data's names and units, and measures what it wrote."""

    def __init__(self, rows: Rows, names: Sequence[str]) -> None:
        self.rows, self.target = rows, rows.encoding.target
        self.reader = Reader(names, fixed=())

    def formula(self, machine: Machine, fit: Fit) -> Formula | None:
        """The candidate with numbers no longer than they need be, or None if its text would predict otherwise."""
        weights, intercept = fit.weights * self.target.scale, self.target.decode(fit.intercept)
        terms = self._written(machine.program, machine.constants, weights.tolist(), intercept)
        exact = self._values(self.reader.read(" ".join(terms)))
        if not self._distance(exact, self.rows.y) <= 2 * max(fit.error, self.rows.assess(machine, 0).error) + 1e-10:
            return None
        tolerance = ROUNDING_SHARE * fit.error + FLOOR * float(np.var(self.rows.y))
        # Rounding can make brackets equal or terms vanish, and what is then collected needs rounding again.
        for _ in range(2):
            program = self.reader.read(" ".join(terms))
            terms = self._written(program, self._rounded(program, exact, tolerance), [1.0], 0)
        error = self._distance(self._values(self.reader.read(" ".join(terms))), self.rows.y)
        return Formula(tuple(terms), math.sqrt(error) * self.target.scale)

    def _rounded(self, program: Program, exact: gf.Array, tolerance: float) -> list[float]:
        """The fewest digits that suit all the constants, and then fewer still for each in turn."""
        constants, free = program.constants, [program.steps[step][1] for step in program.tunable]

        def shortened(which: Sequence[int], digits: int) -> list[float] | None:
            trial = list(constants)
            for k in which:
                trial[k] = float(f"{trial[k]:.{digits}g}") if digits else 0.0
            close = trial == constants or self._distance(self._values(program, trial), exact) <= tolerance
            return trial if close else None

        for which in [free, *([k] for k in free)]:
            constants = next(filter(None, (shortened(which, digits) for digits in range(16))), constants)
        return constants

    def _written(self, program: Program, constants: list[float], weights: list[float], intercept: float) -> list[str]:
        return written(program, constants, weights, intercept, self.reader.spellings, self.rows.encoding.features)

    def _values(self, program: Program, constants: Sequence[float] | None = None) -> gf.Array:
        with np.errstate(all="ignore"):
            return np.asarray(self.target.encode(program.evaluate(self.rows.columns, constants)[0]))

    def _distance(self, a: gf.Array, b: gf.Array) -> float:
        with np.errstate(all="ignore"):
            return float(np.sum(self.rows.share * (a - b) ** 2))
