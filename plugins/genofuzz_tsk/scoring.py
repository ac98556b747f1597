"""What the search minimises: the negative log marginal likelihood of a rule base, and the cost of its structure."""

from __future__ import annotations

import math

import numpy as np

from genofuzz_tsk.fit import Fit

RULE, CHOICE = 2.0, 0.5
"""The nats that a rule costs, and the share that is charged of the information in a condition's input."""
COLLINEAR_CREDIT = 5.0
"""About what a term costs in the likelihood. A choice among collinear inputs is arbitrary, so they are kept."""
TWIN = 20.0
"""The nats for a second rule with no condition, which can only repeat the first."""
UNEVENNESS = 0.6
"""How much of the noise's trend with the prediction is believed."""


def score(fit: Fit) -> float:
    inputs, terms = len(fit.sample.inputs), fit.base.terms
    choices = len(fit.distances) * math.log(inputs + 1)
    structure = (
        RULE * len(fit.firing)
        + math.log(math.comb(inputs, len(terms)))
        + CHOICE * choices
        - COLLINEAR_CREDIT * int(fit.sample.collinear[terms].sum())
    )
    bare = len(fit.firing) - len(set(fit.base.antecedents.rule.tolist()))
    return fit.risk() + structure + TWIN * max(bare - 1, 0) + _uneven_noise(fit)


def _uneven_noise(fit: Fit) -> float:
    """The change in misfit if the noise may grow or fall with the prediction.

    Without it, small rules that chase the noisiest rows would look like discoveries.
    """
    sample, noise = fit.sample, fit.base.epsilon
    sizes = (sample.trust(fit.residual, noise)[1] * np.abs(fit.residual)).astype(np.float64)
    if sizes.sum() < noise * sample.count / 10:  # An exact fit has no noise to speak of.
        return 0.0
    level, trend = fit.prediction.clip(-3, 3), 0.0
    level = level - sample.weight @ level / sample.count
    for _ in range(3):  # Newton's method on log Σ size · exp(−trend · level)
        share = sizes * np.exp(-trend * level)
        share /= share.sum()
        mean = share @ level
        trend = min(max(trend + mean / (share @ np.square(level - mean) + 1e-3), -2), 2)
    evening = np.exp(-UNEVENNESS * trend * level)
    shrink = float(sizes @ evening / sizes.sum())
    evened = sample.misfit(fit.residual * evening, noise * shrink) + sample.count * math.log(shrink)
    return evened - sample.misfit(fit.residual, noise)
