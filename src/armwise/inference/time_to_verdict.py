"""Roughly how much more data a verdict or a decision will take."""

import numpy as np

from armwise.inference import decision, split
from armwise.inference.inputs import ratio
from armwise.inference.intervals import against
from armwise.inference.judging import Ruling
from armwise.inference.posteriors import Array
from armwise.inference.verdict import CONTINUE, Judgement, margin_of
from armwise.inference.versus import Versus


def leader(judgement: Judgement) -> Array:
    return np.where(judgement.contending, judgement.p_best, -1).argmax(-1)


def more_trials(judgement: Judgement) -> Array:
    """Further units, over all arms, until the leader beats or matches each rival, at the likely gaps; else NaN."""
    evidence, settings, best = judgement.evidence, judgement.evidence.settings, leader(judgement)
    is_leader = np.arange(evidence.arms) == best[..., None]
    rivals = judgement.contending & ~is_leader & (judgement.verdict == CONTINUE)[..., None]
    each, _ = against(evidence, judgement.pairs, best)
    closest = np.abs(each.difference).argmin(-2)[..., None, :]
    now = each.along(closest, -2).map(lambda part: part[..., 0, :][rivals])

    gap = np.abs(now.difference)
    margin = margin_of(evidence, now.level, np.maximum(evidence.values, evidence.values[best][..., None])[rivals])
    varied = now.variance > 1e-13 * (now.level - evidence.offset) ** 2
    wanted = np.zeros(rivals.shape)
    z2, later_z2 = (now.z2(np.maximum(each, margin - each)) * varied for each in (gap, now.likely_gap(gap)))
    wanted[rivals] = now.units_wanted(z2, later_z2, evidence.alpha)
    wanted[np.isinf(wanted)] = np.nan

    units = ratio(wanted, _information_a_unit(judgement, best)).max(-1)
    return np.where((units > 0) & (not settings.final), units, np.nan)


def units_to_decision(ruling: Ruling) -> Array:
    """Further units, over all arms, until an arm can ship or all are ruled out, at the likely gaps; else NaN."""
    versus, found = ruling.versus, ruling.decision
    if not (found.choice == decision.CONTINUE).any():
        return np.full(found.choice.shape, np.nan)
    # Results that are still open cannot decide, but they do say what the settled ones are going to show.
    latest = versus if ruling.recent is None else Versus.of(ruling.beliefs.evidence, ruling.beliefs.pairs)
    likely, effect = latest.pairs.likely_gap(latest.gain), decision.worthwhile(versus)
    ship = np.where(found.beats, 0, versus.growth(versus.gain, likely))
    out = np.where(found.beats, np.inf, versus.growth(effect - versus.gain, effect - likely))
    for each in ruling.guardrails:
        room, excess = each.room(each.versus), -each.room(each.latest)
        ship = np.maximum(ship, each.versus.growth(room, room))
        luck = each.latest.pairs.likely_gap(each.latest.gain) - each.latest.gain
        out = np.minimum(out, each.latest.growth(excess, excess - luck, each.count))
    rate = _information_a_unit(ruling, np.full(found.choice.shape, ruling.evidence.settings.control or 0))
    ship, out = (np.divide(part, rate, out=np.full(rate.shape, np.inf), where=rate > 1e-100) for part in (ship, out))
    units = np.minimum(np.where(found.open, ship, np.inf).min(-1), np.where(found.open, out, 0).max(-1))
    if ruling.size is not None:
        units = np.minimum(units, ruling.size - ruling.evidence.trials.sum(-1))
    return np.where((found.choice == decision.CONTINUE) & (units > 0), units, np.nan)


def _information_a_unit(judgement: Judgement, arm: Array) -> Array:
    """What one more unit adds to the `units` of each arm's comparison with `arm`, at the shares that are to come."""
    shares, settings = judgement.shares, judgement.evidence.settings
    arms = np.arange(shares.shape[-1])
    if isinstance(judgement, Ruling) and judgement.guardrails and settings.goal != "fixed":
        shares = split.normalised(1.0, judgement.contending)  # A guardrail that is waited for gets an equal split.
    elif settings.goal == "earn":  # If the gaps hold, the rivals soon sink to the floor.
        settled = split.with_floor(arms == leader(judgement)[..., None], judgement.contending, settings.floor)
        shares = (shares + 2 * settled) / 3
    own = (shares * (arms == arm[..., None])).sum(-1, keepdims=True)
    return ratio(own * shares, own + shares)
