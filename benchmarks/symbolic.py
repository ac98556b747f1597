"""Symbolic regression in 10 CPU seconds, beside deap.gp with linear scaling and Operon."""

import operator
import random
import time
import warnings

import numpy as np

from benchmarks.harness import rmse, show

SECONDS, SEEDS = 10, 10


def uniform(low, high, rows, inputs):
    return lambda rng: rng.uniform(low, high, (rows, inputs))


def grid(low, high, points, inputs):
    axes = np.meshgrid(*[np.linspace(low, high, points)] * inputs)
    return lambda rng: np.column_stack([axis.ravel() for axis in axes])


# Name: the function of the columns, the training inputs and the test inputs.
PROBLEMS = {
    "Pagie-1": (lambda x: 1 / (1 + x[0] ** -4) + 1 / (1 + x[1] ** -4), grid(-5, 5, 26, 2), grid(-4.95, 4.95, 100, 2)),
    "Vladislavleva-4": (
        lambda x: 10 / (5 + ((x - 3) ** 2).sum(axis=0)),
        uniform(0.05, 6.05, 1024, 5),
        uniform(-0.25, 6.35, 5000, 5),
    ),
    "Keijzer-6": (
        lambda x: np.cumsum(1 / np.arange(1, 121))[x[0].round().astype(int) - 1],
        grid(1, 50, 50, 1),
        grid(1, 120, 120, 1),
    ),
    "Nguyen-7": (lambda x: np.log(x[0] + 1) + np.log(x[0] ** 2 + 1), uniform(0, 2, 20, 1), uniform(0, 2, 1000, 1)),
    "Vladislavleva-1": (
        lambda x: np.exp(-((x[0] - 1) ** 2)) / (1.2 + (x[1] - 2.5) ** 2),
        uniform(0.3, 4, 100, 2),
        grid(-0.2, 4.2, 45, 2),
    ),
    "Vladislavleva-7": (
        lambda x: (x[0] - 3) * (x[1] - 3) + 2 * np.sin((x[0] - 4) * (x[1] - 4)),
        uniform(0.05, 6.05, 300, 2),
        uniform(-0.25, 6.35, 1000, 2),
    ),
}


def genofuzz(X, y, seed, seconds):
    import genofuzz as gf
    from genofuzz_symbolic import SymbolicLearner

    # Imports and compiled kernels load before the clock starts, as the peers' do.
    gf.fit(SymbolicLearner(), X[:20], y[:20], population=4, generations=1)
    start = time.process_time()
    # The whole fit counts: its held-out searches too, and the last generation and the polish, which run over.
    model = gf.fit(SymbolicLearner(), X, y, seed=seed, generations=10**6, stall=10**6, max_seconds=0.82 * seconds)
    return model.predict, time.process_time() - start


def deap_gp(X, y, seed, seconds):
    from deap import algorithms, base, gp, tools

    primitives = gp.PrimitiveSet("formula", X.shape[1])
    for function in (operator.add, operator.sub, operator.mul):
        primitives.addPrimitive(function, 2)
    primitives.addPrimitive(lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)), 2, name="pdiv")
    for function in (np.sin, np.exp, np.tanh, np.square):
        primitives.addPrimitive(function, 1)
    primitives.addPrimitive(lambda a: np.log1p(np.abs(a)), 1, name="plog")
    primitives.addPrimitive(lambda a: np.sqrt(np.abs(a)), 1, name="psqrt")
    primitives.addEphemeralConstant("constant", lambda: random.uniform(-5, 5))

    class Error(base.Fitness):
        weights = (-1.0,)

    class Individual(gp.PrimitiveTree):
        def __init__(self, content):
            super().__init__(content)
            self.fitness = Error()

    def output(tree, X):
        return np.broadcast_to(gp.compile(tree, primitives)(*np.ascontiguousarray(X.T)), len(X))

    def scaled(tree):
        """The error, slope and intercept of the least-squares line through the tree's output."""
        f = output(tree, X)
        centred = f - f.mean()
        slope = centred @ y / (centred @ centred) if centred.any() else 0.0
        error = rmse(slope * centred + y.mean(), y)
        return error if np.isfinite(error) else np.inf, slope, y.mean() - slope * f.mean()

    toolbox, limit = base.Toolbox(), gp.staticLimit(operator.attrgetter("height"), 17)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("subtree", gp.genGrow, min_=0, max_=2)
    toolbox.register("mutate", limit(gp.mutUniform), expr=toolbox.subtree, pset=primitives)
    random.seed(seed)
    start = time.process_time()
    population = [Individual(gp.genHalfAndHalf(primitives, 2, 6)) for _ in range(500)]
    while True:
        for tree in population:
            if not tree.fitness.valid:
                tree.fitness.values = scaled(tree)[:1]
        elites = tools.selBest(population, 5)
        if time.process_time() - start > seconds:
            break
        population = elites + algorithms.varAnd(tools.selTournament(population, 495, 7), toolbox, 0.9, 0.2)
    _, slope, intercept = scaled(elites[0])
    return lambda X: slope * output(elites[0], X) + intercept, time.process_time() - start


def operon(X, y, seed, seconds):
    from pyoperon.sklearn import SymbolicRegressor

    # Its default of no constant tuning did better here than 3 or 10 steps, which leave it few generations.
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,sin,exp,tanh,square,logabs,sqrtabs,constant,variable",
        generations=10**6,
        max_evaluations=10**9,
        max_time=seconds,
        random_state=seed,
    )
    start = time.process_time()
    return model.fit(np.asfortranarray(X), y).predict, time.process_time() - start


def trial(method, name, seed, seconds):
    """Test RMSE ÷ the target's standard deviation, and the CPU seconds used."""
    function, *inputs = PROBLEMS[name]
    rng = np.random.default_rng(seed)
    X, X_test = (draw(rng) for draw in inputs)
    y_test = function(X_test.T)
    with warnings.catch_warnings(action="ignore"):
        predict, used = method(X, function(X.T), seed, seconds)
        error = rmse(predict(X_test), y_test) / y_test.std()
    return error if np.isfinite(error) else np.inf, used


def rows(bench):
    seconds, seeds = (1, 1) if bench.quick else (SECONDS, SEEDS)
    for name in list(PROBLEMS)[: 1 if bench.quick else None]:
        cases = [(method, name, seed, seconds) for method in (genofuzz, deap_gp, operon) for seed in range(seeds)]
        (ours, deap, goal), used = np.median(np.reshape(bench.map(trial, cases), (3, seeds, 2)), axis=1).T
        yield name, ours, deap, goal, ours / deap, ours / goal, " / ".join(f"{spent:.1f}" for spent in used)


def run(bench):
    header = ["function", "genofuzz", "deap.gp, linear scaling", "Operon", "÷ deap.gp", "÷ Operon", "CPU s of each"]
    # `show` waits for all its rows, so each is printed here as it ends.
    show("Symbolic regression: median test RMSE ÷ standard deviation", header, [])
    for name, *figures, used in rows(bench):
        print(f"| {name} | {' | '.join(f'{figure:.2g}' for figure in figures)} | {used} |", flush=True)
