"""Where a search starts: robust linear models, which also tell which inputs matter."""

from __future__ import annotations

import numpy as np

from genofuzz_tsk.antecedents import Antecedents, Matrix
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.growth import input_gains, with_terms
from genofuzz_tsk.rulebase import RuleBase
from genofuzz_tsk.sample import Sample
from genofuzz_tsk.tuning import sets_fixed, tune

MOST_TERMS, STEPS = 300, 12


def settled(sample: Sample, antecedents: Antecedents, terms: Matrix) -> Fit:
    """The fit with these sets and terms, once the row weights, the noise and the prior agree with it."""
    empty = RuleBase(antecedents, terms[:0], np.zeros(0), np.zeros(0), tau=4.0, epsilon=1.0)
    return tune(Fit(sample, with_terms(empty, terms), sample.trust(sample.y, 1.0)[0]), STEPS, sets_fixed)


def linear_fits(sample: Sample) -> list[Fit]:
    """One-rule models with ever more inputs, the most telling first."""
    inputs, always = np.arange(len(sample.inputs)), Antecedents.of([[]])
    fits = [settled(sample, always, inputs[:0])]
    while len(terms := fits[-1].base.terms) < (most := min(len(inputs), MOST_TERMS)):
        unused = np.setdiff1d(inputs, terms)
        best = unused[np.argsort(-input_gains(fits[-1], unused), kind="stable")]
        fits.append(settled(sample, always, np.append(terms, best[: 1 + len(terms) // 4])[:most]))
    return fits
