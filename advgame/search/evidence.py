"""What a game can show once its search has ended."""

from dataclasses import dataclass

from ..game.game import Game
from ..game.goal import Goal
from ..game.round import Round
from .multi_seed import ConfirmedRecords


@dataclass
class Evidence:
    best: Round | None
    rate: float | None = None
    untried: bool = False  # no effort or time was left for fresh seeds
    lucky: Round | None = None  # in an audit: a cheaper break that did not hold on them
    lucky_rate: float | None = None
    crash: Round | None = None  # in an audit: the cheapest
    nothing_cheaper: bool = False  # in an audit: the best move takes a whole cluster
    proof: tuple[int | None, str | None] | None = None  # as `proof_for` gives it, if it was found elsewhere


def evidence_for(game: Game, goal: Goal) -> Evidence:
    """The best break, tried on fresh seeds with what is left of the search's effort."""
    meter = game.meter
    if meter.cut_short:
        return evidence_so_far(game, goal)
    _check_the_cheapest_claim(game, goal)
    found = evidence_so_far(game, goal)
    with meter.allowing(meter.cap.last_fit - meter.fits, None):
        if found.best and found.best.budget:
            found.rate, found.untried = game.rate(found.best, goal), False
        while found.lucky:  # the search gives up on a break early, which may have been unfair
            found.lucky_rate = game.rate(found.lucky, goal)
            if not game.wins(found.lucky, goal):
                break
            found.best, found.rate, found.untried = found.lucky, found.lucky_rate, False
            found.lucky = found.lucky_rate = None
    return found


def _check_the_cheapest_claim(game: Game, goal: Goal) -> None:
    """It may be reported as a lucky break, which a stand-in's word is not enough for."""
    records, best = game.records, game.best(goal)
    if isinstance(records, ConfirmedRecords):
        for played in records.claims(goal):
            if (best and played.budget >= best.budget) or records.meets(records.checked(played), goal):
                return


def evidence_so_far(game: Game, goal: Goal) -> Evidence:
    """What is known without another fit."""
    best = game.best(goal)
    if not isinstance(game.records, ConfirmedRecords):
        return Evidence(best, untried=bool(best and best.budget and game.fresh_seeds.matter))
    claims = [played for played in game.records.claims(goal) if not played.screened]
    cheaper = [played for played in claims if best is None or played.budget < best.budget]
    lucky = next((played for played in cheaper if not played.crash), None)
    return Evidence(best, lucky=lucky, crash=next((played for played in claims if played.crash), None))


def proof_for(game: Game, goal: Goal) -> tuple[int | None, str | None]:
    """The proved lower bound; or, of a defender that might have had one, why it has none."""
    certifier = game.certifier
    if goal.met(game.clean) or certifier.certificate is None:
        return None, None
    bound = certifier.lower_bound(goal)
    return bound, None if bound else certifier.certificate.reason
