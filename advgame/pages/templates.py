"""HTML from templates, with every value escaped."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from ..support.words import harmless


def _as_text(value: Any) -> Any:
    return harmless(value) if type(value) is str else value


def fill_template(package: str, name: str, **values: Any) -> str:
    """A template may use the report's shared parts."""
    loader = ChoiceLoader([PackageLoader(package, ""), PackageLoader("advgame.pages", "")])
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    return environment.get_template(name).render(**values)
