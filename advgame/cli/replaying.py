"""What `replay` does."""

import sys
from contextlib import redirect_stdout
from json import dumps
from pathlib import Path

from ..search.replaying import replay
from ..search.witness import Witness
from ..support.documents import FORMAT
from ..support.errors import InputError, located
from ..support.files import write_bytes
from ..support.words import plain


def show_replay(
    path: Path, csv: Path | None, plot: Path | None, json: bool, plugins: list[Path], allow: list[str]
) -> int:
    kind = plot.suffix.lower()[1:] if plot else "png"
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{plot}: a plot's name must end in .png, .svg or .pdf")
    witness = Witness.load(path)
    for target in (csv, plot):
        if target and target.exists() and path.exists() and target.samefile(path):
            raise InputError(f"{target}: that is the witness itself; choose another name")
    with redirect_stdout(sys.stderr), located(path):
        outcome = replay(witness, plugins=plugins, allow=allow)
    played, board, rows = outcome.round, witness.board, witness.move.rows
    if played is not None and csv:
        witness.to_csv(csv)
    if played is not None and plot:
        from ..report.moves import before_and_after
        from ..report.style import render

        write_bytes(plot, render(before_and_after(witness, played.centres), kind))
    lost = [] if played is None else played.lost
    changed = (
        []
        if played is None or rows is None or board.row_numbers is None
        else sorted(set(board.row_numbers[rows].tolist()))
    )
    if json:
        figures = {"budget": witness.budget, "keep": witness.keep, "survivors": played and played.survivors}
        print(
            dumps(
                {
                    "format": FORMAT,
                    "holds": outcome.holds,
                    "reason": outcome.reason,
                    **figures,
                    "lost": lost,
                    "rows": changed,
                }
            )
        )
    else:
        print(plain(f"The witness {'holds' if outcome else 'does not hold'}: {outcome.reason}."))
        for title, items in (("Lost", lost), ("Rows changed", changed)):
            if items:
                print(plain(f"{title}: {', '.join(map(str, items[:30]))}{', ...' * (len(items) > 30)}"))
    return int(not outcome)
