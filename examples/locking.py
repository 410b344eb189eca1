"""With steps that fall too slowly, the automaton of 1969 locks on the wrong arm. Writes locking.png."""

import numpy as np

import armwise as aw
from armwise.report import Chart, charts

HORIZON, GAP = 5_000, 0.3
policies = {
    "1969, steps 1/√t": aw.NarendraShapiro(rho=0, offset=1, power=0.5),
    "1969, steps 1/t": aw.NarendraShapiro(rho=0, offset=1, power=1),
    "over-penalised": aw.NarendraShapiro(),
}
result = aw.simulate([0.8, 0.8 - GAP], policies, HORIZON, runs=3_000)
print(result, end="\n\n")
for found in result.policies:
    locked = np.mean(found.regrets > 0.95 * GAP * HORIZON)
    print(f"{found.name}: {locked:.1%} of the runs gave over 95% of their rounds to the worse arm")


def draw(axes):
    shares = np.column_stack([found.regrets for found in result.policies]) / (GAP * HORIZON)
    axes.hist(shares.clip(0, 1), 20, range=(0, 1), weights=np.full(shares.shape, 1 / len(shares)), label=list(policies))
    axes.set(xlabel="A run's share of rounds on the worse arm", ylabel="Runs")
    charts.percent_axis(axes.xaxis)
    charts.percent_axis(axes.yaxis)
    charts.legend(axes)


charts.save(Chart("locking", "How often a run locks on the worse arm", draw, wide=True), "locking.png")
