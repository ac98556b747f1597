"""A small cache that belongs to one object, and stays behind when that is sent to a worker."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    def __init__(self, size: int) -> None:
        self.size, self.kept = size, OrderedDict[Hashable, T]()

    def get(self, key: Hashable, make: Callable[..., T], *arguments: Any) -> T:
        value = self.kept.pop(key, None)
        self.kept[key] = value = make(*arguments) if value is None else value
        if len(self.kept) > self.size:
            self.kept.popitem(last=False)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self.size,)
