"""Find a regular expression for part numbers, from examples.

python examples/pattern.py
genofuzz evolve examples/pattern.bnf --fitness examples/pattern.py:mistakes
"""

import re
from pathlib import Path

import genofuzz as gf

ACCEPT = ["AB-1234", "XY-0007", "QR-5550", "ZK4410", "MN9021", "TT-8080b", "PL3141x"]
REJECT = ["A-1234", "ABC-1234", "ab-1234", "AB-123", "AB-12345", "AB.1234", "12-1234", "AB-1234X", "AB--1234", "1234"]


def mistakes(tree):
    """Wrong answers, with part marks for matching the start of a good example, and a small charge for length."""
    pattern = re.compile(tree.text)
    missed = sum(1 - len(match[0]) / len(text) if (match := pattern.match(text)) else 1 for text in ACCEPT)
    let_in = sum(bool(pattern.fullmatch(text)) for text in REJECT)
    return missed + 0.2 * let_in + len(tree.text) / 1000


def search():
    schema = gf.load_grammar(Path(__file__).with_suffix(".bnf"))
    return gf.evolve(schema, mistakes, population=200, generations=40, max_size=60, seed=0)


if __name__ == "__main__":
    print(search().best.text)
