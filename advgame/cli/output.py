"""What the commands print. A user's text is never markup or a control character."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..pages.text_table import TextTable
from ..support.words import count, isolated, plain

_PIPE_WIDTH = 1000  # so that a row in a file is never folded


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def print_table(table: TextTable) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for name, holds_figures in zip(table.header, table.holds_figures):
        grid.add_column(Text(plain(name)), justify="right" if holds_figures else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(isolated(cell)) for cell in row))
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if table.left_out:
        print(f"... and {table.left_out:,} more rows; --json or --out gives them all")
    print()


class Claim(NamedTuple):
    """What one search showed, for `--require`."""

    who: str
    budget: int | None
    lower_bound: int | None
    finished: bool
    tried_the_cheap: bool = True
    instability: str | None = None


def passes(claims: Iterable[Claim], required: int, by_proof: bool, unit: str = "point") -> bool:
    """Say whether nothing breaks below the required budget, and how well that is known."""
    claims = list(claims)
    broken = sorted((c.budget, c.who) for c in claims if c.budget is not None and c.budget < required)
    unproved = [c for c in claims if (c.lower_bound or 0) < required]
    finished = bool(claims) and all(c.finished for c in claims)
    unstable = [c.instability for c in claims if c.instability]
    untried = any(not c.tried_the_cheap for c in unproved)
    if unstable:
        verdict = f"fails: {unstable[0]}"
    elif broken:
        verdict = f"fails: {broken[0][1]} with {count(broken[0][0], unit)}"
    elif not finished:
        verdict = "fails: a search failed or was cut short, so it shows nothing"
    elif not unproved:
        verdict = "passes by proof: no smaller budget can break it" + ", if the columns keep their types" * (
            unit == "row"
        )
    elif untried:
        verdict = "fails: the effort ran out before the cheap attacks were all tried; raise --effort"
    elif by_proof:
        proved = unproved[0].lower_bound
        verdict = (
            f"fails: no break was found, but {f'only {proved:,}' if proved else 'nothing'} is proved, "
            "and --proof was given"
        )
    else:
        verdict = "passes only because no cheaper break was found; that is not proved"
    say(f"--require {required} {verdict}")
    return finished and not (broken or unstable or untried or (by_proof and unproved))
