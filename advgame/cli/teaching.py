"""What `teach` does."""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

from ..lesson.facts import Lesson
from ..players.registry import Registry
from ..support.errors import InputError, located, quoted, whole
from .given import parse_player
from .output import say


def teach(
    counts: str,
    clusters: int | None,
    defender: str,
    html: Path | None,
    overwrite: bool,
    plugins: list[Path],
    allow: list[str],
) -> None:
    entries = re.split(r"[\s,;]+", counts.strip("[] ,;"))
    if re.search(r"[0-9](,?\s+|\s*;\s*)[0-9]", counts) and re.search(r"[0-9],[0-9]{3}\b", counts):
        raise InputError(
            f"--counts: in {quoted(counts)} a comma may mark thousands or part two counts; write them as in 12500,9300"
        )
    for entry in entries:
        if not re.fullmatch(r"[1-9][0-9]{0,15}", entry):
            raise InputError(f"--counts: {quoted(entry)} is not a whole number above 0; write them as in 50,30,20")
    if clusters is not None:
        whole("--clusters", clusters, 1, len(entries))
    registry = Registry.of(plugins, allow)
    with redirect_stdout(sys.stderr):
        with located("--counts"):
            lesson = Lesson([int(entry) for entry in entries], clusters)
        player = registry.build("defender", registry.sized(parse_player(defender), lesson.clusters))
        if html:
            from ..lesson.page import write_lesson

            write_lesson(lesson, player, html, overwrite)
            say(f"wrote {html}; open it in a browser")
            return
        from ..lesson.terminal import steps

        pages = list(steps(lesson, player))
    for number, page in enumerate(pages, 1):
        print(page, end="\n\n", flush=True)
        if number < len(pages) and sys.stdin.isatty() and sys.stdout.isatty():
            print("Press Enter to go on. ", end="", flush=True)
            sys.stdin.readline()
            print()
