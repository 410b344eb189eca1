"""The demo's experiments, with the made-up rates at which its visitors act."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

TURN_DAYS = 15
Rates = Mapping[str, float]


@dataclass(frozen=True)
class Scene:
    """One experiment of the demo. `options` are those of `Experiment.create`."""

    about: str
    expect: str
    rates: Rates
    options: Mapping[str, Any] = field(default_factory=dict)
    on_phones: Rates | None = None
    """Visitors then come with a context, and `rates` hold on desktops."""
    after_turn: Rates | None = None
    """These and `rates` then take turns, of `TURN_DAYS` each."""
    refunds: Rates | None = None
    """The part of the buyers who ask for their money back."""

    def rates_for(self, day: float, device: str | None) -> Rates:
        if self.on_phones and device == "phone":
            return self.on_phones
        if self.after_turn and day // TURN_DAYS % 2:
            return self.after_turn
        return self.rates

    @property
    def truth(self) -> dict[str, Rates]:
        """The true rates as columns of a table, by their titles."""
        if self.on_phones:
            return {"Converts on a desktop": self.rates, "Converts on a phone": self.on_phones}
        if self.after_turn:
            return {f"Converts in the first {TURN_DAYS} days": self.rates, f"In the next {TURN_DAYS}": self.after_turn}
        if self.refunds:
            refunded = {arm: rate * self.refunds[arm] for arm, rate in self.rates.items()}
            return {"Converts": self.rates, "Converts and is refunded": refunded}
        return {"Converts": self.rates}


SCENES = {
    "demo-headline": Scene(
        "A shop tries four headlines on its front page.",
        "The traffic moves to “Free delivery today”, which wins once a week has passed.",
        {"Welcome to our shop": 0.05, "Free delivery today": 0.1, "New this season": 0.06, "Sale ends soon": 0.035},
    ),
    "demo-price": Scene(
        "A shop tries three prices, and counts what each one earns.",
        "$9 sells most often, but $14 wins, since it earns $1.26 a visitor against $0.90.",
        {"$9": 0.1, "$14": 0.09, "$19": 0.04},
        {"values": [9, 14, 19], "goal": "learn"},
    ),
    "demo-no-difference": Scene(
        "Two buttons differ in colour and in nothing that matters.",
        "One may lead by chance, but in at least 19 runs of 20 no winner is named.",
        {"Blue button": 0.05, "Green button": 0.05},
    ),
    "demo-guardrail": Scene(
        "A quicker checkout sells more, but many buy by mistake. A guardrail lets refunds rise by at most 10%.",
        "armwise pauses “One-click checkout” by itself, although that arm sells more.",
        {"Usual checkout": 0.08, "One-click checkout": 0.11},
        {"metrics": {"refunded": {"kind": "conversion", "guardrail": "+10%"}}, "goal": "learn"},
        refunds={"Usual checkout": 0.1, "One-click checkout": 0.25},
    ),
    "demo-seasons": Scene(
        f"A shop promotes one product, while the weather turns every {TURN_DAYS} days.",
        "The goal “track” moves the traffic to the new best arm after each turn, and never ends.",
        {"Sunglasses": 0.12, "Umbrellas": 0.04, "Socks": 0.06},
        {"goal": "track"},
        after_turn={"Sunglasses": 0.04, "Umbrellas": 0.12, "Socks": 0.06},
    ),
    "demo-personal": Scene(
        "A site chooses what to show from each visitor’s device and age. Age makes no difference.",
        "It learns to show the video on phones and the article on desktops.",
        {"Short video": 0.04, "Long article": 0.13, "Coupon": 0.07},
        {"policy": "linear-thompson"},
        on_phones={"Short video": 0.15, "Long article": 0.03, "Coupon": 0.07},
    ),
}
