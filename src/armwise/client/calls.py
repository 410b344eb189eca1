"""Requests for an arm or a list, which give a fallback when no answer has come by the timeout."""

import os
import reprlib
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

import msgspec

from armwise.client.asking import Topic
from armwise.client.connection import Answer, Failure, warn
from armwise.client.flag_types import FlagType
from armwise.client.memory import Assignment, Lineup
from armwise.client.session import Session
from armwise.errors import InputError, whole_number
from armwise.live.batches import at_most
from armwise.live.checks import MOST_IN_STOCK, MOST_PLACES, arm_name, experiment_name, identifier, listed
from armwise.live.requests.messages import Id

Given = TypeVar("Given", Assignment, Lineup)


class Call(ABC, Generic[Given]):
    """One request. It is under way once it is made, and either way of waiting gives its result."""

    def __init__(self, session: Session, topic: Topic, shape: type[Given]) -> None:
        self._session, self._topic, self._experiment = session, topic, topic.experiment
        self._deadline = time.monotonic() + session.timeout
        self._answer = Future[Answer | Failure]()
        self._shape: type[Given] = shape
        self.failure: Failure | None = None

    @contextmanager
    def _asking(self, context: object) -> Iterator[dict[str, object]]:
        """Sends the fields that the block fills in. A bad argument fails the call, and is not raised."""
        item: dict[str, object] = {}
        try:
            yield item
            experiment_name(self._experiment)
            if self._session.is_closed:
                raise InputError("The client is closed.")
            encoded = msgspec.json.encode(item | {"context": _context(context)})
            self._answer = self._session.asker.ask(self._topic, encoded, self._deadline)
        except (InputError, RuntimeError) as error:  # The latter means that no thread could be started.
            self._answer.set_result(Failure(str(error), 400, getattr(error, "field", None), sent=False))

    def wait(self) -> Given:
        with self._waiting():
            self._answer.result(self._deadline - time.monotonic())
        return self._settle()

    async def wait_async(self) -> Given:
        import asyncio  # It is loaded by now, and a program that needs none is spared it.

        with self._waiting():
            await asyncio.wait_for(asyncio.wrap_future(self._answer), self._deadline - time.monotonic())
        return self._settle()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        try:
            with suppress(TimeoutError):
                yield
        except BaseException:  # The caller was cancelled or interrupted, and so shows nothing.
            self._fall_back(Failure("The call was interrupted.", sent=not self._answer.cancel()))
            raise

    def _settle(self) -> Given:
        url, unsent = self._session.connection.url, self._answer.cancel()
        if unsent or not self._answer.done():
            failure = Failure(f"{url} did not answer within {self._session.timeout:g} s.", sent=not unsent)
        elif isinstance(answer := self._answer.result(), Failure):
            failure = answer
        else:
            try:
                return self._accept(msgspec.convert(answer, self._shape))
            except msgspec.ValidationError as error:
                failure = Failure(f"{url} did not answer as armwise does: {error}.")
        self.failure = failure
        what = f"armwise has no answer for {self._experiment!r}"
        warn(f"{what} {failure.status} {failure.field}", f"{what}, so a fallback is shown. {failure.message}")
        return self._fall_back(failure)

    def _accept(self, given: Given) -> Given:
        return given

    @abstractmethod
    def _fall_back(self, failure: Failure) -> Given: ...


class DecisionCall(Call[Assignment]):
    def __init__(
        self,
        session: Session,
        experiment: str,
        unit: Id | None,
        default: str | float,
        eligible: Iterable[str] | None,
        context: object,
        flag_type: FlagType | None = None,
    ) -> None:
        super().__init__(session, Topic(experiment, flag_type), Assignment)
        self._default, self._unit, self._eligible = str(default), "", None
        # The server can tell from this id whether it was this very request that enrolled the unit.
        self._request = os.urandom(12).hex()
        with self._asking(context) as item:
            self._unit = identifier("unit", unit)
            if eligible is not None:
                self._eligible = [arm_name(arm, "eligible") for arm in listed("eligible", eligible)]
            item.update(unit=self._unit, request=self._request, eligible=self._eligible)

    def _accept(self, given: Assignment) -> Assignment:
        self._session.memory.keep(self._experiment, self._unit, self._eligible, given)
        return given

    def _fall_back(self, failure: Failure) -> Assignment:
        if failure.may_be_stored:
            self._session.send(self._experiment, "timeouts", unit=self._unit, request=self._request)
        known = self._session.memory.recall(str(self._experiment), self._unit, self._eligible)
        if known is None or failure.status == 404:  # The experiment may have been deleted.
            return Assignment(self._default, source="default", error=failure.message)
        return msgspec.structs.replace(known, source="memory", error=failure.message)


class RankingCall(Call[Lineup]):
    """A list that comes too late is not reported, since no arm is favoured by that."""

    def __init__(
        self,
        session: Session,
        experiment: str,
        k: int,
        unit: Id | None,
        default: Iterable[object],
        eligible: Iterable[str] | None,
        context: object,
        request: str | None,
    ) -> None:
        super().__init__(session, Topic(experiment, None, "rankings"), Lineup)
        self._default: list[str] = []
        with self._asking(context) as item:
            self._default = list(map(str, listed("default", default)))
            self._default = self._default[: (k := whole_number("k", k, 1, MOST_PLACES))]
            arms = None if eligible is None else at_most("eligible", eligible, MOST_IN_STOCK)
            item.update(k=k, eligible=arms and [arm_name(arm, "eligible") for arm in arms])
            item |= {key: identifier(key, it) for key, it in (("unit", unit), ("request", request)) if it is not None}

    def _fall_back(self, failure: Failure) -> Lineup:
        return Lineup(self._default, source="default", error=failure.message)


def _context(context: object) -> object:
    try:
        plain = msgspec.to_builtins(context, enc_hook=lambda value: value.tolist(), str_keys=True)  # NumPy's values.
        if plain is None or isinstance(plain, dict | list | tuple):
            return msgspec.Raw(msgspec.json.encode(plain))
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError):
        pass
    raise InputError.about("context", f"must be a dict or a list of plain values; got {reprlib.repr(context)}.")
