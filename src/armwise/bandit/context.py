"""What a `Bandit` adds for a policy that chooses by context."""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from armwise.engine.player import Player
from armwise.engine.serving import ONLY_CHECK
from armwise.errors import InputError
from armwise.models.contexts import LARGEST, Columns, Pair, as_contexts, chunks, pairs
from armwise.models.encoder import TYPICAL_OF, Contexts, Encoder
from armwise.models.regression import Regression

LONGEST_RANKING = 1000
PLACES = np.arange(float(LONGEST_RANKING))
_PLACES_ADDRESS = PLACES.ctypes.data
_FORGOTTEN = "This bandit chooses by context, so it needs one here too. Pass the visitor's, or {} if nothing is known."


class Reader:
    """Encodes contexts for a player, which it replaces by a wider one as features appear. The caller holds a lock.

    Where the policy has a regression, that works on the player's own memory.
    """

    def __init__(self, player: Player) -> None:
        self.regression, self.encoder = player.problem.regression, Encoder()
        self._fitting = self.encoder.copy()  # To go back to, should the encoder outgrow what the policy can hold.
        self.take_on(player)

    def take_on(self, player: Player) -> None:
        self.player, width = player, player.problem.features
        if self.regression:
            self.regression.cells = player.state()["shared.slots"]
            self.regression.aim(player.problem.values)
        self._write, self._target = struct.Struct(f"{width}d").pack_into, player.context.data
        self.stream = player.memory.streams[0, :, 0]
        self._note_form()

    def _note_form(self) -> None:
        # An array of this length needs no encoding.
        self._as_given = self.encoder.width if self.encoder.is_identity else -1

    def _follow(self) -> None:
        old, width = self.player, self.encoder.width
        if width != old.problem.features:
            try:
                if self.regression:
                    self.regression.check_size(old.problem.arms, width)
                    self.regression.widen(width)
                self.take_on(old.carried_into(replace(old.problem, features=width)))
            except InputError:
                self.encoder = self._fitting.copy()
                raise
            self._fitting = self.encoder.copy()
        self._note_form()

    def show(self, context: Any) -> bool:
        """Gives the player the context. False if the encoder has something to learn from it."""
        values = context.tolist() if type(context) is np.ndarray else context
        if type(values) is list and len(values) == self._as_given:
            try:
                if math.hypot(*values) <= LARGEST:
                    self._write(self._target, 0, *values)
                    return self.encoder.rows >= TYPICAL_OF
            except (TypeError, OverflowError):
                pass
        row, complete = self.encoder.row(self._admit(context, self.encoder))
        self._write(self._target, 0, *row)
        return context is None or (complete and self.encoder.rows >= TYPICAL_OF)

    @property
    def needs_context(self) -> bool:
        return self.encoder.shape is not None or not self.regression

    def features(self, context: Any) -> np.ndarray:
        self.show(context)
        return self.player.context[None]

    def update(self, arm: int, reward: float, context: Any, place: int | None) -> bool:
        """False if the reward is refused, and then the encoder has learnt nothing from the context either."""
        if not self.show(context) and self.player.update(self.player.address, ONLY_CHECK, reward):
            row = self.encoder.learn(context)
            self._follow()
            self._write(self._target, 0, *row)
        if not place or self.regression is None:
            return self.player.update(self.player.address, arm, reward)
        self.regression.expect_positions(_PLACES_ADDRESS + PLACES.itemsize * place)
        try:
            return self.player.update(self.player.address, arm, reward)
        finally:
            self.regression.expect_positions(0)

    def update_many(self, played: np.ndarray, rewards: np.ndarray, given: Any, places: np.ndarray | None) -> None:
        """Takes in rewards that the player is known to accept."""
        batches: Iterable[tuple[slice, np.ndarray | None]] = [(slice(None), None)]
        if given is not None or self.needs_context:
            contexts, encoder = self._checked(given, learn=True)
            if len(contexts) != len(rewards):
                raise InputError(
                    f"There are {len(rewards):,} rewards but {len(contexts):,} contexts. Give one for each."
                )
            batches = self.adopt(contexts, encoder)
        try:
            if self.regression and places is not None:
                self.regression.expect_positions(places.ctypes.data)
            for rows, features in batches:
                self.player.update_many(played[rows], rewards[rows], features)
        finally:
            if self.regression:
                self.regression.expect_positions(0)

    def _admit(self, context: Any, encoder: Encoder) -> list[Pair]:
        """The context's pairs, once it is known to fit the earlier ones."""
        found = pairs(context)
        if context is None:
            if encoder.shape is not None or not self.regression:
                raise InputError(_FORGOTTEN)
            return found
        if not self.regression:
            self._require_numbers(context if isinstance(context, list | tuple | np.ndarray) else None)
        if encoder.expect(context) and encoder is self.encoder:
            self._follow()
        return found

    def _require_numbers(self, given: Any) -> None:
        array = np.asarray(given)
        if array.dtype.kind not in "biuf" or np.isnan(array).any():
            raise InputError(
                f"{self.player.policy.name} takes a context as a list of numbers with none missing. For dicts, use "
                "contextual."
            )

    def _checked(self, given: Any, learn: bool) -> tuple[Contexts, Encoder]:
        """The contexts, checked, and the encoder that would follow them. Nothing changes until `adopt`."""
        if given is None:
            raise InputError(_FORGOTTEN)
        contexts, encoder = as_contexts(given), self.encoder.copy()
        if isinstance(contexts, Columns):
            if not self.regression:
                self._require_numbers(None if contexts.named else list(contexts.by_key.values()))
            encoder.expect(contexts)
        else:
            for place, context in enumerate(contexts):
                try:
                    self._admit(context, encoder)
                except InputError as error:
                    raise InputError(f"At position {place}: {error}") from None
        if learn:
            encoder.learn_many(contexts)
        if self.regression:
            self.regression.check_size(self.player.problem.arms, encoder.width)
        return contexts, encoder

    def features_of_many(self, given: Any) -> Iterator[np.ndarray]:
        """Some rows at a time. Nothing is learnt from them."""
        return (features for _, features in self.adopt(*self._checked(given, learn=False)))

    def adopt(self, contexts: Contexts, encoder: Encoder) -> Iterator[tuple[slice, np.ndarray]]:
        """The contexts' features, some rows at a time."""
        self.encoder = encoder
        self._follow()
        return ((rows, encoder.encode_many(contexts[rows])) for rows in chunks(len(contexts)))

    def model(self) -> Regression:
        if self.regression is None:
            raise InputError(f"{self.player.policy.name} has no model of the reward. Use contextual.")
        return self.regression

    def chances(
        self, features: np.ndarray, among: np.ndarray | None = None, count: int = 1, position: int = 0
    ) -> np.ndarray:
        """`[context, arm]`. Without a regression, it is only for single choices among all arms."""
        if self.regression:
            available = np.full((len(features), self.regression.arms), among is None)
            available[:, () if among is None else among] = True
            return self.regression.chances(features, available, count, position)
        found = []
        for self.player.context[:] in features:
            found.append(self.player.chances())
        return np.array(found)
