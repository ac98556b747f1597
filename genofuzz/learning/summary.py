"""A model in words and as JSON values, for the terminal and the report."""

from __future__ import annotations

import re
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from genofuzz.learning import cells
from genofuzz.learning.learner import Section
from genofuzz.learning.validation import Validation

if TYPE_CHECKING:
    from genofuzz.learning.model import Model


def size(model: Model) -> str:
    rules, inputs = counted(len(model.rules_), "rule"), counted(len(model.encoding.inputs), "input")
    return f"{rules} from {inputs}, by the {model.learner} learner"


def headline(model: Model) -> str:
    return f"{model.encoding.target.name}: {size(model)}"


def rules_section(model: Model) -> Section:
    rows = [(number, "\n".join(clauses(str(rule)))) for number, rule in enumerate(model.rules_, 1)]
    return Section("Rules", "\n".join(model.predictor.notes()), rows=rows)


def error_section(model: Model) -> Section:
    validation = model.validation
    if validation is None:
        return Section("Held-out error", "Not measured: there were too few rows to hold any out.")
    rows = [
        [name, figure(errors.rmse), figure(errors.mae), "-" if errors.r2 is None else f"{errors.r2:.3f}"]
        for name, errors in (("this model", validation.model), ("linear baseline", validation.linear))
    ]
    return Section("Held-out error", _error_text(validation), ["", "RMSE", "MAE", "R²"], rows)


def describe(model: Model, width: int | None = None) -> str:
    """The rules, the learner's notes and the held-out error. Each rule is one line, unless there is a `width`."""
    rules = [f"{number:3}. " + "\n     ".join(_lines(str(rule), width)) for number, rule in enumerate(model.rules_, 1)]
    errors = error_section(model)
    table = [[errors.title, *errors.header[1:]], *errors.rows] if errors.rows else [[errors.title]]
    lines = [f"{name!s:16}" + "".join(f"{value!s:>12}" for value in values) for name, *values in table]
    parts = [[headline(model)], rules, model.predictor.notes(), [*lines, errors.text]]
    return cells.printable("\n\n".join("\n".join(part) for part in parts if part))


def as_json(model: Model) -> dict[str, Any]:
    held_out = None
    if validation := model.validation:
        held_out = {"rows": validation.rows, **asdict(validation.model), "linear": asdict(validation.linear)}
        held_out["margin_90"] = validation.half_width(0.9)
    return {
        "learner": model.learner,
        "target": model.encoding.target.name,
        "inputs": list(model.encoding.inputs),
        "left_out": dict(model.encoding.left_out),
        "rules": list(map(str, model.rules_)),
        "notes": list(model.predictor.notes()),
        "held_out": held_out,
    }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.4g}"


def clauses(rule: str) -> list[str]:
    """A long rule's condition and conclusion apart, which is easier to read than a break anywhere."""
    return re.sub(" (?=THEN )", "\n", rule, count=1).split("\n") if len(rule) > 100 else [rule]


def _lines(rule: str, width: int | None) -> list[str]:
    if width is None or len(rule) < width - 5:
        return rule.split("\n")
    options: dict[str, Any] = {"subsequent_indent": "   ", "break_long_words": False, "break_on_hyphens": False}
    return [line for clause in clauses(rule) for line in textwrap.wrap(clause, max(width - 5, 30), **options)]


def _error_text(validation: Validation) -> str:
    which = f"the last {validation.rows:,} rows" if validation.ordered else counted(validation.rows, "row")
    caution = " So few rows give only a rough figure." if validation.rows < 30 else ""
    return (
        f"Measured on {which} that the search had not seen; the model then learned from all rows.{caution}\n"
        f"A 90% interval is the prediction ± {figure(validation.half_width(0.9))}."
    )
