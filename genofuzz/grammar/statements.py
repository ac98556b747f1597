"""A template's statements, with each argument checked for its type."""

import re
from dataclasses import dataclass
from typing import Any

from lark import Lark

from genofuzz.errors import LocatedError, Source, suggest
from genofuzz.genotype.variable import Variable
from genofuzz.grammar.syntax import Parameters, Value, evaluate, parse, parser

FORMS = {
    "param": ["name, default"],
    "var": ["name, min, max, type, untouchable", 'name, options, "choice", untouchable'],
    "node": ["label, min_children, max_children, variables"],
    "conjunction": ["parent, child, predetermined"],
    "constraint": ["label, variable, condition, scope"],
}
TYPES = ("integer", "real", "log", "choice")
MAX_INTEGER = 2**53


def template_parser() -> Lark:
    return parser("template", "template", "bounds")


@dataclass
class Statement:
    source: Source
    keyword: str
    offset: int
    arguments: list[Value]

    def error(self, at: int | Value, message: str) -> LocatedError:
        return self.source.error((self.arguments[at] if isinstance(at, int) else at).offset, message)

    def name(self, at: int | Value) -> str:
        argument = self.arguments[at] if isinstance(at, int) else at
        if argument.word:
            raise self.error(argument, f'Put this name in quotes: "{argument.value}".')
        if not isinstance(argument.value, str):
            raise self.error(argument, 'Expected a name in quotes, such as "Leaf".')
        return argument.value

    def new_name(self, at: int, defined: dict[str, Any]) -> str:
        name = self.name(at)
        if not re.fullmatch(r'[^\s(),="]([^(),="]*[^\s(),="])?', name):
            raise self.error(at, 'A name cannot be empty, hold any of ( ) , = " or have a space at either end.')
        if name in defined:
            raise self.error(at, f"'{name}' is already defined. Remove one {self.keyword}, or rename it.")
        return name

    def items(self, at: int) -> list[Value]:
        """`empty`, one value, or several in brackets."""
        argument = self.arguments[at]
        if argument.word and argument.value.lower() == "empty":
            return []
        return argument.value if isinstance(argument.value, list) else [argument]

    def among(self, at: int | Value, known: Any, what: str) -> str:
        if (name := self.name(at)) not in known:
            raise self.error(at, f"There is no {what} '{name}'. {suggest(name, known)}")
        return name

    def keyword_among(self, at: int, known: tuple[str, ...], what: str) -> str:
        name = self.name(at).lower()
        return name if name in known else self.among(at, known, what)

    def number(self, at: int) -> float:
        argument = self.arguments[at]
        if not isinstance(argument.value, int | float):
            hint = f" For a parameter, write ${argument.value}." if argument.word else ""
            raise self.error(at, f"Expected a number.{hint}")
        return argument.value

    def whole(self, at: int) -> int:
        if (number := self.number(at)) % 1 or abs(number) > MAX_INTEGER:
            raise self.error(at, f"Expected a whole number of at most 2**53, not {number}.")
        return int(number)

    def flag(self, at: int) -> bool:
        argument = self.arguments[at]
        if not argument.word or argument.value.upper() not in ("TRUE", "FALSE"):
            raise self.error(at, "Expected TRUE or FALSE, without quotes.")
        return bool(argument.value.upper() == "TRUE")

    def ranged(self, name: str, first: int, type: Any, untouchable: bool = False) -> Variable:
        """The variable whose bounds are the argument at `first` and the next."""
        bounds = (first, first + 1)
        low, high = (float(self.number(at)) if type in ("real", "log") else self.whole(at) for at in bounds)
        if low > high:
            raise self.error(first, f"The minimum, {low}, is above the maximum, {high}. Exchange them.")
        if type == "log" and low <= 0:
            raise self.error(first, "A log scale must start above 0. Raise the minimum, or use real.")
        return Variable(name, type, low, high, untouchable=untouchable)


def read_statements(source: Source, parameters: Parameters) -> dict[str, list[Statement]]:
    """The statements by keyword. Parameters are declared first, since statements come in any order."""
    found: dict[str, list[Any]] = {keyword: [] for keyword in FORMS}
    for tree in parse(template_parser(), source, "template").children:
        word, *arguments = tree.children  # type: ignore[union-attr]
        keyword, offset = str(word).lower(), getattr(word, "start_pos", 0)
        if keyword not in FORMS:
            raise source.error(offset, f"There is no statement '{word}'. {suggest(keyword, FORMS)}")
        if all(len(arguments) != form.count(",") + 1 for form in FORMS[keyword]):
            forms = " or ".join(f"{keyword}({form})" for form in FORMS[keyword])
            raise source.error(offset, f"This statement has {len(arguments)} arguments. Write {forms}.")
        found[keyword].append((offset, arguments))
    declared: dict[str, float] = {}
    statements: dict[str, list[Statement]] = {keyword: [] for keyword in FORMS}
    for keyword, entries in found.items():
        for offset, arguments in entries:
            statement = Statement(source, keyword, offset, [evaluate(item, parameters) for item in arguments])
            statements[keyword].append(statement)
            if keyword == "param":
                name = statement.new_name(0, declared)
                declared[name] = statement.number(1)
                parameters.declare(name, declared[name])
    return statements
