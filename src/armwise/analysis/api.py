"""`analyze`: a user's table and options, turned into tests."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args, overload

import numpy as np

from armwise.analysis.analyses import Analyses
from armwise.analysis.findings import OwnCounts, Test
from armwise.analysis.result import Analysis
from armwise.analysis.summary import refuse_final, summarize_all
from armwise.analysis.words import OF_A_SITE, Words, words_of
from armwise.arms import ArmNames, PerArm, arm_values, fraction, parse_numbers, per_arm
from armwise.choices import DatedBy, Goal
from armwise.durations import DAY, Duration, seconds
from armwise.errors import InputError, one_of, suggestion
from armwise.inference import Settings, Sums
from armwise.inference.assignment import shares_moved
from armwise.naming import mention
from armwise.tables.options import FullReading, Measuring, ResultsReading, is_none

if TYPE_CHECKING:
    from armwise import tables
    from armwise.analysis.tracking import Tracking

MOST_ARMS = 2000
PERIODS_OF_A_ROLL_OUT, LEAST_IN_A_ROLL_OUT = 2, 100
_Ending = Literal["earn", "learn"]
# From the surest sign down. Everyday words count only in a short name, and not in a headline.
CONTROL_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^\W*(control|ctrl|baseline|placebo|original|holdout)\W*$",
        r"(?<![a-z])(?<!non.)(?<!not.)(control|ctrl|baseline|placebo|original|holdout)(?![a-z])",
        r"^(?=\S+( \S+)?$).*(?<![a-z])(default|current|old|none|no|null|false)(?![a-z])",
    )
]


class AnalysisOptions(ResultsReading, Measuring, total=False):
    """The keywords of `analyze` apart from `by` and `goal`, which decide the type of its result."""

    control: object
    minimize: bool | None
    pooled: bool
    final: bool
    dated_by: DatedBy | None
    planned: PerArm | None
    margin: float | None
    values: PerArm | None
    min_duration: Duration | None
    effect: float | str | None
    size: int | None
    alpha: float | str | None


@overload
def analyze(data: object, *, goal: Literal["track"], **options: Unpack[AnalysisOptions]) -> "Tracking": ...
@overload
def analyze(
    data: object, *, by: None = None, goal: _Ending | None = None, **options: Unpack[AnalysisOptions]
) -> Analysis: ...
@overload
def analyze(
    data: object, *, by: None = None, goal: Goal | None, **options: Unpack[AnalysisOptions]
) -> "Analysis | Tracking": ...
@overload
def analyze(data: object, *, by: str, goal: Goal | None = None, **options: Unpack[AnalysisOptions]) -> Analyses: ...
def analyze(
    data: object,
    *,
    control: object = None,
    goal: Goal | None = None,
    pooled: bool = False,
    final: bool = False,
    dated_by: DatedBy | None = None,
    planned: PerArm | None = None,
    margin: float | None = None,
    values: PerArm | None = None,
    min_duration: Duration | None = None,
    effect: float | str | None = None,
    size: int | None = None,
    alpha: float | str | None = None,
    **reading: Unpack[FullReading],
) -> "Analysis | Analyses | Tracking":
    """Says who is winning, whether to stop, and how to split next. The verdict is valid however often you look.

    Parameters
    ----------
    data
        A path, several paths, a data frame or a dict of columns. A lazy frame (DuckDB, Ibis, Dask, Spark or Polars)
        is summed where it lies.
    arm, reward, trials, period, unit, stratum
        Columns, where their names are not the usual ones. `reward` is a unit's outcome, or a row's total;
        it may be a ratio, such as `"revenue/orders"`.
    guardrail
        Metrics with the change that they tolerate, such as `"refunds/orders:+10%"` or `"revenue:-2%"`.
    also
        Metrics that are shown and never decide.
    covariate
        Columns from before the test, which take noise out of the comparisons. A blank marks a new unit.
    segment
        Columns, such as the device, for each of whose values the lifts are shown.
    cap
        A quantile of the non-zero values, such as `"99.9%"`, to which larger amounts are cut.
    effect, size
        The smallest relative lift worth shipping, and the planned number of units in all. Either gives the test an end.
    alpha
        The two-sided error rate; 0.05 by default.
    events, window
        A second table, of what the units in `data` did, and how long after its first exposure a unit's events count.
    event_unit, event_time, event_name
        Columns of `events`, where their names are not the usual ones.
    by
        The column that tells tests apart. The result is then a mapping from their names.
    control
        The arm that lifts refer to; by default one that is named like a control, or else the first.
    minimize
        Whether lower is better. It is needed unless the outcome is plainly a good, such as `clicks`, or a harm.
    goal
        `earn` (the default) favours the leader; `learn` ends the test soonest, and is the default with a planned end.
        `track` gives no verdict: it follows means that change, and says who leads now and what changed.
    pooled
        Ignore periods.
    final
        The single, classical look of a test whose size was fixed in advance.
    cumulative
        Whether rows hold running totals.
    dated_by
        `assignment` vouches that a period's totals belong to that period's units, which can decide sooner where
        shares moved. By default they may be dated by `conversion`.
    planned, values
        Each arm's planned share, and its worth per success: in the arms' order, or by name.
        `planned="none"` says that the split was never meant to be even.
    margin
        The relative difference too small to matter; 0.01 by default.
    min_duration
        How long a dated test runs before any verdict, such as `"3d"`. It is a week by default, and 0 turns it off.
    exclude, where
        Labels that are not arms of this test, and conditions such as `"country=US"` that rows must meet.
    blank, aggregate, dates, success, sheet, decimal
        Settle what the file leaves ambiguous; a `Question` names the one that is needed.

    Returns
    -------
    An `Analysis`; with `by`, `Analyses`; with the goal `track`, as in such an experiment's export, `Tracking`.

    Examples
    --------
    >>> result = analyze({"arm": ["old", "new"], "visitors": [10_000, 10_000], "conversions": [400, 560]})
    >>> result.verdict, result.winner
    ('winner', 'new')
    """
    from armwise.tables import read_results

    if goal is not None:
        one_of("goal", goal, get_args(Goal))
    on_time = dated_by is not None and one_of("dated_by", dated_by, get_args(DatedBy)) == "assignment"
    shares = {"effect": effect, "alpha": alpha}
    planned_end: dict[str, Any] = {name: None if x is None else fraction(name, x) for name, x in shares.items()}
    planned_end["size"] = size
    Settings(**{name: value for name, value in planned_end.items() if value is not None})  # Fails before a long read.
    split_unplanned = is_none(planned)
    planned = None if planned is None or split_unplanned else parse_numbers("planned", planned)
    values = None if values is None else parse_numbers("values", values)
    named = [each for each in (planned, values) if isinstance(each, dict)]
    known_arms = [str(name) for each in ([] if control is None else [control], *named) for name in each]
    if planned is not None and reading.get("exclude") is None:
        reading["exclude"] = ""  # Whoever gives each arm's share has said which the arms are.
    # Pooling must not hide moving shares from the single look.
    results = read_results(data, pooled=pooled and not final, known_arms=known_arms, **reading)

    stored, minimize = results.settings or {}, reading.get("minimize")
    if not stored:
        if minimize is None and results.direction.note:
            results = replace(results, notes=(*results.notes, results.direction.note))
        minimize = results.direction.settle(minimize, results.name)
    duration = None if min_duration is None else seconds(min_duration, "min_duration", zero=True)
    chosen = {"goal": goal, "minimize": minimize, "margin": margin, "min_duration": duration, **planned_end}
    if tracks := (goal or stored.get("goal")) == "track":
        _refuse_for_track({"final": final, "pooled": pooled, "planned": planned, **planned_end, **reading}, results)
    even = results.people and planned is None and not split_unplanned
    settings = replace(
        _settings(chosen, stored), final=final, dated_by_assignment=on_time, presume_even=even, metrics=results.metrics
    )
    values = stored.get("values") if values is None else values
    control = stored.get("control") if control is None else control
    _check_control(control, results, planned)

    tests = []
    for sums in results.tests:
        test = _test(sums if tracks else results.restated or sums, results, settings, control, planned, values)
        if results.restated:
            test = replace(test, own=OwnCounts.of(sums.count, sums.total, sums.mature))
        if stored:
            test = _as_live_saw_it(test, stored, own_split=goal is None)
            if (settings.minimize, values) != (bool(stored.get("minimize")), stored.get("values")):
                test = replace(test, dropped=None, for_good=None, given_up=None, shipped=None)  # By another measure.
        if pooled and final and shares_moved(sums.by_period(sums.trials)):
            refuse_final(test.name)
        tests.append(test.pooled() if pooled and final else test)
    if tests[0].name is None:
        return _of_one_test(replace(tests[0], title=_title(data), notes=results.notes), results, tracks)
    found = {str(test.name): analysis for test, analysis in zip(tests, summarize_all(tests), strict=True)}
    return Analyses(found, _title(data), tuple(results.notes), results.to_dict())


def _settings(chosen: Mapping[str, object], stored: Mapping[str, object]) -> Settings:
    """The options that were `chosen` override those that a live experiment's export has `stored`."""
    merged = {name: stored.get(name) for name in (*chosen, "floor", "holdback")}
    merged |= {name: value for name, value in chosen.items() if value is not None}
    options: dict[str, Any] = {name: value for name, value in merged.items() if value is not None}
    if "track" in (options.get("goal"), stored.get("goal")):  # That goal has a floor of another kind.
        options.pop("floor", None)
    if options.get("goal") == "track":
        del options["goal"]
    if "effect" in options or "size" in options:
        options.setdefault("goal", "learn")  # A planned size assumes the split that ends the test soonest.
    return Settings(**options)


def _check_control(control: object, results: "tables.Results", planned: PerArm | None) -> None:
    arms = [*dict.fromkeys(name for sums in results.tests for name in sums.arms)]
    known = [*(sums.arms for sums in results.tests), [*planned] if isinstance(planned, Mapping) else []]
    if control is not None and all(_position(control, names) is None for names in known):
        raise InputError(f"Unknown control {control!r}. {suggestion(control, arms)}")


def _of_one_test(test: Test, results: "tables.Results", tracks: bool) -> "Analysis | Tracking":
    if len(test.names) < 2:
        raise InputError(
            f"The data hold one arm only, {test.names[0]!r}, so there is nothing to compare. Name the arms' "
            f"column with {mention('arm')}, or give a file for each arm."
        )
    if not tracks:
        return replace(summarize_all([test])[0], reading=results.to_dict())
    from armwise.analysis.tracking import follow

    stored = results.settings or {}
    floor = stored.get("floor") if stored.get("goal") == "track" else None
    return replace(follow(test, floor or 0.0), reading=results.to_dict())


def _refuse_for_track(given: Mapping[str, object], results: "tables.Results") -> None:
    for name in ("final", "pooled", "planned", "effect", "size", "by", "guardrail", "also", "covariate", "segment"):
        if given.get(name):
            raise InputError.about(
                name, "is for a test that ends in a decision, and the goal track gives none. Leave it out."
            )
    if results.metrics.primary.denominator is not None:
        raise InputError.about("reward", "is a ratio, which the goal track cannot follow. Name one column.")


def _title(data: Any) -> str:
    paths = data if isinstance(data, list | tuple) else [data]
    names = [Path(path).name for path in paths[:3] if isinstance(path, str | PathLike) and path != "-"]
    return f"Analysis of {', '.join(names)}{', ...' if len(paths) > 3 else ''}" if names else "Analysis"


def _test(
    table: Sums,
    results: "tables.Results",
    settings: Settings,
    control: Any,
    planned: PerArm | None,
    values: PerArm | None,
) -> Test:
    names, where = list(table.arms), "" if table.name is None else f" in {table.name}"
    if len(names) > MOST_ARMS:
        raise InputError(
            f"There are {len(names):,} arms{where}, and the limit is {MOST_ARMS:,}. If that column holds ids, name "
            f"the arms' column with {mention('arm')}."
        )
    if isinstance(planned, Mapping):  # An arm that got no unit has no row, and is just what the check must find.
        names += [str(name) for name in planned if _position(name, names) is None and len(planned) > len(table.arms)]

    assert table.period is not None
    dated, stratified = tuple(table.periods) != ("all",), len(table.period) > len(table.periods)
    # Where a single date is all there is, no reward can have been dated into another period.
    several = len(table.periods) > 1 or table.start is None
    sums = replace(
        table,
        squares=None if results.kind == "binary" else table.squares,
        counts=dated and several and results.layout != "units",
        period=table.period if stratified else None,
        stratum=np.unique(table.strata, return_inverse=True)[1] if stratified and table.strata else None,
        mature=None,
    )
    if missing := len(names) - len(table.arms):
        sums = sums.map(lambda part: np.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, missing)]))
    settings = replace(
        settings,
        control=_control(control, names, results.columns.get("arm", "")),
        planned=None if planned is None else per_arm("planned", planned, names, where),
        values=None if values is None else arm_values("values", values, names, where),
    )
    periods = [table.periods[position] for position in table.period] if dated else None
    outcome, arm_column = results.direction.name, results.columns.get("arm", "")
    words = words_of(results.columns.get("trials") or results.columns.get("unit"), outcome, sums)
    if results.settings:
        words = OF_A_SITE if results.settings.get("missing") == "zero" else Words()
    return Test(
        names,
        sums,
        settings,
        periods,
        table.mature,
        name=table.name,
        title=table.name or "",
        outcome=outcome,
        words=words,
        rolled_out=None if results.settings else _rolled_out(sums),  # An export says so itself.
        arms_are_prices="price" in arm_column.lower(),
    )


def _rolled_out(sums: Sums) -> int | None:
    """The arm that has had all the units for days, after it ran beside another. A few stragglers do not count."""
    if len(sums.trials) <= PERIODS_OF_A_ROLL_OUT:
        return None
    trials = sums.by_period(sums.trials)
    latest = trials[-PERIODS_OF_A_ROLL_OUT:].sum(0)
    if sums.start is not None and sums.end is not None:
        latest = np.maximum(latest, sums.trials[sums.end > sums.end[-1] - 2 * DAY].sum(0))
    arm = int(latest.argmax())
    if latest[arm] < LEAST_IN_A_ROLL_OUT or latest[arm] < 0.999 * latest.sum():
        return None
    return arm if ((trials[:, arm] > 0) & (np.count_nonzero(trials, 1) > 1)).any() else None


def _position(name: Any, names: Sequence[str]) -> int | None:
    return ArmNames(names).find(str(name))


def _control(control: Any, names: list[str], column: str) -> int:
    if control is not None and (position := _position(control, names)) is not None:
        return position
    patterns = CONTROL_NAMES
    if len(names) == 2 and re.fullmatch(r"(?i)(is.?)?(control|holdout)(.?group)?", column):
        patterns = [*patterns[:2], re.compile(r"(?i)^(1|true|yes|y)$")]
    return next((at for pattern in patterns for at, name in enumerate(names) if pattern.search(name)), 0)


def _as_live_saw_it(test: Test, stored: Mapping[str, Any], own_split: bool) -> Test:
    """A live experiment's export says which arms were withdrawn or dropped, and any split that was set by hand."""
    keys = ("retired", "paused", "dropped", "for_good", "spared", "breached", "excused", "given_up", "shipped")
    marked = {key: np.isin(test.names, stored.get(key) or []) for key in keys}
    withdrawn, dropped, for_good = marked["retired"] | marked["paused"], marked["dropped"], marked["for_good"]
    shares = np.array(stored["shares"], float) if own_split and stored.get("shares") else None
    test = replace(test, available=~withdrawn, retired=withdrawn & ~marked["paused"], shares=shares)
    test = replace(test, dropped=dropped, for_good=for_good, spared=marked["spared"], objection=stored.get("objection"))
    test = replace(test, breached=marked["breached"], excused=marked["excused"])
    test = replace(test, given_up=marked["given_up"], shipped=marked["shipped"])
    if shares is not None and shares.max() == 1 and (~withdrawn).sum() > 1:
        test = replace(test, rolled_out=int(shares.argmax()))
    if stored.get("contextual"):
        return replace(test, mature=np.zeros(len(test.sums.trials), bool), contextual=True)
    return test
