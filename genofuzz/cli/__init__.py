"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import io
import sys
import warnings
from typing import Annotated, Any

import typer

from genofuzz.cli import grammars, models, registry, runs, scaffold
from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.learning.cells import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for _command in (
    *(models.fit, models.predict, models.show, models.export),
    *(runs.evolve, runs.resume, grammars.check, grammars.sample, registry.plugins, scaffold.new),
):
    app.command(short_help=_command.__doc__)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"genofuzz {version('genofuzz')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Grammar-driven genetic programming, with learners for readable fuzzy models."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.formatwarning = _format_warning
    try:
        app(prog_name="genofuzz")
    except GenofuzzError as error:
        typer.echo(printable(f"{getattr(error, 'details', '')}Error: {error}"), err=True)
        sys.exit(1)


def _format_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, line: Any = None
) -> str:
    if issubclass(category, GenofuzzWarning):
        return printable(f"Warning: {message}\n")
    return f"{filename}:{lineno}: {category.__name__}: {message}\n"
