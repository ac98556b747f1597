"""The record of the command that made a run's folder, from which `resume` runs it again."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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
    from genofuzz.evolution.folder import OWN_FILES

    unlock = lock_folder(out, "command.lock")
    try:
        earlier = [path for name in (RECORD, *_PRODUCTS, *OWN_FILES) if (path := out / name).exists()]
        fresh = not resuming.get()
        if earlier and fresh and not arguments["force"]:
            raise GenofuzzError(
                f"{out} already holds a run's {earlier[0].name}. Choose another --out, replace it with --force, "
                f"or go on with: genofuzz resume {out}"
            )
        for path in earlier * fresh:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        before = None if fresh else Source.read(out / RECORD).text
        write_text(out / RECORD, _text(out, command, arguments))
        try:
            yield not fresh
        except GenofuzzError:
            # A command that was refused must not stand in the way of the corrected one.
            if before:
                write_text(out / RECORD, before)
            elif not any(out.glob("**/checkpoint*.json")):
                for path in [out / RECORD, out / "settings.json"]:
                    path.unlink(missing_ok=True)
            raise
    finally:
        unlock()


def read(folder: Path) -> tuple[str, Path, dict[str, Any]]:
    """The command's name, the directory that it ran in, and its arguments."""
    path = folder / RECORD
    if not path.exists():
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
