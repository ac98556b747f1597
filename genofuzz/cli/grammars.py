"""The commands for authors of grammars and knowledge: `check` and `sample`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genofuzz.cli import shared, tables
from genofuzz.cli.shared import option
from genofuzz.errors import Source

if TYPE_CHECKING:
    from genofuzz.grammar.schema import Schema

Grammar = Annotated[str, typer.Argument(help="A .gt, .bnf or .pybnf file, or a bundled name.", show_default=False)]
Init = Annotated[str | None, option(help="How random trees are grown.", metavar="ptc2|ramped")]
MaxSize = Annotated[int | None, option(help="The most nodes in a tree.")]
MaxDepth = Annotated[int | None, option(help="The most levels in a tree.")]


def check(
    file: Annotated[str, typer.Argument(help="A grammar, or a .txt file of knowledge.", show_default=False)],
    data: Annotated[Path | None, option(help="Check knowledge against this table too.", metavar="FILE")] = None,
    target: Annotated[str | None, option(help="Its target; by default the last column.", metavar="COLUMN")] = None,
    sheet: tables.Sheet = None,
    encoding: tables.Encoding = "utf-8",
    header: tables.Header = None,
    decimal: tables.Decimal = None,
    dates: tables.Dates = None,
    param: shared.Param = None,
    json_: shared.Json = False,
) -> None:
    """Check a grammar and describe its language, or check a file of knowledge."""
    reading = tables.reading(locals())
    from genofuzz.grammar.loading import load_grammar

    if _is_knowledge(Path(file)):
        lines = _check_knowledge(Source.read(file), data, target, reading)
        typer.echo(json.dumps({"statements": lines}) if json_ else "\n".join(lines))
        return
    schema = load_grammar(file, shared.grammar_params(param))
    typer.echo(json.dumps(schema.summary() | {"labels": schema.labels}) if json_ else _described(schema))


def sample(
    grammar: Grammar,
    count: Annotated[int, option("--count", "-n", help="How many; 10 by default.")] = 10,
    tree: Annotated[bool, option("--tree", help="Draw each tree.", metavar=None)] = False,
    seed: shared.Seed = None,
    init: Init = None,
    max_size: MaxSize = None,
    max_depth: MaxDepth = None,
    param: shared.Param = None,
    json_: shared.Json = False,
) -> None:
    """Print random sentences or trees of a grammar."""
    from genofuzz.grammar.loading import load_grammar

    schema = load_grammar(grammar, shared.grammar_params(param))
    trees = schema.sample(count, seed, init=init or "ptc2", max_size=max_size, max_depth=max_depth)
    texts = [sampled.draw() if tree else sampled.text for sampled in trees]
    between = "\n\n" if any("\n" in text for text in texts) else "\n"
    typer.echo(json.dumps({"samples": texts}) if json_ else between.join(texts))


def _is_knowledge(path: Path) -> bool:
    if path.suffix.lower() in (".gt", ".bnf", ".pybnf") or not (path.is_file() or path.suffix):
        return False
    return not re.search(r"(?mi)^[^#\n]*(::=|\bnode\s*\()", Source.read(path).text)


def _check_knowledge(source: Source, data: Path | None, target: str | None, reading: dict[str, Any]) -> list[str]:
    from genofuzz.learning.dataset import make_dataset
    from genofuzz.learning.tables import read_xy
    from genofuzz.plugins import load_plugin

    return list(load_plugin("crl").check(source, data and make_dataset(*read_xy(data, target, **reading))))


def _described(schema: "Schema") -> str:
    facts, template = schema.summary(), schema.notation == "gt"
    trees = facts["trees"]
    if trees is None:
        size = "infinite"
    else:
        size = (
            "over 1e+300 trees" if trees >= 10**300 else f"{trees:,} trees" if trees < 10**15 else f"{trees:.3g} trees"
        )
        size += ", before the constraints" * bool(schema.constraints)
    lines = {
        "Nodes" if template else "Rules": str(len(schema.labels)),
        "Parameters": ", ".join(f"{name}={value}" for name, value in schema.params.items()) or "none",
        "Least depth": f"{facts['least_depth']:,}",
        "Least size": f"{facts['least_size']:,}",
        "Recursive": ", ".join(label if template else f"<{label}>" for label in facts["recursive"]) or "none",
        "Language": size,
    }
    heading = f"{schema.source.name} is a valid {'template' if template else 'BNF grammar'}."
    return "\n".join([heading, *(f"  {name + ':':13}{value}" for name, value in lines.items())])
