"""What the commands print. A user's text is never markup or a control character."""

import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..pages.text_table import TextTable
from ..support.documents import encoded_json
from ..support.words import isolated, plain

INTERRUPTED_STATUS = 130
_PIPE_WIDTH = 1000  # so that a row in a file is never folded


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def print_table(table: TextTable) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for name, holds_figures in zip(table.header, table.holds_figures):
        grid.add_column(Text(plain(name)), justify="right" if holds_figures else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(plain(cell) if "\u2068" in cell else isolated(cell)) for cell in row))
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if table.left_out:
        print(f"... and {table.left_out:,} more rows; --json or --out gives them all")
    print()


def print_lines(*lines: str) -> None:
    """Those that are not empty, and then an empty one."""
    print(*map(plain, filter(None, lines)), sep="\n", end="\n\n")


def print_json(document: object) -> None:
    print(encoded_json(document).decode())
