"""What voting would prove for the user's own clusterer."""

from sklearn.metrics import adjusted_rand_score

from ..game.rules import Rules
from ..players.certified import ProvingClusterer
from ..players.clusterer import Clusterer, as_groups
from ..players.registry import Registry
from ..support.words import VERBS, count
from .subject import Subject

_FEWEST_ROWS = 1000  # for twenty parts, which prove five points
_MOST_ROWS = 100_000  # past this, the vote would take longer than the audit
_ROWS_FOR_A_POINT = 400  # a vote proves about one point for half as many rows, so a dearer break gains too little
_MOST_PROVED = 250  # and never more than this, with the most parts that it would choose


def cure_for(subject: Subject, rules: Rules, budget: int) -> str | None:
    """It fits the vote, which takes some hundreds of small fits."""
    defender, board = subject.defender, subject.board
    if not isinstance(defender, Clusterer) or isinstance(defender, ProvingClusterer):
        return None
    if (
        not _FEWEST_ROWS <= board.total <= _MOST_ROWS
        or subject.codec.by_rows
        or budget > min(board.total // _ROWS_FOR_A_POINT, _MOST_PROVED // 2)
    ):
        return None
    voted = Registry().find("defender", "vote")(defender.seeded(subject.seed))
    try:
        with defender.quietly():
            voted.fit(subject.codec.table(), sample_weight=subject.codec.weights)
    except ValueError as error:
        return f"Voting over parts would not harden it: {error}."
    bounds = voted.lower_bounds(None if subject.measure == "stability" else board.labels, rules.threat)
    if not len(bounds) or not bounds.all():
        return f"Voting over parts would prove nothing here: {voted.why_unproved()}."
    if bounds.min() <= budget:
        return None
    seed = f", random_state={subject.seed}" if subject.seed and defender.unseeded() else ""
    agreement = adjusted_rand_score(as_groups(subject.labels), voted.labels_)
    return (
        f"A cure: advgame.strategies.Vote(clusterer, parts={voted.n_parts_}{seed}) is proved to keep every cluster "
        f"against any {count(bounds.min() - 1, f'{VERBS[rules.threat]} row')} that keep the table's column types. "
        f"Its clusters agree with yours at an adjusted Rand index of {agreement:.2f}, where 1 is the same."
    )
