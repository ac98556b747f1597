"""Build a circuit for even parity of four bits, with lexicase selection on the rows of the truth table.

python examples/parity.py
genofuzz evolve examples/parity.bnf --fitness examples/parity.py:wrong_rows
"""

from pathlib import Path

import genofuzz as gf

# A signal is its column of the truth table, held as the 16 bits of one number.
ROWS = range(16)
BITS = {name: sum((row >> k & 1) << row for row in ROWS) for k, name in enumerate("abcd")}
EVEN = sum((row.bit_count() % 2 == 0) << row for row in ROWS)
GATES = [lambda p, q: p & q, lambda p, q: p | q, lambda p, q: ~(p & q), lambda p, q: ~(p | q)]


def signal(node):
    if len(node.children) == 1:
        return BITS[node.text]
    return GATES[node.choice](*map(signal, node.children))


def wrong_rows(tree):
    wrong = signal(tree) ^ EVEN
    cases = [wrong >> row & 1 for row in ROWS]
    return gf.Score(sum(cases), cases=cases)


def search():
    schema = gf.load_grammar(Path(__file__).with_suffix(".bnf"))
    return gf.evolve(
        schema, wrong_rows, selection="lexicase", population=300, generations=200, max_size=300, target=0, seed=0
    )


if __name__ == "__main__":
    result = search()
    print(f"{result.score:.0f} wrong rows: {result.best.text}")
