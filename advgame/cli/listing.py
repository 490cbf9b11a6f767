"""What `list` does."""

import inspect
import textwrap
from itertools import takewhile
from json import dumps
from pathlib import Path
from typing import Any

from ..players.registry import Registry
from ..players.specs import parameters, plain_data, registered
from ..scenario.schema import bundled
from ..support.documents import FORMAT
from ..support.errors import explained
from ..support.files import read_text
from ..support.words import plain


def _entry(registry: Registry, kind: str, name: str) -> dict[str, Any]:
    try:
        cls = registry.find(kind, name)
    except Exception as error:  # one broken package must not hide the rest
        return {"name": name, "about": f"It does not load ({explained(error)}).", "parameters": {}}
    defaults = {
        key: None if value is inspect.Parameter.empty else plain_data(value) for key, value in parameters(cls).items()
    }
    return {"name": name, "about": plain((cls.__doc__ or "").split("\n\n")[0]), "parameters": defaults}


def _first_comment(path: Path) -> str:
    return " ".join(line[2:] for line in takewhile(lambda line: line.startswith("# "), read_text(path).splitlines()))


def _wrapped(start: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=start, subsequent_indent=" " * 18)


def show_catalogue(json: bool, plugins: list[Path]) -> None:
    registry = Registry.of(plugins)
    sections = {
        title: [_entry(registry, kind, name) for name in (*registered(kind), *registry.own(kind))]
        for title, kind in (("defenders", "defender"), ("adversaries", "adversary"))
    }
    sections["scenarios"] = [{"name": name, "about": _first_comment(path)} for name, path in bundled().items()]
    if json:
        print(dumps({"format": FORMAT, **sections}))
        return
    for title, entries in sections.items():
        print(title.capitalize())
        for entry in entries:
            print(_wrapped(f"  {plain(entry['name']):<15} ", entry["about"] or "-"))
            defaults = entry.get("parameters", {})
            if settings := ", ".join(key if own is None else f"{key}={dumps(own)}" for key, own in defaults.items()):
                print(_wrapped(" " * 18, f"({settings})"))
        print()
    print("Any scikit-learn clusterer is a defender too, such as sklearn.cluster:KMeans.")
