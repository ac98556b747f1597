"""What the commands that search have in common: their options, and the folder, progress and cluster round a search."""

import math
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from genofuzz.cli import record
from genofuzz.errors import GenofuzzError


def option(*names: str, help: str, metavar: str | None = "N") -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Population = Annotated[int | None, option(help="Trees in a generation.")]
Generations = Annotated[int | None, option(help="Generations after the first.")]
Seed = Annotated[int | None, option(help="Fixes the result.")]
Jobs = Annotated[int | None, option(help="Local worker processes; -1 for one a core.")]
Scheduler = Annotated[str | None, option(help="Evaluate on this Dask scheduler's workers.", metavar="ADDRESS")]
Set = Annotated[list[str] | None, option("--set", help="An option of the plugin.", metavar="KEY=VALUE")]
Param = Annotated[list[str] | None, option("--param", help="A parameter of the grammar.", metavar="KEY=VALUE")]
Out = Annotated[Path | None, option(help="A folder for checkpoints, results and a report.", metavar="DIR")]
Force = Annotated[bool, option("--force", help="Replace an earlier run in --out.", metavar=None)]
Json = Annotated[bool, option("--json", help="Print one JSON object.", metavar=None)]

INTERRUPTED = 130


def pairs(items: list[str] | None) -> dict[str, str]:
    found = {}
    for item in items or ():
        key, equals, value = item.partition("=")
        if not equals or not key.strip():
            raise GenofuzzError(f"Expected KEY=VALUE, not '{item}'.")
        found[key.strip()] = value
    return found


def grammar_params(items: list[str] | None) -> dict[str, float]:
    from genofuzz.options import convert

    return {key: convert(key, text, int | float) for key, text in pairs(items).items()}


def plain(value: Any) -> Any:
    """A score as strict JSON can hold it."""
    if isinstance(value, tuple):
        return [plain(part) for part in value]
    return value if math.isfinite(value) else None


def short(score: Any) -> str:
    return ", ".join(f"{value:.6g}" for value in (score if isinstance(score, tuple) else [score]))


@contextmanager
def search(command: str, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The settings for `evolve` that a command's shared options stand for, with all that they need held open."""
    out, runs = arguments["out"], set[Any]()
    # The seed is drawn here, so that the record has it even if the run dies before its first checkpoint.
    arguments = arguments | {"seed": secrets.randbelow(2**31) if arguments["seed"] is None else arguments["seed"]}
    settings = {name: arguments[name] for name in ("population", "generations", "seed", "jobs", "out")}
    with ExitStack() as held:
        if arguments["scheduler"]:
            settings["executor"] = held.enter_context(_cluster(arguments["scheduler"]))
        if out:
            settings["resume"] = held.enter_context(record.claim(out, command, arguments))
        settings["callbacks"] = [runs.add, *([_progress()] if sys.stderr.isatty() else [])]
        try:
            yield {name: value for name, value in settings.items() if value is not None}
        except KeyboardInterrupt:
            typer.echo(f"Interrupted, with no result.{f' Go on with: genofuzz resume {out}' * bool(out)}", err=True)
            raise typer.Exit(INTERRUPTED) from None
    if any(run.stopped == "interrupted" for run in runs):
        typer.echo(
            f"Interrupted; this is the best so far.{f' Go on with: genofuzz resume {out}' * bool(out)}", err=True
        )
        raise typer.Exit(INTERRUPTED)


def _cluster(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise GenofuzzError("--scheduler needs Dask. Install it with: pip install 'genofuzz[dask]'") from None
    try:
        return Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise GenofuzzError(f"Cannot reach a Dask scheduler at {address}: {error}. Check that it runs.") from None


def _progress() -> Callable[[Any], None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from genofuzz.evolution.settings import ENDLESS

    counter = TextColumn("generation {task.completed}{task.fields[of]}")
    columns = (counter, BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, shown = progress.add_task("", total=0, of=""), set[Any]()

    def show(evolution: Any) -> None:
        latest, total = evolution.record, evolution.settings.generations
        described = f"best {short(latest['score'])}, mean size {latest['size']:.0f}"
        of = f"/{total}" * (total < ENDLESS)
        progress.update(task, completed=latest["generation"], total=total, description=described, of=of)
        if evolution not in shown:
            shown.add(evolution)
            evolution.resources.enter_context(progress)  # the bar goes when its search ends, before results print

    return show
