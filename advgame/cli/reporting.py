"""What `report` does."""

from importlib import import_module
from pathlib import Path

from ..jobs.ownership import Ownership

# The file that marks each kind of folder, and the module that draws its page.
_DRAWN_BY = {
    "results.json": "..tournament.page.report",
    "audit.json": "..pipelines.audit.folder",
    "harden.json": ".hardening",
    "explain.json": ".explaining",
    "margins.csv": "..margin.page",
}


def redraw(path: Path, overwrite: bool) -> Path:
    folder = path.parent if path.is_file() else path
    found = next((name for name in _DRAWN_BY if (folder / name).exists()), "results.json")
    ownership = Ownership(folder, overwrite)
    if (folder / found).exists():
        ownership.adopt_unlisted()
    with ownership.enforced():
        return Path(import_module(_DRAWN_BY[found], __package__).redraw(path if found == "results.json" else folder))
