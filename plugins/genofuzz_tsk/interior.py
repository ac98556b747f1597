"""Mehrotra's interior-point method for eqs. (13) and (14), with the slacks eliminated: one small Cholesky a step."""

from __future__ import annotations

import numpy as np

from genofuzz_fuzzy.insensitive import insensitive_loss
from genofuzz_tsk.antecedents import Matrix
from genofuzz_tsk.problem import Problem, Solution, Whitened, backsolve

TOLERANCE, ACCEPTABLE, MAX_STEPS = 1e-9, 1e-7, 100
SIDES = np.array([[1.0], [-1.0]])


def interior_point(problem: Problem) -> Solution:
    space, y, weight, epsilon = Whitened(problem), problem.y, problem.weight, problem.epsilon
    coef, rounding = space.start, problem.rounding
    residual = y - coef @ space.columns
    # For each side of the tube and each row: primal holds the room and the excess ξ, and dual their multipliers.
    beyond = SIDES * residual - epsilon
    cushion = float(np.abs(beyond).mean()) / 2 or 1.0
    primal = np.maximum([-beyond, beyond], 0) + cushion
    dual = weight * primal[::-1] / primal.sum(axis=0)
    best = (np.inf, coef, np.zeros_like(y))
    for _ in range(MAX_STEPS):
        multipliers, gap = dual[0, 0] - dual[0, 1], float(np.vdot(primal, dual))
        imbalance = space.columns @ multipliers - space.pull(coef)
        objective = float(weight @ insensitive_loss(y - coef @ space.columns, epsilon)) + space.size(coef)
        error = float(min(gap + np.abs(imbalance) @ np.abs(coef), objective)) / (objective + rounding / TOLERANCE)
        best = min(best, (error, coef, multipliers), key=lambda found: found[0])
        if error < TOLERANCE or not gap > 1e-6 * (TOLERANCE * objective + rounding):
            break
        newton = _Newton(space, primal, dual, imbalance)
        _, primal_step, dual_step, reach = newton.step(-primal)
        product = primal_step * dual_step
        shrunk = max((1 - reach) + reach**2 * float(product.sum()) / gap, 0.0)
        move, primal_step, dual_step, reach = newton.step((shrunk**3 * gap / primal.size - product) / dual - primal)
        reach *= 0.995
        coef = coef + reach * move
        primal += reach * primal_step
        dual += reach * dual_step
    return problem.solution(space.basis @ best[1], best[0] < ACCEPTABLE, best[2])


class _Newton:
    """The linearised optimality conditions at one point, which the predictor and the corrector share."""

    def __init__(self, space: Whitened, primal: Matrix, dual: Matrix, imbalance: Matrix) -> None:
        self.space, self.primal, self.dual, self.imbalance = space, primal, dual, imbalance
        self.ratio = primal / dual
        self.stiffness = 1 / (self.ratio[0] + self.ratio[1])
        self.factor = space.factor(self.stiffness[0] + self.stiffness[1])

    def step(self, wanted: Matrix) -> tuple[Matrix, Matrix, Matrix, float]:
        """The steps that meet Δprimal + ratio · Δdual = `wanted`, and how much of them keeps everything positive."""
        push = self.stiffness * (wanted[0] - wanted[1])
        move = backsolve(self.factor, self.imbalance + self.space.columns @ (push[0] - push[1]))
        dual_step = (push - self.stiffness * (SIDES * (move @ self.space.columns))) * SIDES[:, :, None]
        primal_step = wanted - self.ratio * dual_step
        return (
            move,
            primal_step,
            dual_step,
            -1 / min((primal_step / self.primal).min(), (dual_step / self.dual).min(), -1),
        )
