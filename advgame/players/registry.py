"""Finding strategies by name. A file chooses only among code that the user has allowed."""

import inspect
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ..game.protocols import Adversary, Defender
from ..support.errors import InputError, explained, located, quoted, unknown
from ..support.files import read_text
from ..support.seeds import digest
from .specs import KINDS, OPAQUE, PIPELINE, Spec, class_label, parameters, public_module, registered, revived

_SKLEARN = tuple(
    f"sklearn.{name}"
    for name in ("cluster", "mixture", "pipeline", "preprocessing", "decomposition", "impute",
                 "random_projection", "kernel_approximation", "feature_selection", "manifold")
)  # fmt: skip


@dataclass(frozen=True)
class Registry:
    """The code that the user allows: installed strategies, plugin files and named modules.

    A plugin is held as its source, so that it reaches workers that share no disk.
    """

    plugins: tuple[tuple[str, str], ...] = ()
    allowed: tuple[str, ...] = ()

    @staticmethod
    def of(plugins: Iterable[str | Path] = (), allow: Iterable[str] = ()) -> "Registry":
        paths = [plugins] if isinstance(plugins, (str, Path)) else plugins
        sources = tuple((str(path), read_text(Path(path))) for path in paths)
        return Registry(sources, (allow,) if isinstance(allow, str) else tuple(allow))

    def own(self, kind: str) -> dict[str, type]:
        """The plugins' strategies, by name."""
        classes = [cls for path, source in self.plugins for cls in _load_plugin(path, source)]
        found = {class_label(cls): cls for cls in classes if _plays(kind, cls)}
        for name in found.keys() & registered(kind).keys():
            raise InputError(f"a plugin's {kind} is called {name!r}, as an installed one is; rename the class")
        return found

    def find(self, kind: str, use: Any) -> type:
        if not isinstance(use, str):
            raise InputError(f'each {kind} needs use = "NAME"; `advgame list` shows the names')
        own = self.own("defender" if kind == "step" else kind)
        if ":" in use:
            mine = [cls for cls in own.values() if cls.__name__ == use.rpartition(":")[2]]
            return mine[0] if mine and not use.startswith("sklearn.") else self._import(kind, use)
        installed = {} if kind == "step" else registered(kind)
        for name, entry in installed.items():
            if _squeezed(name) == _squeezed(use):
                return entry.load()
        for name, cls in own.items():
            if _squeezed(use) in (_squeezed(name), _squeezed(cls.__name__)):
                return cls
        peers = [f"sklearn.{name}" for name in _PEERS[kind]]
        short = [peer for peer in peers if _squeezed(peer.partition(":")[2]) == _squeezed(use)]
        if short:
            raise InputError(f"unknown {kind} {quoted(use)}; did you mean {short[0]!r}?")
        error = unknown(kind, use, [*installed, *own, *peers])
        raise InputError(f"{error} (a strategy of your own needs --plugin FILE.py)")

    def _import(self, kind: str, use: str) -> type:
        module, _, name = use.partition(":")
        if kind == "adversary":
            raise InputError(f"{quoted(use)} is not a registered adversary; supply its code with --plugin FILE.py")
        if not self._allows(module):
            if module.partition(".")[0] == "sklearn":
                raise unknown("scikit-learn module", module, _SKLEARN)
            raise InputError(
                f"{quoted(use)} is code that you have not allowed. If you trust it, supply its file with "
                f"--plugin FILE.py, or allow an installed clusterer's module with --allow {quoted(module)}"
            )
        try:
            members = vars(import_module(module))
        except ImportError as error:
            raise InputError(f"cannot import {quoted(module)} ({error}); install it") from None
        if name not in members:
            raise unknown(f"class in {module}", name, (n for n, m in members.items() if isinstance(m, type)))
        cls = members[name]
        # An allowed module may have imported anything, so the class must come from one too.
        if not (isinstance(cls, type) and self._allows(public_module(cls)) and is_estimator(kind, cls)):
            needed = "transformer" if kind == "step" else "clusterer"
            raise InputError(f"{quoted(use)} is not a scikit-learn style {needed} class of an allowed module")
        return cls

    def _allows(self, module: str) -> bool:
        if not all(part.isidentifier() and not part.startswith("__") for part in module.split(".")):
            return False
        return module in _SKLEARN or any(f"{module}.".startswith(f"{name}.") for name in self.allowed)

    def build(self, kind: str, spec: Spec) -> Any:
        """The strategy, or a pipeline's step, that a spec describes."""
        if not isinstance(spec, dict):
            raise InputError(f'each {kind} must be a table with use = "NAME", not {quoted(spec)}')
        cls = self.find(kind, spec.get("use"))
        given = {key: value for key, value in spec.items() if key != "use"}
        with located(spec["use"]):
            if "memory" in given:
                raise InputError("the parameter 'memory' is refused, since it loads pickles; remove it")
            for key, value in given.items():
                if value == OPAQUE:
                    raise InputError(
                        f"the parameter {key!r} was code, which a file cannot hold; supply the defender with "
                        "advgame.replay(witness, defender=...)"
                    )
                if key not in parameters(cls) and not _takes_any(cls):
                    raise unknown("parameter", key, parameters(cls))
                given[key] = revived(value, parameters(cls).get(key))
            if spec["use"] == PIPELINE:
                given["steps"] = self._steps(given.get("steps"))
            try:
                player = cls(**given)
                getattr(player, "_validate_params", lambda: None)()
            except (TypeError, ValueError) as error:
                raise InputError(" ".join(str(error).split())) from None
        return player

    def _steps(self, steps: Any) -> list[tuple[str, Any]]:
        if not isinstance(steps, list) or not steps:
            raise InputError('steps must list tables, such as { use = "sklearn.preprocessing:StandardScaler" }')
        kinds = ["step"] * (len(steps) - 1) + ["defender"]
        return [(f"step{i}", self.build(kind, step)) for i, (kind, step) in enumerate(zip(kinds, steps))]

    def sized(self, spec: Spec, clusters: int | None) -> Spec:
        """The spec, with a scikit-learn clusterer's number of clusters set to K if it is left open."""
        cls = self.find("defender", spec.get("use"))
        if (
            spec["use"] == PIPELINE
            and isinstance(steps := spec.get("steps"), list)
            and steps
            and isinstance(steps[-1], dict)
        ):
            return spec | {"steps": [*steps[:-1], self.sized(steps[-1], clusters)]}
        if clusters is None or _defends(cls) or "distance_threshold" in spec:
            return spec
        names = [name for name in ("n_clusters", "n_components") if name in parameters(cls)]
        return dict.fromkeys(names[:1], clusters) | spec

    def code(self, kind: str, spec: Spec) -> list[str]:
        """What identifies the code behind a spec, so that edited code never reuses a stored result."""
        cls = self.find(kind, spec.get("use"))
        package = sys.modules[cls.__module__.partition(".")[0]]
        marks = [cls.__module__, str(getattr(package, "__version__", ""))]  # a plugin's module is named by its hash
        path = getattr(sys.modules[cls.__module__], "__file__", None)
        if path and path.endswith(".py") and package.__name__ not in ("advgame", "sklearn"):
            marks.append(digest(read_text(Path(path))))
        steps = spec["steps"] if spec["use"] == PIPELINE else []
        for i, step in enumerate(steps):
            marks += self.code("defender" if i == len(steps) - 1 else "step", step)
        return marks


_PEERS = {
    "adversary": (),
    "step": ("preprocessing:StandardScaler", "preprocessing:RobustScaler", "preprocessing:MinMaxScaler",
             "decomposition:PCA"),
    "defender": ("cluster:KMeans", "cluster:DBSCAN", "cluster:HDBSCAN", "cluster:AgglomerativeClustering",
                 "mixture:GaussianMixture", "mixture:BayesianGaussianMixture"),
}  # fmt: skip


@cache
def _load_plugin(path: str, source: str) -> list[type]:
    module = ModuleType(f"advgame_plugin_{digest(source)[:16]}")
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: the plugin does not load ({explained(error)}); fix it") from None
    classes = [m for m in vars(module).values() if isinstance(m, type) and m.__module__ == module.__name__]
    if not any(_plays(kind, cls) for kind in KINDS for cls in classes):
        raise InputError(f"{path}: no class here has a defend or an attack method; add one")
    return classes


def _squeezed(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).casefold()


def is_estimator(kind: str, cls: type) -> bool:
    """Whether this is a scikit-learn style clusterer, or for the kind "step", a transformer."""
    if not (hasattr(cls, "get_params") and hasattr(cls, "fit")):
        return False
    if kind == "step":
        return hasattr(cls, "fit_transform")
    detects_outliers = any(base.__name__ == "OutlierMixin" for base in cls.__mro__)
    return hasattr(cls, "fit_predict") and not detects_outliers


def _defends(cls: type) -> bool:
    return issubclass(cls, Defender)


def _plays(kind: str, cls: type) -> bool:
    if kind == "adversary":
        return issubclass(cls, Adversary)
    return _defends(cls) or is_estimator(kind, cls)


def _takes_any(cls: type) -> bool:
    return any(p.kind == p.VAR_KEYWORD for p in inspect.signature(cls).parameters.values())
