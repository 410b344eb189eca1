"""The A/B test, greedy, ε-greedy, softmax, UCB and probability matching. Writes side-by-side.png and a report."""

import armwise as aw

policies = {
    "A/B test": "equal",
    "greedy": "greedy",
    "ε-greedy": "epsilon-greedy",
    "softmax": "softmax",
    "UCB1": "ucb1",
    "probability matching": "thompson",
}
result = aw.simulate([0.1, 0.3, 0.4, 0.5], policies, horizon=10_000, runs=1_000)
print(result)
result.chart("side-by-side.png")
result.report("side-by-side.html")
