"""A quick guess at which new grid would explain most of the residuals."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

import genofuzz as gf
from genofuzz_crl.scales import Scale
from genofuzz_crl.splines import products

_DEGREES = 4


class Screen:
    """Correlates the residuals with products of cosines in the inputs' positions."""

    def __init__(self, rows: gf.Dataset, scales: Sequence[Scale]) -> None:
        self.weight = rows.weight
        positions = np.array([scale.position(scale.values) for scale in scales])
        waves = np.cos(np.pi * np.arange(1, _DEGREES + 1)[:, None] * positions[:, None])
        self.waves = waves - (waves @ rows.weight / rows.weight.sum())[..., None]
        self.squares = self.waves**2

    def best(
        self, residual: gf.Array, stems: Sequence[tuple[int, ...]], barred: Collection[tuple[int, ...]]
    ) -> tuple[tuple[int, ...], int] | None:
        """The inputs of a grid that adds one input to a stem, or to nothing, and how many waves an axis needs."""
        pull = residual * self.weight
        pull /= np.sqrt(pull @ residual / self.weight.sum()) + 1e-12
        offers = []
        for stem in [(), *stems]:
            waves = products([np.ones((1, len(pull))), *self.waves[list(stem)]])
            shape = (len(self.waves), *[_DEGREES] * (len(stem) + 1))
            moments = self.waves.reshape(-1, len(pull)) @ (waves * pull).T
            norms = self.squares.reshape(-1, len(pull)) @ (waves**2 * self.weight).T
            scores = (moments**2 / (norms + 1e-6)).reshape(shape) - 2  # Akaike's price for a coefficient.
            for degree in range(1, _DEGREES + 1 - (len(stem) > 1)):
                gains = scores[:, *[slice(degree)] * (len(stem) + 1)].reshape(len(scores), -1).sum(axis=1)
                offers += [
                    (round(gains[j] - 4 * len(stem), 6), inputs, -degree)
                    for j in np.flatnonzero(gains > 4 * len(stem)).tolist()
                    if j not in stem and (inputs := tuple(sorted((*stem, j)))) not in barred
                ]
        return (max(offers)[1], -max(offers)[2]) if offers else None
