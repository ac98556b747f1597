"""Words for the values of a column, taken from its training rows."""

from __future__ import annotations

import numpy as np

import genofuzz as gf

WORDS = ("very low", "low", "medium", "high", "very high")
_SHARES = (0.0, 0.15, 0.5, 0.85, 1.0)


def landmarks(values: gf.Array, weight: gf.Array | None = None) -> list[float]:
    """The value that each of `WORDS` means. They rise strictly unless the column is constant."""
    distinct, which = np.unique(values, return_inverse=True)
    mass = np.bincount(which, weight)
    # Quantiles are interpolated between distinct values, so a column that is mostly one value still has five.
    rank = np.cumsum(mass) - mass / 2
    return [float(mark) for mark in np.interp(rank[0] + np.multiply(_SHARES, rank[-1] - rank[0]), rank, distinct)]
