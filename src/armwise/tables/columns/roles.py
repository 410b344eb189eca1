"""Decides what each column of an experiment's table means, or names the choices that are open."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from armwise.errors import Choice, InputError, Question
from armwise.naming import mention
from armwise.tables.aggregate import sequence
from armwise.tables.aggregate.clusters import FEWEST_UNITS
from armwise.tables.columns import names
from armwise.tables.columns.contents import holds_dates, holds_outcomes, is_id
from armwise.tables.columns.finding import chosen_outcome, find_outcome, free_columns, given_column, only_one
from armwise.tables.columns.names import EACH_COLUMN, is_named, listed, mentions, named, words
from armwise.tables.columns.units import find_unit, named_unit
from armwise.tables.options import Options
from armwise.tables.sums import Layout
from armwise.tables.table import Table
from armwise.tables.values.distinct import as_label, is_text

_SPREADS = {"variance": names.VARIANCE, "sd": names.DEVIATION, "squares": names.SQUARES, "se": names.ERROR}
ASSIGNED = re.compile(r"assign|expos|enrol|random|firstseen|firstvisit|entry|entered|impression")
_CONVERTED = re.compile(r"conver|purchas|order|paid|payment|outcome|reward|sale|transaction|click|respon")
_NOT_PEOPLE = ("impressions", "sessions", "visits", "views", "pageviews", "clicks", "requests", "trials", "pulls")
_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.I)
UNRELATED = re.compile(r"birth|dob|export|updated|modified|generated|^end|end(s|date|time)$|^last|expir")


@dataclass
class Roles:
    """The column for each role. Without `trials`, `failures` or `frequency`, a row is one unit."""

    arm: str
    reward: str = ""
    trials: str | None = None
    failures: str | None = None
    frequency: str | None = None
    spread: str | None = None
    period: str | None = None
    by: str | None = None
    unit: str | None = None
    stratum: str | None = None
    holds: Literal["total", "rate", "mean"] = "total"
    spread_is: str = "variance"
    tests: tuple[str, ...] = ()
    """Columns whose names suggest that they tell several tests apart."""
    calendar: tuple[str, ...] = ()
    """The year and month, where they stand apart from a period such as the day of the month."""
    amounts: tuple[str, ...] = ()
    """Columns of revenue that were passed over for a count of successes."""
    event: str | None = None
    """The column that says which rows are exposures, in a log of events."""
    event_time: str | None = None
    """When the outcome happened, where the period is the time of exposure."""
    order: str | None = None
    """The column that says which of a unit's rows is the last."""
    denominator: str | None = None

    @property
    def per_unit(self) -> bool:
        return not (self.trials or self.failures)

    @property
    def layout(self) -> Layout:
        if self.per_unit:
            return "units"
        return "summaries" if self.spread else "counts"

    def key_columns(self, segments: tuple[str, ...]) -> list[str]:
        """The columns by which units are grouped."""
        columns = (self.arm, self.by, self.stratum, self.period, *self.tests, *self.calendar, *segments)
        return list(dict.fromkeys(filter(None, columns)))

    def timed(self, columns: Sequence[str]) -> Sequence[str]:
        """The metrics' columns that `event_time` dates: the outcome's alone, if it is named after that."""
        return columns if mentions(self.event_time or "", ("event", "timestamp")) else [self.reward]

    def exposures(self, column: str, labels: Iterable[str]) -> list[str]:
        """Those of a column's labels that mark an exposure. A view stands in for one only among the outcomes."""
        labels = list(labels)
        return named(labels, names.EXPOSURES) or named(labels, names.VIEWS if column == self.reward else ())

    def columns(self) -> dict[str, str]:
        roles = ("arm", "reward", "trials", "failures", "frequency", "spread", "period", "by", "unit", "stratum")
        return {role: column for role in roles if (column := getattr(self, role))}


def dates_conversions(column: str | None) -> bool:
    return bool(column and _CONVERTED.search(names.key(column)) and not ASSIGNED.search(names.key(column)))


def find_period(table: Table, options: Options, free: list[str]) -> str | None:
    if options.period is not None:
        return given_column(table, options.period)
    timed = [column for column in free if mentions(column, names.TIME)]
    found = [column for column in free if names.key(column) == "period"]
    found += [column for column in timed if ASSIGNED.search(names.key(column)) and holds_dates(table, column, True)]
    found += names.ranked(free, names.PERIOD)
    if found and all(_WEEKDAY.fullmatch(str(cell)) for cell in table.sample(found[0]).head(5)):
        # Every Monday would be one period, so a date serves better.
        return find_period(table, options, [column for column in free if column != found[0]]) or found[0]
    if found:
        return found[0]
    unknown = [column for column in free if not is_named(column, names.KNOWN) and not is_id(column)]
    found = [
        column
        for column in unknown[:50]
        if not UNRELATED.search(names.key(column)) and holds_dates(table, column, column in timed)
    ]
    # The date of a conversion is blank for a unit that did not convert.
    found = [column for column in found if not dates_conversions(column)] or [
        column for column in found if not table.sample(column).null_count()
    ]
    return only_one(table, found[:1] if options.pooled else found, "period")


def find_roles(table: Table, options: Options, arm: str) -> Roles:
    free = free_columns(table, options, [arm])
    roles = Roles(arm, by=given_column(table, options.by), stratum=given_column(table, options.stratum))
    roles.period = find_period(table, options, free)
    if roles.period is None and options.period is None:
        outcomes = [column for column in free if not is_id(column)] + ([options.reward] if options.reward else [])
        roles.period = sequence.counter(table, free) if len(outcomes) > 1 else None
    roles.calendar = _calendar(table, roles.period, free)
    roles.tests = columns_of_tests(free, options)
    roles.unit = named_unit(table, options, free)
    free = [column for column in free if column not in (roles.period, *roles.tests, *roles.calendar)]
    no_measures = (*names.UNIT, *names.PERIOD, *names.PROBABILITY, *names.ARM)
    measures = [column for column in free if not (is_id(column) or is_named(column, no_measures))]
    measures = _find_trials_and_reward(table, options, roles, measures)
    if not roles.per_unit:
        _settle_groups(table, options, roles, measures)
    elif not roles.frequency:
        unused = [column for column in free if column == roles.unit or column not in roles.columns().values()]
        roles.unit = find_unit(table, options, arm, unused)
        find_events(table, roles, unused)
        if options.aggregate == "last":
            roles.order = _find_order(table, roles, unused)
    return roles


def _find_trials_and_reward(table: Table, options: Options, roles: Roles, measures: list[str]) -> list[str]:
    """Returns the measures that are not the trials."""
    if options.trials is not None:
        roles.trials = given_column(table, options.trials)
    else:
        found = named(measures, names.TRIALS) or named(measures, names.TRIALS_OTHERWISE)
        roles.trials = only_one(table, found, "trials") if len(measures) > 1 or options.reward else None
        if roles.trials is None:
            roles.failures = only_one(table, named(measures, names.FAILURES), "trials")
    measures = [column for column in measures if column not in (roles.trials, roles.failures)]
    reward = given_column(table, options.reward)
    if not (reward or roles.failures) and (pair := _opposites(table, measures)):
        reward = pair[0]
        roles.failures = None if roles.trials or options.trials else pair[1]
    roles.reward = reward or _find_reward(table, options, roles, measures)
    if roles.trials:
        _settle_row_meaning(table, options, roles)
    elif roles.per_unit and not (roles.unit or options.trials):
        _ask_about_frequencies(table, roles, [column for column in measures if column != roles.reward])
    return measures


def _settle_groups(table: Table, options: Options, roles: Roles, measures: list[str]) -> None:
    """For a table whose rows are groups of units."""
    if roles.unit and table.sample(roles.unit).n_unique() < 2 * FEWEST_UNITS and not options.unit:
        roles.unit = None  # A label such as `subject` or `client`.
    if not (options.reward or is_named(roles.reward, names.MONEY)):
        roles.amounts = tuple(column for column in named(measures, ("revenue", "profit")) if column != roles.reward)
    _find_spread(table, roles, measures)
    _refuse_means_of_others(table, options, roles)


def columns_of_tests(free: Sequence[str], options: Options) -> tuple[str, ...]:
    """The columns whose names suggest that they tell several tests apart, unless the user named one."""
    found = (c for c in free if is_named(c, names.TEST) or (is_id(c) and mentions(c, names.TEST)))
    return tuple(found) if options.by is None else ()


def _find_order(table: Table, roles: Roles, free: list[str]) -> str | None:
    if roles.period and not ASSIGNED.search(names.key(roles.period)):
        return roles.period
    # The time of assignment is the same in all of a unit's rows.
    found = [c for c in free if mentions(c, (*names.TIME, *names.PERIOD, "visit", "step", "occasion", "year"))]
    found = [c for c in found if c != roles.unit and (table.is_numeric(c) or holds_dates(table, c))]
    return only_one(table, found, "period")


def find_events(table: Table, roles: Roles, free: list[str]) -> None:
    if not roles.period:
        return
    if roles.unit:
        kinds = [roles.reward, *(column for column in free if mentions(column, ("event", "action", "type")))]
        roles.event = next((column for column in kinds if _lists_events(table, roles, column)), None)
    if ASSIGNED.search(names.key(roles.period)):
        stem = names.key(roles.reward)[:5]
        times = [column for column in free if stem in names.key(column) or mentions(column, ("event",))]
        times = times or [column for column in free if dates_conversions(column) or is_named(column, ("timestamp",))]
        times = [column for column in times if not mentions(column, ("first", "last", "previous", "prior"))]
        times = [column for column in times if holds_dates(table, column, mentions(column, names.TIME))]
        roles.event_time = times[0] if len(times) == 1 else None


def _lists_events(table: Table, roles: Roles, column: str) -> bool:
    cells = table.sample(column)
    if not is_text(cells) or table.is_numeric(column):
        return False
    labels = map(as_label, cells.drop_nulls().unique().head(50))
    # An export may list all purchases before the first exposure.
    return is_named(column, ("event", "event type")) or bool(roles.exposures(column, labels))


def counts_people(roles: Roles) -> bool:
    """Whether a trial is a person who was assigned at random, and not an impression that a platform placed."""
    if is_named(roles.arm, names.ADS):
        return False
    if roles.per_unit:
        return bool(roles.unit) or not mentions(roles.reward, ("click", "clicks", "clicked", "reward"))
    if roles.unit or not roles.trials or mentions(roles.trials, _NOT_PEOPLE):
        return False
    # Under an unknown name, such as `enrolled`, a broken split is better reported than missed.
    return mentions(roles.trials, names.PEOPLE) or not mentions(roles.trials, names.ANY_TRIALS)


def _calendar(table: Table, period: str | None, free: list[str]) -> tuple[str, ...]:
    if period is None or not is_named(period, ("day", "week", "month")) or holds_dates(table, period):
        return ()
    larger = ("year", "month") if is_named(period, ("day",)) else ("year",)
    return tuple(names.ranked(free, larger))


def _opposites(table: Table, free: list[str]) -> tuple[str, str] | None:
    """The columns of a two-by-two table: `Yes` and `No`, or `Improved` and `Not improved`."""
    for no, yes in (("0", "1"), ("False", "True")):  # As pandas' crosstab names them.
        if table.columns[-2:] == [no, yes] and free in ([no], [no, yes]):
            return yes, no
    keys = {names.key(column): column for column in free}
    for key, column in keys.items():
        for other in ["no"] if key == "yes" else [prefix + key for prefix in ("not", "no", "non")]:
            if other in keys and table.is_numeric(column) and not named({*free} - {column}, names.REWARD):
                return column, keys[other]
    return None


def _refuse_means_of_others(table: Table, options: Options, roles: Roles) -> None:
    """An average order value is a mean over orders, and would be given the weight of all visitors."""
    orders = ("order", "orders", "purchase", "purchases", "transaction", "transactions", "basket")
    if roles.holds == "mean" and options.trials is None and "per" not in words(roles.reward):
        valued = mentions(roles.reward, orders) and mentions(roles.reward, ("value", "size"))
        if valued and not mentions(roles.trials or "", (*orders, "n", "count")):
            raise InputError(
                f"In {table.name}, {roles.reward!r} may not be a mean over {roles.trials!r}. Name the number of "
                f"values behind each mean with {mention('trials')}."
            )


def _holds_counts(table: Table, column: str) -> bool:
    known = is_named(column, (*names.ANY_TRIALS, *names.MONEY))
    cells = table.sample(column).drop_nulls().head(20)
    return not known and len(cells) > 0 and all(re.fullmatch(r"\d+([ ,.]\d{3})*", as_label(cell)) for cell in cells)


def is_rate(column: str) -> bool:
    return is_named(column, names.RATE) or "%" in column or mentions(column, ("rate", "ctr", "pct", "percent"))


def _find_reward(table: Table, options: Options, roles: Roles, free: list[str]) -> str:
    if EACH_COLUMN in free:
        return EACH_COLUMN
    if roles.per_unit:
        return find_outcome(table, options, [column for column in table.columns if column not in free])
    spreads = [column for column in free if any(mentions(column, usual) for usual in _SPREADS.values())]
    free = [column for column in free if column not in spreads]
    usual = [column for column in named(free, names.REWARD) if "%" not in column]
    means = [column for column in free if mentions(column, names.MEAN)]
    counts = named(usual, (*names.SUCCESSES, *names.FLAGS))
    found = named(usual, names.OUTCOME) or counts + (means if spreads else []) or named(free, names.RATE)
    found = found or usual or means or named(free, names.REWARD_OTHERWISE)
    others = []
    if len(found) == 1 and (is_rate(found[0]) or is_named(found[0], ("spend", "cost"))):
        # A column of counts under an unknown name is as likely to be the outcome.
        others = [column for column in free[:200] if column not in found and _holds_counts(table, column)]
    elif len(found) != 1:
        others = [column for column in free[:200] if column not in found and holds_outcomes(table, column)]
        others = [column for column in others if not is_rate(column)] or ([] if found else others)
    trials = roles.trials or roles.failures
    remark = f" It is counted out of {trials!r}, unless {mention('trials')} names another column."
    return chosen_outcome(table, options, found, others, remark)


def _lists_each_outcome_once(table: Table, roles: Roles) -> bool:
    """Whether every group has one row for each value of the outcome, as a table of frequencies does."""
    others = [column for column in table.columns if column not in (roles.reward, roles.trials)]
    keys = [c for c in others if c in (roles.arm, roles.period, roles.by, roles.stratum) or not table.is_numeric(c)]
    sample = table.head.head(1000).drop_nulls([roles.arm, roles.reward])
    once_each = sample.select(keys).n_unique() < sample.select(*keys, roles.reward).n_unique() == sample.height
    few = 1 < sample[roles.reward].n_unique() <= min(11, sample.height / 1.5)
    return once_each and few and not is_named(roles.reward, names.MONEY)


def _ask_about_frequencies(table: Table, roles: Roles, free: list[str]) -> None:
    """In a table of frequencies, the column of whole numbers counts the units, whatever it is called."""
    if table.loader or not free or table.head.height > 1000 or not _lists_each_outcome_once(table, roles):
        return
    if found := [column for column in free if _holds_counts(table, column)]:
        raise Question(
            f"In {table.name}, each arm lists each {roles.reward!r} once, so a row may stand for many units.",
            *(Choice("trials", column, "if that counts them") for column in found),
            Choice("trials", "none", "if each row is one unit"),
        )


def _settle_row_meaning(table: Table, options: Options, roles: Roles) -> None:
    """A column such as `count` or `sessions` may hold a row's trials, its frequency, or a fact about one unit."""
    assert roles.trials
    if roles.unit and options.trials is None and {*map(as_label, table.sample(roles.trials))} == {"1"}:
        roles.trials = None
        return
    if not roles.unit:
        if is_named(roles.reward, names.SUCCESSES):
            return
        sample = table.head.head(1000).drop_nulls([roles.arm, roles.reward])
        cells = sample.select(*filter(None, (roles.arm, roles.period, roles.by, roles.stratum))).n_unique()
        if cells == sample.height:
            return
        if _lists_each_outcome_once(table, roles):
            roles.frequency, roles.trials = roles.trials, None
            return
        worded = is_text(sample[roles.reward]) and not table.is_numeric(roles.reward)
        # Whether a user converted, beside the number of impressions that the user saw.
        flagged = sample[roles.reward].n_unique() <= 2 <= sample[roles.trials].n_unique() and sample.height > 20 * cells
        if not (worded or flagged) and (is_named(roles.trials, names.TRIALS) or sample.height <= 3 * cells):
            return
    if options.trials is not None:
        return
    if not (roles.unit and is_named(roles.reward, (*names.FLAGS, *names.OUTCOME, *names.MONEY, *names.RATINGS))):
        raise Question(
            f"In {table.name}, a row may be one unit or {roles.trials!r} of them.",
            Choice("trials", "none", "for one unit"),
            Choice("trials", roles.trials),
        )
    roles.trials = None


def _find_spread(table: Table, roles: Roles, free: list[str]) -> None:
    if mentions(roles.reward, names.MEAN) or "per" in words(roles.reward):
        roles.holds = "mean"
    elif is_rate(roles.reward) or any("%" in str(cell) for cell in table.sample(roles.reward).head(5).to_list()):
        roles.holds = "rate"
    if roles.holds == "rate" or is_named(roles.reward, (*names.SUCCESSES, *names.FLAGS)):
        return
    for kind, usual in _SPREADS.items():
        found = [column for column in free if column != roles.reward and mentions(column, usual)]
        found = [column for column in found if kind != "sd" or not is_named(column, names.ERROR)]
        own = [column for column in found if set(words(column)) & set(words(roles.reward))]
        if not own and {*words(roles.reward)} - {*names.MEAN}:  # `SD age` is not the spread of `Mean score`.
            found = [column for column in found if is_named(column, usual)]
        if len(found := own or found) > 1:
            raise InputError(f"In {table.name}, the spread could be {listed(found, 'or')}. Keep only one of them.")
        if found:
            roles.spread, roles.spread_is = found[0], kind
            return
