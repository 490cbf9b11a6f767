"""How many points break this clustering of this data?"""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ..game.board import Board, thin_clusters
from ..players.registry import Registry
from ..players.seating import as_defender
from ..players.truth import own_labels
from ..search.breaks import Break, breaking_budget
from ..support.arrays import Floats, as_points
from ..support.errors import InputError, quoted, unknown, whole


@dataclass(frozen=True, repr=False)
class Audit(Break):
    """A `Break` in the data's own terms: set `rows` to `new_values`, and the `weakest` cluster is lost.

    `rows` are index labels for a data frame and positions for an array. `measure` is "recovery" with
    labels and "stability" without.
    """

    measure: str
    weakest: str | None
    rows: list[Any]
    new_values: Floats
    board: Board = field(repr=False)

    def __repr__(self) -> str:
        return f"Audit(budget={self.budget}, limit={self.limit}, weakest={self.weakest!r}, measure={self.measure!r})"

    def __str__(self) -> str:
        sizes = {self.board.name(k): int(size) for k, size in enumerate(self.board.sizes)}
        weakest = [f"The weakest cluster is {self.weakest}, of {sizes[self.weakest]:,} points."] if self.weakest else []
        own = ["With no labels, this is the stability of its own clustering."] * (self.measure == "stability")
        return "\n".join([self.summary, *weakest, *own, *(f"Warning: {warning}" for warning in self.warnings)])

    @property
    def changes(self) -> Any:
        """A data frame of the new values, indexed by the rows to change."""
        import pandas as pd

        columns = list(self.board.columns or range(self.board.points.shape[1]))
        if not len(self.new_values):
            return pd.DataFrame(index=self.rows, columns=None if self.rows else columns)
        return pd.DataFrame(self.new_values, self.rows or None, columns)

    def plot(self) -> Any:
        """A Matplotlib figure of the data before and after the move."""
        from ..report.moves import before_and_after

        if self.witness is None or self.round is None:
            raise InputError("no break was found, so there is nothing to plot; raise effort")
        return before_and_after(self.witness, self.round.centres)

    def _repr_html_(self) -> str:
        from ..report.page import audit_card

        return audit_card(str(self).splitlines(), self.changes, self.plot() if self.witness else None)


def audit(
    clusterer: Any,
    X: Any,
    labels: Any = None,
    *,
    effort: int = 1000,
    keep: int | None = None,
    seed: int = 0,
    **rules: Any,
) -> Audit:
    """Attack a scikit-learn style clusterer, or a defender, on X with the `auto` adversary.

    `labels` holds the true clusters, or names the column of a data frame that does. Without it, the truth
    is the clusterer's own answer on the clean data. Neither the clusterer nor X is changed. The other
    keywords are the fields of `Rules`.
    """
    notes = []
    if hasattr(X, "columns"):
        if isinstance(labels, str):
            if labels not in X.columns:
                raise unknown("column", labels, map(str, X.columns))
            X, labels = X[[name for name in X.columns if name != labels]], X[labels]
        notes = _vet(X)
    points = as_points("X", X)
    columns = [str(name) for name in X.columns] if hasattr(X, "columns") else None
    defender, measure = as_defender(clusterer), "stability" if labels is None else "recovery"
    if labels is None:
        labels = own_labels(defender, points, np.ones(len(points), np.int64), None, whole("seed", seed), columns)
    board = replace(Board.from_points(points, labels), columns=columns)
    adversary = Registry().build("adversary", {"use": "auto", "effort": effort})
    found = breaking_budget(board, defender, adversary, keep=keep or board.clusters, seed=seed, **rules)

    move = found.round.move if found.round and found.budget else None
    positions = [] if move is None or move.rows is None else np.repeat(move.rows, move.counts).tolist()
    values = points[:0] if move is None or move.points is None else np.repeat(move.points, move.counts, axis=0)
    index: Any = getattr(X, "index", None)
    rows = index[positions].tolist() if hasattr(index, "tolist") else positions
    weakest = None
    if found.round:
        weakest = board.name(int(np.where(found.round.alive, -1, found.round.strain).argmax()))
    inherited = {item.name: getattr(found, item.name) for item in fields(Break)}
    inherited["warnings"] = (*notes, *thin_clusters(board), *found.warnings)
    return Audit(**inherited, measure=measure, weakest=weakest, rows=rows, new_values=values, board=board)


def _vet(frame: Any) -> list[str]:
    """Refuse a data frame's text columns by name, and warn of those that look like identifiers."""
    import pandas as pd

    from ..tables.columns import excuse

    table = pd.DataFrame({str(name): np.asarray(frame[name]) for name in frame.columns})
    for name, column in table.items():
        if column.dtype.kind in "mM" or pd.to_numeric(column.dropna(), errors="coerce").isna().any():
            raise InputError(f"column {quoted(name)} does not hold numbers; drop it, or pass labels={quoted(name)}")
    reasons = {name: excuse(table, name, table.shape[1]) for name in table}
    return [f"column {name!r} is used as a feature, but looks like {why}" for name, why in reasons.items() if why]
