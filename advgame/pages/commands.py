"""The command that replays a witness, ready to paste."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..players.plugins import files_of
from ..players.specs import OBJECT, Spec, names_in, normalize_name, registered
from ..support.files import write_bytes
from ..support.words import pasteable


@dataclass(frozen=True)
class Replayer:
    """Commands are for the report's own folder, so that they still work when it is moved or sent."""

    folder: Path
    plugins: Sequence[Any] = ()
    home: Path | None = None  # where to run them instead, for a plugin that opens files, which are not ours to copy

    @staticmethod
    def with_copies(folder: Path, plugins: Iterable[Any], fresh: bool = True) -> "Replayer":
        """A plugin outside the folder is copied in, with its modules. Unless `fresh`, an earlier copy stays."""
        needed = {Path(plugin).resolve(): files_of(str(plugin)) for plugin in plugins}
        if any(
            file.suffix != ".py" or source.parent not in file.parents for source in needed for file in needed[source]
        ):
            return Replayer(folder, list(needed), Path.cwd())
        names: list[Path] = []
        for source, modules in needed.items():
            if source.is_relative_to(folder.resolve()):
                names.append(source.relative_to(folder.resolve()))
                continue
            name = Path("plugins", source.name)
            names.append(Path("plugins", str(len(names)), source.name) if name in names else name)
            for file in {source, *modules}:
                copy = folder / names[-1].parent / file.relative_to(source.parent)
                if file.is_file() and (fresh or not copy.exists()):
                    write_bytes(copy, file.read_bytes())
        return Replayer(folder, names)

    def command(self, witness: Path, defender: Spec) -> str:
        path = witness.resolve() if self.home else witness.relative_to(self.folder)
        words = ["advgame", "replay", path.as_posix()]
        installed = set(map(normalize_name, registered("defender") | registered("remedy")))
        foreign = [
            use for use in names_in(defender) if not use.startswith("sklearn.") and normalize_name(use) not in installed
        ]
        if any(":" not in use or use.startswith((OBJECT, "plugin:")) for use in foreign):
            words += [word for plugin in self.plugins or ["FILE.py"] for word in ("--plugin", Path(plugin).as_posix())]
        modules = [use.partition(":")[0] for use in foreign if ":" in use and not use.startswith((OBJECT, "plugin:"))]
        words += [word for module in dict.fromkeys(modules) for word in ("--allow", module)]
        command = " ".join(map(pasteable, words))
        return f"cd {pasteable(self.home)} && {command}" if self.home else command
