"""Running totals: telling them from counts for each period, and taking their differences."""

import numpy as np

from armwise.errors import Choice, InputError, Question
from armwise.naming import mention
from armwise.tables.aggregate.cells import Cells, Ints, grouped
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns.names import RUNNING, mentions, quoted
from armwise.tables.columns.roles import Roles


def _series(cells: Cells) -> tuple[Ints, Ints, Ints]:
    """For each cell, its arm's series and the cell before it there (-1 for the first); and each series' test."""
    (test, _, _), series = grouped([cells.test, cells.stratum, cells.arm])
    order = np.argsort(series, kind="stable")
    before = np.full(len(series), -1)
    before[order[1:]] = np.where(series[order[1:]] == series[order[:-1]], order[:-1], -1)
    return series, before, test


def named_so(rows: Rows, roles: Roles) -> bool:
    """Whether the names of the columns say that they hold running totals."""
    trials, reward = (mentions(column or "", RUNNING) for column in (roles.trials or roles.failures, roles.reward))
    if (reward and not trials) or (trials and mentions(roles.reward, ("daily", "new"))):
        raise InputError(
            f"In {rows.table.name}, only one of {roles.trials or roles.failures!r} and {roles.reward!r} seems to be a "
            f"running total. Use {mention('cumulative', True)} if both are, or name a matching pair with "
            f"{mention('trials')} and {mention('reward')}."
        )
    return trials


def refuse_running_totals(cells: Cells, rows: Rows) -> None:
    """Stops where the rows plainly accumulate: over three periods or more nothing falls, and the counts grow."""
    series, before, series_test = _series(cells)
    later = np.flatnonzero(before >= 0)
    if not len(later):
        return
    gain, test = cells.count[later] - cells.count[before[later]], cells.test[later]
    falls = (gain < 0) | (cells.total[later] < cells.total[before[later]])
    size = int(cells.test.max()) + 1
    steps, fallen, risen = (np.bincount(test, weights, size) for weights in (None, falls, gain > 0))
    longest = np.zeros(size, np.int64)
    np.maximum.at(longest, series_test, np.bincount(series))
    start = np.bincount(cells.test, cells.count * (before < 0), size)
    grown = np.bincount(test, gain, size) > np.minimum(4 * np.sqrt(start), start / 2)
    if not gain.any() and np.ptp(cells.count) > 0 and longest.min() > 3:
        # One mailing, counted again each day: each arm keeps its own size, and only the outcomes grow.
        gain = cells.total[later] - cells.total[before[later]]
        start = np.bincount(cells.test, np.abs(cells.total) * (before < 0), size)
        risen, grown = np.bincount(test, gain > 0, size), np.bincount(test, gain, size) > 4 * np.sqrt(start)
    # A long series may be corrected downwards now and then.
    rising = (fallen <= steps // 12) & (risen * 2 >= steps) & grown
    plain = rising & (longest >= 3)
    if plain.sum() * 2 > (longest >= 3).sum() or (plain & (steps >= 12)).any():
        own = np.flatnonzero(series == series[later[np.argmax(plain[test] & (gain > 0))]])[:3]
        shown = ", ".join(f"{cells.total[at]:,.10g}/{cells.count[at]:,.0f}" for at in own)
        arm = quoted(rows.labels["arm"][cells.arm[own[0]]])
        raise Question(
            f"The rows of {rows.table.name} look like running totals: arm {arm} reads {shown}.",
            Choice("cumulative", True, "if they are"),
            Choice("cumulative", False, "if each row counts its own period"),
        )
    if rising.all() and gain.sum() > start.sum() / 4:
        rows.table.note(
            f"The two periods are added up. If the second includes the first, use {mention('cumulative', True)}."
        )


def differences(cells: Cells, rows: Rows, binary: bool) -> Cells:
    """What each period added."""
    assert cells.position is not None
    _, before, _ = _series(cells)
    gained = cells.map(lambda values: values - np.where(before >= 0, values[..., before], 0))
    if (fell := (gained.count < 0) | (binary & (gained.total < 0))).any():
        at = int(fell.argmax())
        earlier, now = (f"{cells.total[cell]:,.10g}/{cells.count[cell]:,.0f}" for cell in (before[at], at))
        advice = f"Correct the row, or use {mention('cumulative', False)} if each row counts its own period."
        raise rows.table.error(cells.position[at], f"the running total falls from {earlier} to {now}. {advice}")
    for column, part in gained.segments.items():
        if (part[0] < 0).any():
            raise InputError(f"In {rows.table.name}, a running total for some {column!r} falls or stops. Correct it.")
    cells = gained

    # Where an arm skips a period its next row covers both, so the other arms' periods are joined to match.
    (_, periods), slot = grouped([cells.test, cells.period])
    skips = np.flatnonzero((before >= 0) & (slot - slot[before] > 1))
    if not len(skips):
        return cells
    size = len(periods)
    spanned = np.cumsum(np.bincount(slot[before[skips]] + 1, minlength=size) - np.bincount(slot[skips], minlength=size))
    complete = np.flatnonzero(spanned == 0)
    rows.table.note("Periods that lack an arm's running total are joined to the next period that has it.")
    return cells.merged(period=periods[complete[np.searchsorted(complete, slot)]])
