"""Information-directed sampling, in its variance form (Russo and Van Roy, 2018)."""

import math

import numpy as np

from armwise.errors import InputError
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.lanes import in_turn
from armwise.policies.contract.policy import Forgetful
from armwise.policies.contract.problem import Problem
from armwise.policies.contract.rule import Hints, Rule
from armwise.policies.contract.views import Arm, Arms, Constants, Now
from armwise.policies.maths import information

MOST_ARMS = 1000  # A round takes an integral for each pair of arms.
WIDEST = 1000.0  # Only a normal arm with next to no pulls has a wider posterior.


def _best_mix(x: Arm, y: Arm) -> tuple[float, float, float]:
    """The share of x at which a mix with y has the least regret² / gain, and that mix's regret and gain."""
    more_regret, more_gain = x.regret - y.regret, x.gain - y.gain
    turn = y.regret / more_regret - 2.0 * y.gain / more_gain
    # If one arm is the better in both ways, there is no turning point.
    share = select(more_regret * more_gain > 0.0, min(max(turn, 0.0), 1.0), 1.0 * (more_regret < more_gain))
    return share, share * x.regret + (1.0 - share) * y.regret, share * x.gain + (1.0 - share) * y.gain


def _mix_two(arms: Arms, greedy: Arm) -> None:
    """Sets the shares with the least regret² / gain. Two arms always suffice; arms with the same record share alike.

    The ratio is convex, so a mix is the best if no arm lies downhill of it. Otherwise the steepest one joins the mix.
    """
    one, other, weight, regret, gain = greedy, greedy, 1.0, greedy.regret, greedy.gain
    improved = True
    while improved:
        steepest, least, price = one, math.inf, 0.5 * regret / gain
        for position in in_turn(len(arms)):
            cost = arms[position].regret - price * arms[position].gain
            steepest, least = select(cost < least, arms[position], steepest), min(cost, least)
        improved = False
        if least < 0.4999999 * regret:
            for kept in (one, other):
                share, its_regret, its_gain = _best_mix(steepest, kept)
                if its_regret * its_regret / its_gain < regret * regret / gain:
                    one, other, weight, regret, gain, improved = steepest, kept, share, its_regret, its_gain, True
    ones = others = 0
    for position in in_turn(len(arms)):
        ones, others = ones + _alike(arms[position], one), others + _alike(arms[position], other)
    for position in in_turn(len(arms)):
        arm = arms[position]
        arm.share = weight / ones * _alike(arm, one) + (1.0 - weight) / others * _alike(arm, other)


def _alike(arm: Arm, other: Arm) -> bool:
    return (arm.pulls == other.pulls) & (arm.total == other.total)


def _review(self: Constants, arms: Arms, now: Now) -> None:
    greedy, untried = arms[0], False
    for position in in_turn(len(arms)):
        arm = arms[position]
        greedy, arm.share = select(arm.mean > greedy.mean, arm, greedy), arm.sd > WIDEST
        untried |= arm.sd > WIDEST
    if not untried:
        information.weigh_arms(self, arms, now.shared, greedy.mean)
        _mix_two(arms, greedy)


class IDS(Forgetful):
    """Information-directed sampling: the mix of arms with the least squared regret per unit learnt about the best.

    Two arms always suffice. The prior is flat, so with normal rewards each arm is tried once first. Bayesian regret is
    of order √(horizon · arms · ln arms). It has no parameters but `discount` and `window`, which make it forget.

    Paper: Russo and Van Roy (2018), "Learning to optimize via information-directed sampling".

    >>> import armwise as aw
    >>> bandit = aw.Bandit(["a", "b"], aw.IDS(), seed=0)
    >>> bandit.absorb(count=[100, 2], total=[50, 2])
    >>> bandit.choose()
    'b'
    """

    when = "Loses a third less than thompson and needs no horizon, but costs microseconds a round."
    rewards = ("bernoulli", "normal")
    takes_values = False
    examples = ("discount=0.95",)
    hints = Hints(one_lane=True)

    def weight(self, arm: Arm, now: Now) -> float:
        return arm.share

    def rule(self, problem: Problem) -> Rule:
        if problem.arms > MOST_ARMS:
            raise InputError(f"ids takes at most {MOST_ARMS:,} arms; got {problem.arms:,}. Try auto instead.")
        refresh, methods = information.POSTERIORS[problem.rewards]
        return self.rule_with(
            {"noise": problem.noise, **methods},
            refresh=refresh,
            review=_review,
            fields=dict.fromkeys(information.FIELDS, 0.0),
            slots=np.zeros(information.ARM_SLOTS),
            shared_slots=np.zeros(information.SHARED_SLOTS),
        )
