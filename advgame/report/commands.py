"""The command that replays a witness, ready to paste."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..players.specs import OBJECT, Spec, names_in, normalize_name, registered
from ..support.words import pasteable


@dataclass(frozen=True)
class Replayer:
    """Commands are for the report's own folder, so that they still work when it is moved or sent."""

    folder: Path
    plugins: Sequence[Any] = ()

    def command(self, witness: Path, defender: Spec) -> str:
        words = ["advgame", "replay", witness.relative_to(self.folder).as_posix()]
        installed = set(map(normalize_name, registered("defender")))
        foreign = [
            use for use in names_in(defender) if not use.startswith("sklearn.") and normalize_name(use) not in installed
        ]
        if any(":" not in use or use.startswith((OBJECT, "plugin:")) for use in foreign):
            words += [word for plugin in self.plugins or ["FILE.py"] for word in ("--plugin", Path(plugin).as_posix())]
        modules = [use.partition(":")[0] for use in foreign if ":" in use and not use.startswith((OBJECT, "plugin:"))]
        words += [word for module in dict.fromkeys(modules) for word in ("--allow", module)]
        return " ".join(map(pasteable, words))
