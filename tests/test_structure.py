"""The source keeps to its own rules. import-linter checks the direction of the layers."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from collections import Counter

import networkx as nx
import pytest

import advgame
import advgame.strategies
from helpers import ROOT

SOURCES = sorted([*(ROOT / "advgame").rglob("*.py"), *(ROOT / "strategies").rglob("*.py")])
PUBLIC = {name: getattr(module, name) for module in (advgame, advgame.strategies) for name in module.__all__}
THEIRS = {"_asdict", "_replace", "_exit", "_repr_html_", "_validate_params"}  # Python's, IPython's, scikit-learn's


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, kind)]


def private(name):
    return name.startswith("_") and not name.startswith("__") and name not in THEIRS


def headings(text):
    """The names that a docstring describes under a heading such as `a, b : int`."""
    lines = re.findall(r"(?m)^\**(\w+(?:, \w+)*)(?: : .*)?$", text)
    return {name for line in lines for name in line.split(", ")}


def imports(path):
    """The project's files that this one imports, even inside a function."""
    for node in nodes(path, ast.ImportFrom):
        if node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            yield from (own.with_suffix(".py") for own in (base, *(base / alias.name for alias in node.names)))


def test_no_module_imports_another_that_imports_it():
    graph = nx.DiGraph((path, other) for path in SOURCES for other in imports(path) if other in SOURCES)
    assert [[path.name for path in cycle] for cycle in nx.simple_cycles(graph)] == []


def test_every_public_module_is_reached_from_a_bare_import():
    code = "import advgame; advgame.strategies.TopK, advgame.toolkit.read_table"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_no_two_classes_share_a_name():
    names = Counter(node.name for path in SOURCES for node in nodes(path, ast.ClassDef) if not private(node.name))
    assert [name for name, times in names.items() if times > 1] == []


def test_strategies_import_only_public_names():
    offered = {"advgame": advgame.__all__, "advgame.toolkit": advgame.toolkit.__all__}
    for path in (ROOT / "strategies").rglob("*.py"):
        for node in nodes(path, ast.ImportFrom):
            assert node.level <= len(path.relative_to(ROOT).parts) - 1, path
            if not node.level and node.module.startswith("advgame"):
                assert {alias.name for alias in node.names} <= set(offered.get(node.module, ())), path


def test_no_private_name_crosses_a_file():
    defined = {}
    for path in SOURCES:
        names = defined.setdefault(path, set())
        names |= {node.name for node in nodes(path, ast.FunctionDef)}
        names |= {node.id for node in nodes(path, ast.Name) if isinstance(node.ctx, ast.Store)}
        names |= {node.attr for node in nodes(path, ast.Attribute) if isinstance(node.ctx, ast.Store)}
    for path in SOURCES:
        imported = [alias.name for node in nodes(path, ast.ImportFrom) for alias in node.names]
        # A subclass may use the hooks of its own base class.
        used = [node.attr for node in nodes(path, ast.Attribute) if ast.unparse(node.value) not in ("self", "super()")]
        assert not [name for name in imported if private(name)], path
        assert not [name for name in used if private(name) and name not in defined[path]], path


@pytest.mark.parametrize("name", PUBLIC)
def test_help_names_every_parameter_and_its_example_runs(name):
    member = PUBLIC[name]
    text = inspect.getdoc(member)
    is_interface = getattr(member, "_is_protocol", False) or (inspect.isclass(member) and issubclass(member, Exception))
    wanted = [] if is_interface else [*inspect.signature(member).parameters]
    if "rules" in wanted and inspect.isfunction(member):
        wanted += inspect.signature(advgame.Rules).parameters
    described = headings(text) | (headings(inspect.getdoc(advgame.Break)) if name == "Audit" else set())
    assert [word for word in wanted if word != "rules" and not private(word) and word not in described] == []
    assert "Examples\n---" in text and (inspect.isclass(member) or "Returns\n---" in text)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(member, name, module=False, globs={"advgame": advgame}):
        assert runner.run(example).failed == 0


@pytest.mark.parametrize("name", [name for name, member in PUBLIC.items() if inspect.isclass(member)])
def test_every_public_method_has_help(name):
    for key, method in inspect.getmembers(PUBLIC[name], inspect.isfunction):
        if not key.startswith(("_", "set_")) and method.__module__.startswith("advgame"):
            parameters = [word for word in inspect.signature(method).parameters if word != "self"]
            text = inspect.getdoc(method)
            described = headings(text) | set(re.findall(r"`(\w+)`", text))
            assert [word for word in parameters if word not in described] == [], key
