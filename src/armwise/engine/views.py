"""Compiled views of a rule's memory: its arms, and the `Now` that its functions receive."""

import math
from collections.abc import Callable
from typing import Any

from armwise.engine.memory import Layout
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.records import in_lane, real, rows, view
from armwise.kernels.maths import log_positive
from armwise.policies.contract.rule import Rule
from armwise.policies.contract.views import Now

RunState = Any  # The clock of a block of runs, and the addresses of its arms, streams and constants.
Event = Any  # A choice, its reward and its context.


@scalar
def seen_from(now: Now, lane: int, position: int) -> Now:
    random, shared, context = in_lane(now.random, lane), in_lane(now.shared, lane), in_lane(now.context, lane)
    return Now(now.round, now.log_round, now.remaining, now.pending, now.arms, position, random, shared, context)


def views(rule: Rule, layout: Layout) -> tuple[Callable[..., Any], Callable[..., Now]]:
    """`arms_of(state)` and `moment(state, seen, event)`, both for the first lane."""
    arm, shared, stream, padding = layout.arm, layout.shared, layout.stream, layout.padding
    has_slots, discounts, windowed = layout.has_slots, rule.discount < 1, rule.window > 0

    @scalar
    def arms_of(state: RunState) -> Any:
        return rows(arm, state.arms, state.count, state.slots if has_slots else padding)

    @scalar
    def moment(state: RunState, seen: int, event: Event) -> Now:
        remembered = float(min(seen, state.window) if windowed else seen)
        if discounts:
            remembered = (1 - state.discount**remembered) / (1 - state.discount)
        remaining = max(state.horizon - seen, 1) if state.horizon else math.inf
        random = view(stream, state.stream)
        return Now(
            real(random, remembered + 1),
            log_positive(real(random, remembered + 1)),
            real(random, remaining),
            real(random, state.pending),
            real(random, state.count),
            0,
            random,
            view(shared, state.shared),
            event,
        )

    return arms_of, moment
