import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import pytest

import genofuzz as gf
from runs.commands import SUMS, wait_for

SMALL = {"population": 24, "generations": 4, "seed": 0}


@pytest.fixture
def schema():
    return gf.parse_grammar(SUMS)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def noisy():
    """A closure that draws random numbers and hands back a tree: all that could differ between processes.

    The numbers are NumPy's, since Dask's own threads draw from Python's generator.
    """

    def fitness(tree):
        better = tree.with_numbers([round(leaf["value"], 2) for leaf in tree.numbers()])
        return gf.Score(abs(eval(better.text) - 99) + np.random.random(), tree=better)

    return fitness


def dying_once(folder):
    inner, calls = noisy(), []

    def fitness(tree):
        calls.append(tree.size)
        if len(calls) == 20 and not (folder / "died").exists():
            (folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return inner(tree)

    return fitness


def same(first, second):
    return (first.history, first.population) == (second.history, second.population)


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_every_kind_of_worker_gives_the_same_result(schema, client):
    alone = gf.evolve(schema, noisy(), **SMALL)
    assert same(alone, gf.evolve(schema, noisy(), jobs=2, **SMALL))
    assert same(alone, gf.evolve(schema, noisy(), executor=client, **SMALL))
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert same(alone, gf.evolve(schema, noisy(), executor=executor, **SMALL))


@pytest.mark.parametrize("where", ["local", "dask"])
def test_a_worker_killed_in_mid_generation_changes_nothing(schema, tmp_path, request, where):
    workers = {"jobs": 2} if where == "local" else {"executor": request.getfixturevalue("client")}
    result = gf.evolve(schema, dying_once(tmp_path), **workers, **SMALL)
    assert (tmp_path / "died").exists() and same(result, gf.evolve(schema, noisy(), **SMALL))


def test_only_the_tree_that_kills_its_worker_is_blamed():
    schema = gf.parse_grammar("<n> ::= GE_RANGE:12")

    def fitness(tree):
        return os._exit(1) if tree.text == "7" else int(tree.text)

    result = gf.evolve(schema, fitness, jobs=2, on_error="worst", population=12, generations=0)
    assert (result.failed, result.population[-1].text) == (1, "7")
    with pytest.raises(gf.FitnessError, match="killed its worker") as caught:
        gf.evolve(schema, fitness, jobs=2, population=12, generations=0)
    assert caught.value.tree.text == "7"


def test_a_timeout_ends_the_evaluation_and_the_program_that_it_started(tmp_path):
    def fitness(tree):
        if tree.text == "2":
            simulator = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            (tmp_path / "pid").write_text(str(simulator.pid))
            simulator.wait()
        return int(tree.text)

    schema = gf.parse_grammar("<n> ::= GE_RANGE:4")
    result = gf.evolve(schema, fitness, timeout=2, on_error="worst", population=4, generations=0)
    assert (result.failed, result.population[-1].text) == (1, "2")
    wait_for(lambda: not running(int((tmp_path / "pid").read_text())))


def test_a_workers_exception_comes_with_its_traceback(schema):
    with pytest.raises(gf.FitnessError, match="ZeroDivisionError") as caught:
        gf.evolve(schema, lambda tree: 1 / (tree.size < 20), jobs=2, **SMALL)
    assert caught.value.tree.size >= 20 and "in <lambda>" in caught.value.details


def test_the_fitness_travels_once_to_workers_that_end_with_the_run(schema, tmp_path):
    class Data:
        def __reduce__(self):
            return eval, (f"open({str(tmp_path / 'loads')!r}, 'a').write(str(__import__('os').getpid()) + ' ')",)

    data = Data()
    gf.evolve(schema, lambda tree: time.sleep(0.002) or data + tree.size, jobs=2, **SMALL)
    pids = Path(tmp_path / "loads").read_text().split()
    assert len(pids) == len(set(pids)) == 2 and not any(running(int(pid)) for pid in pids)


def test_what_cannot_be_kept_is_refused(schema, client):
    with pytest.raises(gf.GenofuzzError, match="only on local workers"):
        gf.evolve(schema, noisy(), executor=client, timeout=1)
    lock = threading.Lock()
    with pytest.raises(gf.GenofuzzError, match="cannot be sent to workers"):
        gf.evolve(schema, lambda tree: lock.locked(), jobs=2)


def test_pythons_generator_is_seeded_alike_in_worker_processes(schema):
    def fitness(tree):
        return tree.size + random.random()

    alone = gf.evolve(schema, fitness, **SMALL)
    assert same(alone, gf.evolve(schema, fitness, jobs=2, **SMALL))
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert same(alone, gf.evolve(schema, fitness, executor=executor, **SMALL))
