"""Knowledge text to parse trees, with every check that needs no data."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, UnexpectedInput
from lark.lexer import PatternStr

import genofuzz as gf

MAX_LINES = 200
"""The most lines, other than comments and blank ones, in one text."""

Phrase: TypeAlias = Any
"""A part of a parse tree, whose children are tokens, phrases or None as knowledge.lark gives them."""

_DESCRIPTIONS = {"NUMBER": "a number", "WORD": "a name", "_PLUS_MINUS": "'±'", "$END": "the end of the line"}
_UNLISTED = {"DOT", "SLOPE", "CURVATURE", "RISES", "FALLS"}

# For a common phrasing, a pattern with ¦ where reading stopped, and the form to use.
_REPHRASINGS = {
    r"\bis\s+not\s*¦|\bis\s+¦not\b|¦(!=|≠)": (
        "There is no 'not'. Write a line for each other category, or use 'above' or 'below' for a number."
    ),
    r"¦(does\s+not|doesn.t)\s+depend": "For no effect, write: slope of y in x is 0",
    r"¦(does\s+not|doesn.t|never)\s+(in|de)crease": "Write 'increases with' or 'decreases with'. Neither is strict.",
    r"\bis\s+never\s*¦": "Write a bound, as in: y is at least 0",
    r"\d\s*¦(and|but)\s+(is\s+)?(at\s+(least|most)|above|below|less|greater|more|[<>≤≥])": (
        "Write two limits as in: y is between 0 and 100"
    ),
    r"\)[^()]*\d\s*¦(±|\+/?-|\.?\s*(#|$))": "For the value at one point, write as in: if x is 5 then y is above 3",
    r"\).*\)\s*¦[-+−]": "A comparison takes a factor, as in '1.1 * y at (...)', but nothing added.",
    r"\S\s+¦(if|when|where)\b|^\s*when\s+¦": "Put the condition first: if ... then ...",
    r"(in|de)creasing\s*¦|creases\s+¦(as|in)\b|¦(grows|drops|declines|goes)\b": (
        "Write a direction as in: y increases with x"
    ),
    r"\bis\s+(after|before)\s*¦": "Write 'above' for after, and 'below' for before.",
    r"\bis\s+very\s*¦": "There is no 'very'. Write 'low', 'high' or a number, or add a word with a 'define' line.",
    r"\bpeaks\b.*¦between\b": "Write the middle and a width, as in: y peaks at x about 6.5 ± 0.5",
    r"\d\s*¦[%°]": "Numbers are in the data's own units, with no unit after them.",
    r"\bthe\s+¦": "Leave out 'the'.",
    r"¦with\s+respect\b": "Write it as in: slope of y in x is at most 2",
    r"^[^(]*¦=": "Write 'is' for '='.",
}


@dataclass(frozen=True)
class Line:
    """A statement, a `ranges` line or a `define` line."""

    source: gf.Source
    offset: int
    number: int
    text: str
    tree: Phrase

    @property
    def is_statement(self) -> bool:
        return self.tree.data not in ("range", "definition")

    def error(self, at: Phrase, message: str) -> gf.LocatedError:
        column = at.start_pos if isinstance(at, Token) else at.meta.start_pos
        return self.source.error(self.offset + (column or 0), message)


def parse(source: gf.Source) -> list[Line]:
    lines: list[Line] = []
    for number, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", source.text), 1):
        text, offset = match[1].replace("\ufeff", " "), match.start()
        try:
            trees: list[Phrase] = _parser().parse(text).children
        except UnexpectedInput as error:
            raise _syntax_error(source, offset, text, error) from None
        for tree in trees:
            lines.append(Line(source, offset, number, text[tree.meta.start_pos : tree.meta.end_pos], tree))
            _check_numbers(lines[-1])
        if len(lines) > MAX_LINES:
            raise source.error(offset, f"Knowledge may have at most {MAX_LINES} lines. Join or drop some.")
    defined: dict[str, int] = {}
    for line in lines:
        word = line.tree.children[0]
        if line.tree.data == "definition" and (first := defined.setdefault(word.casefold(), line.number)) < line.number:
            raise line.error(word, f"'{word}' is already defined in line {first}. Drop or rename one.")
    return lines


def text_of(token: Token) -> str:
    """A name or a category without its quotes."""
    return token[1:-1] if token.type == "STRING" else str(token)


def value_of(token: Token) -> float | datetime:
    return datetime.fromisoformat(token) if token.type == "DATE" else number_of(token)


def number_of(token: Token) -> float:
    return float(re.sub("[−–]", "-", token))


@cache
def _parser() -> Lark:
    return Lark.open_from_package(__package__, "knowledge.lark", parser="lalr", propagate_positions=True)


def _check_numbers(line: Line) -> None:
    for token in line.tree.scan_values(lambda leaf: isinstance(leaf, Token) and leaf.type in ("NUMBER", "DATE")):
        try:
            value = value_of(token)
        except ValueError:
            raise line.error(token, f"There is no such date as {token}. Write year-month-day.") from None
        if isinstance(value, float) and math.fabs(value) > 1e100:
            raise line.error(token, "This number is too large. Keep it within ±1e100.")
    for node in line.tree.iter_subtrees():
        if node.data in ("about", "above", "below", "between", "exactly", "comparison"):
            spread = node.children[-1]
            if spread is not None and number_of(spread) <= 0:
                raise line.error(spread, "The number after ± must be above 0. Leave the ± out for a sharp edge.")
        if node.data in ("between", "range"):
            low, high = node.children[:2] if node.data == "between" else node.children[1:]
            if low.type == high.type and value_of(low) > value_of(high):  # type: ignore[operator]
                raise line.error(low, f"{low} is above {high}. Write the smaller one first.")


def _syntax_error(source: gf.Source, offset: int, text: str, error: UnexpectedInput) -> gf.LocatedError:
    ended = getattr(getattr(error, "token", None), "type", None) == "$END"
    column = len(text.partition("#")[0].rstrip()) if ended else error.pos_in_stream or 0
    accepted = error.interactive_parser.accepts() - _UNLISTED  # type: ignore[no-untyped-call]
    patterns = {terminal.name: terminal.pattern for terminal in _parser().terminals}
    words = sorted(patterns[name].value for name in accepted if isinstance(patterns.get(name), PatternStr))
    expected = [f"'{word}'" for word in words] + [_DESCRIPTIONS[name] for name in _DESCRIPTIONS if name in accepted]
    found = "The line ends too soon" if ended else f"Cannot read {text[column:].split()[0][:40]!r} here"
    message = f"{found}. Expected {' or '.join(filter(None, [', '.join(expected[:-1]), *expected[-1:]]))}."
    return source.error(offset + column, f"{message} {_advice(text, column, words)}".rstrip())


def _advice(text: str, column: int, words: list[str]) -> str:
    before, after = text[:column], text[column:]
    if re.search(r"\d$", before) and re.match(r",\d", after):
        return "Write numbers with a decimal point and no commas."
    if re.match(r"[\"'“„‘]", after) and not re.match(r".+[\"'”“’]", after):
        return "Close the quote."
    if re.match(r"or\b", after, re.IGNORECASE):
        return "Write each alternative as a statement of its own."
    for pattern, advice in _REPHRASINGS.items():
        if re.search(pattern, f"{before[-200:]}¦{after[:200]}", re.IGNORECASE):
            return advice
    if not (word := re.match(r"[^\W\d]+", after)):
        return "Quote a name that holds other signs than letters, digits and _." if after.strip() else ""
    if (nearest := gf.suggest(word[0], words)).startswith("Did"):
        return nearest
    if re.search(r"\d\s*$", before) and not re.search(r"[^\W\d]\w*\s*$", before):
        return "Numbers are in the data's own units, with no unit after them."
    last = re.search(r"(\w+)\s+$", before[-200:])
    keywords = {terminal.pattern.value for terminal in _parser().terminals}
    follows_name = last and last[1].casefold() not in keywords
    return 'Quote a name that holds spaces, as in "fly ash".' if follows_name else ""
