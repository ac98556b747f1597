"""The command that lists what is installed: `plugins`."""

import json

import typer

from genofuzz.cli import shared
from genofuzz.errors import GenofuzzError


def plugins(json_: shared.Json = False) -> None:
    """List the installed plugins with their options, and the bundled grammars."""
    from genofuzz.grammar.loading import bundled
    from genofuzz.plugins import names

    found = {name: _facts(name) for name in names()}
    if json_:
        typer.echo(json.dumps({"plugins": found, "grammars": list(bundled())}))
        return
    for name, facts in found.items():
        typer.echo(f"{name} ({facts['kind']}): {facts['about']}")
        if facts["options"]:
            typer.echo(f"    --set {facts['options']}")
    typer.echo(f"\nBundled grammars: {', '.join(bundled())}")


def _facts(name: str) -> dict[str, str]:
    from genofuzz.plugins import is_learner, load_plugin, options_of

    try:
        plugin = load_plugin(name)
    except GenofuzzError as error:
        return {"kind": "broken", "about": str(error), "options": ""}
    options = [p for p in options_of(plugin).values() if p.name not in ("X", "y")]
    return {
        "kind": "learner" if is_learner(plugin) else "fitness",
        "about": (plugin.__doc__ or "").strip().partition("\n")[0],
        "options": ", ".join(f"{p.name}={'VALUE' if p.default is p.empty else p.default}" for p in options),
    }
