"""The columns of a test's other metrics, covariates and segments, as a table of units holds them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from armwise.errors import Choice, InputError, Question
from armwise.metrics import Metric, Metrics
from armwise.tables.aggregate.rows import Rows, column_key, segment_key
from armwise.tables.columns import names
from armwise.tables.columns.contents import holds_dates
from armwise.tables.columns.names import counted, listed
from armwise.tables.columns.roles import Roles
from armwise.tables.options import Options, each_of
from armwise.tables.table import Table
from armwise.tables.values.distinct import as_label
from armwise.tables.values.numbers import Floats

MOST_SEGMENTS = 50
CODES_AMONG_NUMBERS = (-99, -999, -9999)
_FEW_BLANKS = 0.02
_LEAST_TRIALS = 20
_ROLES = (*names.PERIOD, *names.ARM_WORDS, *names.TEST)
_NARROW = 1e-4  # A range this small beside the values costs the variance about ten of its sixteen digits.


def with_columns_set_aside(table: Table, options: Options) -> Options:
    """The options, such that no column of another metric is taken for the arm, the outcome or the trials.

    Of a primary ratio, `reward` is then the numerator.
    """
    texts = each_of(options.guardrail) + each_of(options.also) + each_of(options.covariate)
    if not (texts or options.segment or "/" in str(options.reward)):
        return options
    below = {part for text in texts for part in re.findall(r"/([^,:]+)", text)}
    if options.reward and "/" in str(options.reward) and not names.named(table.columns, [options.reward]):
        ratio = Metric.parse(options.reward, columns=table.columns)
        options = replace(options, reward=ratio.numerator, denominator=ratio.denominator)
    above = {part for text in texts for part in (text, text.rpartition(":")[0], *re.findall(r"(?:^|,)([^,:/]+)", text))}
    segments = {part for text in each_of(options.segment) for part in (text, *text.split(","))}

    def matching(given: set[str]) -> list[str]:
        return [c for c in table.columns if c.casefold() in {name.strip().casefold() for name in given}]

    aside = matching(above)
    aside += [c for c in matching(segments) if not (holds_dates(table, c) or names.is_named(c, _ROLES))]
    # A denominator may be the outcome too, as `orders` is beside `refunds/orders`.
    counting = names.named(matching(below), names.ANY_TRIALS) + each_of(options.denominator)
    return replace(options, set_aside=(*aside, *(c for c in counting if not _counts_trials(table, c))))


def _counts_trials(table: Table, column: str) -> bool:
    """Whether a denominator such as `visitors` is a group's size, and not something that one unit did."""
    if not names.is_named(column, names.ANY_TRIALS) or names.named(table.columns, names.UNIT):
        return False
    sample = Table(table.name, table.sample(column).to_frame(), table.rows, None, table.separator, table.decimal)
    sizes = np.nan_to_num(sample.numbers(column, blanks=True, whole=True))
    return names.is_named(column, names.PEOPLE) or bool(np.median(sizes) >= _LEAST_TRIALS)


def metrics_of(table: Table, roles: Roles, options: Options) -> Metrics:
    """The metrics that the options name, spelt as the table's columns are."""
    roles.denominator = None if options.denominator == roles.trials else options.denominator
    primary = Metric(roles.reward, roles.denominator)
    others = (options.guardrail, options.also, options.covariate, options.segment)
    found = Metrics.parse(primary.name, *others, table.columns) if any(others) else Metrics(primary)
    for role, column in (("arm", roles.arm), ("period", roles.period), ("unit", roles.unit)):
        if column in measured(found)[1:] or (role == "arm" and column in found.segments):
            raise InputError(f"In {table.name}, {column!r} is the {role}. Name another column beside it.")
    refuse_unknown_columns(found, options)
    if options.cap is not None and (roles.frequency or not roles.per_unit):
        raise InputError.about("cap", f"needs a row for each unit, and a row of {table.name} stands for many.")
    return found


def refuse_unknown_columns(metrics: Metrics, options: Options) -> None:
    for option, column in options.by_column:
        if column not in map(str.casefold, metrics.columns):
            raise InputError.about(option, f"names {column!r}, which is no metric. They are {listed(metrics.columns)}.")


def measured(metrics: Metrics) -> tuple[str, ...]:
    """The columns of numbers: the primary metric's numerator, and then the rest."""
    return (*metrics.columns, *metrics.covariates)


def values_of(table: Table, column: str) -> Floats:
    """A column other than the primary outcome, as numbers; NaN where blank."""
    try:
        values = table.outcomes(column)
    except Question as question:
        if question.option != "success":
            raise
        raise InputError(f"{question.doubt} Only the primary metric takes labels; write 1 and 0.") from None
    negative = values[values < 0]
    if len(negative) and np.isin(negative, CODES_AMONG_NUMBERS).all() and not names.mentions(column, names.MONEY):
        problem = f"{column!r} is {negative[0]:g}, which looks like a code for an unknown value"
        raise table.error(int(np.argmax(values < 0)), f"{problem}. Leave such cells blank.")
    return values


def settle_columns(rows: Rows, metrics: Metrics, options: Options) -> None:
    """Fills the blanks that mean zero, once each unit has one row."""
    columns = {column: rows[column_key(column)] for column in measured(metrics)[1:]}
    blanks = {column: rows.table.count(np.isnan(values)) for column, values in columns.items()}
    never_zero = {column: bool(blanks[column] and values.all()) for column, values in columns.items()}
    unknown = unknown_blanks(rows.table, metrics, options, blanks, never_zero)
    for column in columns:
        if blanks[column] and column not in unknown:
            rows[column_key(column)] = np.nan_to_num(columns[column])


def unknown_blanks(
    table: Table, metrics: Metrics, options: Options, blanks: Mapping[str, int], never_zero: Mapping[str, bool]
) -> list[str]:
    """The columns whose blanks are unknown values. In the others a blank is zero. Where either may hold, it asks."""
    plain = {metric.numerator for metric in metrics.others if metric.denominator is None}
    unknown, doubtful, units = [], [], table.count()
    for column, number in blanks.items():
        if not number:
            continue
        said = options.of_column("blank", column) or ("unknown" if is_averaged(column) else options.blank)
        if number == units and said != "zero":
            raise InputError(f"In {table.name}, {column!r} is blank in every row. Name another column, or drop it.")
        if column in metrics.covariates:
            table.note(f"The covariate {column!r} is blank for {counted(number, 'unit')}, which are taken as new.")
        elif column not in plain or said == "zero":
            table.note(f"Read {counted(number, 'blank')} in {column!r} as 0.")
            continue
        elif said is None and (never_zero[column] or number > _FEW_BLANKS * units):
            doubtful.append(column)
        else:
            table.note(f"The mean of {column!r} leaves out the {counted(number, 'unit')} for which it is blank.")
        unknown.append(column)
    if doubtful:
        shown = ", and ".join(f"{column!r} is blank for {blanks[column]:,}" for column in doubtful)
        raise Question(
            f"In {table.name}, {shown} of {counted(units, 'unit')}.",
            Choice("blank", options.answer("blank", doubtful, "zero"), "if a blank means none"),
            Choice("blank", options.answer("blank", doubtful, "unknown"), "for the mean of the known values"),
        )
    return unknown


def is_averaged(name: str) -> bool:
    """Whether this is a rating or a measurement, which does not add up and is not zero for being absent."""
    return names.mentions(name, ("rating", "stars", *names.MEAN, "latency", "rate"))


def offset_of(values: Floats) -> float:
    """What to take off values such as 1,000,000,001.3, whose squares would lose their spread."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if not 0 < high - low < _NARROW * abs(low):
        return 0.0
    step = 10 ** np.ceil(np.log10(high - low))
    return float(np.round(np.nanmean(values) / step) * step)


def offsets(values: Mapping[str, Floats], metrics: Metrics, options: Options) -> dict[str, float]:
    """The offsets of the primary metric and the covariates. A ratio or a cap needs the values themselves."""
    in_ratios = {column for metric in metrics.all if metric.denominator for column in metric.columns}
    free = [column for column in (metrics.primary.numerator, *metrics.covariates) if column not in in_ratios]
    return {} if options.cap else {column: offset for column in free if (offset := offset_of(values[column]))}


def read_segments(rows: Rows, metrics: Metrics) -> None:
    """Gives each row its value of each segment column. The commonest values come first."""
    for column in metrics.segments:
        labels, codes = rows.table.labels(column, blank=("", "null", "nan", "<na>", "\\n", "(blank)"))
        labels = ["(blank)", *map(as_label, labels)]
        sizes = np.bincount(codes + 1, rows.weights, len(labels))
        order = sorted(np.flatnonzero(sizes).tolist(), key=lambda at: (-sizes[at], labels[at]))
        if len(order) > MOST_SEGMENTS:
            if 2 * sizes[order[MOST_SEGMENTS:]].sum() > sizes.sum():
                raise InputError.about(
                    "segment", f"needs a few labels, and {column!r} has {len(order):,} values. Put them into bands."
                )
            order = [at for at in order if labels[at] != "(other)"][: MOST_SEGMENTS - 1]
            rows.table.note(f"The values of {column!r} past the commonest {len(order)} are pooled as '(other)'.")
        rank = np.full(len(labels), len(order), np.int32)
        rank[order] = np.arange(len(order))
        pooled = ["(other)"] if sizes[rank == len(order)].any() else []
        rank = np.minimum(rank, len(order) + len(pooled) - 1)
        rows.label(segment_key(column), [labels[at] for at in order] + pooled, rank[codes + 1])
