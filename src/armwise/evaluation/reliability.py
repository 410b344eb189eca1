"""Why a log cannot answer, in words. A result with no such reason is reliable."""

import numpy as np

from armwise.evaluation.overlap import ROUNDING, Overlap
from armwise.evaluation.targets import Target
from armwise.evaluation.units import FEWEST_UNITS
from armwise.naming import mention
from armwise.report.numbers import amount, percent
from armwise.tables.columns.names import counted, listed

FEWEST_EFFECTIVE_ROWS = 50
FEWEST_ROUNDS, ROUNDS_AN_ARM = 50, 3
NEGLIGIBLE = 0.01  # A share of the target's decisions. The interval allows for it all the same.


def reasons_to_distrust(target: Target, overlap: Overlap) -> list[str]:
    if not overlap.effective_sample_size:
        return ["The log holds no decision that the target would make. Collect a log in which its arms have a chance."]
    found = (
        _impossible(target, overlap) or _wrong_mean(overlap) or _wrong_arms(target, overlap),
        _unknown_offers(target),
        _too_few(overlap) or _few_units(target, overlap),
        _short_replay(target),
        _no_variety(target, overlap),
        "Most rewards are still arriving. Export again once the reward window has closed."
        if target.log.pending
        else "",
    )
    return [reason for reason in found if reason]


def _worst(target: Target, amounts: np.ndarray) -> str:
    return listed([target.log.arms[at] for at in np.argsort(-amounts, kind="stable") if amounts[at] > 0], most=4)


def _impossible(target: Target, overlap: Overlap) -> str:
    if overlap.impossible.sum() <= NEGLIGIBLE:
        return ""
    return (
        f"In {percent(overlap.impossible.sum())} of its decisions the target plays an arm to which the log gave no "
        f"chance ({_worst(target, overlap.impossible)}). Leave such arms out of the target, or use only the rows from "
        "when they ran."
    )


def _unknown_offers(target: Target) -> str:
    stock = target.log.stock
    if stock is None or target.shares is None or (share := float(stock.narrowed.mean())) <= NEGLIGIBLE:
        return ""
    return (
        f"In {percent(share)} of the rows only some arms were eligible, and the export does not say which, so the "
        "target may pick others. Add the target's probability of each row's arm to the log, and use column:COL."
    )


def _wrong_mean(overlap: Overlap) -> str:
    if not overlap.weights_are_off:
        return ""
    if overlap.mean_weight < 1:
        cause = "The log rarely or never made some of the target's decisions, as when a bandit has dropped an arm"
    else:
        cause = "Rows or arms are missing from the log"
    return f"The weights average {amount(overlap.mean_weight)}, not 1. {cause}; or else the probabilities are wrong."


def _wrong_arms(target: Target, overlap: Overlap) -> str:
    if overlap.target_share is None or abs(overlap.gaps).sum() <= ROUNDING:
        return ""
    arm = int(abs(overlap.gaps).argmax())
    wanted, found = percent(overlap.target_share[arm]), percent(overlap.weight_share[arm])
    return (
        f"The target gives {target.log.arms[arm]!r} {wanted} of its decisions, but that arm's weights add up to "
        f"{found} of the rows. The log starved some arm, or its probabilities are not those that were used."
    )


def _too_few(overlap: Overlap) -> str:
    if overlap.effective_sample_size >= FEWEST_EFFECTIVE_ROWS:
        return ""
    return (
        f"The effective sample size is {overlap.effective_sample_size:.1f}, and at least {FEWEST_EFFECTIVE_ROWS} is "
        "needed. Use a longer log, or a target closer to the policy that made it."
    )


def _few_units(target: Target, overlap: Overlap) -> str:
    units = target.log.units
    if units is None or (size := units.effective(overlap.weights)) >= FEWEST_UNITS:
        return ""
    return (
        f"A few values of {units.column!r} carry the weight: in effect {size:.1f}, and at least {FEWEST_UNITS} are "
        f"needed. Leave out robots and shared identifiers, or pass {mention('unit', 'none')} if the rows are "
        "independent."
    )


def _short_replay(target: Target) -> str:
    if target.replay is None or target.replay.rounds >= max(FEWEST_ROUNDS, ROUNDS_AN_ARM * len(target.log.arms)):
        return ""
    return (
        f"The policy could learn from only {counted(target.replay.rounds, 'row')}, which is too few. "
        "An unbiased replay keeps a share of the rows near the smallest probability, here "
        f"{amount(target.log.probability.min())}. Use a longer or more even log."
    )


def _no_variety(target: Target, overlap: Overlap) -> str:
    log = target.log
    if not np.ptp(log.reward):
        return (
            f"Every reward is {log.reward[0]:,.10g}. Check {mention('reward')}, and that the log holds failures and "
            "successes."
        )
    if log.binary or np.ptp(log.worth[overlap.weights > 0]):
        return ""
    return "Every row that the target would repeat has the same reward, so the error is unknown. Use a longer log."
