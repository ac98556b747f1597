"""Mutations that look at the errors of a fit, so that rules and conditions appear where they are needed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from genofuzz_tsk.antecedents import Antecedents, Condition, Matrix, expand
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.gains import column_gains, input_gains, input_odds
from genofuzz_tsk.rulebase import RuleBase

RULES_TRIED, CONDITIONS_TRIED = 12, 48


def add_rule(fit: Fit, rng: Generator) -> RuleBase:
    """Of some rules drawn round rows with large errors, add the one that explains most."""
    premises, sample = fit.base.antecedents.premises(), fit.sample
    logs = fit.base.antecedents.log_firing(fit.distances)
    top = logs.max(axis=0)
    total = top + np.log(np.exp(logs - top).sum(axis=0))
    need = np.square(fit.root * fit.residual, dtype=np.float64) + 1e-30
    drawn, along = [], rng.choice(len(sample.inputs), (RULES_TRIED, 2), p=input_odds(fit)).tolist()
    for row in rng.choice(len(need), RULES_TRIED, p=need / need.sum()):
        inherited = premises[int(logs[:, row].argmax())] if rng.random() < 0.5 else ()
        conditions = {condition.input: condition for condition in inherited}
        for j in along.pop()[: 1 + (rng.random() < 0.5)]:
            widest = min(sample.spread[j], conditions[j].width if j in conditions else np.inf)
            conditions[j] = Condition(j, float(sample.inputs[j, row]), widest * np.exp(rng.uniform(-1.3, 0)))
        drawn.append(list(conditions.values()))
    tried = Antecedents.of(drawn)
    odds = tried.log_firing(tried.distances(sample.inputs)) - total
    share = 1 / (1 + np.exp(-np.clip(odds, -25, 25)))
    columns = expand(share, fit.regressors * fit.root).reshape(-1, *share.shape)
    gains = column_gains(fit, columns.transpose(1, 0, 2), fit.base.variances[1])
    return fit.base.with_premises([*premises, drawn[int(gains.argmax())]])


def split_rule(fit: Fit, rng: Generator) -> RuleBase:
    """Cut a rule in two along the input where that explains most."""
    premises, inputs = fit.base.antecedents.premises(), fit.sample.inputs
    mass = fit.firing * np.square(fit.root) + 1e-20
    need = (mass @ np.square(fit.residual)).astype(np.float64) + 1e-30
    rules = rng.choice(len(need), RULES_TRIED, p=need / need.sum())
    along = rng.choice(len(inputs), len(rules), p=input_odds(fit))
    mean, spread = _moments(inputs[along], mass[rules])
    cut = mean + spread * rng.normal(0, 0.5, len(rules)).astype(inputs.dtype)
    side = np.tanh((inputs[along] - cut[:, None]) / spread[:, None]) * fit.firing[rules] / 2
    columns = side[:, None, :] * (fit.regressors * fit.root)
    best = int(column_gains(fit, columns, 2 * fit.base.variances[1]).argmax())
    parent, j, step = premises.pop(rules[best]), int(along[best]), float(spread[best])
    others = [condition for condition in parent if condition.input != j]
    old = next((condition for condition in parent if condition.input == j), None)
    if old:
        step = min(step, old.width)
        sets = [Condition(j, float(cut[best]) + sign * 0.7 * step, 0.9 * step) for sign in (-1, 1)]
    else:
        sets = [Condition(j, float(cut[best]) + sign * 1.2 * step, 1.2 * step) for sign in (-1, 1)]
    return fit.base.with_premises([*premises, *([*others, half] for half in sets)])


def split_with_new_terms(fit: Fit, rng: Generator) -> RuleBase:
    """A slope that changes sign from one rule to the next is of no use as a term until both rules are there."""
    drawn = rng.choice(len(fit.sample.inputs), len(fit.base.terms) + 2, p=input_odds(fit))
    added = rng.permutation(np.setdiff1d(drawn, fit.base.terms))[:2]
    return split_rule(Fit(fit.sample, fit.base.with_terms(added), np.square(fit.root)) if len(added) else fit, rng)


def add_conditions(fit: Fit, rng: Generator) -> RuleBase:
    """Give rules the wide conditions along which the error falls fastest."""
    antecedents, inputs = fit.base.antecedents, fit.sample.inputs
    free = np.zeros((len(antecedents), len(inputs)), dtype=bool)
    free[:, rng.choice(len(inputs), CONDITIONS_TRIED, p=input_odds(fit))] = True
    free[antecedents.rule, antecedents.input] = False
    if len(antecedents) == 1 or not free.any():
        return split_rule(fit, rng)
    rules, along = rng.permutation(np.argwhere(free))[:CONDITIONS_TRIED].T
    mean, spread = _moments(inputs[along], np.abs(fit.leverage[rules]) + 1e-20)
    local = (inputs[along] - mean[:, None]) / spread[:, None]
    slope = fit.leverage[rules] * local
    gains = column_gains(fit, np.stack([slope, slope * local], axis=1), np.array([1.0, 0.1]))
    premises = antecedents.premises()
    for k in np.argsort(-gains * rng.uniform(0.5, 1, len(gains)))[: rng.integers(1, 4)]:
        side = np.sign(slope[k] @ (fit.root * fit.residual))
        added = Condition(int(along[k]), float(mean[k] + side * spread[k]), float(2.5 * spread[k]))
        premises[rules[k]].append(added)
    return fit.base.with_premises(premises)


def drop_conditions(fit: Fit, rng: Generator) -> RuleBase:
    """Remove conditions that the predictions hardly depend on."""
    antecedents = fit.base.antecedents
    if not len(antecedents.rule):
        return split_rule(fit, rng)
    pull, squares = np.square(fit.leverage)[antecedents.rule] + 1e-20, np.square(fit.distances) / 2
    effect = _moments(squares, pull)[1] ** 2 * pull.sum(axis=1) * np.exp(rng.normal(0, 1, len(pull)))
    kept = np.argsort(effect)[rng.integers(1, 3) :]
    arrays = (antecedents.rule, antecedents.input, antecedents.center, antecedents.width)
    return replace(fit.base, antecedents=Antecedents(antecedents.rules, *(values[np.sort(kept)] for values in arrays)))


def drop_rule(fit: Fit, rng: Generator) -> RuleBase:
    """Remove a rule whose rows the others predict nearly as well."""
    premises = fit.base.antecedents.premises()
    if len(premises) == 1:
        return add_rule(fit, rng)
    effect = np.square(fit.leverage / np.maximum(1 - fit.firing, 0.05)).sum(axis=1)
    del premises[int(np.argmin(effect * np.exp(rng.normal(0, 1, len(effect)))))]
    return fit.base.with_premises(premises)


def change_terms(fit: Fit, rng: Generator) -> RuleBase:
    """Add to the consequents the input that explains most, or remove one that explains little."""
    base, unused = fit.base, np.setdiff1d(np.arange(len(fit.sample.inputs)), fit.base.terms)
    if len(unused) and (not len(base.terms) or rng.random() < 0.5):
        gains = input_gains(fit, unused) * rng.uniform(0.5, 1, len(unused))
        return base.with_terms(unused[[gains.argmax()]])
    slopes = fit.coef[:-1].T.astype(fit.firing.dtype)
    effect = (np.square(fit.firing.T @ slopes).T * np.square(fit.regressors[:-1] * fit.root)).sum(axis=1)
    kept = np.sort(np.argsort(effect * np.exp(rng.normal(0, 1, len(effect))))[1:])
    return replace(base, terms=base.terms[kept], common=base.common[kept], local=base.local[kept])


def _moments(values: Matrix, mass: Matrix) -> tuple[Matrix, Matrix]:
    """The mean and the standard deviation of each row of `values`, weighted by that row of `mass`."""
    mass = mass / mass.sum(axis=1, keepdims=True)
    mean = np.einsum("kn,kn->k", values, mass)
    return mean, np.sqrt(np.einsum("kn,kn->k", np.square(values - mean[:, None]), mass)) + 0.01


def move_rule(fit: Fit, rng: Generator) -> RuleBase:
    """Remove a rule, and add one elsewhere."""
    return add_rule(Fit(fit.sample, drop_rule(fit, rng), np.square(fit.root)), rng)


MOVES = {
    add_rule: 3.0,
    split_rule: 1.0,
    split_with_new_terms: 1.5,
    add_conditions: 3.0,
    drop_conditions: 1.0,
    drop_rule: 0.5,
    move_rule: 1.0,
    change_terms: 1.0,
}
