"""Every snippet of the README and docs/ runs: a page's blocks in order, in a folder that holds a copy of examples/.

A `python` block runs in the page's namespace, and so does each line of an `sh` block that starts with `genofuzz `.
A block with title="NAME" is written to that file instead.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *(?P<fence>```+)(?P<info>[^`\n]*)\n(?P<body>.*?)^ *(?P=fence) *$", re.MULTILINE | re.DOTALL)


def run_page(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        language, body = block["info"].partition(" ")[0], textwrap.dedent(block["body"])
        line = text.count("\n", 0, block.start("body"))
        if title := re.search(r'title="([^"]+)"', block["info"]):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, encoding="utf-8")
        elif language == "python":
            # The blank lines make a traceback point into the page.
            exec(compile("\n" * line + body, str(page), "exec"), namespace)
        elif language == "sh":
            for command in re.findall(r"^genofuzz .*", body.replace("\\\n", " "), re.MULTILINE):
                run_command(command, f"{page.name}:{line}")


def run_command(command, place):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", command], env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{place}: `{command}` failed:\n{done.stderr}"
    assert "Traceback" not in done.stderr, f"{place}: `{command}` failed within its pipeline:\n{done.stderr}"


@pytest.fixture
def folder(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    yield tmp_path
    # Two pages may each write and import a module of one name.
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, folder):
    run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("snippet", "error"),
    [
        ('```python title="n.py"\nn = 0\n```\n```python\nimport n\n```\n```python\n1 / n.n\n```', ZeroDivisionError),
        ("- In a list:\n  ```sh\n  genofuzz \\\n    no-such-command\n  ```", AssertionError),
    ],
)  # fmt: skip
def test_a_broken_snippet_fails(snippet, error, folder):
    (folder / "page.md").write_text(snippet)
    with pytest.raises(error):
        run_page(folder / "page.md")
