"""How often the 95% intervals of `evaluate` hold the truth, on made-up logs.

    python benchmarks/evaluation_study.py [LOGS [WORD]]

LOGS is the number of logs for each line, and WORD picks the lines that contain it.
"""

import sys
from functools import cache, partial

import numpy as np
from scipy import special

import armwise as aw
from armwise.inference import Beta, Normal, p_best

LOGS = 200
FOUR = np.array([0.1, 0.1, 0.48, 0.5])


def draw(random, chances):
    """An arm for each row of chances."""
    return (random.random((*chances.shape[:-1], 1)) > chances.cumsum(-1)[..., :-1]).sum(-1)


def made(arm, reward, chances, means, **more):
    """A log, and every arm's true mean on each of its rows."""
    shape = (len(arm), np.shape(means)[-1])
    own = np.broadcast_to(chances, shape)[np.arange(len(arm)), arm]
    return {"arm": arm, "reward": reward, "probability": own, **more}, np.broadcast_to(means, shape)


def fixed_split(random, logs, means, shares, rows, spend=False):
    means, shares = np.array(means), np.array(shares)
    for _ in range(logs):
        arm = random.choice(len(means), rows, p=shares)
        amount = random.lognormal(-0.5, 1, rows) * 100 if spend else 1
        yield made(arm, (random.random(rows) < means[arm]) * amount, shares, means * (100 if spend else 1))


def thompson(random, logs, means, rows, floor=0.0, normal=False, rise=1.0):
    """With exact probabilities, renewed whenever the log has grown by a tenth."""
    means = np.array(means) * np.linspace(1, rise, rows)[:, None]
    arms, done, parts = means.shape[1], 0, []
    count, total = np.zeros((2, logs, arms))
    while done < rows:
        size = min(1 + done // 10, rows - done)
        belief = Normal(total / (count + 1), (count + 1) ** -0.5) if normal else Beta(1 + total, 1 + count - total)
        chances = floor / arms + (1 - floor) * p_best(belief)
        chances = np.repeat((chances / chances.sum(-1, keepdims=True))[:, None], size, axis=1)
        arm = draw(random, chances)
        mean = means[done + np.arange(size), arm]
        reward = random.normal(mean) if normal else (random.random(mean.shape) < mean) * 1.0
        played = arm[..., None] == np.arange(arms)
        count, total, done = count + played.sum(1), total + (played * reward[..., None]).sum(1), done + size
        parts.append((arm, reward, chances))
    for log in zip(*(np.concatenate(part, axis=1) for part in zip(*parts, strict=True)), strict=True):
        yield made(*log, means)


def merits(x):
    return x[:, None] * [1.0, -1.0, 0.0] + [0.0, 0.3, 0.5]


def by_context(random, logs, rows, sharpness):
    """The log favours the arm that suits each visitor, so that raw means mislead."""
    for _ in range(logs):
        x = random.normal(size=rows)
        means, chances = special.expit(merits(x) - 1), special.softmax(sharpness * merits(x), axis=1)
        arm = draw(random, chances)
        yield made(arm, (random.random(rows) < means[np.arange(rows), arm]) * 1.0, chances, means, x=x)


def equal(log, means):
    return aw.evaluate(log, dict.fromkeys(range(means.shape[1]), 1 / means.shape[1])), means.mean()


def as_column(log, means):
    return aw.evaluate(log | {"target": np.full(len(means), 1 / means.shape[1])}, "column:target"), means.mean()


def always(arm, log, means, **options):
    return aw.evaluate(log, f"always:{arm % means.shape[1]}", **options), means[:, arm].mean()


@cache
def simulated(policy, means, rounds):
    regret = aw.simulate(list(means), [policy], horizon=rounds, runs=20_000).to_dict()["policies"][0]["regret"]
    return max(means) - regret / rounds


def replayed(policy, log, means):
    """The truth is what the policy earns in the simulator, over as many rounds as the replay had."""
    return aw.evaluate(log, policy), simulated(policy, tuple(means[0]), round(len(means) * log["probability"].min()))


@cache
def linucb_by_round(rounds=700, runs=300):
    """What `aw.Bandit` earns in each round, among the visitors of `by_context`."""
    random, earned = np.random.default_rng(0), np.zeros(rounds)
    for run in range(runs):
        bandit, x, luck = aw.Bandit(3, "linucb", seed=run), random.normal(size=rounds), random.random(rounds)
        for at, means in enumerate(special.expit(merits(x) - 1)):
            arm = bandit.choose(x[at : at + 1])
            bandit.update(arm, float(luck[at] < means[arm]), x[at : at + 1])
            earned[at] += means[arm] / runs
    return earned


def linucb_replayed(log, means):
    result = aw.evaluate(log, "linucb", context="x")
    return result, linucb_by_round()[: result.replay["rounds"]].mean()


WORST, BEST = partial(always, 0), partial(always, -1)
USUAL = {"equal": equal, "worst arm": WORST, "best arm": BEST}
REPLAYS = {f"replay of {policy}": partial(replayed, policy) for policy in ("thompson", "greedy", "ucb1")}
SCENARIOS = {
    "Even split, 300 rows": (partial(fixed_split, means=FOUR, shares=[0.25] * 4, rows=300), {"best arm": BEST}),
    "Even split, rates of 0.2-0.5%, 5,000 rows": (
        partial(fixed_split, means=[0.002, 0.003, 0.004, 0.005], shares=[0.25] * 4, rows=5000),
        {"best arm": BEST},
    ),
    "90/10 split, revenue from 2-3% of 5,000 rows": (
        partial(fixed_split, means=[0.02, 0.03], shares=[0.9, 0.1], rows=5000, spend=True),
        {"best arm": BEST},
    ),
    "70/20/10 split, 4,000 rows": (
        partial(fixed_split, means=[0.2, 0.35, 0.5], shares=[0.7, 0.2, 0.1], rows=4000),
        REPLAYS,
    ),
    "Thompson, 4 arms, 5,000 rows": (
        partial(thompson, means=FOUR, rows=5000),
        USUAL | {"equal, as a column": as_column},
    ),
    "Thompson, 3 equal arms, 2,000 rows": (partial(thompson, means=[0.3] * 3, rows=2000), {"one arm": WORST}),
    "Thompson, 4% and 5%, 10,000 rows": (partial(thompson, means=[0.04, 0.05], rows=10_000), USUAL),
    "Thompson, normal rewards, 2,000 rows": (partial(thompson, means=[0, 0.25, 0.5], rows=2000, normal=True), USUAL),
    "Thompson, rates that double, 5,000 rows": (partial(thompson, means=[0.1, 0.12, 0.15], rows=5000, rise=2), USUAL),
    "Thompson with a 20% floor, 5,000 rows": (partial(thompson, means=FOUR, rows=5000, floor=0.2), USUAL),
    "Chosen by context, 3,000 rows": (
        partial(by_context, rows=3000, sharpness=1.5),
        {"one arm": WORST, "one arm, with `--context`": partial(always, 0, context="x")},
    ),
    "Chosen by context more evenly, 3,000 rows": (
        partial(by_context, rows=3000, sharpness=0.4),
        {"replay of linucb": linucb_replayed},
    ),
}


def holds(result, name, truth):
    low, high = result.intervals.get(name, (-np.inf, np.inf))
    return low <= truth <= high


def textbook_holds(log, result, truth):
    """IPS ± 1.96 standard errors, for a fixed target."""
    shares = {int(arm["arm"]): arm["target_share"] for arm in result.arms}
    if result.replay or None in shares.values():
        return np.nan
    terms = np.array([shares.get(arm, 0) for arm in range(max(shares) + 1)])[log["arm"]] / log["probability"]
    terms = terms * log["reward"]
    return abs(terms.mean() - truth) <= 1.96 * terms.std() / len(terms) ** 0.5


def measure(logs, target):
    """A row for each log."""
    found = []
    for log, means in logs:
        result, truth = target(log, means)
        gain = truth - means[np.arange(len(means)), log["arm"]].mean()
        covered = [holds(result, name, truth) for name in ("dr", "snips", "ips")]
        width = np.ptp(result.intervals.get("value", (0, np.inf)))
        found.append(
            [*covered, holds(result, "gain", gain), textbook_holds(log, result, truth), result.reliable, width]
        )
    return np.array(found, float)


def main(logs=LOGS, word=""):
    print(
        "| Log | Target | DR | SNIPS | IPS | Gain | Textbook IPS | Called reliable | DR when reliable | Median width |"
    )
    print("|---|---|" + "---:|" * 8)
    for seed, (name, (make, targets)) in enumerate(SCENARIOS.items()):
        chosen = {title: target for title, target in targets.items() if word in f"{name} {title}"}
        made_logs = list(make(np.random.default_rng(seed), int(logs))) if chosen else []
        for title, target in chosen.items():
            found = measure(made_logs, target)
            trusted = found[found[:, 5] == 1, 0]
            shares = [*found[:, :6].mean(axis=0), trusted.mean() if len(trusted) >= 50 else np.nan]
            cells = ["–" if np.isnan(share) else f"{share:.1%}" for share in shares]
            print(f"| {name} | {title} | {' | '.join(cells)} | {np.median(found[:, 6]):.2g} |", flush=True)
            name = ""


if __name__ == "__main__":
    main(*sys.argv[1:])
