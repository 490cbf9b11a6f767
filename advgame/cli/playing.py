"""What `run` and `break` do."""

import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from json import dumps
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..players.registry import Registry
from ..players.specs import PIPELINE, Spec
from ..running import publish
from ..support.documents import FORMAT
from ..support.errors import InputError, quoted, whole
from ..support.words import count, plain
from ..tournament import summary
from ..tournament import text as tabulated
from ..tournament.result import Result, json_pieces
from ..tournament.runner import Options, plan, play_plan


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def parse_player(text: str) -> Spec:
    """`NAME key=value ...`, or several joined by | into a pipeline."""
    steps = []
    for step in text.split("|"):
        name, *parts = re.split(r"[\s,]+([\w-]+)\s*=\s*", step.strip())
        steps.append({"use": name, **{key: _value(value) for key, value in zip(parts[::2], parts[1::2])}})
        if re.search(r"[\s(=]", name):
            raise InputError(
                f"cannot read {quoted(step.strip())}; write parameters after the name, as in 'rrem eta=0.1'"
            )
    return steps[0] if len(steps) == 1 else {"use": PIPELINE, "steps": steps}


def _value(text: str) -> Any:
    if text == "None":
        return None
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except (ValueError, RecursionError):
        return float(text) if re.fullmatch(r"-?(\.\d+|\d+\.)", text) else text


@contextmanager
def _progress(total: int) -> Iterator[Callable[[bool], None]]:
    stored = 0
    console = Console(stderr=True)
    if console.is_terminal:
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

        bar = Progress(
            SpinnerColumn(),
            "matches",
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
        )
        task = bar.add_task("", total=total)
        bar.start()

    def advance(from_store: bool) -> None:
        nonlocal stored
        stored += from_store
        if console.is_terminal:
            bar.advance(task)

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()
    if stored:
        say(f"reused {stored:,} stored of {total:,} matches, and played {total - stored:,}")


@dataclass(frozen=True)
class Request:
    """The flags that `run` and `break` share."""

    rules: dict[str, Any]
    top: dict[str, Any]  # the scenario's own keys
    registry: Registry
    options: Options
    require: int | None
    dry_run: bool
    json: bool


def play(source: str | dict[str, Any], request: Request) -> int:
    require, dry_run, json, out = request.require, request.dry_run, request.json, request.options.out
    if require is not None:
        whole("--require", require)
    with redirect_stdout(sys.stderr):  # whatever a strategy prints
        checked = plan(source, request.registry, request.rules, **request.top)
        for note in dict.fromkeys(f"{s.board}: {note}" for s in checked.settings for note in s.source.notes):
            say(note)
        if not dry_run:
            with _progress(checked.matches) as advance:
                result = play_plan(checked, request.options, publish, advance)
    if dry_run:
        totals = {
            "format": FORMAT,
            "matches": checked.matches,
            "settings": len(checked.settings),
            "trials": checked.trials,
        }
        matches = f"{checked.matches:,} match{'es' * (checked.matches != 1)}"
        words = f"{matches}, in {count(len(checked.settings), 'setting')} and {count(checked.trials, 'trial')}"
        print(dumps(totals) if json else words)
        return 0
    if json:
        sys.stdout.buffer.writelines(json_pieces(result))
    else:
        _show(result)
    sys.stdout.flush()
    for line in tabulated.cautions(result):
        say(f"warning: {line}")
    if out:
        say(f"wrote the results and witnesses to {out}; open {out / 'report.html'}")
    below = [
        row
        for row in result.rounds
        if require and row.budget < require and row.survivors < result.settings[row.setting].keep[0]
    ]
    if below:
        row = min(below, key=lambda row: row.budget)
        say(f"--require {require} fails: {row.adversary} breaks {row.defender} with {count(row.budget, 'point')}")
    return int(bool(below or result.failures))


def _show(result: Result) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 1000)
    for table in tabulated.main_tables(result):
        grid = Table(box=None, pad_edge=False, header_style="bold")
        for name in table.header:
            words = name in ("setting", "defender", "adversary", "attack")
            grid.add_column(name, justify="left" if words else "right", overflow="fold")
        for row in table.rows:
            grid.add_row(*map(Text, row))
        with console.capture() as captured:
            console.print(grid)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()))
        if table.left_out:
            print(f"... and {table.left_out:,} more rows; --json or --out gives them all")
        print()
    if len(result.settings) > 1:
        print(plain(result.answer))
        return
    for line in summary.sentences(result, 0):
        print(plain(line))
