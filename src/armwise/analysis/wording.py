"""How the primary metric stands, and what qualifies that, in plain words."""

from collections.abc import Callable, Sequence

import numpy as np

from armwise.analysis.estimates import Estimate, Span
from armwise.analysis.findings import Findings, Test
from armwise.analysis.words import day, plural_of
from armwise.durations import DAY, in_words, roughly
from armwise.naming import label, mention
from armwise.report.numbers import MISSING, amount, percent

OBJECTIONS = {
    "late_rewards": (
        "Continue: the late rewards do not bear out the result inside the window.",
        "The arms compare differently once the rewards that came after the window are counted, with those that are "
        "probably still to come. Lengthen the window with set_window, so that they count.",
    ),
    "linked_units": (
        "Continue: the result rests on rewards of users who were in more than one arm.",
        "Such a reward names a user with several linked decisions, so its arm is a guess, and without these rewards "
        "the result does not hold. Report each reward under the id of the device that it came from, or link the ids "
        "before the first decision.",
    ),
}
"""The headline and its explanation, where a finding does not hold in another way of counting."""


def listed(names: Sequence[str], most: int = 4) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1} others"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def signed_percent(share: float | None) -> str:
    return MISSING if share is None else f"{round(share * 100, 9):+z,.{1 if abs(share) < 0.995 else 0}f}%"


def size_in_percent(share: float | None) -> str:
    """A relative difference. Unlike a chance, it can be 100% or more."""
    return percent(share) if share is None or abs(share) < 0.995 else f"{share * 100:,.0f}%"


def signed_amount(value: float | None) -> str:
    return MISSING if value is None else f"{'+' if value > 0 else ''}{amount(value)}"


def interval(show: Callable[[float | None], str], low: float | None, high: float | None) -> str:
    if low is None:
        return MISSING
    if high is None and show is signed_percent and low <= -1:
        return MISSING
    return f"{show(low)} or more" if high is None else f"{show(low)} to {show(high)}"


def called(name: str) -> str:
    """Neither a bare number nor a phrase reads as a name in a sentence."""
    return f"arm {name}" if name.isdecimal() else f'"{name}"' if len(name.split()) > 2 else name


def arm_name(found: Findings, arm: int) -> str:
    return called(found.test.labels[arm])


def arm_names(found: Findings, arms: Sequence[int]) -> str:
    return listed([arm_name(found, arm) for arm in arms])


def change_of(found: Estimate) -> tuple[Span, Callable[[float | None], str]]:
    """The lift or, where there is none to tell, the difference; and how to write it."""
    return (found.lift, signed_percent) if found.is_relative else (found.difference, signed_amount)


def _leader(found: Findings) -> int | None:
    """The one contender that both has the best results and is the likeliest to be best."""
    top, chances, worths = found.leader, found.chances, found.worths
    rivals = (at for at in found.with_status("contending") if at != top)
    level = any(chances[at] > chances[top] - 0.005 or worths[at] == worths[top] for at in rivals)
    return top if found.ahead == top and not level else None


def measured(test: Test) -> str:
    """What the primary metric is, such as "rate of clicks"."""
    if test.reads_as_ratio:
        return test.settings.metrics.primary.name
    if test.outcome is None or test.settings.values:
        return test.measure
    return f"rate of {plural_of(test.outcome)}" if test.binary else f"mean {test.outcome}"


def short_measure(test: Test) -> str:
    """The same where the counts stand beside it, which makes a rate plain enough."""
    return test.measure if test.binary else measured(test)


def direction(test: Test) -> str:
    """Which way was taken to be better, as a phrase that follows an arm's name."""
    minimize, outcome = test.settings.minimize, test.outcome or ""
    if not (outcome or minimize or test.reads_as_ratio):
        return ""
    plural = outcome.endswith("s") and not outcome.endswith(("ss", "us", "is"))
    if minimize and test.measure == "rate" and plural:
        return f", with the fewest {outcome}"
    return f", with the {'lowest' if minimize else 'highest'} {measured(test)}"


def undecided(found: Findings) -> str:
    """The headline while there is no decision."""
    settings, way = found.test.settings, direction(found.test)
    if found.verdict == "untrustworthy":
        shares = "their planned shares" if settings.planned else "equal shares"
        return f"Untrustworthy: the arms did not get {shares}, so no winner is named."
    if not found.trials:
        return "Continue: there are no results yet."
    if found.test.contextual:
        return "No overall winner: each unit gets the arm that suits its context."
    if found.waiting_for in OBJECTIONS:
        return OBJECTIONS[found.waiting_for][0]
    if found.best_paused is not None:
        return f"Continue: the best arm, {arm_name(found, found.best_paused)}, is paused."
    if found.withdrawn is not None:
        return f"Continue: {arm_name(found, found.withdrawn)} was better at first, but has lost its lead."
    if found.better_so_far is not None and found.better_so_far == found.ahead:
        return f"Continue: {arm_name(found, found.better_so_far)} is better so far{way}."
    if len(found.with_status("contending")) < 2:
        return "Continue: fewer than two arms are running, so there is nothing to compare."
    if (leader := _leader(found)) is not None:
        return f"Continue: {arm_name(found, leader)} leads{way}, but it is too early to call."
    if found.waits_for_slow_rewards:
        return "Continue: some arms' rewards come later than others', so it is too early to compare them."
    return "Continue: no arm leads yet."


def changes(found: Findings) -> list[str]:
    """When the results changed, if they did."""
    if found.changed_at is None:
        return []
    when = day(found.changed_at)
    sums = found.test.sums
    assert sums.start is not None
    # A change is dated only to a day or so, and may seem to come just before a roll-out.
    since = sums.start >= found.changed_at + (0 if found.test.rolled_out is None else 2 * DAY)
    if np.count_nonzero(sums.trials[since].sum(0)) == 1:
        return [f"The results changed around {when}. With only one arm running, the cause may be the season."]
    said = f"The results changed around {when}."
    if found.reopened:
        said = f"The leader's own results worsened around {when}, so dropped arms get more traffic again."
    return [said, "The shares and P(best) follow the results since then; the other figures cover the whole test."]


def calendar(found: Findings) -> list[str]:
    """What the verdict waits for, or what has changed."""
    if found.waiting_for in OBJECTIONS:
        return [OBJECTIONS[found.waiting_for][1]]
    if found.changed_at is not None:
        return changes(found)
    if found.waiting_for == "fading":
        return ["The later days do not yet show the gap by themselves, so it could be a novelty that fades."]
    if found.waiting_for == "noise":
        return ["The gap varies between days by more than chance. The answer waits until more days agree."]
    if found.waiting_for == "min_duration":
        option = (
            f"use {mention('min_duration', 0)}" if found.test.mature is None else f"set {label('min_duration')} to 0"
        )
        return [
            f"The answer waits for {in_words(found.test.settings.min_duration)} of results, since one day is not like "
            f"another: {roughly(found.seconds_left)} to go. For a test that is meant to be short, {option}."
        ]
    return []


def not_comparable(found: Findings) -> str:
    """Why the arms of an untrustworthy or a contextual test cannot be compared."""
    if (wrong := found.mismatch) is not None:
        where = "" if wrong["period"] is None else f" in period {wrong['period']}"
        chance = "below 1e-15" if wrong["p_value"] < 1e-15 else f"= {wrong['p_value']:.2g}"
        planned = found.test.settings.planned
        said = (
            f"{'The plan' if planned else 'An even split'} gives {called(wrong['arm'])} about "
            f"{found.test.words.count(wrong['expected'])}{where}, but it has {wrong['trials']:,.0f} (p {chance}). "
            "Those that go missing are rarely a random sample."
        )
        meant = f"If the split was meant, state it with {mention('planned')}, or use {mention('planned', 'none')}."
        return said if planned else f"{said} {meant}"
    return "The arms served different kinds of unit, so their means do not compare. Use `armwise evaluate`."


def qualifications(found: Findings) -> list[str]:
    """The arms that are left out, and the p-value of a single look."""
    parts = []
    if found.verdict == "winner" and (absent := found.with_status("paused", "retired")):
        parts.append(f"The winner is that of the running arms, which leaves out {arm_names(found, absent)}.")
    dropped = found.with_status("dropped", "beaten")
    if found.advice.ship is not None:  # That the control is beaten has been said.
        dropped = [at for at in dropped if at != found.test.control]
    if found.verdict != "winner" and dropped:
        names = f"Shown to be worse than another arm: {arm_names(found, dropped)}."
        parts.append(names if len(dropped) <= 4 else f"{len(dropped):,} arms are shown to be worse than another.")
    if found.p_value is not None:
        shown = "p < 0.0001" if found.p_value < 1e-4 else f"p = {found.p_value:.2g}"
        rival = " against the closest rival, corrected for the number of arms" if len(found.arms) > 2 else ""
        parts.append(f"The single planned look gives {shown}{rival}.")
        parts += ["Looking again later would void it."] if found.verdict == "continue" else []
    return parts


def against_control(found: Findings, arm: int) -> str:
    """How an arm compares with the control or, for the control itself, how the best of the others does."""
    control = found.test.control
    if arm == control:
        others = [at for at in range(len(found.arms)) if at != control and at not in found.standing("breached")]
        if (rival := found.best_of(others)) is None:
            return ""
        arm = rival
    shown = found.estimate(arm)
    (gap, low, high), show = (shown.lift, size_in_percent) if shown.is_relative else (shown.difference, amount)
    if gap is None:
        return ""

    def placed(size: float) -> str:
        return f"{show(abs(size))} {'below' if size < 0 else 'above'}"

    subject = f"The {short_measure(found.test)} of {arm_name(found, arm)}"
    said = f"{subject} is {placed(gap)} that of {arm_name(found, control)}."
    if low is None or high is None:
        if low is not None and low > -1:
            return f"{said} The true gap may be {placed(low)}, or anything higher."
        return said if found.chosen is not None else f"{said} It is too early to say how much of that is luck."
    ends = f"{placed(low)} to {placed(high)}"
    if low * high > 0:
        near, far = sorted((low, high), key=abs)
        ends = f"{show(abs(near))} to {placed(far)}"
    said += f" The true gap may be anywhere from {ends}."
    if low < 0 < high and found.chosen is not None and {arm, control} & {*found.with_status("dropped")}:
        said += " An earlier look, or another arm, settled it."
    return said


def obstacle(found: Findings) -> list[str]:
    """Why a gap that looks clear in a table of totals does not count yet, and what would decide it now."""
    if found.obstacle is None or (found.dispersion >= 2 and found.obstacle.cause == "noise"):
        return []  # Noise that is plain to see has a warning of its own.
    words, so_far = found.test.words, counted(len(found.test.period_names), found.test.words.period)
    causes = {
        "delay": f"The range is wide because the shares moved, so {words.rewards} that were counted late could "
        "distort the gap.",
        "noise": f"The gap looks clear, but totals often swing more than chance explains, and {so_far} cannot rule "
        "that out.",
    }
    remedies = {
        "dated_by": f"If each {words.period}'s totals are those of its own {words.units}, "
        f"{mention('dated_by', 'assignment')} gives an answer now.",
        "pooled": f"If you know that the {words.units} are independent, {mention('pooled', True)} gives an answer now.",
        "units": f"A file with a row for each {words.unit} may give an answer now.",
    }
    return [causes[found.obstacle.cause], remedies.get(found.obstacle.remedy, "")]


def confidence(test: Test) -> str:
    return f"{100 - test.settings.alpha * 100:.12g}%"


def worth_shipping(found: Findings) -> str:
    settings = found.test.settings
    return f"{(settings.margin if settings.effect is None else settings.effect) * 100:g}%"
