"""The options and the output that the commands share."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from armwise.errors import InputError, one_of

if TYPE_CHECKING:
    from armwise.report import Result


def writable(path: Path | None) -> Path | None:
    """Refuses an output path before the work is done, not after."""
    if path is not None and (path.is_dir() or not path.parent.is_dir()):
        cause = "it is a folder" if path.is_dir() else f"the folder {path.parent} does not exist"
        raise InputError(f"Cannot write {path}: {cause}. Give the path of a file in an existing folder.")
    return path


def _page(path: Path | None) -> Path | None:
    # Also keeps a slip such as `--report results.csv` from overwriting data.
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is an HTML page. Give --report a name that ends in .html, not {path}.")
    return writable(path)


def _picture(path: Path | None) -> Path | None:
    if path is not None:
        one_of("chart format", path.suffix.lower(), (".png", ".svg", ".pdf"))
    return writable(path)


Json = Annotated[bool, typer.Option("--json", help="Print only the result, as JSON.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE", callback=_page, help="Write an HTML report.")]
ChartFile = Annotated[
    Path | None, typer.Option("--chart", metavar="FILE", callback=_picture, help="Write the main chart, PNG or SVG.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="Threads to use. [default: all cores]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
Values = Annotated[str | None, typer.Option(metavar="V,V,...", help="Each arm's worth per success, as in pricing.")]
ArmColumn = Annotated[str | None, typer.Option("--arm", metavar="COL", help="The column that names the arm.")]
RewardColumn = Annotated[
    str | None, typer.Option("--reward", metavar="COL", help="The column with a unit's outcome, or a row's total.")
]
TrialsColumn = Annotated[str | None, typer.Option("--trials", metavar="COL", help="The column with a row's units.")]
PeriodColumn = Annotated[str | None, typer.Option("--period", metavar="COL", help="The column with the day or period.")]


def numbers(option: str, text: str | None) -> list[float] | None:
    """`0.1,0.2` or `10%,20%` as a list."""
    if text is None:
        return None
    try:
        parts = [part.strip() for part in text.split(",")]
        return [float(part[:-1]) / 100 if part.endswith("%") else float(part) for part in parts]
    except ValueError:
        raise InputError(f"{option} takes numbers separated by commas, such as 0.1,0.25; got {text!r}.") from None


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def emit(result: "Result", as_json: bool, report: Path | None = None, chart: Path | None = None) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        from armwise.report.terminal import show

        show(result.document())
    sys.stdout.flush()
    if report:
        result.report(report)
        note(f"Wrote {report}")
    if chart:
        result.chart(chart)
        note(f"Wrote {chart}")
