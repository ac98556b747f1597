"""ε-lexicase selection (La Cava, Spector and Danai 2016), in its semi-dynamic form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genofuzz.errors import GenofuzzError

FAR = 1e300


def lexicase(cases: Sequence[Any], count: int, rng: np.random.Generator) -> list[int]:
    """The indices of `count` parents, given each individual's errors."""
    if any(errors is None for errors in cases) or len({len(errors) for errors in cases}) != 1:
        raise GenofuzzError(
            "Lexicase selection needs the same number of errors for every tree, one a case. "
            "Have the fitness return them as a list, or as Score(value, cases=errors)."
        )
    errors = np.nan_to_num(np.array(cases), nan=FAR, posinf=FAR, neginf=-FAR)
    # ε is the median absolute deviation. For a case that is passed or failed it is 0, even at an even split.
    epsilon = _lower_median(np.abs(errors - _lower_median(errors)))
    alike: dict[bytes, list[int]] = {}
    for index, row in enumerate(errors):
        alike.setdefault(row.tobytes(), []).append(index)
    groups = list(alike.values())
    by_case = np.ascontiguousarray(errors[[group[0] for group in groups]].T)
    everyone, picks = np.arange(len(groups)), []
    for _ in range(count):
        pool, order = everyone, rng.permutation(len(by_case))
        while len(pool) > 1 and len(order):
            # Skip at once the cases that would drop nobody: among near-equals that is most of them.
            ahead = order[: max(1, 512 // len(pool))]
            block = by_case[ahead[:, None], pool]
            passes = block <= (block.min(axis=1) + epsilon[ahead])[:, None]
            whole = passes.all(axis=1)
            first = int(whole.argmin())
            pool, order = pool[passes[first]], order[len(ahead) if whole[first] else first + 1 :]
        members = [index for group in pool.tolist() for index in groups[group]]
        picks.append(members[int(rng.random() * len(members))])
    return picks


def _lower_median(values: Any) -> Any:
    return np.quantile(values, 0.5, axis=0, method="lower")
