"""A user's table, with its columns as numbers, labels or dates, and errors that name the row."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.choices import DateOrder, DecimalMark
from armwise.errors import Choice, InputError, Question, one_of
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.values.dates import Moments, moments
from armwise.tables.values.distinct import NO_LABEL, CellError, Codes, Distinct, is_text, labels
from armwise.tables.values.numbers import Floats, is_plain, numbers, share_of_numbers, shown_mark
from armwise.tables.values.outcomes import two_labels

SAMPLE = 1000
FILE_SHIFT = 40  # In a table made of several files, a row's number carries its file in the bits above these.


@dataclass(frozen=True)
class Compact:
    """How to load one column of a large file: the type to parse it as, and what to keep of it."""

    dtype: pl.DataType
    keep: Callable[[pl.Expr], pl.Expr] = lambda cells: cells
    few: bool = False
    """What is kept has few values. Where that holds for every column but an identifier, equal rows load as one."""
    identifier: bool = False


Plan = Mapping[str, Compact]


def kept(plan: Plan) -> list[pl.Expr]:
    return [compact.keep(pl.col(column)).alias(column) for column, compact in plan.items()]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    head: pl.DataFrame
    """Every row or, while a large file is not yet loaded, its first rows."""
    rows: range | NDArray[np.int64]
    """The number under which the user sees each row of `head`."""
    loader: Callable[[Plan | None], "Table"] | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    has_header: bool = True
    files: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)
    """What was skipped or decided while reading, in plain sentences."""
    copies: NDArray[np.int64] | None = None
    """Where equal rows were loaded as one, how many each stands for. `rows` then numbers the first of them."""
    further_rows: Callable[[], pl.DataFrame] | None = None
    """While a large file is not yet loaded, reads a few rows from each of its parts."""
    numbered: bool = True
    """False where the rows have no numbers that the user could look up, as in a warehouse."""

    @cached_property
    def columns(self) -> list[str]:
        return self.head.columns

    @cached_property
    def whole(self) -> "Table":
        return self.load(None)

    def load(self, plan: Plan | None) -> "Table":
        """Every row. Of a large file, only the columns in the `plan` are read, and in the forms that it gives."""
        return self.loader(plan) if self.loader else self

    @cached_property
    def overview(self) -> pl.DataFrame:
        """Rows from all over the table, since the first ones of a sorted file show only one arm."""
        if self.loader and self.further_rows and not self.files:
            return pl.concat([self.head, self.further_rows()], how="diagonal").select(self.columns)
        if self.head.height <= 20 * SAMPLE:
            return self.head
        return pl.concat(self.head.slice(self.head.height * part // 20, SAMPLE) for part in range(20))

    @property
    def frame(self) -> pl.DataFrame:
        """The rows, with their cells as the source has them: text, for a CSV file."""
        return self.whole.head

    def __len__(self) -> int:
        return self.frame.height

    def count(self, marked: NDArray[np.bool_] | None = None) -> int:
        """The number of rows, or of marked rows, that the user sees."""
        if self.copies is None:
            return len(self) if marked is None else int(np.count_nonzero(marked))
        return int(self.copies.sum(where=True if marked is None else marked))

    def sample(self, column: str) -> pl.Series:
        cells = self.head.get_column(column)
        return cells if len(cells) <= SAMPLE else cells.head(SAMPLE)

    def has_few_values(self, column: str) -> bool:
        return self.sample(column).n_unique() < SAMPLE / 4

    def row(self, position: int) -> str:
        if not self.numbered:
            return "some row"
        file, number = divmod(int(self.whole.rows[position]), 1 << FILE_SHIFT)
        return f"{self.files[file]}, row {number}" if self.files else f"row {number}"

    def place(self, position: int) -> str:
        """Where the user finds the row at this position: `results.csv, row 17`."""
        if not self.numbered:
            return self.name
        return self.row(position) if self.files else f"{self.name}, {self.row(position)}"

    def first(self, marked: NDArray[np.bool_]) -> str:
        """The end of a sentence about some rows: ` (first: row 17)`."""
        if not self.numbered:
            return ""
        row = self.row(int(marked.argmax()))
        return f" (first: {row})" if self.count(marked) > 1 else f" ({row})"

    def error(self, position: int, problem: str, *choices: Choice) -> InputError:
        message = f"In {self.place(position)}: {problem}"
        return Question(message, *choices) if choices else InputError(message)

    def where(self, keep: NDArray[np.bool_]) -> "Table":
        """Some of the rows, which keep their numbers."""
        whole, kept = self.whole, np.flatnonzero(keep)
        rows = kept + whole.rows.start if isinstance(whole.rows, range) else whole.rows[kept]
        copies = None if whole.copies is None else whole.copies[kept]
        return replace(whole, head=whole.head.filter(pl.Series(keep)), rows=rows, copies=copies)

    def column(
        self, given: str | None, usual: Sequence[str] = (), keyword: str = "column", required: bool = True
    ) -> str | None:
        """The column that the user named or, failing that, the only one with a usual name.

        `keyword` is the option that names it.
        """
        if given is not None:
            return names.look_up(given, self.columns, self.name)
        found = names.named(self.columns, usual)
        exact = [column for column in found if names.key(column) == names.key(usual[0])]
        if len(found := exact or found) > 1:
            raise Question(
                f"In {self.name}, {names.listed(found, 'or')} could be meant.",
                *(Choice(keyword, column) for column in found),
            )
        if required and not found:
            raise InputError(
                f"No column of {self.name} is called {names.listed(usual[:4], 'or')}. "
                f"It has {names.listed(self.columns)}. Name one with {mention(keyword)}."
            )
        return found[0] if found else None

    def is_numeric(self, column: str) -> bool:
        """Whether most of the first cells are numbers. `numbers` then names any that is not."""
        return self._is_plain(column) or share_of_numbers(self.sample(column)) > 0.5

    def loads_as_numbers(self, column: str) -> bool:
        """Whether a large file's column may be parsed as it is loaded. Where 1.234 may be a thousand, it may not."""
        return self.separator == "," and self.decimal != "comma" and self._is_plain(column)

    def _is_plain(self, column: str) -> bool:
        cells = self.sample(column)
        return cells.dtype == pl.String and cells.count() > 0 and is_plain(cells)

    def numbers(self, column: str, blanks: bool = False, *, whole: bool = False) -> Floats:
        """A column as numbers. A blank is an error, or NaN with `blanks`. `whole` reads 1.200 as 1200."""
        with self.reading(column):
            values = numbers(self.frame[column], self.decimal, lambda text: self._settle(column, text, whole))
            if not blanks and (missing := np.isnan(values)).any():
                raise CellError(int(missing.argmax()), "is blank. Fill it in, or remove the row.")
        return values

    def matrix(self, columns: Sequence[str] | None = None, blanks: bool = False) -> Floats:
        return np.column_stack([self.numbers(column, blanks) for column in columns or self.columns])

    def outcomes(self, column: str, success: str | None = None, none_is_blank: bool = False) -> Floats:
        """Numbers, or two labels as 1 and 0. NaN where blank."""
        cells = self.frame[column]
        if success is not None or is_text(cells):
            with self.reading(column):
                pair = two_labels(cells, success, none_is_blank)
            if pair:
                self.note(f"In {column!r}, read {pair[1]}.")
                return pair[0]
        return self.numbers(column, blanks=True)

    def labels(self, column: str, *, merge: bool = True, blank: Collection[str] = NO_LABEL) -> tuple[list[str], Codes]:
        """The labels in order of appearance, and each row's index among them; -1 where blank."""
        with self.reading(column):
            found, codes, merged = labels(self.frame[column], merge, blank, self.copies)
        for group in merged[:5]:
            self.note(f"In {column!r}, read {names.listed(group[1:])} as {names.quoted(group[0])}.")
        return found, codes

    def dates(self, column: str, dates: DateOrder | None = None) -> pl.Series:
        """A column as clock times without a time zone; null where blank."""
        with self.reading(column):
            distinct = Distinct.of(self.frame[column])
        found = self.moments(column, distinct, dates)
        return pl.Series(column, distinct.spread(np.array(found.values, "datetime64[us]"), "datetime64[us]"))

    def times(self, column: str, dates: DateOrder | None = None) -> NDArray[np.datetime64]:
        """As `dates`, but quick where nearly every row has its own time in one of the usual forms."""
        cells = self.frame[column]
        if isinstance(cells.dtype, pl.Datetime):
            return cells.dt.replace_time_zone(None).dt.cast_time_unit("us").to_numpy()
        if is_text(cells):
            text = cells.cast(pl.String).str.replace(r"(Z| UTC|[+-]\d\d:\d\d)$", "").str.replace("T", " ")
            for form in ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"):
                if not re.match(r"\d{4}-", str(text.drop_nulls().first())):
                    break
                if (parsed := text.str.to_datetime(form, time_unit="us", strict=False)).count() == cells.count():
                    return parsed.to_numpy()
        return self.dates(column, dates).to_numpy()

    def moments(self, column: str, distinct: Distinct, dates: DateOrder | None) -> Moments:
        if dates is not None:
            one_of("order of dates", dates, ("day-first", "month-first"))
        try:
            return moments(distinct.values, dates)
        except CellError as error:
            raise self.error(distinct.position(error.position), f"{column!r} {error.problem}", *error.choices) from None

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    @contextmanager
    def reading(self, column: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise self.error(error.position, f"{column!r} {error.problem}", *error.choices) from None

    def _settle(self, column: str, text: str, whole: bool) -> DecimalMark | None:
        """The decimal mark, for a column whose marks all stand before three digits, as in `text`."""
        as_thousands: DecimalMark = "comma" if "." in text else "point"
        mark = as_thousands if whole and not text.endswith("000") else self._shown_mark
        if mark is None and whole:
            # No count has a fraction, but only the file's separator vouches for a point between thousands.
            mark = as_thousands if "," in text or self.separator == ";" else None
        elif mark is None:
            usual = self.separator != ";" if "." in text else self.separator in (",", None)
            mark = "point" if usual else None
        if mark == as_thousands or (mark and "," in text):
            value = text.replace(".", "").replace(",", "" if mark == as_thousands else ".")
            self.note(f"In {column!r}, read {text} as {value}.")
        return mark

    @cached_property
    def _shown_mark(self) -> DecimalMark | None:
        """The decimal mark that the table's other numbers show, if they agree."""
        marks = set()
        for column in self.columns[:50]:
            cells = self.sample(column)
            if is_text(cells) and not names.mentions(column, (*names.PERIOD, *names.ARM)):
                marks.add(shown_mark(cells))
                if names.is_named(column, names.TRIALS):
                    grouped = cells.cast(pl.String).str.extract(r"^\s*[1-9]\d{0,2}([.,])(\d\d[1-9]|\d[1-9]0|[1-9]00)$")
                    marks |= {"comma" if sign == "." else "point" for sign in grouped.drop_nulls()}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None
