"""MOSS (Audibert and Bubeck, 2009)."""

import math

from armwise.kernels.maths import log_positive
from armwise.policies.contract.parameters import parameter
from armwise.policies.contract.policy import Forgetful
from armwise.policies.contract.problem import Problem
from armwise.policies.contract.rule import Hints, Rule
from armwise.policies.contract.views import Arm, Constants, Now


class MOSS(Forgetful):
    """The minimax-optimal index: plays the largest mean + scale · √(max(0, ln(horizon / (arms · pulls))) / pulls).

    For rewards with a range, its worst regret over all problems has the lowest possible order, √(arms · horizon).
    Without a horizon, or when forgetting, the round stands in for it. `scale` is by default the range, or twice the
    noise. `discount` or `window` makes it forget.

    Paper: Audibert and Bubeck (2009), "Minimax policies for adversarial and stochastic bandits".

    >>> import armwise as aw
    >>> bandit = aw.Bandit(["a", "b"], aw.MOSS(), seed=0)
    >>> bandit.absorb(count=[100, 100], total=[20, 60])
    >>> bandit.choose()
    'b'
    """

    when = "The best worst case, to within a constant; explores too much at low rates."
    examples = ("scale=0.5", "window=30")
    hints = Hints(untried_first=True, single=True, steady=True, leaps=True)

    scale: float | None = parameter(
        None, "Multiplies the bonus; left out, the range or twice the noise.", 0, above=True
    )

    def refresh(self: Constants, arm: Arm) -> None:
        arm.log_share = log_positive(self.arms * arm.pulls)

    def score(self: Constants, arm: Arm, now: Now) -> float:
        log_rounds = now.log_round if self.anytime else self.log_horizon
        return arm.mean + self.scale * math.sqrt(max(0.0, log_rounds - arm.log_share)) * arm.uncertainty

    def rule(self, problem: Problem) -> Rule:
        scale = self.scale or problem.scale * (2 if problem.rewards == "normal" else 1)
        horizon = None if self.discount < 1 or self.window else problem.horizon
        constants = {"scale": float(scale), "arms": float(problem.arms), "log_horizon": math.log(horizon or 1)}
        return self.rule_with(constants | {"anytime": not horizon}, fields={"log_share": 0.0}, adds_bonus=True)
