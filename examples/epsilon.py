"""ε = 0.1 against ε = 0.5, on four poor arms and one good one. Writes epsilon.png."""

import armwise as aw

policies = {"ε = 0.1": aw.EpsilonGreedy(epsilon=0.1), "ε = 0.5": aw.EpsilonGreedy(epsilon=0.5)}
result = aw.simulate([0.1, 0.1, 0.1, 0.1, 0.9], policies, horizon=300, runs=10_000)
print(result)
result.chart("epsilon.png", "best_arm")
