"""The commands and their flags."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..version import VERSION

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Budgets = Annotated[
    list[int] | None,
    Option("--budget", metavar="M", help="Ask how many clusters survive M, in place of a search. Repeatable."),
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Store results, witnesses and the report here. The same command resumes.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Let --out replace another run's results.")]
Workers = Annotated[int, Option(metavar="N", help="Local processes to play on.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster.")]
TimeLimit = Annotated[float | None, Option(metavar="SECONDS", help="Fail a match that runs longer.")]
Require = Annotated[int | None, Option(metavar="M", help="Exit with status 1 if anything breaks below M.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check the input and count the matches, without playing.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Load strategies from this file, which runs it. Repeatable."),
]
Allow = Annotated[
    list[str] | None, Option(metavar="MODULE", help="Let module:Class name a clusterer from this module. Repeatable.")
]
Seed = Annotated[int | None, Option(help="The seed for boards, defenders and attacks. [default: 0]")]
Trials = Annotated[int | None, Option(help="Repeat with this many seeds. [default: 1]")]


def _version(asked: bool) -> None:
    if asked:
        print(f"advgame {VERSION}")
        raise typer.Exit


@app.callback()
def advgame(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    """How many points does it take to break this clustering? Try `advgame run slides` or `advgame teach`."""


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and value != []}


@app.command()
def run(
    scenario: Annotated[str, Argument(help="A TOML file, a bundled scenario's name, or - for standard input.")],
    budgets: Budgets = None,
    seed: Seed = None,
    trials: Trials = None,
    out: Out = None,
    overwrite: Overwrite = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    require: Require = None,
    dry_run: DryRun = False,
    json: Json = False,
    plugins: Plugins = None,
    allow: Allow = None,
) -> int:
    """Play a scenario and print its breaking budgets."""
    from .playing import Options, Registry, Request, play

    request = Request(
        rules=_given(budgets=budgets),
        top=_given(seed=seed, trials=trials),
        registry=Registry.of(plugins or (), allow or ()),
        options=Options(out, workers, scheduler, time_limit, overwrite),
        require=require,
        dry_run=dry_run,
        json=json,
    )
    return play(scenario, request)


@app.command("break")
def break_(
    data: Annotated[str, Argument(help="A CSV, TSV, .gz, .xlsx, Parquet or .npy file, or - for standard input.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column of true clusters.")] = None,
    count: Annotated[
        str | None, Option(metavar="COLUMN", help="The rows are items, with their counts in this column.")
    ] = None,
    item: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that names items. Without --count, its rows are counted.")
    ] = None,
    clusters: Annotated[int | None, Option(metavar="K", help="The number of true clusters.")] = None,
    columns: Annotated[str | None, Option(metavar="A,B", help="The features. [default: every measurement]")] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="The decimal mark, . or , where the file leaves it open.")
    ] = None,
    defender: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=(
                "Repeatable. Parameters follow the name, as in 'rrem eta=0.1'. A pipeline is "
                "'sklearn.preprocessing:StandardScaler | sklearn.cluster:KMeans'. "
                "[default: top-k, or the four EM defenders]"
            ),
        ),
    ] = None,
    adversary: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeatable, as in 'auto effort=5000'. [default: histogram-cut, or auto]"),
    ] = None,
    keep: Annotated[
        list[int] | None,
        Option(metavar="L", help="Find the budget that leaves fewer than L. Repeatable. [default: each L]"),
    ] = None,
    threat: Annotated[str | None, Option(help="replace, add or remove. [default: replace]")] = None,
    ties: Annotated[str | None, Option(help="Who wins a tie: adversary or defender. [default: adversary]")] = None,
    tolerance: Annotated[
        float | None, Option(help="How far a centre may be off, in standard deviations. [default: 2]")
    ] = None,
    list_size: Annotated[
        int | None, Option(metavar="R", help="How many centres a defender may list. [default: K]")
    ] = None,
    box: Annotated[bool, Option("--box", help="Keep moved points inside the data's range.")] = False,
    radius: Annotated[float | None, Option(help="Keep each moved point within this distance of where it was.")] = None,
    budgets: Budgets = None,
    seed: Seed = None,
    trials: Trials = None,
    out: Out = None,
    overwrite: Overwrite = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    require: Require = None,
    dry_run: DryRun = False,
    json: Json = False,
    plugins: Plugins = None,
    allow: Allow = None,
) -> int:
    """Find the breaking budgets of your own table."""
    from .playing import Options, Registry, Request, parse_player, play

    defenders = [parse_player(text) for text in defender or ()]
    table = _given(file=data, label=label, count=count, item=item, clusters=clusters, columns=columns, decimal=decimal)
    if len(defenders) == 1 and not (label or count or item):  # an audit: the truth is its own clustering
        table["reference"] = defenders[0]
    document = {"data": table, "defenders": defenders, "adversaries": [parse_player(text) for text in adversary or ()]}
    rules = _given(
        keep=keep,
        threat=threat,
        ties=ties,
        tolerance=tolerance,
        list_size=list_size,
        box=box,
        radius=radius,
        budgets=budgets,
    )
    request = Request(
        rules=rules,
        top=_given(seed=seed, trials=trials),
        registry=Registry.of(plugins or (), allow or ()),
        options=Options(out, workers, scheduler, time_limit, overwrite),
        require=require,
        dry_run=dry_run,
        json=json,
    )
    return play(document, request)


@app.command()
def replay(
    witness: Annotated[Path, Argument(help="A witness file, as --out writes them.")],
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the corrupted data here.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the break, as .png, .svg or .pdf.")] = None,
    json: Json = False,
    plugins: Plugins = None,
    allow: Allow = None,
) -> int:
    """Replay a break through the referee, and say whether it holds."""
    from .replaying import show_replay

    return show_replay(witness, csv, plot, json, plugins or [], allow or [])


@app.command()
def report(folder: Annotated[Path, Argument(help="A folder that --out wrote.")]) -> None:
    """Draw the report again from stored results."""
    from ..report.page import redraw

    print(redraw(folder))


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
    plugins: Plugins = None,
    allow: Allow = None,
) -> None:
    """The lesson: why no defender keeps all K clusters at half the smallest."""
    from .teaching import teach

    teach(counts, clusters, defender, html, plugins or [], allow or [])


@app.command("list")
def list_(json: Json = False, plugins: Plugins = None) -> None:
    """The defenders, adversaries and bundled scenarios, with their parameters."""
    from .listing import show_catalogue

    show_catalogue(json, plugins or [])
