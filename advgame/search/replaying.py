"""Putting a witness's claims to the referee."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..game.board import Board, WideBoard
from ..game.fresh_seeds import FRESH_SEEDS
from ..game.game import Game
from ..game.goal import Goal, Listing, Target
from ..game.protocols import TakesTables
from ..game.round import Round
from ..game.rules import Rules, UnforgivingRules, UntouchedRules, stored_rules
from ..game.table_judge import PipelineJudge
from ..players.adapting import DefenderLike, as_defender, check_compatible
from ..players.registry import Registry
from ..players.specs import CONFIG, ROUTING, label_of, may_change
from ..support import words
from ..support.errors import StrategyError, located
from ..version import VERSION
from .shuffle import Shuffle, shuffle_of
from .witness import DamagedWitness, Witness

_SAME = 1e-4  # standard deviations; another machine's sums differ by far less
_FEWEST_WINS = 6  # of 21 refits; a move that wins half of all refits has fewer once in 75 times
_ROUNDING = 1e-9  # of a coordinate, for a column without spread


@dataclass(frozen=True)
class Replay:
    """Whether a witness holds, and why. It is true if it does.

    Attributes
    ----------
    holds : bool
    reason : str
    round : Round or None
        The replayed round, unless the move could not be played.
    shuffle : object or None
        On counts, as in `Break`.

    Examples
    --------
    >>> witness = advgame.breaking_budget(advgame.Board.from_counts([50, 30, 20]), "top-k").witness
    >>> advgame.replay(witness).reason
    'a move of 10 points leaves top-k 2 of 3 clusters'
    """

    holds: bool
    reason: str
    round: Round | None = field(default=None, repr=False)
    shuffle: Shuffle | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.holds


def replay(
    witness: Witness | str | Path,
    *,
    defender: DefenderLike | None = None,
    plugins: Iterable[str | Path] = (),
    allow: Iterable[str] = (),
) -> Replay:
    """Put a witness's move through the referee again.

    A witness runs no code but advgame's and scikit-learn's, unless you supply it.

    Parameters
    ----------
    witness : Witness or path
    defender : Defender or scikit-learn clusterer, optional
        Run this in place of the defender that the witness describes.
    plugins : iterable of path, optional
        Python files whose classes the witness may name. They are run.
    allow : iterable of str, optional
        Modules whose clusterers it may name.

    Returns
    -------
    Replay

    Examples
    --------
    >>> found = advgame.breaking_budget(advgame.Board.from_counts([50, 30, 20]), "top-k")
    >>> advgame.replay(found.witness).holds
    True
    """
    if not isinstance(witness, Witness):
        path, witness = witness, Witness.load(witness)
        with located(path):
            return replay(witness, defender=defender, plugins=plugins, allow=allow)
    board = witness.board
    built = Registry.of(plugins, allow).build("defender", witness.defender) if defender is None else defender
    player = as_defender(built, for_table=board.codec is not None)
    if isinstance(player, TakesTables) and defender is None:
        player.config["transform_output"] = witness.defender.get(CONFIG, "default")
        player.config[ROUTING] = witness.defender.get(ROUTING) is True
    game = Game(board, player, witness.rules, witness.seed, board.clusters)
    check_compatible(player, game)
    if isinstance(witness, DamagedWitness):
        return Replay(False, witness.fault)
    if fault := _impossible_claim(witness, game):
        return Replay(False, fault)
    try:
        played = game.play(witness.move, witness.budget)
    except StrategyError as error:
        return Replay(False, str(error))
    goal = replace(game.goals[0], keep=witness.keep)
    if isinstance(game.judge, PipelineJudge) and game.judge.clusterer.seedless:
        refits = [played, *(again for first in (0, FRESH_SEEDS) for again in game.fresh_seeds.rounds(played, first))]
        if len({again.alive.tobytes() for again in refits}) > 1:
            return _by_refits(refits, goal, label_of(player))
    outcome = _outcome(played, goal, label_of(player))
    objection = _objection(witness, played, goal)
    if objection:
        outcome += f", and {objection}"
    reason = "; ".join([outcome, *_remarks(witness, played, goal, label_of(player))])
    return Replay(not objection, reason, played, shuffle_of(game, played))


def _by_refits(refits: list[Round], goal: Goal, defender: str) -> Replay:
    """No one fit of a random clusterer without a seed can be repeated, so the move is judged on many."""
    wins = [played for played in refits if goal.met(played)]
    played = (wins or refits)[0]
    times = f"{defender} is random and takes no seed, and the move wins {len(wins)} of {len(refits)} refits"
    return Replay(len(wins) >= _FEWEST_WINS, f"{_outcome(played, goal, defender)}; {times}", played)


def _impossible_claim(witness: Witness, game: Game) -> str | None:
    clusters = witness.board.clusters
    if not 1 <= witness.keep <= clusters or (type(game.goals[0]) is not Goal and witness.keep != clusters):
        return f"it claims a keep of {witness.keep:,}, which does not fit its {words.count(clusters, 'cluster')}"
    return None


def _outcome(played: Round, goal: Goal, defender: str) -> str:
    move = f"a move of {words.count(played.spent, 'point')}"
    if isinstance(goal, Listing):
        side = "on" if goal.met(played) == goal.listed else "off"
        return f"{move} leaves {words.quote(goal.name)} {side} {defender}'s list"
    outcome = f"{move} leaves {defender} {played.survivors:,} of {words.count(played.board.clusters, 'cluster')}"
    return f"{outcome}, by a crash ({played.crash})" if played.crash else outcome


def _objection(witness: Witness, played: Round, goal: Goal) -> str | None:
    """The first of the witness's claims that the replay contradicts."""
    if played.eta != witness.eta:
        return f"its eta is {witness.eta:g}, but the rules give {played.eta:g}"
    if not goal.met(played):
        if isinstance(goal, Target):
            return f"the claim is that {words.quote(goal.name)} is lost"
        return "the claim is the opposite" if isinstance(goal, Listing) else f"the claim is fewer than {witness.keep:,}"
    if played.survivors != witness.survivors and not (_is_dated(witness) and witness.survivors < witness.keep):
        return f"the claim is {witness.survivors:,}"
    return None


def _is_dated(witness: Witness) -> bool:
    """Whether its defender may have changed since it was written."""
    return witness.version != VERSION and may_change(witness.defender)


def _remarks(witness: Witness, played: Round, goal: Goal, defender: str) -> Iterator[str]:
    """What a reader must know before trusting the verdict."""
    if witness.version != VERSION and (not goal.met(played) or played.survivors != witness.survivors):
        written = f"advgame {words.plain(witness.version, 20)} wrote it, with {witness.survivors:,} surviving"
        yield f"{written}, and this is {VERSION}, whose defender may answer otherwise"
    if witness.defender_name != defender:
        yield f"the file calls this defender {words.quote(witness.defender_name)}"
    if difference := _truth_apart(witness.board):
        yield difference
    if isinstance(witness.rules, UnforgivingRules):
        yield "as when it was found, a cluster's flat direction forgives only rounding"
    if isinstance(witness.rules, UntouchedRules):
        yield "as when it was found, a cluster is judged by its untouched rows alone"
    defaults = stored_rules(Rules(list_size=witness.board.clusters))
    unusual = {name: value for name, value in stored_rules(witness.rules).items() if value != defaults.get(name)}
    if unusual:
        yield "its rules are not the defaults: " + ", ".join(f"{name} = {value}" for name, value in unusual.items())


def _truth_apart(board: Board) -> str | None:
    """How the stored truth differs from the one that the board's own counts or labels give."""
    if board.histogram:
        others = board.counts[board.labels < 0]
        return "its true items are not the largest" if others.max(initial=0) > board.sizes.min() else None
    if isinstance(board, WideBoard):
        means = np.array([board.points[rows].mean(axis=0) for rows in board.members])
        return None if np.allclose(means, board.centres) else "its truth is not its labels' own means"
    own = Board.from_points(board.points, board.labels, board.counts)
    sigmas = np.sqrt(np.einsum("kjj->kj", own.covariances))
    unit = np.maximum(sigmas, _ROUNDING * np.abs(own.centres) + np.finfo(float).tiny ** 0.25)
    shift = float((np.abs(board.centres - own.centres) / unit).max())
    stretch = float((np.abs(board.covariances - own.covariances) / unit[:, :, None] / unit[:, None, :]).max())
    if max(shift, stretch) <= _SAME:
        return None
    return (
        "its truth is not its labels' own means and covariances: a centre is off by up to "
        f"{shift:.2g} standard deviations, and a covariance by {stretch:.0%}"
    )
