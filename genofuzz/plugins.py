"""Finding a fitness or a learner by name, and handing it its options."""

from __future__ import annotations

import inspect
import sys
import types
import typing
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from genofuzz.errors import GenofuzzError, Source, suggest
from genofuzz.options import convert

if TYPE_CHECKING:
    from genofuzz.learning.learner import Learner

GROUP = "genofuzz.plugins"
PluginT = TypeVar("PluginT", bound=Callable[..., Any])

_registered: dict[str, Any] = {}


def fitness(name: str) -> Callable[[PluginT], PluginT]:
    """Register a fitness, or a learner's class, under a name in this process."""
    if not isinstance(name, str) or not name or ":" in name:
        raise GenofuzzError('A plugin needs a name without a colon, as in @gf.fitness("span").')

    def register(plugin: PluginT) -> PluginT:
        if not callable(plugin):
            raise GenofuzzError(f"The fitness '{name}' must be a function of a tree, not {plugin!r}.")
        _registered[name] = plugin
        return plugin

    return register


def names() -> list[str]:
    return sorted({*_registered, *(entry.name for entry in entry_points(group=GROUP))})


def load_plugin(name: str) -> Any:
    """What is registered or installed under a name, or `FILE.py:NAME`. No other plugin is imported."""
    file, _, member = name.rpartition(":")
    if name.endswith(".py") or file.endswith(".py"):
        return _from_file(Path(name), None) if name.endswith(".py") else _from_file(Path(file), member)
    if name in _registered:
        return _registered[name]
    entries = list(entry_points(group=GROUP, name=name))
    if not entries:
        raise GenofuzzError(
            f"There is no plugin '{name}'. {suggest(name, names())} For a file, write FILE.py:FUNCTION."
        )
    if len({entry.value for entry in entries}) > 1:
        raise GenofuzzError(f"{' and '.join(map(_package, entries))} each have a plugin '{name}'. Uninstall one.")
    try:
        plugin = entries[0].load()
    except (Exception, SystemExit) as error:
        raise GenofuzzError(
            f"The plugin '{name}' is broken: {type(error).__name__}: {error}. Mend or remove {_package(entries[0])}."
        ) from error
    if not callable(plugin):
        raise GenofuzzError(f"The plugin '{name}' is broken: {entries[0].value} is neither a function nor a class.")
    return plugin


def is_learner(plugin: Any) -> bool:
    return isinstance(plugin, type) and hasattr(plugin, "predictor")


def load_learner(name: str) -> type[Learner[Any]]:
    plugin: type[Learner[Any]] = load_plugin(name)
    if not is_learner(plugin):
        raise GenofuzzError(
            f"'{name}' is a fitness, not a learner. Run it with: genofuzz evolve GRAMMAR --fitness {name}"
        )
    return plugin


def load_fitness(name: str, options: Mapping[str, Any] | None = None, data: tuple[Any, Any] | None = None) -> Any:
    """A plugin as a function of a tree.

    A function's parameters after the tree are its options, and those named X and y get the data. A class, or a
    function whose first parameter is X, is called with them once and gives the fitness.
    """
    plugin = load_plugin(name)
    if is_learner(plugin):
        raise GenofuzzError(f"'{name}' learns from a table. Give it one with --data FILE.")
    parameters = list(inspect.signature(plugin).parameters)
    makes_fitness = isinstance(plugin, type) or parameters[:1] == ["X"]
    wanted = [part for part in ("X", "y") if part in parameters[not makes_fitness :]]
    if data is not None and not wanted:
        raise GenofuzzError(f"'{name}' takes no data. Give it parameters named X and y, or leave out --data.")
    given: dict[str, Any] = {part: value for part, value in zip(("X", "y"), data or (), strict=False) if part in wanted}
    arguments = _arguments(name, plugin, options or {}, given, skip=0 if makes_fitness else 1)
    if makes_fitness:
        return plugin(**arguments)
    return partial(plugin, **arguments) if arguments else plugin


def configure(learner: Any, options: Mapping[str, Any]) -> Any:
    """A learner with these options. Text is converted to the type that the option declares."""
    return learner(**_arguments(learner.name, learner, options, {}, skip=0))


def options_of(plugin: Any) -> dict[str, inspect.Parameter]:
    return _options(plugin, skip=0 if isinstance(plugin, type) else 1)


def _options(function: Any, skip: int) -> dict[str, inspect.Parameter]:
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    return {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def _arguments(name: str, function: Any, options: Mapping[str, Any], data: dict[str, Any], skip: int) -> dict[str, Any]:
    parameters, arguments = _options(function, skip), dict(data)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())
    for key, value in options.items():
        key = key.replace("-", "_")
        if key not in parameters and not takes_any:
            raise GenofuzzError(
                f"'{name}' has no option '{key}'. {suggest(key, [p for p in parameters if p not in data])}"
            )
        declared = _declared(function, parameters[key]) if key in parameters else Any
        arguments[key] = convert(key, value, declared) if isinstance(value, str) else value
    for key, parameter in parameters.items():
        if key not in arguments and parameter.default is parameter.empty:
            how = "a table, with --data FILE" if key in ("X", "y") else f"--set {key}=VALUE"
            raise GenofuzzError(f"'{name}' needs a value for '{key}'. Give it {how}.")
    return arguments


def _declared(function: Any, parameter: inspect.Parameter) -> Any:
    """The option's annotation, or else its default's type."""
    annotation = parameter.annotation
    if isinstance(annotation, str):
        home = getattr(function, "__globals__", None) or vars(sys.modules.get(function.__module__, typing))
        try:
            return typing.get_type_hints(types.SimpleNamespace(__annotations__={"it": annotation}), home)["it"]
        except NameError:
            annotation = parameter.empty
    if annotation is not parameter.empty:
        return annotation
    if isinstance(parameter.default, bool | str | tuple | list):
        return type(parameter.default)
    return int | float if isinstance(parameter.default, int | float) else Any


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.value


def _from_file(path: Path, member: str | None) -> Any:
    module, own = _run_file(Source.read(path), str(path.absolute()))
    found = {key: value for key, value in vars(module).items() if callable(value)} | own
    if member is None and len(own) == 1:
        return next(iter(own.values()))
    if member not in found:
        local = [key for key, value in found.items() if key in own or value.__module__ == module.__name__]
        raise GenofuzzError(f"Name a function of {path}, as in {path}:NAME. {suggest(member or '', local)}")
    return found[member]


@cache
def _run_file(source: Source, file: str) -> tuple[types.ModuleType, dict[str, Any]]:
    """The module that a user's file makes, and the plugins that it registers."""
    from genofuzz.evolution.user_code import FILE_MODULE

    module, before = types.ModuleType(FILE_MODULE + Path(file).stem), dict(_registered)
    module.__file__ = file
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(Path(file).parent))  # as for a script, so that it can import its neighbours
    try:
        exec(compile(source.text, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise GenofuzzError(f"{source.name} could not be loaded. {_where(error, file)}") from error
    return module, {key: plugin for key, plugin in _registered.items() if before.get(key) is not plugin}


def _where(error: BaseException, file: str) -> str:
    import traceback

    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{f'Line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}"
