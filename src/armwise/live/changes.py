"""Edits to a running experiment. Each returns new settings, and repeating one changes nothing."""

import math
import re

from msgspec.structs import replace

from armwise.arms import ArmNames, PerArm
from armwise.durations import Duration, in_words, seconds
from armwise.errors import InputError, number
from armwise.live.checks import arm_name
from armwise.live.definition import fixed_split, is_number, worth
from armwise.live.errors import ConflictError
from armwise.live.settings import Arm, Features, Settings


def add_arm(
    settings: Settings, arm: object, value: float | None, share: float | None, features: Features | None
) -> Settings:
    name = arm_name(arm)
    if settings.numeric and (same := ArmNames(settings.names).find(name)) is not None:
        name = settings.names[same]  # A price of 9.90 is the arm 9.9.
    if (value is None) != (settings.values is None):
        state, step = ("have", "Give the new arm's") if value is None else ("have no", "Leave out")
        raise InputError(f"This experiment's arms {state} values. {step} value.", "value")
    if share is not None and settings.shares is None:
        raise InputError.about("share", "is for a fixed split, and this experiment sets its own shares. Leave it out.")
    new = Arm(name, value=None if value is None else worth(value))
    if features is not None or settings.arms[0].features:
        from armwise.live.stock import stored_features

        new = replace(new, features=stored_features(name, features, settings.arms[0].features))
    if name in settings.names:
        old = settings.arms[settings.position(name)]
        if old.state == "retired" or (old.value, old.features) != (new.value, new.features):
            raise ConflictError(
                f"There is already an arm {name!r}, retired or with another value or other features. Use a new name.",
                "arm",
            )
        return settings
    if settings.numeric and not (is_number(arm) or re.fullmatch(r"-?\d+(\.\d+)?", name)):
        raise InputError(f"This experiment's arms are numbers, and {name!r} is not. Give a number.", "arm")
    held = sum(not settings.ranks or each.state != "retired" for each in settings.arms)
    if held >= settings.most_arms and settings.vacancy is None:
        step = "Retire some first" if settings.reuses_positions else "Start a new one"
        raise ConflictError(f"An experiment holds at most {settings.most_arms:,} arms. {step}.")
    if not _has_contender(settings):  # The newcomer has not beaten the arms that a paused winner did.
        settings = _judged_afresh(settings)
    if settings.shares is None:
        return replace(settings, arms=(*settings.arms, new))
    share = 1 / (sum(settings.active) + 1) if share is None else number("share", share, 0, 1)
    # The new arm gets its share of what is served, in which paused arms have no part.
    arms = _as_served(settings).arms
    served = math.fsum(arm.share or 0 for arm in arms if arm.state == "active")
    others = [replace(arm, share=(arm.share or 0) * (1 - share) / served) for arm in arms]
    return _shared_out(replace(settings, arms=(*others, replace(new, share=share))))


def _as_served(settings: Settings) -> Settings:
    """If no active arm of a fixed split has a share, they are served equally. The settings then say so."""
    if any(arm.share for arm in settings.arms if arm.state == "active"):
        return settings
    equal = 1 / sum(settings.active)
    arms = (replace(arm, share=equal) if arm.state == "active" else arm for arm in settings.arms)
    return replace(settings, arms=tuple(arms))


def _shared_out(settings: Settings) -> Settings:
    """The settings with a fixed split that adds up to 1, and gives a retired arm nothing."""
    weights = [0 if arm.state == "retired" else arm.share or 0 for arm in settings.arms]
    total = math.fsum(weights)
    split = zip(settings.arms, weights, strict=True)
    return replace(settings, arms=tuple(replace(arm, share=weight / total) for arm, weight in split))


def set_state(settings: Settings, arm: object, state: str) -> Settings:
    position = settings.position(arm)
    old = settings.arms[position]
    if old.state == "retired" and state != "retired":
        raise ConflictError(f"The arm {old.name!r} was retired for good. Add it again under a new name.", "arm")
    if state != "active" and old.name == settings.rolled_out:
        raise ConflictError(f"The arm {old.name!r} is rolled out. Undo that, or roll out another, first.", "arm")
    # To resume an arm is the person's act that gives it traffic again, if it was dropped without a holdback.
    new = replace(old, state=state, held_back=old.held_back or (old.dropped and state == "active"))
    arms = tuple(new if each is old else each for each in settings.arms)
    changed = replace(settings, arms=arms)
    if old.state != state != "active" and not old.dropped and (state == "retired" or _has_contender(changed)):
        # It may be the arm that the dropped ones lost to. Only a winner that is paused keeps its verdict.
        changed = _judged_afresh(changed)
    if not any(changed.active):
        raise ConflictError(f"{old.name!r} is the last active arm. Add or resume another first.", "arm")
    if old.state == state or state != "retired" or settings.shares is None:
        return changed
    has_shares = any(arm.share for arm in changed.arms if arm.state != "retired")
    return _shared_out(changed if has_shares else _as_served(changed))


def _has_contender(settings: Settings) -> bool:
    return any(arm.state == "active" and not arm.dropped for arm in settings.arms)


def _judged_afresh(settings: Settings) -> Settings:
    arms = (replace(arm, dropped=False, held_back=False, given_up=False, shipped=False) for arm in settings.arms)
    return replace(settings, arms=tuple(arms))


def roll_out(settings: Settings, arm: object) -> Settings:
    if arm is None:
        return replace(settings, rolled_out=None)
    winner = settings.arms[settings.position(arm)]
    if winner.state != "active":
        raise ConflictError(f"The arm {winner.name!r} is {winner.state}. Only an active arm can be rolled out.", "arm")
    return replace(settings, rolled_out=winner.name)


def set_window(settings: Settings, window: Duration) -> Settings:
    if (length := seconds(window, plain=True)) < settings.window:
        raise ConflictError(
            f"The window is {in_words(settings.window)}, and can only be lengthened, since rewards that have counted "
            "must stay counted. For a shorter one, start a new experiment.",
            "window",
        )
    # The arms were dropped for what they earned in the shorter window.
    return settings if length == settings.window else _judged_afresh(replace(settings, window=length))


def set_shares(settings: Settings, shares: PerArm) -> Settings:
    if settings.shares is None:
        raise ConflictError("This experiment sets its own shares. Only one created with shares has a fixed split.")
    split = zip(settings.arms, fixed_split(shares, settings.names), strict=True)
    arms = tuple(replace(arm, share=share) for arm, share in split)
    if retired := [arm.name for arm in arms if arm.state == "retired" and arm.share]:
        raise ConflictError(f"The arm {retired[0]!r} is retired, and is never served. Give it a share of 0.", "shares")
    return replace(settings, arms=arms)
