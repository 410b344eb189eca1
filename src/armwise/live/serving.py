"""The calls of an `Experiment` that an application makes for its visitors."""

from collections.abc import Iterable, Sequence
from typing import Any

from armwise.errors import InputError
from armwise.live.batches import at_most, refuse_beyond
from armwise.live.checks import MOST_REQUESTS
from armwise.live.requests import deciding
from armwise.live.requests.messages import (
    Decide,
    Decision,
    Id,
    Link,
    Moment,
    Rank,
    Ranking,
    Receipt,
    Request,
    Reward,
    TimedOut,
)
from armwise.live.store.store import Store


class Serving:
    """The part of `Experiment` that decides and takes rewards."""

    store: Store
    name: str

    def decide(
        self,
        unit: Id | None = None,
        eligible: Sequence[str] | None = None,
        context: object = None,
        request: str | None = None,
    ) -> Decision:
        """Returns the arm for this unit: drawn on its first visit, and the same for as long as it is `sticky`.

        With no unit, always a new draw.

        `eligible` limits the arms for this request. `context` describes the unit to a contextual policy.
        `request` is a random id for this call, for a caller that may give up on it and then call `leave_out`.
        """
        return self._ask([Decide(self.name, unit, _listed(eligible), context, request)])[0]

    def decide_many(
        self, units: Iterable[Id | None], eligible: Sequence[str] | None = None, contexts: Iterable[Any] | None = None
    ) -> list[Decision]:
        """Makes decisions for up to 100,000 units with one sync.

        `contexts` is a list or data frame with one for each.
        """
        units = at_most("units", units)
        eligible = _listed(eligible)
        if hasattr(contexts, "columns"):
            refuse_beyond("contexts", contexts, MOST_REQUESTS)
            contexts = _records(contexts)
        described = _one_each("contexts", contexts, len(units))
        return self._ask([Decide(self.name, unit, eligible, row) for unit, row in zip(units, described, strict=True)])

    def rank(
        self,
        k: int,
        unit: Id | None = None,
        context: object = None,
        eligible: Sequence[str] | None = None,
        request: str | None = None,
    ) -> Ranking:
        """Returns `k` distinct arms, the best place first. Every call is a new decision, even for the same unit.

        `request` is a key for this call, such as a page view's id: a retry with the same unit and key gets the same
        list, and stores nothing more. The experiment needs the policy `contextual`, or a plain one such as `thompson`.
        """
        return self._ask([Rank(self.name, k, unit, _listed(eligible), context, request)])[0]

    def reward(
        self,
        decision: str | Decision | Ranking | None = None,
        value: float | None = None,
        unit: Id | None = None,
        event: Id | None = None,
        at: Moment | None = None,
        metric: str | None = None,
        arm: str | None = None,
    ) -> Receipt:
        """Reports an outcome for a decision's id, or for a `unit`. Safe to repeat.

        A conversion counts once. Amounts count once for each `event`, such as an order's id. `at` is when it
        happened, if that was not just now. For a unit that never saw the test, the receipt's `enrolled` is false.
        `metric` names one of the further metrics, instead of the primary one. For a ranking, `arm` names the one that
        earned the reward; with `unit`, it goes to the latest ranking that showed it.
        """
        return self._ask([Reward(self.name, _id_of(decision), value, unit, event, at, metric, arm)])[0]

    def reward_many(
        self,
        decisions: Iterable[str | Decision | Ranking] | None = None,
        values: Iterable[float] | None = None,
        units: Iterable[Id] | None = None,
        events: Iterable[Id] | None = None,
        at: Iterable[Moment | None] | None = None,
        metric: str | None = None,
        arms: Iterable[str] | None = None,
    ) -> list[Receipt]:
        """Reports up to 100,000 rewards for one metric with one sync.

        If some are refused, the rest count and the first error is raised.
        """
        named: tuple[list[Any], list[Any]]
        if decisions is not None and units is None:
            ids = list(map(_id_of, at_most("decisions", decisions)))
            named = ids, [None] * len(ids)
        elif units is not None and decisions is None:
            people = at_most("units", units)
            named = [None] * len(people), people
        else:
            raise InputError("Rewards need either decisions or units, and not both.")
        given = {"values": values, "events": events, "at": at, "arms": arms}
        columns = (_one_each(field, items, len(named[0])) for field, items in given.items())
        requests = [
            Reward(self.name, decision, value, unit, event, when, metric, arm)
            for decision, unit, value, event, when, arm in zip(*named, *columns, strict=True)
        ]
        return self._ask(requests)

    def lookup(self, unit: Id) -> Decision | None:
        """Returns the unit's decision, or `None` if it has none. It enrols nobody and writes nothing."""
        return self.store.read(self.name, lambda ledger: deciding.look_up(ledger, unit))

    def link(self, anonymous: Id, user: Id) -> None:
        """Makes the two ids one participant, as at a login."""
        self._ask([Link(self.name, anonymous, user)])

    def leave_out(self, unit: Id, request: str) -> None:
        """Leaves out a unit whose `decide` with this `request` timed out, unless it was enrolled before that."""
        self._ask([TimedOut(self.name, unit, request)])

    def _ask(self, requests: Sequence[Request]) -> list[Any]:
        answers = self.store.run(requests)
        for place, answer in enumerate(answers):
            if isinstance(answer, InputError):
                if len(answers) == 1:
                    raise answer
                refused = sum(isinstance(each, InputError) for each in answers)
                rest = ", and the rest are stored" if refused < len(answers) else ""
                raise type(answer)(
                    f"Item {place}: {answer} {refused:,} of {len(answers):,} were refused{rest}.", answer.field
                )
        return answers


def _id_of(decision: str | Decision | Ranking | None) -> str | None:
    return decision.id if isinstance(decision, Decision | Ranking) else decision


def _listed(eligible: Iterable[str] | None) -> list[str] | None:
    """A generator would not do, since the store may have to read the arms more than once."""
    return None if eligible is None else at_most("eligible", eligible)


def _records(frame: Any) -> list[dict[str, Any]]:
    return frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")  # Polars, or else pandas.


def _one_each(field: str, given: Iterable[Any] | None, count: int) -> list[Any]:
    values = [None] * count if given is None else at_most(field, given)
    if len(values) != count:
        raise InputError.about(field, f"must have one item for each of the {count:,} requests; got {len(values):,}.")
    return values
