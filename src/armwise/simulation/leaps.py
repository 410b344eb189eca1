"""The engine that plays many rounds in one step whenever no reward among them could change a choice.

It runs the policy's own functions, one run at a time, and its results have the same distribution as round by round.
"""

from typing import Any

from numba import float64

from armwise.engine.memory import Layout
from armwise.engine.standings import ALL_ARMS, keeps_standings, standings
from armwise.engine.views import RunState, views
from armwise.kernels.compile import kernel, scalar
from armwise.kernels.compiler.records import Record, frozen, local, rows, view
from armwise.kernels.counts import binomial
from armwise.parallel import DONE, STOP
from armwise.policies.contract.bookkeeping import no_refresh
from armwise.policies.contract.rule import Rule
from armwise.policies.contract.views import Constants, Now
from armwise.simulation.rounds import FINISHED, NO_CHOICE, STOPPED, WorldLayout, tracing
from armwise.simulation.score_leaps import Run, exploring_leap, index_leap
from armwise.simulation.source import World
from armwise.simulation.thinning import thinned_leap

# `size` is the next wide leap's length and `guess` the next narrow one's, which is `daring` times the leader's margin.
LEAP_PLAN = Record(("leader", "size", "guess", "daring", "explored", "best_worth"), float64, 1)
LONGEST_REST = 64  # Steps between attempts, while wide leaps keep failing.


def can_leap(rule: Rule) -> bool:
    return (rule.leaps and keeps_standings(rule)) or (rule.beta_posterior and not rule.forgets)


@scalar
def _no_leap(self: Constants, state: RunState, run: Run, now: Now, room: float) -> bool:
    return False


def in_leaps(rule: Rule, layout: Layout, world: World, world_layout: WorldLayout) -> Any:
    (choose, note), keep, (arms_of, moment) = standings(rule, layout), tracing(layout), views(rule, layout)
    refresh, entry, stream = rule.refresh or no_refresh, layout.event, layout.stream
    state_cells, policy_cells = layout.state, layout.constants
    truth_record, totals_record, _, world_state_cells, _, slack = world_layout

    @scalar
    def pull(self: Constants, state: RunState, run: Run, position: int, count: float) -> float:
        arm, mean = arms_of(state)[position], run.truths[position].mean
        successes = binomial(run.random, count, mean)
        arm.pulls, arm.total, state.seen = arm.pulls + count, arm.total + successes, state.seen + int(count)
        refresh(self, arm)
        gap = run.plan.best_worth - mean * arm.value
        ties = gap <= slack * run.plan.best_worth
        run.totals.regret += 0.0 if ties else count * gap
        run.totals.best_plays += count * ties
        run.totals.earned += successes * arm.value
        return successes

    # A wide leap visits every arm, and a narrow one only the leader and the standings.
    if rule.beta_posterior:
        wide, narrow = thinned_leap(rule, layout, pull), _no_leap
    else:
        wide = exploring_leap(rule, layout, pull) if rule.exploration else _no_leap
        narrow = index_leap(rule, layout, pull, note)

    @kernel
    def play_leaps(state_address: int, world_state_address: int) -> int:
        state = frozen(view(state_cells, state_address))
        world_state = frozen(view(world_state_cells, world_state_address))
        self, arms = frozen(view(policy_cells, state.constants)), arms_of(state)
        plan, totals = local(LEAP_PLAN), local(totals_record)
        truths, event = rows(truth_record, world_state.truths, state.count, 0), view(entry, world_state.queue)
        run = Run(truths, view(stream, world_state.stream), event, plan, totals)
        totals.regret = totals.best_plays = totals.earned = plan.leader = plan.explored = plan.best_worth = 0.0
        plan.size = plan.guess = plan.daring = 1.0
        for position in range(len(arms)):
            refresh(self, arms[position])
            plan.best_worth = max(plan.best_worth, truths[position].mean * arms[position].value)
        note(self, state, event, ALL_ARMS)

        mark, now = 0, moment(state, 0, event)
        resting, rest = 0, 0  # The steps until the next wide leap is tried, and the length of the last such wait.
        stale = False  # A wide leap has changed arms without telling the standings.
        for step in range(world_state.most_steps):
            if step & 63 == 0 or len(arms) > 256:
                world_state.signal[DONE] = world_state.done_before + world_state.done_each * state.seen
                # An exploring round within a narrow leap costs about as much as a step.
                if world_state.signal[STOP] or step + plan.explored > world_state.most_steps:
                    break
            room = float(world_state.marks[mark] - state.seen)
            if not resting:
                leapt = wide(self, state, run, now, room)
                resting = rest = 0 if leapt else min(2 * rest + 1, LONGEST_REST) + len(arms) // 16 * 16
                stale |= leapt
            if resting:
                if stale:
                    note(self, state, event, ALL_ARMS)
                resting, stale = resting - 1, False
                if not narrow(self, state, run, now, room):
                    now = moment(state, state.seen, event)
                    if not choose(self, state, now, event):
                        return NO_CHOICE
                    pull(self, state, run, int(event.arm), 1.0)
                    note(self, state, event, int(event.arm))
                    plan.leader = event.arm
            if state.seen == world_state.marks[mark]:
                keep(world_state, arms, totals, rows(totals_record, world_state.kept, 0, 0), mark)
                mark += 1
                if state.seen == state.horizon:
                    return FINISHED
        return STOPPED

    return play_leaps
