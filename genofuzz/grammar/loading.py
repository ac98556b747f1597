"""Finding a grammar, and telling its notation."""

import re
import warnings
from collections.abc import Mapping
from importlib.resources import files
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from genofuzz.errors import GenofuzzError, GenofuzzWarning, Source, suggest
from genofuzz.grammar.schema import NOTATIONS, Schema, compiled


def load_grammar(grammar: str | PathLike[str] | Schema, params: Mapping[str, Any] | None = None) -> Schema:
    """The schema of a `.gt`, `.bnf` or `.pybnf` file, or of a bundled grammar such as "tsk".

    Args:
        grammar: a path, or a bundled grammar's name. A schema is returned as it is.
        params: values for the grammar's parameters.
    """
    if isinstance(grammar, Schema):
        return grammar
    name, known = str(grammar), bundled()
    if "\n" in name or "::=" in name:
        raise GenofuzzError("load_grammar takes a path or a bundled name. For a grammar's text, use parse_grammar.")
    if Path(name).is_file():
        source = Source.read(name)
    elif (file := known.get(name, name)) in known.values():
        source = Source((files("genofuzz.grammars") / file).read_text(encoding="utf-8"), file)
    else:
        nearby = [str(path) for notation in NOTATIONS for path in sorted(Path(name).parent.glob(f"*.{notation}"))]
        raise GenofuzzError(f"There is no grammar file or bundled grammar '{name}'. {suggest(name, [*nearby, *known])}")
    suffix = Path(source.name).suffix[1:].lower()
    return _schema(source, suffix if suffix in NOTATIONS else None, params)


def parse_grammar(text: str, params: Mapping[str, Any] | None = None, *, notation: str | None = None) -> Schema:
    """The schema of a template's or a BNF grammar's text. Give `notation="pybnf"` for `{:` and `:}` to indent."""
    if notation is not None and notation not in NOTATIONS:
        raise GenofuzzError(f"There is no notation '{notation}'. {suggest(notation, NOTATIONS)}")
    if not isinstance(text, str) or re.fullmatch(r"[^\n<(]*\.(gt|bnf|pybnf)", text):
        raise GenofuzzError(f"parse_grammar takes a grammar's text. For a file, use load_grammar({str(text)!r}).")
    return _schema(Source(re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))), notation, params)


def bundled() -> dict[str, str]:
    """Each bundled grammar's name, and its file's."""
    names = sorted(file.name for file in files("genofuzz.grammars").iterdir())
    return {Path(name).stem: name for name in names if Path(name).suffix[1:] in NOTATIONS}


def _schema(source: Source, notation: str | None, params: Mapping[str, Any] | None) -> Schema:
    notation = notation or ("bnf" if re.search(r"(?m)^[^#\n]*::=|^[^\S\n]*<", source.text) else "gt")
    schema = compiled(source, notation, tuple((name, _number(name, value)) for name, value in (params or {}).items()))
    for warning in schema.warnings:
        warnings.warn(warning, GenofuzzWarning, stacklevel=3)
    return schema


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(float(value)) <= 1e300:
        raise GenofuzzError(f"The grammar's parameter '{name}' must be a finite number, not {value!r}.")
    return int(value) if isinstance(value, Integral) else float(value)
