"""`aw.simulate` beside tuned scalar loops and pymab, on usual and awkward shapes, and through the command line."""

import tempfile
from statistics import geometric_mean

import numpy as np
import peers
import pymab
from measuring import figure, per_second, process, seconds, table
from scalar_loops import LOOPS, runner

import armwise as aw

HORIZON = 10_000
# Each is the arms, the horizon and the runs.
AWKWARD = {
    "One run of 10⁷ rounds": (np.linspace(0.1, 0.9, 10), 10**7, 1),
    "One run of 10⁶ rounds, nearly equal arms": (np.linspace(0.5, 0.501, 10), 10**6, 1),
    "A million runs of 30 rounds": (np.linspace(0.1, 0.9, 5), 30, 10**6),
    "10,000 arms": (np.linspace(0.1, 0.9, 10_000), 15_000, 64),
    "Rates near 0.1%": (np.linspace(0.0005, 0.0015, 5), 200_000, 128),
    "Nearly equal arms": (np.linspace(0.5, 0.501, 10), 10_000, 1024),
}


def ours(policy, rates, horizon):
    def work(runs):
        found = aw.simulate(rates, [policy], horizon, runs, threads=1)[0]
        return found.regret, found.regret_curve, found.regret_curve_se

    return work


def with_pymab(policy, rates, horizon):
    world = pymab.BanditEnvironment(rates, pymab.BernoulliReward())
    rules = {policy: peers.pymab_policy(policy, len(rates))}
    return lambda runs: pymab.Experiment(
        environment=world, policies=rules, config=pymab.ExperimentConfig(horizon, runs, 0)
    ).run()


def usual(ratios):
    for policy in LOOPS:
        for arms in (2, 10, 30, 100):
            job = (policy, np.linspace(0.1, 0.9, arms), HORIZON)
            speeds = [per_second(ours(*job), 64), per_second(runner(*job)), per_second(with_pymab(*job), repeat=1)]
            ratios.append(speeds[0] / speeds[1])
            yield policy, arms, *(speed * HORIZON / 1e6 for speed in speeds), f"{ratios[-1]:.1f}x"


def awkward():
    for name, (rates, horizon, runs) in AWKWARD.items():
        cells = []
        for policy in LOOPS:
            # Thompson's loop would take a minute for one run on 10,000 arms; its cost is the same in every round.
            rounds = 200 if policy == "thompson" and len(rates) > 1000 else horizon
            ours(policy, rates, min(rounds, 2**16))(min(runs, 64))
            speed = runs / seconds(lambda p=policy, r=rates, h=rounds, n=runs: ours(p, r, h)(n))
            ratio = speed / per_second(runner(policy, rates, rounds), repeat=1)
            cells.append(f"{figure(speed * rounds / 1e6)} ({figure(ratio)}x)")
        yield name, *cells


def long_runs():
    for policy in (*LOOPS, "greedy"):
        work = [ours(policy, np.linspace(0.1, 0.9, 10), 10**power) for power in (6, 9)]
        yield policy, *(1e3 / per_second(each, 4, repeat=1) for each in work)


def commands():
    small = ["-m", "armwise", "simulate", "--arms", "0.1,0.1,0.48,0.5"]
    with tempfile.TemporaryDirectory() as cache:
        yield "The first `armwise simulate` after installing", *process(*small, ARMWISE_CACHE=cache)
        yield "The same again", *process(*small, ARMWISE_CACHE=cache)
        yield "With `--report`", *process(*small, "--report", f"{cache}/report.html", ARMWISE_CACHE=cache)
        huge = ["--policy", "ucb1", "--runs", "1e5", "--horizon", "1e5", "--method", "rounds"]
        yield "100,000 runs of 100,000 rounds of `ucb1`", *process(*small, *huge, ARMWISE_CACHE=cache)
    yield "`armwise --help`", *process("-m", "armwise", "--help")


def main():
    ratios = []
    headings = ["Policy", "Arms", "armwise", "Scalar loop", "pymab", "Ahead of the loop"]
    table("Million decisions a second on one thread:", headings, usual(ratios))
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}x; least {min(ratios):.1f}x.")
    one, two = (
        seconds(lambda n=n: aw.simulate("random:10", ["thompson"], HORIZON, 4096, threads=n), 3) for n in (1, 2)
    )
    print(f"Two threads give {one / two:.2f}x.")
    table("Million decisions a second, and the ratio to the scalar loop:", ["Shape", *LOOPS], awkward())
    table("Milliseconds for one run on 10 arms:", ["Policy", "10⁶ rounds", "10⁹ rounds"], long_runs())
    table("From the command line, on all cores:", ["Command", "Seconds", "Peak MB"], commands())


if __name__ == "__main__":
    main()
