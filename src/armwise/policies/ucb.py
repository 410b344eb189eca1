"""Upper confidence bounds in closed form (Auer, Cesa-Bianchi and Fischer, 2002)."""

import math

from armwise.policies.contract.parameters import parameter
from armwise.policies.contract.policy import Forgetful
from armwise.policies.contract.problem import WITH_RANGE, Problem
from armwise.policies.contract.rule import Hints, Rule
from armwise.policies.contract.views import Arm, Constants, Now


class UCB1(Forgetful):
    """The upper confidence bound: plays the largest mean + scale · √(alpha · ln t / pulls).

    For rewards with a range and alpha = 2, regret is logarithmic; it grows like ln t · Σ 2/gap. `alpha` weighs
    exploration, and `scale` is by default the rewards' range or noise. `discount` or `window` makes it forget.

    Paper: Auer, Cesa-Bianchi and Fischer (2002), "Finite-time analysis of the multiarmed bandit problem".

    >>> import armwise as aw
    >>> bandit = aw.Bandit(["a", "b"], aw.UCB1(), seed=0)
    >>> bandit.absorb(count=[100, 2], total=[60, 0])
    >>> bandit.choose()
    'b'
    """

    when = "The textbook optimist; safe for any bounded reward, but explores far too much at low rates."
    examples = ("alpha=0.5", "discount=0.95", "window=25")
    hints = Hints(untried_first=True, single=True, steady=True, leaps=True)

    alpha: float = parameter(2.0, "The weight of exploration.", 0)
    scale: float | None = parameter(None, "Multiplies the bonus; left out, the rewards' range or noise.", 0, above=True)

    def score(self: Constants, arm: Arm, now: Now) -> float:
        return arm.mean + self.scale * math.sqrt(self.alpha * now.log_round) * arm.uncertainty

    def rule(self, problem: Problem) -> Rule:
        return self.rule_with({"scale": self.scale or problem.scale}, adds_bonus=True)


class UCBTuned(Forgetful):
    """UCB1 with each arm's own variance v: mean + √(ln t / pulls · min(¼, v + √(2 ln t / pulls))).

    That is for rewards from 0 to 1; others are scaled by their range. No regret bound is proved. It has no parameters
    but `discount` and `window`, which make it forget.

    Paper: Auer, Cesa-Bianchi and Fischer (2002), "Finite-time analysis of the multiarmed bandit problem".

    >>> import armwise as aw
    >>> bandit = aw.Bandit(["a", "b"], aw.UCBTuned(), seed=0)
    >>> bandit.absorb(count=[100, 100], total=[20, 60])
    >>> bandit.choose()
    'b'
    """

    name = "ucb-tuned"
    when = "Much better than ucb1 when rewards vary little."
    rewards = WITH_RANGE
    hints = Hints(untried_first=True, single=True, steady=True)

    def refresh(self: Constants, arm: Arm) -> None:
        arm.variance = arm.spread / (self.range * self.range) / arm.pulls

    def score(self: Constants, arm: Arm, now: Now) -> float:
        width = math.sqrt(now.log_round) * arm.uncertainty
        return arm.mean + self.range * width * math.sqrt(min(0.25, arm.variance + math.sqrt(2.0) * width))

    def rule(self, problem: Problem) -> Rule:
        if problem.rewards == "bernoulli":
            return self.rule_with({"range": 1.0}, fields={"variance": 0.0}, refresh=_binary_variance)
        return self.rule_with({"range": problem.scale}, fields={"variance": 0.0, "spread": 0.0})


def _binary_variance(self: Constants, arm: Arm) -> None:
    # From the sums alone, so that arms with the same record tie exactly whatever the order of their rewards.
    arm.variance = arm.total * (arm.pulls - arm.total) / arm.pulls / arm.pulls
