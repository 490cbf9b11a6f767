"""The lesson as pages of text."""

import textwrap
from collections.abc import Iterator, Sequence

from ..players.adapting import DefenderLike
from ..players.specs import label_of
from ..support.words import count, figure, plain
from .facts import NOT_CLAIMED, Lesson

_WIDTH = 50


def _page(*parts: str) -> str:
    """A title, then paragraphs. A drawing, which is indented, is left as it is."""
    return "\n\n".join(part if part.startswith(" ") else textwrap.fill(part, 78) for part in parts)


def _drawn(counts: Sequence[int], before: Sequence[int], true: Sequence[int], tallest: int) -> str:
    def length(points: int) -> int:
        return points if tallest <= _WIDTH else -(-points * _WIDTH // tallest)

    lines = []
    for bar, (now, was) in enumerate(zip(counts, before)):
        if now or was:
            kept = length(min(now, was))
            marks = "#" * kept + ("+" if now > was else ".") * (length(max(now, was)) - kept)
            change = f" ({now - was:+,})" if now != was else ""
            lines.append(f"  bar {bar + 1:<2}{'*' if bar in true else ' '} {marks} {now:,}{change}")
    return "\n".join(lines)


def steps(lesson: Lesson, defender: DefenderLike) -> Iterator[str]:
    k, name, twins = lesson.clusters, plain(label_of(defender)), lesson.twins(defender)
    attack, (first, second) = lesson.cheapest()[0], twins.worlds
    tallest = max(*lesson.counts, *attack.counts)
    yield _page(
        "1. The game",
        f"Here are {count(lesson.board.total, 'point')} in K = {count(k, 'true cluster')}, marked *. An adversary "
        f"moves some of the points. A defender sees only the result, and lists {count(k, 'bar')}. It wants to "
        "keep all of the clusters: L = K.",
        _drawn(lesson.counts, lesson.counts, lesson.true, tallest),
        "The natural defender is top-K, which lists the tallest bars. Ties go to the adversary.",
    )
    how = (
        "half the gap from the smallest cluster to the best runner-up"
        if lesson.runners_up
        else "half the smallest cluster"
    )
    yield _page(
        "2. The attack",
        f"Move {count(lesson.limit, 'point')}: {how}, rounded up. Each cuts the cluster (.) and raises a rival (+).",
        _drawn(attack.counts, lesson.counts, lesson.true, tallest),
        f"The rival has caught up, and top-K keeps only {k - attack.lost} of {k}. Could a cleverer defender do better?",
    )
    yield _page(
        "3. Two worlds",
        "World A is ours. In world B, the smallest cluster is at another bar.",
        "World A, clean:",
        _drawn(first.counts, first.counts, first.true, tallest),
        "World B, clean:",
        _drawn(second.counts, second.counts, second.true, tallest),
    )
    yield _page(
        "4. One data set",
        f"World A, after the adversary moves {count(first.moved, 'point')}:",
        _drawn(twins.shown, first.counts, first.true, tallest),
        f"World B, after the adversary moves {count(second.moved, 'point')}:",
        _drawn(twins.shown, second.counts, second.true, tallest),
        f"The counts are the same, so any defender gives the same answer in both. The two worlds have {k + 1} true "
        f"places between them, and a list of {k} cannot hold them all.",
    )
    results = [
        f"  In world {letter} it keeps {world.survivors} of {k}{': it fails' if world.survivors < k else ''}."
        for letter, world in zip("AB", twins.worlds)
    ]
    below = (
        f" Top-K survives every move of {figure(lesson.limit - 1)} or fewer, so it is optimal."
        if lesson.limit > 1
        else ""
    )
    yield _page(
        f"5. The proof, run against {name}",
        f"{name} saw that data once, and listed {twins.listed}.",
        "\n".join(results),
        f"No defender can promise all of the clusters at a budget of {figure(twins.budget)}.{below}",
    )
    yield _page(
        "6. Ways out",
        "Accept fewer clusters. The points that it takes to leave top-K fewer than L:",
        "\n".join(f"  L = {keep:<3} {price:,}" for keep, price in lesson.price_of_keep()),
        "Or list more bars. The points that it takes to push a cluster off a list of R:",
        "\n".join(f"  R = {size:<3} {price:,}" for size, price in lesson.price_of_list()),
        "To see both for clusters with spread: advgame run ways-out --out ways-out",
    )
    yield _page(
        "7. What the argument does not claim", *NOT_CLAIMED, "For a page to play: advgame teach --html lesson.html"
    )
