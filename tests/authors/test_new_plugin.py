import json
import shutil
import site
import subprocess
import venv

import pytest

import genofuzz as gf
from genofuzz.cli.scaffold import new


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_new_plugins_install_in_a_fresh_environment_are_listed_and_run(tmp_path, examples):
    # The environment borrows this one's packages, so that only the plugins are installed.
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")
    genofuzz = [python, "-c", "from genofuzz.cli import main; main()"]
    run(*genofuzz, "new", "few-digits", cwd=tmp_path)
    run(*genofuzz, "new", "genofuzz-steps", "--learner", cwd=tmp_path)
    for folder in ("few-digits", "genofuzz-steps"):
        run(python, "-m", "pytest", "-q", cwd=tmp_path / folder)
    run("uv", "pip", "install", "--no-deps", "--python", python, "./few-digits", "./genofuzz-steps", cwd=tmp_path)
    listed = run(*genofuzz, "plugins", cwd=tmp_path)
    assert "few-digits" in listed and "steps" in listed
    grammar = packages / "genofuzz_few_digits/grammar.bnf"
    found = run(*genofuzz, "evolve", grammar, "--fitness", "few-digits", "--seed", "0", "--json", cwd=tmp_path)
    assert abs(eval(json.loads(found)["best"]) - 1234) < 10
    fitted = run(
        *genofuzz,
        "fit",
        examples / "data/concrete.csv",
        "--learner",
        "steps",
        "--generations",
        "5",
        "--json",
        cwd=tmp_path,
    )
    assert json.loads(fitted)["held_out"]["r2"] > 0.3


@pytest.mark.parametrize("name", ["tsk", "fuzzy", "9lives", "my plugin", 'a"b', "a" * 41, "", "taken"])
def test_a_bad_name_writes_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/README.md").write_text("mine")
    with pytest.raises(gf.GenofuzzError):
        new(name)
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "README.md"]
    assert (tmp_path / "taken/README.md").read_text() == "mine"
