"""`armwise analyze`."""

from typing import Annotated, Any

import typer

from armwise.cli import options, reading
from armwise.cli.startup import put_off_numpy_tools


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def analyze(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="A table, a file for each arm, or - for stdin.")
    ],
    arm: options.ArmColumn = None,
    reward: options.RewardColumn = None,
    trials: options.TrialsColumn = None,
    period: options.PeriodColumn = None,
    by: Annotated[str | None, _text("COL", "Analyze each test that this column names.")] = None,
    control: Annotated[str | None, _text("ARM", "The arm that lifts refer to.")] = None,
    minimize: Annotated[bool | None, typer.Option("--minimize/--maximize", help="Whether lower is better.")] = None,
    goal: Annotated[str | None, _text("earn|learn", "Favour the leader, or end soonest. [default: earn]")] = None,
    pooled: Annotated[bool, typer.Option("--pooled", help="Ignore periods.")] = False,
    final: Annotated[bool, typer.Option("--final", help="The single look of a test of fixed size.")] = False,
    cumulative: reading.Cumulative = None,
    dated_by: Annotated[
        str | None, _text("assignment|conversion", "Which period a late reward counts in. [default: either]")
    ] = None,
    planned: Annotated[str | None, _text("S,S,...", "Check the counts against these shares; or ARM=S,...")] = None,
    margin: Annotated[float | None, _text("SHARE", "A relative gap too small to matter. [default: 0.01]")] = None,
    values: options.Values = None,
    unit: reading.Unit = None,
    stratum: reading.Stratum = None,
    dates: reading.Dates = None,
    success: reading.Success = None,
    sheet: reading.Sheet = None,
    decimal: reading.Decimal = None,
    as_json: options.Json = False,
    report: options.Report = None,
    chart: options.ChartFile = None,
) -> None:
    """Say who is winning, whether you can stop, and how to split the next period's traffic."""
    put_off_numpy_tools()
    from armwise import analysis

    result = analysis.analyze(
        files[0] if len(files) == 1 else files,
        arm=arm,
        reward=reward,
        trials=trials,
        period=period,
        by=by,
        control=control,
        minimize=minimize,
        goal=goal,
        pooled=pooled,
        final=final,
        cumulative=cumulative,
        dated_by=dated_by,
        planned=options.per_arm("--planned", planned),
        margin=margin,
        values=options.per_arm("--values", values),
        unit=unit,
        stratum=stratum,
        dates=dates,
        success=success,
        sheet=sheet,
        decimal=decimal,
    )
    options.emit(result, as_json, report, chart)


def register(app: typer.Typer) -> None:
    app.command()(analyze)
