"""One experiment inside a transaction: the lock on it, its open period, and the sums that the transaction adds to."""

import secrets
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from armwise.errors import InputError
from armwise.live.allocation import periods
from armwise.live.allocation.periods import Offer, Period
from armwise.live.batches import at_most
from armwise.live.checks import arm_name
from armwise.live.errors import ConflictError
from armwise.live.requests.messages import Reason
from armwise.live.settings import Settings
from armwise.live.store import seats
from armwise.live.store.catalogue import unknown_experiment
from armwise.live.store.database import Connection, Database
from armwise.live.store.database.base import Row
from armwise.live.store.database.migrations import check_version
from armwise.live.store.database.tables import LESSONS, SUMS, SqlTable
from armwise.naming import mention

T = TypeVar("T")
Clock = Callable[[], float]
MOST_CACHED_OFFERS = 1_024
CHANGES = SqlTable(
    "armwise_changes",
    {"number": "BIGINT", "at": "DOUBLE PRECISION", "action": "TEXT", "arm": "TEXT", "settings": "TEXT"},
)


class Tally(msgspec.Struct, gc=False):
    """What a transaction adds to one row of the sums."""

    units: int = 0
    answered: int = 0
    rewards: int = 0
    late: int = 0
    fallbacks: int = 0
    total: float = 0.0
    squares: float = 0.0
    largest: float = 0.0
    late_answered: int = 0
    late_total: float = 0.0
    late_squares: float = 0.0
    crossed: int = 0
    inferred_total: float = 0.0
    inferred_squares: float = 0.0


class Ledger:
    """Kept between transactions. The head row's revision tells when another process has changed what it holds."""

    settings: Settings
    period: Period | None
    cache: dict[str, Any]

    def __init__(self, database: Database, connection: Connection, name: str, clock: Clock | None) -> None:
        found = connection.execute("SELECT id, created FROM armwise_experiments WHERE name = ?", name)
        if not found:
            raise unknown_experiment(connection, name)
        self.id, self.created = found[0]
        self.name, self.database, self._clock = name, database, clock
        self._revision: int | None = None
        self._offers: dict[tuple[str, ...] | None, Offer] = {}
        self._tallies: dict[tuple[int, str, int], Tally] = {}
        self._lessons: dict[int, Tally] = {}

    def enter(self, connection: Connection, lock: bool) -> "Ledger":
        """Catches up with the store. With `lock`, no one else writes to the experiment until the transaction ends."""
        self.connection = connection
        dialect = self.database.dialect
        # The outer query reads the clock only once the inner one has its lock.
        found = connection.execute(
            f"SELECT head.*, {dialect['clock']}, (SELECT version FROM armwise_schema) FROM (SELECT revision, decisions,"
            f" latest FROM armwise_heads WHERE experiment = ? {dialect['lock_row'] if lock else ''}) AS head",
            self.id,
        )
        if not found:
            raise unknown_experiment(connection, self.name)
        [(revision, self.decisions, self.latest, now, version)] = found
        check_version(self.database, version)
        self.now: float = self._clock() if self._clock else now or time.time()
        if revision != self._revision:
            [(settings,)] = connection.execute("SELECT settings FROM armwise_experiments WHERE id = ?", self.id)
            self._adopt(Settings.from_json(settings))
            self.period = next(iter(self.read_periods(only_last=True)), None)
        self._revision = revision
        self._saved = (revision, self.decisions)
        self.stored_revision: int = revision
        self.stored_decisions: int = self.decisions
        return self

    def save(self) -> None:
        if self._tallies:
            rows = [(*key, *msgspec.structs.astuple(tally)) for key, tally in self._tallies.items()]
            rows += self._totals(rows) if self.settings.reuses_positions else []
            # Eligible sets can make a period's rows many. A row under the period's negated number then tells readers
            # whether they changed. It grows at random, so that no write can be mistaken for one that was rolled back.
            for period in {period for period, eligible, _ in self._tallies if eligible}:
                rows.append((-period, "", 0, *msgspec.structs.astuple(Tally(units=1 + secrets.randbits(24)))))
            self.connection.put(SUMS, self.id, rows)
            self._tallies.clear()
        if self._lessons:
            rows = [(number, each.units, each.total, each.squares) for number, each in self._lessons.items()]
            self.connection.put(LESSONS, self.id, rows)
            self._lessons.clear()
        if (self._revision, self.decisions) != self._saved:
            self._saved = (self._revision, self.decisions)
            self.connection.execute(
                "UPDATE armwise_heads SET revision = ?, decisions = ?, latest = ? WHERE experiment = ?",
                *self._saved,
                self.latest,
                self.id,
            )

    def _totals(self, rows: list[Row]) -> list[Row]:
        """What these rows of the sums add to the arms' totals, which spare a status from reading every period."""
        by_arm: dict[int, list[Row]] = {}
        for period, _, arm, *sums in rows:
            by_arm.setdefault(arm if period >= self.settings.arms[arm].since else seats.FORMER, []).append((*sums,))
        return [
            (seats.TOTALS, "", arm, *msgspec.structs.astuple(replace(Tally(*map(sum, zip(*sums))), largest=0.0)))  # noqa: B905
            for arm, sums in by_arm.items()
        ]

    @property
    def next_period(self) -> int:
        return 1 if self.period is None else self.period.number + 1

    def once_had(self, arm: object) -> bool:
        """Whether this names a retired arm that has given up its position."""
        if not self.settings.reuses_positions or (name := arm_name(arm)) in self.names:
            return False
        return seats.is_former(self.connection, self.id, name)

    def tenure(self, arm: object) -> tuple[int, range]:
        """The position by which the log names this arm, and the periods in which it does."""
        arms, name = self.settings.arms, arm_name(arm)
        if name not in self._active and self.once_had(name):
            position, held = seats.former_tenure(self.connection, self.id, name)
            return position, range(held.start, min(held.stop, arms[position].since))
        position = self._active[name] if name in self._active else self.settings.position(name)
        return position, range(arms[position].since, sys.maxsize)

    def tally(self, period: int, eligible: str, arm: int) -> Tally:
        key = (period, eligible, arm)
        return self._tallies.get(key) or self._tallies.setdefault(key, Tally())

    def lesson(self, decision: int) -> Tally:
        """What the experiment's model has yet to learn of this decision."""
        return self._lessons.setdefault(decision, Tally())

    def cached(self, name: str, make: Callable[["Ledger"], T]) -> T:
        """What `make` gives, kept until the settings change or another process revises the experiment."""
        if name not in self.cache:
            self.cache[name] = make(self)
        return self.cache[name]

    def lasting(self, name: str, make: Callable[[], T]) -> T:
        """What `make` gives, kept for as long as the store is open and shared by its threads."""
        memory, key = self.database.memory, (self.id, name)
        return memory[key] if key in memory else memory.setdefault(key, make())

    def read_again(self, work: Callable[["Ledger"], T], at_length: bool = False) -> T:
        """Runs `work` on the experiment as it is now, in a transaction of its own that only reads."""

        def anew(connection: Connection) -> T:
            return work(Ledger(self.database, connection, self.name, self._clock).enter(connection, False))

        return self.database.read_at_length(anew) if at_length else self.database.read(anew)

    def read_periods(self, only_last: bool = False, after: int = 0) -> list[Period]:
        rows = self.connection.execute(
            "SELECT number, start, capacity, opened, latest, shares FROM armwise_periods WHERE experiment = ? "
            f"AND number > ? ORDER BY number {'DESC LIMIT 1' if only_last else ''}",
            *(self.id, after),
        )
        return [_period(*row) for row in rows]

    def has_more_sums_than(self, rows: int) -> bool:
        sql = "SELECT 1 FROM armwise_sums WHERE experiment = ? LIMIT 1 OFFSET ?"
        return len(self._tallies) > rows or bool(self.connection.execute(sql, self.id, rows - len(self._tallies)))

    def change(self, settings: Settings, action: str, arm: str | None) -> None:
        """Records new settings, which hold from the next decision on."""
        self.change_all(settings, [(action, arm)])

    def change_all(self, settings: Settings, events: Sequence[tuple[str, str | None]]) -> None:
        """`change`, for several actions at once. Only the last one's row holds the settings, which may be large."""
        self.close_period()
        self._adopt(settings)
        text = settings.to_json()
        self.connection.execute("UPDATE armwise_experiments SET settings = ? WHERE id = ?", text, self.id)
        sql = "SELECT coalesce(max(number) + 1, 0) FROM armwise_changes WHERE experiment = ?"
        [(first,)] = self.connection.execute(sql, self.id)
        rows = [(first + place, self.now, *event, "") for place, event in enumerate(events)]
        # The settings of a catalogue are too large to repeat, and its export needs only the date of each change.
        kept = f'{{"period":{self.next_period}}}' if settings.ranks else text
        self.connection.put(CHANGES, self.id, [*rows[:-1], (*rows[-1][:-1], kept)])

    def start_period(self, capacity: int, shares: list[float], reserve: list[float] | None) -> Period:
        self.close_period()
        number = self.next_period
        self.period = Period(number, self.decisions, capacity, self.now, None, shares, reserve)
        split = msgspec.json.encode(shares if reserve is None else [shares, reserve]).decode()
        sql = "INSERT INTO armwise_periods VALUES (?, ?, ?, ?, ?, NULL, ?)"
        self.connection.execute(sql, self.id, number, self.decisions, capacity, self.now, split)
        return self.period

    def offer(self, eligible: Sequence[str] | None, make: Callable[["Ledger", str, list[int]], Offer]) -> Offer:
        key = None if eligible is None else tuple(_eligible(eligible))
        try:
            return self._offers[key]
        except (KeyError, TypeError):
            offer = make(self, *self._servable(key))
        if len(self._offers) >= MOST_CACHED_OFFERS:
            self._offers.clear()
        self._offers[key] = offer
        return offer

    def available(self, eligible: Sequence[str] | None) -> list[bool]:
        """For each arm, whether a request with this eligible set may be served it."""
        available = [False] * len(self.names)
        for arm in self._servable(eligible)[1]:
            available[arm] = True
        return available

    def _servable(self, eligible: Sequence[str] | None) -> tuple[str, list[int]]:
        """The eligible set's label, and the positions of the arms that may be served."""
        settings, active, arms = self.settings, self._active, self.offered(eligible)
        label = "" if len(arms) == len(active) or settings.ranks else periods.eligible_label(arms)
        if settings.rolled_out is not None and (winner := active[settings.rolled_out]) in arms:
            arms = [winner]
        return label, arms

    def offered(self, eligible: Sequence[str] | None) -> list[int]:
        """The positions of the arms that are both eligible and active."""
        active = self._active
        if eligible is None:
            return self._stock
        wanted = {
            active[arm] if type(arm) is str and arm in active else self.eligible_position(arm)
            for arm in _eligible(eligible)
        }
        if not wanted:
            raise InputError.about("eligible", "is empty. Name at least one arm, or leave it out.")
        if not (arms := sorted(arm for arm in wanted if arm is not None and self.names[arm] in active)):
            raise ConflictError(
                f"Every arm in {mention('eligible')} is paused or retired. Offer another, or resume one.", "eligible"
            )
        return arms

    def eligible_position(self, eligible: object) -> int | None:
        return None if self.once_had(eligible) else self.settings.position(eligible, "eligible")

    def revise(self) -> None:
        # Random, so that a revision that was rolled back can never be mistaken for another process's.
        self._revision = secrets.randbits(62)
        self._offers.clear()

    def _adopt(self, settings: Settings) -> None:
        self.settings, self.names, self.cache = settings, settings.names, {}
        self.reasons: list[Reason] = ["rolled_out" if name == settings.rolled_out else "drawn" for name in self.names]
        self._active = {arm.name: position for position, arm in enumerate(settings.arms) if arm.state == "active"}
        self._stock = list(self._active.values())
        self.unrestricted = self.available(None)
        self._offers.clear()

    def close_period(self) -> None:
        if self.period is not None and self.period.latest is None:
            self.period = self.period._replace(latest=self.latest)
            sql = "UPDATE armwise_periods SET latest = ? WHERE experiment = ? AND number = ?"
            self.connection.execute(sql, self.latest, self.id, self.period.number)
        self.revise()


def _period(number: int, start: int, capacity: int, opened: float, latest: float | None, split: str) -> Period:
    """`split` is JSON: the shares, or a pair of the shares and the reserve."""
    found = msgspec.json.decode(split)
    return Period(number, start, capacity, opened, latest, *(found if isinstance(found[0], list) else [found]))


def _eligible(given: Sequence[str]) -> Sequence[str]:
    return given if type(given) in (list, tuple) else at_most("eligible", given)
