"""The flags that several commands share, and the groups in which they come."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option


def _text(metavar: str, about: str) -> Any:
    return Option(metavar=metavar, help=about)


# The table
Data = Annotated[str, Argument(help="A CSV, TSV, .gz, .xlsx, ARFF, Parquet, .npy or .npz file; - is standard input.")]
Label = Annotated[str | None, _text("COLUMN", "The column of true clusters.")]
Count = Annotated[str | None, _text("COLUMN", "The rows are items, with their counts in this column.")]
Item = Annotated[str | None, _text("COLUMN", "The column that names items, or A,B. Without --count, rows are counted.")]
Clusters = Annotated[int | None, _text("K", "The number of true clusters.")]
Columns = Annotated[str | None, _text("A,B", "The features. [default: every measurement]")]
Decimal = Annotated[str | None, _text("MARK", "The decimal mark, . or , where the file leaves it open.")]
Sep = Annotated[str | None, _text("MARK", "The separator, such as ; or tab or space. [default: found]")]
Sheet = Annotated[str | None, _text("NAME", "The workbook's sheet. [default: the one with the named columns]")]
Header = Annotated[int | None, _text("ROW", "The header's row number, or 0 if there is none. [default: found]")]
Where = Annotated[list[str] | None, _text("COLUMN=VALUE", "Use only these rows; != leaves them out. Repeatable.")]
Exclude = Annotated[list[str] | None, _text("ITEM", "Leave out the rows of this item or label. Repeatable.")]
Include = Annotated[list[str] | None, _text("ITEM", "Count this item, though it looks like a total. Repeatable.")]
AddUp = Annotated[bool, Option("--add-up", help="Add up all rows of one name, whatever else tells them apart.")]
DropRows = Annotated[str | None, _text("ROWS", "Leave out these rows, as in 8,9 or 20-25.")]
KeepRows = Annotated[str | None, _text("ROWS", "Use these rows, though they look like totals, units or notes.")]
ExactLabels = Annotated[
    bool, Option("--exact-labels", help="Take labels and items as written: no merging, and -1 and NA are names.")
]

# The rules
Keep = Annotated[
    list[int] | None, _text("L", "Find the budget that leaves fewer than L. Repeatable. [default: each L]")
]
Threat = Annotated[str | None, Option(help="replace, add or remove. [default: replace]")]
Ties = Annotated[str | None, Option(help="Who wins a tie: adversary or defender. [default: adversary]")]
Tolerance = Annotated[float | None, Option(help="How far a centre may be off, in standard deviations. [default: 2]")]
ListSize = Annotated[int | None, _text("R", "How many centres a defender may list. [default: K]")]
Box = Annotated[bool, Option("--box", help="Keep moved points inside the data's range.")]
Radius = Annotated[float | None, Option(help="Keep each moved point within this distance of where it was.")]
Survival = Annotated[str | None, Option(help="Score by centre or by members. [default: centre; members in an audit]")]
Values = Annotated[str | None, Option(help="The rows that may be written: any, plausible or copies. [default: any]")]
Bounds = Annotated[list[str] | None, _text("COLUMN=LOW,HIGH", "A column's range, as in age=18,99. Repeatable.")]
Frozen = Annotated[list[str] | None, _text("A,B", "Columns that a changed row must keep. Repeatable.")]
Target = Annotated[str | None, _text("NAME", "The cluster or item that must be lost. [default: any]")]
Promote = Annotated[str | None, _text("NAME", "The item that must get onto the list.")]

# The run
Budgets = Annotated[
    list[int] | None,
    Option("--budget", metavar="M", help="Ask how many clusters survive M, in place of a search. Repeatable."),
]
Out = Annotated[Path | None, _text("DIR", "Store results, witnesses and the report here. The same command resumes.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Let --out replace another run's results.")]
Workers = Annotated[int, _text("N", "Local processes to play on.")]
Scheduler = Annotated[str | None, _text("ADDRESS", "Play on this Dask cluster.")]
TimeLimit = Annotated[float | None, _text("SECONDS", "Fail a match that runs longer, and keep its best break so far.")]
Require = Annotated[int | None, _text("M", "Exit with status 1 if anything breaks below M, or a search is cut short.")]
Proof = Annotated[bool, Option("--proof", help="Let --require pass only if it is proved.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check the input and count the matches, without playing.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Load strategies from this file, which runs it. Repeatable."),
]
Allow = Annotated[list[str] | None, _text("MODULE", "Let module:Class name a clusterer from this module. Repeatable.")]
Seed = Annotated[int | None, Option(help="The seed for boards, defenders and attacks. [default: 0]")]
Trials = Annotated[int | None, Option(help="Repeat with this many seeds. [default: 1]")]

Effort = Annotated[int | None, _text("FITS", "The most fits in one search. [default: 1000, or a scenario's own]")]
Seconds = Annotated[float | None, Option(help="End the work after this long, with the best so far.")]
Key = Annotated[str | None, _text("A,B", "The columns that name each row. [default: its number in the file]")]
Show = Annotated[str | None, _text("A,B", "Columns to show on the page, though the pipeline does not read them.")]
RowByRow = Annotated[bool, Option("--row-by-row", help="Vouch that each step treats each row alone, for a proof.")]

NAMING: dict[str, Any] = {"key": Key, "show": Show}
PIPELINE = NAMING | {"effort": Effort, "seconds": Seconds}
ROWS: dict[str, Any] = {"decimal": Decimal, "sheet": Sheet, "header": Header, "where": Where, "exclude": Exclude}
ROWS |= {"drop_rows": DropRows, "keep_rows": KeepRows, "exact_labels": ExactLabels, "sep": Sep}
COUNTS: dict[str, Any] = {"include": Include, "add_up": AddUp}
THREAT: dict[str, Any] = {"threat": Threat, "ties": Ties}
RULES = THREAT | {"tolerance": Tolerance, "list_size": ListSize, "box": Box, "radius": Radius, "survival": Survival}
RULES |= {"values": Values, "bounds": Bounds, "frozen": Frozen}
OUTPUT = {"out": Out, "overwrite": Overwrite, "json": Json}
CODE = {"plugins": Plugins, "allow": Allow}
SEARCH: dict[str, Any] = {"target": Target, "seed": Seed, "workers": Workers, "require": Require, "proof": Proof}
TOURNAMENT = SEARCH | {"promote": Promote, "budgets": Budgets, "trials": Trials, "scheduler": Scheduler}
TOURNAMENT |= {"time_limit": TimeLimit, "dry_run": DryRun, "effort": Effort}
_DEFAULTS = {"workers": 1}  # any other is None, or False for a switch


def with_flags(*groups: Mapping[str, Any], **more: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command these flags beside its own parameters. It receives them in `**given`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        own = [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        for name, kind in [flag for group in (more, *groups) for flag in group.items()]:
            default = False if get_args(kind)[0] is bool else _DEFAULTS.get(name)
            own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind))
            command.__annotations__[name] = kind
        del command.__annotations__["given"]
        command.__signature__ = Signature(own)  # type: ignore[attr-defined]
        return command

    return decorate
