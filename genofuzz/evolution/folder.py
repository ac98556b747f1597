"""A run's folder: the checkpoint, and the files that explain the run."""

from __future__ import annotations

import csv
import io
import json
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any
from zlib import crc32

from genofuzz.errors import GenofuzzError, Source
from genofuzz.evolution.result import Result
from genofuzz.evolution.settings import Settings, listed
from genofuzz.evolution.state import State
from genofuzz.files import lock_folder, write_text
from genofuzz.genotype.node import Node
from genofuzz.genotype.validation import validate
from genofuzz.grammar.schema import NOTATIONS, Schema, compiled

FORMAT, VERSION = "genofuzz-checkpoint", 1
CHECKPOINT, PREVIOUS = "checkpoint.json", "checkpoint.previous.json"
OWN_FILES = (CHECKPOINT, PREVIOUS, "settings.json", "history.csv", "best.txt", *(f"run-grammar.{n}" for n in NOTATIONS))
TIME_SHARE = 0.03
"""A generation is not written while writing has taken more than this share of the run."""


class RunFolder:
    """Holds the folder's lock from its creation until `close`."""

    def __init__(self, path: str | PathLike[str], schema: Schema, marks: dict[str, str], resume: bool) -> None:
        self.path, self.schema, self.marks = Path(path).absolute(), schema, marks
        self.close = lock_folder(self.path, "run.lock")
        self._due, self._saved = 0.0, (-1, "")
        try:
            self.found = self._open(resume)
        except BaseException:
            self.close()
            raise

    def _open(self, resume: bool) -> dict[str, Any] | None:
        if not resume and (taken := [name for name in OWN_FILES if (self.path / name).exists()]):
            raise GenofuzzError(
                f"{self.path} already holds a run's {taken[0]}. Go on with resume=True, or choose another folder."
            )
        if not resume or not _newest(self.path).exists():
            return None
        found = _read(self.path)
        if found["marks"]["data"] != self.marks["data"]:
            raise GenofuzzError(f"The data changed since the run in {self.path} began. Restore it, or start a new run.")
        if (found["grammar"]["text"], found["grammar"]["params"]) != (self.schema.source.text, self.schema.params):
            raise GenofuzzError(
                f"The grammar or its parameters changed since the run in {self.path} began. "
                f"Restore it from run-grammar.{found['grammar']['notation']} there, or start a new run."
            )
        return found

    def _describe(self, settings: Settings) -> None:
        versions = {"python": platform.python_version()} | {
            n: version(n) for n in ("genofuzz", "deap", "lark", "numpy")
        }
        described = {"settings": settings.stored(), "params": self.schema.params, "versions": versions}
        write_text(self.path / "settings.json", _json(described, indent=2) + "\n")
        write_text(self.path / f"run-grammar.{self.schema.notation}", self.schema.source.text)

    def save(self, state: State, settings: Settings, stopped: str | None) -> None:
        """Write a checkpoint, if the run has stopped or there is time for one."""
        start = time.monotonic()
        if (not stopped and start < self._due) or self._saved == (state.generation, stopped):
            return
        schema = self.schema
        grammar = {"name": Path(schema.source.name).name, "notation": schema.notation, "params": schema.params}
        run = {"grammar": grammar | {"text": schema.source.text}, "settings": settings.stored(), "marks": self.marks}
        body = _json(run | {"stopped": stopped, "state": state.document()})
        text = f'{{"format": "{FORMAT}", "version": {VERSION}, "checksum": {crc32(body.encode())}, "run":\n{body}\n}}\n'
        write_text(self.path / CHECKPOINT, text, keep_old_as=self.path / PREVIOUS)
        if self._saved[0] < 0:
            self._describe(settings)
        write_text(self.path / "history.csv", _history_csv(state.history[: state.generation + 1]))
        write_text(self.path / "best.txt", state.best.tree.text)
        self._due, self._saved = start + (time.monotonic() - start) / TIME_SHARE, (state.generation, stopped or "")


def load_run(folder: str | PathLike[str]) -> Result:
    """The result that a run's folder holds, as of its last checkpoint. It needs neither the grammar nor the fitness."""
    found = _read(Path(folder))
    grammar = found["grammar"]
    schema = compiled(Source(grammar["text"], grammar["name"]), grammar["notation"], tuple(grammar["params"].items()))
    return State.load(found["state"], schema).result(schema, found["settings"]["seed"], found["stopped"])


def load_population(folder: str | PathLike[str], schema: Schema) -> list[Node]:
    """A run's last trees, best first, to start a run on `schema` from."""
    try:
        return [validate(schema, tree) for tree in load_run(folder).population]
    except GenofuzzError as error:
        raise GenofuzzError(f"Cannot start from the run in {folder}. {error}") from None


def _newest(folder: Path) -> Path:
    """A run that was killed between two renames has only the previous checkpoint."""
    return folder / (PREVIOUS if (folder / PREVIOUS).exists() and not (folder / CHECKPOINT).exists() else CHECKPOINT)


def _read(folder: Path) -> dict[str, Any]:
    path = _newest(folder)
    text = Source.read(path).text
    with _damage(path):
        document = json.loads(text)
        kind, number = document["format"], int(document["version"])
    if kind == FORMAT and number > VERSION:
        raise GenofuzzError(f"{path} has format version {number}, from a newer genofuzz. Upgrade to open it.")
    with _damage(path):
        if kind != FORMAT or crc32(_json(document["run"]).encode()) != document["checksum"]:
            raise ValueError
        return dict(document["run"])


@contextmanager
def _damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, RecursionError):
        spare = path.name == CHECKPOINT and path.with_name(PREVIOUS).exists()
        remedy = f"Delete it to go on from {PREVIOUS}." if spare else "Delete it to start the run again."
        raise GenofuzzError(f"{path} is cut off or damaged, or is no genofuzz checkpoint. {remedy}") from None


def _json(value: Any, indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(value, indent=indent, separators=separators, default=lambda number: number.tolist())


def _history_csv(history: list[dict[str, Any]]) -> str:
    """With several objectives, `score` and `mean` become `score_1`, `score_2` and so on."""
    widths = {name: len(listed(value)) for name, value in history[-1].items()}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(f"{name}_{i + 1}" if width > 1 else name for name, width in widths.items() for i in range(width))
    for record in history:
        writer.writerow(cell for name, width in widths.items() for cell in (listed(record[name]) * width)[:width])
    return text.getvalue()
