"""The commands and their flags."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..version import VERSION
from . import flags
from .flags import with_flags
from .given import Given

_DEFENDER = (
    "Repeatable. Parameters follow the name, as in 'rrem eta=0.1'. A pipeline is "
    "'sklearn.preprocessing:StandardScaler | sklearn.cluster:KMeans'. [default: top-k, or the four EM defenders]"
)
_ADVERSARY = "Repeatable, as in 'auto effort=5000 seconds=60'. [default: histogram-cut, or auto]"
_ONE_CLUSTERER = "As for break's --defender, or FILE.py:NAME for an object in your own file, which is run."
_CLUSTERER = f"{_ONE_CLUSTERER} Repeatable."

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"advgame {VERSION}")
        raise typer.Exit


@app.callback()
def advgame(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    """How many points does it take to break this clustering? Try `advgame run slides` or `advgame teach`."""


@app.command()
@with_flags(flags.TOURNAMENT, flags.OUTPUT, flags.CODE)
def run(
    scenario: Annotated[str, Argument(help="A TOML file, a bundled scenario's name, or - for standard input.")],
    defender: Annotated[list[str] | None, Option(metavar="SPEC", help="Add a defender. Repeatable.")] = None,
    adversary: Annotated[list[str] | None, Option(metavar="SPEC", help="Add an adversary. Repeatable.")] = None,
    **given: Any,
) -> int:
    """Play a scenario and print its breaking budgets."""
    asked = Given(locals() | given)
    from .playing import entrants_of, play

    return play(scenario, asked, entrants_of(asked))


@app.command("break")
@with_flags(flags.ROWS, flags.COUNTS, flags.RULES, flags.TOURNAMENT, flags.OUTPUT, flags.CODE, keep=flags.Keep)
def break_(
    data: flags.Data,
    label: flags.Label = None,
    count: flags.Count = None,
    item: flags.Item = None,
    clusters: flags.Clusters = None,
    columns: flags.Columns = None,
    defender: Annotated[list[str] | None, Option(metavar="NAME", help=_DEFENDER)] = None,
    adversary: Annotated[list[str] | None, Option(metavar="NAME", help=_ADVERSARY)] = None,
    **given: Any,
) -> int:
    """Find the breaking budgets of your own table."""
    asked = Given(locals() | given)
    from .playing import play, scenario_of

    return play(scenario_of(asked), asked)


@app.command()
@with_flags(flags.ROWS, flags.RULES, flags.SEARCH, flags.PIPELINE, flags.OUTPUT, flags.CODE, row_by_row=flags.RowByRow)
def audit(
    data: flags.Data,
    clusterer: Annotated[list[str], Option(metavar="SPEC", help=_CLUSTERER)],
    clusters: Annotated[list[str] | None, Option(metavar="K", help="K, or several, as in 3,4,5 or 3-5.")] = None,
    label: flags.Label = None,
    columns: flags.Columns = None,
    keep: Annotated[int | None, Option(metavar="L", help="Break by leaving fewer than L. [default: K]")] = None,
    profile: Annotated[bool, Option(help="Search for each cluster's budget under each threat, too.")] = True,
    **given: Any,
) -> int:
    """Audit your own clusterer on your own table."""
    asked = Given(locals() | given)
    from .pipelines import show_audit

    return show_audit(asked)


@app.command()
@with_flags(flags.ROWS, flags.RULES, flags.SEARCH, flags.PIPELINE, flags.OUTPUT, flags.CODE, row_by_row=flags.RowByRow)
def harden(
    data: flags.Data,
    clusterer: Annotated[list[str], Option(metavar="SPEC", help=_ONE_CLUSTERER)],
    clusters: Annotated[list[str] | None, Option(metavar="K", help="The number of clusters.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="A column of labels, to leave out.")] = None,
    columns: flags.Columns = None,
    keep: Annotated[int | None, Option(metavar="L", help="Break by leaving fewer than L. [default: K]")] = None,
    remedies: Annotated[str | None, Option(metavar="A,B", help="Of clipped, vote and anchored. [default: all]")] = None,
    **given: Any,
) -> int:
    """Try each remedy on your own clusterer and table, and recommend one."""
    asked = Given(locals() | given)
    from .pipelines import show_remedies

    return show_remedies(asked)


@app.command()
@with_flags(flags.ROWS, flags.PIPELINE, flags.OUTPUT, flags.CODE, seed=flags.Seed)
def explain(
    before: Annotated[str, Argument(help="The earlier table, in any format that audit reads.")],
    after: Annotated[str, Argument(help="The later table.")],
    clusterer: Annotated[list[str], Option(metavar="SPEC", help=_ONE_CLUSTERER)],
    clusters: Annotated[list[str] | None, Option(metavar="K", help="The number of clusters.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="A column of labels, to leave out.")] = None,
    columns: flags.Columns = None,
    before_where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="As --where, for the earlier table alone.")
    ] = None,
    after_where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="As --where, for the later table alone.")
    ] = None,
    restored: Annotated[
        Path | None, Option(metavar="FILE", help="Write the later table here, with the named rows undone.")
    ] = None,
    **given: Any,
) -> int:
    """Say what changed the clusters between two tables."""
    asked = Given(locals() | given)
    from .pipelines import show_explanation

    return show_explanation(asked)


@app.command()
@with_flags(flags.ROWS, flags.NAMING, flags.CODE, seed=flags.Seed, row_by_row=flags.RowByRow, json=flags.Json)
def track(
    data: flags.Data,
    out: Annotated[Path, Option(metavar="DIR", help="The record of every period. It is made if there is none.")],
    clusterer: Annotated[
        list[str] | None, Option(metavar="SPEC", help=f"For the first period. {_ONE_CLUSTERER}")
    ] = None,
    clusters: Annotated[list[str] | None, Option(metavar="K", help="The number of clusters.")] = None,
    period: Annotated[str | None, Option(metavar="COLUMN", help="The column that says each row's period.")] = None,
    name: Annotated[str | None, Option(help="The period's name. [default: the file's]")] = None,
    renew: Annotated[bool, Option("--renew", help="At each alarm, trust a fresh fit of that period.")] = False,
    require: Annotated[int | None, Option(metavar="M", help="Exit with status 1 if fewer rows are proved.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the last period with this table.")] = False,
    label: Annotated[str | None, Option(metavar="COLUMN", help="A column of labels, to leave out.")] = None,
    columns: flags.Columns = None,
    **given: Any,
) -> int:
    """Keep your segments from one period to the next, and raise an alarm if they change."""
    asked = Given(locals() | given)
    from .tracking import show_tracking

    return show_tracking(asked)


@app.command()
@with_flags(flags.ROWS, flags.COUNTS, flags.THREAT, flags.OUTPUT)
def margins(
    data: flags.Data,
    count: flags.Count = None,
    item: flags.Item = None,
    clusters: Annotated[int, Option(metavar="K", help="The seats, or places on the list.")] = 1,
    by: Annotated[str | None, Option(metavar="A,B", help="The columns that tell contests apart.")] = None,
    **given: Any,
) -> None:
    """Every item's exact margin in a vote or a top-K list; with --by, each contest's, closest first."""
    asked = Given(locals() | given)
    from .contests import show_margins

    show_margins(asked)


@app.command()
@with_flags(flags.CODE, json=flags.Json)
def replay(
    witness: Annotated[list[Path], Argument(help="Witness files, as --out writes them; * stands for any text.")],
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the corrupted data here.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the break, as .png, .svg or .pdf.")] = None,
    **given: Any,
) -> int:
    """Replay a break through the referee, and say whether it holds."""
    asked = Given(locals() | given)
    from .replaying import show_replays

    return show_replays(asked)


@app.command()
def report(
    folder: Annotated[Path, Argument(help="A folder that --out wrote.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file there that is not our own.")] = False,
) -> None:
    """Draw the report again from stored results."""
    from .reporting import redraw

    print(redraw(folder, overwrite))


@app.command()
def teach(
    counts: Annotated[str, Option(help="The clusters' sizes.")] = "50,30,20",
    clusters: Annotated[
        int | None, Option(metavar="K", help="Make the K largest true, and the rest runners-up.")
    ] = None,
    defender: Annotated[str, Option(metavar="NAME", help="The defender to run the proof against.")] = "top-k",
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write the lesson as one page that works offline.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Let --html replace a file.")] = False,
    plugins: flags.Plugins = None,
    allow: flags.Allow = None,
) -> None:
    """The lesson: why no defender keeps all K clusters at half the smallest."""
    from .teaching import teach

    teach(counts, clusters, defender, html, overwrite, plugins or [], allow or [])


@app.command("list")
def list_(json: flags.Json = False, plugins: flags.Plugins = None) -> None:
    """The defenders, adversaries and bundled scenarios, with their parameters."""
    from .listing import show_catalogue

    show_catalogue(json, plugins or [])
