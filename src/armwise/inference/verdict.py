"""The verdict and the next split."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from armwise.inference import assignment, split
from armwise.inference.assignment import Mismatch
from armwise.inference.beliefs import Beliefs, beliefs
from armwise.inference.best import p_best, p_best_and_loss
from armwise.inference.evidence import Evidence
from armwise.inference.inputs import ALPHA, Settings, Sums
from armwise.inference.pairs import Pairs
from armwise.inference.posteriors import Array

VERDICTS = ("continue", "winner", "equivalent", "untrustworthy")
CONTINUE, WINNER, EQUIVALENT, UNTRUSTWORTHY = range(4)
ALL_PAIRS_UP_TO = 64
CHAMPIONS = 8
UNSEEN_EVENTS = 3  # With no event in n units, about this many in n are still credible.


@dataclass(frozen=True)
class Judgement:
    """P(best) and the shares are worked out when first read, so read them before adding to the evidence."""

    verdict: Array
    """A position in `VERDICTS`."""
    winner: Array
    """An arm's position, or -1."""
    available: Array
    dropped: Array
    contending: Array
    evidence: Evidence
    """Of the mature periods, as are `pairs`."""
    pairs: Pairs
    recent: Evidence | None = None
    mismatch: Mismatch | None = None

    @property
    def name(self) -> str:
        return VERDICTS[int(self.verdict)]

    @property
    def seen(self) -> Array:
        return (self.recent or self.evidence).trials > 0

    @cached_property
    def beliefs(self) -> Beliefs:
        return beliefs(self.evidence, self.pairs) if self.recent is None else beliefs(self.recent, self.recent.pairs())

    @cached_property
    def p_best(self) -> Array:
        """Among the available arms; one with no data counts as one of equals."""
        if "chances_and_losses" in vars(self):
            chances = self.chances_and_losses[0]
        else:
            chances = p_best(self.beliefs.posterior, self.evidence.settings.minimize, self.available & self.seen)
        return split.with_newcomers(chances, self.available, self.seen)

    @cached_property
    def chances_and_losses(self) -> tuple[Array, Array]:
        """Among the available arms that have data. Read before `p_best`, one integration serves both."""
        return p_best_and_loss(self.beliefs.posterior, self.evidence.settings.minimize, self.available & self.seen)

    @cached_property
    def shares(self) -> Array:
        settings = self.evidence.settings
        planned = split.planned_shares(settings, self.available)
        if settings.goal == "fixed":
            return planned
        # Between two arms, top-two sampling is an equal split whatever their chances are.
        even = settings.goal == "learn" and self.contending.sum(-1).max(initial=0) <= 2
        shares = split.next_shares(self.contending * 1.0 if even else self.p_best, self.contending, self.seen, settings)
        return np.where((self.verdict == UNTRUSTWORTHY)[..., None], planned, shares)


def pair_alpha(arms: int) -> float:
    """A winner is false only if a best arm was dropped, and that arm has `arms - 1` rivals, not one for each pair."""
    return ALPHA / max(arms - 1, 1)


def judge(
    sums: Sums,
    settings: Settings,
    mature: ArrayLike | None = None,
    available: ArrayLike | None = None,
    dropped: ArrayLike | None = None,
    assigned: ArrayLike | None = None,
    eligible: ArrayLike | None = None,
) -> Judgement:
    """Judges all the rows at once.

    Rows that are not `mature` move P(best) and the shares, and nothing else. An arm that is not `available` gets no
    share, cannot win and drops no other. Arms once `dropped` stay so, unless they beat the last contender. `assigned`
    and `eligible`, both [..., row, arm], serve the check against the planned shares.
    """
    evidence, recent = gather(sums, settings, mature, _pairs_worth_comparing(sums, settings, available, dropped))
    found = conclude(evidence, recent, available, dropped)
    if settings.planned is None:
        return found
    units = sums.trials if assigned is None else np.asarray(assigned, float)
    check = assignment.mismatch(units, settings.planned, eligible)
    broken = check.found[..., None]
    return replace(
        found,
        verdict=np.where(check.found, UNTRUSTWORTHY, found.verdict),
        winner=np.where(check.found, -1, found.winner),
        dropped=found.dropped & ~broken,
        contending=np.where(broken, found.available, found.contending),
        mismatch=check,
    )


def gather(
    sums: Sums, settings: Settings, mature: ArrayLike | None = None, pair: tuple[Array, Array] | None = None
) -> tuple[Evidence, Evidence | None]:
    """The evidence of the mature rows and, if there are others, that of all rows."""

    def of(rows: Sums) -> Evidence:
        shape = (*rows.trials.shape[:-2], rows.trials.shape[-1])
        return Evidence(shape, settings, rows.squares is None, rows.counts, pair).add(rows)

    if mature is None or np.all(mature):
        return of(sums), None
    return of(sums.rows(np.asarray(mature, bool))), of(sums)


def conclude(
    evidence: Evidence,
    recent: Evidence | None = None,
    available: ArrayLike | None = None,
    dropped: ArrayLike | None = None,
) -> Judgement:
    """Judges evidence that grows a period at a time. `recent` also holds the periods that have not matured."""
    settings, shape = evidence.settings, evidence.trials.shape
    live = np.ones(shape, bool) & (True if available is None else np.asarray(available, bool))
    before = np.zeros(shape, bool) | (False if dropped is None else np.asarray(dropped, bool))
    before &= (live & ~before).any(-1, keepdims=True)  # If their betters were all withdrawn, they contend again.
    pairs, (first, second) = evidence.pairs(), evidence.pair
    first_ahead = (pairs.difference[..., 0, :] > 0) != settings.minimize
    better, worse = np.where(first_ahead, first, second), np.where(first_ahead, second, first)
    open_ = np.take_along_axis(live, better, -1) & ~np.take_along_axis(before, worse, -1)
    differ, close = _differ(evidence, pairs, open_), _within_margin(evidence, pairs, open_)
    if evidence.delayed and (decisive := differ | close).any():  # Other delays can only undo a finding.
        pairs = evidence.with_any_delay(pairs, decisive, pair_alpha(evidence.arms))
        differ, close = _differ(evidence, pairs, differ), _within_margin(evidence, pairs, close)

    out = before.copy()
    out[(*np.nonzero(differ)[:-1], worse[differ])] = True
    # A dropped arm that beats the last contender returns, or an arm now shown to be worse would stay the winner.
    victors = np.zeros(shape, bool)
    victors[(*np.nonzero(differ)[:-1], better[differ])] = True
    out &= ~(victors & before) | (live & ~out).any(-1, keepdims=True)
    out = np.where((live & ~out).any(-1, keepdims=True), out, before)  # Arms can beat each other in a circle.
    contending = live & ~out
    left = contending.sum(-1)
    won = (left == 1) & out.any(-1)
    alike = (left > 1) & ((close & contending[..., first] & contending[..., second]).sum(-1) == left * (left - 1) // 2)
    verdict = np.where(won, WINNER, np.where(alike, EQUIVALENT, CONTINUE))
    winner = np.where(won, contending.argmax(-1), -1)
    return Judgement(verdict, winner, live, out, contending, evidence, pairs, recent)


def _differ(evidence: Evidence, pairs: Pairs, among: Array) -> Array:
    """[..., pair]: whether every reading shows a difference, and in the same direction."""
    gap = np.maximum(pairs.difference * np.sign(pairs.difference[..., :1, :]), 0) * among[..., None, :]
    return np.asarray(pairs.exceeds(pairs.z2(gap), pair_alpha(evidence.arms)).all(-2))


def least_variance_sum(evidence: Evidence, level: Array, pair: tuple[Array, Array]) -> Array:
    """Outcomes that have not varied yet do not show that they never will."""
    size = np.maximum(evidence.values[pair[0]], evidence.values[pair[1]]) if evidence.binary else level
    return UNSEEN_EVENTS * size**2


def _within_margin(evidence: Evidence, pairs: Pairs, among: Array) -> Array:
    room = np.maximum(evidence.settings.margin * np.abs(pairs.level) - np.abs(pairs.difference), 0)
    z2 = pairs.z2(room * among[..., None, :], least_variance_sum(evidence, pairs.level, evidence.pair))
    return np.asarray(pairs.exceeds(z2, pair_alpha(evidence.arms)).all(-2))


def _pairs_worth_comparing(
    sums: Sums, settings: Settings, available: ArrayLike | None, dropped: ArrayLike | None
) -> tuple[Array, Array] | None:
    """Among very many arms, each meets only the likeliest few and the control. Fewer comparisons never add errors."""
    arms = sums.trials.shape[-1]
    if arms <= ALL_PAIRS_UP_TO:
        return None
    none = np.zeros(0, int)
    alone, _ = gather(replace(sums, counts=False), settings, pair=(none, none))
    first_look = conclude(alone, None, available, dropped)
    standing = first_look.p_best * first_look.contending * (alone.trials > 0)
    champion = np.zeros(arms, bool)
    champion[np.argsort(-standing, -1, kind="stable")[..., :CHAMPIONS]] = True
    champion[settings.control or 0] = True
    first, second = np.nonzero(np.triu(champion[:, None] | champion, 1))
    return first, second
