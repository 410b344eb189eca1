"""An arm's record, as the headline, the tables and the charts show it. Every lift and range is the record's own."""

from typing import NamedTuple

from armwise.records import Compared

TOO_SMALL_TO_SHOW = 0.0005


class Span(NamedTuple):
    """An estimate, and the range in which the truth may lie. An end that is not known, or unbounded, is `None`."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Estimate(NamedTuple):
    """An arm's worth, which is its mean times any value, and how that compares with the control's."""

    worth: float | None
    difference: Span = Span()
    lift: Span = Span()

    @classmethod
    def of(cls, arm: Compared, worth: float | None) -> "Estimate":
        difference = Span(arm["difference"], arm["difference_low"], arm["difference_high"])
        return cls(worth, difference, Span(arm["lift"], arm["lift_low"], arm["lift_high"]))

    @property
    def is_relative(self) -> bool:
        """Whether it has a lift, and one whose range does not all round to zero, as for values far from zero."""
        value, low, high = self.lift
        return value is not None and (low is None or high is None or max(-low, high) >= TOO_SMALL_TO_SHOW)


def beside_control(arm: Compared, control: Compared) -> tuple[float | None, Estimate]:
    """For a further metric or a segment: the control's worth and the arm's figures, as the arm's lift compares them."""
    difference, lift = arm["difference"], arm["lift"]
    base = difference / lift if difference and lift else control["mean"]
    return base, Estimate.of(arm, arm["mean"] if base is None or difference is None else base + difference)
