"""Running an audit's searches: the headline, and one for each column of the profile."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..game.game import Game
from ..game.goal import Goal
from ..game.move import Move
from ..game.round import Round
from ..players.adapting import check_compatible
from ..players.registry import Registry
from ..search.breaks import INTERRUPTED, Break, conclude, last_checks, search, witness_of
from ..search.evidence import Evidence, cut_short, why_cut_short
from ..search.progress import shown
from ..search.witness import Witness
from ..support.errors import IllegalMove
from .subject import Subject


@dataclass(frozen=True)
class Effort:
    fits: int
    seconds: float | None = None
    workers: int = 1


def attack(game: Game, effort: Effort, title: str, known: Iterable[Round] = ()) -> list[Evidence]:
    """Let `auto` search, starting from the `known` breaks that are legal here. Gives the evidence for each goal."""
    adversary = Registry().build("adversary", {"use": "auto", "effort": effort.fits, "seconds": effort.seconds})
    check_compatible(adversary, game)
    with shown(game, title):
        try:
            for played in known:
                try_known(game, played)
        except KeyboardInterrupt:
            cut_short(game, INTERRUPTED)
        if not why_cut_short(game):
            search(game, adversary)
        return [last_checks(game, goal) for goal in game.goals]


def try_known(game: Game, played: Round) -> None:
    try:
        game.wins(game.play(played.move, attack=played.attack), game.goals[0])
    except IllegalMove:  # it was found under other rules
        return


def concluded(subject: Subject, game: Game, goal: Goal, evidence: Evidence) -> Break:
    found = conclude(game, goal, subject.name, "auto", evidence)
    return replace(found, witness=witness(subject, game, found.round, goal))


def witness(subject: Subject, game: Game, played: Round | None, goal: Goal) -> Witness | None:
    if played is None:
        return None
    made = witness_of(game, played, goal, subject.name, "auto")
    return replace(made, defender=subject.spec) if subject.spec else made


def reseeding_rate(game: Game) -> float | None:
    """The share of fresh seeds on which the clean table already meets the goal."""
    return game.rate(game.play(Move()), game.goals[0])
