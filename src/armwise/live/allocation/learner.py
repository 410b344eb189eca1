"""The model of a contextual experiment, which follows the log in small steps. Importing this loads Numba.

A step is stored in the transaction that makes it, so each decision and reward is learnt exactly once, by any process.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.inference import with_floor
from armwise.live.metrics import METRICS
from armwise.live.requests.units import read_decisions
from armwise.live.settings import Settings
from armwise.live.status import gain
from armwise.live.store import models
from armwise.live.store.database.tables import DecisionRow
from armwise.live.store.ledger import Ledger
from armwise.models.reward_model import RewardModel

MOST_ARMS = 200
MOST_CELLS = 8_000_000
"""The model holds arms × features² numbers, and is stored whole."""
SHORTEST_STEP, LONGEST_STEP, STEP_SHARE = 10, 1_000, 0.02
BYTES_A_DECISION = 2_000
"""A large model takes longer steps, so that storing it costs each decision no more than this."""
DECISIONS_A_REWARD = 10


def step_size(decisions: int) -> float:
    """How many decisions a model lets pass between two steps of learning."""
    return max(min(STEP_SHARE * decisions, LONGEST_STEP), SHORTEST_STEP)


def new_model(settings: Settings) -> RewardModel:
    if len(settings.arms) > MOST_ARMS:
        raise InputError.about(
            "policy", f"{settings.policy} keeps a model for each arm, and takes at most {MOST_ARMS} live."
        )
    return RewardModel(str(settings.policy), len(settings.arms), METRICS[settings.metric].binary)


def rehearse(settings: Settings) -> None:
    model = new_model(settings)
    model.learn([None], [0], [1.0], [1.0])
    model.probabilities([None])


def learner_of(ledger: Ledger) -> "Learner":
    return ledger.cached("learner", Learner)


class Learner:
    """Lasts until the settings change or another process takes a step."""

    def __init__(self, ledger: Ledger) -> None:
        self.settings = settings = ledger.settings
        self.decisions, gains, stored = models.read_model(ledger)
        self.gains = np.array(msgspec.json.decode(gains), float).reshape(-1, *gain.SHAPE)
        """The sums behind the gain over an equal split, by period."""
        self.model = RewardModel.from_bytes(stored) if stored else new_model(settings)
        self._size = len(stored)
        while self.model.n_arms < len(settings.arms):
            self.model.add_arm()
        self._most_values = int((MOST_CELLS / len(settings.arms)) ** 0.5)

    def check(self, context: Any) -> Any:
        context = self.model.check(context)
        if (count := values_in(context)) > self._most_values:
            raise InputError.about(
                "context",
                f"may hold {self._most_values:,} values with {len(self.settings.arms)} arms; this one has {count:,}. "
                "Use fewer.",
            )
        return context

    def probabilities(self, contexts: Sequence[Any], available: NDArray[np.bool_]) -> NDArray[np.float64]:
        chances = self.model.probabilities(contexts, available, self.settings.values, self.settings.minimize)
        return with_floor(chances, available, self.settings.equal_part)

    def keep_up(self, ledger: Ledger, rewarded: bool) -> None:
        """Takes and stores a step, if enough has happened since the last."""
        step = max(step_size(ledger.decisions), self._size / BYTES_A_DECISION)
        due = ledger.decisions - self.decisions >= step
        if rewarded and not due:
            due = models.count_lessons(ledger) >= max(step / DECISIONS_A_REWARD, SHORTEST_STEP)
        if due:
            self.catch_up(ledger)
            self.store(ledger)

    def store(self, ledger: Ledger) -> None:
        """Stores the model, which must have caught up."""
        stored = self.model.to_bytes()
        self._size = len(stored)
        gains = msgspec.json.encode(self.gains.tolist()).decode()
        models.write_model(ledger, models.StoredModel(self.decisions, gains, stored))

    def catch_up(self, ledger: Ledger) -> None:
        """Learns, in memory, all that the stored model has not."""
        lessons = models.read_lessons(ledger)
        rows = []
        if METRICS[self.settings.metric].silence_is_zero:
            rows = models.decisions_after(ledger, self.decisions)
        sums = [[1.0, *lessons.pop(row.number, (0, 0.0, 0.0))[1:]] for row in rows]
        rewarded = read_decisions(ledger, lessons)
        rows += [rewarded[number] for number in lessons]
        self.decisions = ledger.decisions
        if rows:
            added = np.array([*sums, *lessons.values()], float)
            self.model.learn(contexts_of(rows), [row.arm for row in rows], *added.T)
            self.add_gains(rows, added)

    def add_gains(self, rows: Sequence[DecisionRow], sums: NDArray[np.float64]) -> None:
        """`sums` holds what each row adds to its unit's count, outcome and squared outcome."""
        if self.settings.values:
            sums = sums * np.array(self.settings.values)[[row.arm for row in rows], None] ** np.arange(3)
        self.gains = gain.added(self.gains, rows, sums)


def contexts_of(rows: Sequence[DecisionRow]) -> list[Any]:
    return msgspec.json.decode(f"[{','.join(row.context or 'null' for row in rows)}]")


def values_in(context: Any) -> int:
    values = context.values() if type(context) is dict else context
    return sum(values_in(value) if type(value) in (dict, list) else 1 for value in values)
