"""`armwise analyze`."""

from typing import Annotated, Any

import typer

from armwise.cli import options, reading
from armwise.cli.options import option


@reading.taking(reading.RESULTS)
def analyze(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="A table, a file for each arm, or - for stdin.")
    ],
    control: Annotated[str | None, option("ARM", "The arm that lifts refer to.")] = None,
    goal: Annotated[
        options.Word | None,
        option(
            "earn|learn|track",
            "Favour the leader, end soonest, or follow change. [default: earn; learn with a planned end]",
        ),
    ] = None,
    pooled: Annotated[bool, typer.Option("--pooled", help="Ignore periods.")] = False,
    final: Annotated[bool, typer.Option("--final", help="The single look of a test of fixed size.")] = False,
    dated_by: Annotated[
        options.Word | None, option("assignment|conversion", "Which period a late reward counts in. [default: either]")
    ] = None,
    planned: Annotated[
        str | None, option("S,S,...", "Check the counts against these shares; ARM=S,...; or none.")
    ] = None,
    min_duration: Annotated[
        str | None, option("TIME", "The least time before a verdict on dated results; 0 for none. [default: 7d]")
    ] = None,
    guardrail: Annotated[
        list[str] | None, option("METRIC:+10%", "A metric that may rise (+) or fall (-) by this much. May be repeated.")
    ] = None,
    also: Annotated[
        list[str] | None, option("METRIC", "A column, or a ratio of two, to show. May be repeated.")
    ] = None,
    covariate: Annotated[list[str] | None, option("COL", "A value from before the test, to take out noise.")] = None,
    segment: Annotated[list[str] | None, option("COL", "Show the lifts for each value of this column.")] = None,
    cap: Annotated[str | None, option("99.9%", "Cut amounts to this quantile of their non-zero values.")] = None,
    effect: Annotated[str | None, option("5%", "The smallest relative lift worth shipping.")] = None,
    size: Annotated[str | None, option("N", "The planned number of units in all, at which the test ends.")] = None,
    alpha: Annotated[str | None, option("SHARE", "The two-sided error rate. [default: 0.05]")] = None,
    events: Annotated[str | None, option("FILE", "What the units did; the first table says who saw what.")] = None,
    window: Annotated[str | None, option("TIME", "How long after its first exposure a unit's events count.")] = None,
    event_unit: Annotated[str | None, option("COL", "The events' column that identifies the unit.")] = None,
    event_time: Annotated[str | None, option("COL", "The events' column with their time.")] = None,
    event_name: Annotated[str | None, option("COL", "The events' column that says what happened.")] = None,
    margin: options.Margin = None,
    values: options.Values = None,
    as_json: options.Json = False,
    report: options.Report = None,
    chart: options.ChartFile = None,
    **table: Any,
) -> None:
    """Say who is winning, whether you can stop, and how to split the next period's traffic."""
    given: dict[str, Any] = options.passed_on(locals(), "files") | {"size": options.whole("size", size)}
    from armwise import analysis

    options.emit(analysis.analyze(files[0] if len(files) == 1 else files, **given), as_json, report, chart)
