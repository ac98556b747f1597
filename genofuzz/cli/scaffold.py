"""`genofuzz new`: a small plugin that installs, runs and passes its test, to be changed into one's own."""

import re
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from genofuzz.errors import GenofuzzError

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST_NAME = 40


def new(
    name: Annotated[str, typer.Argument(help="The plugin's name, and the folder to write it in.")],
    learner: Annotated[bool, typer.Option("--learner", help="A learner for `fit`, in place of a fitness.")] = False,
) -> None:
    """Write a plugin with a grammar and a passing test."""
    folder = Path(name)
    fields = _fields(folder.name, learner)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GenofuzzError(f"{folder} exists already. Choose another name, or move it away.")
    kind, package = fields["kind"], fields["package"]
    layout = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{package}/__init__.py": f"{kind}.py",
        f"{package}/{fields['grammar']}": fields["grammar"],
        "tests/test_plugin.py": f"test_{kind}.py",
    }
    try:
        for path, template in layout.items():
            text = (files("genofuzz.cli") / "templates" / f"{template}.template").read_text(encoding="utf-8")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(Template(text).substitute(fields), encoding="utf-8")
    except OSError as error:
        raise GenofuzzError(f"Cannot write {folder}: {error.strerror}.") from None
    print(f"Wrote {folder}. In that folder:\n\n    pip install -e '.[test]'\n    pytest\n    {fields['command']}")


def _fields(given: str, learner: bool) -> dict[str, str]:
    """What the templates' $names stand for. The folder may carry the prefix that the package gets anyway."""
    name = re.sub(r"^genofuzz[-_]", "", given.lower())
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise GenofuzzError(
            f"'{given}' cannot name a plugin. Start with a letter, and use at most {_LONGEST_NAME} letters, digits, "
            "hyphens and underscores, as in my-plugin."
        )
    package = "genofuzz_" + name.replace("-", "_")
    if name in entry_points(group="genofuzz.plugins").names or package == "genofuzz_fuzzy":
        raise GenofuzzError(f"The name '{name}' is taken by an installed plugin. Choose another.")
    if learner:
        title = "".join(word.capitalize() for word in re.split("[-_]", name))
        own = {"kind": "learner", "grammar": "grammar.gt", "entry": f"{title}Learner"}
        command = f"genofuzz fit DATA.csv --learner {name}"
    else:
        own = {"kind": "fitness", "grammar": "grammar.bnf", "entry": "fitness"}
        command = f"genofuzz evolve {package}/grammar.bnf --fitness {name}"
    return {"name": name, "package": package, "project": package.replace("_", "-"), "command": command, **own}
