"""Putting a witness's claims to the referee."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..game.goal import Goal
from ..game.referee import Game
from ..game.round import Round
from ..players.registry import Registry
from ..players.seating import DefenderLike, admit, as_defender
from ..support import words
from ..support.errors import StrategyError, located
from .witness import Witness, damage


@dataclass(frozen=True)
class Replay:
    """Whether a witness holds, and why. It is true if it does.

    Attributes
    ----------
    holds : bool
    reason : str
    round : Round or None
        The replayed round, unless the move could not be played.

    Examples
    --------
    >>> witness = advgame.breaking_budget(advgame.Board.from_counts([50, 30, 20]), "top-k").witness
    >>> advgame.replay(witness).reason
    'a move of 10 points leaves top-k 2 of 3 clusters'
    """

    holds: bool
    reason: str
    round: Round | None = field(default=None, repr=False)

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
    player = as_defender(defender or Registry.of(plugins, allow).build("defender", witness.defender))
    game = Game(board, player, witness.rules, witness.seed, board.clusters)
    admit(player, game)
    if fault := damage(witness):
        return Replay(False, fault)
    try:
        played = game.play(witness.move, witness.budget)
    except StrategyError as error:
        return Replay(False, str(error))
    outcome = (
        f"a move of {words.count(played.spent, 'point')} leaves {witness.defender_name} "
        f"{played.survivors:,} of {words.count(board.clusters, 'cluster')}"
    )
    if played.eta != witness.eta:
        return Replay(False, f"its eta is {witness.eta:g}, but the rules give {played.eta:g}", played)
    if not Goal(witness.keep).met(played):
        return Replay(False, f"{outcome}, and the claim is fewer than {witness.keep:,}", played)
    return Replay(True, outcome + (f", by a crash ({played.crash})" if played.crash else ""), played)
