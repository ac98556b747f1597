"""From a BNF sentence to its smallest tree: Earley's algorithm, taking items in Knuth's order of least cost."""

import heapq
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from genofuzz.errors import GenofuzzError, LocatedError, Source
from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.node import Node, make
from genofuzz.genotype.space import Space
from genofuzz.genotype.variable import Variable
from genofuzz.grammar import layout

MAX_STEPS = 8_000_000
END = ""
NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,3})?")

Symbol = str | Slot | Variable
Item = tuple[Kind, int, int]
"""A kind, how many of its symbols are read, and where it started."""


class SentenceParser:
    def __init__(self, space: Space) -> None:
        self.space, self.soft_breaks = space, space.layout is not None
        self.symbols = {kind: self._symbols(kind) for kind in space.kinds}
        self.owner = {kind: slot for slot in space.slots for kind in slot.kinds}
        lasting = space.least_counts(lambda kind: not all(map(self._may_vanish, self.symbols[kind])))
        self.nullable = {part for part, counts in lasting.items() if not counts[-1][1]}
        self.first: dict[Slot, set[str]] = defaultdict(set)
        self.follow: dict[Slot, set[str]] = defaultdict(set, {space.root: {END}})
        self._find_lookaheads()
        self._starters: dict[tuple[Slot, str], list[Kind]] = {}

    def parse(self, source: Source) -> Node:
        text, offsets = layout.marked(source.text) if self.soft_breaks else (source.text, None)
        chart = _Chart(self, text)
        if tree := chart.run():
            return tree
        raise chart.error(source, offsets)

    def starters(self, slot: Slot, letter: str) -> list[Kind]:
        """The alternatives that can be empty or start with the letter."""
        if (slot, letter) not in self._starters:
            kinds = [k for k in slot.kinds if k in self.nullable or letter in self.opening(self.symbols[k])]
            self._starters[slot, letter] = kinds
        return self._starters[slot, letter]

    def opening(self, symbols: list[Symbol]) -> set[str]:
        letters: set[str] = set()
        for symbol in self._leading(symbols):
            letters.update(self.first[symbol] if isinstance(symbol, Slot) else _letters(symbol))
        return letters

    def _symbols(self, kind: Kind) -> list[Symbol]:
        symbols: list[Symbol] = [*kind.variables]
        for position, part in enumerate(kind.parts or ()):
            symbols += layout.marked_literal(part) if self.soft_breaks else [part]
            symbols += kind.slots[position : position + 1]
        return [symbol for symbol in symbols if symbol != ""]

    def _may_vanish(self, symbol: Symbol) -> bool:
        return isinstance(symbol, Slot) or (self.soft_breaks and symbol == "\n")

    def _vanishes(self, symbol: Symbol) -> bool:
        return symbol in self.nullable if isinstance(symbol, Slot) else self._may_vanish(symbol)

    def _leading(self, symbols: list[Symbol]) -> Iterator[Symbol]:
        for symbol in symbols:
            yield symbol
            if not self._vanishes(symbol):
                return

    def _find_lookaheads(self) -> None:
        """The letters that can start and follow each rule. With them, a long list takes linear time."""
        starts: dict[Slot, set[Slot]] = defaultdict(set)
        ends: dict[Slot, set[Slot]] = defaultdict(set)
        for kind, slot in self.owner.items():
            for symbol in self._leading(self.symbols[kind]):
                if isinstance(symbol, Slot):
                    starts[symbol].add(slot)
                else:
                    self.first[slot].update(_letters(symbol))
            ends[slot].update(last for last in self._leading(self.symbols[kind][::-1]) if isinstance(last, Slot))
        _spread(self.first, starts)
        for symbols in self.symbols.values():
            after: set[str] = set()
            for symbol in reversed(symbols):
                if isinstance(symbol, Slot):
                    self.follow[symbol] |= after
                after = self.opening([symbol]) | (after if self._vanishes(symbol) else set())
        _spread(self.follow, ends)


def _letters(symbol: str | Variable) -> str:
    return symbol[0] if isinstance(symbol, str) else "-0123456789"


def _spread(letters: dict[Slot, set[str]], edges: dict[Slot, set[Slot]]) -> None:
    pending = list(letters)
    while pending:
        source = pending.pop()
        for target in edges[source]:
            if not letters[source] <= letters[target]:
                letters[target] |= letters[source]
                pending.append(target)


class _Chart:
    def __init__(self, parser: SentenceParser, text: str) -> None:
        self.parser, self.text, self.order, self.steps = parser, text, count(), 0
        self.agendas: dict[int, list[Any]] = defaultdict(list)
        self.costs: dict[int, dict[Item, float]] = defaultdict(dict)
        self.waiting: dict[tuple[Slot, int], list[tuple[Item, float, tuple[Any, ...]]]] = {}
        self.reached, self.wanted = 0, list[Symbol]()

    def run(self) -> Node | None:
        root, finished = self.parser.space.root, {}
        self._predict(root, 0)
        for position in range(len(self.text) + 1):
            finished = self._work_off(position) if position in self.agendas else {}
        return finished.get((root, 0))

    def _push(self, position: int, item: Item, cost: float, read: tuple[Any, ...]) -> None:
        costs = self.costs[position]
        if item not in costs or cost < costs[item]:
            costs[item] = cost
            # Short spans come first, since longer ones are made of them.
            heapq.heappush(self.agendas[position], (-item[2], cost, next(self.order), item, read))

    def _predict(self, slot: Slot, position: int) -> None:
        self.waiting[slot, position] = []
        self._want(position, slot)
        for kind in self.parser.starters(slot, self.text[position : position + 1]):
            self._push(position, (kind, 0, position), 1, ())

    def _work_off(self, position: int) -> dict[tuple[Slot, int], Node]:
        parser, agenda, letter = self.parser, self.agendas[position], self.text[position : position + 1]
        finished: dict[tuple[Slot, int], Node] = {}
        while agenda:
            _, cost, _, item, read = heapq.heappop(agenda)
            kind, dot, origin = item
            if cost > self.costs[position][item]:
                continue
            if dot < len(parser.symbols[kind]):
                symbol, advanced = parser.symbols[kind][dot], (kind, dot + 1, origin)
                if not isinstance(symbol, Slot):
                    for end, extra, genes in self._scan(symbol, position):
                        self._push(end, advanced, cost + extra, read + genes)
                    continue
                if (symbol, position) not in self.waiting:
                    self._predict(symbol, position)
                self.waiting[symbol, position].append((advanced, cost, read))
                if empty := finished.get((symbol, position)):
                    self._push(position, advanced, cost + empty.size, (*read, empty))
            elif (span := (parser.owner[kind], origin)) not in finished:
                if letter not in parser.follow[span[0]]:
                    self._want(position, *sorted(parser.follow[span[0]]))
                    continue
                finished[span] = node = make(kind, genes=read) if kind.variables else kind.leaf or make(kind, read)
                self._count(len(self.waiting[span]))
                for advanced, before, children in self.waiting[span]:
                    self._push(position, advanced, before + cost, (*children, node))
        del self.agendas[position], self.costs[position]
        return finished

    def _scan(self, symbol: str | Variable, position: int) -> Iterator[tuple[int, float, tuple[float, ...]]]:
        """Each way to read a literal or a number here: where it ends, its cost, and the number."""
        text = self.text
        self._want(position, symbol)
        if isinstance(symbol, Variable):
            longest = NUMBER.match(text, position)
            for end in range(position + 1, longest.end() + 1 if longest else 0):
                written = text[position:end]
                if NUMBER.fullmatch(written) and (symbol.continuous or written.lstrip("-").isdigit()):
                    number = float(written) if symbol.continuous else int(written)
                    if symbol.low <= number <= symbol.high:
                        # Of two ways to split digits, prefer the one that prints back the same.
                        yield end, 1e-6 * (repr(number) != written), (symbol.gene(number),)
            return
        if text.startswith(symbol, position):
            yield position + len(symbol), 0, ()
        elif shared := sum(takewhile(bool, map(operator.eq, symbol, text[position : position + len(symbol)]))):
            self._want(position + shared, symbol[shared:])
        if symbol == "\n" and self.parser.soft_breaks:  # blank lines are dropped, so a new line may leave no trace
            beside = text[max(position - 1, 0) : position + 1]
            if len(beside) < 2 or set(beside) & set(layout.BREAKS):
                yield position, 0, ()

    def _count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS + 20 * len(self.text):
            raise GenofuzzError(
                f"The sentence can be read in too many ways: parsing stopped after {self.steps:,} steps. "
                "Make the grammar less ambiguous, for instance with brackets."
            )

    def _want(self, position: int, *symbols: Symbol) -> None:
        if position > self.reached:
            self.reached, self.wanted = position, []
        if position == self.reached:
            self.wanted += symbols

    def error(self, source: Source, offsets: list[int] | None) -> LocatedError:
        expected = list(dict.fromkeys(map(_describe, self.wanted))) or ["the end"]
        listed = " or ".join(expected[:8]) + (" or more" if len(expected) > 8 else "")
        problem = "The sentence ends too early" if self.reached == len(self.text) else "The grammar cannot make this"
        return source.error(offsets[self.reached] if offsets else self.reached, f"{problem}. Expected {listed}.")


def _describe(symbol: Symbol) -> str:
    if isinstance(symbol, Variable):
        return f"a number from {symbol.low} to {symbol.high}"
    if isinstance(symbol, Slot):
        kind = symbol.kinds[0]
        return _describe(kind.variables[0]) if kind.variables else f"<{kind.label}>"
    names = {END: "the end", layout.INDENT: "a deeper line", layout.DEDENT: "a shallower line"}
    return names.get(symbol[:1], repr(symbol.replace(layout.INDENT, "\n").replace(layout.DEDENT, "\n")))
