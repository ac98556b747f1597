"""Distinct evaluations a second with a nearly free fitness, beside deap.gp, alogos and GRAPE."""

import json
import subprocess
from functools import partial

import numpy as np

import genofuzz as gf
from benchmarks import workload
from benchmarks.harness import show, timed
from benchmarks.workload import BNF, CROSSOVER, ELITES, POPULATION, TOURNAMENT, Tally

# The same trees as a template. A constant is one node here, as it is in deap.gp.
TEMPLATE = """
node("Root", 1, 1, empty)
node("Add", 2, 2, empty)  node("Sub", 2, 2, empty)  node("Mul", 2, 2, empty)  node("Div", 2, 2, empty)
node("Sin", 1, 1, empty)  node("Cos", 1, 1, empty)  node("Var", 0, 0, "I")    node("Const", 0, 0, "Tenths")
var("I", 0, 1, "choice", FALSE)
var("Tenths", 0, 99, "integer", FALSE)
conjunction(("Root", "Add", "Sub", "Mul", "Div", "Sin", "Cos"),
            ("Add", "Sub", "Mul", "Div", "Sin", "Cos", "Var", "Const"), FALSE)
"""
PEERS = ["alogos==0.2.1", "grape-bds==0.1.3", "setuptools"]


def genofuzz(text, seed, generations, population=POPULATION):
    schema = gf.parse_grammar(text)
    tally = Tally() if text is BNF else Tally(lambda text: text.count("(") - 1)
    settings = {"tournament": TOURNAMENT, "crossover": CROSSOVER, "elites": ELITES, "generations": generations}
    gf.evolve(schema, lambda tree: tally(tree.text), population=population, seed=seed, **settings)
    return tally.figures()


def isolated(peer, seed, generations):
    """alogos needs an old Lark, so these peers get an environment of their own."""
    command = ["uv", "run", "--quiet", "--isolated", "--no-project", *(f"--with={package}" for package in PEERS)]
    arguments = ["python", workload.__file__, peer, str(seed), str(generations)]
    output = subprocess.run([*command, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def run(bench):
    generations, seeds = (2, 1) if bench.quick else (30, 5)
    engines = {
        "genofuzz, template": partial(genofuzz, TEMPLATE),
        "genofuzz, BNF": partial(genofuzz, BNF),
        "deap.gp": workload.deap_gp,
    }
    if not bench.quick:
        engines |= {"alogos": partial(isolated, "alogos"), "GRAPE": partial(isolated, "grape")}
    genofuzz(BNF, 0, 0)  # imports happen before the clock starts, as the peers' do
    runs = [[engine(seed, generations) for engine in engines.values()] for seed in range(seeds)]
    figures = dict(zip(engines, np.median(runs, axis=0).tolist(), strict=True))
    bases = {"÷ deap.gp": figures["deap.gp"][0]}
    if not bench.quick:
        bases["÷ the faster of alogos and GRAPE"] = max(figures["alogos"][0], figures["GRAPE"][0])
    rows = [[name, rate, size, *(rate / base for base in bases.values())] for name, (rate, size) in figures.items()]
    show(f"Engine: medians of {seeds} seeds", ["engine", "distinct a second", "mean size", *bases], rows)

    sizes = (POPULATION, 10 * POPULATION)
    rows = []
    for name, text in (("template", TEMPLATE), ("BNF", BNF)):
        small, large = (timed(partial(genofuzz, text, 0, generations, size), min(seeds, 3))[1] for size in sizes)
        rows.append([name, small, large, large / small])
    show("Ten times the population", ["grammar", *(f"CPU s at {size:,}" for size in sizes), "ratio"], rows)
