"""The user's own Python files: which ones a fitness rests on, and getting them to workers."""

import ast
import contextlib
import functools
import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

FILE_MODULE = "genofuzz_file_"
"""What the name of a module starts with if it was loaded by its path, so that no worker can import it."""
_MEMOISED = type(functools.cache(len))


def is_installed(module: ModuleType) -> bool:
    """Whether it is part of a package or of Python, and not a script, a notebook or a file beside them."""
    file = getattr(module, "__file__", None) or sys.prefix
    return module.__name__ != "__main__" and bool(module.__package__ or _in_environment(file))


def sources(module: ModuleType | None, names: Iterable[str] = ()) -> list[bytes]:
    """The text of a module, of the user's modules among `names`, and of the user's modules that those import."""
    own = Path(getattr(module, "__file__", None) or "")
    files = [own] * (own.suffix == ".py" and own.is_file()) + [file for name in names for file in _files(name, None)]
    for file in files:
        if not _in_environment(str(file)):
            files += [imported for imported in dict.fromkeys(_imports(file)) if imported not in files]
    return [file.read_bytes() for file in files]


def dumps(value: object, remote: bool) -> bytes:
    """A pickle for workers. Local ones can import a fitness file's neighbours; remote ones are sent them."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, _MEMOISED) and item.__module__ in ("__main__", *travelling):
                return _memoised, (item.__wrapped__, item.cache_parameters())
            return super().reducer_override(item)

    modules = {name: module for name, module in list(sys.modules.items()) if isinstance(module, ModuleType)}
    loaded = [name for name in modules if name.startswith(FILE_MODULE)]
    neighbours = {file for name in loaded * remote for file in _imports(Path(modules[name].__file__ or ""))}
    travelling = loaded + [name for name, m in modules.items() if Path(vars(m).get("__file__") or "") in neighbours]
    with contextlib.ExitStack() as registered, io.BytesIO() as buffer:
        for name in set(travelling) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        Pickler(buffer).dump(value)
        return buffer.getvalue()


def _memoised(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _in_environment(file: str) -> bool:
    return "site-packages" in file or Path(file).is_relative_to(Path(ast.__file__).parent) or file == sys.prefix


def _imports(file: Path) -> Iterator[Path]:
    with contextlib.suppress(SyntaxError, OSError):
        for statement in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(statement, ast.Import):
                yield from (found for alias in statement.names for found in _files(alias.name, None))
            elif isinstance(statement, ast.ImportFrom):
                base = file.parents[statement.level - 1] if statement.level else None
                names = (f"{statement.module or ''}.{alias.name}".strip(".") for alias in statement.names)
                yield from (found for name in names for found in _files(name, base))


def _files(name: str, base: Path | None) -> list[Path]:
    """The user's files that importing a dotted name would run."""
    parts = name.split(".")
    folders = [base] if base else [Path(entry).absolute() for entry in sys.path if not _in_environment(entry or ".")]
    stems = [folder.joinpath(*parts[: end + 1]) for folder in folders for end in range(len(parts))]
    files = (file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [file for file in files if parts[0] != "genofuzz" and file.is_file()]
