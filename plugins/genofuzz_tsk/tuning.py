"""Gradient tuning of the antecedents: Levenberg-Marquardt steps, with the consequents solved out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from genofuzz_tsk.fit import Fit
from genofuzz_tsk.problem import backsolve, cholesky
from genofuzz_tsk.rulebase import RuleBase

Limit = Callable[[RuleBase, RuleBase], RuleBase]
"""From a proposed rule base and the one before it to what is allowed."""

SMALL_GAIN = 0.7
"""Tuning ends when a step gains fewer nats than this, which grows with the root of the rows beyond a thousand."""
FIRST_DAMPING, ATTEMPTS = 10.0, 3


def tune(fit: Fit, steps: int, limit: Limit) -> Fit:
    """Each step also weighs the rows anew, and re-estimates the noise and the prior."""
    damping, small = FIRST_DAMPING, SMALL_GAIN * max(1.0, fit.sample.count / 1000) ** 0.5
    for _ in range(steps):
        base, trust = fit.reestimated()
        base = limit(base, fit.base)
        before = fit.cost(base)
        for _ in range(ATTEMPTS):
            trial = Fit(fit.sample, limit(_stepped(fit, base, damping), base), trust)
            gain = before - trial.cost(base)
            if gain > -small / 10:
                break
            damping *= 10
        else:
            trial, gain = Fit(fit.sample, base, trust), 0.0
        settled = gain < small and abs(np.log(base.epsilon / fit.base.epsilon)) < 0.01
        fit, damping = trial, damping / 3
        if settled:
            break
    return fit


def sets_fixed(base: RuleBase, before: RuleBase) -> RuleBase:
    """The limit under which only the noise and the prior are tuned."""
    common, local = base.common.clip(1e-3), base.local.clip(1e-3)
    return replace(base, antecedents=before.antecedents, common=common, local=local, tau=min(base.tau, 1e6))


def _stepped(fit: Fit, base: RuleBase, damping: float) -> RuleBase:
    antecedents = base.antecedents
    if not len(antecedents.rule):
        return base
    matrix, descent = fit.newton
    # A centre moves in units of its width.
    metric = np.concatenate([antecedents.width**-2.0, np.ones(len(antecedents.width))])
    step = backsolve(cholesky(matrix + np.diag(damping * metric)), descent)
    return replace(base, antecedents=antecedents.with_parameters(antecedents.parameters + step.clip(-20, 20)))
