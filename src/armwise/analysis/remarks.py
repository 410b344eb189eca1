"""What may be wrong with a test's data, and the small print."""

import numpy as np

from armwise.analysis.findings import Findings, Test
from armwise.analysis.wording import called, confidence, counted, listed, worth_shipping
from armwise.naming import mention
from armwise.report.numbers import amount


def warnings(found: Findings) -> list[str]:
    return [*_of_the_data(found), *_of_covariates_and_segments(found)]


def unpriced(test: Test) -> list[str]:
    if not test.arms_are_prices or not test.is_rate:
        return []
    remedy = f"To rank them by what they earn, use {mention('values')}."
    return [f"The arms are prices, but are ranked by their rate. {remedy}"]


def _of_the_data(found: Findings) -> list[str]:
    words = found.test.words
    said = [*unpriced(found.test), *_one_value(found)]
    if found.dispersion >= 2:
        said.append(
            f"The gaps between arms vary from {words.period} to {words.period} "
            f"{found.dispersion:,.{int(found.dispersion < 10)}f} times as much as chance explains. The ranges and the "
            "decision allow for that."
        )
    elif found.delay:
        said.append(
            f"The totals seem to be dated by conversion, about {counted(found.delay, words.period)} after assignment. "
            "The decision allows for that."
        )
    most = max(arm["trials"] for arm in found.arms)
    strays = [
        arm["arm"] for arm in found.arms if arm["status"] == "contending" and 0 < arm["trials"] < min(6, most / 200)
    ]
    if strays and found.verdict == "continue" and len(found.arms) <= 12:
        said.append(
            f"With hardly any {words.units}, {listed([called(name) for name in strays])} cannot be ruled out, and that "
            "keeps the verdict open. Correct or remove any rows whose label is a slip."
        )
    apart = [arm["arm"] for arm in found.arms if arm["trials"] and arm["adjusted_mean"] is None]
    if apart and not found.waits_for_slow_rewards and sum(bool(arm["trials"]) for arm in found.arms) > 1:
        said.append(
            f"{listed(apart)} never ran in the same period as another arm, so a difference could be one of time. Run "
            f"the arms side by side; if they did, use longer periods or {mention('pooled', True)}."
        )
    return said


def _one_value(found: Findings) -> list[str]:
    """Says so when leaving out one reward would halve or reverse the gap between its arm and the nearest contender."""
    sums, settings = found.test.sums, found.test.settings
    if (
        found.test.is_ratio
        or sums.largest is None
        or sums.squares is None
        or not sums.largest.size
        or len(found.arms) < 2
    ):
        return []
    row, arm = divmod(int(np.abs(sums.largest).argmax()), len(found.arms))
    value, trials, total = sums.largest[row, arm], sums.trials.sum(0), sums.total.sum(0)
    if value**2 > 1.001 * sums.squares[row, arm]:  # It has been refunded since.
        return []
    if trials[arm] < 10 or (trials > 0).sum() < 2:
        return []
    means = total / np.maximum(trials, 1)
    if (value - means[arm]) ** 2 < 0.25 * (sums.squares[:, arm].sum() - total[arm] * means[arm]) or not value:
        return []
    without, prices = (total[arm] - value) / (trials[arm] - 1), np.array(settings.values or np.ones(len(means)))
    others = np.delete(means * prices, arm)[np.delete(trials, arm) > 0]
    rival = others.min() if settings.minimize else others.max()
    gap, shift = means[arm] * prices[arm] - rival, (means[arm] - without) * prices[arm]
    if abs(shift) < abs(gap) / 2 or abs(value - without) < 4 * _spread_without(found, arm, value):
        return []
    value, without, mean = (number + sums.offset for number in (value, without, means[arm]))
    return [
        f"One value carries much of the result: without its {amount(value)}, the mean of {found.test.names[arm]} is "
        f"{amount(without, 4)}, not {amount(mean, 4)}. It was kept as it is; check that it is real."
    ]


def _spread_without(found: Findings, arm: int, value: float) -> float:
    sums = found.test.sums
    assert sums.squares is not None
    trials, total = sums.trials[:, arm].sum() - 1, sums.total[:, arm].sum() - value
    return float(np.sqrt(max((sums.squares[:, arm].sum() - value**2) / trials - (total / trials) ** 2, 0)))


def _of_covariates_and_segments(found: Findings) -> list[str]:
    figures, said = found.figures, []
    if moved := [name for name, used in figures.covariates.items() if not used]:
        said.append(
            f"Not adjusted for {listed(moved)}: the arms differ in it by more than chance, so they may have moved it. "
            "A covariate must be measured before a unit enters the test."
        )
    if figures.rests_on_imbalance and found.advice.ship is None:
        said.append(
            "The adjusted gap does not count, because it rests on an unusual imbalance in the covariates between the "
            "arms. Check that they were fixed before each unit entered the test."
        )
    if (figures.variance_reduction or 0) > 0.9:
        said.append(
            "The covariates all but fix the outcome. Check that they were measured before the test, since one that the "
            "arms can move hides their effect."
        )
    if figures.moved_segments:
        said.append(
            f"The arms' units differ in {listed(figures.moved_segments)} by more than chance. If the arms can change "
            "it, its segments compare different kinds of unit, and their lifts mislead."
        )
    return said


def notes(found: Findings) -> list[str]:
    """The small print."""
    test, settings, words = found.test, found.test.settings, found.test.words
    way = "Lower is better." if settings.minimize else "Higher is better."
    if settings.values:
        way += " Arms are ranked by worth: the mean times the arm's value."
    if len(test.period_names) > 1:
        way += f" Arms are compared within {words.period}s."
    said = [*test.notes, way]
    if test.sums.counts and len(test.period_names) < 6 and found.verdict == "continue":
        said.append(f"Ranges are wide until a few more {words.period}s show how much the totals vary between them.")
    trials = [arm["trials"] for arm in found.arms if arm["trials"]]
    if test.periods is None and not settings.planned and trials and max(trials) > 1.5 * min(trials):
        said.append("The arms' shares are unequal, and are taken as constant. If they moved, analyze by period.")
    if found.verdict == "continue" and found.changed_at is None and found.ahead not in (None, found.leader):
        said.append(
            f"An arm with few {words.units} can have the highest P(best), since its results rule out so little."
        )
    if (
        found.advice.decision != "continue"
        and not settings.final
        and (found.advice.ship is not None or found.winner == test.control)
    ):
        said.append("A test tends to stop while the gap looks large, so expect a somewhat smaller one afterwards.")
    if young := sum(arm["trials"] - arm.get("mature_trials", arm["trials"]) for arm in found.arms):
        counts = "They count in the lifts and the shares, but not yet in the ranges or the decision."
        if found.waits_for_slow_rewards:
            counts = "Some arms' rewards come later than others', so these count once the slow rewards have had time."
        said.append(f"Still open to {words.rewards}: {words.count(young)}. {counts}")
    if test.own is not None:
        said.append("The eligible sets vary, so the arms' counted means do not compare. The adjusted ones do.")
    if found.figures.variance_reduction is not None:
        used = listed([name for name, used in found.figures.covariates.items() if used])
        said.append(
            f"Comparisons are adjusted for {used}, which removes {found.figures.variance_reduction:.0%} of the primary "
            "metric's variance."
        )
    if found.advice.size is not None and settings.size is None:
        guardrails = " and for the guardrails" if settings.metrics.guardrails else ""
        said.append(
            f"The planned size, {words.count(found.advice.size)}, is what the results so far call for, for "
            f"an effect of {worth_shipping(found)}{guardrails}. Fix it with {mention('size')}."
        )
    level = confidence(test)
    if settings.final:
        return [*said, f"Ranges are {level} intervals, for one look at a size fixed in advance."]
    until = "" if found.advice.size is None else " up to the planned end"
    return [*said, f"Ranges are {level} intervals and, like the decision, hold however often you look{until}."]
