"""KL-UCB against the over-penalised Narendra-Shapiro automaton, in regret and in speed. Writes automaton.png."""

import time

import armwise as aw

ARMS, HORIZON, RUNS = [0.8, 0.5], 10_000, 1_000
POLICIES = ["kl-ucb", "narendra-shapiro"]

result = aw.simulate(ARMS, POLICIES, HORIZON, RUNS)
print(result, end="\n\n")
result.chart("automaton.png")

# Both are compiled by now. `rounds` makes every decision, where `auto` would let KL-UCB skip most of them.
for policy in POLICIES:
    aw.simulate(ARMS, policy, 10, RUNS, method="rounds")
    began = time.process_time()
    aw.simulate(ARMS, policy, HORIZON, RUNS, threads=1, method="rounds")
    print(f"{policy}: {HORIZON * RUNS / (time.process_time() - began) / 1e6:,.0f} million decisions a second")
