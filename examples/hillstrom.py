"""Learns whom to e-mail on one half of Hillstrom's test, and evaluates that policy on the other half.

    python examples/hillstrom.py FILE [visit|conversion|spend]

FILE is Kevin Hillstrom's MineThatData e-mail test of 2008, which does not come with armwise. Each of its 64,000
customers was sent an e-mail on men's goods, one on women's goods or none, with chance 1/3 each.
"""

import sys

import polars as pl

import armwise as aw

KNOWN_BEFOREHAND = ["recency", "history", "mens", "womens", "zip_code", "newbie", "channel"]


def main(path, reward="visit"):
    customers = pl.read_csv(path, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=0)
    learning, held_out = customers[::2], customers[1::2]
    features = [column for column in KNOWN_BEFOREHAND if column in customers.columns]
    columns = {"arm": "segment", "reward": reward, "context": features}

    # With alpha=0, LinUCB no longer explores: each customer gets the arm with the best predicted reward.
    learnt = aw.Bandit.from_history(learning, "linucb:alpha=0", **columns)
    result = aw.evaluate(held_out, learnt, probability=1 / 3, **columns)
    print(result.summary(), end="\n\n")

    print(f"Against the same e-mail for everyone, in {reward} a customer:")
    others = [aw.evaluate(held_out, {arm: 1}, probability=1 / 3, **columns) for arm in learnt.arms]
    for each in sorted([result, *others], key=lambda each: -each.value):
        print(f"  {each.policy:<24} {each.value:.4f}  ({each.low:.4f} to {each.high:.4f})")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
