"""Searches, filters and sorts a store's experiments. It runs in a worker, since a store may hold thousands."""

import math
import time
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from armwise.errors import InputError
from armwise.live.experiment import Experiment
from armwise.live.store.catalogue import Entry
from armwise.live.store.store import Store
from armwise.service.jobs import figures

ROWS_A_PAGE = 25
CHECKING_SECONDS = 2.0
"""A search by verdict judges experiments for this long, and leaves the rest to the page's next refresh."""
FRESH_SECONDS = 30
"""A verdict is trusted for this long, or for a hundredth of the time for which its experiment has been idle."""

STATES: dict[str, Callable[[Entry], bool]] = {
    "current": lambda entry: not entry.settings.archived,
    "running": lambda entry: not entry.settings.archived and entry.settings.rolled_out is None,
    "rolled-out": lambda entry: not entry.settings.archived and entry.settings.rolled_out is not None,
    "archived": lambda entry: entry.settings.archived,
    "all": lambda _: True,
}
ORDERS: dict[str, Callable[[Entry], float]] = {
    "name": lambda _: 0,
    "newest": lambda entry: -entry.created,
    "oldest": attrgetter("created"),
    "active": lambda entry: -entry.active,
    "idle": attrgetter("active"),
    "largest": lambda entry: -entry.decisions,
}


class Search(NamedTuple):
    words: str
    state: str
    verdict: str
    """A decision, or `breached`; empty for any."""
    order: str
    page: int


class Checked(NamedTuple):
    """An experiment's verdicts, when they were worked out, and its last activity at that time."""

    verdicts: frozenset[str]
    at: float
    active: float


class Row(NamedTuple):
    entry: Entry
    result: dict[str, Any]
    fault: str | None = None
    """Why there is no result, as when its policy is not defined. That must not hide the other experiments."""


class Found(NamedTuple):
    rows: list[Row]
    page: int
    pages: int
    matching: int
    stored: int
    unchecked: int
    """How many experiments may yet join a search by verdict."""
    checked: dict[str, Checked]
    """The verdicts that were worked out on the way, for later searches."""


def find(store: Store, search: Search, known: Mapping[str, Checked]) -> Found:
    """One page of the experiments that match. `known` holds the verdicts from earlier searches."""
    everything, words = store.catalogue(), search.words.casefold().split()
    entries = [entry for entry in everything if STATES[search.state](entry) and _mentions(entry, words)]
    entries.sort(key=lambda entry: (ORDERS[search.order](entry), entry.name.casefold()))
    judge, unchecked = _Judge(store), 0
    if search.verdict:
        judge.catch_up(entries, known)
        known = {**known, **judge.checked}
        unchecked = sum(entry.name not in known for entry in entries)
        entries = [entry for entry in entries if entry.name in known and search.verdict in known[entry.name].verdicts]
    pages = max(1, math.ceil(len(entries) / ROWS_A_PAGE))
    page = min(max(search.page, 1), pages)
    shown = entries[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE]
    rows = [judge.row(entry) for entry in shown]
    return Found(rows, page, pages, len(entries), len(everything), unchecked, judge.checked)


def _mentions(entry: Entry, words: list[str]) -> bool:
    text = " ".join([entry.name, *entry.settings.names]).casefold()
    return all(word in text for word in words)


class _Judge:
    """Works out statuses, and notes the verdict of each."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.checked: dict[str, Checked] = {}

    def row(self, entry: Entry) -> Row:
        try:
            result = figures(Experiment(self._store, entry.name, owns_store=False).status())
        except InputError as fault:
            self.checked[entry.name] = Checked(frozenset({"untrustworthy"}), time.time(), entry.active)
            return Row(entry, {}, str(fault))
        verdicts = {"breached"} if result["breached"] else set()
        if not (entry.settings.tracks or entry.settings.ranks or entry.settings.contextual):
            verdicts.add(result["decision"])
        self.checked[entry.name] = Checked(frozenset(verdicts), time.time(), entry.active)
        return Row(entry, result)

    def catch_up(self, entries: list[Entry], known: Mapping[str, Checked]) -> None:
        """Judges the experiments that have no verdict yet, and then those whose verdict is oldest."""
        now = time.time()
        due = [entry for entry in entries if entry.name not in known or _is_stale(known[entry.name], entry, now)]
        # The largest come first, since they are the likeliest to have a verdict.
        due.sort(key=lambda entry: (known[entry.name].at if entry.name in known else 0, -entry.decisions))
        for entry in due:
            self.row(entry)
            if time.time() > now + CHECKING_SECONDS:
                break


def _is_stale(checked: Checked, entry: Entry, now: float) -> bool:
    """Time alone can change a verdict, as windows close and rewards arrive."""
    return checked.active != entry.active or now - checked.at > max(FRESH_SECONDS, (checked.at - entry.active) / 100)
