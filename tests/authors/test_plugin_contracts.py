import itertools
import threading
from dataclasses import dataclass

import pytest

import genofuzz as gf
from genofuzz.plugins import load_learner
from genofuzz.testing import check_fitness, check_learner
from genofuzz_symbolic import SymbolicLearner
from genofuzz_symbolic.predictor import FormulaPredictor

WORDS = "<s> ::= a | b | <s><s>"


@pytest.mark.parametrize("name", ["tsk", "crl", "symbolic"])
def test_our_learners_keep_the_contract(name):
    check_learner(load_learner(name)())


def test_a_learner_with_knowledge_keeps_the_contract():
    check_learner(load_learner("crl")(knowledge="y increases with x0"))


def with_state(counter):
    return lambda tree: next(counter)


def with_lock(lock):
    return lambda tree: float(lock.locked())


@pytest.mark.parametrize(
    ("fitness", "message"),
    [
        (lambda tree: 1 / tree.text.count("a"), "must score every tree"),
        (lambda tree: tree.text, "must score every tree"),
        (lambda tree: gf.Score(1.0, tree=tree.replace(children=[tree] * 3)), "must be valid"),
        (with_state(itertools.count()), "depend on the tree alone"),
        (with_lock(threading.Lock()), "cloudpickle"),
    ],
)
def test_a_broken_fitness_is_caught(fitness, message):
    with pytest.raises(AssertionError, match=message):
        check_fitness(gf.parse_grammar(WORDS), fitness)


@pytest.mark.parametrize(
    ("method", "spoil", "message"),
    [
        ("predict", lambda good: good[:, None], "one number a row"),
        ("predict", lambda good: good - good.mean(), "other rows"),
        ("predict", lambda good: good + 50, "scaled target"),
        ("rules", lambda good: [object()], "must be words"),
        ("state", lambda good: {**good, "fallback": float("nan")}, "finite JSON"),
        ("state", lambda good: {**good, "front": good["front"][:1]}, "as the saved one"),
        ("steps", lambda good: good[:1], "`steps` must compute"),
        ("explain", lambda good: (good[0], 2 * good[1]), "must sum"),
    ],
)
def test_a_broken_predictor_is_caught(method, spoil, message):
    @dataclass
    class Broken(SymbolicLearner):
        def predictor(self, fitness, result):
            predictor = super().predictor(fitness, result)
            setattr(predictor, method, lambda *given: spoil(getattr(FormulaPredictor, method)(predictor, *given)))
            return predictor

    with pytest.raises(AssertionError, match=message):
        check_learner(Broken())
