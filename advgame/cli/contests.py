"""What `margins` does."""

import msgspec

from ..margin.contests import margins_of_file
from ..pages.text_table import MOST_ROWS, frame_table
from ..scenario.schema import Data
from ..support.errors import whole
from ..support.words import plain
from .given import Given
from .output import print_table, say


def show_margins(given: Given) -> None:
    rules, seats = given.those_set("threat", "ties"), whole("--clusters", given["clusters"], 1)
    most_rows = None if given["out"] or given["json"] else MOST_ROWS
    table, document, closest = margins_of_file(Data(**given.table()), given["by"], seats, rules, most_rows)
    for note in document.notes:
        say(f"{document.data}: {note}")
    if out := given["out"]:
        from ..margin.folder import store  # Matplotlib is slow to load

        store(table, document, closest, out, given["overwrite"])
        say(f"wrote margins.csv, the closest's witness and the chart to {out}; open {out / 'report.html'}")
    if given["json"]:
        print(msgspec.json.encode(document).decode())
        return
    print_table(frame_table(table, {}, missing="impossible"))
    print(*map(plain, filter(None, [document.about, document.answer, document.move])), sep="\n")
