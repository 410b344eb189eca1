"""What a rule need not write for itself: `arm.mean` and its like, and playing untried arms first."""

import math
from dataclasses import replace
from functools import lru_cache

from armwise.kernels.cache import names_reached
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.records import real
from armwise.kernels.maths import log_positive
from armwise.kernels.random import uniform
from armwise.policies.contract.rule import HOOKS, Function, Rule
from armwise.policies.contract.views import Arm, Arms, Constants, Now

DERIVED = ("mean", "uncertainty", "log_pulls")
_names = lru_cache(1024)(names_reached)


def named_by(rule: Rule, *hooks: Function | None) -> set[str]:
    """The attributes that these hooks may read or write, themselves or through the rule's methods."""
    if rule.derived is None:  # A user's code may reach a field in ways that its names do not show.
        return {"pulls", "total", "value", *rule.fields}
    named = set().union(*map(_names, filter(None, hooks)))
    methods = {name: value for name, value in rule.constants.items() if callable(value)}
    return named.union(*map(_names, methods.values())) if named & methods.keys() else named


def with_bookkeeping(rule: Rule, built_in: bool) -> Rule:
    """A derived field is kept only if the rule's code names it, and has no field of its own by that name."""
    functions = filter(callable, (*(getattr(rule, hook) for hook in HOOKS), *rule.constants.values()))
    named = set().union(*map(_names, functions))
    derived = tuple(name for name in DERIVED if name in named and name not in rule.fields)
    rule = replace(rule, derived=derived if built_in else None)
    if derived:
        fields = {**rule.fields, **dict.fromkeys(derived, 0.0)}
        rule = replace(rule, fields=fields, refresh=_deriving(rule.refresh or no_refresh, derived))
    if not rule.untried_first or (built_in and rule.adds_bonus):
        return rule
    if rule.score:
        return replace(rule, score=_untried_score(rule.score, "mean" in derived, built_in))
    decider = {"weight": _untried_weight(rule.weight)} if rule.weight else {"choose": _untried_choice(rule.choose)}
    survey = _counting_untried(rule.survey or _no_survey)
    return replace(rule, tallies={**rule.tallies, "untried": 0.0}, survey=survey, **decider)  # type: ignore[arg-type]


@scalar
def no_refresh(self: Constants, arm: Arm) -> None:
    pass


def _no_survey(self: Constants, arm: Arm, now: Now) -> None:
    pass


@lru_cache(1024)
def _deriving(own_refresh: Function, derived: tuple[str, ...]) -> Function:
    keeps_mean, keeps_uncertainty, keeps_log = (name in derived for name in DERIVED)

    def refresh(self: Constants, arm: Arm) -> None:
        if keeps_mean:
            arm.mean = select(arm.pulls == 0.0, math.inf, arm.total / arm.pulls)
        if keeps_uncertainty:
            arm.uncertainty = 1.0 / math.sqrt(select(arm.pulls == 0.0, 1e-36, arm.pulls))
        if keeps_log:
            arm.log_pulls = log_positive(arm.pulls)
        own_refresh(self, arm)

    return refresh


@lru_cache(1024)
def _untried_score(own_score: Function, by_mean: bool, built_in: bool) -> Function:
    def score(self: Constants, arm: Arm, now: Now) -> float:
        # The score reads the mean anyway, so testing that saves a load.
        untried = arm.mean == real(arm, math.inf) if by_mean else arm.pulls == 0.0
        if built_in:  # Ours are safe to compute for any arm, which needs no branch.
            return select(untried, math.inf, own_score(self, arm, now))
        return real(arm, math.inf) if untried else own_score(self, arm, now)

    return score


@lru_cache(1024)
def _counting_untried(own_survey: Function) -> Function:
    def survey(self: Constants, arm: Arm, now: Now) -> None:
        now.shared.untried += real(arm, arm.pulls == 0.0)
        own_survey(self, arm, now)

    return survey


@lru_cache(1024)
def _untried_weight(own_weight: Function) -> Function:
    def weight(self: Constants, arm: Arm, now: Now) -> float:
        return real(arm, arm.pulls == 0.0) if now.shared.untried > 0.0 else own_weight(self, arm, now)

    return weight


@lru_cache(1024)
def _untried_choice(own_choice: Function) -> Function:
    def choose(self: Constants, arms: Arms, now: Now) -> int:
        if now.shared.untried > 0.0:
            rank = int(uniform(now.random) * now.shared.untried)
            for position in range(len(arms)):
                rank -= arms[position].pulls == 0.0
                if rank < 0:
                    return position
        return own_choice(self, arms, now)

    return choose
