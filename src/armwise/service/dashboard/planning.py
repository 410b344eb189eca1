"""The page that says how long a test will take, and leads to an experiment with that plan."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from starlette.responses import Response

from armwise.errors import InputError
from armwise.naming import options_labelled
from armwise.service.dashboard.actions import MOST_LIFT
from armwise.service.dashboard.fields import Form, as_typed
from armwise.service.dashboard.visit import PageRequest
from armwise.service.labels import LABELS
from armwise.service.problems import RefusalError

MOST_ARMS, MOST_DAYS, USUAL_DAYS = 10, 365, 60
ARMS_SIMULATED = 2_000  # Over all the runs, so that more arms take no longer to plan.
USUAL_SPREAD = 1.3  # Of an order's value, as a multiple of its mean.
METRICS = {"conversion": "The conversion rate", "revenue": "The revenue per visitor"}


class Question(NamedTuple):
    """`mean` is one visitor's today, and `sd` is its standard deviation if it is revenue."""

    mean: float
    sd: float | None
    effect: float
    visitors: int
    arms: int
    days: int


class Answer(NamedTuple):
    """The plan as HTML, in two parts between which the button stands, and its size if it fits the time allowed."""

    lead: str
    rest: str
    size: int | None


async def plan(visit: PageRequest) -> Response:
    form = visit.form = Form(visit.request.query_params)
    show = partial(visit.show, "plan.html", metrics=METRICS, most_arms=MOST_ARMS, most_days=MOST_DAYS, days=USUAL_DAYS)
    if "rate" not in form:
        return show()
    try:
        question = _question(form)
        answer = await visit.service.long_jobs.run(_answer, question)
    except (InputError, RefusalError) as error:
        return show(error)
    design = {"arms": question.arms, "metric": form.choice("metric", METRICS), "split": "fixed"}
    design |= {"effect": as_typed(question.effect, 100), "size": answer.size}
    return show(answer=answer, query=urlencode(design))


def _question(form: Form) -> Question:
    form.require("rate", "effect", "visitors")
    rate, effect = form.percentage("rate", 0.001, 99), form.percentage("effect", 0.1, MOST_LIFT)
    visitors, arms = form.whole("visitors", 1, 10**9), form.whole("arms", 2, MOST_ARMS) or 2
    days = form.whole("days", 8, MOST_DAYS) or USUAL_DAYS
    assert rate and effect and visitors
    if rate * (1 + effect) > 1:
        raise InputError.about("effect", "would take the conversion rate above 100%. Give a smaller lift.")
    if form.choice("metric", METRICS) == "conversion":
        return Question(rate, None, effect, visitors, arms, days)
    form.require("order")
    order, spread = form.number("order", 0.01, 10**9), form.number("spread", 0, 10**10)
    assert order
    spread = USUAL_SPREAD * order if spread is None else spread
    return Question(rate * order, math.sqrt(rate * (spread**2 + (1 - rate) * order**2)), effect, visitors, arms, days)


@options_labelled(LABELS)
def _answer(question: Question) -> Answer:
    """Runs in another process, so only that one loads the planner."""
    from armwise import planning
    from armwise.report.page import as_fragment

    found = planning.plan(
        [question.mean] * question.arms,
        sd=question.sd,
        effect=question.effect,
        per_period=question.visitors,
        periods=question.days,
        delay=1,  # A new experiment gives each visitor a day to convert.
        runs=ARMS_SIMULATED // question.arms,
        threads=1,
        progress=False,
    )
    document = found.document()
    headline, step, *rest = document.blocks
    lead = [headline] if found.is_feasible else [headline, step]  # The button is the next step.
    parts = (str(as_fragment(replace(document, blocks=blocks))) for blocks in (lead, rest))
    return Answer(next(parts), next(parts), found.size if found.is_feasible else None)
