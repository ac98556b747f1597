"""Writing files so that a crash or a full disk harms nothing, and keeping two runs out of one folder."""

import os
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from genofuzz.errors import GenofuzzError


def write_text(path: str | PathLike[str], text: str, keep_old_as: Path | None = None) -> None:
    """Replace a file all at once, or leave it as it was."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.partial")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if keep_old_as and path.exists():
            path.replace(keep_old_as)
        draft.replace(path)
    except OSError as error:
        if os.path.lexists(draft):
            draft.unlink()
        raise GenofuzzError(f"Cannot write {path}: {error.strerror}. What was saved before is unharmed.") from None


def lock_folder(folder: Path, name: str) -> Callable[[], None]:
    """Make and lock a folder, and return what unlocks it. The lock ends with its process, however that ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / f".{name}", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise GenofuzzError(f"Another run is using {folder}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise GenofuzzError(f"Cannot use {folder} as the run's folder: {error.strerror}.") from None
    return lock.release
