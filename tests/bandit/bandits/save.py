"""Made `pickles-1.zip`, when run with release 0.1.0: a pickled bandit for each policy, and what each then chose."""

import json
import math
import pickle
import zipfile
from pathlib import Path
from typing import ClassVar

import cloudpickle
import numpy as np

import armwise as aw

BUILT_IN = (
    "auto bayes-ucb epsilon-decreasing epsilon-greedy equal exp3 explore-then-commit gittins greedy ids imed kl-ucb "
    "linear-thompson linucb moss narendra-shapiro optimal softmax thompson top-two ucb-tuned ucb1 ucb1:window=9"
)


class Hopeful(aw.Forgetful):
    bonus: float = aw.parameter(0.5, "The weight of hope.", 0, 1)
    fields: ClassVar = {"mean": 1.0}

    def learn(self, arm, reward, now):
        arm.mean += 0.1 * (reward - arm.mean)

    def score(self, arm, now):
        return arm.mean + self.bonus * aw.random.beta(now.random, 1, 1 + math.sqrt(arm.pulls))


class Doubtful(aw.UCB1):
    def score(self, arm, now):
        return arm.mean + 1 / (1 + arm.pulls)


class Tabled(aw.Policy):
    def score(self, arm, now):
        return arm[0] + arm.total - 0.5 * arm.pulls

    def rule(self, problem):
        return aw.Rule(score=Tabled.score, slots=np.ones(1), steady=True)


def play(bandit, turns):
    chosen = []
    for turn in turns:
        context = [turn % 5, turn % 3] if bandit.policy.contextual else None
        chosen.append(arm := bandit.choose(context))
        bandit.update(arm, turn * 7 % 10 < 4 + 2 * arm, context)
    return chosen


if __name__ == "__main__":
    cases = [(policy, "bernoulli") for policy in (*BUILT_IN.split(), Hopeful(bonus=0.3), Doubtful(), Tabled())]
    with zipfile.ZipFile(Path(__file__).with_name("pickles-1.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for policy, rewards in (*cases, ("auto", "poisson"), ("auto", "normal"), ("thompson", "normal")):
            bandit, name = aw.Bandit(2, policy, 0, rewards=rewards, horizon=60), f"{policy} {rewards}"
            play(bandit, range(20))
            archive.writestr(f"{name}.pickle", (pickle if isinstance(policy, str) else cloudpickle).dumps(bandit))
            archive.writestr(f"{name}.json", json.dumps([[*bandit.statistics().values()], play(bandit, range(20, 50))]))
