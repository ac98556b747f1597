"""A digest of a fitness or of data that is the same in every process, to tell on a resume whether they changed."""

import sys
from functools import partial
from hashlib import blake2b
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from genofuzz.evolution.user_code import is_installed, sources


def fingerprint(root: object) -> str:
    """It covers values, and the code of the user's functions with all that they name. An installed package's
    function counts by its module's source. A change that it reports in vain costs only one more round of scores.
    """
    digest, stack = blake2b(digest_size=16), [root]
    seen: dict[int, object] = {}
    while stack:
        item = stack.pop()
        if item is None or isinstance(item, bool | int | float | complex | str | np.generic | Path):
            digest.update(f"{item!r},".encode(errors="replace"))
        elif isinstance(item, bytes):
            digest.update(item)
        elif id(item) not in seen:
            seen[id(item)] = item
            stack += [*(contents := _contents(item)), len(contents)]
    return digest.hexdigest()


def _contents(item: Any) -> list[Any]:
    if isinstance(item, np.ndarray):
        return [repr(item.shape), item.tolist() if item.dtype.hasobject else item.tobytes()]
    if isinstance(item, list | tuple):
        return list(item)
    if isinstance(item, set | frozenset):
        return sorted(map(repr, item))
    if isinstance(item, dict):
        return [part for pair in item.items() for part in pair]
    if hasattr(type(item), "to_numpy"):
        return [list(map(str, getattr(item, "columns", ()))), item.to_numpy()]
    if isinstance(item, CodeType):
        return [item.co_code, *item.co_consts, *item.co_names]
    if isinstance(item, partial):
        return [item.func, item.args, item.keywords]
    if isinstance(item, MethodType):
        return [item.__func__, item.__self__]
    if isinstance(item, ModuleType):
        return [item.__name__, *sources(item)]
    if isinstance(item, FunctionType | type):
        return _code(item)
    if isinstance(item, property):
        return [item.fget]
    if hasattr(item, "__wrapped__"):
        return [item.__wrapped__]
    return [type(item), _state(item)]


def _code(item: Any) -> list[Any]:
    held = []
    if isinstance(item, FunctionType):
        cells = [cell.cell_contents for cell in item.__closure__ or () if "empty" not in repr(cell)]
        held = [item.__defaults__, item.__kwdefaults__, cells]
    module = sys.modules.get(item.__module__)
    if module and is_installed(module):
        return [item.__qualname__, module, *held]
    if isinstance(item, type):
        return [*item.__bases__, {name: v for name, v in vars(item).items() if name == "__call__" or name[:2] != "__"}]
    names = _names(item.__code__)
    return [item.__code__, *held, *sources(None, names), *map(item.__globals__.get, names)]


def _names(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)]
    return [*code.co_names, *inner]


def _state(item: Any) -> Any:
    """What pickle would keep of an object."""
    try:
        _, *parts = item.__reduce_ex__(4)
        return [*parts[:2], *(list(members or ()) for members in parts[2:4])]
    except Exception:
        return None
