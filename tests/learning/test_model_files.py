import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import genofuzz as gf

FIXTURES = Path(__file__).parent.parent / "fixtures" / "models"


@pytest.fixture
def saved(awkward_model, tmp_path):
    awkward_model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("learner", ["tsk", "crl", "symbolic"])
@pytest.mark.parametrize("version", ["v1"])
def test_files_of_every_format_version_open_for_good(version, learner):
    """Never write these files again: a new format version gets a new folder."""
    table = gf.read_table(FIXTURES / version / "rows.csv")
    model = gf.load_model(FIXTURES / version / f"{learner}.json")
    np.testing.assert_allclose(model.predict(table), table[learner], rtol=1e-9)
    assert model.margin() > 0
    assert "mpg" in str(model)


def test_a_fresh_process_predicts_identically_and_imports_little(awkward_model, awkward, saved):
    rows = awkward[0].astype(str).fillna("").to_numpy().tolist()
    script = f"""if True:
        import sys, genofuzz as gf
        print(gf.load_model({str(saved)!r}).predict({rows!a}).tobytes().hex())
        assert not {{"sklearn", "matplotlib", "pandas", "deap"}} & set(sys.modules)"""
    done = subprocess.run([sys.executable, "-"], input=script, text=True, stdout=subprocess.PIPE, check=True)
    assert done.stdout.strip() == awkward_model.predict(awkward[0]).tobytes().hex()


def test_a_loaded_model_says_the_same(awkward_model, awkward, saved):
    loaded = gf.load_model(saved.parent)
    assert str(loaded) == str(awkward_model)
    assert loaded.export("c") == awkward_model.export("c")
    np.testing.assert_array_equal(loaded.predict_interval(awkward[0]), awkward_model.predict_interval(awkward[0]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: "", "not a genofuzz model"),
        (lambda text: '{"weights": [1, 2]}', "not a genofuzz model"),
        (lambda text: "[" * 100_000, "not a genofuzz model"),
        (lambda text: text.replace('"version": 1', '"version": 2', 1), "newer genofuzz"),
        (lambda text: text.replace('"scale"', '"scael"', 1), "'scale' is missing"),
        (lambda text: text.replace('"fill": 0.0', '"fill": NaN', 1), "holds the number NaN"),
        (lambda text: text.replace('"learner": "tsk"', '"learner": "other"'), "needs the learner 'other'"),
    ],
)
def test_damaged_foreign_and_newer_files(tmp_path, damage, message):
    (tmp_path / "model.json").write_text(damage((FIXTURES / "v1" / "tsk.json").read_text()))
    with pytest.raises(gf.GenofuzzError, match=message):
        gf.load_model(tmp_path)


def test_any_part_replaced_gives_a_clear_error_or_a_model_that_works(saved):
    document, rng = json.loads(saved.read_text()), np.random.default_rng(0)

    def places(node):
        for key in node if isinstance(node, dict) else range(min(len(node), 2)) if isinstance(node, list) else ():
            yield node, key
            yield from places(node[key])

    for node, key in list(places(document)):
        original = node[key]
        for index in rng.choice(7, 3, replace=False):
            node[key] = [None, "text", -1, 10**6, [], [[1]], {}][index]
            saved.write_text(json.dumps(document))
            try:
                model = gf.load_model(saved)
            except gf.GenofuzzError:
                continue
            assert str(model)
        node[key] = original


def test_loading_runs_no_code_from_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("open('ran', 'w').close()")
    document = json.loads((FIXTURES / "v1" / "tsk.json").read_text())
    contents = [
        json.dumps(document | {"learner": name}).encode() for name in ("mine.py:Learner", "mine:Learner", "mine")
    ]
    monkeypatch.syspath_prepend(tmp_path)
    for content in [*contents, pickle.dumps(document)]:
        Path("model.json").write_bytes(content)
        with pytest.raises(gf.GenofuzzError):
            gf.load_model("model.json")
    assert not Path("ran").exists()


def test_a_failed_save_says_where(awkward_model, tmp_path):
    with pytest.raises(gf.GenofuzzError, match=r"Cannot write .*nowhere"):
        awkward_model.save(tmp_path / "nowhere" / "model.json")
