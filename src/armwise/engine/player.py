"""One run of a policy, driven from Python by arm positions. `Bandit` adds names, checks and storage."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from armwise.engine import serving
from armwise.engine.compiling import compiled, no_choice
from armwise.engine.memory import CLOCK, Memory
from armwise.engine.serving import LARGEST_REWARD, SETUP
from armwise.errors import InputError
from armwise.policies.contract.policy import Policy
from armwise.policies.contract.problem import Problem

TRIALS = 100_000  # Choices tried to estimate chances that have no formula: a standard error of at most 0.0016.
BATCH_STEPS = 1000  # A larger batch is dealt out in this many lumps to find its shares.


def _address(array: np.ndarray | None) -> int:
    return 0 if array is None else array.ctypes.data


class Player:
    def __init__(self, policy: Policy, problem: Problem, seed: int) -> None:
        self.policy, self.problem, self.rule = policy, problem, policy.rule_for(problem)
        self.memory = Memory(self.rule, problem, seed)
        self._event = self.memory.layout.event.zeros(slots=problem.features)
        self.context = self._event[2:, 0]  # Written before a call, for the policy to read as `now.context`.
        highest = 1.0 if problem.rewards in ("bernoulli", "bounded") else LARGEST_REWARD
        limits = {"lowest": max(problem.lowest, -LARGEST_REWARD), "highest": highest}
        kind = {"whole": problem.rewards in ("bernoulli", "poisson"), "levels": len(problem.levels)}
        self._setup = SETUP.pack(
            {"state": self.memory.states, "event": self._event, "features": problem.features} | limits | kind
        )
        self.address = self._setup.ctypes.data
        self._spare: Player | None = None
        self._scratch: Player | None = None
        self._kernels: dict[Any, Any] = {}
        self.choose, self.update = self.kernel(serving.chooser), self.kernel(serving.updater)
        try:
            self.catch_up()
        except InputError:
            # Until a first context shows its length, a policy's first survey may find nothing to read.
            if problem.features or not policy.contextual:
                raise

    def kernel(self, build: Callable[..., Any]) -> Any:
        if build not in self._kernels:
            self._kernels[build] = compiled(self.policy, build, self.rule, self.memory.layout)
        return self._kernels[build]

    def catch_up(self) -> None:
        """Follows a change to the sums that did not come through `update`."""
        self.update(self.address, -1, 0.0)

    def choose_many(self, count: int, contexts: np.ndarray | None = None, in_earnest: bool = True) -> np.ndarray:
        positions, contexts = np.empty(count, np.int64), self._checked(contexts, count)
        choose = self.kernel(serving.batch_chooser)
        if not choose(self.address, count, _address(positions), _address(contexts), in_earnest):
            raise no_choice(self.policy)
        return positions

    def update_many(self, positions: np.ndarray, rewards: np.ndarray, contexts: np.ndarray | None = None) -> int:
        """-1, or else the first row whose reward is not of the problem's kind; then nothing has changed."""
        positions, rewards = np.ascontiguousarray(positions, np.int64), np.ascontiguousarray(rewards, float)
        assert positions.shape == rewards.shape == (len(rewards),)
        assert ((positions >= 0) & (positions < self.problem.arms)).all()
        arrays = (positions, rewards, self._checked(contexts, len(rewards)))
        return int(self.kernel(serving.batch_updater)(self.address, len(rewards), *map(_address, arrays)))

    def first_refused(self, rewards: np.ndarray) -> int:
        """What `update_many` would return."""
        rewards = np.ascontiguousarray(rewards, float)
        return int(self.kernel(serving.batch_updater)(self.address, len(rewards), 0, _address(rewards), 0))

    def _checked(self, contexts: np.ndarray | None, count: int) -> np.ndarray | None:
        return None if contexts is None else np.ascontiguousarray(contexts, float).reshape(count, self.problem.features)

    def rankings(self, count: int, among: np.ndarray | None, trials: int = 1, in_earnest: bool = True) -> np.ndarray:
        """Rankings of `count` distinct arms, as `[trial, place]`. The first counts as chosen, if in earnest."""
        if not in_earnest:
            return self._twin().rankings(count, among, trials)
        if self._scratch is None:
            self._scratch = Player(self.policy, self.problem, 0)
            self._scratch.memory.clock("stream")[0] = self.memory.clock("stream")[0]
        among = np.arange(self.problem.arms) if among is None else among
        pool, shown = np.concatenate([among, among], dtype=np.int64), np.empty((trials, count), np.int64)
        run = (self.address, self._scratch.address, self.memory.shared.size)
        if not self.kernel(serving.ranker)(*run, _address(pool), len(among), count, _address(shown), trials):
            raise no_choice(self.policy)
        return shown

    def carried_into(self, problem: Problem, removed: int | None = None) -> "Player":
        """A player that goes on from this one, with a longer context, one more arm at the end, or one removed."""
        new = Player(self.policy, problem, 0)
        target = new.state()
        # A regression has its own way to change size, and a policy's own slots follow the context's length.
        remade = {"arm.slots", "shared.slots"} if problem.features != self.problem.features else set()
        if problem.regression:
            remade = {"shared.slots"}
        for name, part in self.state().items():
            if name.startswith("arm.") and removed is not None:
                part = np.delete(part, removed, axis=0)
            if name not in remade:
                target[name][tuple(map(slice, part.shape))] = part
        if removed is not None:
            played = target["recent"][:, 0]
            played[:] = np.where(played == removed, -1, played - (played > removed))
            if "arm.pending" in target:
                target["pending"][:] = target["arm.pending"].sum()
        new.catch_up()
        return new

    def _among(self, among: np.ndarray | None) -> "Player":
        """A private copy that has only these arms. It lasts until the next is made."""
        twin = self._twin()
        if among is None:
            return twin
        twin = copy.copy(twin)
        memory = twin.memory = copy.copy(twin.memory)
        memory.arms[:, : len(among)] = memory.arms[:, among]
        memory.arms, memory.scores = memory.arms[:, : len(among)], memory.scores[: len(among)]
        twin.problem = memory.problem = replace(self.problem, arms=len(among), values=None)
        memory.clock("count")[0] = len(among)
        twin.catch_up()
        return twin

    def _twin(self) -> "Player":
        """A private copy, which other threads cannot change meanwhile."""
        if self._spare is None:
            self._spare = Player(self.policy, self.problem, 0)
        self._spare.memory.clock("count")[0] = self.problem.arms
        pairs = list(zip(self._spare._changing(), self._changing(), strict=True))
        while True:
            before = self.memory.clock("seen")[0], self.memory.clock("pending")[0]
            for target, source in pairs:
                target.data[:] = source.data  # Unlike NumPy's, this copy keeps the GIL.
            if before == (self.memory.clock("seen")[0], self.memory.clock("pending")[0]):
                return self._spare

    def _changing(self) -> list[np.ndarray]:
        memory, clock = self.memory, self.memory.states[0, : len(CLOCK)]
        arrays = memory.arms, memory.shared, memory.streams, memory.recent, self._event, clock
        return [array.reshape(-1) for array in arrays]

    def chances(self, among: np.ndarray | None = None) -> np.ndarray:
        """Of the next choice, for all arms or for two or more eligible ones. Asking does not change it."""
        twin = self._among(among)
        if self.rule.chances:
            context = [twin.context] if self.problem.features else []
            return np.asarray(self.rule.chances(*twin.memory.first_run(), *context))
        stream = twin.memory.streams.copy()
        answered, weights = twin.kernel(serving.weigher)(twin.address), twin.memory.scores.ravel()
        if (twin.memory.streams != stream).any():
            weights = np.bincount(twin.choose_many(TRIALS, in_earnest=False), minlength=len(weights))
        if not answered or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
            raise no_choice(self.policy)
        return weights / weights.sum()

    def shares(self, count: int, among: np.ndarray | None = None) -> np.ndarray:
        """Of the next `count` choices, with no reward in between. Only a rule that counts those changes its mind."""
        if count == 1 or "pending" not in self.rule.fields:
            return self.chances(among)
        twin, steps = self._among(among), min(count, BATCH_STEPS)
        pending, weights = twin.state()["arm.pending"], twin.memory.scores.ravel()
        weigh, shares = twin.kernel(serving.weigher), np.zeros(len(pending))
        for size in np.diff(np.arange(steps + 1) * count // steps):
            if not weigh(twin.address):
                raise no_choice(self.policy)
            lump = size * weights / weights.sum()
            shares, pending[:] = shares + lump / count, pending + lump
            twin.memory.clock("pending")[0] += size
        return shares

    def snapshot(self) -> dict[str, np.ndarray]:
        return self._twin().state()

    def absorb(self, count: np.ndarray, total: np.ndarray, spread: np.ndarray) -> None:
        """Takes in one period's rewards, known only by each arm's count, sum and sum of squared deviations."""
        if self.problem.levels or self.problem.features:
            raise InputError("Sums do not say which levels or contexts were seen. Give the rewards to update_many.")
        if self.rule.learn or self.rule.forgets:
            self.update_many(*_evenly_spaced(count, total, spread, self.problem.rewards))
            return
        arms = self.memory.first_run()[1]
        if "spread" in self.rule.fields:
            gap = total / np.maximum(count, 1) - arms.total / np.maximum(arms.pulls, 1)
            arms.spread += spread + gap**2 * count * arms.pulls / np.maximum(count + arms.pulls, 1)
        if "pending" in self.rule.fields:
            arms.pending -= np.minimum(arms.pending, count)
        arms.pulls += count
        arms.total += total
        self.memory.clock("seen")[0] += count.sum()
        self.memory.clock("pending")[0] = max(0, self.memory.clock("pending")[0] - count.sum())
        self.catch_up()

    def state(self) -> dict[str, np.ndarray]:
        """Views of all that changes, by name, so that stored state does not depend on the layout in memory."""
        memory, (_, arms, shared) = self.memory, self.memory.first_run()
        views = {f"arm.{name}": getattr(arms, name) for name in (*memory.layout.arm.names, "slots")}
        views |= {f"shared.{name}": memory.shared[0, place] for place, name in enumerate(memory.layout.shared.names)}
        views |= {"shared.slots": shared.slots, "stream": memory.streams[0, :, 0], "recent": memory.recent[..., 0]}
        return views | {name: memory.clock(name) for name in CLOCK}


def _evenly_spaced(
    count: np.ndarray, total: np.ndarray, spread: np.ndarray, kind: str
) -> tuple[np.ndarray, np.ndarray]:
    """A sequence of arms and rewards with these sums, for a rule to which the order matters."""
    arm = np.repeat(np.arange(len(count)), count.astype(int))
    turn, size, mean = np.arange(len(arm)) - (count.cumsum() - count)[arm], count[arm], total[arm] / count[arm]
    if kind in ("bernoulli", "poisson"):
        rewards = np.floor((turn + 1) * mean + 0.5) - np.floor(turn * mean + 0.5)
    else:
        paired = size - size % 2
        swing = np.sqrt(spread[arm] / np.maximum(paired, 1)) if kind == "normal" else 0
        rewards = mean + (turn < paired) * (-1) ** turn * swing
    order = np.argsort((turn + 0.5) / size, kind="stable")
    return arm[order], rewards[order]
