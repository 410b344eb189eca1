"""Takes units out of a contextual experiment's stored model. Importing this loads Numba."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armwise.live.allocation.learner import contexts_of, learner_of, new_model
from armwise.live.errors import NotWarmError
from armwise.live.metrics import METRICS, events_by_decision, outcome_of
from armwise.live.requests.units import read_decisions
from armwise.live.store.counts import WHOLE_STORE, read_counts
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import DECISIONS, REWARDS, DecisionRow
from armwise.live.store.ledger import Ledger
from armwise.live.store.log import rows_between
from armwise.models.reward_model import RewardModel

DECISIONS_AT_A_TIME = 20_000


class Draft(NamedTuple):
    """A model that was learnt anew from the log while no lock was held."""

    model: RewardModel
    decisions: int
    rewards: set[Row]


Drafts = dict[object, Any]


def withdraw(ledger: Ledger, rows: Sequence[DecisionRow]) -> None:
    """Takes the decisions out of the gain. The model only chooses, so a few rows too many in it bias nothing."""
    learner = learner_of(ledger)
    learner.catch_up(ledger)
    learner.add_gains(
        rows, -outcome_sums(ledger, rows, ledger.connection.find(REWARDS, ledger.id, [row.number for row in rows]))
    )
    learner.store(ledger)


def forget_contexts(ledger: Ledger, rows: Sequence[DecisionRow], withdrawn: bool, drafts: Drafts) -> None:
    """Leaves the model with nothing of these contexts, which the log has just lost, but their part in a crowd's sums.

    It is learnt anew only if it could single them out, since that reads the whole log. That cannot be told of a
    decision that was `withdrawn`, whose context is already gone.
    """
    learner = learner_of(ledger)
    if not (learnt := [row for row in rows if row.number <= learner.decisions]) and not withdrawn:
        return
    contexts = contexts_of(learnt)
    learner.catch_up(ledger)
    if withdrawn or learner.model.singles_out(contexts, [row.arm for row in learnt]):
        # A draft holds only until someone else is forgotten, since it may have learnt their contexts.
        blank, erasures = frozenset(row.number for row in rows), read_counts(ledger.connection, WHOLE_STORE)["erasures"]
        key = (ledger.id, len(ledger.names), blank, erasures)
        if key not in drafts:
            raise NotWarmError(lambda: drafts.update({key: _draft(ledger, blank)}))
        learner.model = _brought_up_to_date(ledger, drafts[key])
    learner.model.encoder.forget_sightings(contexts)
    learner.store(ledger)


def _draft(stale: Ledger, blank: Collection[int]) -> Draft:
    def learn(ledger: Ledger) -> Draft:
        model = new_model(ledger.settings)
        return Draft(model, ledger.decisions, _learn_after(ledger, model, 0, blank))

    return stale.read_again(learn, at_length=True)


def _learn_after(ledger: Ledger, model: RewardModel, known: int, blank: Collection[int] = ()) -> set[Row]:
    """Learns the decisions after the first `known`, the `blank` ones without their contexts. Returns their rewards."""
    seen: set[Row] = set()
    for first in range(known + 1, ledger.decisions + 1, DECISIONS_AT_A_TIME):
        span = (ledger.id, first, first + DECISIONS_AT_A_TIME - 1)
        found = map(DecisionRow._make, rows_between(ledger.connection, DECISIONS, *span))
        if rows := [row._replace(context=None) if row.number in blank else row for row in found]:
            seen.update(rewards := rows_between(ledger.connection, REWARDS, *span))
            model.learn(contexts_of(rows), [row.arm for row in rows], *outcome_sums(ledger, rows, rewards).T)
    return seen


def _brought_up_to_date(ledger: Ledger, draft: Draft) -> RewardModel:
    model = RewardModel.from_bytes(draft.model.to_bytes())  # The transaction may have to be repeated.
    rewards = set(rows_between(ledger.connection, REWARDS, ledger.id, 1, draft.decisions))
    if rows := [*read_decisions(ledger, {number for number, *_ in rewards ^ draft.rewards}).values()]:
        change = outcome_sums(ledger, rows, rewards) - outcome_sums(ledger, rows, draft.rewards)
        model.learn(contexts_of(rows), [row.arm for row in rows], *change.T)
    _learn_after(ledger, model, draft.decisions)
    return model


def outcome_sums(ledger: Ledger, rows: Sequence[DecisionRow], rewards: Collection[Row]) -> NDArray[np.float64]:
    """Each decision's count, outcome and squared outcome."""
    metric, events = METRICS[ledger.settings.metric], events_by_decision(rewards)
    outcomes = (outcome_of(metric, events[row.number]) for row in rows)
    return np.array(
        [(metric.silence_is_zero or each.rewards > 0, each.value, each.value**2) for each in outcomes], float
    )
