"""A policy's model of the reward on its own: it reads contexts as users give them, learns in batches, and is stored."""

import io
import json
import secrets
import zipfile
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from armwise.errors import InputError
from armwise.kernels.random import POLICY, stream_states
from armwise.models.arm_features import AllFeatures, Features, encode_arm, encode_arms
from armwise.models.contexts import chunks, pairs, plain
from armwise.models.encoder import Contexts, Encoder
from armwise.policies.contract.catalogue import as_policy
from armwise.policies.contract.policy import Policy
from armwise.policies.contract.problem import Problem

VERSION = 2


class RewardModel:
    """A `Regression` with the encoders of its contexts and arms, which it knows by position.

    Several threads may predict at once, but not while one learns or ranks.
    """

    def __init__(self, policy: Policy | str, n_arms: int, binary: bool, features: AllFeatures | None = None) -> None:
        self.policy, self.binary, self.encoder = as_policy(policy), binary, Encoder()
        rows, self.arm_encoder = encode_arms(features, range(n_arms))
        problem = Problem(n_arms, "bernoulli" if binary else "normal", arm_features=rows)
        regression = self.policy.regression(problem)
        if regression is None or (rows is not None and not self.policy.takes_features):
            lacks = "model of the reward" if regression is None else "use for the arms' features"
            raise InputError(f"{self.policy.name} has no {lacks}. Use contextual.")
        self.regression = regression
        self.most_width: int | None = None
        """If set, a batch that would make the encoder wider is learnt without its new keys and categories."""
        self.seed(secrets.randbits(63))

    @property
    def n_arms(self) -> int:
        return self.regression.arms

    def add_arm(self, features: Features | None = None) -> None:
        row, encoder = encode_arm(features, self.n_arms, self.arm_encoder)
        self.regression.add_arm(row)
        self.arm_encoder = encoder

    def replace_arm(self, arm: int, features: Features | None = None) -> None:
        """Gives a new arm the position of one that has gone."""
        row, encoder = encode_arm(features, arm, self.arm_encoder)
        self.regression.replace_arm(range(self.n_arms)[arm], row)
        self.arm_encoder = encoder

    def check(self, context: Any) -> Any:
        """Refuses a context that cannot be used. Returns it as JSON values, which mean the same."""
        if pairs(context):
            self.encoder.check_shape(context)
        return plain(context)

    def learn(
        self,
        contexts: Contexts,
        arms: ArrayLike,
        weights: ArrayLike,
        rewards: ArrayLike,
        squares: ArrayLike | None = None,
        positions: ArrayLike | None = None,
    ) -> None:
        """Takes in rows, each of `weight` decisions whose rewards total `reward`, at a position in a ranking.

        So weight 0 adds a late reward to a decision already counted. If that decision had a reward before, `squares`
        should hold the growth in the square of its total.
        """
        arms, rewards = np.asarray(arms, np.int64), np.asarray(rewards, float)
        weights = np.broadcast_to(np.asarray(weights, float), rewards.shape)
        squares = rewards**2 / np.where(weights > 0, weights, 1) if squares is None else np.asarray(squares, float)
        positions = np.broadcast_to(np.asarray(0 if positions is None else positions, float), rewards.shape)
        if not len(contexts) == len(arms) == len(rewards) or ((arms < 0) | (arms >= self.n_arms)).any():
            raise InputError(f"Give one arm from 0 to {self.n_arms - 1} and one reward for each context.")
        if not np.isfinite(squares + weights + rewards).all() or not (positions >= 0).all():
            raise InputError("Weights and rewards must be finite numbers, and positions count from 0.")
        counted = np.flatnonzero(weights > 0)
        before = None if self.most_width is None else self.encoder.copy()
        self.encoder.learn_many(
            [contexts[row] for row in counted] if isinstance(contexts, list | tuple) else contexts[counted]  # type: ignore[call-overload]
        )
        if before is not None and self.encoder.width > (self.most_width or 0):
            self.encoder = before
        if self.encoder.width != self.regression.width:
            self.regression.widen(self.encoder.width)
        outcomes = np.column_stack([arms, weights, rewards, squares, positions])
        for some in chunks(len(arms)):
            self.regression.learn(self.encoder.encode_many(contexts[some]), outcomes[some])

    def predict(self, contexts: Contexts) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's mean reward, and the standard deviation of that estimate, by `[context, arm]`."""
        found = np.empty((2, len(contexts), self.n_arms))
        for some in chunks(len(contexts)):
            found[:, some] = self.regression.estimates(self.encoder.encode_many(contexts[some]))
        return found[0], found[1]

    def average(self, contexts: Contexts) -> tuple[np.ndarray, np.ndarray]:
        """As `predict`, by arm, for the mean reward over a group of contexts."""
        return self.regression.average(self.encoder.encode_many(contexts))

    def probabilities(
        self,
        contexts: Contexts,
        available: ArrayLike | None = None,
        values: Sequence[float] | None = None,
        minimize: bool = False,
        count: int = 1,
        position: int = 0,
        floor: float | None = None,
    ) -> np.ndarray:
        """The policy's chances by `[context, arm]`, for a position in a ranking of `count`.

        `available` is a mask by arm, or by context and arm.
        """
        found = np.empty((len(contexts), self.n_arms))
        mask = np.broadcast_to(np.asarray(True if available is None else available, bool), found.shape)
        if not 0 <= position < count or (mask.sum(axis=1) < count).any():
            raise InputError(f"{'No arm is' if count == 1 else 'Too few arms are'} available. Leave at least {count}.")
        self.regression.aim(values, minimize, floor)
        for some in chunks(len(contexts)):
            found[some] = self.regression.chances(self.encoder.encode_many(contexts[some]), mask[some], count, position)
        return found

    def seed(self, seed: int) -> None:
        """Restarts the random stream of `rank`, which is not stored."""
        self._stream = stream_states(seed, POLICY, 0, 1)[0]

    def rank(
        self,
        count: int,
        context: Any = None,
        eligible: np.ndarray | None = None,
        values: Sequence[float] | None = None,
        minimize: bool = False,
        floor: float | None = None,
    ) -> tuple[list[int], list[float]]:
        """Draws `count` distinct arms, with the chance that each had of its place. `eligible` holds positions."""
        if not 1 <= count <= (self.n_arms if eligible is None else len(eligible)):
            raise InputError(f"Too few arms are available. Leave at least {count}.")
        if eligible is not None and (
            len(eligible) > self.n_arms or eligible.min() < 0 or eligible.max() >= self.n_arms
        ):
            raise InputError(f"The eligible arms must be distinct positions from 0 to {self.n_arms - 1}.")
        self.regression.aim(values, minimize, floor)
        return self.regression.rank(np.array(self.encoder.encode(context), float), count, eligible, self._stream, True)

    def singles_out(self, contexts: Sequence[Any], arms: Sequence[int]) -> bool:
        """Whether it may hold more of these contexts than their part in a crowd's sums."""
        return self.regression.singles_out(self.encoder.encode_many(contexts), arms, self.encoder)

    def to_bytes(self) -> bytes:
        """A NumPy `.npz` archive."""
        about = {"version": VERSION, "policy": str(self.policy), "binary": self.binary, "arms": self.n_arms}
        encoders = {"encoder": self.encoder.to_dict(), "arm_encoder": self.arm_encoder and self.arm_encoder.to_dict()}
        arrays: dict[str, Any] = self.regression.stored()
        np.savez(file := io.BytesIO(), about=np.frombuffer(json.dumps(about | encoders).encode(), np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as stored:
                parts = dict(stored)
            about = json.loads(parts.pop("about").tobytes())
            if about["version"] > VERSION:
                raise InputError("This model was stored by a newer armwise. Upgrade to open it.")
            model = cls(about["policy"], about.get("arms") or len(parts["sums"]), about["binary"])
            model.encoder = Encoder.from_dict(about["encoder"])
            model.arm_encoder = Encoder.from_dict(about["arm_encoder"]) if about.get("arm_encoder") else None
            model.regression.widen(model.encoder.width)
            model.regression.restore({name: parts[name] for name in model.regression.stored()})
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, ValueError, EOFError, zipfile.BadZipFile):
            raise InputError("The stored model is damaged. Rebuild it from its decisions.") from None
        return model
