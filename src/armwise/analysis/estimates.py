"""The one set of figures that the headline, the tables and the charts of an analysis all show."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from armwise.records import ArmFigures, Compared

TOO_SMALL_TO_SHOW = 0.0005


class Span(NamedTuple):
    """An estimate, and the range in which the truth may lie. An end that is not known, or unbounded, is `None`."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def around(self, value: float) -> "Span":
        """This range with another estimate, widened if it must be to hold it."""
        low = None if self.low is None else min(self.low, value)
        return Span(value, low, None if self.high is None else max(self.high, value))


class Estimate(NamedTuple):
    """An arm's worth, which is its mean times any value, and how that compares with the control's."""

    worth: Span
    difference: Span = Span()
    lift: Span = Span()

    @property
    def is_relative(self) -> bool:
        """Whether it has a lift, and one whose range does not all round to zero, as for values far from zero."""
        value, low, high = self.lift
        return value is not None and (low is None or high is None or max(-low, high) >= TOO_SMALL_TO_SHOW)


def as_recorded(arm: Compared) -> Estimate:
    difference = Span(arm["difference"], arm["difference_low"], arm["difference_high"])
    return Estimate(Span(arm["mean"]), difference, Span(arm["lift"], arm["lift_low"], arm["lift_high"]))


def beside_control(arm: Compared, control: Compared) -> Estimate:
    """For a further metric: the arm's mean is the one that its lift gives, so that the two agree.

    While too little is known for that, the means are those that were counted, and the lift follows from them.
    """
    found, counted, base = as_recorded(arm), arm["mean"], control["mean"]
    if base is None or counted is None:
        return found
    lift, difference = found.lift.value, found.difference.value
    if difference is None or found.difference.low is None or not counted or (lift or 0) < -0.99:
        lifted = found.lift.around(counted / base - 1) if base > 0 else Span()
        return Estimate(found.worth, found.difference.around(counted - base), lifted)
    return found._replace(worth=Span(base * (1 + lift) if lift and found.is_relative else base + difference))


def estimates(arms: Sequence[ArmFigures], control: int, adjusted: bool, is_rate: bool) -> list[Estimate]:
    """Each lift follows from the two worths, and their ranges reach as far as the lift's does."""
    found = [Estimate(_worth(arm, adjusted)) for arm in arms]
    base = found[control].worth.value
    if base is None or arms[control]["adjusted_mean"] is None:
        return found
    reached: list[list[float]] = [[] for _ in arms]
    for at, arm in enumerate(arms):
        worth, recorded = found[at].worth, as_recorded(arm)
        if at == control or worth.value is None or arm["adjusted_mean"] is None:
            continue
        lift = recorded.lift.around(worth.value / base - 1) if base > 0 else Span()
        found[at] = Estimate(worth, recorded.difference.around(worth.value - base), lift)
        share = arm["trials"] / (arm["trials"] + arms[control]["trials"])
        level = share * worth.value + (1 - share) * base
        for gap in _gaps_at_the_ends(found[at], level, share):
            own, controls = level + (1 - share) * gap, level - share * gap
            # No rate passes 100%, so beyond that a larger lift needs a lower control.
            excess = max(own / arm.get("value", 1), 1) if is_rate else 1
            reached[at].append(own / excess)
            reached[control].append(controls / excess)
    return [
        each._replace(worth=_reaching(each.worth, ends, arm.get("value", 1) if is_rate else None))
        for each, ends, arm in zip(found, reached, arms, strict=True)
    ]


def _worth(arm: ArmFigures, adjusted: bool) -> Span:
    counted, value = arm["mean"], arm.get("value", 1)
    if counted is None:
        return Span()
    mean = arm["adjusted_mean"] if adjusted and arm["adjusted_mean"] is not None else counted
    low, high = (None if end is None else (end + mean - counted) * value for end in (arm["low"], arm["high"]))
    return Span(None, low, high).around(mean * value)


def _gaps_at_the_ends(found: Estimate, level: float, share: float) -> list[float]:
    """The differences from the control at the ends of the range that is shown, given the two arms' joint `level`."""
    _, low, high = found.lift
    if not found.is_relative:
        return [end for end in found.difference[1:] if end is not None]
    if low is None:
        return []
    return [level / share if lift is None else lift * level / (1 + share * lift) for lift in (low, high)]


def _reaching(worth: Span, ends: list[float], most: float | None) -> Span:
    """The range, widened to these ends. That of a rate stays between 0 and `most`."""
    ends = [*ends, *(end for end in worth[1:] if end is not None)]
    if worth.value is None or not ends:
        return worth
    least, most = (-math.inf, math.inf) if most is None else (0, most)
    return Span(None, max(min(ends), least), min(max(ends), most)).around(worth.value)
