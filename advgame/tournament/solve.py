"""The zero-sum game between the defenders and the adversaries, at each budget."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..support.arrays import Bools, Floats, Ints
from .document import RoundRow, SettingRow, Solution
from .summary import grouped

_MOST_BUDGETS = 12  # after a search; the exact game on many items has one for each
TIE = 1e-9  # between two means of whole numbers

# By setting, pairing and budget: the trials that played it, and the sum of their survivors.
Cells = dict[int, dict[tuple[str, str], dict[int, tuple[int, int]]]]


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


def _beats(payoffs: Floats) -> Bools:
    gaps = payoffs[:, None] - payoffs[None]
    return np.asarray((gaps.min(axis=2) >= -TIE) & (gaps.max(axis=2) > TIE))


def dominance(payoffs: Floats, names: list[str]) -> list[tuple[str, str]]:
    """Pairs (a, b) where row a is never worse than row b and sometimes better, less those that others imply."""
    edges = np.argwhere(_beats(payoffs)).tolist()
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


def undominated(payoffs: Floats) -> Ints:
    """The rows that no other row beats somewhere and equals elsewhere."""
    return np.flatnonzero(~_beats(payoffs).any(axis=0))


def solutions(settings: list[SettingRow], cells: Cells, trials: int) -> Iterator[Solution]:
    """A game for each budget at which every pairing was played, in every trial."""
    for index, pairs in sorted(cells.items()):
        setting = settings[index]
        # A match that failed or was cut short is neither a win nor a loss, so its defender is left out.
        finished = {pair for pair, own in pairs.items() if own[min(own)][0] == trials}
        adversaries = list(setting.adversaries)
        defenders = [d for d in setting.defenders if all((d, a) in finished for a in adversaries)]
        played = [pairs[pair] for pair in product(defenders, adversaries)]
        budgets = (
            [b for b in sorted(played[0]) if all(own.get(b, (0, 0))[0] == trials for own in played)] if played else []
        )
        for budget in budgets if setting.budgets else budgets[:_MOST_BUDGETS]:
            payoffs = np.array([own[budget][1] / trials for own in played]).reshape(len(defenders), -1)
            yield _solved(index, budget, defenders, adversaries, payoffs)


def _solved(setting: int, budget: int, defenders: list[str], adversaries: list[str], payoffs: Floats) -> Solution:
    """Dominated players cannot change the value, so they are set aside first, and never recommended."""
    rows, columns = undominated(payoffs), undominated(-payoffs.T)
    mine, theirs = np.zeros(len(defenders)), np.zeros(len(adversaries))
    value, mine[rows], theirs[columns] = equilibrium(payoffs[np.ix_(rows, columns)])
    return Solution(
        setting=setting,
        budget=budget,
        defenders=defenders,
        adversaries=adversaries,
        survivors=payoffs.tolist(),
        worst_case=dict(zip(defenders, payoffs.min(axis=1).tolist())),
        best_attack={d: adversaries[j] for d, j in zip(defenders, columns[payoffs[:, columns].argmin(axis=1)])},
        best_defence={a: defenders[i] for a, i in zip(adversaries, rows[payoffs[rows].argmax(axis=0)])},
        value=value,
        defender_mix=dict(zip(defenders, mine.tolist())),
        adversary_mix=dict(zip(adversaries, theirs.tolist())),
        defender_dominance=dominance(payoffs, defenders),
        adversary_dominance=dominance(-payoffs.T, adversaries),
    )
