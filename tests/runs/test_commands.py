import os
import pty
import subprocess
import sys
from typing import Literal

import pytest

import genofuzz as gf
from genofuzz import plugins
from runs.commands import COMMAND, answer, genofuzz, refusal

MINE = """
from __future__ import annotations
import genofuzz as gf
import functools, os
import neighbour

@functools.cache
def number(tree):
    return neighbour.number(tree)

@gf.fitness("near")
def nearness(tree, goal: int = 42):
    print("chatter") if tree.text != "42" else os.system("echo chatter")
    return abs(number(tree) - goal)

def mean_of(tree, X, y):
    return abs(number(tree) - y.mean() - X.sum())

def fragile(tree):
    return 1 / (tree.text != "13")
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "two.bnf").write_text("<n> ::= <d><d>\n<d> ::= GE_RANGE:10\n")
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "neighbour.py").write_text(
        "import threading\nLOCK = threading.Lock()\ndef number(tree):\n    return int(tree.text)\n"
    )
    (tmp_path / "table.csv").write_text("x,y\n1,10\n2,30\n")
    (tmp_path / "commas.csv").write_text("x;y\n1,000;10\n2,000;30\n")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "best"),
    [
        (["mine.py"], "42"),
        (["mine.py:nearness", "--set", "goal=7", "--jobs", 2], "07"),
        (["mine.py:near", "--maximize"], "99"),
        (["mine.py:mean_of", "--data", "table.csv"], "23"),
        (["mine.py:mean_of", "--data", "commas.csv", "--decimal", ","], "23"),
    ],
)
def test_evolve(project, arguments, best):
    assert answer("evolve", "two.bnf", "--generations", 2, "--fitness", *arguments, cwd=project)["best"] == best


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["two.bnf", "--fitness", "mine.py", "--set", "gaol=1"], "no option 'gaol'. Did you mean 'goal'"),
        (["two.bnf", "--fitness", "mine.py", "--set", "goal=x"], "must be a whole number"),
        (["two.bnf", "--fitness", "mine.py:fragil"], "Did you mean 'fragile'"),
        (["two.bnf", "--fitness", "mine.py:mean_of"], "--data FILE"),
        (["two.bnf", "--fitness", "tks"], "Did you mean 'tsk'"),
        (["too.bnf", "--fitness", "mine.py"], "Did you mean 'two.bnf'"),
    ],
)
def test_a_mistake_gives_one_message(project, arguments, message):
    assert message in refusal("evolve", *arguments, cwd=project)


def test_a_failing_fitness_shows_its_traceback_and_the_tree(project):
    done = genofuzz("evolve", "two.bnf", "--fitness", "mine.py:fragile", cwd=project)
    assert done.returncode == 1 and "in fragile" in done.stderr and "The tree was: 13" in done.stderr


def test_check_and_sample(project):
    assert "Language:    100 trees" in genofuzz("check", "two.bnf", cwd=project).stdout
    samples = answer("sample", "two.bnf", "-n", 5, "--seed", 1, cwd=project)["samples"]
    assert samples == [tree.text for tree in gf.load_grammar(project / "two.bnf").sample(5, seed=1)]


def test_progress_shows_on_a_terminal_only(project):
    arguments = ["evolve", "two.bnf", "--fitness", "neighbour.py:number", "--generations", "2"]
    assert genofuzz(*arguments, cwd=project).stderr == ""
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*COMMAND, *arguments], cwd=project, stderr=terminal, stdout=subprocess.PIPE, env=environment)
    os.close(terminal)
    assert b"generation" in os.read(screen, 4096)


def test_help_imports_nothing_heavy():
    program = "import sys, genofuzz.cli; print({'numpy', 'lark', 'deap', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_broken_plugin_breaks_only_itself(project):
    (project / "outside-1.dist-info").mkdir()
    (project / "outside-1.dist-info/METADATA").write_text("Name: outside\nVersion: 1\n")
    entries = "[genofuzz.plugins]\nlost = nowhere:fitness\nnumber = neighbour:number\n"
    (project / "outside-1.dist-info/entry_points.txt").write_text(entries)
    listed = answer("plugins", cwd=project)["plugins"]
    assert [listed[name]["kind"] for name in ("lost", "number", "tsk")] == ["broken", "fitness", "learner"]
    assert answer("evolve", "two.bnf", "--fitness", "number", "--generations", 1, cwd=project)["best"] == "00"
    assert "remove outside" in refusal("evolve", "two.bnf", "--fitness", "lost", cwd=project)


def test_options_take_their_declared_types():
    @gf.fitness("typed")
    def typed(tree, mode: Literal["a", "b"] = "a", rate: float | None = 1.0, sizes: tuple[int, ...] = (), name="", n=0):
        return mode, rate, sizes, name, n

    options = {"mode": "b", "rate": "none", "sizes": "1,2", "name": "7", "n": "2.5"}
    assert plugins.load_fitness("typed", options)(None) == ("b", None, (1, 2), "7", 2.5)
