"""What `replay` does."""

import glob
import sys
from contextlib import redirect_stdout
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any

import msgspec

from ..search.replaying import Replay, replay
from ..search.witness import Witness
from ..support.documents import FORMAT
from ..support.errors import InputError, located
from ..support.files import refuse_input, write_bytes
from ..support.words import plain
from .given import Given
from .output import say

_MOST_LISTED = 30  # names or rows on one line; --json gives them all


def show_replays(given: Given) -> int:
    paths = [path for pattern in given["witness"] for path in _matching(pattern)]
    if len(paths) > 1 and given.those_set("csv", "plot", "json"):
        raise InputError(
            f"--csv, --plot and --json take one witness, and {len(paths)} were given; name one, such as {paths[0]}"
        )
    verdicts = [_show(path, given, len(paths) > 1) for path in paths]
    return int(not all(verdicts))


def _matching(pattern: Path) -> list[Path]:
    """Windows' shell leaves * to us."""
    if pattern.exists() or not glob.has_magic(str(pattern)):
        return [pattern]
    if found := sorted(glob.glob(str(pattern))):
        return [Path(name) for name in found]
    raise InputError(f"{pattern}: no file matches it; check the path")


def _show(path: Path, given: Given, named: bool) -> bool:
    csv, plot = given["csv"], given["plot"]
    kind = plot.suffix.lower()[1:] if plot else "png"
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{plot}: a plot's name must end in .png, .svg or .pdf")
    witness = Witness.load(path)
    for target in filter(None, (csv, plot)):
        refuse_input(target)
    with redirect_stdout(sys.stderr), located(path):
        outcome = replay(witness, plugins=given["plugins"] or (), allow=given["allow"] or ())
    if outcome.round is not None and csv:
        witness.to_csv(csv)
    if outcome.round is not None and plot:
        from ..pages.fonts import font_advice
        from ..pages.moves import before_and_after
        from ..pages.sheet import figure_of, render

        figure = figure_of(partial(before_and_after, witness, outcome.round.centres))
        write_bytes(plot, render(figure, kind))
        for advice in font_advice(figure):
            say(f"warning: {advice}")
    facts = _facts(witness, outcome)
    if given["json"]:
        print(dumps(facts, default=str))
        return outcome.holds
    verdict = f"The witness {'holds' if outcome else 'does not hold'}: {outcome.reason}."
    print(plain(f"{path}: {verdict}" if named else verdict))
    for title, items in (("Lost", facts["lost"]), ("Rows changed", facts["rows"])):
        if items:
            more = ", ..." if len(items) > _MOST_LISTED else ""
            print(plain(f"{title}: {', '.join(map(str, items[:_MOST_LISTED]))}{more}"))
    if outcome.shuffle:
        print(plain(outcome.shuffle))
    return outcome.holds


def _facts(witness: Witness, outcome: Replay) -> dict[str, Any]:
    played, numbers, rows = outcome.round, witness.board.row_numbers, witness.move.rows
    if witness.board.codec:
        numbers = witness.board.codec.index
    return {
        "format": FORMAT,
        "holds": outcome.holds,
        "reason": outcome.reason,
        "budget": witness.budget,
        "keep": witness.keep,
        "survivors": played and played.survivors,
        "lost": played.lost if played else [],
        "rows": [] if played is None or rows is None or numbers is None else sorted(set(numbers[rows].tolist())),
        "shuffle": msgspec.to_builtins(outcome.shuffle),
    }
