"""Running a user's Python file as a script would be run, and knowing all that it depends on."""

import ast
import importlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..support.errors import InputError, explained
from ..support.files import file_hash
from ..support.seeds import digest


class Plugin(NamedTuple):
    members: dict[str, Any]
    files: dict[Path, str]  # the user's modules that it imports, and the files that it opened, each with its hash
    mark: str  # changes with its source, with any of those files, and with the version of a library that it imports


_loaded: dict[tuple[str, str], Plugin] = {}  # by absolute path and source
_their_modules: set[str] = set()  # the files of the user's modules that any plugin imports
_opened: list[list[Any]] = []  # for each plugin that is running now


def loaded(path: str, source: str) -> Plugin:
    key = os.path.abspath(path), source
    if key not in _loaded:
        _loaded[key] = _run(path, source)
    return _loaded[key]


def forget_if_stale(path: str, source: str) -> None:
    """A notebook outlives an edit to a module, or a model that was saved again."""
    plugin = _loaded.get(key := (os.path.abspath(path), source))
    if plugin and any(file_hash(file) != known for file, known in plugin.files.items()):
        del _loaded[key]


def files_of(path: str) -> set[Path]:
    """The files that a plugin was found to need, if it has been run."""
    runs = [plugin for (own, _), plugin in _loaded.items() if own == os.path.abspath(path)]
    return set(runs[-1].files) if runs else set()


@contextmanager
def their_modules_by_value() -> Iterator[None]:
    """Inside, cloudpickle stores the code of the user's modules, and not only their names."""
    import cloudpickle

    modules = [sys.modules[name] for name in _imported()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _run(path: str, source: str) -> Plugin:
    import cloudpickle

    folder = str(Path(path).resolve().parent)
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    for name in _imported():  # each may have been edited since, or be another folder's module of the same name
        del sys.modules[name]
    importlib.invalidate_caches()
    module = ModuleType(f"advgame_plugin_{digest(source)[:16]}")
    module.__file__, sys.modules[module.__name__] = path, module
    cloudpickle.register_pickle_by_value(module)  # a worker cannot import it
    before = set(sys.modules)
    _listen()
    _opened.append([])
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: the plugin does not load ({explained(error)}); fix it") from None
    finally:
        opened = [Path(os.fsdecode(file)).resolve() for file in _opened.pop()]
    modules, libraries = imports_of(Path(path), source)
    modules |= {file for file in map(_file_of, set(sys.modules) - before) if file and _is_theirs(file)}
    _their_modules.update(map(str, modules))
    data = [file for file in opened if file.suffix != ".pyc" and file.is_file() and _is_theirs(file)]
    files = {file: file_hash(file) for file in sorted({*modules, *data})}
    return Plugin(vars(module), files, digest(source, list(files.values()), libraries))


def _imported() -> list[str]:
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return [name for name, file in files.items() if file in _their_modules and name != "__main__"]


def module_mark(path: Path) -> str:
    """As a plugin's `mark`, for a module that was imported."""
    modules, libraries = imports_of(path, path.read_bytes())
    return digest([file_hash(file) for file in sorted({path, *modules})], libraries)


def imports_of(path: Path, source: str | bytes) -> tuple[set[Path], list[tuple[str, str]]]:
    """The user's modules that a file imports at any depth, even inside a function; and the libraries' versions."""
    modules, libraries, waiting = set[Path](), dict[str, str](), [(path, source)]
    while waiting:
        for name, roots in _names_imported(*waiting.pop()):
            places = [root.joinpath(*name.split(".")) for root in roots]
            candidates = [file for place in places for file in (Path(f"{place}.py"), place / "__init__.py")]
            found = next((file.resolve() for file in candidates if file.is_file()), _file_of(name))
            if found and _is_theirs(found) and found.suffix == ".py" and found not in modules:
                modules.add(found)
                waiting.append((found, found.read_bytes()))
            elif "." not in name and name in sys.modules:
                libraries[name] = str(vars(sys.modules[name]).get("__version__", ""))
    return modules, sorted(item for item in libraries.items() if item[1])


def _names_imported(path: Path, source: str | bytes) -> Iterator[tuple[str, list[Path]]]:
    """Each dotted name with its packages, and the folders in which to look for it."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # importing it will say so
        return
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            level, package = getattr(node, "level", 0), getattr(node, "module", None)
            roots = [path.resolve().parents[level - 1]] if level else [Path(entry) for entry in sys.path]
            for alias in node.names:
                parts = ".".join(filter(None, [package, alias.name])).split(".")
                yield from ((".".join(parts[: n + 1]), roots) for n in range(len(parts)))


@cache
def _listen() -> None:
    def hear(event: str, args: Any) -> None:
        if _opened and event == "open" and not isinstance(args[0], int) and not args[2] & (os.O_WRONLY | os.O_RDWR):
            _opened[-1].append(args[0])

    sys.addaudithook(hear)


def _file_of(module: str) -> Path | None:
    name = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return Path(name).resolve() if name else None


@cache
def _not_theirs() -> list[Path]:
    ours = [*sys.modules["advgame"].__path__, *importlib.import_module("advgame.strategies").__path__]
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    settings = [
        "/proc",
        "/sys",
        "/dev",
        "/usr/share",
        os.path.expanduser("~/.cache/matplotlib"),
    ]  # which libraries open
    return [Path(folder).resolve() for folder in (*ours, *libraries, *settings)]


def _is_theirs(file: Path) -> bool:
    is_installed = any(part.endswith(("site-packages", ".egg-info", ".dist-info")) for part in file.parts)
    return not is_installed and not any(file.is_relative_to(folder) for folder in _not_theirs())
