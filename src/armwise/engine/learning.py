"""One reward in every lane. The simulator and `Bandit` both run this code."""

from typing import Any, NamedTuple, cast

from numba import int32

from armwise.engine.memory import Layout
from armwise.engine.views import Event, RunState, seen_from, views
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.lanes import each_lane, in_turn
from armwise.kernels.compiler.played_arms import copying
from armwise.kernels.compiler.records import in_lane, local, real, rows
from armwise.policies.contract.bookkeeping import named_by, no_refresh
from armwise.policies.contract.rule import Function, Rule
from armwise.policies.contract.views import Arm, Constants, Now

FORGOTTEN = 1e-100  # A weight below this counts as none, before its sums can underflow apart.
BRACKET_SPAN = 32  # A bracket lasts this fraction of the rounds so far, or of those left.


class Learning(NamedTuple):
    count_pending: Function  # (state, event): after a choice.
    learn: Function  # (self, state, now, event): takes in the event's reward.
    settle: Function  # (self, state, context, refresh_all): follows each `learn`, or any other change to the sums.


def _adding(rule: Rule) -> Function:
    keeps_spread, counts_levels, removes = "spread" in rule.fields, rule.counts_levels, rule.window > 0

    @scalar
    def add(state: RunState, arm: Arm, reward: float, weight: float) -> None:
        """A weight of -1 takes the reward out again."""
        before = arm.pulls
        arm.pulls = before + weight
        if keeps_spread:
            gap = reward - arm.total / before
            spread = arm.spread + weight * gap * gap * before / arm.pulls
            arm.spread = select((before > 0.0) & (arm.pulls > 0.0) & (spread > 0.0), spread, real(arm, 0.0))
        arm.total += weight * reward
        if removes:
            arm.total = select(arm.pulls == 0.0, 0.0, arm.total)
        if counts_levels:
            for level in range(state.slots):
                arm[level] += weight * (reward == real(arm, state.levels[level]))

    return add


def _forgetting(rule: Rule, layout: Layout) -> Function:
    """Makes room for the event's reward."""
    add, refresh, lanes, entry = _adding(rule), rule.refresh or no_refresh, layout.lanes, layout.event
    keeps_spread, counts_levels = "spread" in rule.fields, rule.counts_levels
    arms_of, _ = views(rule, layout)

    @scalar
    def discount(self: Constants, state: RunState, event: Event) -> None:
        arms = arms_of(state)
        for position in in_turn(len(arms)):
            for lane in each_lane(lanes):
                arm = in_lane(arms[position], lane)
                kept = select(arm.pulls < FORGOTTEN, 0.0, state.discount)
                arm.pulls, arm.total = arm.pulls * kept, arm.total * kept
                if keeps_spread:
                    arm.spread *= kept
                if counts_levels:
                    for level in range(state.slots):
                        arm[level] *= kept
                refresh(self, arm)

    @scalar
    def slide(self: Constants, state: RunState, event: Event) -> None:
        oldest = rows(entry, state.recent, state.window, 0)[state.seen % state.window]
        for lane in range(lanes):
            old, new = in_lane(oldest, lane), in_lane(event, lane)
            if state.seen >= state.window and old.arm >= 0.0:  # A removed arm's rewards have left with it.
                arm = in_lane(arms_of(state)[int32(old.arm)], lane)
                add(state, arm, old.reward, -1.0)
                refresh(self, arm)
            old.arm, old.reward = new.arm, new.reward

    return slide if rule.window else discount


def _bracketing(rule: Rule, layout: Layout) -> Function:
    """Renews the brackets of the arms just played, and moves all of them on when their span has run out."""
    score, lanes, record, narrows = rule.score, layout.lanes, layout.arm, not rule.smooth
    assert score
    arms_of, moment = views(rule, layout)
    take, held, give = copying(record, layout.has_slots, named_by(rule, score) | {"value"}, ("early", "late"))

    @scalar
    def bracket(self: Constants, state: RunState, event: Event, renew_all: bool) -> None:
        arms, played = arms_of(state), local(record)
        left = max(state.horizon - state.seen, 0) if narrows and state.horizon else state.seen
        next_end = state.seen + min(state.seen, left) // BRACKET_SPAN
        renew_all |= next_end == state.seen > state.bracket_end  # A span of one round needs nothing from the last.
        if renew_all:
            state.bracket_start, state.bracket_end = state.seen, next_end
        else:
            take(arms, event, played)
        # Each step shifts in a new late score. One loop serves all three, so that the score is compiled once.
        for step in in_turn(2 if state.seen <= state.bracket_end else 3):
            if step == 0 and (state.seen > state.bracket_end or state.bracket_start == state.bracket_end):
                continue  # That score would be replaced at once.
            if step == 2:
                renew_all, state.bracket_start, state.bracket_end = True, state.bracket_end, next_end
            then = moment(state, state.bracket_end if step else state.bracket_start, event)
            for each in in_turn(len(arms) if renew_all else 1):
                group = arms[each] if renew_all else played
                for lane in each_lane(lanes):
                    position = select(renew_all, each, int32(in_lane(event, lane).arm))
                    arm = held(group, arms, position, lane)
                    late = score(self, arm, seen_from(then, lane, position)) * arm.value
                    arm.early, arm.late = select(state.bracket_start == state.bracket_end, late, arm.late), late
            if step == 1 and not renew_all:
                give(arms, event, played)

    return bracket


def _resetting(rule: Rule) -> Function:
    firsts, offset = tuple(map(float, rule.tallies.values())), -len(rule.tallies)

    @scalar
    def reset(shared: Any) -> None:
        # The tallies are the last named fields, so they lie just before the first slot.
        for place in range(len(firsts)):
            shared[offset + place] = firsts[place]

    return reset


def learning(rule: Rule, layout: Layout) -> Learning:
    own_learning, survey, review = hooks = cast(
        tuple[Function, Function, Function], (rule.learn, rule.survey, rule.review)
    )
    recap, resurvey = later_hooks = cast(tuple[Function, Function], (rule.recap, rule.resurvey))
    learns, surveys, reviews, recaps, resurveys = map(bool, (*hooks, *later_hooks))
    refresh, lanes, has_tallies = rule.refresh or no_refresh, layout.lanes, bool(rule.tallies)
    forgets, keeps_pending, brackets = rule.forgets, "pending" in rule.fields, layout.brackets
    add, forget, reset = _adding(rule), _forgetting(rule, layout), _resetting(rule)
    bracket: Any = _bracketing(rule, layout) if brackets else None
    (arms_of, moment), record = views(rule, layout), layout.arm
    touched = named_by(rule, refresh, rule.learn) | {"pulls", "total", "spread", "plays", "pending"}
    take, held, give = copying(record, layout.has_slots, touched - set(() if learns else rule.derived or ()), touched)

    @scalar
    def count_pending(state: RunState, event: Event) -> None:
        state.pending += 1
        if keeps_pending:
            for lane in range(lanes):
                in_lane(arms_of(state)[int32(in_lane(event, lane).arm)], lane).pending += 1.0

    @scalar
    def learn(self: Constants, state: RunState, now: Now, event: Event) -> None:
        arms, played = arms_of(state), local(record)
        if forgets:
            forget(self, state, event)
        take(arms, event, played)
        for lane in each_lane(lanes):
            position, reward = int32(in_lane(event, lane).arm), in_lane(event, lane).reward
            arm = held(played, arms, position, lane)
            add(state, arm, reward, real(arm, 1.0))
            if forgets:
                arm.plays += 1.0
            if keeps_pending:
                arm.pending = max(arm.pending - 1.0, 0.0)
            if has_tallies:
                reset(in_lane(now.shared, lane))
            if learns:
                own_learning(self, arm, reward, seen_from(now, lane, position))
            refresh(self, arm)
        give(arms, event, played)
        state.seen, state.pending = state.seen + 1, max(state.pending - 1, 0)

    @scalar
    def settle(self: Constants, state: RunState, event: Event, all_changed: bool) -> None:
        arms, now = arms_of(state), moment(state, state.seen, event)
        if all_changed:
            if has_tallies:
                for lane in each_lane(lanes):
                    reset(in_lane(now.shared, lane))
            for position in in_turn(len(arms)):
                for lane in each_lane(lanes):
                    refresh(self, in_lane(arms[position], lane))
        if surveys:
            for position in in_turn(len(arms)):
                for lane in each_lane(lanes):
                    survey(self, in_lane(arms[position], lane), seen_from(now, lane, position))
        if recaps:
            for lane in each_lane(lanes):
                recap(self, seen_from(now, lane, 0))
        if resurveys:
            for position in in_turn(len(arms)):
                for lane in each_lane(lanes):
                    resurvey(self, in_lane(arms[position], lane), seen_from(now, lane, position))
        if reviews:
            for lane in range(lanes):
                review(self, in_lane(arms, lane), seen_from(now, lane, 0))
        if brackets:
            bracket(self, state, event, all_changed)

    return Learning(count_pending, learn, settle)
