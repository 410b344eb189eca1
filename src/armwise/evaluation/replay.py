"""Runs a policy that learns along a log, with its own compiled code.

A row teaches the policy only if it shows the arm that the policy chose, and then only with chance `rate / probability`.
So every row teaches with chance `rate`, whatever the arm and context, and the policy sees what it would have seen live.
The choices that it makes on all rows are then evaluated like any other target's (Dudík, Erhan, Langford and Li, 2012).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import float64, int32

from armwise.engine.choosing import choosing
from armwise.engine.compiling import compiled, no_choice
from armwise.engine.learning import learning
from armwise.engine.memory import Layout, Memory
from armwise.engine.views import views
from armwise.errors import InputError
from armwise.evaluation.log import Array, Log
from armwise.evaluation.seeding import generator
from armwise.kernels.compile import kernel
from armwise.kernels.compiler.records import Cells, view
from armwise.naming import mention
from armwise.parallel import DONE, STOP, run_tasks
from armwise.policies import Policy, Problem, Rule

MOST_RUNS, FEWEST_RUNS = 32, 4
ROWS_IN_ALL_RUNS, SCORES_IN_ALL_RUNS = 4_000_000, 30_000_000
CAPPED_SHARE = 0.01  # Of an arm's weight, so that one freak row does not starve the policy.
_NUMBERS, _POSITIONS = np.zeros(0), np.zeros(0, np.int32)
_TAPE = Cells(
    {"rows": 0, "width": 0, "hold": 0, "lessons": _POSITIONS, "choices": _POSITIONS}
    | {"rewards": _NUMBERS, "features": _NUMBERS, "event": _NUMBERS, "signal": _NUMBERS},
    float64,
)


@dataclass(frozen=True, eq=False)
class Replay:
    rounds: int  # The rewards that a run learnt from, on average.
    choices: np.ndarray  # `[run, row]`.


def _replayer(rule: Rule, layout: Layout) -> Any:
    choose, (count_pending, learn, settle) = choosing(rule, layout), learning(rule, layout)
    moment, state_cells, constants, entry = views(rule, layout)[1], layout.state, layout.constants, layout.event

    @kernel
    def replay_rows(state_address: int, tape_address: int) -> bool:
        state, tape = view(state_cells, state_address), view(_TAPE, tape_address)
        self, event = view(constants, state.constants), view(entry, tape.event)
        changed, held, shown = True, tape.hold, int32(0)
        for row in range(tape.rows):
            if changed:
                settle(self, state, event, row == 0)
            if changed or held == tape.hold:
                for feature in range(tape.width):
                    event[feature] = tape.features[row * tape.width + feature]
                if not choose(self, state, moment(state, state.seen, event), event):
                    return False
            # The choice to evaluate is renewed at fixed rows, since real logs repeat an arm in bursts.
            if held == tape.hold:
                held, shown = 0, int32(event.arm)
            held += 1
            tape.choices[row] = shown
            changed = int32(event.arm) == tape.lessons[row]
            if changed:
                count_pending(state, event)
                event.reward = tape.rewards[row]
                learn(self, state, moment(state, state.seen, event), event)
            if row & 255 == 0:
                tape.signal[DONE] = row / tape.rows
                if tape.signal[STOP]:
                    break
        return True

    return replay_rows


def teaching_rate(log: Log) -> float:
    """The smallest probability in the log, or as far above it as caps only a sliver of any arm's weight."""
    weights = 1 / log.probability
    allowed, low, high = CAPPED_SHARE * log.by_arm(weights), float(weights.min()), float(weights.max())
    arm, top = log.arm, high
    while high > 1.02 * low:
        cap = (low * high) ** 0.5
        if (np.bincount(arm, np.maximum(weights - cap, 0), len(allowed)) <= allowed).all():
            high = cap
        else:
            low, arm, weights = cap, arm[weights > cap], weights[weights > cap]
    return 1 / (top if top < 1.1 * high else high)


def _problem(policy: Policy, log: Log, rounds: int, features: int) -> tuple[Problem, Array]:
    """The problem as the policy would be told it, and the rewards for it to maximise."""
    if log.values is None or not log.minimize:
        rewards, values = log.reward, None if log.values is None else tuple(log.values.tolist())
    else:
        rewards, values = log.worth, None
    binary = log.binary and rewards is log.reward
    bounded = "normal" not in policy.rewards and rewards.min() >= 0 and rewards.max() <= 1
    if log.minimize:
        rewards = 1 - rewards if binary or bounded else -rewards
    noise = float(np.std(rewards - (log.by_arm(rewards) / np.maximum(log.plays, 1))[log.arm]))
    amounts = "bounded" if bounded else "normal"
    kind, noise = ("bernoulli", 1.0) if binary else (amounts, noise or 1.0)
    problem = Problem(len(log.arms), kind, rounds, noise, values=values, features=features)
    return problem, np.ascontiguousarray(rewards, float)


def replay(policy: Policy, log: Log, seed: int) -> Replay:
    if len(log.arms) < 2:
        raise InputError(
            f"The log plays only {log.arms[0]!r}, so {policy.name} has no choice to make. Use a fuller log."
        )
    features = log.features if policy.contextual else _NUMBERS.reshape(0, 0)
    if features is None:
        raise InputError(f"{policy.name} chooses by context. Name the log's columns for it with {mention('context')}.")
    rate, width = teaching_rate(log), features.shape[1]
    problem, rewards = _problem(policy, log, max(1, round(rate * len(log))), width)
    rule, teaches = policy.rule_for(problem), rate / log.probability
    cost = len(log) * (1 + len(log.arms) * width**2 / 200)
    choices = np.empty((int(np.clip(ROWS_IN_ALL_RUNS // cost, FEWEST_RUNS, MOST_RUNS)), len(log)), np.int32)
    # Without a context, one choice may stand for several rows, so that many arms cost no more than a few.
    hold = 1 if policy.contextual else min(1 + choices.size * len(log.arms) // SCORES_IN_ALL_RUNS, len(log.arms))
    replay_rows = compiled(policy, _replayer, rule, Memory(rule, problem, seed).layout)

    def play(run: int, signal: np.ndarray) -> int:
        memory = Memory(rule, problem, seed, first_run=run)
        kept = generator(seed, "lessons", run).random(len(log)) < teaches
        parts = {"rows": len(log), "width": width, "hold": hold} | {
            "lessons": np.where(kept, log.arm, -1).astype(np.int32),
            "choices": choices[run],
            "rewards": rewards,
            "features": features,
            "event": memory.layout.event.zeros(slots=width + 1),
            "signal": signal,
        }
        tape = _TAPE.pack(parts)
        if not replay_rows(memory.states.ctypes.data, tape.ctypes.data):
            raise no_choice(policy)
        return int(memory.clock("seen")[0])

    return Replay(round(np.mean(list(run_tasks(play, range(len(choices)), "Replaying")))), choices)
