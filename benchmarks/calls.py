"""The engine's calls on a small and a ten times larger input, to show how their cost grows."""

import random
import tempfile
from functools import partial

import numpy as np

import genofuzz as gf
from benchmarks.harness import show, timed
from benchmarks.workload import BNF

LIST = 'node("L", $n, $n, empty) node("I", 0, 0, "V") conjunction("L", "I", FALSE) var("V", 1, $n, "choice", FALSE)'


def loading(n):
    text = "\n".join(f"<r{i}> ::= a{i}<r{(7 * i + 1) % n}> | b<r{(i + 1) % n}><r{3 * i % n}> | c{i}" for i in range(n))
    return lambda: gf.parse_grammar(f"{text}\n# {random.random()}")  # a new text each time, or the schema is cached


def sampling(n):
    return partial(gf.parse_grammar(BNF).sample, n, seed=0)


def parsing(n):
    return partial(gf.parse_grammar(BNF).parse, "(x0+" * (n // 3) + "x1" + ")" * (n // 3))


def operating(name, n):
    schema = gf.parse_grammar(LIST + ' constraint("I", "V", "!=", "sibling")', params={"n": n})
    operator, rng, trees = getattr(gf.Operators(schema), name), random.Random(0), schema.sample(2, seed=0)
    return lambda: [operator(*trees[: 1 + (name == "cross")], rng) for _ in range(100)]


def selecting(selection, width, n):
    scores = np.random.default_rng(0).random((9973, width))
    settings = {"selection": selection, "population": n, "generations": 2, "seed": 0}
    return partial(gf.evolve, gf.parse_grammar(BNF), lambda tree: scores[hash(tree) % 9973], **settings)


def checkpointing(n):
    schema = gf.parse_grammar(BNF)
    trees = schema.sample(n, seed=0)

    def write_and_read():
        with tempfile.TemporaryDirectory() as folder:
            gf.evolve(schema, lambda tree: tree.size, initial=trees, population=n, generations=0, out=folder)
            gf.load_run(folder)

    return write_and_read


CALLS = {
    "load a grammar of n rules": (loading, 200),
    "sample n trees": (sampling, 1000),
    "parse a sentence of n nodes": (parsing, 1000),
    "100 mutations of a permutation of n": (partial(operating, "mutate"), 100),
    "100 crossovers of permutations of n": (partial(operating, "cross"), 100),
    "two generations of n, tournament": (partial(selecting, "tournament", 1), 500),
    "two generations of n, NSGA-II on 3 objectives": (partial(selecting, "nsga2", 3), 500),
    "two generations of n, lexicase on 200 cases": (partial(selecting, "lexicase", 200), 500),
    "write and read a checkpoint of n trees": (checkpointing, 500),
}


def run(bench):
    rows = []
    for name, (prepare, n) in CALLS.items():
        n //= 20 if bench.quick else 1
        small, large = (1000 * timed(prepare(size), repeats=1 if bench.quick else 3)[1] for size in (n, 10 * n))
        rows.append([name, n, small, large, large / small])
    show("The engine's calls", ["call", "n", "ms at n", "ms at 10 n", "ratio"], rows)
