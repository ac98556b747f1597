"""What is refused or warned of when a grammar loads, and what `check` says about it."""

import math
from random import Random

from genofuzz.errors import Source
from genofuzz.genotype.growth import Grower
from genofuzz.genotype.kinds import SCOPES, Constraint, Extent, Kind, Slot
from genofuzz.genotype.repair import first_broken, repair
from genofuzz.genotype.space import MAX_DEPTH, MAX_SIZE, Space

SEARCHED_NODES = 100_000
"""About how many nodes are grown in search of a tree that meets the constraints."""


def check(space: Space, source: Source) -> list[str]:
    """Raise the first error, or return the warnings."""
    for component in space.components:  # innermost first, which is where the cause lies
        for part in component:
            if isinstance(part, Kind) and not part.sizes and not any(k.sizes for k in _namesakes(space, part)):
                raise source.error(
                    part.offset,
                    f"{_name(part)} can never finish: each of its trees needs another inside. Give it a way to end.",
                )
    if space.root.least(MAX_DEPTH) > MAX_SIZE:
        raise source.error(
            space.root.kinds[0].offset,
            f"The smallest tree has {space.root.least():.3g} nodes and depth {space.root.least_depth:,}, but genofuzz "
            f"allows at most {MAX_SIZE:,} nodes and depth {MAX_DEPTH:,}. Make the grammar smaller.",
        )
    for constraint in space.constraints:
        _check_constraint(space, constraint, source)
    if space.constraints:
        _find_witness(space, source)
    return [str(source.error(offset, message)) for offset, message in _idle_parts(space).items()]


def _idle_parts(space: Space) -> dict[int, str]:
    """What the grammar says to no effect, by where it says it."""
    reachable = space.reachable()
    named = [kind for kind in space.kinds if not (kind.parts and kind.variables)]
    found = {kind.offset: f"{_name(kind)} is never reached from the root." for kind in named if kind not in reachable}
    for constraint in space.constraints:
        slots = [slot for kind in named if kind.label == constraint.scope for slot in kind.slots]
        if constraint.scope not in SCOPES and not any(slot.allowed & constraint.holders for slot in slots):
            found[constraint.offset] = f"'{constraint.scope}' is never above '{constraint.kind.label}'."
    return found


def _namesakes(space: Space, kind: Kind) -> list[Kind]:
    return [other for other in space.kinds if other.label == kind.label]


def _name(kind: Kind) -> str:
    return f"'{kind.label}'" if kind.parts is None else f"<{kind.label}>"


def _check_constraint(space: Space, constraint: Constraint, source: Source) -> None:
    target, scope = constraint.kind, constraint.scope
    counts = {part: found[-1][1] for part, found in space.least_counts(lambda kind: kind is target).items()}
    if scope in SCOPES:
        forced = [sum(slot.low for slot in kind.slots if slot.kinds == [target]) for kind in space.kinds]
        needed = max([*forced, counts[space.root] * (scope == "all")])
    else:
        ancestor = next(kind for kind in space.kinds if kind.label == scope)
        needed = counts[ancestor] - (ancestor is target)
    if needed > constraint.capacity:
        raise source.error(
            constraint.offset,
            f"This constraint can never hold: {needed:,.0f} '{target.label}' nodes need distinct values, but "
            f"{constraint.variable.name} has only {constraint.capacity:,}. Widen its range, or require fewer nodes.",
        )


def _find_witness(space: Space, source: Source) -> None:
    rng, least = Random(0), space.root.least()
    for attempt in range(int(min(max(SEARCHED_NODES / (20 * least), 3), 200))):
        grower = Grower(rng)
        tree = grower.grow(space.root, least + attempt, MAX_DEPTH, least + attempt)
        space.witness = repair(tree, grower)
        if space.witness:
            return
    culprit = first_broken(tree) or space.constraints[0]
    raise source.error(
        culprit.offset,
        "No tree was found in which this constraint holds, along with the child counts and the other constraints. "
        "Widen its variable's range, require fewer nodes, or remove a constraint that opposes it.",
    )


def language_size(space: Space) -> float:
    """The number of trees, constraints apart: exact up to 1e300, and infinite with recursion or a real variable."""
    counts: dict[Extent, float] = {}
    for component in space.components:
        for part in component:
            if part.recursive:
                counts[part] = math.inf
            elif isinstance(part, Slot):
                counts[part] = _sequences(sum(counts[kind] for kind in part.kinds), part.low, part.high)
            elif isinstance(part, Kind):
                factors = [*(variable.count for variable in part.variables), *(counts[slot] for slot in part.slots)]
                counts[part] = math.inf if math.inf in factors else min(math.prod(map(int, factors)), 10**300)
    return counts[space.root]


def _sequences(each: float, low: int, high: int) -> float:
    if math.isinf(each):
        return each
    if high * math.log10(each) > 300:
        return 10**300
    return high - low + 1 if each == 1 else sum(each**length for length in range(low, high + 1))
