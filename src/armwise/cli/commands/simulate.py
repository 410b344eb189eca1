"""`armwise simulate`."""

import re
from pathlib import Path
from typing import Annotated, Any

from armwise.cli import options, reading
from armwise.cli.options import option
from armwise.errors import InputError, one_of

COMPILING = "Compiling the policies. This takes a few seconds each, on first use only."
CALL = r"\s*(?:([^=,()]+)=\s*)?(\w+)\(([^()]*)\)\s*(?:,|$)"  # One arm of A=beta(2,5),B=beta(3,5).
EXAMPLES = """\b
Examples:
  armwise simulate --arms 0.1,0.1,0.48,0.5
  armwise simulate --arms random:10 --policy thompson --policy epsilon-greedy:epsilon=0.5
  armwise simulate --arms random:10 --sweep epsilon-greedy:epsilon=0.01..0.5 --chart sweep.png
  armwise simulate --from results.csv --report report.html
"""


@reading.taking(reading.ONE_TEST)
def simulate(
    arms: Annotated[str | None, option("M,M,...", "Means; A=0.1,B=0.2; random:10; or beta(2,5),t(3).")] = None,
    files: Annotated[list[Path] | None, option("FILE", "Take the arms from a test's results.", "--from")] = None,
    replay: Annotated[str | None, option("FILE", "Replay a table with a column of rewards for each arm.")] = None,
    problems: Annotated[str | None, option("FILE", "A table with a row of means for each run.")] = None,
    environment: Annotated[str | None, option("FILE:NAME", "An aw.Environment in a Python file.")] = None,
    agent: Annotated[list[str] | None, option("FILE:NAME", "A plain Python agent's maker. May be repeated.")] = None,
    sweep: Annotated[list[str] | None, option("NAME:KEY=X..Y", "Compare a grid of a policy's parameter.")] = None,
    policy: Annotated[list[str] | None, option("NAME", "Repeat it for each; see `armwise policies`.")] = None,
    policy_file: options.PolicyFiles = None,
    horizon: Annotated[str | None, option("N", "Rounds in a run. [default: 10000, or the table's size]")] = None,
    runs: Annotated[str | None, option("N", "Runs of each policy. [default: 1000, or fewer if very long]")] = None,
    rewards: Annotated[str | None, option("KIND", "bernoulli, normal, poisson, exponential or categorical.")] = None,
    noise: Annotated[
        str | None, option("SD", "The spread of normal rewards, or SD,SD,... by arm. [default: 1]")
    ] = None,
    levels: Annotated[str | None, option("X,X,...", "Categorical outcomes; --arms is then P,P,P/P,P,P.")] = None,
    values: options.Values = None,
    batch: Annotated[str, option("N", "Hand the rewards over every so many rounds.")] = "1",
    delay: Annotated[str, option("N", "The rounds that a reward takes to arrive.")] = "0",
    drift: Annotated[str | None, option("X", "The means move to this multiple, or to M,M,...")] = None,
    switch: Annotated[list[str] | None, option("N:M,M,...", "The means after round N. May be repeated.")] = None,
    features: Annotated[int | None, option("N", "The context's length for linear:10 (5) or catalogue:200 (8).")] = None,
    label: Annotated[str | None, option("COL", "With --from, the column whose labels are the arms.")] = None,
    context: Annotated[str | None, option("COL,...", "The columns to show, with --label or --replay.")] = None,
    method: Annotated[options.Word, option("NAME", "rounds plays every round; leaps skips ahead exactly.")] = "auto",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    report: options.Report = None,
    pulls: Annotated[Path | None, option("FILE", "Write each run's pulls and totals by arm, as CSV.")] = None,
    chart: options.ChartFile = None,
    chart_name: Annotated[str | None, option("NAME", "The chart that --chart writes. [default: regret]")] = None,
    **table: Any,
) -> None:
    """Compare policies on simulated arms, and see which loses least."""
    given = options.passed_on(locals(), "files", "problems", "environment", "agent", "policy", "pulls", "chart_name")
    if sum(source is not None for source in (arms, files or None, replay, problems, environment)) != 1:
        raise InputError(
            "Give one of --arms, such as --arms 0.1,0.5; --from with a test's results; --replay; --problems; or "
            "--environment."
        )
    if pulls and options.writable(pulls, replay, problems, *files or ()).suffix.lower() != ".csv":
        raise InputError(f"Give --pulls a name that ends in .csv, not {pulls}.")
    if chart_name and not chart:
        raise InputError("--chart-name picks the chart that --chart writes. Add --chart with a file's name.")
    given |= {name: options.whole(name, given[name]) for name in ("horizon", "runs", "batch", "delay")}
    given |= {
        "arms": files or _own_arms(problems, environment) if arms is None else _arms(arms),
        "levels": options.numbers("--levels", levels),
        "values": options.per_arm("--values", values),
        "drift": _one_or_each("--drift", drift),
        "noise": _one_or_each("--noise", noise),
        "switch": _switches(switch) if switch else None,
        "rewards": rewards or ("categorical" if _has_chances(arms) else None),
    }

    from armwise import simulation
    from armwise.kernels.compiler.events import when_compiling
    from armwise.parallel import cluster
    from armwise.simulation.charts import NAMES

    if chart_name:
        one_of("chart", re.sub(r"_\d+$", "", chart_name), NAMES)
    options.run_policy_files(*policy_file or ())
    policies: Any = options.policies(policy)
    if agent:
        policies = {name: name for name in policies or ()} | dict(options.defined_in("--agent", each) for each in agent)
    with cluster(scheduler) as executor, when_compiling(lambda: options.note(COMPILING)):
        result = simulation.simulate(policies=policies, executor=executor, **given)
    if pulls:  # First, so that a closed pipe cannot lose it.
        result.to_frame("pulls").write_csv(pulls)
        options.note(f"Wrote {pulls}")
    options.emit(result, as_json, report, chart, chart_name)


def _own_arms(problems: str | None, environment: str | None) -> Any:
    if problems is not None:
        from armwise.simulation.replay import read_problems

        return read_problems(problems)
    return None if environment is None else options.defined_in("--environment", environment)[1]


def _distributions(calls: list[tuple[str, str, str]]) -> Any:
    from scipy import stats

    known = [name for name, law in vars(stats).items() if isinstance(law, stats.rv_continuous | stats.rv_discrete)]
    laws = {}
    for place, (name, family, numbers) in enumerate(calls, 1):
        law = getattr(stats, one_of("SciPy distribution", family, known))
        try:
            laws[name.strip() or str(place)] = law(*options.numbers("--arms", numbers.strip() or None) or ())
        except TypeError:
            raise InputError(f"{family} takes ({law.shapes or 'loc, scale'}); got ({numbers}).") from None
    if len(laws) < len(calls):
        raise InputError("In --arms, give each arm its own name, or name none.")
    return laws


def _has_chances(text: str | None) -> bool:
    return bool(re.search(r",[^,=]*\d%?\s*[/;]", text or ""))


def _arms(text: str) -> Any:
    if re.fullmatch(r"(?i)\s*(random|linear|catalog|catalogue)(:.*)?", text):
        return text
    if re.fullmatch(f"(?:{CALL})+", text):
        return _distributions(re.findall(CALL, text))
    if not _has_chances(text):
        return options.per_arm("--arms", text)
    named = [part.rpartition("=") for part in re.split("[/;]", text)]
    rows = [options.numbers("--arms", chances) for _, _, chances in named]
    names = [name.strip() for name, _, _ in named]
    if any(names) and (not all(names) or len(set(names)) < len(names)):
        raise InputError("In --arms, give each arm its own name, or name none.")
    return dict(zip(names, rows, strict=True)) if any(names) else rows


def _one_or_each(flag: str, text: str | None) -> Any:
    given = options.per_arm(flag, text)
    return given[0] if isinstance(given, list) and len(given) == 1 else given


def _switches(given: list[str]) -> dict[Any, Any]:
    switches = {}
    for text in given:
        after, colon, means = text.partition(":")
        if not colon or (round_ := options.whole("switch", after)) in switches:
            raise InputError(f"--switch takes a round, once, and the means after it, as in 500:0.1,0.9; got {text!r}.")
        switches[round_] = options.per_arm("--switch", means)
    return switches
