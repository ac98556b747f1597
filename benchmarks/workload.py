"""The engine workload and the peers on it. As a script, `PEER SEED GENERATIONS` runs one in its own environment."""

import json
import operator
import random
import sys
import tempfile
import time
from functools import partial
from zlib import crc32

POPULATION, TOURNAMENT, CROSSOVER, ELITES = 500, 7, 0.9, 5
BNF = """\
<e> ::= (<e>+<e>) | (<e>-<e>) | (<e>*<e>) | pdiv(<e>,<e>) | sin(<e>) | cos(<e>) | <v> | <c>
<v> ::= x0 | x1
<c> ::= <d>.<d>
<d> ::= 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9
"""


def operators_and_operands(text):
    return text.count("(") + text.count("x") + text.count(".")


class Tally:
    """A fitness that is nearly free, and that pulls trees to 50 operators and operands. It counts distinct texts."""

    def __init__(self, size=operators_and_operands):
        self.size, self.sizes, self.start = size, {}, time.process_time()

    def __call__(self, text):
        self.sizes[text] = size = self.size(text)
        return abs(size - 50) + crc32(text.encode()) / 2**32

    def figures(self):
        """Distinct texts a CPU second, and their mean size."""
        seconds = time.process_time() - self.start
        return len(self.sizes) / seconds, sum(self.sizes.values()) / len(self.sizes)


def minimising(base_class):
    from deap import base

    class Least(base.Fitness):
        weights = (-1.0,)

    class Individual(base_class):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.fitness = Least()

    return Individual


def deap_gp(seed, generations):
    from deap import algorithms, base, gp, tools

    primitives = gp.PrimitiveSet("e", 2, prefix="x")
    for name, arity in {"add": 2, "sub": 2, "mul": 2, "pdiv": 2, "sin": 1, "cos": 1}.items():
        primitives.addPrimitive(max, arity, name=name)
    primitives.addEphemeralConstant("c", partial(lambda: random.randrange(100) / 10))
    toolbox, limit = base.Toolbox(), gp.staticLimit(operator.attrgetter("height"), 17)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("mutate", limit(gp.mutUniform), expr=partial(gp.genGrow, min_=0, max_=2), pset=primitives)
    individual = minimising(gp.PrimitiveTree)
    random.seed(seed)
    tally, elites = Tally(), []
    trees = [individual(gp.genHalfAndHalf(primitives, 2, 6)) for _ in range(POPULATION)]
    for generation in range(generations + 1):
        if generation:
            elites = tools.selBest(trees, ELITES)
            trees = algorithms.varAnd(
                tools.selTournament(trees, POPULATION - ELITES, TOURNAMENT), toolbox, CROSSOVER, 0.2
            )
        for tree in trees:
            if not tree.fitness.valid:
                tree.fitness.values = (tally(str(tree)),)
        trees += elites
    return tally.figures()


def alogos(seed, generations):
    import alogos as al

    grammar = al.Grammar(bnf_text=BNF)
    random.seed(seed)
    tally = Tally()
    al.EvolutionaryAlgorithm(
        grammar,
        tally,
        "min",
        max_generations=generations + 1,
        population_size=POPULATION,
        offspring_size=POPULATION,
        parent_selection_operator="tournament",
        parent_selection_tournament_size=TOURNAMENT,
        max_nodes=400,
    ).run()
    return tally.figures()


def grape(seed, generations):
    import grape
    from deap import base, tools

    with tempfile.NamedTemporaryFile("w", suffix=".bnf") as file:
        file.write(BNF)
        file.flush()
        grammar = grape.Grammar(file.name)
    random.seed(seed)
    tally, toolbox = Tally(), base.Toolbox()
    toolbox.register("evaluate", lambda found, _: (float("nan") if found.invalid else tally(found.phenotype),))
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    start = grape.sensible_initialisation(minimising(grape.Individual), POPULATION, grammar, 4, 9, 255, "lazy", "list")
    settings = {"codon_consumption": "lazy", "report_items": [], "halloffame": tools.HallOfFame(ELITES)}
    grape.ge_eaSimpleWithElitism(start, toolbox, CROSSOVER, 0.01, generations, ELITES, grammar, 255, 35, **settings)
    return tally.figures()


if __name__ == "__main__":
    print(json.dumps({"alogos": alogos, "grape": grape}[sys.argv[1]](*map(int, sys.argv[2:]))))
