"""Playing one round, and finding a breaking budget."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np

from ..game.adversary import Adversary, Searcher
from ..game.board import Board
from ..game.fresh_seeds import FRESH_SEEDS
from ..game.game import Game
from ..game.goal import Goal, Listing, Target
from ..game.round import Round
from ..game.rules import RULES_DOC, RuleKeywords, rules_from, stored_rules
from ..players.adapting import AdversaryLike, DefenderLike, as_adversary, new_game
from ..players.specs import describe, label_of
from ..support import limits
from ..support.docstrings import documented
from ..support.errors import IllegalMove, InputError, StrategyError, explained, whole
from .budgets import search_budgets
from .evidence import Evidence, evidence_for, proof_for
from .progress import shown
from .shuffle import Shuffle, shuffle_of
from .verdict import Verdict
from .witness import Setup, Witness

MOST_NAMED = 20  # lost clusters in a sentence or a row of results; the witness gives them all
_PLAYERS_DOC = """
board : Board
defender : Defender, scikit-learn clusterer or str
    An instance, or a registered name such as "rrem".
adversary : Adversary or str
    An instance, or a registered name such as "auto".
"""
_KEYWORDS_DOC = """
keep : int, optional
    The adversary wins if fewer than this many clusters survive; by default K.
seed : int, default 0
    For a defender that has no seed of its own.
"""


@dataclass(frozen=True)
class Break:
    """A breaking budget, with its evidence. `print` gives it in words.

    Attributes
    ----------
    budget : int or None
        The cheapest break: 0 if the defender fails on clean data, None if none was found.
    exact : bool
        Whether the budget is proved minimal. If not, it is an upper bound.
    limit : int
        Top-K's exact budget on the same cluster sizes.
    keep : int
        The break leaves fewer than this many clusters.
    attack : str or None
        The attack that won.
    rate : float or None
        The share of fresh defender seeds on which it holds.
    warnings : tuple of str
        What makes the figure unreliable.
    summary : str
        The answer in a sentence.
    round : Round or None
    witness : Witness or None
        What anyone needs to replay it.
    lower_bound : int or None
        No smaller budget can break it, whatever the move. None where nothing is proved.
    cut_short : bool
        Whether time ran out, or Ctrl-C ended the search. The budget is then only the best so far.
    shuffle : object or None
        On counts: who `leaves` the list and who `enters`, the `transfers` of votes, and whether it is `on_tie`.

    Examples
    --------
    >>> found = advgame.breaking_budget(advgame.Board.from_counts({"oak": 50, "ash": 30}), "top-k")
    >>> found.budget, found.exact, found.lost
    (15, True, ['ash'])
    """

    budget: int | None
    exact: bool
    limit: int
    keep: int
    attack: str | None
    rate: float | None
    warnings: tuple[str, ...]
    summary: str
    round: Round | None = field(repr=False)
    witness: Witness | None = field(repr=False)
    lower_bound: int | None = field(default=None, kw_only=True)
    cut_short: bool = field(default=False, kw_only=True)
    shuffle: Shuffle | None = field(default=None, kw_only=True)

    @property
    def share(self) -> float | None:
        """The budget over the limit."""
        return self.budget / self.limit if self.budget is not None and self.limit else None

    @property
    def lost(self) -> list[str]:
        """The names of the clusters that the break cost."""
        return [] if self.round is None else self.round.lost

    def __str__(self) -> str:
        names = [str(self.shuffle)] if self.shuffle else []
        return "\n".join([self.summary, *names, *(f"Warning: {warning}" for warning in self.warnings)])


@documented(players=_PLAYERS_DOC, keywords=_KEYWORDS_DOC, rules=RULES_DOC)
def play(
    board: Board,
    defender: DefenderLike,
    adversary: AdversaryLike,
    budget: int,
    *,
    seed: int = 0,
    keep: int | None = None,
    **rules: Unpack[RuleKeywords],
) -> Round:
    """Play one round at a fixed budget.

    Parameters
    ----------
    {players}
    budget : int
        The most points that the adversary may change.
    {keywords}
    {rules}

    Returns
    -------
    Round

    Examples
    --------
    >>> advgame.play(advgame.Board.from_counts([50, 30, 20]), "top-k", "histogram-cut", budget=26).survivors
    1
    """
    if keep is None and isinstance(board, Board) and board.clusters > limits.KEEPS:
        keep = board.clusters
    attacker = as_adversary(adversary)
    game = new_game(board, defender, attacker, rules_from(rules), seed, keep=keep)
    return play_round(game, attacker, whole("budget", budget))


@documented(players=_PLAYERS_DOC, keywords=_KEYWORDS_DOC, rules=RULES_DOC)
def breaking_budget(
    board: Board,
    defender: DefenderLike,
    adversary: AdversaryLike = "auto",
    *,
    keep: int | None = None,
    seed: int = 0,
    **rules: Unpack[RuleKeywords],
) -> Break:
    """Search for the smallest budget that breaks a defender.

    A terminal or a notebook shows its progress. Ctrl-C ends it, and gives the best break so far.

    Parameters
    ----------
    {players}
    {keywords}
    {rules}

    Returns
    -------
    Break

    Examples
    --------
    >>> print(advgame.breaking_budget(advgame.Board.from_counts([50, 30, 20]), "top-k", threat="add").summary)
    20 added points, 20% of the data, cost top-k one of its 3 clusters; no smaller budget can.
    """
    attacker = as_adversary(adversary)
    if keep is None:
        keep = board.clusters if isinstance(board, Board) else 1
    game = new_game(board, defender, attacker, rules_from(rules), seed, keep=whole("keep", keep, 1))
    with shown(game):
        search(game, attacker)
        return conclude(game, game.goals[0], label_of(game.defender), label_of(attacker))


@contextmanager
def _blaming(adversary: Adversary) -> Iterator[None]:
    try:
        yield
    except IllegalMove as error:
        raise IllegalMove(f"the referee rejected {label_of(adversary)}'s move: {error}") from None
    except (StrategyError, InputError):
        raise
    except (Exception, SystemExit) as error:
        raise StrategyError(f"the adversary {label_of(adversary)} failed: {explained(error)}") from error


def play_round(game: Game, adversary: Adversary, budget: int) -> Round:
    with _blaming(adversary):
        return game.play(adversary.attack(game, budget), budget) if budget else game.clean


INTERRUPTED = "it was interrupted"


def search(game: Game, adversary: Adversary) -> object:
    """Let the adversary look for breaks, and give what it returns. The game keeps the cheapest, even after Ctrl-C."""
    with _blaming(adversary):
        if all(goal.met(game.clean) for goal in game.goals):
            return None
        try:
            if isinstance(adversary, Searcher):
                return adversary.search(game)
            search_budgets(game, adversary)
        except KeyboardInterrupt:
            game.meter.cut_short = INTERRUPTED
    return None


def witness_of(game: Game, played: Round, goal: Goal, defender: str, adversary: str) -> Witness:
    rules = replace(game.rules, target=goal.name) if isinstance(goal, Target) else game.rules
    setup = Setup(game.board, rules, describe(game.defender), game.seed, defender, adversary)
    return setup.witness(played, played.move, goal.keep)


def last_checks(game: Game, goal: Goal) -> Evidence:
    """Try the best break on fresh seeds. Ctrl-C during that loses it no more than during the search."""
    try:
        return evidence_for(game, goal)
    except KeyboardInterrupt:
        game.meter.cut_short = INTERRUPTED
        return evidence_for(game, goal)


def conclude(game: Game, goal: Goal, defender: str, adversary: str, found: Evidence | None = None) -> Break:
    """Report the game's cheapest break, with what makes the figure unreliable."""
    found = found or last_checks(game, goal)
    played, limit, board = found.best, game.limit(goal), game.board
    budget = None if played is None else played.budget
    proved, unproved = found.proof or proof_for(game, goal)
    solved = game.solved and (budget == limit or game.exact.price(goal) is None)
    exact = solved or (proved is not None and budget == proved)
    lower_bound = budget if exact else proved
    stopped = None if exact else game.meter.cut_short
    witness = None if played is None else witness_of(game, played, goal, defender, adversary)
    fallen = np.flatnonzero(~played.alive) if played else ()
    verdict = Verdict(
        defender=defender,
        budget=budget,
        exact=exact,
        keep=goal.keep,
        clusters=board.clusters,
        points=board.total,
        rules=stored_rules(witness.rules if witness else game.rules),
        fallen=len(fallen),
        lost=[board.name(int(k)) for k in fallen[:MOST_NAMED]],
        lower_bound=lower_bound,
        cut_short=bool(stopped),
        only_by_luck=found.lucky is not None,
        unit=game.judge.unit,
        nothing_cheaper=found.nothing_cheaper,
    )
    return Break(
        budget=budget,
        exact=exact,
        limit=limit,
        keep=goal.keep,
        attack=witness.attack if witness and budget else None,
        rate=found.rate,
        warnings=tuple(_warnings(found, goal, exact, stopped, unproved, game.judge.player)),
        summary=str(verdict),
        round=played,
        witness=witness,
        lower_bound=lower_bound,
        cut_short=bool(stopped),
        shuffle=shuffle_of(game, played) if played else None,
    )


def _warnings(
    found: Evidence, goal: Goal, exact: bool, stopped: str | None, unproved: str | None, player: str
) -> Iterator[str]:
    played = found.best
    if unproved:
        yield f"no lower bound is proved: {unproved}"
    if stopped:
        yield f"the search was cut short, since {stopped}"
    if played is None:
        if not exact:
            yield "no break was found, which does not show that none exists"
    elif played.budget == 0:
        if not isinstance(goal, Listing):
            yield f"the {player} fails on clean data, so no attack was needed"
    elif played.crash:
        yield f"the move crashed the {player} ({played.crash})"
    if found.untried:
        yield f"the break was not tried on fresh seeds of the {player}, for want of effort or time"
    elif found.rate is not None and found.rate < 1:
        yield f"the break holds on {found.rate * FRESH_SEEDS:.0f} of {FRESH_SEEDS} fresh seeds of the {player}"
