"""What the user may say about how to read a table. Functions and commands take their reading options from here."""

# ruff: noqa: RUF009
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypedDict

from armwise.choices import Aggregate, Blank, DateOrder, DecimalMark
from armwise.durations import Duration
from armwise.errors import InputError, one_of, suggestion
from armwise.naming import label


def _option(form: str, text: str, *, logs: bool = False, repeats: bool = False) -> Any:
    """`form` is a placeholder, a list of choices or a pair of flags. `logs` says that logs of decisions take it too."""
    return field(default=None, metadata={"form": form, "help": text, "logs": logs, "repeats": repeats})


@dataclass(frozen=True)
class Options:
    arm: str | None = _option("COL", "The column that names the arm.", logs=True)
    reward: str | None = _option("COL", "The column with a unit's outcome, or a row's total.")
    trials: str | None = _option("COL", "The column with a row's units.")
    period: str | None = _option("COL", "The column with the day or period.")
    by: str | None = _option("COL", "The column that tells several tests apart.")
    unit: str | None = _option("COL", "The column that identifies a unit with several rows.", logs=True)
    stratum: str | None = _option("COL", "Compare arms only within this column's groups.")
    minimize: bool | None = _option("--minimize/--maximize", "Whether lower is better.", logs=True)
    success: str | None = _option("LABEL", "The outcome label that counts as 1.", logs=True)
    blank: str | None = _option("zero|unknown", "What a blank outcome is.", logs=True)
    aggregate: str | None = _option("any|sum|mean|last", "How a unit's rows become one outcome.")
    exclude: str | Sequence[object] | None = _option(
        "ARM,ARM", "Rows that are not arms of this test; or none.", logs=True, repeats=True
    )
    where: str | Sequence[str] | None = _option(
        "COL=VALUE", "Only these rows; also !=, < and >. May be repeated.", logs=True, repeats=True
    )
    cumulative: bool | None = _option("--cumulative/--no-cumulative", "Whether rows hold running totals.")
    dates: DateOrder | None = _option("day-first|month-first", "How to read a date such as 1/2.", logs=True)
    sheet: str | None = _option("NAME", "The workbook's sheet.", logs=True)
    decimal: DecimalMark | None = _option("point|comma", "How to read a number such as 1,234.", logs=True)
    pooled: bool = False
    known_arms: tuple[str, ...] = ()
    """Labels that other options, such as the control, have named as arms."""
    guardrail: str | Sequence[str] | None = None
    also: str | Sequence[str] | None = None
    covariate: str | Sequence[str] | None = None
    segment: str | Sequence[str] | None = None
    cap: float | None = None
    event_unit: str | None = None
    event_time: str | None = None
    event_name: str | None = None
    window: float | None = None
    by_column: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """What `blank` and `aggregate` say about single columns, as in `refunds=zero`, by option and folded name."""
    denominator: str | None = None
    """The column by which `reward` is divided."""
    set_aside: tuple[str, ...] = ()
    """Columns of other metrics, which are searched for no role."""
    joined: bool = False
    """The table was made from exposures and events, and has one row for each unit."""

    @classmethod
    def of(cls, **given: Any) -> "Options":
        """The options, after a check of their names and values."""
        for name, value in given.items():
            if name not in cls.__dataclass_fields__:
                raise InputError(f"There is no option {name!r}. {suggestion(name, NAMES)}")
            if value is not None and name in DECLARED and "|" in (form := DECLARED[name]["form"]):
                one_of(f"value of {label(name)}", value, form.split("|"), name)
        return cls(**{name: value for name, value in given.items() if value is not None})

    def of_column(self, option: str, column: str) -> str | None:
        return self.by_column.get((option, column.casefold()))

    def answer(self, option: str, columns: Sequence[str], value: str) -> str:
        """The option's text with `value` for these columns, or for the primary metric, beside what it said before."""
        general = getattr(self, option) if columns else value
        single = {name: said for (own, name), said in self.by_column.items() if own == option}
        single |= dict.fromkeys(columns, value)
        return ",".join([*filter(None, [general]), *(f"{name}={said}" for name, said in single.items())])


def split_by_column(given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords, with what `blank` and `aggregate` say about single columns moved to `by_column`."""
    result, single = dict(given), {}
    for option in ("blank", "aggregate"):
        said = given.get(option)
        if isinstance(said, str) and "=" in said:
            said = dict(part.strip().rpartition("=")[::2] for part in said.split(","))
        if isinstance(said, Mapping):
            result[option] = said.get("")
            for column in said.keys() - {""}:
                value = one_of(f"value of {label(option)}", said[column], DECLARED[option]["form"].split("|"), option)
                single[option, column.strip().casefold()] = value
    return result | {"by_column": single}


DECLARED = {each.name: each.metadata for each in fields(Options) if each.metadata}
NAMES = tuple(DECLARED)


class LogReading(TypedDict, total=False):
    """The reading options as keywords, so that editors complete them and type checkers find slips.

    These suit a log of decisions. The classes below add those of a table of results.
    """

    period: str | None
    unit: str | None
    success: str | None
    blank: Blank | Mapping[str, Blank] | None
    aggregate: Aggregate | Mapping[str, Aggregate] | None
    exclude: str | Sequence[object] | None
    where: str | Sequence[str] | None
    dates: DateOrder | None
    sheet: str | None
    decimal: DecimalMark | None


class ResultsReading(LogReading, total=False):
    arm: str | None
    reward: str | None
    trials: str | None
    stratum: str | None
    cumulative: bool | None


class Reading(ResultsReading, total=False):
    by: str | None
    minimize: bool | None


class Measuring(TypedDict, total=False):
    """The keywords for a test's other metrics, and for a second table that holds its events."""

    guardrail: str | Sequence[str] | None
    also: str | Sequence[str] | None
    covariate: str | Sequence[str] | None
    segment: str | Sequence[str] | None
    cap: float | str | None
    events: object
    window: Duration | None
    event_unit: str | None
    event_time: str | None
    event_name: str | None


class FullReading(Reading, Measuring, total=False):
    pass


class OneTest(ResultsReading, total=False):
    by: str | None
    test: str | int | None


def is_none(option: object) -> bool:
    """Whether the user said that no column has this role, as in `--trials none`."""
    return isinstance(option, str) and option.lower() == "none"


def each_of(option: object) -> list[str]:
    """The values of an option that takes one or several."""
    if isinstance(option, Iterable) and not isinstance(option, str):
        return [str(value) for value in option]
    return [] if option is None else [str(option)]
