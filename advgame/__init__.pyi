from . import strategies as strategies  # type: ignore[attr-defined]
from . import toolkit as toolkit
from .curves.job import Curves, likelihood_curves
from .game.adversary import Adversary, Searcher
from .game.board import Board
from .game.game import Game
from .game.goal import Goal
from .game.move import Move
from .game.protocols import Defender, Deterministic, Labeller, Seeded, Selective, Solvable, View
from .game.round import Round
from .game.rules import Rules
from .margin.job import margins
from .pipelines.audit.job import audit, compare
from .pipelines.audit.outcome import Audit
from .pipelines.explain.job import Explanation, explain
from .pipelines.harden.job import harden
from .pipelines.track.job import Tracking, track
from .search.breaks import Break, breaking_budget, play
from .search.contracts import check_adversary, check_defender
from .search.replaying import Replay, replay
from .search.witness import Witness
from .search.worlds import Proof, two_worlds
from .support.errors import InputError, StrategyError
from .tournament.job import run
from .tournament.result import Result

__version__: str
__all__ = [
    "Adversary", "Audit", "Board", "Break", "Curves", "Defender", "Deterministic", "Explanation", "Game", "Goal",
    "InputError", "Labeller", "Move", "Proof", "Replay", "Result", "Round", "Rules", "Searcher", "Seeded",
    "Selective", "Solvable", "StrategyError", "View", "Witness", "audit", "breaking_budget", "check_adversary",
    "check_defender", "compare", "explain", "harden", "likelihood_curves", "margins", "play", "replay", "run",
    "track", "Tracking", "two_worlds",
]  # fmt: skip
