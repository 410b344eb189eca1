"""Regret / ln t on its way to the Lai-Robbins constant, over a billion rounds. Writes lai-robbins.png."""

import numpy as np

import armwise as aw
from armwise.report import Chart, charts

result = aw.simulate([0.8, 0.5], ["thompson", "kl-ucb", "ucb1:alpha=0.5"], horizon=10**9, runs=200)
late = result.rounds >= 10
rounds = result.rounds[late]


def draw(axes):
    for found in result.policies:
        ratio, reach = (curve[late] / np.log(rounds) for curve in (found.regret_curve, 1.96 * found.regret_curve_se))
        axes.plot(rounds, ratio, label=found.name)
        axes.fill_between(rounds, ratio - reach, ratio + reach, alpha=0.16)
    axes.axhline(result.lai_robbins, color=charts.INK, linestyle=":", label="the Lai-Robbins constant")
    axes.set(xlabel="Round", ylabel="Regret / ln t", xlim=(rounds[0], rounds[-1]), ylim=(0, None))
    charts.log_axis(axes, "x")
    charts.legend(axes)


charts.save(Chart("ratio", "Regret over ln t", draw, wide=True), "lai-robbins.png")
print(f"The constant is {result.lai_robbins:.3f}.")
for found in result.policies:
    print(f"{found.name}: {found.regret / np.log(rounds[-1]):.3f} ± {found.regret_se / np.log(rounds[-1]):.3f}")
