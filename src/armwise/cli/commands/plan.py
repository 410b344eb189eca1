"""`armwise plan`."""

from typing import Annotated, Any

from armwise.arms import parse_numbers
from armwise.cli import options, reading
from armwise.cli.options import option
from armwise.errors import InputError


@reading.taking(reading.ONE_TEST)
def plan(
    arms: Annotated[str | None, option("R,R,...", "Each arm's plausible rate, such as 0.04,0.05; or ARM=R,...")] = None,
    files: Annotated[list[str] | None, option("FILE", "Take the rates from earlier results.", "--from")] = None,
    per_period: Annotated[str | None, option("N", "Units in a period, over all arms.")] = None,
    periods: Annotated[str, option("N", "The most periods that you would run.")] = "60",
    period_length: Annotated[str | None, option("TIME", "How long a period is, such as 1h. [default: 1d]")] = None,
    min_duration: Annotated[str, option("TIME", "The least time before a verdict; 0 for none.")] = "7d",
    drift: Annotated[float, option("FACTOR", "Every mean moves steadily to this multiple.")] = 1.0,
    delay: Annotated[int, option("PERIODS", "How late rewards arrive.")] = 0,
    noise: Annotated[float | None, option("SHARE", "Each arm's relative noise from period to period.")] = None,
    data: Annotated[
        options.Word | None, option("units|counts|running", "What you will analyze. [default: units]")
    ] = None,
    sd: Annotated[float | None, option("X", "A reward's standard deviation, if rewards are not 0 or 1.")] = None,
    values: options.Values = None,
    margin: options.Margin = None,
    effect: Annotated[str | None, option("5%", "The smallest relative lift worth shipping.")] = None,
    size: Annotated[str | None, option("N", "The planned number of units in all.")] = None,
    alpha: Annotated[str, option("SHARE", "The two-sided error rate.")] = "0.05",
    guardrail: Annotated[
        list[str] | None, option("METRIC:+10%", "A metric's tolerated change. May be repeated.")
    ] = None,
    baseline: Annotated[str | None, option("METRIC=R,...", "Each guardrail's present rate or mean.")] = None,
    baseline_sd: Annotated[
        str | None, option("METRIC=X,...", "The standard deviation of each that is an amount.")
    ] = None,
    control: Annotated[str | None, option("ARM", "The control among the earlier results.")] = None,
    covariate: Annotated[
        list[str] | None, option("COL", "A value from before the test, in the earlier results.")
    ] = None,
    cap: Annotated[str | None, option("99.9%", "Cut the earlier results' amounts to this quantile.")] = None,
    power: Annotated[float, option("SHARE", "The power that the fixed-size test is sized for.")] = 0.95,
    policy: Annotated[list[str] | None, option("NAME", "Add a policy as a design. May be repeated.")] = None,
    policy_file: options.PolicyFiles = None,
    runs: Annotated[str, option("N", "Experiments to simulate for each design.")] = "1000",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    report: options.Report = None,
    chart: options.ChartFile = None,
    **table: Any,
) -> None:
    """Compare designs before you start: their size, power, errors, duration and cost."""
    given: dict[str, Any] = options.passed_on(locals(), "arms", "files") | {"policy": options.policies(policy)}
    from armwise import planning
    from armwise.parallel import cluster

    if (arms is None) == (not files):
        raise InputError("Give either --arms, such as --arms 0.04,0.05, or --from with a file of earlier results.")
    given |= {name: options.whole(name, given[name]) for name in ("per_period", "periods", "runs", "size")}
    options.run_policy_files(*policy_file or ())
    with cluster(scheduler) as executor:
        result = planning.plan(files if arms is None else parse_numbers("arms", arms), executor=executor, **given)
    options.emit(result, as_json, report, chart)
