"""The policy with the lowest regret that we can offer with no tuning."""

import statistics

from armwise.policies.auto import amounts, events, pooling
from armwise.policies.contract import Policy
from armwise.policies.parameters import parameter
from armwise.policies.problem import Problem
from armwise.policies.rule import Rule

_MODELS = {"bernoulli": events.BINARY, "poisson": events.COUNTS, "exponential": amounts.WAITS}
TUNE = dict(
    e0=0.77,
    wlo=0.89,
    whi=0.59,
    wmid=13.0,
    ec=0.3,
    nu=12.0,
    c2=1.6,
    klo=0.94,
    khi=0.74,
    kmid=0.38,
    cw=0.63,
    al=1.28,
    be=0.71,
    B=0.29,
    A=1.3,
    Ak=0.071,
    gg=0.17,
    hh=0.19,
    hu=0.437,
    ha=2.0,
    hb=200.0,
    pn=0.3,
    Bp=0.2,
    wn=4.0,
    kn=2.0,
    fn=0.2,
    Bn=0.25,
    nb=2.0,
    nc=1.0,
    no=2.0,
    ng=0.3,
)


class Auto(Policy):
    """A finite-horizon Gittins index, under a prior that is learnt from all arms together.

    It draws nothing except to break ties, and no regret bound is proved for it.
    """

    when = "The least regret on average, with no tuning. For logs to evaluate later, use thompson, which randomises."
    examples = ("anytime=true",)

    anytime: bool = parameter(False, "Ignore the horizon, as when none is known.")

    def rule(self, problem: Problem) -> Rule:
        constants = {
            "horizon": 0.0 if self.anytime else float(problem.horizon or 0),
            "mean_value": statistics.fmean(problem.values or [1.0]),
        }
        model = _MODELS.get(problem.rewards, amounts.NORMAL)
        return self.rule_with(constants | TUNE, refresh=pooling.keep_mean, single=True, **model)
