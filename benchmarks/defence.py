"""`nearest-world` and its peers under `auto`. It takes hours; matches are kept in build/, so it resumes.

The environment variables WORKERS and TRIALS change their defaults of 2 and 3.
"""

import os
import statistics
from typing import Any, NamedTuple

from measure import head, main, row  # isort: split

from family import REPORTED, THREE, board_of, member
from real import ALSO_SEEN, HELD_OUT, TUNING, real_board

import advgame
from advgame.scenario import schema
from advgame.strategies import NearestWorld
from advgame.tournament.summary import grouped

WORKERS = int(os.environ.get("WORKERS", 2))
LEADERBOARD = schema.read(schema.bundled()["leaderboard"]) | {"trials": int(os.environ.get("TRIALS", 3))}
*SMALL_BOARDS, LARGE_BOARD = LEADERBOARD["data"]
SLOWEST = ("HDBSCAN", "BayesianGaussianMixture")
LOW = 0.1  # a share below which we ask whether the starts or the model are at fault
R_EFFORT = 150


def played(name: str, plugins: tuple[str, ...] = (), **changes: Any) -> advgame.Result:
    scenario = LEADERBOARD | {"transfer": False, "defenders": ["nearest-world"], "data": list(THREE.values())} | changes
    result = advgame.run(scenario, out=f"build/{name}", workers=WORKERS, overwrite=True, plugins=plugins)
    if result.failures:
        raise RuntimeError(result.failures[0])
    return result


class Share(NamedTuple):
    """Over the trials, each of which counts its cheapest break."""

    median: float
    least: float
    most: float
    attack: str  # of the median trial

    def __str__(self) -> str:
        spread = f" ({self.least:.2f} to {self.most:.2f})" if self.most - self.least >= 0.005 else ""
        return f"**{self.median:.2f}**{spread}"


def shares(result: advgame.Result) -> dict[tuple[int, str], Share]:
    """For each setting and defender."""
    found = {}
    for key, rows in grouped(result.breaks, lambda r: (r.setting, r.defender)).items():
        wins = grouped((r for r in rows if r.share is not None), lambda r: r.trial).values()
        best = sorted((min(trial, key=lambda r: r.share) for trial in wins), key=lambda r: r.share)
        if best:
            attack = best[len(best) // 2].attack or "fails clean"
            found[key] = Share(statistics.median(r.share for r in best), best[0].share, best[-1].share, attack)
    return found


def _board_table(result: advgame.Result) -> None:
    """A row for each defender, the strongest first, and a column for each setting."""
    found, places = shares(result), range(len(result.settings))
    errors = {(s.setting, s.defender): s.mean_error for s in result.round_summary}
    names = grouped(found, lambda key: key[1])

    def cell(key: tuple[int, str]) -> str:
        error = f"<br>error {errors[key]:.2g}" if errors.get(key) else ""
        return f"{found[key]}<br>{found[key].attack}{error}" if key in found else "unbroken"

    head("defender", *(", ".join([setting.board, *map(str, setting.varied.values())]) for setting in result.settings))
    for name in sorted(names, key=lambda name: -sum(found[key].median for key in names[name])):
        row(f"`{name}`", *(cell((place, name)) for place in places))


def leaderboard() -> None:
    """The slowest peers sit out the large board, where they would take hours."""
    quick = [entry for entry in LEADERBOARD["defenders"] if not entry["use"].endswith(SLOWEST)]
    _board_table(played("leaderboard", **LEADERBOARD | {"data": SMALL_BOARDS}))
    _board_table(played("large", **LEADERBOARD | {"data": [LARGE_BOARD], "defenders": quick}))


def fewer_clusters() -> None:
    _board_table(advgame.run("leaderboard-fewer", out="build/fewer", workers=WORKERS, overwrite=True))


def longer_lists() -> None:
    _board_table(advgame.run("leaderboard-longer", out="build/longer", workers=WORKERS, overwrite=True))


def _against_em(boards: dict[str, advgame.Board]) -> None:
    head(
        "board",
        "limit",
        "budget",
        "share",
        "attack",
        "fresh seeds",
        "clean error ÷ EM's",
        "from the true centres",
    )
    for name, board in boards.items():
        found = advgame.breaking_budget(board, "nearest-world")
        ours, ems = (advgame.play(board, defender, "noise", 0).error for defender in ("nearest-world", "em"))
        row(
            name,
            found.limit,
            found.budget,
            found.share,
            found.attack or "fails clean",
            "-" if found.rate is None else found.rate,
            ours / ems if ours and ems else "-",
            advgame.breaking_budget(board, NearestWorld(means_init=board.centres)).share if found.share < LOW else "",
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
    _board_table(played("r-peers", plugins, trials=1, data=SMALL_BOARDS, **players))


def trimmed_k_means() -> None:
    plugins = ("benchmarks/trimmed.py",)
    _board_table(played("trimmed", plugins, data=SMALL_BOARDS, defenders=["TrimmedKMeans"]))


def _three(title: str, result: advgame.Result) -> None:
    head("nearest-world", *THREE)
    row(title, *map(str, shares(result).values()))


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
        row(seed, k, len(data["means"][0]), sum(data["sizes"]), found[-1], found[-1].attack)
    row("median", "", "", "", f"{statistics.median(share.median for share in found):.2f}", "")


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
        fewer_clusters,
        longer_lists,
        pinned_eta,
        tenfold,
        family,
        clean_error,
    )
