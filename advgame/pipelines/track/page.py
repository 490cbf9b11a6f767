"""The record of every period in words and on a page, for a manager. All of it comes from the document."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ...pages.page import Answers, Block, Chart, Code, Folded, Heading, Page, Warnings
from ...pages.style import GREY, MOVED, line_look, short
from ...pages.text_table import MOST_ROWS, TextTable
from ...support.words import as_number, count, isolated, listing, quote
from .document import Descent, PeriodRecord, TrackDocument

if TYPE_CHECKING:
    from ...pages.sheet import Sheet

_MOST_TOLD = 3  # alarms, and events, at the top of the page; its tables have them all
_MOST_NAMED = 15  # segments in the chart's legend
_EVENTS = {
    "continued": "Segment {0} continues.",
    "split": "Segment {1} split off from segment {0}.",
    "merged": "Segment {0} merged into segment {1}.",
    "new": "Segment {1} is new.",
    "vanished": "Segment {0} has ended.",
}
_MEANINGS = {
    "segment": "its number, which no other segment has had or will have.",
    "rows": "how many rows.",
    "status": "“steady” is as expected. “changed” means that its rows lie elsewhere than they did. “vanished” means "
    "that few rows lie where it was, though it still gets the far rows that are nearest to it. “new” means "
    "that it began in this period.",
    "when last trusted": "the columns in which it then differed most from the other rows.",
    "period": "its name.",
    "what happened": "“trusted” is a table that set the segments. “steady” raised no alarm. After an “alarm” the "
    "segments stayed as they were. In a “renewed” period they were fitted afresh.",
    "proved": "no fewer bad rows in that table can break up a segment in its refit.",
    "alarm": "what did not match the trusted table. A segment's radius held nine tenths of its trusted rows, and its "
    "core the nearest half.",
    "then": "whether the segments were renewed in that period.",
    "what became of what": "a segment continues if most of its rows stay together, and are most of the new segment. "
    "Its rows are those that the old model gave it in this period, apart from any new group.",
    "row": "its key, or else its number in the table.",
    "distance": "from its segment's centre, in radii. Nine tenths of the trusted rows lie within one radius.",
}


def headline(document: TrackDocument) -> str:
    last, segments = document.periods[-1], count(len(document.segments), "segment")
    name = isolated(last.name, 60)
    if last.state == "alarm":
        return f"The data of {name} no longer match the {segments}. Someone must decide whether the change is real."
    if last.state == "renewed":
        kept = sum(link.event == "continued" for link in last.lineage)
        numbers = "keeps its number" if kept == 1 else "keep their numbers"
        return f"The segments were renewed in {name}: {kept} of the {segments} {numbers}."
    if last.state == "trusted":
        return f"The table of {name} is trusted, and sets the {segments}."
    return f"In {name}, the {segments} {'is' if len(document.segments) == 1 else 'are'} steady."


def safety(period: PeriodRecord) -> str:
    if period.lower_bound is None:
        reason = re.sub("^cluster", "segment", period.unproved or "")
        return f"Nothing is proved for {isolated(period.name, 60)}: {reason}."
    word = f", on your word that {listing(period.vouched_for)} treats each row alone" * bool(period.vouched_for)
    return (
        f"It is proved that breaking up a segment in this refit takes at least {count(period.lower_bound, 'bad row')}"
        f"{word}. Old bad rows count too, until they are removed."
    )


def next_step(document: TrackDocument) -> str:
    last = document.periods[-1]
    if last.state == "alarm":
        return (
            "Find out whether the table is wrong, as after a change of unit. If so, give the mended one --overwrite. "
            "If the change is real, renew the segments. Until then, do not rely on this period's labels."
        )
    if any(link.event != "continued" for link in last.lineage):
        return "Tell those who use the segments which numbers are new, and which have ended. Then add the next period."
    return "There is nothing to do until the next period's table is ready."


def _changes(document: TrackDocument) -> str:
    last = document.periods[-1]
    if last.alarms or last.lineage:
        events = [text for text, _ in _events(last.lineage) if not text.endswith("continues.")]
        return (
            " ".join(
                [
                    *last.alarms[:_MOST_TOLD],
                    *["Then, at the renewal:"] * bool(last.alarms and events),
                    *events[:_MOST_TOLD],
                ]
            )
            or "Every segment continues."
        )
    if len(document.periods) == 1:
        return "There is no earlier period to compare with."
    alarms = sum(bool(period.alarms) for period in document.periods)
    return f"This period raised no alarm. Of the {len(document.periods):,} periods so far, {alarms or 'none'} did."


def _events(lineage: list[Descent]) -> list[tuple[str, int | None]]:
    """Each in words, with its rows. A segment that was only split has ended too."""
    events = [(_EVENTS[link.event].format(link.earlier, link.later), link.rows) for link in lineage]
    only_split = {link.earlier for link in lineage} - {link.earlier for link in lineage if link.event != "split"}
    return [*events, *((_EVENTS["vanished"].format(number), None) for number in only_split)]


def _unlabelled(period: PeriodRecord) -> str:
    rows = count(period.unlabelled, "row")
    return f"{rows} got no segment, as noise or for a value that cannot be used." * bool(period.unlabelled)


def in_words(document: TrackDocument) -> list[str]:
    last = document.periods[-1]
    return [
        headline(document),
        *last.alarms,
        *(text for text, _ in _events(last.lineage)),
        _unlabelled(last),
        safety(last),
        next_step(document),
    ]


def segments_table(document: TrackDocument) -> TextTable:
    last, words = document.periods[-1], {segment.name: segment.description for segment in document.segments}
    rows = [
        [str(own.cluster), f"{own.rows:,}", own.status, words[str(own.cluster)]]
        for own in last.clusters
        if str(own.cluster) in words
    ]
    return TextTable(["segment", "rows", "status", "when last trusted"], rows, _MEANINGS)


def periods_table(periods: list[PeriodRecord]) -> TextTable:
    rows = [
        [isolated(own.name, 60), f"{own.rows:,}", own.state, f"{own.lower_bound:,}" if own.lower_bound else "nothing"]
        for own in periods[-MOST_ROWS:]
    ]
    header = ["period", "rows", "what happened", "proved"]
    return TextTable(header, rows, _MEANINGS, len(periods) - len(rows), "history.csv")


def draw_sizes(document: TrackDocument, sheet: "Sheet") -> None:
    periods, axes = document.periods, sheet.axes(3.6)
    sizes: dict[int, dict[int, int]] = {}
    for place, period in enumerate(periods):
        for own in period.clusters:
            if own.cluster >= 0 and (own.rows or period.state != "renewed"):
                sizes.setdefault(own.cluster, {})[place] = own.rows
    for i, (number, line) in enumerate(sorted(sizes.items())):
        label = f"segment {number}" if i >= len(sizes) - _MOST_NAMED else None
        look: Any = line_look(i, 1)
        axes.plot(list(line), list(line.values()), label=label, **look)
    for place, period in enumerate(periods):
        if period.alarms:
            axes.axvspan(place - 0.3, place + 0.3, color=MOVED, alpha=0.13, linewidth=0, label="alarm")
        if period.state == "renewed":
            axes.axvline(place, color=GREY, linestyle="--", zorder=0, label="renewal")
    ticks = range(0, len(periods), -(-len(periods) // (6 if sheet.narrow else 14)))
    names = [short(periods[place].name, 14) for place in ticks]
    slant: Any = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 8 * sheet.width else {}
    axes.set_xticks(ticks, names, **slant)
    axes.set(xlim=(-0.5, len(periods) - 0.5), ylim=(0, None), ylabel="rows")
    axes.locator_params("y", integer=True)
    sheet.legend()


def track_page(document: TrackDocument) -> Page:
    last = document.periods[-1]
    answers = {
        "What changed?": _changes(document),
        "How safe is it?": safety(last),
        "What should we do now?": next_step(document),
    }
    blocks: list[Block] = [Answers(answers), Warnings(last.warnings), *_after_an_alarm(document)]
    blocks += [Heading("The segments over time"), "A segment is a set of rows that the clustering puts together."]
    blocks += [Chart("segments", partial(draw_sizes, document), "Each segment's rows in each period")]
    blocks += [Heading(f"The segments in {isolated(last.name, 60)}", 3), segments_table(document)]
    blocks.append(_unlabelled(last))
    blocks += [*_alarms(document.periods), *_renewals(document.periods), *_farthest(document)]
    blocks += [Heading("What was done"), document.disclosure, Folded("Every period", [periods_table(document.periods)])]
    blocks.append(f"The clusterer is {quote(document.clusterer)}. It reads {listing(document.read_columns, 30)}.")
    blocks.append(
        "After a period with no alarm, each segment follows that part of its rows' movement which a few bad rows could "
        "not have caused. The proof is for one refit. Over many periods it holds only if the honest rows stay put."
    )
    return Page(f"advgame track: {count(len(document.periods), 'period')}", headline(document), blocks)


def _after_an_alarm(document: TrackDocument) -> Iterator[Block]:
    if document.explain or document.renew:
        yield Heading("After the alarm")
    if document.explain:
        yield "To look for its cause, run:"
        yield Code(document.explain)
    if document.renew:
        yield "If the change is real, run:"
        yield Code(document.renew)
        yield "If the table was wrong, give the mended one to advgame track with --overwrite."


def _alarms(periods: list[PeriodRecord]) -> Iterator[Block]:
    rows = [
        [isolated(period.name, 60), alarm, "renewed" if period.state == "renewed" else "not renewed"]
        for period in reversed(periods)
        for alarm in period.alarms
    ]
    yield Heading("Alarms")
    yield TextTable(["period", "alarm", "then"], rows[:MOST_ROWS], _MEANINGS, len(rows[MOST_ROWS:]), "track.json")
    yield "" if rows else "No period has raised one."


def _renewals(periods: list[PeriodRecord]) -> Iterator[Block]:
    for period in [period for period in reversed(periods) if period.lineage][:MOST_ROWS]:
        yield Heading(f"The renewal in {isolated(period.name, 60)}")
        yield TextTable(
            ["what became of what", "rows"],
            [[text, f"{rows:,}" if rows else ""] for text, rows in _events(period.lineage)],
            _MEANINGS,
        )


def _farthest(document: TrackDocument) -> Iterator[Block]:
    rows = [
        [
            isolated(own.row) + "".join(f"; {isolated(name)}: {isolated(cell)}" for name, cell in own.shown),
            "noise" if own.cluster < 0 else str(own.cluster),
            as_number(own.distance, 3),
        ]
        for own in document.farthest
    ]
    if rows:
        yield Heading(f"The rows that fit least in {isolated(document.periods[-1].name, 60)}")
        yield TextTable(["row", "segment", "distance"], rows, _MEANINGS)
