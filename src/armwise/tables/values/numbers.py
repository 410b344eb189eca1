"""Numbers as people and spreadsheets write them: 1,234.5, 1.234,5, $12, (3.50), 4.2%."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from armwise.choices import DecimalMark
from armwise.errors import Choice
from armwise.tables.columns.names import quoted
from armwise.tables.values.distinct import CellError, is_text

Floats = NDArray[np.float64]

BLANKS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "\\n", "#div/0!"}
    | {"pending", "unknown", "missing", "tbd"}
)
_CURRENCY = r"[A-Z]{0,3}\p{Sc}|[A-Z]{3}|kr\.?|Rs\.?|zł|Kč"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])? ?(?<before>{_CURRENCY})? ?(?<late_sign>-)?(?<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)"
    r"(?<power>[eE][-+]?\d+)? ?(?<after>%|\p{Sc}|\p{L}+\.?)?\)?$"
)
_GROUPED = r"^(\d*|[1-9]\d{0,2}([ 'G]\d{3})+|[1-9]\d?(G\d\d)+G\d{3})([D]\d*)?$"
_FITS = {
    "point": _GROUPED.replace("G", ",").replace("D", "."),
    "comma": _GROUPED.replace("G", r"\.").replace("D", ","),
}
_MULTIPLIERS = ["k", "m", "mn", "mio", "b", "bn", "thousand", "million"]


def numbers(cells: pl.Series, decimal: DecimalMark | None, settle: Callable[[str], DecimalMark | None]) -> Floats:
    """The cells as numbers, NaN where blank.

    Where the column does not show its decimal mark, `settle` is asked, with a value such as `1.234`.
    """
    if not is_text(cells):
        if not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
            raise CellError(0, f"holds {cells.dtype.base_type()} values, not numbers. Name another column.")
        return _finite(cells.cast(pl.Float64).to_numpy())
    if len(cells) > 20_000:
        each = cells.unique(maintain_order=True).drop_nulls()
        try:
            values = _parse(each.cast(pl.String), decimal, settle)
        except CellError as error:
            raise CellError(cells.index_of(each[error.position]) or 0, error.problem, error.choices) from None
        known = pl.Series(values, dtype=pl.Float64)
        return cells.to_physical().replace_strict(each.to_physical(), known, default=None).cast(pl.Float64).to_numpy()
    return _parse(cells.cast(pl.String), decimal, settle)


def is_plain(cells: pl.Series) -> bool:
    """Whether the text is all numbers that cannot be read in two ways."""
    if cells.cast(pl.Float64, strict=False).null_count() > cells.null_count():
        return False
    points = cells.str.count_matches(".", literal=True).sum()
    return not points or points > cells.str.contains(r"^[-+]?[1-9]\d{0,2}\.\d{3}$").sum()


def share_of_numbers(cells: pl.Series) -> float:
    """The share of the cells, blanks aside, that hold numbers."""
    if not is_text(cells):
        return float(cells.dtype.is_numeric())
    parts = _split(cells.cast(pl.String))
    return float((parts["point"] | parts["comma"]).sum()) / max(1, len(cells) - parts["text"].null_count())


def shown_mark(cells: pl.Series) -> DecimalMark | None:
    """The decimal mark, where a column of numbers shows it."""
    parts = _split(cells.cast(pl.String))
    point, comma = (parts[mark].sum() == parts["text"].count() for mark in ("point", "comma"))
    if point == comma:
        return None
    return "point" if point else "comma"


def _finite(values: Floats) -> Floats:
    # Beyond this, sums of squares overflow.
    if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > 1e100:
        at = int(np.argmax(np.abs(values) > 1e100))
        raise CellError(at, f"is {values[at]:g}, which is too large. Correct it, or leave it blank if it is unknown.")
    return values


def _split(cells: pl.Series) -> pl.DataFrame:
    text = pl.first().str.normalize("NFKC").str.strip_chars().str.replace_many(["−", "’"], ["-", "'"])
    text = text.str.replace(r"^(\p{Sc}) *-$|^- *(\p{Sc})$", "${1}0${2}")  # Excel's accounting format for zero.
    return (
        cells.to_frame("cell")
        .select(text=pl.when(~text.str.to_lowercase().is_in(list(BLANKS))).then(text))
        .with_columns(pl.col("text").str.extract_groups(_PARTS).struct.unnest())
        .with_columns(**{mark: pl.col("digits").str.contains(fit).fill_null(False) for mark, fit in _FITS.items()})
    )


def _parse(cells: pl.Series, decimal: DecimalMark | None, settle: Callable[[str], DecimalMark | None]) -> Floats:
    if decimal != "comma" and is_plain(cells):
        return _finite(cells.cast(pl.Float64).to_numpy())
    parts = _split(cells)

    def refuse(wrong: pl.Series, problem: str, *choices: Choice) -> None:
        if wrong.any():
            at = wrong.arg_true()[0]
            raise CellError(at, f"is {quoted(cells[at])}, {problem}", choices)

    filled, point, comma = parts["text"].is_not_null(), parts["point"], parts["comma"]
    refuse(filled & ~(point | comma), "which is not a number. Correct it, or leave it blank if it is unknown.")
    unit = parts["before"].fill_null(parts["after"])
    refuse(unit.str.to_lowercase().is_in(_MULTIPLIERS), "which is rounded or has an unclear unit. Write it in full.")
    if len(units := unit.drop_nulls()):
        refuse(unit != units[0], f"but other rows are in {quoted(units[0])}. Use one unit throughout.")
    mark = decimal or _mark(parts, settle)
    if mark is None:
        either = "whose mark may be a decimal or a thousands separator."
        refuse(parts["digits"].str.contains("[.,]"), either, Choice("decimal", "point"), Choice("decimal", "comma"))
        mark = "point"
    refuse(filled & ~parts[mark], f"but the column is read with a decimal {mark}. Write its numbers in one way.")
    digits = parts["digits"].str.replace_all("[ ',]" if mark == "point" else "[ '.]", "").str.replace(",", ".")
    values = (digits + parts["power"].fill_null("")).cast(pl.Float64, strict=False)
    refuse(filled & values.is_null(), "which is not a number. Write it with the digits 0 to 9.")
    negative = parts["open"].is_not_null() | parts["sign"].eq_missing("-") | parts["late_sign"].is_not_null()
    scale = np.where(negative.to_numpy(), -1, 1) * np.where(unit.eq_missing("%").to_numpy(), 100, 1)
    return _finite(values.to_numpy() / scale)


def _mark(parts: pl.DataFrame, settle: Callable[[str], DecimalMark | None]) -> DecimalMark | None:
    points, commas = int(parts["point"].sum()), int(parts["comma"].sum())
    if points != commas or (parts["point"] != parts["comma"]).any():
        return "point" if points >= commas else "comma"
    marked = parts["digits"].filter(parts["digits"].str.contains("[.,]"))
    if not len(marked):
        return "point"
    # A value that ends in 000 says least, so any other is preferred.
    return settle(min(marked, key=lambda text: text.endswith("000")))
