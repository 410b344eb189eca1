"""The log as a table with a row for each unit, which `analyze` and `evaluate` read as it is."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import compress
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.live.allocation.allocators import allocator_for
from armwise.live.allocation.evidence import Review
from armwise.live.allocation.periods import eligible_arms
from armwise.live.checks import MOST_ARMS
from armwise.live.layout import layout_of
from armwise.live.metrics import METRICS, Metric, events_by_decision, outcome_of
from armwise.live.requests import ids
from armwise.live.requests.terms import Traits
from armwise.live.settings import Settings
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import DECISIONS, FALLBACKS, REWARDS, SqlTable, rewards_of
from armwise.live.store.history import History
from armwise.live.store.ledger import Ledger
from armwise.live.store.log import first_number, rows_between
from armwise.live.store.rankings import stock_turns
from armwise.live.store.seats import Roster
from armwise.live.store.store import Store
from armwise.progress import progress_bar
from armwise.tables.export import ExportSettings

CELLS_AT_A_TIME = 2_000_000
_AS_THEY_ARE = ("minimize", "values", "goal", "margin", "control", "contextual", "min_duration", "holdback")
_PLANNED_END = ("effect", "size", "alpha")
_TYPES = {"BIGINT": pl.Int64, "DOUBLE PRECISION": pl.Float64, "TEXT": pl.String}
_LOG = {name: _TYPES[kind] for name, kind in DECISIONS.columns.items()}


def export(store: Store, name: str, path: str | PathLike[str], excel: bool) -> int:
    """Reads in short transactions, so that memory stays flat and the experiment keeps running."""
    target = Path(path).expanduser()
    suffix = target.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"Cannot export to {target}. Give a name that ends in .csv or .parquet.")
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Give the path of a file in an existing folder.")
    history, roster, turns = store.read(name, _outline)
    stored = _settings(history, roster.settings, turns)
    top = store.read(name, lambda ledger: first_number(ledger.connection, ledger.id))
    step = CELLS_AT_A_TIME // (20 + min(len(roster.positions), 0 if roster.settings.ranks else MOST_ARMS))
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".armwise-") as folder, progress_bar("Exporting") as bar:
        parts = []
        for done in range(0, max(history.decisions, 1), step):
            read = partial(_read, history, roster, stored, top, done + 1, min(done + step, history.decisions))
            parts.append(Path(folder, f"{done}.part"))
            store.read(name, read).write_parquet(parts[-1], compression="lz4")
            bar(done / max(history.decisions, 1))
        table, whole = pl.scan_parquet(parts, glob=False), Path(folder, "whole")
        written: int = table.select(pl.len()).collect().item()
        if suffix == ".csv":
            texts = ["unit", "arm", "control", "fallback", *(f"segment:{name}" for name in history.settings.segments)]
            table.with_columns(_inert(pl.col(texts))).sink_csv(whole, include_bom=excel)
        else:
            table.sink_parquet(whole)
        whole.replace(target)  # Only now, so that a failure leaves an earlier export as it was.
    return written


def _outline(ledger: Ledger) -> tuple[History, Roster, dict[str, list[int]]]:
    turns = stock_turns(ledger) if ledger.settings.ranks else {}
    return History(ledger), Roster(ledger.connection, ledger.id, ledger.settings), turns


def _inert(text: pl.Expr) -> pl.Expr:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return text.str.replace(r"^(\s*[=+\-@]|[\t\r'])", "'${1}")


def _read(
    history: History, roster: Roster, stored: str, top: int, first: int, last: int, ledger: Ledger
) -> pl.DataFrame:
    def rows(table: SqlTable) -> list[Row]:
        return rows_between(ledger.connection, table, ledger.id, first, last)

    settings, metric = roster.settings, METRICS[history.settings.metric]
    log = pl.DataFrame(rows(DECISIONS), _LOG, orient="row")
    mature = _by_period(history.mature, pl.Boolean)
    outcomes = _outcomes(metric, rows(REWARDS), mature)
    fallbacks = {
        number: settings.arms[roster.number(arm, int(history.start.searchsorted(at, "right")))].name
        for number, arm, at, *_ in sorted(rows(FALLBACKS), key=itemgetter(2))
        if arm < len(history.settings.arms)
    }
    decisions = [ids.decision_id(ledger.id, number, token) for number, token in log.select("number", "token").rows()]
    log = _with_places(ledger, roster, log) if settings.ranks else _with_offers(history, roster, log)
    return log.select(
        pl.Series("decision", decisions, pl.String),
        "unit",
        pl.lit(pl.Series(settings.names)).gather(pl.col("arm_index")).alias("arm"),
        "probability",
        *(("ranking", "position", "among") if settings.ranks else ()),
        outcomes.counted.alias("reward"),
        "period",
        mature.alias("mature"),
        pl.col("eligible_names").alias("eligible"),
        _as_time(pl.col("at")).alias("timestamp"),
        outcomes.late.alias("late_reward"),
        _by_number(fallbacks, pl.String).alias("fallback"),
        "context",
        *_probabilities(roster),
        "arm_index",
        pl.lit(settings.control).alias("control"),
        pl.lit("binary" if metric.binary else "continuous").alias("metric"),
        pl.when(pl.col("number") == top).then(pl.lit(stored)).alias("settings"),
        outcomes.with_late.alias("reward_with_late"),
        outcomes.inferred.alias("inferred_reward"),
        _as_time(_by_period(history.start, pl.Float64)).alias("period_start"),
        _as_time(_by_period(history.end, pl.Float64)).alias("period_end"),
        *_further_metrics(settings, rows, mature),
        *_traits(ledger, log["context"]),
    )


def _with_places(ledger: Ledger, roster: Roster, log: pl.DataFrame) -> pl.DataFrame:
    """With each row's ranking, its position there, the number of arms on offer, and its arm's place in the roster."""
    place = pl.col("probabilities").str.json_decode(pl.Struct({"position": pl.Int64, "among": pl.Int64}))
    log = log.with_columns(place.struct.unnest())
    firsts = log.select(pl.col("number") - pl.col("position"), "token").rows()
    return log.with_columns(
        ranking=pl.Series([ids.ranking_id(ledger.id, *each) for each in firsts], dtype=pl.String),
        arm_index=pl.Series([roster.number(*each) for each in log.select("arm", "period").rows()], dtype=pl.Int64),
        eligible_names=pl.lit(None, pl.String),
    )


def _probabilities(roster: Roster) -> Iterator[pl.Expr]:
    """Each arm's probability in each row's draw, unless there are too many arms or the rows are places."""
    if roster.settings.ranks or len(roster.positions) > MOST_ARMS:
        return
    for number, position in enumerate(roster.positions):
        holder, share = (pl.col(name).list.get(position, null_on_oob=True) for name in ("holders", "shares"))
        chance = pl.when(holder == number).then(share).fill_null(0.0)
        yield chance.alias(f"probability:{roster.settings.arms[number].name}")


def _further_metrics(settings: Settings, rows: Callable[[SqlTable], list[Row]], mature: pl.Expr) -> Iterator[pl.Expr]:
    for position, (name, kind) in list(enumerate(settings.kinds.items()))[1:]:
        outcomes = _outcomes(METRICS[kind], rows(rewards_of(position)), mature)
        yield outcomes.counted.alias(f"metric:{name}")
        yield outcomes.with_late.alias(f"with_late:{name}")


def _traits(ledger: Ledger, contexts: pl.Series) -> Iterator[pl.Series]:
    """Each unit's covariates and segments, as they were counted."""
    settings = ledger.settings
    found = list(map(Traits(ledger).of, contexts)) if settings.reads_context else []
    for name in settings.covariates:
        yield pl.Series(f"covariate:{name}", [covariates.get(name) for covariates, _ in found], pl.Float64)
    for place, name in enumerate(settings.segments):
        yield pl.Series(f"segment:{name}", [labels[place].partition("=")[2] for _, labels in found], pl.String)


class _Outcomes(NamedTuple):
    """The columns of one metric."""

    counted: pl.Expr
    late: pl.Expr
    with_late: pl.Expr
    inferred: pl.Expr
    """The part that rests on a guess."""


def _outcomes(metric: Metric, rewards: list[Row], mature: pl.Expr) -> _Outcomes:
    counted, late, with_late, inferred = values = [dict[int, float]() for _ in _Outcomes._fields]
    for number, events in events_by_decision(rewards).items():
        outcome = outcome_of(metric, events)
        if outcome.rewards:
            counted[number] = outcome.value
        if outcome.late:
            late[number] = metric.outcome([event.value for event in events if event.late])
            with_late[number] = outcome.with_late
        if outcome.without_inferred != outcome.value:
            inferred[number] = outcome.value - outcome.without_inferred
    columns = [_by_number(each, pl.Float64) for each in values]
    if metric.silence_is_zero:
        columns[0] = columns[0].fill_null(pl.when(mature).then(0.0))
    return _Outcomes(*(column.cast(pl.Int64 if metric.binary else pl.Float64) for column in columns))


def _as_time(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).cast(pl.Int64).cast(pl.Datetime("us", "UTC"))


def _by_period(values: NDArray[np.generic], kind: type[pl.DataType]) -> pl.Expr:
    return pl.lit(pl.Series(values, dtype=kind)).gather(pl.col("period") - 1)


def _by_number(values: Mapping[int, object], kind: type[pl.DataType]) -> pl.Expr:
    keys = pl.Series(list(values), dtype=pl.Int64)
    return pl.col("number").replace_strict(keys, pl.Series(list(values.values()), dtype=kind), default=None).cast(kind)


def _with_offers(history: History, roster: Roster, log: pl.DataFrame) -> pl.DataFrame:
    """With each position's arm and probability in each row's draw, and the drawn arm's place in the roster."""
    rows = []
    for number, label in log.select("period", "eligible").unique().rows():
        period = history.periods[number - 1]
        available = eligible_arms(label, len(period.shares))
        shares, holders = period.probabilities(available), [roster.number(at, number) for at in range(len(available))]
        if history.settings.tracks and not label:  # A policy that is evaluated must know which arms were there.
            available = [share > 0 for share in shares]
        names = [roster.settings.arms[arm].name for arm in compress(holders, available)]
        limited = label or (history.settings.tracks and len(names) < len(roster.positions))
        rows.append((number, label, msgspec.json.encode(names).decode() if limited else None, shares, holders))
    schema = {"period": pl.Int64, "eligible": pl.String, "eligible_names": pl.String, "shares": pl.List(pl.Float64)}
    offers = pl.DataFrame(rows, schema | {"holders": pl.List(pl.Int64)}, orient="row")  # type: ignore[arg-type]
    return log.join(offers, on=["period", "eligible"], how="left", maintain_order="left").with_columns(
        shares=pl.coalesce(pl.col("probabilities").str.json_decode(pl.List(pl.Float64)), "shares"),
        arm_index=pl.col("holders").list.get(pl.col("arm")),
    )


def _settings(history: History, settings: Settings, turns: dict[str, list[int]]) -> str:
    """What `analyze` needs to reach the live verdict with no options. `settings` has every arm that there ever was."""
    metric = METRICS[settings.metric]

    def named(mask: Iterable[object]) -> list[str]:
        return list(compress(settings.names, mask))

    defined = ExportSettings(
        arms=settings.names,
        retired=named(arm.state != "active" for arm in settings.arms),
        paused=named(arm.state == "paused" for arm in settings.arms),
        floor=settings.equal_part,
        shares=allocator_for(settings).set_by_hand(),
        kind="binary" if metric.binary else "continuous",
        missing="zero" if metric.silence_is_zero else "unknown",
        **{key: getattr(settings, key) for key in (*_AS_THEY_ARE, *_PLANNED_END)},
    )
    if settings.ranks:  # Places bias the arms' means as contexts do, so `analyze` must name no winner.
        return msgspec.structs.replace(defined, contextual=True, out_of_stock=turns).as_json()
    if settings.tracks:
        return defined.as_json()
    review, layout = Review(history), layout_of(settings)
    reviewed, (arrived, uneven) = review.arguments, review.arrivals
    return msgspec.structs.replace(
        defined,
        dropped=named(reviewed["dropped"]),
        for_good=named(reviewed["for_good"]),
        spared=named(reviewed["spared"]),
        breached=named(reviewed["breached"]),
        excused=named(reviewed["excused"]),
        given_up=named(reviewed["given_up"]),
        shipped=named(reviewed["shipped"]),
        metrics=layout.metrics if settings.measures_more else None,
        blank=list(layout.blank),
        arrived=None if arrived is None else {at + 1: row for at, row in enumerate(arrived.tolist()) if min(row) < 1},
        uneven=(np.flatnonzero(uneven) + 1).tolist(),
        objection=review.objection.way if review.objection else None,
        shares=defined.shares or (review.plan().shares if review.objection else None),
    ).as_json()
