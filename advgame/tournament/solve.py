"""The zero-sum game between the defenders and the adversaries, at each budget."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..support.arrays import Floats
from .result import RoundRow, SettingRow, Solution
from .summary import grouped

_MOST_BUDGETS = 12
_TIE = 1e-9


def equilibrium(payoffs: Floats) -> tuple[float, Floats, Floats]:
    """The value, and optimal mixes for the rows (who maximise) and the columns."""
    rows, columns = payoffs.shape
    floors, ceilings = payoffs.min(axis=1), payoffs.max(axis=0)
    if floors.max() >= ceilings.min():  # a saddle point
        return float(floors.max()), np.eye(rows)[floors.argmax()], np.eye(columns)[ceilings.argmin()]
    from scipy.optimize import linprog

    # Maximise v such that every column pays the mix at least v. The duals are the columns' mix.
    solved = linprog(
        np.append(np.zeros(rows), -1), np.column_stack([-payoffs.T, np.ones(columns)]), np.zeros(columns),
        [np.append(np.ones(rows), 0)], [1], [(0, None)] * rows + [(None, None)], method="highs-ds",
    )  # fmt: skip
    return float(-solved.fun), np.abs(solved.x[:rows]), np.abs(solved.ineqlin.marginals)


def dominance(payoffs: Floats, names: list[str]) -> list[tuple[str, str]]:
    """Pairs (a, b) where row a is never worse than row b and sometimes better, less those that others imply."""
    gaps = payoffs[:, None] - payoffs[None]
    edges = np.argwhere((gaps.min(axis=2) >= -_TIE) & (gaps.max(axis=2) > _TIE)).tolist()
    if len(edges) > 2:
        import networkx as nx

        edges = sorted(nx.transitive_reduction(nx.DiGraph(edges)).edges)
    return [(names[a], names[b]) for a, b in edges]


def curve(rows: list[RoundRow], budgets: list[int], clusters: int) -> Floats:
    """One pairing's mean survivors at each budget: each trial's worst damage at or below it."""
    lost, trials = np.zeros(len(budgets) + 1), grouped(rows, lambda row: row.trial)
    for trial in trials.values():
        drops = -np.diff([clusters, *(row.fewest_survivors for row in trial)])
        np.add.at(lost, np.searchsorted(budgets, [row.budget for row in trial]), drops)
    return clusters - np.cumsum(lost[:-1]) / len(trials)


def _budgets(setting: SettingRow, rows: list[RoundRow]) -> list[int]:
    """The budgets played; after a search, some of those at which the matrix changes, and the limit."""
    if setting.budgets:
        return setting.budgets
    changes = sorted({row.budget for row in rows})
    picks = np.unique(np.linspace(0, len(changes) - 1, _MOST_BUDGETS).round().astype(int))
    return sorted({setting.limits[0] // 2, setting.limits[0], *(changes[i] for i in picks)})


def solutions(settings: list[SettingRow], rounds: list[RoundRow]) -> Iterator[Solution]:
    for index, rows in grouped(rounds, lambda row: row.setting).items():
        setting, pairs = settings[index], grouped(rows, lambda row: (row.defender, row.adversary))
        # A failed match is neither a win nor a loss, so a player whose matches failed is left out.
        adversaries = [a for a in setting.adversaries if any((d, a) in pairs for d in setting.defenders)]
        defenders = [d for d in setting.defenders if all((d, a) in pairs for a in adversaries)]
        if not defenders:
            continue
        budgets = _budgets(setting, rows)
        curves = np.array([curve(pairs[pair], budgets, setting.clusters) for pair in product(defenders, adversaries)])
        for budget, payoffs in zip(budgets, curves.T.reshape(len(budgets), len(defenders), -1)):
            value, mine, theirs = equilibrium(payoffs)
            yield Solution(
                index, budget, defenders, adversaries, payoffs.tolist(),
                dict(zip(defenders, payoffs.min(axis=1).tolist())),
                {d: adversaries[j] for d, j in zip(defenders, payoffs.argmin(axis=1))},
                {a: defenders[i] for a, i in zip(adversaries, payoffs.argmax(axis=0))},
                value, dict(zip(defenders, mine.tolist())), dict(zip(adversaries, theirs.tolist())),
                dominance(payoffs, defenders), dominance(-payoffs.T, adversaries),
            )  # fmt: skip
