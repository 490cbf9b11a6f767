"""Turning whatever a user passes into a Defender or an Adversary."""

from numbers import Integral
from typing import Any, Protocol, TypeAlias

from ..game.adversary import Adversary
from ..game.board import Board
from ..game.game import Game, Keep
from ..game.protocols import Defender, Seeded, Selective
from ..game.rules import Rules
from ..support.errors import InputError, quoted, whole
from ..support.seeds import derive
from .registry import Registry, is_estimator


class SklearnClusterer(Protocol):
    """A scikit-learn style clusterer, or a pipeline that ends in one."""

    def fit_predict(self, *args: Any, **kwargs: Any) -> Any: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


DefenderLike: TypeAlias = Defender | SklearnClusterer | str
AdversaryLike: TypeAlias = Adversary | str


def as_defender(player: DefenderLike, for_table: bool = False) -> Defender:
    """`for_table` is for an audit, which fits even one of our own estimators as a user would."""
    if isinstance(player, str):
        player = Registry().build("defender", {"use": player})
    if isinstance(player, type):
        raise InputError(f"pass an instance, {player.__name__}(), not the class")
    is_clusterer = is_estimator("defender", type(player))
    if isinstance(player, Defender) and not (for_table and is_clusterer):
        return player
    if not is_clusterer:
        raise InputError(f"{type(player).__name__} is no defender: it needs defend(view), or fit_predict(X)")
    from .certified import adapted

    return adapted(player)


def as_adversary(player: AdversaryLike) -> Adversary:
    if isinstance(player, str):
        player = Registry().build("adversary", {"use": player})
    if isinstance(player, type) or not isinstance(player, Adversary):
        raise InputError(f"{quoted(player)} is no adversary: pass an instance with attack(game, budget)")
    return player


def defender_seed(defender: Defender, seed: int, trial: int = 0) -> int:
    """A defender's own `random_state` if it has one. It never depends on the adversary."""
    if isinstance(defender, Seeded) and isinstance(defender.random_state, Integral):
        return int(defender.random_state)
    return derive(whole("seed", seed), "defender", trial)


def check_compatible(player: Defender | Adversary | None, game: Game) -> None:
    """Raise InputError, with the reason, if the player refuses this game."""
    if isinstance(player, Selective):
        player.check(game.board, game.rules)


def new_game(
    board: Board,
    defender: DefenderLike,
    adversary: Adversary | None,
    rules: Rules,
    seed: int,
    trial: int = 0,
    keep: Keep = None,
) -> Game:
    """Set up a game, or raise InputError with the reason that they cannot meet."""
    adapted = as_defender(defender)
    game = Game(board, adapted, rules, defender_seed(adapted, seed, trial), keep)
    check_compatible(adapted, game)
    check_compatible(adversary, game)
    return game
