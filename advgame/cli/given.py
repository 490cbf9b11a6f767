"""From the flags that were given to a scenario's keys."""

import re
import tomllib
from typing import TYPE_CHECKING, Any

from ..support.errors import InputError, quoted, whole
from . import flags

if TYPE_CHECKING:
    from ..pipelines.request import Named, Request
    from ..players.registry import Registry

_TABLE = ("label", "count", "item", "clusters", "columns", *flags.ROWS, *flags.COUNTS)
_PIPELINE = "sklearn.pipeline:Pipeline"
_IN_A_FILE = re.compile(r"(.+\.py):(\w+)")
_MOST_K = 50  # values in one range
_EFFORT = 1000


class Given:
    """A command's flags by name. One that the command lacks is None."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._flags = dict(values)
        if self["require"] is not None:
            whole("--require", self["require"])
        elif self["proof"]:
            raise InputError("--proof needs --require M, the budget to prove")

    def __getitem__(self, name: str) -> Any:
        return self._flags.get(name)

    def those_set(self, *names: str) -> dict[str, Any]:
        values = {name: self[name] for name in names}
        return {name: value for name, value in values.items() if not (value is None or value is False or value == [])}

    def table(self) -> dict[str, Any]:
        """The keys of a scenario's [data]."""
        return {"file": self["data"], **self.those_set(*_TABLE)}

    def rules(self) -> dict[str, Any]:
        rules = self.those_set(*flags.RULES, "target", "promote")
        if self["bounds"]:
            rules["bounds"] = dict(map(_range, self["bounds"]))
        if self["frozen"]:
            rules["frozen"] = [name.strip() for names in self["frozen"] for name in names.split(",")]
        return rules

    def registry(self) -> "Registry":
        from ..players.registry import Registry

        return Registry.of(dict.fromkeys(map(str, self["plugins"] or ())), self["allow"] or ())

    def request(self) -> "Request":
        """For the jobs on a user's pipeline."""
        from ..jobs.session import Effort
        from ..pipelines.request import Request
        from .output import say

        effort = _EFFORT if self["effort"] is None else self["effort"]
        return Request(
            table=self.those_set(*(name for name in _TABLE if name != "clusters")),
            clusterers=[_named(text) for text in self["clusterer"] or ()],
            sizes=_sizes(self["clusters"] or []),
            plugins=[str(plugin) for plugin in self["plugins"] or ()],
            allow=self["allow"] or (),
            seed=self["seed"] or 0,
            effort=Effort.checked(effort, self["seconds"], 1 if self["workers"] is None else self["workers"]),
            key=self["key"],
            show=self["show"],
            row_by_row=bool(self["row_by_row"]),
            out=self["out"],
            overwrite=self["overwrite"],
            say=say,
        )


def _named(text: str) -> "Named":
    from ..pipelines.request import Named
    from ..players.specs import OBJECT

    in_file = _IN_A_FILE.fullmatch(text)
    return Named(text, {"use": OBJECT + in_file[2]}, in_file[1]) if in_file else Named(text, parse_player(text))


def _sizes(texts: list[str]) -> list[int]:
    sizes: list[int] = []
    for part in ",".join(texts).split(",") if texts else ():
        span = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:(?:-|\.\.)\s*([0-9]{1,4})\s*)?", part)
        if not span or not 0 <= int(span[2] or span[1]) - int(span[1]) < _MOST_K:
            raise InputError(f"--clusters: cannot read {quoted(part)}; write K, or up to {_MOST_K} as in 3,4,5 or 3-5")
        sizes += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(sizes))


def _range(text: str) -> tuple[str, list[float | None]]:
    found = re.fullmatch(r"(.+)=\s*[(\[]?(.*?)(?:,|:|\.\.)(.*?)[)\]]?\s*", text)
    try:
        if found:
            return found[1].strip(), [float(end) if end.strip() else None for end in (found[2], found[3])]
    except ValueError:
        pass
    raise InputError(f"--bounds: cannot read {quoted(text)}; write a column and its range, as in age=18,99")


def parse_player(text: str) -> dict[str, Any]:
    """`NAME key=value ...`, or several joined by | into a pipeline. A leading `vote` or `clipped` wraps the rest."""
    steps = []
    for step in text.split("|"):
        name, *parts = re.split(r"[\s,]+([\w-]+)\s*=\s*", step.strip())
        steps.append({"use": name, **{key: _value(value) for key, value in zip(parts[::2], parts[1::2])}})
        if re.search(r"[\s(=]", name):
            raise InputError(
                f"cannot read {quoted(step.strip())}; write parameters after the name, as in 'rrem eta=0.1'"
            )
    if len(steps) > 1 and steps[0]["use"].casefold() in ("vote", "clipped"):
        return steps[0] | {"clusterer": parse_player(text.partition("|")[2])}
    return steps[0] if len(steps) == 1 else {"use": _PIPELINE, "steps": steps}


def _value(text: str) -> Any:
    if text == "None":
        return None
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except (ValueError, RecursionError):
        return float(text) if re.fullmatch(r"-?(\.\d+|\d+\.)", text) else text
