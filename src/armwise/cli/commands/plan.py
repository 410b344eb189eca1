"""`armwise plan`."""

from typing import Annotated, Any

import typer

from armwise.cli import options, reading
from armwise.cli.startup import put_off_numpy_tools
from armwise.errors import InputError


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def plan(
    arms: Annotated[
        str | None, _option("R,R,...", "Each arm's plausible rate, such as 0.04,0.05; or ARM=R,...")
    ] = None,
    files: Annotated[list[str] | None, _option("FILE", "Take the rates from earlier results.", "--from")] = None,
    per_period: Annotated[str | None, _option("N", "Units in a period, over all arms.")] = None,
    periods: Annotated[str, _option("N", "The most periods that you would run.")] = "60",
    drift: Annotated[float, _option("FACTOR", "Every mean moves steadily to this multiple.")] = 1.0,
    delay: Annotated[int, _option("PERIODS", "How late rewards arrive.")] = 0,
    noise: Annotated[float | None, _option("SHARE", "Each arm's relative noise from period to period.")] = None,
    data: Annotated[str | None, _option("units|counts|running", "What you will analyze. [default: units]")] = None,
    sd: Annotated[float | None, _option("X", "A reward's standard deviation, if rewards are not 0 or 1.")] = None,
    values: options.Values = None,
    minimize: Annotated[bool | None, typer.Option("--minimize/--maximize", help="Whether lower is better.")] = None,
    margin: Annotated[float | None, _option("SHARE", "A relative gap too small to matter. [default: 0.01]")] = None,
    power: Annotated[float, _option("SHARE", "The power that the fixed-size test is sized for.")] = 0.95,
    runs: Annotated[str, _option("N", "Experiments to simulate for each design.")] = "1000",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    arm: options.ArmColumn = None,
    reward: options.RewardColumn = None,
    trials: options.TrialsColumn = None,
    period: options.PeriodColumn = None,
    by: Annotated[str | None, _option("COL", "The column that tells several tests apart.")] = None,
    test: Annotated[str | None, _option("NAME", "With --by, the test to take.")] = None,
    cumulative: reading.Cumulative = None,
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
    """Compare designs before you start: their power, errors, duration and cost."""
    put_off_numpy_tools()
    from armwise import planning
    from armwise.parallel import cluster

    if (arms is None) == (not files):
        raise InputError("Give either --arms, such as --arms 0.04,0.05, or --from with a file of earlier results.")
    columns = {"arm": arm, "reward": reward, "trials": trials, "period": period, "unit": unit, "stratum": stratum}
    spelling = {"cumulative": cumulative, "dates": dates, "success": success, "sheet": sheet, "decimal": decimal}
    sizes = {"per_period": per_period, "periods": periods, "runs": runs}
    given: dict[str, Any] = {name: options.whole(f"--{name.replace('_', '-')}", text) for name, text in sizes.items()}
    given |= columns | spelling | {"by": by, "test": test}
    with cluster(scheduler) as executor:
        result = planning.plan(
            files or options.per_arm("--arms", arms),
            drift=drift,
            delay=delay,
            noise=noise,
            data=data,
            sd=sd,
            values=options.per_arm("--values", values),
            minimize=minimize,
            margin=margin,
            power=power,
            seed=seed,
            threads=threads,
            executor=executor,
            **given,
        )
    options.emit(result, as_json, report, chart)


def register(app: typer.Typer) -> None:
    app.command()(plan)
