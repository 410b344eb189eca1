"""What to do next, when to expect an answer, and how far a planned test has come."""

from collections.abc import Mapping

from armwise.analysis.findings import Advice, Findings, Test
from armwise.analysis.wording import arm_name, counted, listed
from armwise.analysis.words import Words, day
from armwise.durations import DAY
from armwise.naming import mention
from armwise.report.numbers import percent

ABSURD_DAYS = 180
ABSURD_TRIALS, ABSURD_GROWTH = 1_000_000, 5  # Without dates, a wait is absurd if it is past both.
STALLED = 3 * DAY
NO_DATE = "No date can be given for an answer"
HEDGE = "though it may well take longer"
AFTER_A_ROLL_OUT = (
    "Archive the experiment once the change is permanent, or undo the roll-out to compare the arms again."
)


def next_step(found: Findings) -> str | None:
    test, words, chosen = found.test, found.test.words, found.chosen
    if test.archived or test.contextual:
        return None
    if test.rolled_out is not None and test.live:
        return AFTER_A_ROLL_OUT
    if found.advice.decision == "untrustworthy":
        return "Do not act on these figures. Check the assignment, the logging and the export's filters."
    if chosen is not None:
        name = arm_name(found, chosen)
        if test.live:
            return f"Roll out {name}, so that every {words.unit} gets it."
        return f"{'Go on sending' if chosen == test.rolled_out else 'Send'} all {words.units} to {name}."
    if test.rolled_out is not None:
        return "One arm alone settles nothing more. If you need an answer, run the arms side by side again."
    if found.best_paused is not None:
        return f"Resume {arm_name(found, found.best_paused)}, or retire it to name a winner among the others."
    if not found.trials:
        return how_to_start(words)
    shares = {arm_name(found, at): arm["next_share"] for at, arm in enumerate(found.arms)}
    return f"{split_in_words(shares, words, test.live is not None)} {_forecast(found)}".strip()


def how_to_start(words: Words) -> str:
    return f"Connect your application: it asks which arm each {words.unit} gets, and reports what follows."


def split_in_words(shares: Mapping[str, float], words: Words, is_live: bool) -> str:
    """A live experiment splits its traffic itself, and the reader of a file has to."""
    served = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    if not served:
        return ""
    who = f"the next {words.units}"
    if is_live or words.period == "day":
        who = f"new {words.units}" if is_live else f"tomorrow's {words.units}"
    top = shares[served[0]]
    if len(served) == 1:
        split = f"all {who} to {served[0]}"
    elif top - shares[served[-1]] < 0.005:
        split = f"equal shares of {who} to {listed(served)}"
    else:
        named = served if len(served) <= 3 else served[:2]
        parts = [f"{percent(top, 0)} of {who} to {served[0]}"]
        parts += [f"{percent(shares[name], 0)} to {name}" for name in named[1:]]
        split = listed(parts if named == served else [*parts, "the rest as in the table"])
    return f"Leave it running: it sends {split}." if is_live else f"Send {split}."


def _time_in(test: Test, days: int) -> float:
    """The time so many days after the latest results."""
    assert test.sums.start is not None and test.sums.end is not None
    if test.live is None:
        return float(test.sums.end[-1] + days * DAY)
    # No result counts until the first window has closed.
    return float(max(test.live.now, test.sums.start[0] + test.live.window) + days * DAY)


def _idle_since(test: Test) -> float | None:
    if test.live is None or test.sums.end is None or not len(test.sums.end):
        return None
    return float(test.sums.end[-1]) if test.live.now - test.sums.end[-1] > max(STALLED, test.live.window) else None


def _ends_early(advice: Advice) -> bool:
    return 0 < (advice.more_days or 0) < (advice.days_to_end or 0)


def _is_running(found: Findings) -> bool:
    test = found.test
    return found.advice.decision == "continue" and test.rolled_out is None and not (test.archived or test.contextual)


def answer_expected(found: Findings) -> float | None:
    """When about half of such tests have their answer, in seconds since 1970; `None` if that cannot be said."""
    advice = found.advice
    days = advice.more_days or advice.days_to_end
    if not days or not _is_running(found) or found.best_paused is not None or _idle_since(found.test) is not None:
        return None
    return None if days > ABSURD_DAYS and advice.size is None else _time_in(found.test, days)


def _forecast(found: Findings) -> str:
    test, advice = found.test, found.advice
    more, days, words = advice.more_trials, advice.more_days, test.words
    if (since := _idle_since(test)) is not None:
        return f"{NO_DATE}, since no {words.unit} has come since {day(since)}."
    if (expected := answer_expected(found)) is not None:
        if advice.days_to_end and not _ends_early(advice):
            return f"Expect an answer by the planned end, around {day(expected)}."
        return f"Expect an answer around {day(expected)}, {HEDGE}."
    too_long = days > ABSURD_DAYS if days else (more or 0) > max(ABSURD_TRIALS, ABSURD_GROWTH * found.trials)
    if too_long and advice.size is None:
        wait = (
            f"over {ABSURD_DAYS} days" if days else f"{(more or 0) / found.trials:,.0f} times the {words.units} so far"
        )
        remedy = f"say which lift would matter with {mention('effect')}"
        if found.standing("held_back"):
            remedy = "widen the guardrail's limit"
        return (
            f"{NO_DATE}: it would probably take {wait}. To set an end, {remedy}, or give the planned number "
            f"of {words.units} with {mention('size')}."
        )
    if more:
        periods = found.more_periods if found.more_trials == more else None
        pace = f", or {counted(periods, words.period)} at the recent pace" if periods else ""
        return f"Expect an answer after roughly {more:,} more {words.units}{pace}, {HEDGE}."
    if found.standing("held_back") and advice.size is None:
        return f"{NO_DATE}. To set an end, use {mention('size')}."
    if test.sums.start is not None and test.live is not None:
        earliest = test.sums.start[0] + test.settings.min_duration + test.live.window
        if earliest > test.live.now:
            return f"{NO_DATE} yet, but no winner is named before {day(earliest)}."
    return f"{NO_DATE} yet."


def progress(found: Findings) -> str:
    """How far a test with a planned end has come, while it runs."""
    test, advice = found.test, found.advice
    if advice.size is None or not _is_running(found):
        return ""
    planned = f"planned {test.words.count(advice.size)}"
    if found.trials >= advice.size:
        return f"Progress: the {planned} are in, and the test ends once their results have had time."
    said = f"Progress: {found.trials:,.0f} of the {planned} ({percent(found.trials / advice.size, 0)})."
    if advice.days_to_end and _ends_early(advice) and _idle_since(test) is None:
        said += f" At this pace the test ends by {day(_time_in(test, advice.days_to_end))}."
    return said
