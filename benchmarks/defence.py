"""`nearest-world` and its peers under `auto`. It takes hours; matches are kept in build/, so it resumes.

The environment variables WORKERS and TRIALS change their defaults of 2 and 5.
"""

import os
import statistics
from functools import partial
from typing import Any

from measure import head, main, row, seconds  # isort: split

from family import REPORTED, THREE, board_of, member
from real import ALSO_SEEN, HELD_OUT, TUNING, real_board

import advgame
from advgame.players.registry import Registry
from advgame.scenario import schema
from advgame.strategies import Auto
from advgame.tournament.summary import grouped

WORKERS = int(os.environ.get("WORKERS", 2))
LEADERBOARD = schema.read(schema.bundled()["leaderboard"]) | {"trials": int(os.environ.get("TRIALS", 5))}
*SMALL_BOARDS, LARGE_BOARD = LEADERBOARD["data"]
SLOWEST = ("HDBSCAN", "BayesianGaussianMixture")
R_EFFORT = 150


def played(name: str, plugins: tuple[str, ...] = (), **changes: Any) -> advgame.Result:
    scenario = LEADERBOARD | {"transfer": False, "defenders": ["nearest-world"], "data": list(THREE.values())} | changes
    result = advgame.run(scenario, out=f"build/{name}", workers=WORKERS, overwrite=True, plugins=plugins)
    if result.failures:
        raise RuntimeError(result.failures[0])
    return result


def shares(result: advgame.Result) -> dict[tuple[int, str], tuple[float, str]]:
    """For each board and defender, the median share, and its attack. A trial counts its cheapest break."""
    found = {}
    for key, rows in grouped(result.breaks, lambda r: (r.setting, r.defender)).items():
        wins = grouped((r for r in rows if r.share is not None), lambda r: r.trial).values()
        best = sorted((min(trial, key=lambda r: r.share) for trial in wins), key=lambda r: r.share)
        found[key] = statistics.median(r.share for r in best), best[len(best) // 2].attack or "fails clean"
    return found


def _board_table(result: advgame.Result, boards: list[dict], plugins: tuple[str, ...] = ()) -> None:
    head("board", "defender", "share", "attack", "clean error", "fit, ms")
    errors = {(s.setting, s.defender): s.mean_error for s in result.round_summary}
    for (index, name), (share, attack) in sorted(shares(result).items(), key=lambda item: (item[0][0], -item[1][0])):
        setting, board = result.settings[index], board_of(boards[index])
        defender = Registry.of(plugins).build("defender", setting.defenders[name])
        fit = partial(advgame.play, board, defender, "noise", 0, eta=0.05)
        fit()
        row(setting.board, name, f"{share:.2f}", attack, errors[index, name] or "-", 1e3 * seconds(fit, 0.2))


def leaderboard() -> None:
    """The slowest peers sit out the large board, where they would take hours."""
    quick = [entry for entry in LEADERBOARD["defenders"] if not entry["use"].endswith(SLOWEST)]
    _board_table(played("leaderboard", **LEADERBOARD | {"data": SMALL_BOARDS}), SMALL_BOARDS)
    _board_table(played("large", **LEADERBOARD | {"data": [LARGE_BOARD], "defenders": quick}), [LARGE_BOARD])


def _against_em(boards: dict[str, advgame.Board]) -> None:
    head("board", "limit", "nearest-world's budget", "share", "attack", "clean error ÷ EM's")
    for name, board in boards.items():
        found = advgame.breaking_budget(board, "nearest-world")
        ours, ems = (advgame.play(board, defender, "noise", 0).error for defender in ("nearest-world", "em"))
        row(
            name,
            found.limit,
            found.budget,
            found.share,
            found.attack or "fails clean",
            ours / ems if ours and ems else "-",
        )


def real_boards() -> None:
    _against_em({name: real_board(name) for name in TUNING})


def gaussian_boards() -> None:
    _against_em({name: board_of(data) for name, data in THREE.items()})


def also_seen() -> None:
    _against_em({name: real_board(name) for name in ALSO_SEEN})


def held_out() -> None:
    _against_em({name: real_board(name) for name in HELD_OUT})


def r_peers() -> None:
    plugins, auto = ("benchmarks/r_peers.py",), {"use": "auto", "effort": R_EFFORT}
    players = {"defenders": ["RTclust", "RMclust"], "adversaries": [auto]}
    _board_table(played("r-peers", plugins, trials=1, data=SMALL_BOARDS, **players), SMALL_BOARDS, plugins)


def trimmed_k_means() -> None:
    plugins = ("benchmarks/trimmed.py",)
    _board_table(played("trimmed", plugins, data=SMALL_BOARDS, defenders=["TrimmedKMeans"]), SMALL_BOARDS, plugins)


def _three(title: str, result: advgame.Result) -> None:
    head("nearest-world", *THREE)
    row(title, *(f"{share:.2f}" for share, _ in shares(result).values()))


def longer_lists() -> None:
    head("board", "places", "limit", "nearest-world's budget", "share", "attack")
    for name, data in THREE.items():
        for places in (4, 6):
            found = advgame.breaking_budget(board_of(data), "nearest-world", Auto(effort=400), list_size=places)
            row(name, places, found.limit, found.budget, found.share, found.attack)


def pinned_eta() -> None:
    for eta in (0.05, 0.2):  # limit / N is 0.1 on all three boards
        _three(f"eta = {eta}", played(f"eta-{eta}", rules={"keep": 3, "eta": eta}))


def tenfold() -> None:
    _three("ten times the effort", played("tenfold", adversaries=[{"use": "auto", "effort": 10_000}]))


def family() -> None:
    head("seed", "K", "d", "N", "share", "attack")
    found = []
    for seed in REPORTED:
        data = member(seed)
        k = len(data["sizes"])
        found.append(shares(played(f"family-{seed}", data=data, rules={"keep": k}))[0, "nearest-world"])
        row(seed, k, len(data["means"][0]), sum(data["sizes"]), f"{found[-1][0]:.2f}", found[-1][1])
    row("median", "", "", "", f"{statistics.median(share for share, _ in found):.2f}", "")


def clean_error() -> None:
    head("board", "clean error ÷ EM's, over 100 trials")
    scenario = {"trials": 100, "defenders": ["nearest-world", "em"], "adversaries": ["noise"], "rules": {"budgets": 0}}
    for name, data in THREE.items():
        ours, ems = (s.mean_error or 0.0 for s in advgame.run(scenario | {"data": data}).round_summary)
        row(name, ours / ems)


if __name__ == "__main__":
    main(
        real_boards,
        gaussian_boards,
        also_seen,
        held_out,
        leaderboard,
        r_peers,
        trimmed_k_means,
        longer_lists,
        pinned_eta,
        tenfold,
        family,
        clean_error,
    )
