"""A small part of the study in benchmarks/evaluation_study.py."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from studies import mostly_studies

import armwise as aw

study = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/evaluation_study.py"))


@pytest.mark.parametrize(
    ("scenario", "target"),
    mostly_studies(
        [
            ("Thompson, 4 arms, 5,000 rows", "equal"),
            ("Thompson, rates that double, 5,000 rows", "worst arm"),
            ("Thompson, 4% and 5%, 10,000 rows", "equal"),
            ("90/10 split, revenue from 2-3% of 5,000 rows", "best arm"),
        ],
        lambda scenario, target: "4 arms" in scenario,
    ),
)
def test_intervals_hold_where_the_textbook_interval_fails(scenario, target):
    make, targets = study["SCENARIOS"][scenario]
    *ours, textbook = study["measure"](make(np.random.default_rng(1), 200), targets[target])[:, :5].mean(axis=0)
    assert min(ours) >= 0.93 > textbook


def test_a_target_that_is_slightly_worse_than_the_logs_policy_is_not_called_better(split):
    """The log's luck in drawing its arms is then larger than the true gain, which is -0.002 * 0.1."""
    found = [aw.evaluate(split([0.2, 0.3], [0.5, 0.5], 4000, seed), "a=0.502,b=0.498") for seed in range(100)]
    assert sum(result.verdict == "better" for result in found) <= 5
    assert sum(low <= -0.0002 <= high for low, high in (result.intervals["gain"] for result in found)) >= 90
