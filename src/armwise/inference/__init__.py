"""From per-arm, per-period sums to a verdict and the next split. No I/O; any leading axes are separate experiments."""

from armwise.inference.best import p_best, p_best_and_loss, p_within, value_remaining
from armwise.inference.evidence import Evidence
from armwise.inference.inputs import ALPHA, Settings, Sums
from armwise.inference.posteriors import Beta, Gamma, Normal, Posterior, StudentT
from armwise.inference.split import FLOOR, with_floor
from armwise.inference.verdict import VERDICTS, Judgement, conclude, judge

__all__ = [
    "ALPHA",
    "FLOOR",
    "VERDICTS",
    "Beta",
    "Evidence",
    "Gamma",
    "Judgement",
    "Normal",
    "Posterior",
    "Settings",
    "StudentT",
    "Sums",
    "conclude",
    "judge",
    "p_best",
    "p_best_and_loss",
    "p_within",
    "value_remaining",
    "with_floor",
]
