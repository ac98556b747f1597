"""A BNF grammar as a parser needs it: symbols in a row, and the letters that can start and follow each rule."""

from collections import defaultdict
from collections.abc import Iterator

from genofuzz.genotype.kinds import Kind, Slot
from genofuzz.genotype.space import Space
from genofuzz.genotype.variable import Variable
from genofuzz.grammar import layout

END = ""
Symbol = str | Slot | Variable


class Lookahead:
    def __init__(self, space: Space, flat: bool = False) -> None:
        self.space, self.soft_breaks, self.flat = space, space.layout is not None, flat
        self.symbols = {kind: self._symbols(kind) for kind in space.kinds}
        self.owner = {kind: slot for slot in space.slots for kind in slot.kinds}
        lasting = space.least_counts(lambda kind: not all(map(self._may_vanish, self.symbols[kind])))
        self.nullable = {part for part, counts in lasting.items() if not counts[-1][1]}
        self.first: dict[Slot, set[str]] = defaultdict(set)
        self.follow: dict[Slot, set[str]] = defaultdict(set, {space.root: {END}})
        self._find_lookaheads()
        self._starters: dict[tuple[Slot, str], list[Kind]] = {}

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
            symbols += layout.marked_literal(part, self.flat) if self.soft_breaks else [part]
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
