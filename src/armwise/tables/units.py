"""Tables with a row for each unit: its outcome, and units that appear more than once."""

import numpy as np
import polars as pl

from armwise.errors import InputError
from armwise.tables import names
from armwise.tables.cells import Cells, grouped
from armwise.tables.distinct import NO_LABEL, is_text
from armwise.tables.names import counted, is_named, listed
from armwise.tables.numbers import Floats
from armwise.tables.options import Options, is_none
from armwise.tables.roles import Roles
from armwise.tables.rows import Rows
from armwise.tables.shapes import EACH_COLUMN
from armwise.tables.sums import Kind

_NOT_FLAGS = ("purchase", "conversion", "click")  # These may also be amounts or counts.


def read_outcomes(rows: Rows, roles: Roles, options: Options) -> Kind:
    rows["outcome"] = rows.table.outcomes(roles.reward, options.success)
    if roles.frequency:
        rows["frequency"] = times = rows.table.numbers(roles.frequency, blanks=True, whole=True)
        rows.refuse((times < 0) | (times % 1 > 0), f"{roles.frequency!r} is {{}}. Give a whole number of units.", times)
        rows.leave_out(np.isnan(times), f"{roles.frequency!r} is blank")
    before = len(rows["outcome"])
    rows.leave_out(np.isnan(rows["outcome"]), "the outcome is blank, which is unknown and not zero")
    outcome = rows["outcome"]
    some = outcome[outcome != 0]
    if (some == 1).all():
        if len(some) == len(outcome) < before / 2:
            raise InputError(
                f"In {rows.table.name}, {roles.reward!r} is blank wherever it is not a success. "
                "A blank is unknown, so fill in 0 for the units that did not succeed."
            )
        return "binary"
    if is_named(roles.reward, names.FLAGS) and not is_named(roles.reward, _NOT_FLAGS) and len(outcome) > 100:
        advice = "Correct it; or, if two other codes are used, name the one for success with --success."
        rows.refuse((outcome != 0) & (outcome != 1), f"{roles.reward!r} is {{}}, not 0 or 1. {advice}", outcome)
    whole = some.min() > 0 and (some == np.floor(some)).all()
    return "count" if whole and not names.mentions(roles.reward, names.MONEY) else "continuous"


def fingerprint(cells: pl.Expr) -> pl.Expr:
    """A 64-bit number for each identifier, and null for a blank. Ten million collide once in 400,000 files."""
    return pl.when(cells.is_not_null()).then(cells.hash())


def merge_repeats(rows: Rows, roles: Roles, kind: Kind) -> None:
    """Makes one trial of each unit, in the period where it first appears. A unit seen in two arms is left out."""
    assert roles.unit
    cells = rows.table.frame[roles.unit]
    ids = cells if cells.dtype.is_integer() else cells.to_frame().select(fingerprint(pl.first())).to_series()
    ordered = np.sort(ids.drop_nulls().to_numpy())
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    if not len(repeats):
        return
    # Placeholders for a missing identifier are not one unit.
    blanks = pl.Series([form for word in NO_LABEL for form in (word, word.upper(), word.title())] + ["NaN", "None"])
    hashed = is_text(cells) or cells.dtype == pl.UInt64
    repeated = pl.Series(repeats).unique().cast(ids.dtype)
    repeated = repeated.filter(~repeated.is_in(blanks.hash().implode())) if hashed else repeated
    at = np.flatnonzero(ids.is_in(repeated.implode()).fill_null(False).to_numpy())
    if not len(at):
        return
    test = rows["test"][at] if "test" in rows.values else None
    _, unit = grouped([ids.gather(at).rank("dense").to_numpy(), test])
    (pair_unit, _), _ = grouped([unit, rows["arm"][at]])
    crossed = (np.bincount(pair_unit) > 1)[unit]
    if _mostly(rows, at[crossed]):
        if len(pair_unit) < len(at):
            raise InputError(
                f"In {rows.table.name}, most values of {roles.unit!r} appear in several arms, so it is not what was "
                "randomised. Pass --unit none to count each row as a trial, or name another column with --unit."
            )
        rows.table.note(f"The arms share their values of {roles.unit!r}, so each row counts as a separate unit.")
        return
    order = np.lexsort((rows["period"][at], unit)) if "period" in rows.values else np.argsort(unit, kind="stable")
    starts = np.flatnonzero(np.diff(unit[order], prepend=-1))
    rows["outcome"] = outcome = rows["outcome"].copy()
    outcome[at[order[starts]]], how = _combined(outcome[at[order]], starts, kind, roles.reward)
    rows["crossed"], rows["later"] = np.zeros((2, len(outcome)), bool)
    rows["crossed"][at[crossed]] = True
    rows["later"][np.delete(at[order], starts)] = True
    rows.leave_out(rows["crossed"], f"the same {roles.unit!r} appears in more than one arm")
    if later := int(rows["later"].sum()):
        rows.table.note(f"Merged {counted(later, 'row')} into an earlier one with the same {roles.unit!r}: {how}.")
        rows.keep(~rows["later"])


def _mostly(rows: Rows, at: np.ndarray) -> bool:
    """Whether these are most of some arm's rows."""
    sizes = np.bincount(rows["arm"]) if len(at) else np.zeros(0)
    return bool((2 * np.bincount(rows["arm"][at], minlength=len(sizes)) > sizes).any())


def _combined(outcomes: Floats, starts: np.ndarray, kind: Kind, column: str) -> tuple[Floats, str]:
    if kind == "binary":
        return np.maximum.reduceat(outcomes, starts), "a unit succeeds if any of its rows does"
    totals = np.add.reduceat(outcomes, starts)
    if names.mentions(column, (*names.RATINGS, "latency", "rate")):
        return totals / np.diff(starts, append=len(outcomes)), "a unit's outcome is the mean of its rows"
    return totals, "a unit's outcome is the sum of its rows"


def refuse_totals(rows: Rows, cells: Cells, roles: Roles, options: Options, columns: list[str]) -> None:
    """Stops where each arm has one row a period, which is then a total whose trials were not found."""
    if is_none(options.trials) or roles.unit or roles.frequency:
        return
    totalled = is_named(roles.reward, (*names.SUCCESSES, *names.FLAGS, *names.MONEY)) or roles.reward == EACH_COLUMN
    alone = cells.count.max() == 1 and (totalled or "period" not in rows.values)
    # Counts of successes that are never 0 or 1 belong to groups, such as a row for each arm and device.
    grouped_rows = is_named(roles.reward, names.SUCCESSES) and np.quantile(rows["outcome"][:1000], 0.1) > 5
    if alone or grouped_rows:
        others = [column for column in columns if column not in roles.columns().values()]
        step = f"Name it with --trials ({listed(others, 'or')})" if others else "Add one"
        raise InputError(
            f"In {rows.table.name}, {roles.reward!r} looks like a total, but no column gives the number of trials. "
            f"{step}, or pass --trials none if each row is one unit."
        )
