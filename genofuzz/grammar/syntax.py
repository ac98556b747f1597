"""What the front ends share: Lark parsers with located errors, and parameters."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken
from lark.visitors import Transformer_NonRecursive, v_args

from genofuzz.errors import GenofuzzError, Source, suggest

DATA_PARAMETERS = ("inputs", "dataset_n_vars")
"""Set from the data for every grammar, so a grammar need not use them."""

_EXPECTED = {"RPAR": "')'", "LPAR": "'('", "COMMA": "','", "EQUAL": "'='", "NUMBER": "a number", "WORD": "a name"}
_HINTS = {
    '"': "This quote is never closed. Close it on the same line.",
    "'": "This quote is never closed. Close it on the same line.",
    **dict.fromkeys("“”‘’„", 'This is a curly quote. Type straight ones: ".'),
    **dict.fromkeys("−–—", "This dash is no minus sign. Type - instead."),
    "/": "Numbers may use + - and *, but not /. A comment starts with #.",
    ";": "Statements need no semicolon, and arguments are separated by commas.",
    "[": 'Write a list in round brackets, such as ("A", "B").',
}


@cache
def parser(name: str, *starts: str, lexer: Literal["basic", "contextual"] = "contextual") -> Lark:
    grammar = (files("genofuzz.grammar") / f"{name}.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer=lexer, start=[*starts] or "start", maybe_placeholders=False)


def parse(lark: Lark, source: Source, start: str | None = None) -> Tree[Token]:
    try:
        return lark.parse(source.text, start=start)
    except UnexpectedInput as error:
        offset = error.pos_in_stream or 0
        if not isinstance(error, UnexpectedToken):
            letter = source.text[offset]
            raise source.error(offset, _HINTS.get(letter, f"{letter!r} cannot stand here. Remove it.")) from None
        expected = " or ".join(text for name, text in _EXPECTED.items() if name in (error.accepts or error.expected))
        if error.token.type == "$END":
            raise source.error(len(source.text.rstrip()), f"The text ends too early. Expected {expected}.") from None
        raise source.error(offset, f"Expected {expected or 'nothing more'} before {str(error.token)!r}.") from None


class Value:
    """An argument: a number, a string, a bare word or a list of arguments, and where it stands."""

    def __init__(self, value: Any, offset: int | None, word: bool = False) -> None:
        self.value, self.offset, self.word = value, offset or 0, word


class Parameters:
    """The user's values for a grammar's parameters, over its own defaults."""

    def __init__(self, given: Mapping[str, Any], source: Source) -> None:
        self.source, self.values, self.used = source, dict(given), set[str]()

    def declare(self, name: str, default: float) -> None:
        self.values.setdefault(name, default)
        self.used.add(name)

    def get(self, name: str, offset: int) -> float:
        if name == "dataset_n_vars" and name not in self.values and "inputs" in self.values:
            name = "inputs"
        if name not in self.values:
            nearest = suggest(name, self.values)
            raise self.source.error(
                offset,
                f"The parameter '{name}' has no value. {nearest + ' ' if nearest.startswith('Did') else ''}"
                f"Give it with --param {name}=N, or params={{'{name}': N}} in Python.",
            )
        self.used.add(name)
        value: float = self.values[name]
        return value

    def settled(self) -> dict[str, float]:
        """The parameters that the grammar uses. Any other that was given is a mistake."""
        for name in self.values.keys() - self.used - {*DATA_PARAMETERS}:
            raise GenofuzzError(f"{self.source.name} has no parameter '{name}'. {suggest(name, sorted(self.used))}")
        return {name: value for name, value in self.values.items() if name in self.used}


@v_args(inline=True)
class _Evaluator(Transformer_NonRecursive[Token, Any]):
    def __init__(self, parameters: Parameters, shift: int) -> None:
        super().__init__()
        self.parameters, self.shift = parameters, shift

    def number(self, token: Token) -> Value:
        return self._finite(int(token) if token.isdigit() and len(token) < 300 else float(token), self._at(token))

    def parameter(self, token: Token) -> Value:
        return Value(self.parameters.get(token[1:], self._at(token)), self._at(token))

    def string(self, token: Token) -> Value:
        return Value(token[1:-1], self._at(token))

    def word(self, token: Token) -> Value:
        return Value(str(token), self._at(token), word=True)

    def group(self, bracket: Token, *items: Value) -> Value:
        return items[0] if len(items) == 1 else Value(list(items), self._at(bracket))

    def signed(self, sign: Token, item: Value) -> Value:
        return self.arithmetic(Value(0, self._at(sign)), sign, item)

    def arithmetic(self, left: Value, sign: Token, right: Value) -> Value:
        for side in (left, right):
            if not isinstance(side.value, int | float):
                message = f"'{sign}' needs numbers. A name goes in quotes, and a parameter starts with $."
                raise self.parameters.source.error(side.offset, message)
        a, b = left.value, right.value
        return self._finite(a + b if sign == "+" else a - b if sign == "-" else a * b, left.offset)

    def _finite(self, number: float, offset: int) -> Value:
        if not abs(number) <= 1e300:
            raise self.parameters.source.error(offset, "This number is too large. The limit is 1e300.")
        return Value(number, offset)

    def _at(self, token: Token) -> int:
        return (token.start_pos or 0) + self.shift


def evaluate(expression: Any, parameters: Parameters, shift: int = 0) -> Value:
    """An argument's value. `shift` is where the text that was parsed starts in the grammar's."""
    try:
        value: Value = _Evaluator(parameters, shift).transform(expression)
    except Exception as error:
        raise getattr(error, "orig_exc", error) from None  # Lark wraps what a callback raises
    return value
