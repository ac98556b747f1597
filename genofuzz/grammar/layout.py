"""The indentation of `.pybnf` sentences, both ways: from `{:` and `:}` to lines, and from lines to marks."""

import re

INDENT, DEDENT = "\ue000", "\ue001"
"""Stand for a step in and a step out while a sentence is parsed. A plain new line stands for itself."""
BREAKS = INDENT + DEDENT + "\n"


def lay_out(text: str) -> str:
    level, pieces = 0, re.split(r"(\{:|:\})", text)
    for index in range(1, len(pieces), 2):
        level += 1 if pieces[index] == "{:" else -1
        pieces[index] = "\n" + "  " * level
    return "\n".join(line for line in "".join(pieces).split("\n") if line.strip())


def marked(sentence: str, flat: bool) -> tuple[str, list[int]]:
    """The sentence with its indentation as marks, and each character's offset in the original.

    If `flat`, indentation is dropped: for a grammar that also breaks and indents lines without the marks.
    """
    text, offsets, level = "", list[int](), 0
    for line in re.finditer(r"(?m)^()[ \t]*(.*\S.*)$" if flat else r"(?m)^((?:  )*)(.*\S.*)$", sentence):
        change = len(line[1]) // 2 - level
        marks = INDENT * change + DEDENT * -change or "\n" * bool(text)
        text, level = text + marks + line[2], level + change
        offsets += [*[line.start(2)] * len(marks), *range(*line.span(2))]
    return text + DEDENT * level, offsets + [len(sentence)] * (level + 1)


def marked_literal(literal: str, flat: bool) -> list[str]:
    """A grammar's literal as stretches of text and marks, with each plain new line on its own."""
    literal = literal.replace("{::}", "\n").replace("{:", INDENT).replace(":}", DEDENT)
    literal = re.sub(f"[{BREAKS}][ \t]*", "\n", literal) if flat else literal
    literal = re.sub(f"(?<=[{BREAKS}])[ \t]+(?=[{BREAKS}])", "", literal)
    return re.split("(\n)", literal)
