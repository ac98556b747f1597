"""Two walks over a directed graph. Neither recurses, since a grammar's chains can be thousands long."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def reach(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    return set(_finishing_order(starts, following, set()))


def components(
    vertices: Iterable[T], following: Callable[[T], Iterable[T]], preceding: Callable[[T], Iterable[T]]
) -> list[list[T]]:
    """The strongly connected components, each after all that it leads to (Kosaraju's algorithm)."""
    seen: set[T] = set()
    order = _finishing_order(vertices, preceding, set())
    return [_finishing_order([vertex], following, seen) for vertex in reversed(order) if vertex not in seen]


def _finishing_order(starts: Iterable[T], following: Callable[[T], Iterable[T]], seen: set[T]) -> list[T]:
    order: list[T] = []
    path: list[T] = []
    branches = [iter(starts)]
    while branches:
        for vertex in branches[-1]:
            if vertex not in seen:
                seen.add(vertex)
                path.append(vertex)
                branches.append(iter(following(vertex)))
                break
        else:
            branches.pop()
            if path:
                order.append(path.pop())
    return order
