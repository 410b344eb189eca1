"""Whether to ship an arm, keep the control or go on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from armwise.choices import Recommendation
from armwise.inference import calendar
from armwise.inference.guardrails import Guardrail
from armwise.inference.horizon import PlannedPairs
from armwise.inference.posteriors import Array
from armwise.inference.verdict import EQUIVALENT, Judgement, margin_of
from armwise.inference.versus import Versus

DECISIONS: tuple[Recommendation, ...] = get_args(Recommendation)
CONTINUE, SHIP, KEEP, UNTRUSTWORTHY = range(4)
CERTAIN = 1e6  # A squared z score that no noise between days undoes.


@dataclass(frozen=True)
class Decision:
    """A `Decision` says what to do, and what each arm has been shown to be.

    Masks are [..., arm], and false for the control.
    """

    choice: Array
    """A position in `DECISIONS`."""
    ship: Array
    """An arm's position, or -1."""
    beats: Array
    """Shown to be better than the control on the primary metric."""
    worse: Array
    small: Array
    """Shown to gain less than the effect that is worth shipping."""
    hopeless: Array
    """The effect is out of reach within the planned size."""
    breached: Array
    """Shown to breach some guardrail, now or earlier."""
    breaches: Array
    holds: Array
    """These two are [guardrail, ..., arm]."""
    open: Array
    """Running, and not ruled out."""
    held_back: Array
    """Better than the control, with no breach, but with a guardrail that is not yet shown to hold."""
    waiting: Array
    """For each arm, a position in `WAITS`: the rule of the calendar that holds back a finding on it."""
    ahead: Array
    """Better than the control by the bound alone, whatever the calendar says."""
    seconds_left: Array
    ended: Array
    """The planned size is reached, and the test has lasted long enough."""

    @property
    def name(self) -> Recommendation:
        """Gives the decision on a single experiment, as a word."""
        return DECISIONS[int(self.choice)]


def worthwhile(versus: Versus) -> Array:
    """The least gain that is worth shipping: the effect or, without one, the margin."""
    evidence = versus.evidence
    if evidence.settings.effect is not None:
        return versus.gain_at(versus.sign * evidence.settings.effect)
    return margin_of(
        evidence, versus.pairs.level, np.maximum(evidence.values, evidence.values[evidence.settings.control or 0])
    )


def decide(
    found: Judgement,
    versus: Versus,
    guardrails: Sequence[Guardrail],
    breached: Array,
    spared: Array,
    given_up: Array,
    shipped: Array,
) -> Decision:
    """Decides from the primary metric's judgement among the arms that have not `breached`, and from the guardrails."""
    evidence, pairs, gain = found.evidence, versus.pairs, versus.gain
    settings, control = evidence.settings, evidence.settings.control or 0
    rival = np.arange(evidence.arms) != control
    running, control_runs = found.available & rival & ~breached, found.available[..., control]

    effect = worthwhile(versus)
    # A difference is held to the very test that the verdict uses, so that the two cannot disagree.
    ahead, worse = (
        pairs.exceeds(pairs.z2(np.maximum(side, 0)), evidence.alpha).all(-2) & running for side in (gain, -gain)
    )
    small = (versus.shown(effect - gain) | worse) & running & ~ahead
    hopeless = np.zeros(small.shape, bool)
    if isinstance(pairs, PlannedPairs):
        wanted = 0.0 if settings.effect is None else effect
        hopeless = (pairs.out_of_reach(gain, wanted, evidence.alpha).all(-2) | given_up) & running & ~ahead & ~small
    z2 = np.where(
        ahead[..., None, :], pairs.z2(gain), np.maximum(versus.z2(effect - gain), CERTAIN * hopeless[..., None, :])
    )
    waiting, seconds_left = versus.waits(found.recent, z2, ahead, small | hopeless, np.zeros(small.shape, bool))
    waiting = np.where(given_up & ~ahead, calendar.NOTHING, waiting)
    settled = (waiting == calendar.NOTHING) & ~spared

    merit = np.where(pairs.units > 0, gain, -np.inf)[..., 0, :]
    stands = _stands(found, versus, guardrails, shipped & running)
    beats = (ahead & settled | _outlasted_control(found, merit) & running | stands) & ~spared[..., [control]]
    alike = (found.verdict == EQUIVALENT) & found.contending[..., control] & ((settings.effect or 1) >= settings.margin)
    small = (small & settled) | (alike[..., None] & found.contending & running & ~beats)
    open_ = running & ~given_up & (beats | ~(small | hopeless & settled | found.dropped))

    shape = (len(guardrails), *running.shape)
    breaches = np.array([each.breaches for each in guardrails], bool).reshape(shape)
    holds = np.array([each.holds for each in guardrails], bool).reshape(shape) | stands
    cleared = beats & holds.all(0) & ~given_up
    cleared &= found.contending | ~(cleared & found.contending).any(-1, keepdims=True)
    cleared &= stands | ~(cleared & stands).any(-1, keepdims=True)
    ended = pairs.ended.all((-1, -2)) & ~calendar.too_short(evidence.elapsed if evidence.dated else np.inf, settings)
    ended &= evidence.trials.any(-1)
    # An arm that began late has its own least duration to serve, and is not given up while it leads.
    ended &= ~(ahead & (waiting == calendar.DURATION)).any(-1)
    ruled_out = ~open_.any(-1) & (running | breached).any(-1) & control_runs
    unpaused = found.best_paused < 0
    choice = np.select([cleared.any(-1) & (unpaused | ended), ended | (ruled_out & unpaused)], [SHIP, KEEP], CONTINUE)
    return Decision(
        choice,
        np.where(choice == SHIP, np.where(cleared, np.maximum(merit, -1e300), -np.inf).argmax(-1), -1),
        beats,
        worse & settled,
        small,
        hopeless & settled,
        breached,
        breaches,
        holds,
        open_,
        beats & ~holds.all(0),
        waiting,
        ahead,
        seconds_left.max(-1),
        ended,
    )


def _stands(found: Judgement, versus: Versus, guardrails: Sequence[Guardrail], shipped: Array) -> Array:
    """The `shipped` arms whose findings all keep half the z score that a new one needs."""
    if not shipped.any():
        return shipped
    kept = [versus.shown(2 * versus.gain), *(each.versus.shown(2 * each.room(each.versus)) for each in guardrails)]
    lost = found.dropped | (np.arange(shipped.shape[-1]) == found.withdrawn[..., None])
    return np.asarray(shipped & ~lost & np.all(kept, 0))


def _outlasted_control(found: Judgement, merit: Array) -> Array:
    """The best contender, once the control has been dropped; or the winner, if the control was withdrawn.

    A finding stands though the data later fall just short of it, since the bound holds over all looks.
    """
    arms, control = np.arange(merit.shape[-1]), found.evidence.settings.control or 0
    best = np.where(found.contending, merit, -np.inf).argmax(-1)[..., None]
    return np.asarray(
        (arms == found.winner[..., None]) | ((arms == best) & (merit > 0) & found.dropped[..., [control]])
    )
