"""What more workers gain, what checkpoints cost, and whether memory stays flat."""

import tempfile
import time
from functools import partial
from zlib import crc32

import psutil

import genofuzz as gf
from benchmarks.harness import show, timed
from benchmarks.workload import BNF, operators_and_operands

wall = partial(timed, clock=time.perf_counter)


def free(tree):
    return abs(operators_and_operands(tree.text) - 50) + crc32(tree.text.encode()) / 2**32


def busy(seconds, tree):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    return free(tree)


def sleepy(tree):
    time.sleep(0.1)
    return free(tree)


def local(schema, quick):
    rows = []
    for seconds, population in ((0.01, 100), (0.001, 500)):
        run = partial(gf.evolve, schema, partial(busy, seconds), population=population, generations=0 if quick else 20)
        one, two = (wall(partial(run, jobs=jobs, seed=0))[1] for jobs in (1, 2))
        rows.append([f"{seconds * 1000:g} ms", population, one, two, one / two])
    show("Local workers, start-up included", ["fitness", "population", "1 job, s", "2 jobs, s", "speed-up"], rows)


def cluster(schema, quick):
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=16, **loopback) as started, started.get_client() as client:
        settings = {"population": 64 if quick else 1000, "generations": 0 if quick else 5, "seed": 0, "cache": False}
        result, seconds = wall(partial(gf.evolve, schema, sleepy, executor=client, **settings))
    ideal = result.evaluations * 0.1 / 32
    row = [result.evaluations, seconds, ideal / seconds, (seconds - ideal) / len(result.history)]
    show("Dask, 32 threads, 100 ms of sleep", ["trees", "s", "share of ideal", "overhead a generation, s"], [row])


def long_run(schema, quick):
    generations, megabytes = 8 if quick else 2000, []

    def note_memory(evolution):
        if evolution.record["generation"] % (generations // 4) == 0:
            megabytes.append(psutil.Process().memory_info().rss / 1e6)

    run = partial(gf.evolve, schema, free, population=200, generations=generations, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        _, saving = wall(partial(run, out=folder, callbacks=[note_memory]))
    _, plain = wall(run)
    show("Memory", [f"MB at generation {generations * i // 4}" for i in range(5)], [megabytes])
    show("Checkpoints, with a free fitness", ["without, s", "with, s", "share"], [[plain, saving, 1 - plain / saving]])


def run(bench):
    schema = gf.parse_grammar(BNF)
    for part in (long_run, local, cluster):
        part(schema, bench.quick)
