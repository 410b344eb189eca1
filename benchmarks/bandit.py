"""One choice and one update from Python, beside pymab, river, MABWiser and SMPyBandits; and the batch forms."""

from statistics import geometric_mean

import numpy as np
import peers
from measuring import figure, seconds, table
from scalar_loops import LOOPS

import armwise as aw

PEERS = {"pymab": peers.pymab, "river": peers.river, "MABWiser": peers.mabwiser, "SMPyBandits": peers.smpybandits}


def single_calls(ratios):
    for policy in LOOPS:
        for arms in (8, 30, 100):
            bandit = aw.Bandit(arms, policy, seed=0)
            ours = peers.steps_a_second(bandit.choose, bandit.update, arms)
            theirs = [peers.peer_steps(library, policy, arms) for library in PEERS.values()]
            ratios.append(ours / max(filter(None, theirs)))
            yield policy, arms, *(1e6 / speed if speed else "" for speed in (ours, *theirs)), f"{figure(ratios[-1])}x"


def batches(count=10**6):
    for policy in (*LOOPS, "auto"):
        bandit = aw.Bandit(10, policy, seed=0)
        arms = bandit.choose_many(count)
        rewards = np.random.default_rng(0).random(count) < 0.05
        learning = seconds(lambda b=bandit, a=arms, r=rewards: b.update_many(a, r), 2)
        yield policy, seconds(lambda b=bandit: b.choose_many(count), 2), learning


def main():
    ratios = []
    headings = ["Policy", "Arms", "armwise", *PEERS, "Ahead of the fastest"]
    table("Microseconds for a choice and an update:", headings, single_calls(ratios))
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}x; least {min(ratios):.1f}x.")
    table("Seconds for a million in one call, on 10 arms:", ["Policy", "`choose_many`", "`update_many`"], batches())


if __name__ == "__main__":
    main()
