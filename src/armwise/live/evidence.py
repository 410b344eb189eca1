"""An experiment's history, put to the same inference that `analyze` uses."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from armwise import inference
from armwise.live.history import History
from armwise.live.metrics import METRICS
from armwise.live.settings import Settings


def arguments(history: History) -> dict[str, Any]:
    """What `judge` and `summarize` both take."""
    settings, blocks = history.settings, history.blocks
    # Adding and removing squares as orders arrive can leave a rounding error below zero.
    squares = None if METRICS[settings.metric].binary else np.maximum(blocks.squares, 0)
    return {
        "sums": inference.Sums(history.count, blocks.total, squares),
        "settings": inference.Settings(
            goal=settings.goal,
            minimize=settings.minimize,
            margin=settings.margin,
            values=settings.values,
            control=settings.position(settings.control),
        ),
        "mature": history.mature[blocks.period],
        "available": np.array(settings.active),
        "dropped": np.array([arm.dropped for arm in settings.arms]),
    }


def next_shares(history: History) -> list[float]:
    judgement = inference.judge(**arguments(history))
    shares = judgement.shares
    if history.settings.policy is not None:
        from armwise.live.policy import policy_shares

        shares = inference.with_floor(policy_shares(history, judgement.contending), judgement.contending)
    return shares.tolist()


def keeping_drops(history: History) -> Settings:
    """The settings, with the arms that have been shown worse marked so."""
    dropped = inference.judge(**arguments(history)).dropped.tolist()
    arms = tuple(replace(arm, dropped=out) for arm, out in zip(history.settings.arms, dropped, strict=True))
    return replace(history.settings, arms=arms)
