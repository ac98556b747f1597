"""From the text of `--set KEY=VALUE` to the type that the option declares."""

import contextlib
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from genofuzz.errors import GenofuzzError, suggest

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NAMES = {int: "a whole number", float: "a number", bool: "true or false", NoneType: "none"}


def convert(key: str, text: str, declared: Any) -> Any:
    """With no type declared, the text becomes a number or a truth value if it reads as one."""
    if declared is Any:
        declared = int | float | bool | str
    kinds = get_args(declared) if get_origin(declared) in (Union, UnionType) else (declared,)
    for kind in sorted(kinds, key=lambda kind: kind in (str, Path)):  # anything reads as text, so that comes last
        with contextlib.suppress(ValueError, LookupError):
            return _read(key, text.strip() if kind is not str else text, kind)
    kinds = tuple(kind for kind in kinds if kind is not int or float not in kinds)
    words = [str(word) for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    expected = " or ".join([*words, *(_NAMES[kind] for kind in kinds if kind in _NAMES)])
    if not expected:
        raise GenofuzzError(f"The option '{key}' cannot be read from '{text}'. Give it from Python.")
    nearest = suggest(text, words)
    raise GenofuzzError(
        f"The option '{key}' must be {expected}, not '{text}'. {nearest * nearest.startswith('Did')}".strip()
    )


def _read(key: str, text: str, kind: Any) -> Any:
    if kind is NoneType:
        return {"none": None}[text.lower()]
    if kind is bool:
        return (_TRUTHS | {"1": True, "0": False})[text.lower()]
    if kind in (int, float, str, Path):
        return kind(text)
    if get_origin(kind) is Literal:
        return {str(word): word for word in get_args(kind)}[text]
    if getattr(get_origin(kind) or kind, "__name__", "") in ("tuple", "list", "Sequence"):
        items = [convert(key, item.strip(), (get_args(kind) or [Any])[0]) for item in text.strip("[]()").split(",")]
        return items if (get_origin(kind) or kind) is list else tuple(items)
    raise ValueError
