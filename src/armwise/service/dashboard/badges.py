"""The few words that say how an experiment or an arm stands."""

from typing import Literal, NamedTuple

from armwise.service.replies import ArmResult, Status


class Badge(NamedTuple):
    text: str
    tone: Literal["plain", "accent", "good", "warn"] = "plain"


def badges(status: Status) -> list[Badge]:
    if status["settings"]["archived"]:
        return [Badge("Archived")]
    if status["breached"]:
        return [_standing(status), Badge("Guardrail breached", "warn")]
    return [_standing(status)]


def _standing(status: Status) -> Badge:
    settings, verdict, gain = status["settings"], status["verdict"], status.get("gain")
    shown = gain["shown"] if gain and settings["contextual"] else None
    return _first(
        (status["rolled_out"] is not None, Badge("Rolled out", "good")),
        (not status["decisions"], Badge("No visitors yet")),
        (shown == "better", Badge("Gain shown", "good")),
        (shown == "worse", Badge("Loss shown", "warn")),
        (settings["contextual"], Badge("Personalising", "accent")),
        (settings["ranks"], Badge("Running", "accent")),
        (settings["goal"] == "track", Badge("Tracking", "accent")),
        (status["decision"] == "ship", Badge("Ready to ship", "good")),
        (status["decision"] == "keep", Badge("Keep the control")),
        (verdict == "untrustworthy", Badge("Check the setup", "warn")),
        (verdict == "equivalent", Badge("No difference")),
        (status["best_paused"], Badge("Best arm is not served", "warn")),
        (status["withdrawn"], Badge("Winner withdrawn", "warn")),
        (verdict == "winner" or status["better_so_far"], Badge("One arm is ahead", "accent")),
    ) or Badge("Running", "accent")


def arm_badge(status: Status, arm: ArmResult) -> Badge | None:
    name, state = arm["arm"], arm["state"]
    return _first(
        (name == status["rolled_out"], Badge("Rolled out", "good")),
        (state == "retired", Badge("Retired")),
        (arm["breached"] and state == "paused", Badge("Paused: breached a guardrail", "warn")),
        (arm["breached"], Badge("Breached a guardrail", "warn")),
        (state == "paused", Badge("Paused")),
        (name == status["ship"], Badge("Ready to ship", "good")),
        (name in status["held_back"], Badge("Ahead, with a guardrail unresolved", "accent")),
        (name == status["winner"], Badge("Winner", "good")),
        (name == status["withdrawn"], Badge("No longer the winner", "warn")),
        (name == status["better_so_far"], Badge("Better so far", "accent")),
        (arm["status"] in ("dropped", "beaten"), Badge("Shown to be worse")),
    )


def _first(*rules: tuple[object, Badge]) -> Badge | None:
    return next((badge for applies, badge in rules if applies), None)
