"""Where a search starts: robust linear models, which also tell which inputs matter."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genofuzz_tsk.antecedents import Antecedents, Matrix, regressors
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.gains import input_gains
from genofuzz_tsk.rulebase import RuleBase
from genofuzz_tsk.sample import GROSS, Sample
from genofuzz_tsk.scoring import score
from genofuzz_tsk.tuning import sets_fixed, tune

MOST_TERMS, STEPS = 300, 12
NEIGHBOURS, MOST_SUSPECTS, SHORTEST_RUN = 7, 1000, 4


class Line(NamedTuple):
    base: RuleBase
    coef: Matrix


def settled(sample: Sample, antecedents: Antecedents, terms: Matrix) -> Fit:
    """The fit with these sets and terms, once the row weights, the noise and the prior agree with it."""
    empty = RuleBase(antecedents, terms[:0], np.zeros(0), np.zeros(0), tau=4.0, epsilon=1.0)
    return tune(Fit(sample, empty.with_terms(terms), sample.trust(sample.y, 1.0)[0]), STEPS, sets_fixed)


def best_lines(sample: Sample) -> list[Line]:
    """The best two of the one-rule models with ever more inputs, the most telling taken first."""
    inputs, always = np.arange(len(sample.inputs)), Antecedents.of([[]])
    fits = [settled(sample, always, inputs[:0])]
    while len(terms := fits[-1].base.terms) < (most := min(len(inputs), MOST_TERMS)):
        unused = np.setdiff1d(inputs, terms)
        best = unused[np.argsort(-input_gains(fits[-1], unused), kind="stable")]
        fits.append(settled(sample, always, np.append(terms, best[: 1 + len(terms) // 4])[:most]))
    return [Line(fit.base, fit.coef) for fit in sorted(fits, key=score)[:2]]


def screened(sample: Sample, line: Line) -> tuple[Sample, Matrix]:
    """The sample with the rows that their neighbours vouch for, and row weights that distrust the other far ones."""
    residual = sample.y - line.coef[:, 0].astype(sample.y.dtype) @ regressors(sample.inputs, line.base.terms)
    noise, sizes = max(line.base.epsilon, 0.1), np.abs(residual)
    suspects, vouched = np.flatnonzero(sizes > 3 * noise)[:MOST_SUSPECTS], []
    if len(sizes) > 4 * NEIGHBOURS:
        place = sample.inputs[line.base.terms] if len(sample.inputs) > 4 * len(line.base.terms) > 0 else sample.inputs
        squares = np.square(place).sum(axis=0)
        for row in suspects:
            nearest = np.argpartition(squares - 2 * place[:, row] @ place, NEIGHBOURS)[:NEIGHBOURS]
            if np.median(residual[nearest]) / residual[row] > 0.4:
                vouched.append(row)
    # A few gross errors are neighbours by chance.
    together = set(vouched if len(vouched) > max(NEIGHBOURS // 2, len(suspects) / 20) else ())
    together.update(*(_in_runs(sample.inputs, side * residual > GROSS * noise) for side in (1, -1)))
    sample = replace(sample, vouched=np.array(sorted(together), np.intp))
    sizes[sample.vouched] = noise
    return sample, sample.trust(sizes, noise)[0]


def _in_runs(inputs: Matrix, far: Matrix) -> Matrix:
    """The far rows that follow each other along one input, as a category's do, for longer than chance would have it."""
    if not SHORTEST_RUN <= far.sum() < len(far):
        return np.zeros(0, np.intp)
    length = max(SHORTEST_RUN, math.ceil(math.log(0.01 / inputs.size) / math.log(far.mean())))
    shuffled = np.random.default_rng(0).permutation(len(far))  # or a burst in a series would be a run within any tie
    found = []
    for values in inputs:
        order = shuffled[np.argsort(values[shuffled], kind="stable")]
        starts = np.flatnonzero(np.convolve(far[order], np.ones(length), "valid") == length)
        found.append(order[np.unique(starts[:, None] + np.arange(length))])
    return np.concatenate(found)
