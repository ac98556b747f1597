"""The commands that make and use a model: `fit`, `predict`, `show` and `export`."""

import json
import shutil
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genofuzz.cli import shared, tables
from genofuzz.cli.shared import option
from genofuzz.errors import GenofuzzError, GenofuzzWarning, Source

if TYPE_CHECKING:
    from genofuzz.learning.columns import Table
    from genofuzz.learning.dataset import Dataset
    from genofuzz.learning.model import Model
    from genofuzz.learning.tables import Sheet

ModelFile = Annotated[Path, typer.Argument(help="A model.json, or the folder that holds it.", metavar="MODEL")]
OwnLearner = Annotated[str | None, option(help="The model's learner, if it is not installed.", metavar="FILE.py:CLASS")]


def fit(
    data: tables.Data,
    target: Annotated[str | None, option(help="The column to predict; by default the last.", metavar="COLUMN")] = None,
    learner: Annotated[
        str | None, option(help="tsk, crl, symbolic or a plugin; crl with --knowledge, else tsk.", metavar="NAME")
    ] = None,
    knowledge: Annotated[Path | None, option(help="What you know of the target.", metavar="FILE")] = None,
    grammar: Annotated[str | None, option(help="A grammar in place of the learner's.", metavar="FILE")] = None,
    start: Annotated[Path | None, option(help="Start from an earlier fit's population.", metavar="DIR")] = None,
    keep_rows: Annotated[bool, typer.Option("--keep-rows", help="Save the rows too, for partial_fit.")] = False,
    inputs: Annotated[list[str] | None, option(help="Use only these columns.", metavar="A,B")] = None,
    drop: Annotated[list[str] | None, option(help="Leave these columns out.", metavar="A,B")] = None,
    categories: Annotated[list[str] | None, option(help="Read these columns' numbers as names.", metavar="A,B")] = None,
    weights: Annotated[str | None, option(help="The column of sample weights.", metavar="COLUMN")] = None,
    lags: Annotated[list[str] | None, option(help="For a time series: 12, 1,2,12 or NAME=0-6.", metavar="LAGS")] = None,
    sheet: tables.Sheet = None,
    encoding: tables.Encoding = "utf-8",
    header: tables.Header = None,
    decimal: tables.Decimal = None,
    dates: tables.Dates = None,
    population: shared.Population = None,
    generations: shared.Generations = None,
    seed: shared.Seed = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    set_: shared.Set = None,
    param: shared.Param = None,
    out: shared.Out = None,
    force: shared.Force = False,
    json_: shared.Json = False,
) -> None:
    """Evolve a model of one column of a table, and print its rules and its held-out error."""
    command = dict(locals())
    from genofuzz import plugins
    from genofuzz.evolution.folder import load_population
    from genofuzz.files import write_text
    from genofuzz.learning import fitting, storage
    from genofuzz.learning.tables import read_sheet

    options: dict[str, Any] = shared.pairs(set_)
    if knowledge:
        options["knowledge"] = Source.read(knowledge)
    chosen = plugins.configure(plugins.load_learner(learner or ("crl" if knowledge else "tsk")), options)
    source = read_sheet(data, **tables.reading(command), verbatim=bool(categories))
    dataset = _dataset(source, target, inputs, drop, categories, weights, lags)
    schema = fitting.learner_schema(chosen, dataset, grammar, shared.grammar_params(param))
    initial = load_population(start / fitting.FINAL_SEARCH, schema) if start else None
    with shared.search("fit", command) as settings:
        model = fitting.fit(chosen, dataset, grammar=schema, initial=initial, **settings)
        if out:
            model.save(out / storage.MODEL_FILE, keep_rows)
        _print(model, json_)
        if out:
            write_text(out / "report.html", model.report())
    saved = f"Saved {out / storage.MODEL_FILE} and {out / 'report.html'}." if out else None
    typer.echo(f"\n{saved or 'Add --out DIR to save the model and a report.'}", err=True)


def predict(
    model: ModelFile,
    data: tables.Data,
    interval: Annotated[
        float | None, typer.Option(metavar="COVERAGE", help="Add the ends of an interval, such as 0.9 for 90%.")
    ] = None,
    outside: Annotated[bool, typer.Option("--outside", help="Add the inputs outside their training range.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Add each rule's strength and contribution.")] = False,
    learner: OwnLearner = None,
    sheet: tables.Sheet = None,
    encoding: tables.Encoding = "utf-8",
    header: tables.Header = None,
    decimal: tables.Decimal = None,
    dates: tables.Dates = None,
) -> None:
    """Write the table as CSV on standard output, with a `prediction` column."""
    reading = tables.reading(locals())
    from genofuzz.learning.tables import read_sheet

    loaded = _load(model, learner)
    margin = None if interval is None else loaded.margin(interval)
    source = read_sheet(data, **reading, verbatim=True)
    X = _inputs(source, loaded)
    added: dict[str, Any] = {"prediction": (predicted := loaded.predict(X))}
    if margin is not None:
        added |= {"prediction_low": predicted - margin, "prediction_high": predicted + margin}
    added |= _outside_column(loaded, X, wanted=outside)
    if explain:
        why = loaded.explain(X)
        for k in range(len(why.rules)):
            added |= {f"rule_{k + 1}_strength": why.strength[:, k], f"rule_{k + 1}_adds": why.contribution[:, k]}
    kept = []
    for name, column in source.text.columns.items():
        while name in added or (name != column.name and name in source.text.columns):
            name += "_earlier"
        kept.append(name)
    tables.write_csv(dict(zip([*kept, *added], source.every_row(added), strict=True)))


def show(model: ModelFile, learner: OwnLearner = None, json_: shared.Json = False) -> None:
    """Print a saved model's rules and its held-out error."""
    _print(_load(model, learner), json_)


def export(
    model: ModelFile,
    to: Annotated[str, typer.Option(metavar="FORMAT", help="python, c, or for a TSK model fis.")],
    name: Annotated[str, typer.Option(metavar="NAME", help="The function's name.")] = "predict",
    learner: OwnLearner = None,
) -> None:
    """Write a saved model on standard output as code that needs nothing installed."""
    tables.write_out(_load(model, learner).export(to, name))


def _dataset(
    source: "Sheet",
    target: str | None,
    inputs: list[str] | None,
    drop: list[str] | None,
    categories: list[str] | None,
    weights: str | None,
    lags: list[str] | None,
) -> "Dataset":
    from genofuzz.learning.dataset import make_dataset
    from genofuzz.learning.lags import lagged_table

    names = source.text.columns
    chosen, dropped = tables.column_names(inputs, names), tables.column_names(drop, names)
    weight = source.text[weights].name if weights else None
    rest = [name for name in names if name not in dropped and name != weight]
    goal = source.text[target].name if target else (rest or [*names])[-1]
    if goal == weight or (goal in chosen and not lags):
        raise GenofuzzError(f"'{goal}' is the target, so it cannot be an input or the weights too. See --target.")
    used = [name for name in rest if name != goal and (name in chosen or not chosen)]
    table = source.table([*used, goal, *([weight] if weight else [])], tables.column_names(categories, names))
    if lags:
        X, y = lagged_table(table.select([*used, goal]), tables.parse_lags(lags), goal)
    else:
        X, y = table.select(used), table.target(goal)
    sample_weight = table[weight].take(slice(-len(X.rows), None)) if weight else None
    return make_dataset(X, y, sample_weight, keep=[name for name in chosen if name in X.columns])


def _inputs(source: "Sheet", model: "Model") -> "Table":
    """Only the columns that the model reads, so that nothing in the others can stop a prediction."""
    encoding, text = model.encoding, source.text
    if not text.named and not all(name in text for name in encoding.inputs):
        return source.table()
    needed = {name if name in text else encoding.lags.get(name, (name,))[0]: name for name in encoding.inputs}
    categories = [own for own, name in needed.items() if encoding.features[encoding.inputs[name][0]].level]
    # Lags need the rows in order, which a column of dates shows.
    clocks = [name for name, column in text.columns.items() if encoding.lags and column.content == "date"]
    return source.table([*needed, *clocks], categories).select([*needed, *clocks])


def _outside_column(model: "Model", X: "Table", *, wanted: bool) -> dict[str, Any]:
    import numpy as np

    flags, names = model.outside_inputs(X), np.array(list(model.encoding.inputs), dtype=object)
    rows = np.flatnonzero(flags.any(axis=1))
    if wanted:
        column = np.full(len(flags), "", dtype=object)
        column[rows] = ["; ".join(names[flags[row]]) for row in rows]
        return {"outside_range": column}
    if len(rows):
        first = f"the first is row {X.rows[rows[0]]}, in '{names[flags[rows[0]]][0]}'"
        message = f"Outside the training range: {len(rows):,} of {len(flags):,} rows ({first}). --outside marks them."
        warnings.warn(message, GenofuzzWarning, stacklevel=2)
    return {}


def _load(path: Path, learner: str | None) -> "Model":
    from genofuzz.learning.model import load_model
    from genofuzz.plugins import load_learner

    return load_model(path, load_learner(learner) if learner else None)


def _print(model: "Model", as_json: bool) -> None:
    from genofuzz.learning import summary

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    typer.echo(json.dumps(summary.as_json(model)) if as_json else summary.describe(model, width))
