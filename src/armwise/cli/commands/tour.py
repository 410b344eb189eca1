"""`armwise tour`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from armwise.cli import options, reading
from armwise.cli.options import option
from armwise.errors import one_of


def tour(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table or a TSPLIB file; - for standard input.")],
    seconds: Annotated[float | None, option("S", "How long to search. [default: by the count of cities]")] = None,
    steps: Annotated[int | None, option("N", "How many steps to take. Unlike seconds, this repeats exactly.")] = None,
    threads: options.Threads = None,
    seed: options.Seed = 0,
    open: Annotated[bool, typer.Option("--open", help="Do not return to the start.")] = False,
    start: Annotated[str | None, option("CITY", "The first city: its name or id, or else its position from 0.")] = None,
    end: Annotated[str | None, option("CITY", "The last city of an open path.")] = None,
    kind: Annotated[
        options.Word | None, option("points|latlon|matrix", "What the numbers are, if no header says.")
    ] = None,
    x: Annotated[str | None, option("COL", "The column with x.", "--x")] = None,
    y: Annotated[str | None, option("COL", "The column with y.", "--y")] = None,
    lat: Annotated[str | None, option("COL", "The column with the latitude, in degrees.")] = None,
    lon: Annotated[str | None, option("COL", "The column with the longitude, in degrees.")] = None,
    sheet: reading.Sheet = None,
    decimal: reading.Decimal = None,
    where: reading.Where = None,
    schedule: Annotated[options.Word, option("NAME", "geometric, linear, reciprocal or logarithmic.")] = "geometric",
    hot: Annotated[float | None, option("T", "The first temperature, as a length.")] = None,
    cold: Annotated[float | None, option("T", "The last temperature, as a length.")] = None,
    out: Annotated[
        list[Path] | None, option("FILE", "Write a .tour file, .json, or the rows in order as .csv, .tsv or .parquet.")
    ] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    chart: options.ChartFile = None,
) -> None:
    """Find a short route through points, places on the globe or a matrix of distances."""
    given: dict[str, Any] = options.passed_on(locals(), "file", "out") | {"start": start or 0}
    from armwise.annealing.tours import solver
    from armwise.annealing.tours.result import FORMATS

    for path in out or ():
        one_of("format for --out", path.suffix.lower(), FORMATS)
        options.writable(path, file)
    result = solver.tour(file, **given)
    # Files first, so that a closed pipe cannot lose a long search.
    for path in out or ():
        result.save(path)
        options.note(f"Wrote {path}")
    options.emit(result, as_json, report, chart)
