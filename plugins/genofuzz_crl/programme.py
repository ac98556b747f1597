"""The quadratic programme: the most probable θ within a growing set of linear inequalities."""

from __future__ import annotations

import daqp
import numpy as np

import genofuzz as gf
from genofuzz_crl.evidence import Posterior
from genofuzz_crl.guarantees import TOLERANCE


class Programme:
    """Inequalities low ≤ rows @ θ ≤ high. The rows stay while their ends and the posterior change."""

    def __init__(self, size: int) -> None:
        self.rows, self.whitened = np.empty((0, size)), np.empty((0, size))
        self.low, self.high, self.multipliers = np.empty(0), np.empty(0), np.empty(0)

    def under(self, posterior: Posterior) -> None:
        self.posterior, self.whitened = posterior, self.rows @ posterior.whitening.T

    def add(self, rows: gf.Array, low: gf.Array | float, high: gf.Array | float = np.inf) -> list[int]:
        """The places of the new rows."""
        first, zeros = len(self.rows), np.zeros(len(rows))
        self.rows = np.concatenate([self.rows, rows])
        self.whitened = np.concatenate([self.whitened, rows @ self.posterior.whitening.T])
        self.low, self.high = np.concatenate([self.low, low + zeros]), np.concatenate([self.high, high + zeros])
        self.multipliers = np.concatenate([self.multipliers, zeros])
        return list(range(first, len(self.rows)))

    def solve(self) -> tuple[gf.Array, float] | None:
        """θ and its penalised squares, or None if the inequalities cannot all hold."""
        posterior = self.posterior
        now = self.rows @ posterior.mean
        u = self._shortest(self.low - now, self.high - now)
        return None if u is None else (posterior.mean + u @ posterior.whitening, posterior.least + float(u @ u))

    def _shortest(self, low: gf.Array, high: gf.Array) -> gf.Array | None:
        zeros, broken = np.zeros(self.rows.shape[1]), (low > TOLERANCE / 2) | (high < -TOLERANCE / 2)
        if not broken.any():
            return zeros
        norms = np.sqrt(np.einsum("ij,ij->i", self.whitened, self.whitened))
        if np.any((low > high) | (low == np.inf) | (high == -np.inf) | broken & (norms < 1e-12)):
            return None
        used = (norms >= 1e-12) & ((low > -np.inf) | (high < np.inf))
        # A little slack keeps an interior where the inequalities force a stretch to be flat.
        low, high = (
            ((end + side * TOLERANCE / 10)[used] / norms[used]).clip(-1e30, 1e30)
            for end, side in ((low, -1), (high, 1))
        )
        problem = np.eye(len(zeros)), zeros, self.whitened[used] / norms[used, None], high, low
        last = self.multipliers[used]
        last[np.abs(np.where(last > 0, high, low)) == 1e30] = 0.0
        for start in ({"dual_start": last}, {}) if last.any() else ({},):
            u, _, status, info = daqp.solve(*problem, primal_tol=TOLERANCE / 2 / max(norms.max(), 1.0), **start)
            if status > 0:
                self.multipliers = np.zeros(len(used))
                self.multipliers[used] = info["lam"]
                return np.asarray(u)
        return None
