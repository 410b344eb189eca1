"""With steps that fall too slowly, the automaton of 1969 locks on the wrong arm. Writes locking.png."""

import numpy as np

import armwise as aw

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
result.chart("locking.png", "spread")
