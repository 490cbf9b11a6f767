"""What result folders of older formats lack."""

from pathlib import Path
from typing import Any

_SHARED = ("run.json", "matches.log", "report.html", "figures/.drawn")
# By the folder's main file.
_WRITTEN = {
    "results.json": ("summary.tex", "breaks.csv", "rounds.csv", "break_summary.csv", "round_summary.csv",
                     "witnesses/*.json"),
    "margins.csv": ("witnesses/closest.json",),
    "audit.json": ("changes.csv", "moved.csv", "profile.csv", "changes-[0-9]*-*.csv", "moved-[0-9]*-*.csv",
                   "profile-[0-9]*-*.csv", "witnesses/break.json", "witnesses/break-*.json", "luck/lucky*.json",
                   "luck/crash*.json", "profile/*-cluster-*.json"),
}  # fmt: skip


def unlisted_files(folder: Path) -> set[Path]:
    """The files that we wrote to a folder of format 1 or 2, which keeps no list of them."""
    patterns = ["run.json", "matches.log"]
    for main, others in _WRITTEN.items():
        if (folder / main).exists():
            patterns += [main, *others, *_SHARED]
    if (drawn := folder / "figures" / ".drawn").exists():
        patterns += [f"figures/{Path(name).name}.*" for name in drawn.read_text().split()]
    return {path for pattern in patterns for path in folder.glob(pattern)}


def margin_rows(folder: Path) -> list[dict[str, Any]]:
    """A folder of margins in format 2 has the table, but no JSON."""
    import pandas as pd

    table = pd.read_csv(folder / "margins.csv", dtype={"item": str, "contest": str}, keep_default_na=False)
    margins = [None if cell == "" else int(cell) for cell in table["margin"]]
    return list(table.astype(object).assign(margin=margins).to_dict("records"))


def has_runnable_code(version: int) -> bool:
    """Before format 4, a remedy's code was only an outline."""
    return version >= 4
