"""Margins as a document, in the language of votes, contests and winners."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ..search.shuffle import Shuffle, Transfer, moves_in_words
from ..search.witness import Witness
from ..support.documents import FORMAT
from ..support.words import count, isolated, listing, percent, shortened

NEWCOMER = "a new candidate"
_MOST_NAMED = 10  # contests in the headline; the table has them all
VOTES_ARE = {"replace": "moved", "add": "added", "remove": "removed"}
_DOING = {"replace": "Moving", "add": "Adding", "remove": "Removing"}
_TIE_RULES = {
    "adversary": "A tie counts as a change of winner. With --ties defender, the challenger must come out ahead.",
    "defender": "A tie does not count as a change of winner: the challenger must come out ahead.",
}


class MarginsDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "margins"
    margins: list[dict[str, Any]]
    answer: str
    move: str = ""
    data: str = ""
    threat: str = "replace"
    ties: str = "adversary"
    notes: list[str] = []

    @property
    def by_item(self) -> bool:
        return "listed" in self.margins[0]

    @property
    def about(self) -> str:
        """What a margin is."""
        votes = f"the fewest votes that must be {VOTES_ARE[self.threat]}"
        what = "to make a winner (listed) lose, or another win" if self.by_item else "to change who wins that contest"
        return f"A margin is {votes} {what}. Each is exact. {_TIE_RULES[self.ties]}"


def in_votes(shuffle: Shuffle, names: Sequence[str] | None) -> Shuffle:
    """The game calls a rival that had no votes a decoy."""
    known = set(names or ())

    def named(name: Any) -> Any:
        return name if name is None or name in known else NEWCOMER

    transfers = tuple(Transfer(own.source, named(own.destination), own.count) for own in shuffle.transfers)
    return Shuffle(shuffle.leaves, tuple(map(named, shuffle.enters)), transfers, shuffle.on_tie)


def closest_in_words(witness: Witness, shuffle: Shuffle, contest: str | None = None, *tied: str) -> tuple[str, str]:
    """The answer, and the move. The witness is of `contest`, and the `tied` contests are just as close."""
    shuffle = in_votes(shuffle, witness.board.names)
    opening = "" if contest is None else f"The closest contest is {isolated(contest)}. "
    if contest is not None and tied:
        all_tied = listing([contest, *tied], _MOST_NAMED)
        opening = f"{len(tied) + 1:,} contests tie for closest: {all_tied}. Take {isolated(contest)}. "
    if not witness.budget:
        return f"{opening}It is a dead heat between {listing([*shuffle.leaves, *shuffle.enters])}.", ""
    votes = f"{count(witness.budget, 'vote')}, {percent(witness.budget, witness.board.total)} of them,"
    verb = "draws level with" if shuffle.on_tie and witness.rules.ties == "adversary" else "overtakes"
    names = shortened([*shuffle.leaves, *shuffle.enters], 60)
    leaves, enters = listing(names[: len(shuffle.leaves)]), listing(names[len(shuffle.leaves) :])
    change = f"{enters} {verb} {leaves}" if enters else f"{leaves} has no vote left"
    answer = f"{opening}{_DOING[witness.rules.threat]} {votes} changes who wins: {change}. No fewer can."
    return answer, f"The votes: {moves_in_words(shuffle.transfers)}."
