"""BNF in PonyGE2's dialect, compiled to kinds and slots: an alternative is a kind, and a rule is a slot."""

import re
from collections.abc import Iterator
from typing import Any

from lark import Token, UnexpectedInput

from genofuzz.errors import Source, suggest
from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.grammar.statements import Statement, template_parser
from genofuzz.grammar.syntax import Parameters, evaluate, parse, parser

MAX_RANGE = 100_000
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_BLANK = ("SPACE", "NEWLINE", "COMMENT")


def compile_bnf(source: Source, parameters: Parameters) -> tuple[list[Kind], Slot]:
    return _Compiler(source, parameters).run()


class _Compiler:
    def __init__(self, source: Source, parameters: Parameters) -> None:
        self.source, self.parameters = source, parameters
        self.rules: dict[str, Slot] = {}
        self.leaves: dict[object, Slot] = {}

    def run(self) -> tuple[list[Kind], Slot]:
        bodies: list[Any] = []
        for item in parse(parser("bnf", lexer="basic"), self.source).children:
            if not isinstance(item, Token):
                bodies.append(item.children)
            elif item.type not in _BLANK:
                raise self._error(item, "Expected a rule, such as <start> ::= a | b. A comment starts with #.")
        if not bodies:
            raise self.source.error(0, "The grammar has no rule. Start with one, such as <start> ::= a | b.")
        for head, *_ in bodies:
            if _name(head) in self.rules:
                raise self._error(head, f"<{_name(head)}> is already defined. Join its alternatives with |.")
            self.rules[_name(head)] = Slot()
        for head, *body in bodies:
            self._fill(head, body)
        slots = [*self.rules.values(), *self.leaves.values()]
        return [kind for slot in slots for kind in slot.kinds], slots[0]

    def _fill(self, head: Token, body: list[Token]) -> None:
        name, kinds = _name(head), dict[object, Kind]()
        alternatives = (expanded for tokens in _alternatives(body) for expanded in self._expand(tokens))
        for choice, (parts, slots) in enumerate(alternatives):
            if (parts, slots) in kinds:
                kinds[parts, slots].weight += 1
                continue
            kinds[parts, slots] = Kind(name, choice=choice, parts=parts, offset=_offset(head))
            kinds[parts, slots].slots = slots
        if not kinds:
            raise self._error(head, f'<{name}> has no alternative. For the empty string, write "".')
        self.rules[name].kinds = list(kinds.values())

    def _expand(self, tokens: list[Token]) -> list[tuple[tuple[str, ...], tuple[Slot, ...]]]:
        if tokens[0] == "GE_RANGE" and tokens[1:2] == [":"]:
            return [((str(number),), ()) for number in range(self._range(tokens))]
        parts: list[list[str]] = [[]]
        slots = []
        for token in tokens:
            if token.type in ("REFERENCE", "TYPED"):
                slots.append(
                    self._leaf(token) if token.type == "TYPED" and token[1:-1] not in self.rules else self._rule(token)
                )
                parts.append([])
            elif token.type == "DEFINE":
                raise self._error(
                    token, "A rule starts its line, and its <name> has no space. To output ::=, quote it."
                )
            elif token in ("'", '"'):
                raise self._error(token, f"This quote is never closed on its line. To output it, write \\{token}.")
            else:
                text = token[1:-1] if token.type == "QUOTED" else token
                parts[-1].append(re.sub(r"""\\([nt\\'"])""", lambda match: _ESCAPES[match[1]], text))
        return [(tuple(map("".join, parts)), tuple(slots))]

    def _range(self, tokens: list[Token]) -> int:
        text = "".join(tokens[2:]).strip()
        if not re.fullmatch(r"[0-9]{1,18}|\$?[^\W\d]\w*", text):
            raise self._error(tokens[0], "GE_RANGE stands alone, with a count or a parameter's name: GE_RANGE:10.")
        count = int(text) if text.isdigit() else self.parameters.get(text.lstrip("$"), _offset(tokens[-1]))
        if count % 1 or not 1 <= count <= MAX_RANGE:
            raise self._error(tokens[0], f"GE_RANGE needs a whole number from 1 to {MAX_RANGE:,}, not {count}.")
        return int(count)

    def _rule(self, token: Token) -> Slot:
        if (name := token[1:-1]) not in self.rules:
            raise self._error(token, f"<{name}> is not defined. {suggest(name, self.rules)} To output it, quote it.")
        return self.rules[name]

    def _leaf(self, token: Token) -> Slot:
        bracket = token.index("(")
        type, shift = token[1:bracket].strip(), _offset(token) + bracket
        if type not in ("real", "log", "integer"):
            meant = {"int": "integer", "float": "real"}.get(type.lower(), type.lower())
            raise self._error(
                token, f"There is no typed leaf '{type}'. Did you mean '{meant}'? To output it, quote it."
            )
        try:
            bounds = template_parser().parse(token[bracket:-1] if token[-1] == ">" else "", start="bounds")
        except UnexpectedInput:
            raise self._error(token, f"A typed leaf needs two bounds, as in <{type}(1, 9)>.") from None
        values = [evaluate(bound, self.parameters, shift) for bound in bounds.children]
        variable = Statement(self.source, type, _offset(token), values).ranged("value", 0, type)
        return self.leaves.setdefault(variable, Slot([Kind(type, [variable], parts=[""], offset=_offset(token))]))

    def _error(self, token: Token, message: str) -> Exception:
        return self.source.error(_offset(token), message)


def _alternatives(body: list[Token]) -> Iterator[list[Token]]:
    """Each alternative's tokens, without comments or the spaces round its ends and its line breaks."""
    tokens: list[Token] = []
    for token in [*body, Token("BAR", "|")]:
        if token.type in ("BAR", "NEWLINE", "COMMENT"):
            while tokens and tokens[-1].type in (_BLANK if token.type == "BAR" else ("SPACE",)):
                tokens.pop()
        line_start = not tokens or tokens[-1].type == "NEWLINE"
        if token.type == "BAR":
            if tokens:
                yield tokens
            tokens = []
        elif token.type == "COMMENT":
            del tokens[len(tokens) - (line_start and bool(tokens)) :]  # a line that is all comment is no line
        elif not (token.type == "SPACE" and line_start) and (tokens or token.type != "NEWLINE"):
            tokens.append(token)


def _name(head: Token) -> str:
    return head[head.index("<") + 1 : head.index(">")]


def _offset(token: Token) -> int:
    return (token.start_pos or 0) + len(token) - len(token.lstrip())
