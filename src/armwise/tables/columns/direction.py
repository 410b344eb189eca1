"""Whether more of an outcome is better. Only a name that is plainly a good or plainly a harm settles it."""

import re
from dataclasses import dataclass

from armwise.errors import Choice, Question
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.values.outcomes import answer

_HARM = re.compile(
    r"deaths?|died|dead|mortality|relapse[ds]?|recurrences?|adverseevents?|complications?|infect(ed|ions?)|strokes?"
    r"|readmi(tted|ssions?)|hospitali[sz](ed|ations?)|churn(ed|s)?|bounce[ds]?|unsub(s|scribe[ds]?)?"
    r"|cancel(s|l?ed|l?ations?)?|refund(ed|s)?|complain(ed|ts?)|uninstall(ed|s)?|abandon(ed|ments?)|dropouts?"
    r"|errors?|crash(ed|es)?|fail(ed|ures?)?|defects?|timeouts?|latency|(load|response|wait)time|costs?|loss(es)?|bad"
)
_GOOD = re.compile(
    r"rewards?|payoffs?|success(es|ful)?|succeeded|conver(sions?|ted|ters?|ts?)|conv|cvr|cr|ctr|click(s|ed|through)?"
    r"|purchas(es?|ed|ers)|order(s|ed)?|bought|buy(s|ers)?|sign(ed)?ups?|subscri(bed|ptions?)|regist(ered|rations?)"
    r"|open(s|ed)?|install(s|ed)?|leads|transactions?|keyevents|bookings?|donations?|visit(ed)?|wins?|won"
    r"|retained|retention|respond(ed|ers?)|cured?|surviv(ed|al)|alive|improve(d|ment)|recover(ed|y)|good"
    r"|pass(ed)?"
    r"|revenue|sales?|profits?|income|(order|purchase|conversion)(value|amount)|ratings?|stars"
    r"|konversionen|conversiones|klicks|clics|kaufe|bestellungen|achats|compras|umsatz"
)
# Any other word may turn the sense, as in `cost_savings` or `time_to_purchase`.
_NEUTRAL = re.compile(
    r"is|has|had|did|was|any|n|nb|num|number|of|count|total|sum|unique|daily|cumulative|cum|mean|average|avg|rate|pct"
    r"|percent|flag|users?|patients?|visitors?|customers?|sessions?|per|page|cart|within|at|in|by|days?|weeks?"
    r"|months?|ms|s|secs?|seconds|usd|eur|gbp|website|link|email|ad|all|net|gross|thousands|\d+[dwmh]?|d\d+"
)
_TIME = re.compile(r"days|weeks|months|ms|secs|seconds")
_ABSENT = re.compile(r"no|not|non|never|without|free|averted|avoided")


@dataclass(frozen=True)
class Direction:
    """What an outcome's name says about which way is better."""

    name: str | None = None
    """The column, or the label that counts as 1. None where the table gives the outcome no name."""
    minimize: bool | None = None
    """None where the name does not settle it."""
    doubt: str = "could be good or bad"

    @property
    def note(self) -> str | None:
        if not self.minimize:
            return None
        return f"Read {self.name!r} as something to keep low. If it is not, use {mention('minimize', False)}."

    def settle(self, given: bool | None, table: str = "the table") -> bool:
        """Whether to minimize: as the user said, or as the name says, or else a `Question`."""
        if (minimize := self.minimize if given is None else given) is None:
            raise Question(
                f"In {table}, {repr(self.name) if self.name else 'the outcome'} {self.doubt}.",
                Choice("minimize", False, "if higher is better"),
                Choice("minimize", True, "if lower is"),
            )
        return bool(minimize)


def is_harm(name: str) -> bool | None:
    """True for a plain harm, False for a plain good, and None for any other name."""
    every = names.words(re.sub(r"(?i)^no\W+of\b", "", name))
    telling = [word for word in every if not _NEUTRAL.fullmatch(word)]
    core = "".join(word for word in telling if not _ABSENT.fullmatch(word))
    harm = bool(_HARM.fullmatch(core))
    # `recovery_days` is a wait, and `purchased_30_days` is not.
    timed = any(map(_TIME.fullmatch, every)) and not any(word.isdigit() for word in every)
    if not harm and (timed or not _GOOD.fullmatch(core)):
        return None
    negated = core != "".join(telling)
    return harm != negated


def direction_of(column: str | None, label: str | None, named: bool, negative: bool) -> Direction:
    """`label` counts as 1, and is `named` if the user chose it. `negative` says that the amounts sum below zero."""
    harm = is_harm(column) if column else None
    if label is not None and (said := answer(label)) is not True:
        if said is False:
            return Direction(f"{column}: {label}", None if harm is None else not harm)
        if (own := is_harm(label)) is not None:
            return Direction(label, own)
        # Under a good such as `improvement`, a grade that the user calls a success is a good too.
        return Direction(f"{column}: {label}", False if harm is False and named else None)
    if harm and negative:
        doubt = "names a harm but holds negative amounts, so less of it may be the higher number"
        return Direction(column, None, doubt)
    return Direction(column, harm)
