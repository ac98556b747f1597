import shutil
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import genofuzz as gf
from genofuzz.learning import effects, plots
from genofuzz.learning.page import page
from genofuzz.learning.report import evolution_report, model_sections
from genofuzz.learning.summary import describe
from learning.conftest import LEVELS, NAMES
from learning.terms import TermsLearner, fit, parabola


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page offline, and fails the test if it raises an error, opens a dialog or asks for another file."""
    tab, events = browser.new_page(offline=True), []
    tab.on("pageerror", lambda error: events.append(error))
    tab.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    tab.on("request", lambda request: request.url.endswith("/report.html") or events.append(request))

    def visit(html):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    yield visit
    tab.close()
    assert not events


def test_a_models_report_fits_a_phone_and_keeps_names_as_text(awkward_model, visit):
    tab = visit(awkward_model.report())
    assert {"Held-out error", "Rules", "Effects", "Outliers", "Progress"} <= set(tab.locator("h2").all_inner_texts())
    assert all(text in tab.inner_text("body") for text in [*NAMES[:4], *LEVELS, "温度 \\x1b[31m"])
    assert (tab.locator("b").count(), tab.locator("script").count()) == (0, 1)
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    sources = tab.evaluate("[...document.images].map(image => image.src)")
    drawn = "".join(text for src in sources for text in ElementTree.fromstring(b64decode(src.split(",")[1])).itertext())
    assert NAMES[0] in drawn
    for width in (1280, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_the_slider_shows_one_figure_at_a_time(visit):
    tab = visit(page("", "", [gf.Section("Path", figures={name: Figure((1, 1)) for name in "abc"}, shown="b")]))
    assert tab.locator("figcaption:visible").all_inner_texts() == ["b"]
    tab.locator("input").press("ArrowRight")
    assert tab.locator("figcaption:visible").all_inner_texts() == ["c"]


@pytest.mark.parametrize("fitness", [lambda tree: len(tree.text), lambda tree: (tree.size, -tree.text.count("&"))])
def test_a_searchs_report(visit, fitness):
    schema = gf.parse_grammar("<s> ::= '</pre><i>' | &<s>")
    result = gf.evolve(schema, fitness, population=12, generations=3, seed=0)
    tab = visit(evolution_report(result))
    assert result.best.text in tab.inner_text("pre")
    assert ("The front" in tab.locator("h2").all_inner_texts()) == isinstance(result.score, tuple)


def test_effects_follow_the_true_function():
    model = fit(*parabola(300, noise=0.01))
    assert list(effects.importances(model.predictor, model.data)) == ["x0", "x1", "x2"]
    curve = effects.effect(model.predictor, model.data, "x1")
    assert np.ptp(curve.mean - 2 * curve.grid**2) < 0.05


def test_outliers_are_listed_by_their_row():
    X, y = parabola(300)
    y[[17, 123]] += [15, -10]
    model = fit(X, y)
    (section,) = [section for section in model_sections(model, model.training) if section.title == "Outliers"]
    assert [row[0] for row in section.rows] == [17, 123]


def test_a_loaded_model_draws_from_a_table(tmp_path):
    X, y = parabola(50)
    fit(X, y).save(tmp_path / "model.json")
    model = gf.load_model(tmp_path, TermsLearner)
    assert isinstance(model.plots(X, y)["Effects: x1"], Figure)
    with pytest.raises(gf.GenofuzzError, match="Pass both X and y"):
        model.report()


def test_a_notebook_shows_the_rules_as_text(awkward_model):
    shown = "".join(ElementTree.fromstring(awkward_model._repr_html_()).itertext()).replace("\n", " ")
    assert all(str(rule).replace("\x1b", "\\x1b") in shown for rule in awkward_model.rules_)
    assert "\x1b" not in str(awkward_model)


def test_rules_are_wrapped_to_a_terminals_width(awkward_model):
    whole, wrapped = (describe(awkward_model, width).split("\n\n")[1] for width in (None, 80))
    assert len(whole.splitlines()) == len(awkward_model.rules_)
    assert wrapped.split() == whole.split()
    assert all(len(line.replace("\\x1b", " ")) <= 80 or len(line.split()) == 1 for line in wrapped.splitlines())


def test_a_far_target_does_not_squeeze_the_plot():
    predicted = np.linspace(0, 10, 50)
    axes = plots.against_actual(np.append(predicted[:-1], 999), predicted, "y", None).axes[0]
    assert 10 <= axes.get_xlim()[1] < 12
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["1 beyond the edge"]
    assert plots.against_actual(predicted, predicted, "y", None).axes[0].get_legend() is None
