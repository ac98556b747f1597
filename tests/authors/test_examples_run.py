import itertools
import re
import runpy

import pytest


@pytest.fixture
def example(examples):
    return lambda name: runpy.run_path(str(examples / f"{name}.py"))


def test_the_pattern_sorts_all_its_examples(example):
    pattern = example("pattern")
    found = re.compile(pattern["search"]().best.text)
    assert all(map(found.fullmatch, pattern["ACCEPT"]))
    assert not any(map(found.fullmatch, pattern["REJECT"]))


def test_the_circuit_computes_even_parity(example):
    circuit = example("parity")["search"]().best.text.replace("(", "_(")
    gates = {"and_": min, "or_": max, "nand_": lambda p, q: 1 - p * q, "nor_": lambda p, q: 1 - max(p, q)}
    for bits in itertools.product([0, 1], repeat=4):
        assert eval(circuit, gates | dict(zip("abcd", bits, strict=True))) == 1 - sum(bits) % 2


def test_the_networks_narrow_and_trade_error_for_weights(example):
    result = example("network")["search"]()
    for tree in result.population:
        units = [layer["Units"] for layer in tree.children]
        assert units == sorted(units, reverse=True)
    errors, weights = zip(*sorted(score for _, score in result.front), strict=True)
    assert errors[0] < 0.06
    assert weights[-1] < weights[0]
