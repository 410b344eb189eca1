"""Blank outcomes, which may be unknown or may be zeros that an export left out."""

import numpy as np

from armwise.errors import Choice, Question
from armwise.tables.aggregate.cells import added
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns import names
from armwise.tables.columns.names import counted
from armwise.tables.options import Options
from armwise.tables.values.numbers import Floats

UNKNOWN_OUTCOME = "the outcome is blank, which is unknown and not zero"
_UNLIKELY_ZERO = 10  # Where this many events are expected, a lone blank is a gap in the data.
# In standard errors: a lead below the first decides nothing, and one above the second decides under any rule.
_OPEN, _DECIDED, _NEGLIGIBLE = 1.5, 5.0, 0.5
_FEWEST_UNITS = 5  # A lead among n units is at most √n standard errors, so fewer are near no verdict.


def settle_blanks(rows: Rows, key: str, column: str, options: Options, trials: Floats | None = None) -> None:
    """Fills or leaves out the blanks of `rows[key]`, and asks where that choice could change the answer.

    `trials` gives each row's units, in a table of counts.
    """
    values = rows[key]
    if not (blank := np.isnan(values)).any():
        return
    said = options.of_column("blank", column) or options.blank
    if said == "zero":
        rows[key] = np.where(blank, 0, values)
        rows.table.note(f"Read {counted(rows.table.count(blank), 'blank')} in {column!r} as 0, as asked.")
        return
    if said is None and not blank.all() and (doubt := _doubt(rows, values, blank, column, trials)):
        raise Question(
            f"In {rows.table.name}, {column!r} is blank in {counted(rows.table.count(blank), 'row')} of "
            f"{rows.table.count():,}{rows.table.first(blank)}{doubt}.",
            Choice("blank", options.answer("blank", [], "zero"), "if a blank means none"),
            Choice("blank", options.answer("blank", [], "unknown"), "to leave those rows out"),
        )
    rows.leave_out(blank, UNKNOWN_OUTCOME)


def _doubt(rows: Rows, values: Floats, blank: np.ndarray, column: str, trials: Floats | None) -> str | None:
    known = values[~blank]
    binary = trials is None and bool(((known == 0) | (known == 1)).all())
    adds_up = names.mentions(column, (*names.MONEY, *names.SUCCESSES, *names.FLAGS, "reward"))
    if not (binary or adds_up or (trials is not None and not names.mentions(column, (*names.MEAN, *names.RATINGS)))):
        return None  # A rating or a measurement is never zero for being absent.
    filled = np.where(blank, 0, values)
    weights = np.ones(len(values)) if rows.weights is None or trials is not None else rows.weights
    units = weights if trials is None else trials
    if trials is not None:
        if known.max() <= 1 and (known % 1).any():
            filled = filled * trials  # These are rates.
        expected = filled.sum() / max(trials[~blank].sum(), 1) * trials[blank]
        if len(expected) == 1 and expected[0] > _UNLIKELY_ZERO and len(known) > 3:
            return None
    if known.all() and (binary or units[blank].sum() > units.sum() / 10):
        return ", and is never 0"
    if units.sum() < _FEWEST_UNITS:
        return None
    arm = rows.values.get("arm", np.zeros(len(values), int))
    total = added(arm, filled * weights)
    squares = added(arm, filled**2 * weights) if trials is None else np.abs(total)
    left_out, zero = (_leads(added(arm, each), total, squares) for each in (units * ~blank, units))
    apart = np.abs(np.clip(left_out, -_DECIDED, _DECIDED) - np.clip(zero, -_DECIDED, _DECIDED)) > _NEGLIGIBLE
    matters = (apart & (np.maximum(np.abs(left_out), np.abs(zero)) > _OPEN)).any()
    return ", and leaving them out could change the verdict" if matters else None


def _leads(count: Floats, total: Floats, squares: Floats) -> Floats:
    """How far each arm lies above the other arms together, in standard errors."""
    units = max(count.sum(), 1)
    variance = max(squares.sum() / units - (total.sum() / units) ** 2, 1e-300)
    excess = total - count * total.sum() / units
    return np.asarray(excess / np.sqrt(variance * np.maximum(count * (1 - count / units), 1)))
