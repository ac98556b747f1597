"""Writing a program as a tidy formula: constants folded, like terms collected, inputs in their own units."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import genofuzz as gf
from genofuzz_symbolic.program import BINARY, OPERATIONS, TINY, Program

Product = tuple[tuple[str, int], ...]
"""Factors, as text that needs no brackets round it, with their whole powers. The empty product is 1."""
Sum = dict[Product, Any]
"""Each product's coefficient, none of them zero."""


def written(
    program: Program,
    constants: Sequence[float],
    weights: Iterable[float],
    intercept: float,
    spellings: Sequence[str],
    features: Sequence[gf.Feature],
) -> list[str]:
    """The terms of the weighted program, as text. Each but the first starts with its sign."""
    sums: list[Sum] = []
    with np.errstate(all="ignore"):
        for op, a, b in program.steps:
            if op == "number":
                sums.append(_constant(constants[a]))
            elif op in ("x", "z"):
                center, scale = (features[a].center, features[a].scale) if op == "z" else (0.0, 1.0)
                sums.append(_combined([(1 / scale, _factor(spellings[a])), (-center / scale, _constant(1.0))]))
            else:
                sums.append(_applied(op, sums[a], sums[b]))
        terms = [(weight, sums[term]) for weight, term in zip(weights, program.terms, strict=True)]
        return _terms(_combined([*terms, (intercept, _constant(1.0))]))


def _constant(value: float) -> Sum:
    return {(): np.float64(value)} if value else {}


def _factor(text: str) -> Sum:
    return {((text, 1),): np.float64(1.0)}


def _combined(parts: Iterable[tuple[float, Sum]]) -> Sum:
    total: Sum = {}
    for weight, part in parts:
        for product, coefficient in part.items():
            total[product] = total.get(product, 0.0) + weight * coefficient
    return {product: coefficient for product, coefficient in total.items() if coefficient}


def _value(a: Sum) -> Any:
    """The number that a sum is, or None if it varies."""
    return None if any(a) else a.get((), np.float64(0.0))


def _applied(op: str, a: Sum, b: Sum) -> Sum:
    left, right = _value(a), _value(b)
    if left is not None and right is not None:
        return _constant(float(OPERATIONS[op](*(left, right)[: 1 + (op in BINARY)])))
    if op in ("+", "-"):
        return _combined([(1.0, a), (1.0 if op == "+" else -1.0, b)])
    if op == "neg":
        return _combined([(-1.0, a)])
    if op == "pdiv" and right is not None:
        return _multiplied(a, b, -1) if abs(right) > TINY else _constant(1.0)
    if op in ("*", "/"):
        return _multiplied(b, a, 1) if op == "*" and left is not None else _multiplied(a, b, 1 if op == "*" else -1)
    if op == "exp" and 0 < abs(a.get((), 0.0)) < 10:
        # The constant joins the coefficient. A large one stays, since it is what keeps the value in range.
        return _combined([(np.exp(a[()]), _applied(op, {product: a[product] for product in a if product}, b))])
    name = {"min": "minimum", "max": "maximum"}.get(op, op)
    return _factor(f"{name}({_text(a)}, {_text(b)})" if op in BINARY else f"{name}({_text(a)})")


def _multiplied(a: Sum, b: Sum, power: int) -> Sum:
    """a times b, or a over b if `power` is -1. A constant goes into a sum; brackets are not multiplied out."""
    if (value := _value(b)) is not None:
        return _combined([(value**power, a)])
    (first, factors), (second, others) = _as_product(a), _as_product(b)
    powers = dict(factors)
    for text, exponent in others:
        powers[text] = powers.get(text, 0) + power * exponent
    product = sorted(((text, n) for text, n in powers.items() if n), key=lambda factor: ("(" in factor[0], factor))
    return _combined([(first * second**power, {tuple(product): 1.0})])


def _as_product(a: Sum) -> tuple[Any, Product]:
    """A sum as a coefficient times factors. A bracket's first term gets the coefficient 1."""
    if not a:
        return 0.0, ()
    first = _ordered(a)[0]
    if len(a) == 1:
        return a[first], first
    return a[first], ((f"({_text({product: value / a[first] for product, value in a.items()})})", 1),)


def _ordered(a: Sum) -> list[Product]:
    return sorted(a, key=lambda product: (not product, len(_text_of_term(1.0, product).split()), product))


def _text(a: Sum) -> str:
    return " ".join(_terms(a))


def _terms(a: Sum) -> list[str]:
    first, *others = [(a[product] < 0, _text_of_term(abs(a[product]), product)) for product in _ordered(a)] or [
        (0, "0")
    ]
    return ["-" * int(first[0]) + first[1], *(f"{'-' if negative else '+'} {text}" for negative, text in others)]


def _text_of_term(coefficient: float, product: Product) -> str:
    above, below = (
        [text if abs(n) == 1 else f"{text}**{abs(n)}" for text, n in product if n * sign > 0] for sign in (1, -1)
    )
    number = repr(float(f"{coefficient:.15g}")) if np.isfinite(coefficient) else "1e999"
    return "/".join(["*".join(above if above and number == "1.0" else [number, *above]), *below])
