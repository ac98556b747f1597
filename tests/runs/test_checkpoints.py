import contextlib
import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

import numpy as np
import psutil
import pytest

import genofuzz as gf
from genofuzz.evolution.fingerprint import fingerprint
from genofuzz.plugins import load_plugin
from runs.commands import SUMS, answer, refusal, start, wait_for

FIXTURES = Path(__file__).parent.parent / "fixtures"
FITNESS = """
import random, time

def distance(tree, goal=99.0, pause=0.0):
    time.sleep(pause)
    return abs(eval(tree.text) - goal) + random.random() / 100
"""
EVOLVE = ["evolve", "sums.bnf", "--fitness", "mine.py:distance", "--population", 20, "--seed", 1]


def distance(tree):
    return abs(eval(tree.text) - 99)


@pytest.fixture
def schema():
    return gf.parse_grammar(SUMS)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "sums.bnf").write_text(SUMS)
    (tmp_path / "mine.py").write_text(FITNESS)
    return tmp_path


@pytest.mark.parametrize(
    ("fitness", "settings"),
    [
        (distance, {}),
        (lambda tree: distance(tree) + random.random(), {"cache": False, "elites": 0}),
        (lambda tree: (distance(tree), tree.size), {}),
        (lambda tree: [distance(tree), tree.size, tree.depth], {"selection": "lexicase"}),
    ],
)
def test_a_resumed_run_equals_a_whole_one(schema, tmp_path, fitness, settings):
    whole = gf.evolve(schema, fitness, population=20, generations=9, seed=4, **settings)
    gf.evolve(schema, fitness, population=20, generations=4, seed=4, out=tmp_path, **settings)
    resumed = gf.evolve(schema, fitness, generations=9, out=tmp_path, resume=True)
    for result in (resumed, gf.load_run(tmp_path)):
        assert (result.history, result.population, result.front) == (whole.history, whole.population, whole.front)
    assert schema.parse((tmp_path / "best.txt").read_text()) == whole.best
    assert len((tmp_path / "history.csv").read_text().splitlines()) == 11
    assert json.loads((tmp_path / "settings.json").read_text())["settings"]["seed"] == 4


def kill_and_resume(first, folder, cwd, moments):
    """Start a command, and kill it and then each resume of it after the given times."""
    process = start(*first, "--out", folder, cwd=cwd)
    wait_for((cwd / folder / "command.json").exists)
    for moment in moments:
        time.sleep(moment)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.communicate()  # the pipes close only once every worker is gone
        assert all(member.status() == "zombie" for member in psutil.wait_procs(family, timeout=5)[1])
        process = start("resume", folder, "--json", "--jobs", 1, cwd=cwd)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)


def test_evolve_survives_sigkill_and_a_change_of_workers(project):
    command, rng = [*EVOLVE, "--generations", 60, "--set", "pause=0.002"], random.Random(0)
    moments = [rng.uniform(0.7, 1.3) for _ in range(3)]
    assert kill_and_resume([*command, "--jobs", 2], "run", project, moments) == answer(*command, cwd=project)


def test_fit_survives_sigkill(tmp_path, examples):
    command = ["fit", examples / "data/concrete.csv", "--population", 10, "--generations", 12, "--seed", 1]
    assert kill_and_resume(command, "run", tmp_path, [0.8, 1.8]) == answer(*command, cwd=tmp_path)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_sigkill_at_each_step_of_a_write(schema, tmp_path, call):
    program = f"""if True:
        import os, sys, genofuzz as gf
        from genofuzz.evolution import folder
        folder.TIME_SHARE, real = 1e9, os.{call}
        gf.evolve
        for last in range(5, 10):
            if os.fork():
                assert os.wait()[1] == 9
                continue
            calls = iter(range(99))
            os.{call} = lambda *arguments: os.kill(os.getpid(), 9) if next(calls) == last else real(*arguments)
            gf.evolve(gf.parse_grammar({SUMS!r}), lambda tree: len(tree.text) % 17, out=str(last), seed=0)"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    whole = gf.evolve(schema, lambda tree: len(tree.text) % 17, generations=4, seed=0)
    for folder in tmp_path.iterdir():
        assert gf.load_run(folder).history[0] == whole.history[0]
        assert (
            gf.evolve(schema, lambda t: len(t.text) % 17, generations=4, out=folder, resume=True).history
            == whole.history
        )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_a_second_run_is_kept_out(project, stop):
    process = start(*EVOLVE, "--generations", 10**6, "--set", "pause=0.002", "--out", "run", "--json", cwd=project)
    wait_for((project / "run/best.txt").exists)
    assert "Another run is using" in refusal("resume", "run", cwd=project)
    process.send_signal(stop)
    output, errors = process.communicate()
    assert process.returncode == 130 and "genofuzz resume run" in errors and "Traceback" not in errors
    assert json.loads(output)["best"] == gf.load_run(project / "run").best.text


def test_a_resume_notices_what_changed(project):
    first = answer(*EVOLVE, "--generations", 3, "--out", "run", cwd=project)
    assert "--force" in refusal(*EVOLVE, "--out", "run", cwd=project)
    assert "elites must be" in refusal(*EVOLVE, "--out", "run", "--force", "--elites", 99, cwd=project)
    assert answer("resume", project / "run") == first
    lowered = answer("resume", "run", "--set", "goal=-100", cwd=project)
    assert lowered["score"] == pytest.approx(eval(lowered["best"]) + 100, abs=0.01)
    (project / "mine.py").write_text(FITNESS.replace("return abs", "return 1000 + abs"))
    assert answer("resume", "run", cwd=project)["score"] == pytest.approx(lowered["score"] + 1000)
    (project / "sums.bnf").write_text(SUMS.replace("3", "4"))
    assert "The grammar or its parameters changed" in refusal("resume", "run", cwd=project)


def test_the_fingerprint_follows_imports_and_containers(tmp_path):
    (tmp_path / "top.py").write_text("def fitness(tree):\n    import middle\n    return middle.goal()\n")
    (tmp_path / "middle.py").write_text("import bottom\n")
    marks = []
    for goal in (1, 2, 1):
        (tmp_path / "bottom.py").write_text(f"GOAL = {goal}\n")
        marks.append(fingerprint(load_plugin(f"{tmp_path}/top.py:fitness")))
    assert marks[0] == marks[2] != marks[1]
    assert len(set(map(fingerprint, [[23, 1], [3, 12], [[3], 12], deque([1]), deque([2])]))) == 5


def test_a_signal_that_the_fitness_swallows_still_stops_the_run(schema):
    calls = []

    def greedy(tree):
        calls.append(tree)
        with contextlib.suppress(BaseException):
            if len(calls) == 150:
                signal.raise_signal(signal.SIGTERM)
            return distance(tree)
        return -1

    result = gf.evolve(schema, greedy, seed=0)
    assert (result.stopped, len(result.history)) == ("interrupted", 1) and result.score >= 0


def test_changed_data_and_a_taken_folder_are_refused(schema, tmp_path):
    with gf.Evolution(schema, distance, out=tmp_path, data=np.ones(3)) as run:
        run.step()
        with pytest.raises(gf.GenofuzzError, match="Another run is using"):
            gf.evolve(schema, distance, out=tmp_path, resume=True)
    with pytest.raises(gf.GenofuzzError, match="already holds"):
        gf.evolve(schema, distance, out=tmp_path)
    with pytest.raises(gf.GenofuzzError, match="The data changed"):
        gf.evolve(schema, distance, out=tmp_path, data=np.zeros(3), resume=True)


def test_a_full_disk_harms_no_checkpoint(schema, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = gf.evolve(schema, distance, generations=2, out=tmp_path)
    with pytest.raises(gf.GenofuzzError, match="No space left"):
        fill = [lambda run: monkeypatch.setattr(os, "fsync", full)]
        gf.evolve(schema, distance, generations=9, out=tmp_path, resume=True, callbacks=fill)
    assert gf.load_run(tmp_path).history == before.history and not list(tmp_path.glob("*partial"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off or damaged.*checkpoint.previous.json"),
        (lambda text: text.replace('"seconds":0', '"seconds":1'), "damaged"),
        (lambda text: "[]", "no genofuzz checkpoint"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer genofuzz"),
    ],
)
def test_a_damaged_checkpoint_is_named_and_the_previous_one_goes_on(schema, tmp_path, damage, message):
    whole, path = gf.evolve(schema, distance, population=10, generations=3, out=tmp_path), tmp_path / "checkpoint.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(gf.GenofuzzError, match=message):
        gf.evolve(schema, distance, out=tmp_path, resume=True)
    path.unlink()
    assert gf.evolve(schema, distance, out=tmp_path, resume=True).history == whole.history


@pytest.mark.parametrize("name", ["run-1-bnf", "run-1-template"])
def test_runs_of_every_format_version_open_and_go_on(name, tmp_path):
    folder = shutil.copytree(FIXTURES / name, tmp_path / name)
    stored = gf.load_run(folder / "run")
    assert stored.best.text == (folder / "run/best.txt").read_text()
    extended = answer("resume", folder / "run", "--generations", 6)
    assert extended["generations"] == 6 and extended["score"] <= stored.score


@pytest.mark.parametrize("seed", range(6))
def test_a_resume_changes_nothing_under_constraints(tmp_path, seed):
    schema = gf.parse_grammar("""
        node("Line", 2, 6, empty)  node("Stop", 0, 2, ("Id", "Buffer"))  node("Tool", 0, 0, "Id")
        conjunction("Line", "Stop", FALSE)  conjunction("Stop", "Tool", FALSE)
        var("Id", 0, 4, "choice", FALSE)  var("Buffer", 1, 20, "integer", FALSE)
        constraint("Stop", "Id", "!=", "sibling")  constraint("Stop", "Buffer", ">", "sibling")
    """)

    def run(generations, **settings):
        fitness = lambda line: abs(sum(stop["Id"] * stop["Buffer"] ** 0.5 for stop in line.children) - 40)  # noqa: E731
        return gf.evolve(schema, fitness, population=30, generations=generations, seed=seed, **settings)

    run(5, out=tmp_path)
    assert run(25, out=tmp_path, resume=True).population == run(25).population


def test_a_run_that_failed_whole_is_scored_again_on_resuming(schema, tmp_path):
    def needs_a_file(tree):
        return len((tmp_path / "input").read_text())

    settings = {"population": 4, "generations": 1, "on_error": "worst", "out": tmp_path / "run", "resume": True}
    with pytest.warns(gf.GenofuzzWarning, match="FileNotFoundError") as told, pytest.raises(gf.GenofuzzError):
        gf.evolve(schema, needs_a_file, **settings)
    (tmp_path / "input").write_text("abc")
    assert gf.evolve(schema, needs_a_file, **settings).score == 3 and len(told) == 1
