"""What to call a test's units, rewards and periods, and how to write its dates."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from armwise.durations import SECONDS
from armwise.sums import Sums

_UNIT = re.compile(
    r"(visitor|user|impression|participant|patient|subject|recipient|customer|player|session|visit|pageview|view"
    r"|member|subscriber|account)(?:s|id)?"
)
_DEEDS = {
    "converted": "conversions",
    "conversion": "conversions",
    "clicked": "clicks",
    "click": "clicks",
    "purchased": "purchases",
    "purchase": "purchases",
    "ordered": "orders",
    "signup": "signups",
}


@dataclass(frozen=True)
class Words:
    """`units` and `rewards` are plurals, and `period` is a singular."""

    units: str = "units"
    rewards: str = "rewards"
    period: str = "period"

    @property
    def unit(self) -> str:
        return self.units.removesuffix("s")

    def count(self, number: float) -> str:
        """So many units, as in "1,200 visitors"."""
        return f"{number:,.0f} {self.unit if round(number) == 1 else self.units}"


OF_A_SITE = Words("visitors", "conversions")


def plural_of(outcome: str) -> str:
    return _DEEDS.get(outcome.lower(), outcome)


def words_of(column: str | None, outcome: str | None, sums: Sums) -> Words:
    """For a table whose `column` counts or identifies the units. What the names do not tell stays general."""
    from armwise.tables.columns.names import words

    rewards = plural_of(outcome) if outcome else Words().rewards
    named = [found[1] for word in words(column or "") if (found := _UNIT.fullmatch(word))]
    on_a_site = column is None and rewards.lower() in (*_DEEDS.values(), "revenue")
    units = OF_A_SITE.units if on_a_site else Words().units
    return Words(f"{named[-1]}s" if named else units, rewards, _period(sums))


def _period(sums: Sums) -> str:
    if sums.start is None or sums.end is None or not len(sums.start):
        return "period"
    length = np.median(sums.end - sums.start)
    return next((name for name, seconds in SECONDS.items() if seconds == length), "period")


def day(seconds: float) -> str:
    """The date in UTC, as in "21 March 2025"."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return f"{moment.day} {moment:%B %Y}"


def day_and_time(seconds: float) -> str:
    return f"{day(seconds)} at {datetime.fromtimestamp(seconds, UTC):%H:%M} UTC"
