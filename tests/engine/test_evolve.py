import gc
import math
import os
import random
import subprocess
import sys
import weakref
from collections import Counter
from functools import partial

import numpy as np
import pytest
from deap import algorithms, tools

import genofuzz as gf
from genofuzz.evolution import evaluation, loop
from genofuzz.evolution.lexicase import lexicase

SUMS = "<e> ::= (<e>+<e>) | (<e>*<e>) | <d>\n<d> ::= 1 | 2 | 3"
WORD = "<w> ::= " + "<c>" * 10 + "\n<c> ::= a | b | c | d | e | f"
SMALL = {"population": 30, "generations": 8, "seed": 0}


@pytest.fixture
def sums():
    return gf.parse_grammar(SUMS)


def distance(tree):
    return abs(eval(tree.text) - 1234)


def misses(tree):
    return [a != b for a, b in zip(tree.text, "fadedcabbe", strict=True)]


@pytest.mark.parametrize(
    "settings", [{}, {"preset": "paper"}, {"init": "ramped"}, {"selection": "nsga2"}, {"selection": "lexicase"}]
)
def test_evolution_beats_random_search(settings):
    schema = gf.parse_grammar(WORD)
    fitness = misses if settings.get("selection") == "lexicase" else lambda tree: np.mean(misses(tree))
    result = gf.evolve(schema, fitness, seed=0, generations=20, **settings)
    assert result.score + 0.1 < min(np.mean(misses(tree)) for tree in schema.sample(result.evaluations, seed=0))


def test_the_history(sums):
    result = gf.evolve(sums, distance, elites=2, **SMALL)
    assert [record["generation"] for record in result.history] == list(range(9))
    assert result.evaluations == 30 + 8 * 28
    assert result.history[-1]["score"] == result.score == distance(result.best) == min(map(distance, result.population))
    assert result.front == [(result.best, result.score)]


def test_without_elites_the_best_of_the_whole_run_is_kept(sums):
    result = gf.evolve(sums, distance, elites=0, mutation=1, tournament=1, **SMALL)
    assert result.score == min(record["score"] for record in result.history) < result.history[-1]["score"]


def test_an_equal_tree_is_scored_once_unless_the_cache_is_off():
    schema, calls = gf.parse_grammar("<d> ::= GE_RANGE:20"), []
    gf.evolve(schema, lambda tree: calls.append(tree.text) or 0, **SMALL)
    assert len(calls) == len(set(calls)) == 20
    assert (
        gf.evolve(schema, lambda tree: calls.append(tree.text) or 0, cache=False, **SMALL).evaluations
        == len(calls) - 20
    )


def test_the_cache_is_bounded_and_changes_no_result(monkeypatch):
    schema = gf.parse_grammar("<p> ::= <real(0, 1)>,<real(0, 1)>")

    def rounding(tree):
        better = tree.with_numbers([round(leaf["value"], 1) for leaf in tree.numbers()])
        return gf.Score(abs(sum(eval(better.text)) - 1.33) + random.random(), tree=better)

    whole = gf.evolve(schema, rounding, population=20, generations=40, seed=0)
    monkeypatch.setattr(evaluation, "CACHE_ENTRIES", 5)
    with gf.Evolution(schema, rounding, population=20, generations=40, seed=0) as run:
        assert run.run().history == whole.history
        assert len(run._evaluate._recent) + len(run._evaluate._older) <= 40
    assert all(round(value, 1) == value for tree in whole.population for value in eval(tree.text))


@pytest.mark.parametrize("draws_from", [0, 60])
def test_the_global_generators_are_neither_read_nor_disturbed(sums, draws_from):
    def noisy(tree):
        return -tree.size + (random.random() + np.random.rand() if tree.size > draws_from else 0)

    def run(seed):
        random.seed(seed), np.random.seed(seed)
        history = gf.evolve(sums, noisy, population=60, generations=8, seed=5).history
        assert (random.random(), np.random.rand()) == (random.Random(seed).random(), np.random.RandomState(seed).rand())
        return history

    assert run(1) == run(2) and run(1)[-1]["score"] % 1 and gc.isenabled()


def test_a_seed_fixes_the_result_whatever_the_hash_seed():
    program = """if True:
        import random, genofuzz as gf
        schema = gf.parse_grammar('''node("L", 1, 5, empty) node("I", 0, 0, "V") conjunction("L", ("I", "L"), FALSE)
            var("V", ("a", "b", "c", "d"), "choice", FALSE) constraint("I", "V", "!=", "sibling")''')
        print(gf.evolve(schema, lambda tree: random.random(), population=20, generations=5, seed=3).population)"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": s}) for s in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("maximize", [False, True])
def test_nan_is_worst_and_is_counted(sums, maximize):
    worst = -math.inf if maximize else math.inf
    result = gf.evolve(sums, lambda t: math.nan if "3" in t.text else worst, maximize=maximize, **SMALL)
    assert result.score == worst and 0 < result.history[0]["failed"] <= result.failed < result.evaluations


def test_an_exception_surfaces_with_its_tree(sums):
    def fragile(tree):
        return 1 / (tree.size < 20)

    with pytest.raises(gf.FitnessError, match="ZeroDivisionError") as caught:
        gf.evolve(sums, fragile, **SMALL)
    error = caught.value
    assert error.tree.size >= 20 and error.tree.text in str(error) and isinstance(error.__cause__, ZeroDivisionError)
    with pytest.warns(gf.GenofuzzWarning, match="ZeroDivisionError") as told:
        assert gf.evolve(sums, fragile, on_error="worst", **SMALL).failed > len(told) == 1
    with pytest.raises(gf.GenofuzzError, match=r"All 262 evaluations failed.*ZeroDivisionError"), pytest.warns():
        gf.evolve(sums, lambda tree: 1 / 0, on_error="worst", **SMALL)
    with pytest.raises(gf.GenofuzzError, match=r"All 262 evaluations failed.*no score"), pytest.warns():
        gf.evolve(sums, lambda tree: 1j, on_error="worst", **SMALL)


@pytest.mark.parametrize(
    ("settings", "stopped", "holds"),
    [
        ({"max_evaluations": 100}, "evaluations", lambda r: r.evaluations == 100 and len(r.population) == 30),
        ({"target": 20}, "target", lambda r: r.score <= 20 < r.history[-2]["score"]),
        ({"stall": 3}, "stall", lambda r: r.history[-5]["score"] > r.history[-4]["score"] == r.score),
        ({"max_seconds": 1e-9}, "time", lambda r: len(r.history) == 1),
        ({"callbacks": [lambda run: run.record["generation"] == 2]}, "callback", lambda r: len(r.history) == 3),
    ],
)
def test_stopping_rules(sums, settings, stopped, holds):
    result = gf.evolve(sums, distance, population=30, generations=500, seed=1, **settings)
    assert result.stopped == stopped and holds(result)


def test_two_runs_stepped_in_turn_equal_whole_ones(sums):
    with gf.Evolution(sums, distance, **SMALL) as first, gf.Evolution(sums, distance, **SMALL) as second:
        records = [(record, second.step()) for record in first]
    assert records == [(record, record) for record in gf.evolve(sums, distance, **SMALL).history]


def test_bloat_is_held_back(sums):
    runs = [gf.evolve(sums, distance, generations=80, seed=seed) for seed in range(3)]
    assert np.mean([run.history[-1]["size"] for run in runs]) < 90
    flat = [gf.evolve(sums, lambda tree: 0, parsimony=on, **SMALL).history[-1]["size"] for on in (True, False)]
    assert flat[0] < flat[1]
    assert gf.evolve(sums, lambda tree: -tree.size, max_size=77, generations=15, seed=0).score == -77


def test_the_front_of_a_known_problem():
    def objectives(tree):
        return tree.text.count("a"), len(tree.text)

    schema = gf.parse_grammar("<w> ::= <c> | <c><w>\n<c> ::= a | b")
    result = gf.evolve(schema, objectives, maximize=(True, False), max_size=16, population=30, seed=0)
    assert [(tree.text, score) for tree, score in result.front] == [("a" * n, (n, n)) for n in range(8, 0, -1)]


def test_lexicase_picks_specialists_in_their_exact_shares():
    cases = np.array([[0, 9, 9], [9, 0, 9], [5, 5, 5], [9, 0, 0], [9, 9, 9], [9, 9, 9], [9, 9, 9]], dtype=float)
    picks = Counter(lexicase(list(cases), 3000, np.random.default_rng(0)))
    assert picks.keys() == {0, 3} and picks[0] == pytest.approx(1000, abs=90)
    near = [[0.0], [0.5], [5.0], [6.0], [7.0]]
    assert set(lexicase(list(np.array(near)), 100, np.random.default_rng(0))) == {0, 1}


def test_a_batch_fitness_is_called_once_a_generation(sums):
    calls = []
    whole = gf.batch(lambda trees: calls.append(trees) or np.array([distance(tree) for tree in trees]))
    assert gf.evolve(sums, whole, **SMALL).history == gf.evolve(sums, distance, **SMALL).history
    assert len(calls) == 9
    with pytest.raises(gf.FitnessError) as caught:
        gf.evolve(sums, gf.batch(lambda trees: [1 / (tree.text != "(1+2)") for tree in trees]), initial=["1", "(1+2)"])
    assert caught.value.tree.text == "(1+2)"


def test_a_batch_fitness_may_be_a_method(sums):
    class Model:
        @gf.batch
        def __call__(self, trees, shift=0):
            return [distance(tree) + shift for tree in trees]

    assert gf.evolve(sums, partial(Model(), shift=1), **SMALL).score == gf.evolve(sums, Model(), **SMALL).score + 1


def test_a_budget_alone_sets_the_length_of_a_run(sums):
    assert gf.evolve(sums, distance, population=10, max_evaluations=1000, seed=0).evaluations == 1000


def test_a_default_limit_that_binds_is_told():
    with pytest.warns(gf.GenofuzzWarning, match="default limit on depth"):
        gf.evolve(gf.parse_grammar("<l> ::= x | x<l>"), lambda tree: -tree.size, **SMALL)


def test_a_users_own_operators(sums):
    def increment(tree, rng):
        return sums.parse(f"({tree.text}+1)")

    own = {
        "mutate": increment,
        "cross": lambda tree, donor, rng: None,
        "selection": lambda ranked, n, rng: ranked[:1] * n,
    }
    result = gf.evolve(sums, distance, population=2, generations=5, initial=["3", "2"], mutation=1, **own)
    assert result.best.text == "(((((3+1)+1)+1)+1)+1)"
    with pytest.raises(gf.GenofuzzError, match="An operator made a tree that the grammar does not allow"):
        gf.evolve(sums, distance, mutate=lambda tree, rng: tree.find("d")[0])


def test_our_operators_in_a_stock_deap_algorithm():
    random.seed(0)
    toolbox = gf.deap_toolbox(gf.parse_grammar(WORD), lambda tree: sum(misses(tree)))
    toolbox.register("select", tools.selTournament, tournsize=3)
    fame = tools.HallOfFame(1)
    algorithms.eaSimple(toolbox.population(n=100), toolbox, 0.5, 0.5, 80, halloffame=fame, verbose=False)
    assert (fame[0].tree.text, fame[0].fitness.values) == ("fadedcabbe", (0,))


@pytest.mark.parametrize(
    ("fitness", "settings", "message"),
    [
        (distance, {"generation": 5}, "Did you mean 'generations'"),
        (distance, {"population": 0}, "1 or more, not 0"),
        (distance, {"crossover": 90}, "from 0 to 1"),
        (distance, {"elites": 100}, "less than the population"),
        (distance, {"selection": "lexicas"}, "Did you mean 'lexicase'"),
        (distance, {"selection": "lexicase"}, "one a case"),
        (distance, {"maximize": (True, False)}, "returns 1 objectives"),
        (distance, {"max_size": 10**7}, "at most 1,000,000"),
        (distance, {"initial": ["(1+2)"], "max_size": 3}, "Raise the limit"),
        (lambda tree: None, {}, "no score: None"),
        (lambda tree: "1.5", {}, "no score: '1.5'"),
        (lambda tree: (1,) * (2 + tree.size % 2) + (1,) * (tree.size > 20), {}, "Keep to one number"),
        (lambda tree: gf.Score(0, tree=tree.find("d")[0]), {}, "does not allow"),
    ],
)
def test_mistakes_are_named(sums, fitness, settings, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        gf.evolve(sums, fitness, seed=0, **settings)


def test_cyclic_garbage_is_collected_during_a_quick_run(sums, monkeypatch):
    monkeypatch.setattr(loop, "COLLECTOR_REST", 0.01)
    monkeypatch.setattr(loop, "QUICK_FITNESS", math.inf)
    alive, most = weakref.WeakSet(), []

    def littering(tree):
        def cycle():
            return cycle

        alive.add(cycle)
        return tree.size

    gf.evolve(sums, littering, population=500, generations=60, cache=False, callbacks=lambda _: most.append(len(alive)))
    assert max(most) < 500 * 60 / 3
