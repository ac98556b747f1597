"""The paper's antecedents: fuzzy c-means clusters, turned into Gaussian sets by eqs. (3) and (4)."""

from __future__ import annotations

import numpy as np

from genofuzz_tsk.antecedents import Antecedents, Condition, Matrix

TOLERANCE, MAX_STEPS = 1e-6, 1000


def memberships(X: Matrix, weight: Matrix, clusters: int, seed: int) -> Matrix:
    """Bezdek's partition matrix, clusters × rows, with the exponent 2 and a random start."""
    partition = np.random.default_rng(seed).dirichlet(np.ones(clusters), len(X)).T
    squares = np.square(X).sum(axis=1)
    for _ in range(MAX_STEPS):
        pull = np.square(partition) * weight
        centers = pull @ X / pull.sum(axis=1, keepdims=True)
        closeness = 1 / np.maximum(squares - 2 * centers @ X.T + np.square(centers).sum(axis=1)[:, None], 1e-12)
        before, partition = partition, closeness / closeness.sum(axis=0)
        if np.linalg.norm(partition - before) < TOLERANCE:
            break
    return partition


def clustered(X: Matrix, weight: Matrix, clusters: int, seed: int = 0) -> Antecedents:
    """A rule for each cluster, with a condition on every input."""
    premises = []
    for share in memberships(X, weight, clusters, seed) * weight:
        center = np.average(X, axis=0, weights=share)
        # Eq. (4) as printed is a variance; eq. (2) wants its root.
        width = np.sqrt(np.average(np.square(X - center), axis=0, weights=share))
        premises.append(list(map(Condition, range(X.shape[1]), center, np.maximum(width, 1e-3))))
    return Antecedents.of(premises)
