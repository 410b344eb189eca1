"""An experiment at one moment: its settings, periods and sums."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from armwise.inference.eligible_sets import most_sets
from armwise.live.metrics import METRICS
from armwise.live.store.counts import read_counts
from armwise.live.store.database import Connection
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import SUMS, TERMS
from armwise.live.store.ledger import Ledger

Array = NDArray[np.float64]
T = TypeVar("T")
PAGE = 2_000
"""The sums are read in pages of this many rows, so that no read keeps another waiting."""
DELAYS = 400


class Counts(NamedTuple):
    """The columns of the sums, each with an item for every stored row, or as `[block, arm]`."""

    units: Array
    answered: Array
    """Units with a reward inside the window."""
    rewards: Array
    late: Array
    fallbacks: Array
    total: Array
    squares: Array
    largest: Array
    late_answered: Array
    """What the late rewards would add to `answered` if they counted; likewise to `total` and `squares`."""
    late_total: Array
    late_squares: Array
    crossed: Array
    """Units that were linked to a user who had a decision already."""
    inferred_total: Array
    """What `total` owes to rewards that named such a user, and so may belong to another of the user's decisions."""
    inferred_squares: Array


LARGEST = Counts._fields.index("largest")


class Page(NamedTuple):
    """Stored rows of one period. A row holds one arm's sums within one eligible set."""

    eligible: tuple[str, ...]
    arm: NDArray[np.int64]
    counts: Counts


class _Blocks(NamedTuple):
    """One period's sums, as [block, arm, column]."""

    sums: Array
    mixed: bool
    sets: tuple[str | None, ...]
    """Each block's eligible set; `None` stands for all of them."""


class History:
    """Can be used after the ledger's transaction. Sums beyond the first page are read when they are first needed.

    A block is one eligible set within one period, or the whole of a mixed period. Periods are counted from 0.
    """

    def __init__(self, ledger: Ledger, lean: bool = False) -> None:
        """If `lean`, it leaves out the further metrics, where the primary one can be judged without them."""
        self.name, self.settings, self.now, self.created = ledger.name, ledger.settings, ledger.now, ledger.created
        self.read_whole: Callable[[], History] | None = None
        """Reads what a lean history left out. It works only within the ledger's transaction."""
        if lean and self.settings.measures_more and self.settings.primary_stands_alone:
            self.settings = replace(self.settings, metrics=(), segments=())
            self.read_whole = partial(History, ledger)
        self.decisions, self.latest, self.revision = ledger.decisions, ledger.latest, ledger.stored_revision
        self.period, self.periods = ledger.period, ledger.read_periods()
        self.start = np.array([period.opened for period in self.periods], float)
        last = np.array([ledger.latest if period.latest is None else period.latest for period in self.periods], float)
        self.end = np.maximum(last, self.start)
        """For each period, the time of its last decision."""
        self.mature = self.now > last + self.settings.window
        """For each period, whether the window of its last decision has closed."""
        sql = "SELECT at, action, arm FROM armwise_changes WHERE experiment = ? ORDER BY number"
        self.changes = ledger.connection.execute(sql, ledger.id)
        self.outside_the_log = read_counts(ledger.connection, ledger.id)
        guarded = self.settings.guarded
        self.delays, *self.guardrail_delays = (
            self._read_delays(ledger, position, kind)
            for position, (name, kind) in enumerate(self.settings.kinds.items())
            if position == 0 or name in guarded
        )
        """The arm, the decision's time and the delay of the latest matured rewards and the earliest young ones."""
        self._id, self._database = ledger.id, ledger.database
        rows = self._read((0, "", -1), len(self.periods), ledger.connection)
        self._complete = len(rows) < PAGE
        self._first_page = {number - 1: list(some) for number, some in groupby(rows, itemgetter(0))}
        if self._complete:
            self.term_rows = self._read_terms("= ''", ledger.connection)
        self.memory: dict[object, object] = {} if self._complete else ledger.lasting("history", dict)
        """What this process keeps of a large experiment between looks."""
        sql = "SELECT -1 - period, units FROM armwise_sums WHERE experiment = ? AND period < 0"
        self._stamps: dict[int, int] = {} if self._complete else dict(ledger.connection.execute(sql, self._id))

    def _read_delays(self, ledger: Ledger, metric: int, kind: str) -> list[Row]:
        if self.mature.all() or not METRICS[kind].silence_is_zero:
            return []
        last_mature = self.periods[int(self.mature.argmin())].start
        return [
            row
            for side, order in (("<=", "DESC"), (">", "ASC"))
            for row in ledger.connection.execute(
                "SELECT made.arm, made.at, paid.at - made.at FROM (SELECT decision, at FROM armwise_rewards "
                f"WHERE experiment = ? AND metric = ? AND decision {side} ? AND late = 0 "
                f"ORDER BY decision {order} LIMIT {DELAYS}) "
                "AS paid JOIN armwise_decisions AS made ON made.experiment = ? AND made.number = paid.decision",
                *(ledger.id, metric, last_mature, ledger.id),
            )
        ]

    def _read(self, after: Row, last_period: int, connection: Connection) -> list[Row]:
        return connection.execute(
            f"{SUMS.select} WHERE experiment = ? AND period <= ? "
            f"AND (period, eligible, arm) > (?, ?, ?) ORDER BY period, eligible, arm LIMIT {PAGE}",
            *(self._id, last_period, *after[:3]),
        )

    def _read_terms(self, segment: str, connection: Connection | None = None) -> list[Row]:
        """The rows whose segment meets this condition, in order. With no connection, each page is read by itself."""

        def page(after: Row, connection: Connection) -> list[Row]:
            return connection.execute(
                f"{TERMS.select} WHERE experiment = ? AND segment {segment} "
                "AND period > 0 AND (segment, period, eligible, arm, term) > (?, ?, ?, ?, ?) "
                f"ORDER BY segment, period, eligible, arm, term LIMIT {PAGE}",
                *(self._id, *after[:5]),
            )

        rows: list[Row] = []
        has_more = self.settings.measures_more
        while has_more:
            read = partial(page, rows[-1] if rows else ("", 0, "", 0, ""))
            rows += (more := read(connection) if connection else self._database.read(read))
            has_more = len(more) == PAGE
        return rows

    @cached_property
    def term_rows(self) -> list[Row]:
        """The stored terms of all units together."""
        return self._read_terms("= ''")

    def read_segments(self) -> list[Row]:
        return self._read_terms("> ''")

    def pages(self, period: int) -> Iterator[Page]:
        """The stored rows of one period, in order."""
        if self._complete:
            rows = self._first_page.get(period, [])
        else:
            rows = self._database.read(partial(self._read, (period + 1, "", -1), period + 1))
        while rows:
            _, eligible, arm, *columns = zip(*rows, strict=True)
            yield Page(eligible, np.array(arm), Counts(*np.array(columns, float)))
            rows = self._database.read(partial(self._read, rows[-1], period + 1)) if len(rows) == PAGE else []

    def remembered(self, name: str, period: int, work: Callable[[], T]) -> T:
        """What `work` makes of a period's rows. One with eligible sets is worked out again only once it has changed."""
        if self._complete or period not in self._stamps:
            return work()
        # The stamp does not follow the rows of requests that left out no arm. They are few, and are compared whole.
        sql = "SELECT * FROM armwise_sums WHERE experiment = ? AND period = ? AND eligible = '' ORDER BY arm"
        unrestricted = self._database.read(lambda connection: connection.execute(sql, self._id, period + 1))
        version = self._stamps[period], len(self.settings.arms), unrestricted
        kept = self.memory.get((name, period))
        if not isinstance(kept, tuple) or kept[0] != version:
            kept = self.memory[name, period] = version, work()
        return kept[1]

    def _add_up(self, period: int) -> _Blocks:
        arms = len(self.settings.arms)
        if self._complete and (few := self._first_page.get(period)) and not few[-1][1]:
            # No request left an arm out. That is the usual case, and is met for every period at every plan.
            sums = np.zeros((1, arms, len(Counts._fields)))
            for row in few:
                sums[0, row[2]] = row[3:]
            return _Blocks(sums, False, ("",))
        most = most_sets(arms)
        sets: dict[str, int] = {}
        sums = np.zeros((most + 1, arms, len(Counts._fields)))
        by_cell = sums.reshape(-1, sums.shape[-1])
        for page in self.pages(period):
            # Sets beyond the most go to one last block, which shows that the period is mixed.
            block = [sets.setdefault(each, len(sets)) if len(sets) <= most else most for each in page.eligible]
            rows, cells = np.array(page.counts).T, np.array(block) * arms + page.arm
            rows[:, LARGEST] = 0
            np.add.at(by_cell, cells, rows)
            np.maximum.at(by_cell[:, LARGEST], cells, np.abs(page.counts.largest))
        if len(sets) <= most:
            return _Blocks(sums[: len(sets)].copy(), False, tuple(sets))
        whole = sums.sum(0, keepdims=True)
        whole[..., LARGEST] = sums[..., LARGEST].max(0)
        return _Blocks(whole, True, (None,))

    @cached_property
    def _by_period(self) -> list[_Blocks]:
        self.term_rows  # noqa: B018  # These are read first, so that they hold no unit that the sums lack.
        return [self.remembered("blocks", period, partial(self._add_up, period)) for period in range(len(self.periods))]

    @cached_property
    def blocks(self) -> Counts:
        """The sums as `[block, arm]`. `largest` has lost its sign."""
        none = np.zeros((0, len(self.settings.arms), len(Counts._fields)))
        sums = Counts(*np.moveaxis(np.concatenate([none, *(each.sums for each in self._by_period)]), -1, 0).copy())
        return sums._replace(largest=np.abs(sums.largest))

    @cached_property
    def block_periods(self) -> NDArray[np.int64]:
        return np.arange(len(self.periods)).repeat([len(each.sums) for each in self._by_period])

    @cached_property
    def block_of(self) -> dict[tuple[int, str | None], int]:
        """Each block's position, by its period's stored number and its eligible set."""
        keys = ((period + 1, label) for period, each in enumerate(self._by_period) for label in each.sets)
        return {key: block for block, key in enumerate(keys)}

    @cached_property
    def mixed(self) -> NDArray[np.bool_]:
        """For each period, whether it has too many eligible sets to compare the arms within each."""
        return np.array([each.mixed for each in self._by_period], bool)

    def with_outcome(self, counts: Counts) -> Array:
        """The units whose outcome is known, or is taken as zero for now."""
        return counts.units if METRICS[self.settings.metric].silence_is_zero else counts.answered

    def trials(self, counts: Counts) -> Array:
        """The units that inference is given. Several metrics share them, so that none is left out."""
        return counts.units if self.settings.measures_more else self.with_outcome(counts)

    @property
    def count(self) -> Array:
        return self.with_outcome(self.blocks)

    @property
    def pending(self) -> Array:
        """For each arm, the units with no reward yet in periods that have not matured."""
        return (self.blocks.units - self.blocks.answered)[~self.mature[self.block_periods]].sum(axis=0)
