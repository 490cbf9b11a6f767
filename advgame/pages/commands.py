"""The command that replays a witness, ready to paste."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..players.specs import OBJECT, Spec, names_in, normalize_name, registered
from ..support.files import write_bytes
from ..support.words import pasteable


@dataclass(frozen=True)
class Replayer:
    """Commands are for the report's own folder, so that they still work when it is moved or sent."""

    folder: Path
    plugins: Sequence[Any] = ()

    @staticmethod
    def with_copies(folder: Path, plugins: Iterable[Any], fresh: bool = True) -> "Replayer":
        """A plugin that lies outside the folder is copied into it. Unless `fresh`, an earlier copy stays as it is."""
        names: list[Path] = []
        for source in dict.fromkeys(Path(plugin).resolve() for plugin in plugins):
            if source.is_relative_to(folder.resolve()):
                names.append(source.relative_to(folder.resolve()))
                continue
            name = Path("plugins", source.name)
            names.append(name.with_stem(f"{name.stem}_{len(names)}") if name in names else name)
            if source.is_file() and (fresh or not (folder / names[-1]).exists()):
                write_bytes(folder / names[-1], source.read_bytes())
        return Replayer(folder, names)

    def command(self, witness: Path, defender: Spec) -> str:
        words = ["advgame", "replay", witness.relative_to(self.folder).as_posix()]
        installed = set(map(normalize_name, registered("defender") | registered("remedy")))
        foreign = [
            use for use in names_in(defender) if not use.startswith("sklearn.") and normalize_name(use) not in installed
        ]
        if any(":" not in use or use.startswith((OBJECT, "plugin:")) for use in foreign):
            words += [word for plugin in self.plugins or ["FILE.py"] for word in ("--plugin", Path(plugin).as_posix())]
        modules = [use.partition(":")[0] for use in foreign if ":" in use and not use.startswith((OBJECT, "plugin:"))]
        words += [word for module in dict.fromkeys(modules) for word in ("--allow", module)]
        return " ".join(map(pasteable, words))
