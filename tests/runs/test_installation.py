"""The package as users install it: outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not (shutil.which("uv") and (ROOT / ".git").exists()), reason="needs uv and a checkout")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_fit_and_evolve_run_from_any_folder(source, tmp_path, examples):
    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE).stdout

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("git", "clone", "--quiet", ROOT, "clone")
        run("uv", "build", "--quiet", "clone", "--out-dir", "dist")
        (package,) = (tmp_path / "dist").glob("*.whl")
    run("uv", "pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", "site", package)
    program = "import genofuzz.grammars, genofuzz_tsk; print(genofuzz.grammars.__file__, genofuzz_tsk.__file__)"
    assert run(sys.executable, "-c", program).count(bytes(tmp_path / "site")) == 2
    table, budget = examples / "data/cars.csv", ["--target", "mpg", "--population", "6", "--generations", "1", "--json"]
    run("site/bin/genofuzz", "fit", table, "--out", "run", *budget)
    assert (tmp_path / "run/report.html").exists()
    assert json.loads(run("site/bin/genofuzz", "evolve", "tsk", "--fitness", "tsk", "--data", table, *budget))["best"]
