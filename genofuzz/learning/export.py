"""A model as a Python or C function that needs nothing installed. The user's names go in only as escaped text."""

from __future__ import annotations

import ast
import json
import keyword
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

from genofuzz.errors import GenofuzzError
from genofuzz.learning.encoding import Encoding, Feature

if TYPE_CHECKING:
    from genofuzz.learning.model import Model

Steps = Sequence[tuple[str, str]]

_NAME = re.compile(r"\b[A-Za-z_]\w*", re.A)
_TAKEN = re.compile(
    "x|row|exp|log|sqrt|sin|cos|tanh|fabs|fmin|fmax|pow|choose|divide|isnan|math|INPUTS|main|len|str|list|abs|auto|"
    "case|char|const|default|do|double|enum|extern|float|goto|inline|int|long|register|restrict|short|signed|sizeof|"
    "static|struct|switch|typedef|union|unsigned|void|volatile"
)


def export(model: Model, to: str, name: str) -> str:
    writers = {"python": _python, "c": _c}
    if to.lower() not in writers:
        return model.predictor.export(to.lower())
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.A) or keyword.iskeyword(name) or _TAKEN.fullmatch(name):
        raise GenofuzzError(f"'{name}' cannot name the function. Use letters, digits and _, such as predict_strength.")
    return writers[to.lower()](model.encoding, _needed(model.predictor.steps()), name)


def _python(encoding: Encoding, steps: Steps, name: str) -> str:
    features = [f"        {_python_feature(encoding, k, feature)}," for k, feature in _features(encoding)]
    body = [
        f"def {name}(row):",
        '    """The target for one row: a mapping with the names in INPUTS, or a sequence in that order."""',
        "    row = _cells(row)",
        "    x = [",
        *features,
        "    ]",
        *(f"    {step} = {_with_divide(expression)}" for step, expression in steps),
        f"    return {_decoded(encoding, steps)}",
    ]
    code = "\n".join(body)
    # The helpers are written once, as a module; each export takes the ones that it calls.
    helpers = (files(__package__) / "export_helpers.py").read_text(encoding="utf-8").strip().split("\n\n\n")[1:]
    for helper in reversed(helpers):
        if re.search(rf"(?<![\w.]){_NAME.findall(helper)[1]}\(", code):
            code = f"{helper}\n\n\n{code}"
    inputs = "".join(f"    {column!a},\n" for column in encoding.inputs)
    return (
        f"# Exported by genofuzz. Predicts {encoding.target.name!a}.\n"
        "# Give a category by its name, a date as a date or ISO text, and a missing value as None or NaN.\n"
        f"import math\n\nINPUTS = [\n{inputs}]\n\n\n{code}\n"
    )


def _with_divide(expression: str) -> str:
    """`divide(a, b)` for each `a / b` whose b could be zero, at which Python would raise."""
    characters = list(expression := " ".join(expression.split()))
    for node in ast.walk(ast.parse(expression)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            if isinstance(node.right, ast.Constant) and node.right.value:
                continue
            slash = expression.index("/", node.left.end_col_offset)
            characters[node.col_offset] = "divide(" + characters[node.col_offset]
            characters[slash] = ","
            characters[(node.end_col_offset or 0) - 1] += ")"
    return "".join(characters).replace(" ,", ",")


def _python_feature(encoding: Encoding, k: int, feature: Feature) -> str:
    if feature.kind == "missing":
        return f"float(_is_missing(row[{k}]))"
    if feature.kind == "category":
        return f"_level(row[{k}], {_levels(encoding, feature.column)!a}, {feature.level!a}, {feature.fill!r})"
    value = f"_days(row[{k}])" if feature.kind == "date" else f"row[{k}]"
    return f"_scaled({value}, {feature.center!r}, {feature.scale!r}, {feature.fill!r})"


def _c(encoding: Encoding, steps: Steps, name: str) -> str:
    about = [f"Exported by genofuzz. Predicts {_c_text(encoding.target.name)}. Give a missing value as NAN."]
    for k, (column, positions) in enumerate(encoding.inputs.items()):
        is_date = encoding.features[positions[0]].kind == "date"
        about.append(f"  row[{k}]  {_c_text(column)}{', in days since 1970-01-01' if is_date else ''}")
        if levels := _levels(encoding, column):
            about += [f"      {code:2} for {_c_text(level)}" for code, level in enumerate(levels)]
            about.append("      -1 for any other")
    lines = ["/* " + "\n * ".join(about), " */", "#include <math.h>", ""]
    if any("choose(" in expression for _, expression in steps):
        lines += ["static double choose(double c, double a, double b) { return c > 0 ? a : b; }", ""]
    lines += [f"double {name}(const double row[{len(encoding.inputs)}])", "{"]
    lines += [f"    const double x[{len(encoding.features)}] = {{"]
    lines += [f"        {_c_feature(encoding, k, feature)}," for k, feature in _features(encoding)]
    lines += ["    };", "    (void)x;"]
    declared: set[str] = set()
    for step, expression in steps:
        lines.append(f"    {'' if step in declared else 'double '}{step} = {expression.replace('--', '- -')};")
        declared.add(step)
    return "\n".join([*lines, f"    return {_decoded(encoding, steps)};", "}", ""])


def _c_feature(encoding: Encoding, k: int, feature: Feature) -> str:
    if feature.kind == "missing":
        return f"isnan(row[{k}]) ? 1.0 : 0.0"
    if feature.level is not None:
        levels = _levels(encoding, feature.column)
        known = f"row[{k}] >= 0 && row[{k}] < {len(levels)}"
        return f"{known} ? (double)(row[{k}] == {levels.index(feature.level)}) : {feature.fill!r}"
    return f"isnan(row[{k}]) ? {feature.fill!r} : (row[{k}] - {feature.center!r}) / {feature.scale!r}"


def _c_text(text: str) -> str:
    """Quoted ASCII that can neither end a comment, nor open one, nor form a trigraph."""
    return re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text))


def _features(encoding: Encoding) -> Iterator[tuple[int, Feature]]:
    """Each feature, with its column's position among the inputs."""
    positions = {column: k for k, column in enumerate(encoding.inputs)}
    return ((positions[feature.column], feature) for feature in encoding.features)


def _levels(encoding: Encoding, column: str) -> list[str]:
    return [level for j in encoding.inputs[column] if (level := encoding.features[j].level) is not None]


def _decoded(encoding: Encoding, steps: Steps) -> str:
    return f"{steps[-1][0]} * {encoding.target.scale!r} + {encoding.target.center!r}"


def _needed(steps: Steps) -> Steps:
    """The steps that the result depends on, so that a compiler finds nothing unused."""
    wanted, kept = {steps[-1][0]}, []
    for step, expression in reversed(steps):
        if step in wanted:
            wanted = wanted - {step} | set(_NAME.findall(expression))
            kept.append((step, expression))
    return kept[::-1]
