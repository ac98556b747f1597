"""The ε-insensitive loss of Łęski (2002), and the least-squares problem that stands in for it."""

from __future__ import annotations

import numpy as np

import genofuzz as gf


def insensitive_loss(residual: gf.Array, epsilon: float) -> gf.Array:
    """Eq. (8): nothing within ε, and the excess beyond it."""
    return np.maximum(np.abs(residual) - epsilon, 0.0)


def reweighted(residual: gf.Array, epsilon: float, floor: float) -> tuple[gf.Array, gf.Array]:
    """The iterative method's weight and shift for each row, from its residual y − prediction.

    Minimising Σ weight/2 · (y − shift − prediction)² plus any penalty never raises the loss plus that penalty, where
    the loss has its corners rounded over `floor`. This is section 4 with the margins b = max(|Xₑw − yₑ|, floor).
    """
    upper, lower = np.maximum(np.abs(residual - epsilon), floor), np.maximum(np.abs(residual + epsilon), floor)
    return (1 / upper + 1 / lower) / 2, epsilon * (lower - upper) / (lower + upper)
