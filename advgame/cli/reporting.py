"""What `report` does."""

from importlib import import_module
from pathlib import Path

from ..jobs.ownership import Ownership

# The file that marks each job's folder. The job's own `folder` module draws its page.
_JOBS = {
    "track.json": "pipelines.track",
    "results.json": "tournament",
    "audit.json": "pipelines.audit",
    "harden.json": "pipelines.harden",
    "explain.json": "pipelines.explain",
    "margins.csv": "margin",
}


def redraw(path: Path, overwrite: bool) -> Path:
    folder = path.parent if path.is_file() else path
    found = next((name for name in _JOBS if (folder / name).exists()), "results.json")
    ownership = Ownership(folder, overwrite)
    if (folder / found).exists():
        ownership.adopt_unlisted()
    with ownership.enforced():
        return Path(import_module(f"advgame.{_JOBS[found]}.folder").redraw(folder))
