"""Gittins indices (Gittins and Jones, 1974), with a discount or a finite horizon."""

import math

from armwise.errors import InputError
from armwise.kernels.compiler.floats import select
from armwise.policies.contract.parameters import PerArm, parameter
from armwise.policies.contract.policy import Policy
from armwise.policies.contract.problem import KINDS, Problem
from armwise.policies.contract.rule import Hints, Parts, Rule
from armwise.policies.contract.views import Arm, Constants, Now
from armwise.policies.maths.indices.calibration import discounted, finite
from armwise.policies.maths.indices.exact import HIGHEST_DISCOUNT
from armwise.policies.maths.indices.tables import Asking, beta_index, normal_bonus, table_constants
from armwise.policies.maths.posteriors import beta_shapes

VAGUEST = 0.0625  # A normal prior worth fewer pulls than this counts as flat until the arm has been tried.
_PARAMETERS = {"bernoulli": ("prior_a", "prior_b"), "normal": ("prior_mean", "prior_sd")}


def _beta(self: Constants, arm: Arm, patience: float) -> float:
    a, b = beta_shapes(arm)
    return beta_index(self, a, b, patience)


def _normal(self: Constants, arm: Arm, patience: float) -> float:
    pulls = arm.prior_pulls + arm.pulls
    index = (arm.prior_total + arm.total) / pulls + self.noise * normal_bonus(self, pulls, patience)
    return select(pulls < VAGUEST, math.inf, index)


class Gittins(Policy):
    """The Gittins index: the sure reward per round for which one would just give an arm up. The largest is played.

    With a `discount`, that is Bayes-optimal for the discounted sum of rewards; it can stay on a wrong arm for ever.
    Without one, the index counts the rounds left, and is close to optimal for their plain sum. The prior is `prior_a`
    and `prior_b` for 0/1 rewards, and `prior_mean` and `prior_sd` for normal ones.

    Paper: Gittins and Jones (1974), "A dynamic allocation index for the sequential design of experiments".

    >>> import armwise as aw
    >>> bandit = aw.Bandit(["a", "b"], aw.Gittins(), seed=0, horizon=5)
    >>> bandit.update("a", 0)
    >>> bandit.choose()
    'b'
    """

    when = "Nearly the least regret possible when the prior is right, the horizon known and every reward prompt."
    rewards = ("bernoulli", "normal")
    examples = ("discount=0.9", "prior_a=2,prior_b=[1,2,3]")
    hints = Hints(steady=True, costly=True)

    discount: float | None = parameter(
        None, "A reward's worth if it comes a round later; left out, the horizon counts.", 1e-6, HIGHEST_DISCOUNT
    )
    prior_a: PerArm = parameter(1.0, "0/1 rewards: successes in the Beta prior.", 0.5, 1e12, per_arm=True)
    prior_b: PerArm = parameter(1.0, "0/1 rewards: failures in the Beta prior.", 0.5, 1e12, per_arm=True)
    prior_mean: PerArm = parameter(0.0, "Normal: the centre of the prior; counts only with prior_sd.", per_arm=True)
    prior_sd: PerArm | None = parameter(
        None, "Normal: the prior's spread; left out, flat.", 0, above=True, per_arm=True
    )

    def score(self: Constants, arm: Arm, now: Now) -> float:
        # Patience is what all later rounds are worth, in units of this one.
        return self.index(arm, select(self.patience > 0.0, self.patience, now.remaining - 1.0))

    def rule(self, problem: Problem) -> Rule:
        if self.discount:
            ask, patience = discounted, self.discount / (1 - self.discount)
        elif problem.horizon:
            ask, patience = finite, problem.horizon - 1.0
        else:
            raise InputError("gittins needs a horizon or a discount, as in gittins:discount=0.99. auto needs neither.")
        usable = _PARAMETERS[problem.rewards]
        for name in (name for names in _PARAMETERS.values() for name in names if name not in usable):
            if getattr(self, name) != getattr(Gittins, name):
                raise InputError(f"gittins cannot use {name} with {KINDS[problem.rewards]} rewards. Leave it out.")
        table, parts = (self._normal_parts if problem.rewards == "normal" else self._beta_parts)(problem, ask, patience)
        constants = table | {"patience": patience if self.discount else 0.0, "noise": problem.noise}
        return self.rule_with(constants, **parts)

    def _beta_parts(self, problem: Problem, ask: Asking, patience: float) -> tuple[Parts, Parts]:
        a, b = problem.per_arm("prior_a", self.prior_a), problem.per_arm("prior_b", self.prior_b)
        promises = {"single": bool((a + b).max() < 1e5), "leaps": bool(self.discount)}
        table = table_constants(ask, False, patience, min(a.min(), b.min(), 1.0))
        return table | {"index": _beta}, {"fields": {"prior_a": a, "prior_b": b}} | promises

    def _normal_parts(self, problem: Problem, ask: Asking, patience: float) -> tuple[Parts, Parts]:
        pulls = (problem.noise / problem.per_arm("prior_sd", self.prior_sd or math.inf)) ** 2
        fields = {"prior_pulls": pulls, "prior_total": pulls * problem.per_arm("prior_mean", self.prior_mean)}
        table = table_constants(ask, True, patience, pulls[pulls >= VAGUEST].min(initial=1.0))
        return table | {"index": _normal}, {"fields": fields, "single": self.prior_sd is None}
