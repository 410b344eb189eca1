"""The cells that only tables of cities hold: degrees with a hemisphere, and infinite distances."""

from dataclasses import replace

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.tables import Table

INFINITE = r"(?i)^\s*(\+?inf(inity)?|∞)\s*$"
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = (
    rf"(?i)^\s*(?<before>[NSEW])?\s*(?<sign>[-+\u2212])?(?<degrees>{_NUMBER})\s*"
    rf"(?:[°º]\s*(?:(?<minutes>{_NUMBER})\s*['\u2032\u2019]\s*(?:(?<seconds>{_NUMBER})\s*(?:[\"\u2033\u201d]|''))?)?)?"
    r"\s*(?<after>[NSEW])?\s*$"
)


def degrees(table: Table, column: str, hemispheres: str) -> np.ndarray:
    """Reads `-0.13`, `0.13° W` and `0°7'48"W` alike. `hemispheres` has the positive one first: "NS" or "EW"."""
    cells = table.frame[column]
    if cells.dtype != pl.String or not cells.str.contains("(?i)[°ºNSEW,]").any():
        return table.numbers(column)
    parts = cells.str.extract_groups(_ANGLE).struct.unnest()
    side = parts["before"].fill_null(parts["after"]).str.to_uppercase()
    bad = parts["degrees"].is_null() | (
        side.is_not_null() & (~side.is_in(list(hemispheres)) | parts["sign"].is_not_null())
    )
    if bad.any():
        if not (side.is_not_null().any() or cells.str.contains("[°º]").any()):
            return table.numbers(column)
        row = int(bad.arg_true()[0])
        advice = f"Write degrees as in -12.5, 12.5 {hemispheres[1]} or 12°30'{hemispheres[1]}."
        raise table.error(row, f"{column!r} is {repr(cells[row]) if cells[row] else 'blank'}. {advice}")
    angle = sum(
        parts[name].str.replace(",", ".").cast(pl.Float64).fill_null(0).to_numpy() / share
        for name, share in (("degrees", 1), ("minutes", 60), ("seconds", 3600))
    )
    negative = (side == hemispheres[1]).fill_null(False) | (parts["sign"] != "+").fill_null(False)
    return np.where(negative.to_numpy(), -angle, angle)


def distances(table: Table, columns: list[str]) -> np.ndarray:
    """NaN where blank. Other tables have no use for `inf`, so their reader refuses it."""
    try:
        return table.matrix(columns, blanks=True)
    except InputError:
        barred = pl.col(columns).cast(pl.String).str.contains(INFINITE).fill_null(False)
        rest = table.frame.with_columns(pl.when(~barred).then(pl.col(columns)).name.keep())
        values = replace(table.whole, head=rest, loader=None).matrix(columns, blanks=True)
        return np.where(table.frame.select(barred).to_numpy(), np.inf, values)
