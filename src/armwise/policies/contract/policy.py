"""The base class of every policy, ours and users'."""

import dataclasses
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from armwise.errors import InputError, suggestion
from armwise.kernels.compile import with_helpers
from armwise.policies.contract.bookkeeping import with_bookkeeping
from armwise.policies.contract.own_code import guarded, is_built_in, with_overrides
from armwise.policies.contract.parameters import as_text, checked, parameter
from armwise.policies.contract.problem import KINDS, Problem
from armwise.policies.contract.rule import DECLARATIONS, HOOKS, Hints, Rule

if TYPE_CHECKING:
    from armwise.models.regression import Regression

registry: dict[str, type["Policy"]] = {}


@dataclass_transform()
class Policy:
    """A `Policy` is a rule for choosing arms. Subclass it, annotate its parameters, and write `score(self, arm, now)`.

    The methods named in `Rule` are compiled. In them, `self` holds only the parameters and the rule's constants.
    """

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]
    name: ClassVar[str]
    when: ClassVar[str] = ""  # When to use it, in a sentence.
    rewards: ClassVar[tuple[str, ...]] = tuple(KINDS)
    takes_values: ClassVar[bool] = True  # Scores estimate the mean, so that each can be multiplied by its arm's value.
    contextual: ClassVar[bool] = False
    takes_features: ClassVar[bool] = False  # Of the arms.
    fixed_arms: ClassVar[bool] = False  # It must always choose one among the same arms.
    examples: ClassVar[tuple[str, ...]] = ()  # Other parameters for the conformance suite to try, as text.
    hints: ClassVar[Hints] = Hints()
    fields: ClassVar[Mapping[str, float]] = {}
    shared: ClassVar[Mapping[str, float]] = {}
    tallies: ClassVar[Mapping[str, float]] = {}

    def __init_subclass__(cls, abstract: bool = False) -> None:
        if "__init__" in vars(cls):
            raise InputError(
                f"A policy has no __init__. In {cls.__name__}, declare each parameter as an attribute, such as "
                "`epsilon: float = 0.1`, and any state in `fields` or `shared`."
            )
        if not isinstance(cls.hints, Hints):
            raise InputError(f"In {cls.__name__}, declare hints as in `hints = aw.Hints(untried_first=True)`.")
        for name, value in list(vars(cls).items()):
            # `bonus = 1.0` is a parameter too, although a dataclass would pass it over.
            if type(value) in (int, float) and not hasattr(Policy, name):
                cls.__annotations__.setdefault(name, float)
        dataclasses.dataclass(cls, frozen=True)
        if "name" not in vars(cls):
            cls.name = re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        if is_built_in(registry.get(cls.name, object)) and not is_built_in(cls):
            # A saved bandit or an experiment keeps only the name, and would come back with our policy.
            cls.name = f"my-{cls.name}"
        if not abstract:
            registry[cls.name] = cls

    def __new__(cls, *values: object, **named: object) -> Self:
        known = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
        for name in named.keys() - set(known):
            advice = suggestion(name, known) if known else "It takes none."
            raise InputError(f"{cls.name} has no parameter {name!r}. {advice}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, checked(self.name, field, getattr(self, field.name)))
        self.check()

    def check(self) -> None:
        """Refuses parameters that do not go together."""

    def __str__(self) -> str:
        changed = [field.name for field in dataclasses.fields(self) if getattr(self, field.name) != field.default]
        settings = ",".join(f"{name}={as_text(getattr(self, name))}" for name in changed)
        return f"{self.name}:{settings}" if settings else self.name

    def rule(self, problem: Problem) -> Rule:
        """Returns the rule for this problem. Override it to fit the functions or their memory to the problem."""
        return self.rule_with()

    def regression(self, problem: Problem) -> "Regression | None":
        """Returns a new model of the reward, for those of our policies that have one."""
        return None

    def rule_with(self, constants: Mapping[str, Any] | None = None, **changes: Any) -> Rule:
        """Returns the rule that the class declares, with more constants and any other changes."""
        numbers = {name: value for name, value in vars(self).items() if isinstance(value, int | float)}
        declared: dict[str, Any] = {name: getattr(type(self), name, None) for name in (*HOOKS, *DECLARATIONS)}
        return Rule(constants=numbers | dict(constants or {}), **declared | vars(self.hints) | changes)

    def rule_for(self, problem: Problem) -> Rule:
        """Returns the rule ready for the engine, or raises the reason why the policy cannot take this problem."""
        if problem.rewards not in self.rewards:
            takes = " or ".join(KINDS[kind] for kind in self.rewards)
            raise InputError(
                f"{self.name} cannot take {KINDS[problem.rewards]} rewards, only {takes} ones. Try thompson instead."
            )
        if problem.values is not None and not self.takes_values:
            raise InputError(f"{self.name} cannot weigh arms by their values. Try thompson or kl-ucb instead.")
        rule, kind = self.rule(problem), type(self)
        if any(is_built_in(base) and base not in (kind, Policy, Forgetful) for base in kind.__mro__):
            rule = with_overrides(kind, rule)
        if sum(hook is not None for hook in (rule.score, rule.weight, rule.choose)) != 1:
            raise InputError(f"{self.name} must define exactly one of the methods score, weight and choose.")
        rule = rule if is_built_in(kind) else guarded(self.name, kind, rule, problem.features)
        rule = with_bookkeeping(rule, is_built_in(kind))
        for hook in filter(callable, (*(getattr(rule, name) for name in HOOKS), *rule.constants.values())):
            with_helpers(hook)
        return rule


class Forgetful(Policy, abstract=True):
    """A `Forgetful` policy works from each arm's sums, and so can forget old rewards when the means change."""

    _: dataclasses.KW_ONLY
    discount: float = parameter(1.0, "Each reward multiplies the weight of all earlier ones by this.", 0, 1, above=True)
    window: int | None = parameter(None, "Remember only this many of the latest rewards.", 1, 10**7, whole=True)

    def rule_with(self, constants: Mapping[str, Any] | None = None, **changes: Any) -> Rule:
        if self.discount < 1 and self.window:
            raise InputError(f"{self.name} can forget by a discount or by a window, not both. Leave one out.")
        return super().rule_with(constants, discount=self.discount, window=self.window or 0, **changes)
