"""From a BNF sentence to its smallest tree: Earley's algorithm, taking items in Knuth's order of least cost."""

import heapq
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from typing import Any

from genofuzz.errors import GenofuzzError, LocatedError, Source
from genofuzz.genotype.collector import collector_paused
from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.node import Node, make
from genofuzz.genotype.variable import Variable
from genofuzz.grammar import layout
from genofuzz.grammar.lookahead import END, Lookahead, Symbol

MAX_STEPS = 25_000_000
NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,3})?")

Item = tuple[Kind, int, int]
"""A kind, how many of its symbols are read, and where it started."""
Span = tuple[Slot, int]
Reading = tuple[Kind, tuple[Any, ...], Any]
"""A tree to build: its kind, its children or number, and a chain of (kind, elder siblings, next) to go round it."""


@collector_paused()
def parse_sentence(grammar: Lookahead, source: Source) -> Node:
    text, offsets = layout.marked(source.text, grammar.flat) if grammar.soft_breaks else (source.text, None)
    if reading := _Chart(grammar, text).run():
        return _build(reading)
    if grammar.soft_breaks and not grammar.flat:
        with suppress(LocatedError):
            if (tree := parse_sentence(Lookahead(grammar.space, flat=True), source)).text == source.text:
                return tree
    chart = _Chart(grammar, text, hasty=False)
    chart.run()
    raise chart.error(source, offsets)


def _build(reading: Reading) -> Node:
    order, stack, built = [], [reading], list[Node]()
    while stack:
        kind, read, chain = stack.pop()
        while chain:
            kind, read, chain = chain[0], (*chain[1], (kind, read, None)), chain[2]
        order.append((kind, read))
        stack += () if kind.variables else read
    for kind, read in reversed(order):
        first = len(built) - len(kind.slots)
        built[first:] = [kind.leaf or make(kind, tuple(built[first:]), read if kind.variables else ())]
    return built[0]


class _Chart:
    def __init__(self, grammar: Lookahead, text: str, hasty: bool = True) -> None:
        self.grammar, self.text, self.order, self.steps = grammar, text, count(), 0
        self.hasty = hasty
        """Whether it drops a rule that the next letter cannot follow, and so misses what could have."""
        self.agendas: dict[int, list[Any]] = defaultdict(list)
        self.costs: dict[int, dict[Item, float]] = defaultdict(dict)
        self.waiting: dict[Span, list[tuple[Item, float, tuple[Any, ...]]]] = {}
        self.shortcuts: dict[Span, Any] = {(grammar.space.root, 0): None}
        self.reached, self.wanted = 0, list[Symbol]()

    def run(self) -> Reading | None:
        root, finished = self.grammar.space.root, {}
        self._predict(root, 0)
        for position in range(len(self.text) + 1):
            finished = self._work_off(position) if position in self.agendas else {}
        return finished[root, 0][1] if (root, 0) in finished else None

    def _push(self, position: int, item: Item, cost: float, read: tuple[Any, ...]) -> None:
        costs = self.costs[position]
        if item not in costs or cost < costs[item]:
            costs[item] = cost
            # Short spans come first, since longer ones are made of them.
            heapq.heappush(self.agendas[position], (-item[2], cost, next(self.order), item, read))

    def _predict(self, slot: Slot, position: int) -> None:
        self.waiting[slot, position] = []
        self._want(position, slot)
        for kind in self.grammar.starters(slot, self.text[position : position + 1]):
            self._push(position, (kind, 0, position), 1, ())

    def _work_off(self, position: int) -> dict[Span, tuple[float, Reading]]:
        grammar, agenda, letter = self.grammar, self.agendas[position], self.text[position : position + 1]
        finished: dict[Span, tuple[float, Reading]] = {}
        while agenda:
            _, cost, _, item, read = heapq.heappop(agenda)
            kind, dot, origin = item
            if cost > self.costs[position][item]:
                continue
            if dot < len(grammar.symbols[kind]):
                symbol, advanced = grammar.symbols[kind][dot], (kind, dot + 1, origin)
                if not isinstance(symbol, Slot):
                    for end, extra, genes in self._scan(symbol, position):
                        self._push(end, advanced, cost + extra, read + genes)
                    continue
                if (symbol, position) not in self.waiting:
                    self._predict(symbol, position)
                self.waiting[symbol, position].append((advanced, cost, read))
                if empty := finished.get((symbol, position)):
                    self._push(position, advanced, cost + empty[0], (*read, empty[1]))
            elif (span := (grammar.owner[kind], origin)) not in finished:
                if self.hasty and letter not in grammar.follow[span[0]]:
                    continue
                if span == (grammar.space.root, 0):
                    self._want(position, END)
                finished[span] = cost, (reading := (kind, read, None))
                if origin < position and (shortcut := self._shortcut(span)):
                    advanced, before, children, chain = shortcut
                    self._push(position, advanced, before + cost, (*children, (kind, read, chain)))
                    continue
                self._count(len(self.waiting[span]))
                for advanced, before, children in self.waiting[span]:
                    self._push(position, advanced, before + cost, (*children, reading))
        del self.agendas[position], self.costs[position]
        return finished

    def _shortcut(self, span: Span) -> Any:
        """Leo's: where a rule can only end the one above it, skip to the top, or right recursion is quadratic."""
        trail, above = [], span
        while above not in self.shortcuts:
            waiting = self.waiting[above]
            kind, dot, origin = waiting[0][0]
            if len(waiting) > 1 or dot < len(self.grammar.symbols[kind]):
                self.shortcuts[above] = None
            else:
                trail.append(above)
                above = self.grammar.owner[kind], origin
        top = self.shortcuts[above]
        for step in reversed(trail):
            advanced, cost, children = self.waiting[step][0]
            top = (
                (top[0], top[1] + cost, top[2], (advanced[0], children, top[3]))
                if top
                else (*self.waiting[step][0], None)
            )
            self.shortcuts[step] = top
        return top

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
        if symbol == "\n" and self.grammar.soft_breaks:  # blank lines are dropped, so a new line may leave no trace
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
