"""The model file: versioned JSON, checked as it is read."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from genofuzz.errors import GenofuzzError
from genofuzz.files import write_text
from genofuzz.learning.encoding import Encoding
from genofuzz.learning.learner import Learner, Predictor
from genofuzz.learning.validation import Validation

FORMAT, VERSION = "genofuzz-model", 1
MODEL_FILE = "model.json"


def write(
    path: str | PathLike[str],
    learner: str,
    encoding: Encoding,
    predictor: Mapping[str, Any],
    validation: Validation | None,
) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "learner": learner,
        "encoding": encoding.state(),
        "predictor": predictor,
        "validation": validation and validation.state(),
    }
    write_text(Path(path), json.dumps(document, allow_nan=False, default=lambda array: array.tolist()) + "\n")


def read(
    path: str | PathLike[str], learner: type[Learner[Any]] | None
) -> tuple[str, Encoding, Predictor, Validation | None]:
    path = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    document = _document(path)
    name = document.get("learner")
    # A bare name can reach only an installed plugin, never a file.
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name):
        raise _damaged(path, "it does not name a learner")
    learner = learner or _installed(path, name)
    try:
        encoding = Encoding.load(document["encoding"])
        predictor = learner.load(document["predictor"], encoding)
        validation = None if document["validation"] is None else Validation.load(document["validation"])
        # Damage that a learner's `load` let through should show now, and not in the middle of the user's work.
        list(map(str, [*predictor.rules(), *predictor.notes()]))
        if predictor.predict(np.zeros((2, len(encoding.features)))).shape != (2,):
            raise ValueError("its rules do not match its columns")
    except KeyError as error:
        raise _damaged(path, f"{error} is missing") from None
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise _damaged(path, str(error).rstrip(".")) from None
    return name, encoding, predictor, validation


def _document(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise GenofuzzError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        document = json.loads(content, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in content[:100]:
            raise _damaged(path, str(error)) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise GenofuzzError(f"{path} is not a genofuzz model. `genofuzz fit --out DIR` writes one as DIR/{MODEL_FILE}.")
    version = document.get("version")
    if not isinstance(version, int) or version < 1:
        raise _damaged(path, "it has no format version")
    if version > VERSION:
        raise GenofuzzError(
            f"{path} was written by a newer genofuzz, in format {version}; this one reads up to {VERSION}. "
            "Upgrade genofuzz."
        )
    return document


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"it holds the number {text}")
    return value


def _installed(path: Path, name: str) -> type[Learner[Any]]:
    from genofuzz.plugins import load_learner

    try:
        return load_learner(name)
    except GenofuzzError as error:
        raise GenofuzzError(f"{path} needs the learner '{name}' to be installed. {error}") from None


def _damaged(path: Path, reason: str) -> GenofuzzError:
    return GenofuzzError(f"{path} is damaged: {reason}. Restore the file, or fit the model again.")
