"""Sections as HTML. Every text is escaped here, and figures are images, in which nothing runs."""

from __future__ import annotations

import html
import io
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

from genofuzz.learning import cells
from genofuzz.learning.learner import Section
from genofuzz.learning.summary import error_section, headline, rules_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genofuzz.learning.model import Model


def page(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    links = " ".join(f'<a href="#s{k}">{_text(section.title)}</a>' for k, section in enumerate(sections))
    body = "\n".join(f'<section id="s{k}">{_section(section)}</section>' for k, section in enumerate(sections))
    template = (files(__package__) / "page.html").read_text(encoding="utf-8")
    head, middle, tail = template.split("<!-- here -->")
    header = f"<header><h1>{_text(title)}</h1><p>{_text(subtitle)}</p><nav>{links}</nav></header>"
    return f"{head}{_text(title)}{middle}{header}\n{body}{tail}"


def notebook_html(model: Model) -> str:
    parts = [_table(section) + _paragraphs(section.text) for section in (rules_section(model), error_section(model))]
    body = "".join(parts).replace("<td", '<td style="text-align:left"')
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_text(headline(model))}</b></p>{body}</div>'


def _section(section: Section) -> str:
    words = _paragraphs(section.text) + _table(section)
    figures = "".join(_figure(caption, figure) for caption, figure in section.figures.items())
    if section.gallery:
        beside = 0 < len(section.rows) <= 3 and len(section.figures) <= 3
        opening = f'<div class="gallery"><div>{words}</div>' if beside else f'{words}<div class="gallery">'
        body = f"{opening}{figures}</div>"
    else:
        body = words + (_slider(section, figures) if len(section.figures) > 1 else figures)
    return f"<h2>{_text(section.title)}</h2>{body}" + (f"<pre>{_text(section.code)}</pre>" if section.code else "")


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{_text(line)}</p>" for line in text.splitlines() if line.strip())


def _table(section: Section) -> str:
    if not section.rows:
        return ""
    styles = dict(enumerate(map(_column_style, zip(*section.rows, strict=False))))

    def row(tag: str, values: Sequence[object]) -> str:
        inner = "".join(f"<{tag}{styles.get(k, '')}>{_text(value)}</{tag}>" for k, value in enumerate(values))
        return f"<tr>{inner}</tr>"

    head = f"<thead>{row('th', section.header)}</thead>" if section.header else ""
    body = "".join(row("td", values) for values in section.rows)
    tall = " tall" if len(section.rows) > 20 else ""
    return f'<div class="scroll{tall}"><table>{head}<tbody>{body}</tbody></table></div>'


def _column_style(column: Sequence[object]) -> str:
    if all(cells.number(str(cell)) is not None for cell in column):
        return ' class="number"'
    return ' class="long"' if any(len(str(cell)) > 40 for cell in column) else ""


def _slider(section: Section, figures: str) -> str:
    last = len(section.figures) - 1
    start = next((k for k, caption in enumerate(section.figures) if caption == section.shown), 0)
    slider = f'<input type="range" min="0" max="{last}" value="{start}" aria-label="{_text(section.title)}">'
    return f'<div class="slider">{slider}{figures}</div>'


def _figure(caption: str, figure: Figure) -> str:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None})
    source = b64encode(cells.printable(svg.getvalue()).encode()).decode()
    wide = ' class="wide"' if figure.get_figwidth() > 5.5 else ""
    image = f'<img{wide} alt="{_text(caption)}" src="data:image/svg+xml;base64,{source}">'
    return f'<figure><figcaption>{_text(caption)}</figcaption><div class="scroll">{image}</div></figure>'


def _text(value: object) -> str:
    return html.escape(cells.printable(f"{value:.4g}" if isinstance(value, float) else str(value)))
