"""The rules as a MATLAB `.fis` file, in the data's own units."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import genofuzz as gf
from genofuzz_tsk.wording import Rule

_CANNOT_HOLD = {"category": "categories", "missing": "missing values", "date": "dates"}


def fis(rules: Sequence[Rule], encoding: gf.Encoding) -> str:
    features = encoding.features
    for feature in features:
        if feature.kind in _CANNOT_HOLD:
            raise gf.GenofuzzError(
                f"A .fis file holds only plain numbers, and '{feature.column}' has {_CANNOT_HOLD[feature.kind]}. "
                "Export to python or c, or fit without that column."
            )
    *names, output = _identifiers(feature.name for feature in (*features, encoding.target))
    lines = ["[System]", f"Name='{output}'", "Type='sugeno'", "Version=2.0", f"NumInputs={len(features)}"]
    lines += ["NumOutputs=1", f"NumRules={len(rules)}", "AndMethod='prod'", "OrMethod='max'", "ImpMethod='prod'"]
    lines += ["AggMethod='sum'", "DefuzzMethod='wtaver'"]
    chosen = [[0] * len(features) for _ in rules]
    for j, (feature, name) in enumerate(zip(features, names, strict=True)):
        sets: list[str] = []
        for r, rule in enumerate(rules):
            if own := [condition for condition in rule.conditions if condition.input == feature.name]:
                if len(own) > 1:
                    raise gf.GenofuzzError(f"A .fis rule cannot have two conditions on '{feature.name}'. Export to c.")
                sets.append(f"'rule{r + 1}':'gaussmf',{_vector([own[0].width, own[0].center])}")
                chosen[r][j] = len(sets)
        # Readers want a set on every input and a condition in every rule, so this one is true of any value.
        bare = [r for r, rule in enumerate(rules) if j == 0 and not rule.conditions]
        if bare or not sets:
            sets.append(f"'any':'gaussmf',{_vector([1e12 * feature.scale, feature.center])}")
        for r in bare:
            chosen[r][j] = len(sets)
        lines += _variable(f"Input{j + 1}", name, feature, sets)
    slopes = ([*(rule.slopes.get(feature.name, 0.0) for feature in features), rule.intercept] for rule in rules)
    outputs = [f"'rule{r + 1}':'linear',{_vector(line)}" for r, line in enumerate(slopes)]
    lines += _variable("Output1", output, encoding.target, outputs)
    lines += ["", "[Rules]", *(f"{' '.join(map(str, sets))}, {r + 1} (1) : 1" for r, sets in enumerate(chosen))]
    return "\n".join(lines) + "\n"


def _variable(title: str, name: str, feature: gf.Feature, sets: Sequence[str]) -> list[str]:
    # Octave refuses a value outside the range, so it reaches well past the training rows.
    margin = (feature.high - feature.low) or feature.scale
    head = ["", f"[{title}]", f"Name='{name}'", f"Range={_vector([feature.low - margin, feature.high + margin])}"]
    return [*head, f"NumMFs={len(sets)}", *(f"MF{k + 1}={text}" for k, text in enumerate(sets))]


def _vector(values: Iterable[float]) -> str:
    return f"[{' '.join(repr(float(value)) for value in values)}]"


def _identifiers(names: Iterable[str]) -> list[str]:
    """Distinct names of letters, digits and _: the format has no way to escape anything else."""
    found: list[str] = []
    for name in names:
        plain = re.sub(r"\W+", "_", name, flags=re.A).strip("_") or "x"
        while plain in found:
            plain += "_"
        found.append(plain)
    return found
