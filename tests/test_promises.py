"""What users may rely on for good. Add to the pinned files; never change or remove what they hold."""

import ast
import inspect
import json
import re
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path

import msgspec
import pytest
import typer.main

import advgame
import advgame.strategies
from advgame.cli.commands import app
from advgame.pipelines.audit.document import AuditDocument
from advgame.scenario.schema import Scenario
from advgame.search.witness_file import WitnessFile
from helpers import ROOT, write

STORED = ROOT / "tests" / "format_1"
PINNED = (ROOT / "tests" / "surface.txt").read_text().splitlines()
BUILT_BY_USERS = ("Game", "Goal", "Move", "Rules")


def signature(function):
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))


def python_names():
    for module in (advgame, advgame.strategies):
        for name in module.__all__:
            member = getattr(module, name)
            is_player = module is advgame.strategies and not issubclass(member, Warning)
            callable_by_users = not inspect.isclass(member) or is_player or name in BUILT_BY_USERS
            yield name + (signature(member) if callable_by_users else "")
            if inspect.isclass(member):
                own = [base for base in member.__mro__ if base.__module__.startswith("advgame")]
                names = {key for base in own for key in vars(base)}
                names |= {field.name for field in fields(member)} if is_dataclass(member) else set()
                settings = inspect.signature(member).parameters if is_player else ()
                for key in sorted(key for key in names if not key.startswith(("_", "set_")) and key not in settings):
                    value = getattr(member, key, None)
                    yield f"{name}.{key}" + (signature(value) if inspect.isfunction(value) else "")


def json_fields(prefix, info):
    for inner in getattr(info, "types", None) or [getattr(info, "item_type", None)]:
        if inner is not None:
            yield from json_fields(prefix, inner)
    for field in getattr(info, "fields", ()):
        yield f"{prefix}.{field.name}"
        yield from json_fields(f"{prefix}.{field.name}", field.type)


def surface():
    yield from python_names()
    yield from (f"toolkit.{name}" for name in advgame.toolkit.__all__)
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"advgame {name} {parameter.opts[0]}" for parameter in command.params)
    for name, schema in (("scenario", Scenario), ("witness", WitnessFile), ("result", advgame.Result)):
        yield from json_fields(name, msgspec.inspect.type_info(schema))


def parameters(line):
    """A pinned signature's positional parameters, and all of them, each with its default."""
    arguments = ast.parse(f"def f({line.partition('(')[2] or ')'}: pass").body[0].args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    positional = [(a.arg, d and ast.unparse(d)) for a, d in zip(arguments.args, defaults)]
    named = [(a.arg, d and ast.unparse(d)) for a, d in zip(arguments.kwonlyargs, arguments.kw_defaults)]
    return positional, dict(positional + named) | ({"**": "{}"} if arguments.kwarg else {})


def test_the_public_surface_is_pinned():
    assert [line for line in surface() if line not in PINNED] == []


def test_every_pinned_call_still_works():
    today = {line.partition("(")[0]: line for line in surface()}
    for line in PINNED:
        (old_order, old), (new_order, new) = parameters(line), parameters(today[line.partition("(")[0]])
        assert new_order[: len(old_order)] == old_order and old.items() <= new.items(), line
        assert all(default is not None for name, default in new.items() if name not in old), line


def test_the_reference_lists_every_public_name_and_flag():
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    words = {line.partition("(")[0].replace(" ", ".").rpartition(".")[2] for line in surface()}
    as_code = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    assert sorted(words - as_code) == []


def test_a_format_1_scenario_plays_as_it_did():
    stored, result = (
        json.loads((STORED / "results" / "results.json").read_text()),
        advgame.run(STORED / "scenario.toml"),
    )
    exact = [(row["setting"], row["keep"], row["breaking_budget"]) for row in stored["breaks"] if row["exact"]]
    assert exact and exact == [(row.setting, row.keep, row.breaking_budget) for row in result.breaks if row.exact]
    assert [setting["limits"] for setting in stored["settings"]] == [setting.limits for setting in result.settings]


def without_new_fields(loaded, stored):
    if isinstance(stored, dict):
        return {key: without_new_fields(loaded[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [without_new_fields(*pair) for pair in zip(loaded, stored, strict=True)]
    return loaded


def stored(pattern):
    paths = sorted(ROOT.glob(f"tests/format_*/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: "-".join(path.relative_to(ROOT).parts[1:]))


def replays(cli, path):
    folder = ROOT / "tests" / path.relative_to(ROOT).parts[1]
    plugins = [word for plugin in folder.glob("*.py") for word in ("--plugin", plugin)]
    advgame.Witness.load(path).save("again.json")
    assert json.loads(Path("again.json").read_text())["format"] == 4
    first, again = (cli("replay", name, "--json", *plugins) for name in (shutil.copy(path, "w.json"), "again.json"))
    return first.status == 0 and first.json == again.json


@stored("**/witnesses/*")
def test_a_stored_witness_replays_anywhere_and_is_saved_again_whole(cli, path):
    assert replays(cli, path)


@stored("audit/profile/*-1.json")
def test_a_stored_profiles_witness_replays(cli, path):
    assert replays(cli, path)


@stored("*/run.json")
def test_a_stored_folder_is_drawn_again(cli, path):
    folder = Path(shutil.copytree(path.parent, "folder"))
    assert cli("report", folder).status == 0
    assert "missing or damaged" not in (folder / "report.html").read_text()


@stored("scenario.toml")
def test_a_stored_scenario_is_read(cli, path):
    assert cli("run", path, "--dry-run").status == 0


@stored("*/results.json")
def test_stored_results_open_whole(path):
    document = json.loads(path.read_text())
    assert without_new_fields(advgame.Result.load(path.parent).to_dict(), document) == document


@stored("*/audit.json")
def test_a_stored_audit_opens_whole(path):
    document = json.loads(path.read_text())
    assert not any(row.pop("cure") for row in document["breaks"])
    assert without_new_fields(msgspec.to_builtins(msgspec.convert(document, AuditDocument)), document) == document


def test_a_later_format_is_refused(cli):
    document = json.loads((STORED / "results" / "results.json").read_text())
    write("later/results.json", json.dumps(document | {"format": 5}))
    assert cli("report", "later").refused("upgrade")
