"""From the winning tree to a model: more tuning on more rows, then the exact ε-insensitive consequents."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

import genofuzz as gf
from genofuzz_fuzzy.threads import one_thread
from genofuzz_fuzzy.words import landmarks
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.cmeans import clustered
from genofuzz_tsk.consequents import Consequents
from genofuzz_tsk.fit import Fit
from genofuzz_tsk.online import Memory
from genofuzz_tsk.predictor import TSKPredictor
from genofuzz_tsk.risk import InsensitiveRisk
from genofuzz_tsk.sample import GROSS, Sample, thinned
from genofuzz_tsk.solvers import METHODS, solved
from genofuzz_tsk.starts import screened, settled
from genofuzz_tsk.system import System

STEPS = 30
CELLS = 5_000_000
"""The largest design, in rows × columns, for the last tuning and for an exact solve."""
TOLERANCES = (0.3, 0.7, 1.1, 1.6, 2.4)
"""The values of ε that are tried, in noise scales."""
TRIAL_ROWS = 5000
MAX_CLUSTER_COLUMNS = 3000


@one_thread()
def finish(risk: InsensitiveRisk, tree: gf.Node) -> TSKPredictor:
    data, options = risk.data, risk.options
    fit = _polished(risk, tree) if options.clusters is None else _clustered(risk, options.clusters)
    rough = System(fit.base.antecedents, fit.base.terms, fit.coef, data.X.shape[1])
    # The paper's pipeline leaves outliers to the loss alone.
    rejects = fit.sample.robust and options.clusters is None
    gross = np.abs(data.y - rough.predict_all(data.X)) > (
        GROSS * max(fit.base.epsilon, fit.sample.least_noise(fit.residual)) if rejects else np.inf
    )
    if gross.any():
        listed = ", ".join(map(str, np.sort(data.rows[gross])[:5])) + ", ..." * int(gross.sum() > 5)
        message = f"Left out as gross errors, far from the rules: {gross.sum():,} of {len(data):,} rows (row {listed})."
        warnings.warn(message, gf.GenofuzzWarning, stacklevel=3)
    kept = data.take(~gross) if gross.any() else data
    consequents = _best_tolerance(risk, fit, thinned(kept, TRIAL_ROWS))
    part = thinned(kept, max(CELLS // fit.coef.size, TRIAL_ROWS))
    problem = consequents.problem(part.X, part.y, part.weight * (kept.weight.sum() / part.weight.sum()))
    coef = solved(problem, options.method).coef
    if len(part) < len(kept):
        coef = consequents.refined(coef, kept.X, kept.y, kept.weight, fit.base.epsilon / 2)
    memory = Memory(consequents, options.method, data.X, data.y, data.weight, gross)
    cover = fit.firing @ fit.sample.weight / fit.sample.count
    marks = {int(j): landmarks(part.X[:, j], part.weight) for j in np.unique(fit.base.antecedents.input)}
    system, noise = memory.system(coef), fit.base.epsilon
    return TSKPredictor(data.encoding, system, cover, marks, _places(fit), noise, consequents.epsilon, memory)


def _places(fit: Fit) -> list[list[float]]:
    """For each condition, its input's median over the rows that its rule covers. The centre may lie far from any."""
    inputs = fit.sample.inputs
    orders = {int(j): np.argsort(inputs[j]) for j in np.unique(fit.base.antecedents.input)}

    def median(j: int, weight: Matrix) -> float:
        below = np.cumsum(weight[orders[j]])
        return float(inputs[j, orders[j][np.searchsorted(below, below[-1] / 2)]])

    covered = zip(fit.base.antecedents.premises(), fit.firing * fit.sample.weight, strict=True)
    return [[median(condition.input, weight) for condition in premise] for premise, weight in covered]


def _polished(risk: InsensitiveRisk, tree: gf.Node) -> Fit:
    # A search that went on from fewer rows may never have seen the line that these rows call for.
    tree = min([tree, *risk.seeds(risk.genome.schema)[:1]], key=lambda candidate: risk(candidate).value)
    base = risk.genome.read(tree)
    rows = max(CELLS // (base.coefficients + 2 * len(base.antecedents.rule)), TRIAL_ROWS)
    sample = Sample.of(
        risk.data, min(rows, 4 * CELLS // risk.data.X.shape[1]), robust=risk.sample.robust, dtype=np.float64
    )
    return risk.tuned(tree, *screened(sample, risk.lines[0]), STEPS)[1]


def _clustered(risk: InsensitiveRisk, clusters: int) -> Fit:
    inputs = risk.data.X.shape[1]
    if clusters * (inputs + 1) > MAX_CLUSTER_COLUMNS:
        raise gf.GenofuzzError(
            f"{clusters} clusters over {inputs} inputs need more than {MAX_CLUSTER_COLUMNS:,} coefficients. "
            "Use fewer, or leave out `clusters` so that the search picks the inputs."
        )
    sample = Sample.of(risk.data, TRIAL_ROWS, robust=risk.sample.robust, dtype=np.float64)
    if clusters > (distinct := len(np.unique(sample.inputs.T, axis=0))):
        raise gf.GenofuzzError(
            f"clusters={clusters} needs as many distinct rows of inputs, but there are only {distinct} to fit on, "
            f"not counting any that are held out. Use at most {distinct}, or leave out `clusters`."
        )
    return settled(sample, clustered(sample.inputs.T, sample.weight, clusters), np.arange(inputs))


def _best_tolerance(risk: InsensitiveRisk, fit: Fit, rows: gf.Dataset) -> Consequents:
    """The least ε whose squared error is the lowest but for chance.

    A small ε is the most robust, but it gives the median, which for a skewed target is not the mean.
    """
    tried = [Consequents.of(fit, risk.options, risk.target, tolerance) for tolerance in TOLERANCES]
    if risk.options.epsilon is not None:
        return tried[0]
    problem = tried[0].problem(rows.X, rows.y, rows.weight * (risk.data.weight.sum() / rows.weight.sum()))

    def squared_error(choice: Consequents) -> float:
        coef: Matrix = METHODS["interior-point"](replace(problem, epsilon=choice.epsilon, tau=choice.tau)).coef
        return float(rows.weight @ np.square(rows.y - problem.design @ coef))

    errors = np.array([squared_error(choice) for choice in tried])
    return tried[int(np.argmax(errors <= errors.min() * (1 + min(fit.coef.size / (4 * rows.weight.sum()), 0.03))))]
