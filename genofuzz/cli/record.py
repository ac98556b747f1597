"""The record of the command that made a run's folder, from which `resume` runs it again."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from genofuzz.errors import GenofuzzError, Source
from genofuzz.files import lock_folder, write_text

FORMAT, VERSION = "genofuzz-command", 1
RECORD = "command.json"
_PRODUCTS = ("model.json", "report.html", "search-held-out", "search-final")

resuming = ContextVar("resuming", default=False)


@contextmanager
def claim(out: Path, command: str, arguments: dict[str, Any]) -> Iterator[bool]:
    """Lock the folder and record the command in it. Gives whether this is a resume."""
    folder, fresh = out.absolute(), not resuming.get()
    with ExitStack() as held:
        held.callback(lock_folder(out, "command.lock"))
        if fresh and (earlier := _products(out)) and not arguments["force"]:
            raise GenofuzzError(
                f"{out} already holds a run's {earlier[0].name}. Choose another --out, replace it with --force, "
                f"or go on with: genofuzz resume {out}"
            )
        held.enter_context(_set_aside(folder) if fresh else _record_kept(folder))
        write_text(folder / RECORD, _text(out, command, arguments))
        yield not fresh


def _products(folder: Path) -> list[Path]:
    from genofuzz.evolution.folder import OWN_FILES

    return [path for name in (RECORD, *_PRODUCTS, *OWN_FILES) if (path := folder / name).exists()]


@contextmanager
def _set_aside(folder: Path) -> Iterator[None]:
    """Put an earlier run out of the way, and back again if the new one is refused before its first checkpoint."""
    aside = folder / ".replaced"
    shutil.rmtree(aside, ignore_errors=True)
    for path in _products(folder):
        aside.mkdir(exist_ok=True)
        path.rename(aside / path.name)
    try:
        yield
    except GenofuzzError:
        if not [*folder.glob("checkpoint.json"), *folder.glob("search-*/checkpoint.json")]:
            for path in _products(folder):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            for path in aside.glob("*"):
                path.rename(folder / path.name)
        raise
    finally:
        shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def _record_kept(folder: Path) -> Iterator[None]:
    """A resume that is refused must not leave its options for the next."""
    before = Source.read(folder / RECORD).text
    try:
        yield
    except GenofuzzError:
        write_text(folder / RECORD, before)
        raise


def read(folder: Path) -> tuple[str, Path, dict[str, Any]]:
    """The command's name, the directory that it ran in, and its arguments."""
    path = folder / RECORD
    if not path.exists():
        if (folder / "command.lock").exists():
            raise GenofuzzError(f"The run in {folder} failed before its first checkpoint. Run its command again.")
        hint = " Resume a run from Python with evolve(..., resume=True)." * (folder / "checkpoint.json").exists()
        raise GenofuzzError(f"{folder} has no {RECORD}: it is not the --out folder of a fit or an evolve.{hint}")
    try:
        found = json.loads(Source.read(path).text)
        newer = found["format"] == FORMAT and found["version"] > VERSION
        command, directory = {"fit": "fit", "evolve": "evolve"}[found["command"]], folder / found["directory"]
        arguments = {name: Path(v["path"]) if isinstance(v, dict) else v for name, v in found["arguments"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise GenofuzzError(f"{path} is damaged. Restore it, or start the run again with --force.") from None
    if newer:
        raise GenofuzzError(f"{path} comes from a newer genofuzz. Upgrade to resume it.")
    return command, directory, arguments


def _text(out: Path, command: str, arguments: dict[str, Any]) -> str:
    # Relative where it can be, so that a project can move together with its runs.
    here, folder = Path.cwd(), out.resolve()
    directory = os.path.relpath(here, folder) if folder.is_relative_to(here) else str(here)
    kept = {name: value for name, value in arguments.items() if name not in ("out", "force", "json_", "scheduler")}
    document = {"format": FORMAT, "version": VERSION, "command": command, "directory": directory, "arguments": kept}
    return json.dumps(document, indent=2, default=lambda path: {"path": str(path)}) + "\n"
