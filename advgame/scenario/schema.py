"""The keys of a scenario file, and reading one."""

import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..support import limits
from ..support.documents import FORMAT, convert, require_format, require_shallow, too_deep
from ..support.errors import InputError, located
from ..support.files import missing, read_text


class Data(Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str | None = None
    counts: list[Any] | dict[str, Any] | None = None
    clusters: int | None = None
    sizes: list[Any] | None = None
    means: list[Any] | None = None
    sigma: float | list[float] | None = None
    covariances: list[Any] | None = None
    separation: float | None = None
    dimensions: int | None = None
    points: int | float | None = None
    file: str | None = None
    dataset: str | None = None
    columns: str | list[str] | None = None
    label: str | None = None
    count: str | None = None
    item: str | None = None
    decimal: str | None = None
    reference: str | dict[str, Any] | None = None
    sep: str | None = None
    sheet: str | int | None = None
    header: int | None = None
    where: str | list[str] | dict[str, Any] | None = None
    exclude: str | int | list[str | int] | None = None
    include: str | int | list[str | int] | None = None
    drop_rows: str | int | list[str | int] | None = None
    keep_rows: str | int | list[str | int] | None = None
    exact_labels: bool | None = None
    add_up: bool | None = None


class RulesTable(Struct, forbid_unknown_fields=True):
    threat: str | None = None
    ties: str | None = None
    tolerance: float | None = None
    list_size: int | None = None
    eta: float | None = None
    box: bool | None = None
    radius: float | None = None
    keep: int | list[int] | None = None
    budgets: int | float | list[int | float] | None = None
    survival: str | None = None
    values: str | None = None
    bounds: dict[str, Any] | None = None
    frozen: str | list[str | int] | None = None
    target: str | int | None = None
    promote: str | int | None = None


class Scenario(Struct, forbid_unknown_fields=True):
    data: list[Data]
    format: int = FORMAT
    seed: int = 0
    trials: int = 1
    transfer: bool = False
    rules: RulesTable = None  # type: ignore[assignment]
    defenders: list[dict[str, Any]] = []
    adversaries: list[dict[str, Any]] = []
    sweep: dict[str, Any] = {}

    def __post_init__(self) -> None:
        self.rules = self.rules or RulesTable()


def bundled() -> dict[str, Path]:
    folder = Path(str(resources.files("advgame.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(source: str | Path) -> Path:
    """A scenario's path, or else the bundled scenario of that name."""
    path, name = Path(source), str(source).casefold().removesuffix(".toml").replace("_", "-")
    try:
        if str(source) == "-" or (path.exists() and not path.is_dir()):
            return path
    except (OSError, ValueError):
        raise InputError("the scenario's path is not a valid one; check it") from None
    if name in bundled():
        return bundled()[name]
    raise missing(path, bundled())


def read(path: Path) -> dict[str, Any]:
    text = read_text(path).lstrip("\ufeff")
    with located(path):
        # The parser's time and memory grow faster than the depth of a dotted key, so refuse those first.
        key = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
        if re.search(rf"(?m)(?:^[ \t]*+\[*+|[{{,])[ \t]*+(?:{key}[ \t]*+\.[ \t]*+){{{4 * limits.NESTING}}}", text):
            raise too_deep()
        try:
            return tomllib.loads(re.sub("\r\n?", "\n", text))
        except RecursionError:
            raise too_deep() from None
        except ValueError as error:
            raise InputError(f"it is not valid TOML: {str(error)[:200]}; {_cure(text, str(error), path)}") from None


def _cure(text: str, error: str, path: Path) -> str:
    at = re.search(r"line (\d+)", error)
    lines = text.splitlines()
    line = lines[min(int(at[1]), len(lines)) - 1] if at and lines else ""
    if path.suffix.lower() in (".csv", ".tsv"):
        return "for a table, use `advgame break`"
    if re.search(r"[^\S \t]", line):
        return "that line holds a special space, as web pages leave; retype its spaces"
    if re.search("[“”‘’]", line):
        return "replace the curly quotation marks with straight ones"
    if "\\" in line:
        return "write a path with forward slashes, or in single quotation marks"
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "write true and false in lower case"
    if re.search(r"=\s*[A-Za-z]", line):
        return "put quotation marks around text"
    if re.search(r"=\s*\d+,\d", line):
        return "write decimals with a point, and lists in square brackets"
    return "correct that line"


def parse(document: dict[str, Any]) -> Scenario:
    """Check a scenario's keys and types. Keys may be in any letter case, with - for _."""
    require_shallow(document)
    document = _lowered(_builtin(document))
    require_format(document.get("format", FORMAT))
    several = isinstance(document.get("data"), list)
    for key in ("data", "defenders", "adversaries"):
        if key in document:  # one table, or a bare name, stands for a list of one
            entries = document[key] if isinstance(document[key], list) else [document[key]]
            document[key] = [{"use": e} if isinstance(e, str) and key != "data" else _lowered(e) for e in entries]
    document["rules"] = _lowered(document.get("rules", {}))
    try:
        scenario = convert(document, Scenario)
    except InputError as error:
        raise (error if several else InputError(str(error).replace("data[0]", "data", 1))) from None
    if not scenario.data:
        raise InputError("data is empty; add a [data] table")
    return scenario


def _builtin(value: Any) -> Any:
    """A caller's dict may hold NumPy's numbers and arrays, a Series of counts, tuples, ranges and paths."""
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    elif hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _builtin(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [item if type(item) in (int, float, str) else _builtin(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _lowered(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    # A lone capital may be a parameter's real name, as in C or K.
    lowered = {key.lower().replace("-", "_") if len(key) > 1 else key: value for key, value in table.items()}
    if len(lowered) < len(table):
        raise InputError("a key is given twice, in different spellings; keep one")
    return lowered
