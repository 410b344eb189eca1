"""Other libraries behind one face: `(choose, update)` for a policy and a number of arms, or None if they lack it.

SMPyBandits needs old versions of NumPy and SciPy, so it runs in the Python that SMPYBANDITS_PYTHON names.
"""

import os
import subprocess
import sys

import numpy as np
from measuring import per_second


def pymab_policy(policy, arms):
    from pymab import policies

    return {
        "epsilon-greedy": lambda: policies.EpsilonGreedyPolicy(n_arms=arms),
        "ucb1": lambda: policies.UCBPolicy(n_arms=arms),
        "kl-ucb": lambda: policies.KLUCBPolicy(n_arms=arms, c=1e-9),
        "thompson": lambda: policies.BernoulliThompsonSamplingPolicy(n_arms=arms),
    }[policy]()


def pymab(policy, arms):
    rule, random = pymab_policy(policy, arms), np.random.default_rng(0)
    return lambda: rule.select_action(rng=random), lambda arm, reward: rule.update(action=arm, reward=reward)


def river(policy, arms):
    from river import bandit, proba

    rule = {
        "epsilon-greedy": bandit.EpsilonGreedy(epsilon=0.1, seed=0),
        "ucb1": bandit.UCB(delta=1, seed=0),
        "thompson": bandit.ThompsonSampling(reward_obj=proba.Beta(), seed=0),
    }.get(policy)
    names = list(range(arms))
    return rule and (lambda: rule.pull(names), rule.update)


def mabwiser(policy, arms):
    from mabwiser.mab import MAB, LearningPolicy

    rules = {
        "epsilon-greedy": LearningPolicy.EpsilonGreedy(epsilon=0.1),
        "ucb1": LearningPolicy.UCB1(),
        "thompson": LearningPolicy.ThompsonSampling(),
    }
    if policy not in rules:
        return None
    rule = MAB(list(range(arms)), rules[policy])
    rule.fit(list(range(arms)), [0] * arms)
    return rule.predict, lambda arm, reward: rule.partial_fit([arm], [reward])


def smpybandits(policy, arms):
    from SMPyBandits import Policies

    name = {"epsilon-greedy": "EpsilonGreedy", "ucb1": "UCB", "kl-ucb": "klUCB", "thompson": "Thompson"}[policy]
    rule = getattr(Policies, name)(arms)
    rule.startGame()
    return rule.choice, rule.getReward


def steps_a_second(choose, update, arms):
    """A choice and an update from Python, on rates from 0.1 to 0.9, after ten pulls an arm."""
    rows = (np.random.default_rng(0).random((1024, arms)) < np.linspace(0.1, 0.9, arms)).astype(int).tolist()

    def play(steps):
        for step in range(steps):
            arm = choose()
            update(arm, rows[step & 1023][arm])

    play(10 * arms)
    return per_second(play, 50, duration=0.1)


def peer_steps(library, policy, arms):
    """Steps a second, or None where the library lacks the policy or is not set up."""
    if library is not smpybandits:
        calls = library(policy, arms)
        return calls and steps_a_second(*calls, arms)
    if python := os.environ.get("SMPYBANDITS_PYTHON"):
        printed = subprocess.run([python, __file__, policy, str(arms)], capture_output=True, check=True).stdout
        return float(printed.split()[-1])
    return None


if __name__ == "__main__":
    print(steps_a_second(*smpybandits(sys.argv[1], int(sys.argv[2])), int(sys.argv[2])))
