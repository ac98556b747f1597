"""A quick guess at which new grid would explain most of the residuals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import genofuzz as gf
from genofuzz_crl.scales import Scale
from genofuzz_crl.splines import products

_DEGREES = 4


class Offer(NamedTuple):
    gain: float
    inputs: tuple[int, ...]
    waves: int
    """How many an axis needs room for."""


class Screen:
    """Correlates the residuals with products of cosines in the inputs' positions."""

    def __init__(self, rows: gf.Dataset, scales: Sequence[Scale]) -> None:
        self.weight = rows.weight
        positions = np.array([scale.position(scale.values) for scale in scales])
        waves = np.cos(np.pi * np.arange(1, _DEGREES + 1)[:, None] * positions[:, None])
        self.waves = waves - (waves @ rows.weight / rows.weight.sum())[..., None]
        self.squares = self.waves**2

    def offers(self, residual: gf.Array, present: Sequence[tuple[int, ...]]) -> list[Offer]:
        """New grids that add one input to a present grid, or to nothing, the most promising first."""
        pull = residual * self.weight
        pull /= np.sqrt(pull @ residual / self.weight.sum()) + 1e-12
        offers = []
        for stem in dict.fromkeys([(), *(inputs for inputs in present if len(inputs) < 3)]):
            most = _DEGREES - (len(stem) > 1)
            waves = products([np.ones((1, len(pull))), *self.waves[list(stem), :most]])
            moments = self.waves.reshape(-1, len(pull)) @ (waves * pull).T
            norms = self.squares.reshape(-1, len(pull)) @ (waves**2 * self.weight).T
            # Akaike's price is 2 a coefficient.
            scores = (moments**2 / (norms + 1e-6) - 2).reshape(len(self.waves), _DEGREES, *[most] * len(stem))
            corners = [scores[:, *[slice(k + 1)] * (len(stem) + 1)].reshape(len(scores), -1) for k in range(most)]
            gains = np.array([corner.sum(axis=1) for corner in corners]).round(6) - 4 * len(stem)
            for j in np.flatnonzero(gains.max(axis=0) > 0).tolist():
                if j not in stem and (inputs := tuple(sorted((*stem, j)))) not in present:
                    offers.append(Offer(float(gains[:, j].max()), inputs, int(gains[:, j].argmax()) + 1))
        return sorted(offers, reverse=True)
