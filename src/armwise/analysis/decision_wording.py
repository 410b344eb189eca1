"""The decision in plain words: the headline and its reasons."""

from collections.abc import Iterator

from armwise.analysis import wording
from armwise.analysis.estimates import beside_control
from armwise.analysis.findings import Findings
from armwise.analysis.wording import arm_name, arm_names, called, listed, signed_percent, size_in_percent
from armwise.analysis.words import Words
from armwise.records import MetricArm, MetricResult
from armwise.report.numbers import MISSING, amount


def _subject(found: Findings, arms: list[int], one: str, several: str) -> str:
    """The arms' names, and the form of a verb that fits their number."""
    return f"{arm_names(found, arms)} {one if len(arms) == 1 else several}"


def _guardrails(found: Findings, arms: list[int], status: str) -> Iterator[tuple[MetricResult, MetricArm]]:
    """Each guardrail that has this status for one of the arms, with that arm's figures."""
    for metric in found.figures.others:
        yield from ((metric, metric["arms"][arm]) for arm in arms if metric["arms"][arm].get("status") == status)


def _on(found: Findings, arms: list[int], status: str) -> str:
    names = list(dict.fromkeys(metric["metric"] for metric, _ in _guardrails(found, arms, status)))
    return f"the {'guardrails' if len(names) > 1 else 'guardrail'} on {listed(names)}" if names else "a guardrail"


def rolled_out(name: str, words: Words) -> str:
    return f"{name} is rolled out: every {words.unit} gets it."


def headline(found: Findings) -> str:
    """The decision and its main reason, or what has been done already."""
    test, going = found.test, found.advice.decision == "continue"
    if test.rolled_out is not None:
        return rolled_out(arm_name(found, test.rolled_out), test.words)
    if going and test.archived:
        return "The experiment ended with no decision."
    if going and test.live and not found.trials:
        return f"There are no {test.words.units} with results yet."
    return _decision(found)


def _decision(found: Findings) -> str:
    test, advice, control = found.test, found.advice, arm_name(found, found.test.control)
    if advice.decision == "untrustworthy":
        return wording.undecided(found)
    if advice.decision == "continue":
        if held := found.standing("held_back"):
            subject = _subject(found, held, "beats", "beat")
            return f"Continue: {subject} {control}, but may yet breach {_on(found, held, 'unresolved')}."
        if found.standing("breached") and (rest := found.standing("open")):
            return f"Continue: {_breach(found)}, and {_subject(found, rest, 'is', 'are')} still undecided."
        return wording.undecided(found)

    chosen = test.control if advice.ship is None else advice.ship
    order = f"{advice.decision.title()} {arm_name(found, chosen)}"
    won = found.winner == chosen and (advice.ship is not None or not found.standing("breached"))
    rivals = found.with_status("contending", "dropped", "beaten") if won else [test.control]
    ahead = found.best_of([chosen, *rivals])
    if ahead is not None and ahead != chosen:
        reason = "the winner, on earlier results" if won else "on earlier results"
        return f"{order}: {reason}. {arm_name(found, ahead)} is ahead now: find out what changed before you stop."
    if won:
        reason = f"the winner{wording.direction(test)}"
    elif advice.ship is None:
        reason = _why_keep(found)
    else:
        way = "lower" if test.settings.minimize else "higher"
        reason = f"it beats {control}, with a {way} {wording.measured(test)}"
    return f"{order}: {reason}.{'' if test.settings.final or test.archived else ' You can stop the test.'}"


def _breach(found: Findings) -> str:
    breached = found.standing("breached")
    return f"{_subject(found, breached, 'breaches', 'breach')} {_on(found, breached, 'breached')}"


def _why_keep(found: Findings) -> str:
    settings = found.test.settings
    if held := found.standing("held_back"):
        subject = _subject(found, held, "beats it, but was", "beat it, but were")
        return f"{subject} not shown to meet {_on(found, held, 'unresolved')} by the planned end"
    if found.standing("breached"):
        return _breach(found)
    if found.standing("better"):
        return "the test had ended before any arm was shown to be fit to ship"
    if found.verdict == "equivalent":
        alike = arm_names(found, found.with_status("contending"))
        return f"{alike} are equivalent, within {settings.margin * 100:g}% of each other"
    if found.advice.ended and found.standing("open", "out_of_reach"):
        return f"no arm was shown to beat it {'in the planned test' if settings.final else 'by the planned end'}"
    if found.standing("out_of_reach"):
        return "no arm is likely to beat it by the planned end"
    return (
        f"no arm betters it by {wording.worth_shipping(found)}" if found.standing("too_small") else "no arm is as good"
    )


def explanation(found: Findings) -> str:
    """The sentences under the headline."""
    breaches = [
        f"{_change(found, metric, arm)}, past its limit of {_limit(metric)}."
        for metric, arm in _guardrails(found, found.standing("breached"), "breached")
    ][:4]
    if found.mismatch is not None or found.test.contextual:
        return " ".join([wording.not_comparable(found), *breaches])
    ship, test = found.advice.ship, found.test
    if found.chosen is not None:
        parts = [*breaches, *_kept(found)] if ship is None else [*_shipped(found, ship), *breaches]
        parts += [*_unresolved(found), *wording.changes(found)]
    elif test.rolled_out is not None:
        parts = [wording.against_control(found, test.rolled_out), *breaches, *wording.changes(found)]
    else:
        front = test.control if found.ahead is None else found.ahead
        parts = [*breaches, wording.against_control(found, front), *_unresolved(found)]
        parts += [] if test.archived else [*wording.obstacle(found), *wording.calendar(found)]
    return " ".join(filter(None, [_of_the_roll_out(found), *parts, *wording.qualifications(found)]))


def _of_the_roll_out(found: Findings) -> str:
    if found.test.rolled_out is None:
        return ""
    if found.chosen is None and found.withdrawn == found.test.rolled_out:
        return "It was better while the arms ran side by side, but its results have worsened since."
    if found.chosen is None:
        return "The test itself has no firm answer."
    if found.chosen == found.test.rolled_out:
        return "The test supports that choice."
    return f"The test favours {arm_name(found, found.chosen)} instead."


def _limit(metric: MetricResult) -> str:
    return f"{metric['limit'] * 100:+g}%"


def _change(found: Findings, metric: MetricResult, arm: MetricArm) -> str:
    start, control = f"With {called(arm['arm'])}, {metric['metric']}", metric["arms"][found.test.control]
    base, shown = beside_control(arm, control)
    if shown.lift.value is None:
        return f"{start} goes from {amount(base)} to {amount(shown.worth)}"
    ends = wording.interval(signed_percent, shown.lift.low, shown.lift.high)
    return f"{start} changes by {signed_percent(shown.lift.value)}{'' if ends == MISSING else f' (range {ends})'}"


def _unresolved(found: Findings) -> list[str]:
    held, decision = found.standing("held_back"), found.advice.decision
    if not held and decision == "continue" and found.better_so_far is not None:
        held = [found.better_so_far]
    said = [
        f"{_change(found, metric, arm)}, which leaves its limit of {_limit(metric)} unresolved."
        for metric, arm in _guardrails(found, held, "unresolved")
    ][:4]
    if held and decision == "ship":
        said.insert(
            0, f"{_subject(found, held, 'beats the control too, but is', 'beat the control too, but are')} held back."
        )
    if held and decision == "keep":
        said.append("To learn what size a guardrail needs, use `armwise plan`.")
    return said


def _shipped(found: Findings, ship: int) -> list[str]:
    said, effect = [wording.against_control(found, ship)], found.test.settings.effect
    if effect is not None and (lift := found.estimate(ship).lift.value) is not None and abs(lift) < effect:
        said.append(f"That is less than the planned effect of {wording.worth_shipping(found)}.")
    if found.test.settings.metrics.guardrails:
        said.append("Every guardrail is shown to hold.")
    rivals = [at for at in found.standing("better", "open") if at != ship and found.arms[at]["status"] == "contending"]
    if len(rivals) > 3:
        return [*said, f"{len(rivals)} other arms may be as good."]
    if equals := [at for at in rivals if found.advice.standings[at] == "better"]:
        said.append(f"{_subject(found, equals, 'beats', 'beat')} the control too, and may be as good.")
    if others := [at for at in rivals if at not in equals]:
        said.append(f"{_subject(found, others, 'is', 'are')} not shown to be worse than {arm_name(found, ship)}.")
    return said


def _kept(found: Findings) -> list[str]:
    advice, control = found.advice, found.test.control
    if found.winner == control:
        return [wording.against_control(found, control)]
    tempting = [
        arm
        for arm in found.standing("held_back", "breached")
        if arm == found.winner or advice.standings[arm] == "held_back"
    ]
    said = [wording.against_control(found, arm) for arm in tempting[:2]]
    if later := found.standing("better"):
        said.append(f"Since then, {_subject(found, later, 'has', 'have')} come out ahead. Confirm that in a new test.")
    if advice.ended and advice.waiting_for in ("fading", "noise"):
        doubt = "faded in the later days" if advice.waiting_for == "fading" else "varied too much between days"
        said.append(f"An arm is ahead on the whole, but its lead {doubt}.")
    return [*said, _ruled_out(found, found.standing("open", "out_of_reach", "too_small"))]


def _ruled_out(found: Findings, arms: list[int]) -> str:
    """The most that any of these arms can gain and lose."""
    shown = [found.estimate(arm) for arm in arms]
    ends = [end for each in shown if each.is_relative for end in each.lift[1:] if end is not None]
    if not ends or len(ends) < 2 * len(arms):
        return ""
    gain, loss = (-min(ends), max(ends)) if found.test.settings.minimize else (max(ends), -min(ends))
    limits = [f"{verb} at most {size_in_percent(end)}" for verb, end in (("gains", gain), ("loses", loss)) if end > 0]
    who = arm_name(found, arms[0]) if len(arms) == 1 else "an arm that is left"
    return f"Against {arm_name(found, found.test.control)}, {who} {' and '.join(limits)}." if limits else ""
