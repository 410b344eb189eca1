"""The engine that plays every round, with many runs side by side in vector lanes."""

import math
from typing import Any, NamedTuple, cast

from numba import int32

from armwise.engine.learning import learning
from armwise.engine.memory import Layout
from armwise.engine.standings import ALL_ARMS, standings
from armwise.engine.views import Event, views
from armwise.kernels.compile import kernel, scalar
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.compiler.played_arms import copying
from armwise.kernels.compiler.records import Cells, Record, frozen, in_lane, local, real, rows, view
from armwise.parallel import DONE, STOP
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Constants
from armwise.simulation.source import Scene, World

WorldState = Any
FINISHED, STOPPED, NO_CHOICE = range(3)
TOTALS = ("regret", "best_plays", "earned")


class WorldLayout(NamedTuple):
    """The types of a world's memory."""

    truth: Record
    totals: Record  # A run's `TOTALS` so far, and the `squares` of regret where they are kept.
    constants: Cells
    world_state: Cells  # Where everything is.
    has_slots: bool
    slack: float  # A worth this near to the best, as a share of it, is a tie. Zero costs nothing.


def _setting(world: World, layout: Layout) -> Function:
    """Moves the world to the round, and finds the best worth on offer."""
    observe, move = hooks = cast(tuple[Function, Function], (world.observe, world.move))
    observes, moves = map(bool, hooks)
    lanes = layout.lanes

    @scalar
    def set_scene(own: Constants, arms: Any, truths: Any, random: Any, context: Any, now: int, best: Any) -> None:
        for lane in each_lane(lanes):
            in_lane(best, lane).x = -math.inf
            if observes:
                observe(own, Scene(now, 0, in_lane(random, lane), in_lane(context, lane)))
        for position in in_turn(len(arms)):
            for lane in each_lane(lanes):
                truth, top = in_lane(truths[position], lane), in_lane(best, lane)
                if moves:
                    move(own, truth, Scene(now, position, in_lane(random, lane), in_lane(context, lane)))
                worth = truth.mean * in_lane(arms[position], lane).value
                top.x = select(worth > top.x, worth, top.x)

    return set_scene


def tracing(layout: Layout) -> Function:
    """Adds a block's totals to those kept at a mark, which blocks may share, and keeps the sums of its first run."""
    lanes = layout.lanes

    @scalar
    def keep(world_state: WorldState, arms: Any, totals: Any, kept: Any, mark: int) -> None:
        for lane in each_lane(lanes):
            source, target = in_lane(totals, lane), in_lane(kept[mark], lane)
            target.regret, target.squares = target.regret + source.regret, target.squares + source.regret**2
            target.best_plays, target.earned = target.best_plays + source.best_plays, source.earned
        for position in range(world_state.traced):
            place = 2 * (mark * world_state.traced + position)
            world_state.trace[place], world_state.trace[place + 1] = arms[position].pulls, arms[position].total

    return keep


def round_by_round(rule: Rule, layout: Layout, world: World, world_layout: WorldLayout) -> Any:
    (choose, note), (count_pending, learn, settle) = standings(rule, layout), learning(rule, layout)
    arms_of, moment = views(rule, layout)
    set_scene, keep, draw = _setting(world, layout), tracing(layout), world.draw
    changes = bool(world.move or world.observe)
    lanes, row, entry, stream = layout.lanes, layout.row, layout.event, layout.stream
    state_cells, policy_cells = layout.state, layout.constants
    truth_record, totals_record, world_cells, world_state_cells, has_slots, slack = world_layout
    take, held, _ = copying(truth_record, has_slots)
    recent_record = Record(TOTALS, row.item, lanes)  # The last few rounds' totals, in the precision of the run.

    @scalar
    def play(
        own: Constants, arms: Any, truths: Any, random: Any, now: int, event: Event, best: Any, totals: Any
    ) -> None:
        played = local(truth_record)
        take(truths, event, played)
        for lane in each_lane(lanes):
            position, total, top = int32(in_lane(event, lane).arm), in_lane(totals, lane), in_lane(best, lane).x
            truth, value = held(played, truths, position, lane), in_lane(arms[position], lane).value
            reward = draw(own, truth, Scene(now, position, in_lane(random, lane), in_lane(event, lane)))
            in_lane(event, lane).reward = reward
            gap = top - truth.mean * value
            if slack:
                gap = select(gap <= real(gap, slack) * abs(top), 0.0, gap)
            total.regret += gap
            total.best_plays += real(total, gap == 0.0)
            total.earned += real(total, reward * value)

    @scalar
    def carry(recent: Any, totals: Any) -> None:
        for lane in each_lane(lanes):
            part, total = in_lane(recent, lane), in_lane(totals, lane)
            total.regret, total.earned = total.regret + part.regret, total.earned + part.earned
            total.best_plays += part.best_plays
            part.regret, part.best_plays, part.earned = 0.0, 0.0, 0.0

    @kernel
    def play_rounds(state_address: int, world_state_address: int) -> int:
        state = frozen(view(state_cells, state_address))
        world_state = frozen(view(world_state_cells, world_state_address))
        self, own = frozen(view(policy_cells, state.constants)), frozen(view(world_cells, world_state.constants))
        arms, random = arms_of(state), view(stream, world_state.stream)
        truths = rows(truth_record, world_state.truths, state.count, world_state.slots if has_slots else 0)
        queue = rows(entry, world_state.queue, world_state.queue_length, world_state.queue_slots)
        kept, best, totals = rows(totals_record, world_state.kept, 0, 0), local(row), local(totals_record)
        recent = local(recent_record)
        for lane in each_lane(lanes):
            total, part = in_lane(totals, lane), in_lane(recent, lane)
            total.regret = total.best_plays = total.earned = part.regret = part.best_plays = part.earned = 0.0

        played = mark = newest = oldest = due = 0
        next_delivery, first = world_state.batch, True
        # One loop with one call of each step, since every call is compiled anew.
        while True:
            if first or state.seen < due:
                if not first:
                    learn(self, state, moment(state, state.seen, queue[oldest]), queue[oldest])
                settle(self, state, queue[oldest], first)
                note(self, state, queue[oldest], ALL_ARMS if first else int(queue[oldest].arm))
                if not first:
                    oldest = oldest + 1 if oldest + 1 < len(queue) else 0
                first = False
                continue
            if played & 15 == 0 or played == world_state.marks[mark]:
                carry(recent, totals)
            if played == world_state.marks[mark]:
                keep(world_state, arms, totals, kept, mark)
                mark += 1
                if played == state.horizon:
                    return FINISHED
            if played & 255 == 0 or len(arms) > 256:
                world_state.signal[DONE] = world_state.done_before + world_state.done_each * played
                if world_state.signal[STOP]:
                    return STOPPED
            event = queue[newest]
            if changes or played == 0:
                set_scene(own, arms, truths, random, event, played, best)
            if not choose(self, state, moment(state, state.seen, event), event):
                return NO_CHOICE
            count_pending(state, event)
            play(own, arms, truths, random, played, event, best, recent)
            played, newest = played + 1, newest + 1 if newest + 1 < len(queue) else 0
            if played == next_delivery:
                due, next_delivery = played - world_state.delay, next_delivery + world_state.batch
            if played == state.horizon:
                due = played

    return play_rounds
