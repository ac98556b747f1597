"""The errors that users see, and the pieces that make them say where, what and what to do."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path


class GenofuzzError(ValueError):
    """The root of all our errors: a mistake that the user can mend."""


class GenofuzzWarning(UserWarning):
    """Something that the user should know, though the work went on."""


class LocatedError(GenofuzzError):
    """A mistake at a known place in a user's text. `line` and `column` count from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Source:
    """A user's text, with the name by which errors refer to it."""

    text: str
    name: str = "<text>"

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Source":
        try:
            return cls(Path(path).read_text(encoding="utf-8-sig"), str(path))
        except OSError as error:
            raise GenofuzzError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise GenofuzzError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None

    def error(self, offset: int, message: str) -> LocatedError:
        """The error for the character at `offset`, showing its line with a caret under it."""
        start = self.text.rfind("\n", 0, offset) + 1
        line, column = self.text.count("\n", 0, offset) + 1, offset - start + 1
        shown_from = max(start, offset - 80)
        shown = self.text[shown_from : offset + 80].split("\n")[0].replace("\t", " ")
        error = LocatedError(f"{self.name}:{line}:{column}: {message}\n    {shown}\n    {' ' * (offset - shown_from)}^")
        error.line, error.column = line, column
        return error


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest known name, or else the first few."""
    by_folded = {option.casefold(): option for option in known}
    if nearest := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    options = list(by_folded.values())
    if not options:
        return "There are none to choose from."
    return f"Choose from: {', '.join(options[:20])}{', ...' if len(options) > 20 else ''}."
