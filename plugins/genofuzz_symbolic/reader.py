"""Reading a sentence into a program, by operator precedence. Nothing here is ever run as Python."""

from __future__ import annotations

import keyword
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import genofuzz as gf
from genofuzz_symbolic.program import BINARY, LEAVES, OPERATIONS, Program, Range

HOLE = "\0"
"""Stands in a sentence for a typed leaf's number."""
MAX_LENGTH = 100_000
NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

_INPUT = re.compile(r"([xXz])(?:\[\s*(?::\s*,\s*)?([0-9]{1,9})\s*\]|_?([0-9]{1,9}))")
_TOKEN = re.compile(rf"\*\*|[-+*/(),]|{NUMBER.pattern}|[^\W\d][\w.]*(?:\s*\(|\[[^]]*\])?|`(?:[^`]|``)*`|\S")
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 3, "**": 4, "^": 4}

# The functions of PonyGE2, GRAPE and NumPy, as (number of arguments, how to build it from our operations).
_FUNCTIONS: dict[str, tuple[int, Callable[..., int]]] = {
    **{op: (1 + (op in BINARY), lambda p, *a, op=op: p.add(op, *a)) for op in OPERATIONS if op.isalpha()},
    "add": (2, lambda p, a, b: p.add("+", a, b)),
    "sub": (2, lambda p, a, b: p.add("-", a, b)),
    "mul": (2, lambda p, a, b: p.add("*", a, b)),
    "div": (2, lambda p, a, b: p.add("/", a, b)),
    "pow": (2, lambda p, a, b: p.power(a, b)),
    "ppow": (2, lambda p, a, b: p.power(p.add("abs", a), b)),
    "aq": (2, lambda p, a, b: p.add("/", a, p.add("sqrt", p.add("+", p.number(1.0), p.add("*", b, b))))),
    "square": (1, lambda p, a: p.add("*", a, a)),
    "cube": (1, lambda p, a: p.power(a, p.number(3.0))),
    "inv": (1, lambda p, a: p.add("/", p.number(1.0), a)),
    "tan": (1, lambda p, a: p.add("/", p.add("sin", a), p.add("cos", a))),
    "psqrt": (1, lambda p, a: p.add("sqrt", p.add("abs", a))),
    "plog": (1, lambda p, a: p.add("log", p.add("+", p.number(1.0), p.add("abs", a)))),
    "log2": (1, lambda p, a: p.add("/", p.add("log", a), p.number(math.log(2)))),
    "log10": (1, lambda p, a: p.add("/", p.add("log", a), p.number(math.log(10)))),
    "log1p": (1, lambda p, a: p.add("log", p.add("+", p.number(1.0), a))),
    "sigmoid": (1, lambda p, a: p.add("/", p.number(1.0), p.add("+", p.number(1.0), p.add("exp", p.add("neg", a))))),
}
_SYNONYMS = {"subtract": "sub", "multiply": "mul", "divide": "div", "power": "pow", "negative": "neg", "ln": "log"}
_SYNONYMS |= {"minimum": "min", "maximum": "max", "fabs": "abs"}
_FUNCTIONS |= {synonym: _FUNCTIONS[name] for synonym, name in _SYNONYMS.items()}


class Reader:
    """Reads formulas over these inputs. Given `fixed`, any other number that is not a whole one is tunable."""

    def __init__(self, names: Sequence[str], fixed: Collection[str] | None = None) -> None:
        self.fixed = fixed
        self.names, counts = names, Counter(names)
        self.spellings = [_spelling(name) if counts[name] == 1 else f"x[{j}]" for j, name in enumerate(names)]
        """How a formula writes each input."""
        self._leaves = {name: ("x", j) for j, name in enumerate(names) if re.fullmatch(r"[^\W\d]\w*", name)}
        self._leaves |= {spelling: ("x", j) for j, spelling in enumerate(self.spellings)}
        self._names_are_numbered = any(map(_INPUT.fullmatch, names))

    def read(self, sentence: str, numbers: Sequence[tuple[float, Range]] = ()) -> Program:
        """The program for a sentence whose holes take `numbers`, each with its range."""
        if len(sentence) > MAX_LENGTH:
            raise gf.GenofuzzError(f"A formula has over {MAX_LENGTH:,} characters. Lower max_size.")
        program = Program()
        try:
            program.terms = _terms(program, self._expression(program, _TOKEN.findall(sentence), list(numbers)[::-1]))
        except gf.GenofuzzError as error:
            shown = sentence.replace(HOLE, "1.0")
            raise gf.GenofuzzError(f"Cannot read the formula '{shown[:200]}': {error}") from None
        return program

    def _expression(self, program: Program, tokens: list[str], numbers: list[tuple[float, Range]]) -> int:
        """Dijkstra's shunting yard, which needs no recursion however deep the formula is."""
        operands: list[int] = []
        waiting: list[str] = ["("]
        operands_at_bracket = [0]
        wants_operand = True
        for token in [*tokens, ")"]:
            if not waiting:
                raise gf.GenofuzzError("it closes a bracket that is not open.")
            if wants_operand:
                if token[-1] == "(":
                    waiting.append(token)
                    operands_at_bracket.append(len(operands))
                elif token == "-":
                    waiting.append("neg")
                elif token != "+":
                    operands.append(self._leaf(program, token, numbers))
                    wants_operand = False
                continue
            if token not in ("+", "-", "*", "/", "**", "^", ")", ","):
                raise gf.GenofuzzError(f"one of + - * / ** must come before '{token.replace(HOLE, '1.0')}'.")
            precedence = _PRECEDENCE.get(token, 1)
            while precedence < 4 and _PRECEDENCE.get(waiting[-1], 0) >= precedence:
                op, b = waiting.pop(), operands.pop()
                a = b if op == "neg" else operands.pop()
                operands.append(program.power(a, b) if _PRECEDENCE[op] == 4 else program.add(op, a, b))
            wants_operand = token != ")"
            if token == ")":
                start = operands_at_bracket.pop()
                operands[start:] = [_call(program, waiting.pop()[:-1].rstrip(), operands[start:])]
            elif token != ",":
                waiting.append(token)
        if waiting:
            raise gf.GenofuzzError("a bracket is never closed.")
        return operands[0]

    def _leaf(self, program: Program, token: str, numbers: list[tuple[float, Range]]) -> int:
        if token == HOLE and numbers:
            program.holes.append(program.number(*numbers.pop()))
            return program.holes[-1]
        if token == "?":
            return program.mark()
        if token not in self._leaves:
            if NUMBER.fullmatch(token):
                tunable = not (self.fixed is None or token.isdigit() or token in self.fixed)
                return program.number(float(token), (-math.inf, math.inf) if tunable else None)
            if token in ("pi", "np.pi", "math.pi"):
                return program.number(math.pi)
            self._leaves[token] = self._input(token)
        return program.add(*self._leaves[token])

    def _input(self, token: str) -> tuple[str, int]:
        count = len(self.spellings)
        if token[0] == "`" and token[1:-1] in self.spellings:
            return "x", self.spellings.index(token[1:-1])
        if token == "x" and count == 1:
            return "x", 0
        # Among columns called x1, x2, ... a bare x0 could be the first or a mistake, so it must be a name.
        if (match := _INPUT.fullmatch(token)) and (match[2] or match[1] == "z" or not self._names_are_numbered):
            if (j := int(match[2] or match[3])) >= count:
                raise gf.GenofuzzError(f"it uses {token}, but the data's inputs are x[0] to x[{count - 1}].")
            return match[1].lower(), j
        if token[0] == "`" or token[0].isidentifier():
            raise gf.GenofuzzError(f"'{token}' is not an input of the data. {gf.suggest(token, self.spellings)}")
        place = "at its end or before a ')'" if token == ")" else f"before '{token}'"
        raise gf.GenofuzzError(f"a number, an input or a function is missing {place}.")


def size_of(formula: str) -> int:
    """How many numbers, inputs, operators and functions a formula holds."""
    return sum(token not in "()," for token in _TOKEN.findall(formula))


def _spelling(name: str) -> str:
    """The name, in backticks unless Python would take it for a variable of its own."""
    is_word = name.isidentifier() and re.fullmatch(r"\w+", name)
    is_taken = keyword.iskeyword(name) or name in _FUNCTIONS or name == "pi"
    return name if is_word and not is_taken else f"`{name.replace('`', '``')}`"


def _call(program: Program, name: str, arguments: list[int]) -> int:
    if not name:
        if len(arguments) > 1:
            raise gf.GenofuzzError("a comma stands outside a function's brackets.")
        return arguments[0]
    module, _, bare = name.rpartition(".")
    if bare not in _FUNCTIONS or module not in ("", "np", "numpy", "math", "operator"):
        raise gf.GenofuzzError(f"'{name}' is not a known function. {gf.suggest(bare, _FUNCTIONS)}")
    count, build = _FUNCTIONS[bare]
    if len(arguments) != count:
        raise gf.GenofuzzError(f"'{name}' takes {count} argument{'s' * (count > 1)}, not {len(arguments)}.")
    return build(program, *arguments)


def _terms(program: Program, root: int) -> list[int]:
    """Each term of the outer sum that has a weight `?`, and then the sum of the others."""
    steps, mark = program.steps, program.known.get("?")
    if mark is None:
        return [root]
    weighted, sums = {mark}, set[int]()
    for index, (op, a, b) in enumerate(steps):
        if op in LEAVES or not (a in weighted or b in weighted):
            continue
        weighted.add(index)
        if op in ("+", "-", "neg"):
            sums.update([index] if op != "neg" or a in sums else [])
        elif a in sums or b in sums or not (op == "*" or (op == "/" and b not in weighted)):
            raise gf.GenofuzzError("a weight '?' may only multiply a term of the outermost sum.")
    terms, rest, pending = list[int](), None, [(root, False)]
    while pending:
        index, negated = pending.pop()
        op, a, b = steps[index]
        if index in sums:
            pending += [(a, not negated)] if op == "neg" else [(b, negated ^ (op == "-")), (a, negated)]
        elif index in weighted:
            terms.append(index)
        else:
            index = program.add("neg", index) if negated else index
            rest = index if rest is None else program.add("+", rest, index)
    return [*dict.fromkeys(terms), *([] if rest is None else [rest])]
