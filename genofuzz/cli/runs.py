"""The commands that run a search on any grammar: `evolve` and `resume`."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genofuzz.cli import models, record, shared, tables
from genofuzz.cli.grammars import Grammar, Init, MaxDepth, MaxSize
from genofuzz.cli.shared import option
from genofuzz.errors import GenofuzzError, Source

if TYPE_CHECKING:
    from genofuzz.evolution.result import Result

MaxEvaluations = Annotated[int | None, option(help="Stop after this many trees.")]
MaxSeconds = Annotated[float | None, option(help="Stop after this long.", metavar="SECONDS")]
Goal = Annotated[str | None, option(help="Stop once a score is this good.", metavar="SCORE")]
Stall = Annotated[int | None, option(help="Stop after this many generations without improvement.")]
Timeout = Annotated[float | None, option(help="End an evaluation after this long.", metavar="SECONDS")]
OnError = Annotated[str | None, option(help="A failing tree stops the run, or scores worst.", metavar="raise|worst")]
_PASSED_ON = (
    *("selection", "tournament", "elites", "crossover", "mutation", "preset", "init", "max_size", "max_depth"),
    *("max_evaluations", "max_seconds", "stall", "timeout", "on_error"),
)
_STOPS = {
    "generations": "after its last generation",
    "evaluations": "at --max-evaluations",
    "time": "at --max-seconds",
    "target": "at its --goal",
    "stall": "at --stall, for lack of improvement",
}


def evolve(
    grammar: Grammar,
    fitness: Annotated[str, option(help="A plugin's name, or FILE.py:FUNCTION.", metavar="NAME")],
    data: Annotated[Path | None, option(help="A table for the fitness.", metavar="FILE")] = None,
    target: Annotated[str | None, option(help="Its target; by default the last column.", metavar="COLUMN")] = None,
    knowledge: Annotated[Path | None, option(help="Knowledge for the crl fitness.", metavar="FILE")] = None,
    maximize: Annotated[bool, option("--maximize", help="Seek the highest score.", metavar=None)] = False,
    objectives: Annotated[str | None, option(help="A direction for each objective.", metavar="min,max")] = None,
    population: shared.Population = None,
    generations: shared.Generations = None,
    seed: shared.Seed = None,
    selection: Annotated[str | None, option(help="tournament, lexicase or nsga2.", metavar="NAME")] = None,
    tournament: Annotated[int | None, option(help="The tournament's size.")] = None,
    elites: Annotated[int | None, option(help="The best trees that pass on unchanged.")] = None,
    crossover: Annotated[float | None, option(help="A child's chance of crossover.", metavar="P")] = None,
    mutation: Annotated[float | None, option(help="A child's chance of mutation.", metavar="P")] = None,
    preset: Annotated[str | None, option(help="paper: the CRL paper's settings.", metavar="NAME")] = None,
    init: Init = None,
    initial: Annotated[list[str] | None, option(help="A tree's text to start from.", metavar="TEXT")] = None,
    max_size: MaxSize = None,
    max_depth: MaxDepth = None,
    max_evaluations: MaxEvaluations = None,
    max_seconds: MaxSeconds = None,
    goal: Goal = None,
    stall: Stall = None,
    no_cache: Annotated[bool, option("--no-cache", help="Score equal trees again, for noise.", metavar=None)] = False,
    timeout: Timeout = None,
    on_error: OnError = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    sheet: tables.Sheet = None,
    encoding: tables.Encoding = "utf-8",
    header: tables.Header = None,
    decimal: tables.Decimal = None,
    dates: tables.Dates = None,
    set_: shared.Set = None,
    param: shared.Param = None,
    out: shared.Out = None,
    force: shared.Force = False,
    json_: shared.Json = False,
) -> None:
    """Search a grammar for the tree with the best fitness."""
    command = dict(locals())
    from genofuzz.evolution.loop import evolve as run
    from genofuzz.files import write_text
    from genofuzz.grammar.loading import load_grammar
    from genofuzz.options import convert

    if target is not None and data is None:
        raise GenofuzzError("--target names a column of --data. To stop at a score, use --goal.")
    report = out and out.absolute() / "report.html"
    with _chatter_to_stderr():
        function, defaults, inputs = _fitness(command)
    schema = load_grammar(grammar, inputs | shared.grammar_params(param))
    own = {name: command[name] for name in (*_PASSED_ON, "initial") if command[name] is not None}
    own |= {"maximize": _directions(objectives, maximize), "cache": not no_cache}
    own |= {"target": convert("goal", goal, tuple[float, ...])} if goal else {}
    with shared.search("evolve", command) as settings:
        with _chatter_to_stderr():
            result = run(schema, function, **(defaults | own | settings))
        typer.echo(json.dumps(_as_json(result)) if json_ else _described(result))
        if report:
            from genofuzz.learning.report import evolution_report

            write_text(report, evolution_report(result))


def resume(
    folder: Annotated[Path, typer.Argument(help="The --out folder of a fit or an evolve.", metavar="DIR")],
    generations: Annotated[int | None, option(help="A new total, to extend the run.")] = None,
    max_evaluations: MaxEvaluations = None,
    max_seconds: MaxSeconds = None,
    goal: Goal = None,
    stall: Stall = None,
    timeout: Timeout = None,
    on_error: OnError = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    set_: shared.Set = None,
    json_: shared.Json = False,
) -> None:
    """Go on with a run that stopped, or extend a finished one."""
    changes = {name: value for name, value in locals().items() if value is not None and name != "folder"}
    command, directory, arguments = record.read(folder)
    for name in changes.keys() - arguments.keys() - {"scheduler", "json_"}:
        raise GenofuzzError(f"A {command} has no --{name.replace('_', '-')}. Leave it out.")
    changes["set_"] = [*(arguments.get("set_") or ()), *(set_ or ())]
    out = folder if directory.resolve() == Path.cwd() else folder.resolve()
    function: Any = {"fit": models.fit, "evolve": evolve}[command]
    token = record.resuming.set(True)
    try:
        with contextlib.chdir(directory if directory.is_dir() else Path.cwd()):
            function(**(arguments | changes), out=out)
    finally:
        record.resuming.reset(token)


@contextlib.contextmanager
def _chatter_to_stderr() -> Iterator[None]:
    """Keep what a fitness, its workers and their programs print out of the result."""
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(results, 1)
        os.close(results)


def _fitness(command: dict[str, Any]) -> tuple[Any, dict[str, Any], dict[str, int]]:
    """The fitness, the settings that suit it, and the grammar's parameters that come from the data."""
    from genofuzz import plugins

    options: dict[str, Any] = shared.pairs(command["set_"])
    if command["knowledge"]:
        options["knowledge"] = Source.read(command["knowledge"])
    if not command["data"]:
        return plugins.load_fitness(command["fitness"], options), {}, {}
    from genofuzz.learning.dataset import make_dataset
    from genofuzz.learning.tables import read_xy

    X, y = read_xy(command["data"], command["target"], **tables.reading(command))
    if plugins.is_learner(plugin := plugins.load_plugin(command["fitness"])):
        learner, rows = plugins.configure(plugin, options), make_dataset(X, y)
        defaults = {} if command["preset"] else dict(learner.settings(rows))
        return learner.fitness(rows), defaults | {"data": (X, y)}, {"inputs": rows.X.shape[1]}
    arrays = X.to_numpy(), y.to_numpy()
    return plugins.load_fitness(command["fitness"], options, arrays), {"data": arrays}, {"inputs": X.shape[1]}


def _directions(objectives: str | None, maximize: bool) -> bool | tuple[bool, ...]:
    if objectives is None:
        return maximize
    words = [word.strip().lower() for word in objectives.split(",")]
    if maximize or not set(words) <= {"min", "max"}:
        raise GenofuzzError("Give --objectives as min or max for each, such as min,max, and without --maximize.")
    return tuple(word == "max" for word in words)


def _as_json(result: "Result") -> dict[str, Any]:
    return {
        "score": shared.plain(result.score),
        "best": result.best.text,
        "front": [{"score": shared.plain(score), "tree": tree.text} for tree, score in result.front],
        "generations": len(result.history) - 1,
        "evaluations": result.evaluations,
        "failed": result.failed,
        "stopped": result.stopped,
        "seed": result.seed,
    }


def _described(result: "Result") -> str:
    if isinstance(result.score, tuple):
        found = [f"A front of {len(result.front)}:", *(f"{shared.short(s)}\t{tree.text}" for tree, s in result.front)]
    else:
        found = [f"Best:  {result.best.text}", f"Score: {shared.short(result.score)}"]
    failed = f", {result.failed:,} of them failed or NaN" * bool(result.failed)
    work = f"{len(result.history) - 1} generations, {result.evaluations:,} evaluations{failed}"
    return "\n".join([*found, f"Stopped {_STOPS.get(result.stopped or '', 'early')}: {work}; seed {result.seed}."])
