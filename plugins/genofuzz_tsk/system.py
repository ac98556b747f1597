"""A finished rule base as a function of the scaled inputs, eq. (5) of Łęski (2002)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from genofuzz_tsk.antecedents import Antecedents, Matrix, shares

FAR = 1e100
"""Inputs are cut off here, so that their squares stay finite."""
BLOCK = 4096


@dataclass(frozen=True, eq=False)
class System:
    antecedents: Antecedents
    terms: Matrix
    lines: Matrix
    """Each rule's slopes for the terms, then its offset: regressors × rules."""
    inputs: int
    limits: tuple[float, float] | None = None
    """The range that predictions are kept in."""

    def parts(self, X: Matrix) -> tuple[Matrix, Matrix]:
        """Each rule's share of each row, and its line's value there, both rules × rows."""
        matrix, offset = self._affine
        values = matrix @ np.minimum(np.maximum(X, -FAR), FAR).T
        values += offset
        rules = self.antecedents.rules
        return shares(self.antecedents.log_firing(values[rules:])), values[:rules]

    def predict(self, X: Matrix) -> Matrix:
        firing, outputs = self.parts(X)
        firing *= outputs
        blend: Matrix = np.add.reduce(firing)
        return blend if self.limits is None else np.minimum(np.maximum(blend, self.limits[0]), self.limits[1])

    def predict_all(self, X: Matrix) -> Matrix:
        """`predict` in bounded memory."""
        return np.concatenate([self.predict(X[start : start + BLOCK]) for start in range(0, len(X), BLOCK)])

    def steps(self) -> list[tuple[str, str]]:
        """`predict` as assignments that read the same in Python and in C."""
        rules, terms = range(self.antecedents.rules), self.terms.tolist()
        used = sorted({*terms, *self.antecedents.input.tolist()})
        steps = [(f"in{j}", f"fmin(fmax(x[{j}], {-FAR!r}), {FAR!r})") for j in used]
        for r, (premise, line) in enumerate(zip(self.antecedents.premises(), self.lines.T.tolist(), strict=True)):
            squares = [f"pow((in{j} - ({center!r})) / {width!r}, 2.0)" for j, center, width in premise]
            products = [f"({slope!r}) * in{j}" for j, slope in zip(terms, line, strict=False)]
            steps.append((f"if{r}", f"-0.5 * ({' + '.join(squares) or '0.0'})"))
            steps.append((f"then{r}", " + ".join([repr(line[-1]), *products])))
        steps += [(f"top{r}", f"fmax(top{r - 1}, if{r})" if r else "if0") for r in rules]
        steps += [(f"fire{r}", f"exp(if{r} - top{rules[-1]})") for r in rules]
        weighted, total = " + ".join(f"fire{r} * then{r}" for r in rules), " + ".join(f"fire{r}" for r in rules)
        steps.append(("blend", f"({weighted}) / ({total})"))
        if self.limits is not None:
            steps.append(("limited", f"fmin(fmax(blend, {self.limits[0]!r}), {self.limits[1]!r})"))
        return steps

    @cached_property
    def _affine(self) -> tuple[Matrix, Matrix]:
        """The map from a row to the rules' lines and the conditions' distances, so that one product gives all."""
        sets = self.antecedents
        matrix = np.zeros((sets.rules + len(sets.rule), self.inputs))
        matrix[: sets.rules, self.terms] = self.lines[:-1].T
        matrix[sets.rules + np.arange(len(sets.rule)), sets.input] = 1 / sets.width
        return matrix, np.append(self.lines[-1], -sets.center / sets.width)[:, None]
