"""The requests that connect an application to one experiment, ready to be run in a terminal."""

import json
import os
import shlex
from typing import NamedTuple
from urllib.parse import quote

from armwise.live.metrics import PRIMARY
from armwise.live.requests.admission import in_traffic
from armwise.service.replies import Settings
from armwise.service.tokens import Role, Tokens

LONGEST_LIST = 10


class Step(NamedTuple):
    text: str
    commands: list[str]


def steps(name: str, settings: Settings, tokens: Tokens, address: str) -> list[Step]:
    role = Role.CLIENT if Role.CLIENT in tokens.by_role else Role.ADMIN
    candidates = (f"visitor-{number}" for number in range(17, 10_000))
    unit = next((each for each in candidates if in_traffic(name, each, settings["traffic"])), "visitor-17")

    def post(path: str, **body: object) -> str:
        url = f"{address}v1/experiments/{quote(name)}/{path}"
        data = shlex.quote(json.dumps({"unit": unit} | body, ensure_ascii=False))
        return f'curl {shlex.quote(url)} \\\n  -H "Authorization: Bearer ${role.value}" \\\n  -d {data}'

    context: dict[str, object] = {"device": "phone", "age": 31} if settings["contextual"] else {}
    context |= dict.fromkeys(settings["segments"], "example") | dict.fromkeys(settings["covariates"], 12.5)
    known = {"context": context} if context else {}
    text = "`unit` is your own id for the visitor." + (" `context` is what you know of them." if context else "")
    earner = {}
    if settings["ranks"]:
        active = [arm for arm, state in settings["states"].items() if state == "active"]
        text = f"For each page view, ask for a list of `k` arms. `request` is that view's id, and {text}"
        asking = Step(text, [post("rankings", k=min(len(active), LONGEST_LIST), request="view-1001", **known)])
        earner = {"arm": active[0] if len(active) <= LONGEST_LIST else "AN ARM OF THAT LIST"}
    else:
        asking = Step(f"When a visitor arrives, ask which arm to show. {text}", [post("decisions", **known)])

    kinds = {PRIMARY: settings["metric"]}
    kinds |= {metric: options["kind"] for metric, options in settings["metrics"].items() if options["kind"]}
    reports = []
    for metric, kind in kinds.items():
        text, bodies = _report(kind, expires=settings["sticky"] is not None)
        named = {} if metric == PRIMARY else {"metric": metric}
        if named:
            text, bodies = f"Report “{metric}” in the same way, under its name.", bodies[:1]
        if earner:
            text += " `arm` is the one in the list that earned it."
        reports.append(Step(text, [post("rewards", **earner, **named, **body) for body in bodies]))
    return [_token(tokens, role), asking, *reports]


def _report(kind: str, expires: bool) -> tuple[str, list[dict[str, object]]]:
    """What to say of a reward of this kind, and examples of its fields."""
    if kind == "conversion" and not expires:
        return "When the visitor converts, report it.", [{}]
    own_id = "Give each its own id as `event`, since a report that repeats an id counts once."
    if kind == "conversion":
        return f"Report each conversion. {own_id}", [{"event": "order-1001"}]
    if kind == "rating":
        return f"Report each rating. {own_id}", [{"value": 4, "event": "review-1001"}]
    orders: list[dict[str, object]] = [{"value": 24.9, "event": "order-1001"}, {"value": 10, "event": "order-1002"}]
    return f"Report each amount, as for these two orders. {own_id}", orders


def _token(tokens: Tokens, role: Role) -> Step:
    which = f"the {role.name.lower()} token, `{role.value}`"
    if tokens.file and role.value not in os.environ:
        text = f"Load {which}, from the token file on the server's machine. Keep it secret."
        return Step(text, [f". {shlex.quote(str(tokens.file.absolute()))}"])
    text = f"Set {which}, as it is set in the server's environment. Keep it secret."
    if role is Role.ADMIN:
        text += f" Before you go live, give the server a `{Role.CLIENT.value}`, which allows less, and use that."
    return Step(text, [])


def suits_a_page(settings: Settings) -> bool:
    """Whether a plain web page can run the experiment alone. Its public token reports no amounts or guardrails."""
    is_guarded = any(each["guardrail"] for each in settings["metrics"].values())
    return settings["metric"] == "conversion" and not (settings["values"] or settings["ranks"] or is_guarded)
