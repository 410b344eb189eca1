"""The export of a live experiment: what its writer stores, and the one reader of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.metrics import Metrics
from armwise.naming import mention
from armwise.sums import Sums
from armwise.tables.aggregate import membership
from armwise.tables.aggregate.arranging import arrange
from armwise.tables.aggregate.blanks import UNKNOWN_OUTCOME
from armwise.tables.aggregate.cells import MOST_CELLS, grouped, sum_units
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns.direction import Direction
from armwise.tables.columns.names import counted, key, listed
from armwise.tables.export_terms import PRIMARY, UnitTerms, columns_for
from armwise.tables.filters import filtered
from armwise.tables.options import Options
from armwise.tables.sums import Results
from armwise.tables.table import Compact, Plan, Table
from armwise.tables.values.distinct import Distinct, categories

VERSION = 2
MOST_PERIODS = 1_000_000
MOST_OFFERS = 1_000_000_000
"""The limit on decisions times arms. Only arms that come and go reach it."""
_NUMBERS = ("arm_index", "reward", "period")
_TEXTS = ("mature", "eligible", "settings")
_PERIOD_TIMES = ("period_start", "period_end")  # An export of version 1 has only each decision's `timestamp`.


class ExportSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The experiment's settings, which the first row of its export holds as JSON. None stands for the default."""

    version: int = VERSION
    arms: list[str]
    retired: list[str] = []
    """The arms that are paused or withdrawn."""
    paused: list[str] = []
    """Those of them that are only paused."""
    for_good: list[str] = []
    """The dropped arms that get no holdback."""
    dropped: list[str] = []
    """The arms that lost, and so get no more traffic."""
    spared: list[str] = []
    """The arms that would lose, but for late rewards or a guess about linked units."""
    objection: str | None = None
    """Which of the two it is."""
    shares: list[float] | None = None
    """A split that was set by hand, or that allows for the objection."""
    kind: Literal["binary", "continuous"] = "continuous"
    missing: Literal["zero", "unknown"] = "unknown"
    """What the outcome of a unit with no reward is."""
    minimize: bool = False
    values: list[float] | None = None
    goal: str | None = None
    margin: float | None = None
    control: str | None = None
    contextual: bool = False
    min_duration: float | None = None
    floor: float | None = None
    holdback: float | None = None
    arrived: dict[int, list[float]] | None = None
    """By period, the share of each arm's rewards that should have come, where that is not all. None if unknown."""
    uneven: list[int] = []
    """The periods in which a slower arm was still waiting for its rewards."""
    metrics: Metrics | None = None
    """Where there are further metrics, covariates or segments."""
    blank: list[str] = []
    """Those of their columns in which a blank is unknown, and not zero."""
    breached: list[str] = []
    """The arms that were shown to breach a guardrail."""
    excused: list[str] = []
    """The arms that run in spite of a breach."""
    given_up: list[str] = []
    """The arms that a planned test has ended without."""
    shipped: list[str] = []
    """The arm that a status has said to ship."""
    out_of_stock: dict[str, list[int]] = {}
    """Where it ranks: by arm, the periods from which it was out of stock, in again, and so on."""
    effect: float | None = None
    size: int | None = None
    alpha: float | None = None

    def as_json(self) -> str:
        return msgspec.json.encode(self).decode()


@dataclass(frozen=True)
class Export:
    """An export's settings and its decisions.

    `rows` has each decision's `arm`, `period` and `outcome`, and says whether its period is `mature` and whether its
    reward is still `awaited`. A conversion that has not come counts as zero; any other missing outcome is NaN.
    """

    settings: ExportSettings
    rows: Rows

    def leave_out_unknown(self) -> None:
        self.rows.leave_out(np.isnan(self.rows["outcome"]), UNKNOWN_OUTCOME)

    def settle_unknown(self) -> UnitTerms | None:
        """Several metrics share their units, so only an export with no terms leaves the unknown outcomes out."""
        if self.settings.metrics is None:
            self.leave_out_unknown()
            return None
        return UnitTerms(self.rows, self.settings.metrics, self.settings.blank)

    def eligible(self) -> NDArray[np.bool_] | None:
        """`[row, arm]`, or None where every arm was eligible throughout."""
        table, arms = self.rows.table, self.settings.arms
        sets = Distinct.of(table.frame["eligible"])
        if not any(sets.values):
            return None
        if len(table) * len(arms) > MOST_OFFERS:
            raise InputError(
                f"{table.name} has {len(table):,} decisions among {len(arms):,} arms that were not always eligible, "
                f"which is too many. Keep fewer rows with {mention('where')}."
            )
        masks = np.ones((len(sets.values), len(arms)), bool)
        for at, text in enumerate(sets.values):
            try:
                masks[at] = np.isin(arms, msgspec.json.decode(text, type=list[str])) if text else True
            except (msgspec.DecodeError, TypeError):
                raise table.error(sets.position(at), "'eligible' is damaged. Export again.") from None
        return masks[sets.spread(range(len(masks)))]


def is_export(table: Table, options: Options) -> bool:
    """Naming other columns asks for the table to be read like any other."""
    own = all(getattr(options, role) in (None, role) for role in ("arm", "reward", "period", "unit"))
    needed = {*_NUMBERS, *_TEXTS}
    if not own or options.by or options.trials or options.stratum:
        return False
    if not {*map(key, needed)} <= {*map(key, table.columns)}:
        return False
    if renamed := sorted(needed - {*table.columns}):  # Read as a plain table, it would lose its settings.
        raise InputError(
            f"{table.name} is a live experiment's export whose columns were renamed. Restore {listed(renamed)}, "
            "or export again."
        )
    return True


def open_export(table: Table, options: Options, further: Plan | None = None) -> Export:
    """Of a large file, only the usual columns and the `further` ones are loaded."""
    plan = {name: Compact(pl.Float64() if name in _NUMBERS else categories()) for name in (*_NUMBERS, *_TEXTS)}
    plan |= columns_for(table)
    loaded = table.loader({**(further or {}), **plan}) if table.loader and not options.where else table.whole
    settings = _stored_settings(loaded)  # A condition may leave out the row that holds them.
    rows = Rows(filtered(loaded, options.where, options.dates))
    arm, period = rows.table.numbers("arm_index"), rows.table.numbers("period")
    rows.refuse((arm < 0) | (arm >= len(settings.arms)), "'arm_index' is {}, which is no arm. Export again.", arm)
    rows.refuse((period < 0) | (period > MOST_PERIODS), "'period' is {}, which is no period. Export again.", period)
    rows.label("arm", list(settings.arms), arm.astype(np.int32))
    rows.label("period", [str(number) for number in range(int(period.max()) + 1)], period.astype(np.int32))
    rows["mature"] = replace(rows.table, notes=[]).outcomes("mature") == 1
    outcome = rows.table.numbers("reward", blanks=True)
    rows["awaited"] = np.isnan(outcome) & ~rows["mature"]
    rows["outcome"] = np.nan_to_num(outcome) if "zero" in (settings.missing, options.blank) else outcome
    membership.exclude(rows, options)
    if excluded := membership.excluded_arms(rows, options)[0]:
        stays = ~np.isin(np.arange(len(settings.arms)), excluded)
        settings = _with_arms(settings, stays)
        rows.label("arm", settings.arms, (np.cumsum(stays, dtype=np.int32) - 1)[rows["arm"]])
    return Export(settings, rows)


def _with_arms(settings: ExportSettings, stays: NDArray[np.bool_]) -> ExportSettings:
    arms = list(compress(settings.arms, stays))
    values = settings.values and list(compress(settings.values, stays))
    control = settings.control if settings.control in arms else None
    arrived = settings.arrived and {period: list(compress(row, stays)) for period, row in settings.arrived.items()}
    return msgspec.structs.replace(settings, arms=arms, values=values, control=control, shares=None, arrived=arrived)


def _stored_settings(table: Table) -> ExportSettings:
    found = [text for text in table.frame["settings"].drop_nulls().cast(pl.String) if text]
    try:
        (stored,) = map(msgspec.json.decode, found)
        if not (later := stored["version"] > VERSION):
            settings = msgspec.convert(stored, ExportSettings, str_keys=True)
    except (ValueError, KeyError, TypeError, msgspec.DecodeError):
        raise InputError(
            f"In {table.name}, one row should hold the experiment's 'settings'; {len(found)} do, or it is damaged. "
            "Export the experiment again, and keep its first row."
        ) from None
    if later:
        raise InputError(f"A later armwise wrote {table.name}. Update with: pip install --upgrade armwise")
    return settings


def read_export(table: Table, options: Options) -> Results:
    """The export as sums, such that their analysis matches the experiment's own status."""
    times = next((own for own in (_PERIOD_TIMES, ("timestamp",)) if {*own} <= {*table.columns}), ())
    export = open_export(table, options, {name: Compact(pl.String()) for name in times})
    settings, rows = export.settings, export.rows
    if options.pooled:
        _pool(rows)
    if len(settings.arms) * len(rows.labels["period"]) > MOST_CELLS:
        raise InputError(
            f"{table.name} has {len(settings.arms):,} arms and {len(rows.labels['period']):,} periods, which are too "
            "many to analyze together. The experiment's own status has the same findings."
        )
    pooled_sets = settings.goal == "track"  # It takes an arm's mean to be the same in every eligible set.
    mixed = np.zeros(len(rows.labels["period"]), bool) if pooled_sets else _label_sets(rows, len(settings.arms))
    terms = export.settle_unknown()

    cells = sum_units(rows, settings.kind == "binary")
    (sums,) = arrange(cells, rows.labels, cells.arm)
    period_of_block = grouped([cells.period, cells.stratum])[0][0]
    pending = np.bincount(rows["period"][~rows["mature"]], minlength=len(rows.labels["period"]))
    mature = pending[period_of_block] == 0
    notes = [f"Read a live experiment's export: {counted(len(rows['arm']), 'unit')}.", *rows.table.notes]
    if pending.any() and not pooled_sets:
        notes.append(f"The verdict does not yet use {counted(pending.sum(), 'unit')} in periods that have not matured.")
    if settings.contextual:
        mature[:] = False
        notes.append("Arms were chosen by context, so their means do not compare. Use `armwise evaluate` on this file.")
    sums = replace(_with_every_arm(sums, settings.arms), mature=mature)
    sums = terms.added_to(sums) if terms else sums
    if times:
        start, end = _period_times(rows, times, period_of_block, options)
        sums = replace(sums, start=start, end=end)
    sums = replace(sums, uneven=np.isin(period_of_block, settings.uneven))
    if settings.arrived is not None:
        whole = [1.0] * len(settings.arms)
        sums = replace(sums, arrived=np.array([settings.arrived.get(at, whole) for at in period_of_block.tolist()]))
    restated = None
    if mixed[period_of_block].any() and not settings.contextual:
        restated = _restated(table, options, settings, sums, period_of_block, mixed)
    columns = {"arm": "arm", "reward": "reward", "period": "period", "stratum": "eligible"}
    stored = msgspec.structs.asdict(settings)
    return Results(
        (sums,),
        settings.kind,
        "units",
        columns,
        tuple(notes),
        tuple(rows.left_out),
        settings=stored,
        direction=Direction("reward", settings.minimize),
        name=table.name,
        restated=restated,
        metrics=settings.metrics or Metrics(),
    )


def _pool(rows: Rows) -> None:
    rows.leave_out(~rows["mature"], "the period has not matured")
    rows.label("period", ["all"], np.zeros_like(rows["period"]))


def _label_sets(rows: Rows, arms: int) -> NDArray[np.bool_]:
    """Makes each eligible set a stratum, but for the periods that are mixed. Returns those, as a mask."""
    from armwise.inference.eligible_sets import most_sets

    eligible, periods = Distinct.of(rows.table.frame["eligible"]), len(rows.labels["period"])
    strata = sorted({value or "" for value in eligible.values})
    if len(strata) < 2:
        return np.zeros(periods, bool)
    rank = {label: at for at, label in enumerate(strata)}
    stratum = eligible.spread([rank[value or ""] for value in eligible.values])
    mixed = np.bincount(grouped([rows["period"], stratum])[0][0], minlength=periods) > most_sets(arms)
    rows.label("stratum", [*strata, "mixed"], np.where(mixed[rows["period"]], len(strata), stratum).astype(np.int32))
    return mixed


def _restated(
    table: Table,
    options: Options,
    settings: ExportSettings,
    sums: Sums,
    periods: NDArray[np.int64],
    mixed: NDArray[np.bool_],
) -> Sums:
    """The sums that the experiment's status compares. Only they need every arm's probability, so it is read anew."""
    from armwise.inference.eligible_sets import Draws, restate
    from armwise.inference.mixed_terms import Mixed, with_terms

    columns, arms = [f"probability:{arm}" for arm in settings.arms], len(settings.arms)
    if missing := [name for name in columns if name not in table.columns]:
        raise InputError(f"The eligible sets in {table.name} vary, which needs {listed(missing)}. Export again.")
    export = open_export(table, options, dict.fromkeys(columns, Compact(pl.Float64())))
    rows = export.rows
    if options.pooled:
        _pool(rows)
    terms, term_scores = export.settle_unknown(), []
    keys = [(), (PRIMARY,), (PRIMARY, PRIMARY), *sums.terms]
    by_unit = np.stack([terms.of(term) for term in keys], -1) if terms else None
    assert sums.mature is not None
    scores, information = [], np.zeros((2, arms, arms))
    for period, mature in zip(periods[mixed[periods]], sums.mature[mixed[periods]], strict=True):
        own = rows["period"] == period
        part = rows.table.where(own)
        chances = np.array([part.numbers(name) for name in columns]).T
        draw, offered = np.nonzero(chances)
        draws = Draws(rows["arm"][own], draw, offered, chances[draw, offered], arms)
        scores.append(draws.scores(rows["outcome"][own, None] ** np.arange(3))[:, :, None])
        term_scores += [] if by_unit is None else [draws.scores(by_unit[own])]
        information[int(mature)] += draws.information(np.ones(len(chances)))
    assert sums.squares is not None
    moments = np.stack([sums.count, sums.total, sums.squares], -1)[:, :, None]
    source, moments = restate(
        moments, mixed[periods], sums.mature, np.array(scores), information, settings.kind == "binary"
    )
    count, total, squares = np.moveaxis(moments[:, :, 0], -1, 0)
    by_block = ("period", "largest", "mature", "start", "end", "arrived", "uneven")
    picked = {name: values[source] for name in by_block if (values := getattr(sums, name)) is not None}
    primary = replace(sums, trials=count, total=total, squares=squares, strata=None, **picked)
    if terms is None:
        return primary
    by_term = dict(zip(keys, np.moveaxis(np.array(term_scores), -1, 0), strict=True))
    return with_terms(primary, sums, PRIMARY, Mixed(mixed[periods], sums.mature, by_term, information))


def _period_times(
    rows: Rows, columns: Sequence[str], periods: NDArray[np.integer], options: Options
) -> list[NDArray[np.float64]]:
    """The start and end of these periods in seconds since 1970. Only each one's first and last decision is parsed."""
    ends = pl.DataFrame({"period": rows["period"]}).with_row_index().group_by("period")
    marked = np.zeros(len(rows["period"]), bool)
    marked[ends.agg(first=pl.min("index"), last=pl.max("index")).select("first", "last").to_numpy()] = True
    table, times = rows.table.where(marked), []
    for column, extreme in ((columns[0], np.fmin), (columns[-1], np.fmax)):
        cells = table.frame[column]
        if cells.dtype == pl.String:
            cells = cells.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False)
        if cells.dtype != pl.Datetime or cells.null_count():  # A spreadsheet saved the times in its own way.
            cells = table.dates(column, options.dates)
        by_period = np.full(len(rows.labels["period"]), np.nan)
        extreme.at(by_period, rows["period"][marked], cells.dt.epoch("us").to_numpy() / 1e6)
        times.append(by_period[periods])
    return times


def _with_every_arm(sums: Sums, arms: list[str]) -> Sums:
    """With columns of zeros for the arms that have no rows yet."""
    places = [arms.index(arm) for arm in sums.arms]

    def widened(part: NDArray[np.float64]) -> NDArray[np.float64]:
        wider = np.zeros((len(part), len(arms)))
        wider[:, places] = part
        return wider

    return replace(sums.map(widened), arms=tuple(arms))
