"""A column as its distinct values, so that work on text is done once for each value and not once a row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from armwise.errors import Choice

Codes = NDArray[np.int32]
NO_LABEL = frozenset({"", "null", "nan", "na", "n/a", "#n/a", "<na>", "\\n", "(not set)", "(blank)"})
# What experiment platforms write for a unit that is in no arm, or in several.
NO_ARM = NO_LABEL | {"unassigned", "(unassigned)", "not assigned", "not in experiment", "$multiple", "__multiple__"}
# What stands for a missing identifier.
PLACEHOLDERS = [form for word in sorted(NO_LABEL) for form in (word, word.upper(), word.title())] + ["NaN", "None"]
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\u200b\ufeff]")


class CellError(Exception):
    """A cell cannot be read. The table that holds it adds the place."""

    def __init__(self, position: int, problem: str, choices: tuple[Choice, ...] = ()) -> None:
        self.position, self.problem, self.choices = int(position), problem, choices


def categories() -> pl.Categorical:
    """A type for text with few values, which shares no codes with other columns."""
    return pl.Categorical(pl.Categories.random())


def is_text(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum)


def fingerprint(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A number for each identifier, and null for a blank or a placeholder, which would make one unit of many.

    Text is hashed to 64 bits. Ten million identifiers collide once in 400,000 files.
    """
    if dtype.is_integer():
        return cells
    if dtype.is_float():
        return cells.fill_nan(None)
    hashed = cells.cast(pl.String).hash()
    return pl.when(cells.is_not_null() & ~hashed.is_in(pl.Series(PLACEHOLDERS).hash().implode())).then(hashed)


def repeated(ids: pl.Series) -> NDArray[np.number]:
    """The numbers that occur again, blanks aside. Sorting finds them sooner, and in less memory, than hashing."""
    ordered = ids.drop_nulls().to_numpy(writable=True)
    ordered.sort()
    return ordered[1:][ordered[1:] == ordered[:-1]]


@dataclass(frozen=True)
class Distinct:
    values: list[Any]
    """In the order of first appearance. None stands for blank cells."""
    ids: NDArray[np.integer]
    codes: NDArray[np.integer]
    """For each row, the id of its value."""

    @classmethod
    def of(cls, cells: pl.Series) -> "Distinct":
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
            raise CellError(0, "holds lists or objects. Give a column of plain text or numbers.")
        if len(cells) < 5000:
            seen: dict[Any, int] = {}
            codes = np.array([seen.setdefault(value, len(seen)) for value in cells.to_list()], np.int32)
            return cls(list(seen), np.arange(len(seen)), codes)
        if cells.dtype == pl.String:
            cells = cells.cast(categories())
        firsts = cells.unique(maintain_order=True)
        every, each = cells.to_physical(), firsts.to_physical()
        if every.dtype.is_integer() and each.null_count() < len(each):
            low, high = each.drop_nulls().sort().gather([0, -1])
            if high - low < 1_000_000 and every.dtype in (pl.Int32, pl.UInt32, pl.Int64):
                ids, rows = ((part - low if low else part).fill_null(high - low + 1) for part in (each, every))
                return cls(firsts.to_list(), ids.to_numpy(), rows.to_numpy())
        numbered = every.replace_strict(each, pl.int_range(len(each), dtype=pl.Int32, eager=True))
        return cls(firsts.to_list(), np.arange(len(each)), numbered.to_numpy())

    def spread(self, each: Sequence[Any] | NDArray[Any], dtype: DTypeLike = np.int32) -> NDArray[Any]:
        """For each row, the item of `each` that belongs to its value."""
        by_id = np.zeros(int(self.ids.max(initial=0)) + 1, dtype)
        by_id[self.ids] = each
        return by_id.take(self.codes)

    def position(self, index: int) -> int:
        """The first row that holds `values[index]`."""
        return int(np.argmax(self.codes == self.ids[index]))


def as_label(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date()
    text = "" if value is None else str(value)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def labels(
    cells: pl.Series, merge: bool, blank: Collection[str], copies: NDArray[np.int64] | None
) -> tuple[list[str], Codes, list[list[str]]]:
    """The labels in order of appearance, each row's index among them (-1 if blank), and the spellings merged."""
    distinct = Distinct.of(cells)
    texts = [as_label(value) for value in distinct.values]
    spellings: dict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        if "\ufffd" in text:
            raise CellError(distinct.position(texts.index(text)), "has text that is not UTF-8. Save the file as UTF-8.")
        if (folded := text.casefold()) not in blank:
            spellings[unicodedata.normalize("NFKC", folded).removesuffix(".0").removesuffix(".")].append(text)
    merged = []
    if merge and len(spellings) > 1 and any(len(group) > 1 for group in spellings.values()):
        merged = _slips(list(spellings.values()), texts, np.bincount(distinct.codes, copies)[distinct.ids])
    usual = {text: group[0] for group in merged for text in group}
    index: dict[str, int] = {}
    each = [-1 if text.casefold() in blank else index.setdefault(usual.get(text, text), len(index)) for text in texts]
    return list(index), distinct.spread(each), merged


def _slips(groups: list[list[str]], texts: list[str], sizes: NDArray[Any]) -> list[list[str]]:
    """The groups of spellings that are one label, commonest first.

    `BUY NOW` and `Buy now` may be two arms. They are, if each is about as common as the commonest other label.
    """
    rows: dict[str, int] = defaultdict(int)
    for text, size in zip(texts, sizes.tolist(), strict=True):
        rows[text] += size
    totals = [sum(rows[text] for text in group) for group in groups]
    second, first = sorted(totals)[-2:]
    return [
        sorted(group, key=lambda text: -rows[text])
        for group, total in zip(groups, totals, strict=True)
        if len(group) > 1 and min(rows[text] for text in group) < 0.75 * (second if total == first else first)
    ]
