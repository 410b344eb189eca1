"""What a status says of its guardrails, further metrics and covariates, beyond what the analysis can know."""

from collections import Counter
from collections.abc import Iterator

from armwise.analysis.wording import listed
from armwise.analysis.words import OF_A_SITE, Words, day_and_time
from armwise.durations import in_words
from armwise.live.allocation.evidence import Review
from armwise.live.metrics import METRICS
from armwise.live.settings import Settings
from armwise.live.store.history import History
from armwise.metrics import known
from armwise.report import Text

MUCH_LATE = 0.1


def words_for(settings: Settings) -> Words:
    """A rating or a cost need not come from a visitor."""
    return OF_A_SITE if METRICS[settings.metric].silence_is_zero else Words()


def remarks(review: Review) -> list[Text]:
    return [*_on_breaches(review), *_on_terms(review.history)]


def _on_breaches(review: Review) -> Iterator[Text]:
    history, settings = review.history, review.history.settings
    paused_at = {arm: at for at, action, arm in history.changes if action == "breach"}
    for arm, breached in zip(settings.arms, review.arguments["breached"], strict=True):
        if not breached or arm.state == "retired":
            continue
        if arm.name == settings.rolled_out:
            text = "breaches a guardrail, but is rolled out, so every unit still gets it. To stop it, undo the roll-out"
            yield Text(f"{arm.name} {text} and pause it.", "warning")
        elif arm.breached and arm.state == "active":
            yield Text(f"{arm.name} breached a guardrail and was resumed. It runs, but cannot be shipped.", "warning")
        elif arm.name in paused_at:
            when, units = day_and_time(paused_at[arm.name]), words_for(settings).units
            yield Text(f"{arm.name} was paused for its breach on {when}, and its {units} now get another arm.")


def _on_terms(history: History) -> Iterator[Text]:
    settings, counted, late = history.settings, Counter[str](), Counter[str]()
    for *_, term, value, more, _ in history.term_rows:
        counted[term] += abs(value)
        late[term] += abs(more)
    if slow := [name for name in settings.kinds if late[name] > MUCH_LATE * counted[name]]:
        yield Text(
            f"Much of {listed(slow)} came after the window of {in_words(settings.window)} and is in no mean, though it "
            "counts against a guardrail. If that is the usual delay, lengthen the window with set_window.",
            "warning",
        )
    if history.decisions and (missing := [name for name in settings.covariates if not counted[known(name)]]):
        yield Text(f"No decision has come with a number for {listed(missing)}. Put it in decide's context.", "warning")
    if settings.segments and history.mixed.any():
        yield Text("The segments leave out the periods that had too many eligible sets to compare within.", "note")
