"""`nearest-world` and its peers under `auto`. Matches are kept in build/, so it resumes.

`real_boards` and `held_out` take a few minutes each, and the rest take hours in all.
The environment variables WORKERS and TRIALS change their defaults of 2 and 3.
"""

import os
import statistics
from typing import Any, NamedTuple

from measure import TINY, head, main, row, sized  # isort: split

from family import LEADERBOARD_BOARDS
from r_peers import has_r
from real import HELD_OUT, TUNING, real_board

import advgame
from advgame.scenario import schema
from advgame.strategies import Auto, NearestWorld
from advgame.tournament.summary import grouped

WORKERS = int(os.environ.get("WORKERS", 2))
LEADERBOARD = schema.read(schema.bundled()["leaderboard"]) | {"trials": int(os.environ.get("TRIALS", 3))}
*SMALL_BOARDS, LARGE_BOARD = LEADERBOARD["data"]
SLOWEST = ("HDBSCAN", "BayesianGaussianMixture")
LOW = 0.1  # a share below which we ask whether the starts or the model are at fault
R_EFFORT = 150
AUTO = Auto(sized(1000, 3))


def played(name: str, scenario: dict[str, Any], plugins: tuple[str, ...] = ()) -> advgame.Result:
    if TINY:
        small = {"trials": 1, "data": LEADERBOARD_BOARDS["iris"], "adversaries": [{"use": "auto", "effort": 3}]}
        result = advgame.run(scenario | small | {"defenders": scenario["defenders"][:2]}, plugins=plugins)
    else:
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
    _board_table(played("leaderboard", LEADERBOARD | {"data": SMALL_BOARDS}))
    _board_table(played("large", LEADERBOARD | {"data": [LARGE_BOARD], "defenders": quick}))


def fewer_clusters() -> None:
    _board_table(played("fewer", schema.read(schema.bundled()["leaderboard-fewer"])))


def longer_lists() -> None:
    _board_table(played("longer", schema.read(schema.bundled()["leaderboard-longer"])))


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
        found = advgame.breaking_budget(board, "nearest-world", AUTO)
        ours, ems = (advgame.play(board, defender, "noise", 0).error for defender in ("nearest-world", "em"))
        row(
            name,
            found.limit,
            found.budget,
            found.share,
            found.attack or "fails clean",
            "-" if found.rate is None else found.rate,
            ours / ems if ours and ems else "-",
            advgame.breaking_budget(board, NearestWorld(means_init=board.centres), AUTO).share
            if (found.share or 0) < LOW
            else "",
        )


def real_boards() -> None:
    _against_em({name: real_board(name) for name in sized(TUNING, ["iris"])})


def held_out() -> None:
    _against_em({name: real_board(name) for name in sized(HELD_OUT, ["glass"])})


def r_peers() -> None:
    if not has_r():
        print("\nR's tclust and mclust were not played: Rscript or a package is missing.")
        return
    players = {"defenders": ["RTclust", "RMclust"], "adversaries": [{"use": "auto", "effort": R_EFFORT}]}
    scenario = LEADERBOARD | players | {"transfer": False, "trials": 1, "data": SMALL_BOARDS}
    _board_table(played("r-peers", scenario, ("benchmarks/r_peers.py",)))


def trimmed_k_means() -> None:
    scenario = LEADERBOARD | {"transfer": False, "data": SMALL_BOARDS, "defenders": ["TrimmedKMeans"]}
    _board_table(played("trimmed", scenario, ("benchmarks/trimmed.py",)))


if __name__ == "__main__":
    main(real_boards, held_out, leaderboard, r_peers, trimmed_k_means, fewer_clusters, longer_lists)
