"""What a test measures: its primary metric, its guardrails, its secondary metrics, its covariates and its segments."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product
from typing import Self

from armwise.choices import Role
from armwise.errors import InputError, suggestion
from armwise.sums import Term

Texts = str | Sequence[str] | None
MOST_METRICS, MOST_COVARIATES, MOST_SEGMENT_COLUMNS = 100, 10, 20
_KNOWN = " (known)"
_LIMIT = re.compile(r"([+\-\N{MINUS SIGN}\N{EN DASH}]?)\s*(\d*[.,]?\d+)\s*(%?)")


def known(column: str) -> str:
    """The name of the 0/1 column that says whether a unit's value in `column` is known, and not blank."""
    return column + _KNOWN


def term(*columns: str) -> Term:
    """The key in `Sums.terms` of one column's sum, or of the sum of the product of two."""
    return tuple(sorted(columns))


def simplest(columns: Term) -> Term:
    """The term that has the same sum. Blanks count as zero, so a column is unchanged by its own `known` column."""
    if len(columns) == 2 and (columns[1] == known(columns[0]) or (len({*columns}) == 1 and _KNOWN in columns[0])):
        return columns[:1]
    return columns


@dataclass(frozen=True)
class Metric:
    """The mean of a column over the units, or the ratio of two columns' sums."""

    numerator: str
    denominator: str | None = None
    role: Role = "primary"
    limit: float | None = None
    """A guardrail's tolerated relative change: 0.1 may rise by a tenth, and -0.02 may fall by 2%."""

    @property
    def name(self) -> str:
        """The metric as it is typed, without a limit."""
        return self.numerator if self.denominator == known(self.numerator) else "/".join(self.columns)

    @property
    def columns(self) -> tuple[str, ...]:
        """The numerator, and the denominator if there is one."""
        return (self.numerator,) if self.denominator is None else (self.numerator, self.denominator)

    @property
    def text(self) -> str:
        """The text from which `parse` gives this metric again."""
        if self.limit is None:
            return self.name
        return f"{self.name}:{self.limit * 100:+.10f}".rstrip("0").rstrip(".") + "%"

    @classmethod
    def parse(cls, text: str, role: Role = "primary", columns: Collection[str] | None = None) -> Self:
        """Reads `revenue`, `refunds/orders` or, for a guardrail, `refunds/orders:+10%`.

        Given the `columns` that exist, it spells names as they do, and refuses others.
        """
        limit = None
        if role == "guardrail":
            name, colon, change = text.rpartition(":")
            if not colon or _find(text, columns or ()):
                name, change = text, ""
            text, limit = name, parse_limit(change, name.strip())
        if whole := _find(text, columns or ()):
            return cls(whole, None, role, limit)
        # A name may hold a slash of its own, so each slash is tried as the one that divides.
        for slash in re.finditer("/", text):
            top, bottom = (_find(part, columns) for part in (text[: slash.start()], text[slash.end() :]))
            if top and top == bottom:
                raise InputError(f"The metric {text!r} divides a column by itself. Name two different columns.")
            if top and bottom and (columns is not None or text.count("/") == 1):
                return cls(top, bottom, role, limit)
        parts = [_column(part, "metric", columns) for part in text.split("/")]
        if len(parts) > 1:
            raise InputError(f"A metric is a column or a ratio of two, such as refunds/orders; got {text!r}.")
        return cls(parts[0], None, role, limit)


def parse_limit(text: str, metric: str) -> float:
    """A guardrail's tolerated change, from a text such as `+10%` or `-2%`."""
    found = _LIMIT.fullmatch(text.strip()) if isinstance(text, str) else None
    if found is None or not found[1]:
        size = found[2] + found[3] if found and found[3] else "10%"
        raise InputError(
            f"The guardrail {metric!r} needs a limit with a sign, which says which way is harm: "
            f"{metric}:+{size} may rise by at most {size}, and {metric}:-{size} may fall by at most {size}."
        )
    sign = 1.0 if found[1] == "+" else -1.0
    share = float(found[2].replace(",", ".")) / (100 if found[3] else 1)
    if share >= 1 and not found[3]:
        raise InputError(f"The limit of {metric!r} is a relative change. Write {metric}:{text.strip()}% for percent.")
    if sign * share <= -1:
        raise InputError(f"The guardrail {metric!r} tolerates a fall of {share:.0%}, which is any fall. Use less.")
    return sign * share  # A limit of zero keeps its direction in the sign of the float.


@dataclass(frozen=True)
class Metrics:
    """A test's metrics, and the columns that sharpen and split their comparisons."""

    primary: Metric = Metric("reward")
    others: tuple[Metric, ...] = ()
    """The guardrails, and then the secondary metrics."""
    covariates: tuple[str, ...] = ()
    segments: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for what, given, most in (
            ("metrics", self.all, MOST_METRICS),
            ("covariates", self.covariates, MOST_COVARIATES),
            ("segment columns", self.segments, MOST_SEGMENT_COLUMNS),
        ):
            if len(given) > most:
                raise InputError(f"There are {len(given):,} {what}, and the limit is {most}. Name fewer.")
        for what, given in (("covariate", self.covariates), ("segment", self.segments)):
            if outcomes := [column for column in given if column in self.columns]:
                raise InputError(
                    f"{outcomes[0]!r} is an outcome of the test, so it cannot be a {what}: the arms may have moved it. "
                    "Use a column from before the test.",
                    what,
                )

    @classmethod
    def parse(
        cls,
        reward: str = "reward",
        guardrail: Texts = None,
        also: Texts = None,
        covariate: Texts = None,
        segment: Texts = None,
        columns: Collection[str] | None = None,
    ) -> Self:
        """Reads the options of `analyze`, each one text or a list. `columns` are the names that exist."""
        primary = Metric.parse(reward, "primary", columns)
        guardrails = [Metric.parse(text, "guardrail", columns) for text in _texts("guardrail", guardrail, columns)]
        shown = {metric.name for metric in (primary, *guardrails)}
        secondary = [Metric.parse(text, "secondary", columns) for text in _texts("also", also, columns)]
        others = dict.fromkeys([*guardrails, *(metric for metric in secondary if metric.name not in shown)])
        # Adjusting for both parts of a ratio removes all the noise that adjusting for the ratio would.
        before = [
            column
            for text in _texts("covariate", covariate, columns)
            for column in (Metric.parse(text, columns=columns).columns if "/" in text else [text])
        ]
        covariates = dict.fromkeys(_column(text, "covariate", columns) for text in before)
        segments = dict.fromkeys(_column(text, "segment", columns) for text in _texts("segment", segment, columns))
        return cls(primary, tuple(others), tuple(covariates), tuple(segments))

    @property
    def all(self) -> tuple[Metric, ...]:
        """Every metric, with the primary one first."""
        return (self.primary, *self.others)

    @property
    def guardrails(self) -> tuple[Metric, ...]:
        """The metrics that have a limit."""
        return tuple(metric for metric in self.others if metric.limit is not None)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of all the metrics, each once."""
        return tuple(dict.fromkeys(column for metric in self.all for column in metric.columns))

    def over_known(self, metric: Metric, blank: Collection[str]) -> Metric:
        """The metric as it is computed: the mean of a column with blanks is taken over the units that have a value."""
        if metric.denominator is None and metric.numerator in blank and metric.numerator != self.primary.numerator:
            return replace(metric, denominator=known(metric.numerator))
        return metric

    def regressors(self, blank: Collection[str]) -> tuple[str, ...]:
        """The covariates, and for each one with blanks the column that tells new units from the rest."""
        return (*self.covariates, *(known(column) for column in self.covariates if column in blank))

    def terms(self, blank: Collection[str] = (), binary: Collection[str] = ()) -> tuple[Term, ...]:
        """What `Sums.terms` must hold, beside the primary numerator's `total` and `squares`.

        Columns in `blank` have unknown values, which are summed as zero. Those in `binary` need no squares.
        """
        regressors = self.regressors(blank)
        wanted: list[Term] = []
        for columns in (*(self.over_known(metric, blank).columns for metric in self.all), regressors):
            wanted += [(column,) for column in columns]
            wanted += [*combinations_with_replacement(columns, 2), *product(columns, regressors)]
        first = self.primary.numerator
        spare = {(first,), *((column, column) for column in (first, *binary))}
        return tuple(each for each in dict.fromkeys(simplest(term(*each)) for each in wanted) if each not in spare)


def _texts(option: str, given: Texts, columns: Collection[str] | None) -> list[str]:
    """The items of an option. Commas part them too, except within a column's name or a number."""
    if given is None:
        return []
    items = [given] if isinstance(given, str) else given
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise InputError.about(option, f"takes a text or a list of texts; got {given!r}.")
    named = [column.casefold() for column in columns or () if "," in column]
    return [
        part
        for item in items
        for part in ([item] if any(name in item.casefold() for name in named) else re.split(r",(?!\d+\s*%)", item))
    ]


def _find(text: str, columns: Collection[str] | None) -> str | None:
    """The column that `text` names, in any letter case if no other matches."""
    if columns is None:
        return text.strip() or None
    if text in columns:
        return text
    alike = [column for column in columns if column.strip().casefold() == text.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def _column(text: str, what: str, columns: Collection[str] | None) -> str:
    if (found := _find(text, columns)) is None:
        advice = "Give a column's name." if columns is None else suggestion(text.strip(), columns)
        raise InputError(f"Unknown {what} {text.strip()!r}. {advice}")
    return found
