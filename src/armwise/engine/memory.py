"""Where a rule's state lies in memory, for one run or for many side by side."""

import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import numba
import numpy as np

from armwise.errors import InputError
from armwise.kernels.compiler.records import Cells, Record
from armwise.kernels.random import POLICY, seed_words, stream_layout
from armwise.policies.contract.problem import Problem
from armwise.policies.contract.rule import Rule, slot_count

# The first cells of a `RunState`, which compiled code moves.
CLOCK = {"seen": 0, "pending": 0, "bracket_start": 0, "bracket_end": -1}
ARMS_AT_ONCE = 16  # In a single run.


class Layout(NamedTuple):
    """The types that compiled code is specialised to. Sizes that vary with the problem are not among them."""

    arm: Record
    shared: Record
    stream: Record
    row: Record  # One number for each lane, `x`.
    event: Record  # A choice and its reward, with the context in the slots.
    constants: Cells
    state: Cells  # Where everything else is.
    lanes: int
    has_slots: bool
    padding: int  # Unused slots after each arm of a rule that has none.
    brackets: bool


def to_lanes(by_run: np.ndarray, lanes: int) -> np.ndarray:
    """`[run, ...]` as `[block, ..., lane]`."""
    return np.moveaxis(by_run.reshape(-1, lanes, *by_run.shape[1:]), 1, -1)


def to_runs(by_lane: np.ndarray) -> np.ndarray:
    """`[block, ..., lane]` as `[run, ...]`."""
    return np.moveaxis(by_lane, -1, 1).reshape(-1, *by_lane.shape[1:-1])


def seed_streams(streams: np.ndarray, seed: int, purpose: int, first_run: int) -> np.ndarray:
    """Starts and returns the streams, which are `[block, word, lane]`."""
    blocks, _, lanes = streams.shape
    words = seed_words(seed, purpose, first_run, blocks * lanes).reshape(2, blocks, lanes).swapaxes(0, 1)
    streams[:, 0::2], streams[:, 1::2] = words, words >> np.uint64(32)
    return streams


def address_table(cells: Cells, shared: Mapping[str, Any], by_block: Mapping[str, np.ndarray]) -> np.ndarray:
    """One row of cells for each block, in which each array of `by_block` points to that block's part."""
    blocks = len(next(iter(by_block.values())))
    table = np.tile(cells.pack({**shared, **by_block}), (blocks, 1))
    for name, array in by_block.items():
        table[:, list(cells.kinds).index(name)] += np.arange(blocks) * array.strides[0]
    return table


class Memory:
    """The state of `blocks` × `lanes` runs of one rule, before their first round."""

    def __init__(
        self, rule: Rule, problem: Problem, seed: int, precision: Any = numba.float64, lanes: int = 1, blocks: int = 1,
        first_run: int = 0, scratch: int = 0,
    ) -> None:  # fmt: skip
        self.rule, self.problem = rule, problem
        brackets = rule.costly and not rule.forgets
        fields = self._first_fields(brackets)
        arm = Record(fields, precision, lanes, ones=() if "value" in fields else ("value",))
        shared = Record({**rule.shared, **rule.tallies}, precision, lanes)
        stream, row = stream_layout(precision, lanes), Record("x", precision, lanes)
        event, constants = Record(("arm", "reward"), precision, lanes), Cells(rule.constants, precision)

        # Arms an even number of rows apart would crowd a field into a few of the cache's sets.
        padding = int(lanes > 1 and rule.slots is None and len(fields) % 2 == 0)
        self.arms = arm.zeros(blocks, problem.arms, slots=slot_count(rule.slots) + padding)
        for position, first in enumerate(fields.values()):
            self.arms[:, :, position] = np.asarray(first)[..., None]
        self.shared = shared.zeros(blocks, slots=slot_count(rule.shared_slots))
        self.shared[:, : len(shared.names)] = np.array([*rule.shared.values(), *rule.tallies.values()])[:, None]
        for array, record, first in ((self.arms, arm, rule.slots), (self.shared, shared, rule.shared_slots)):
            if first is not None:
                array[..., len(record.names) :, :] = first[..., None]
        self.streams = seed_streams(stream.zeros(blocks), seed, POLICY, first_run)
        spare = ARMS_AT_ONCE + self.arms.shape[2]  # Random scores spill past the end, or keep a spare arm there.
        self.scores = row.zeros(max(problem.arms + spare, scratch))[: problem.arms]
        self.recent = event.zeros(rule.window)  # Blocks run one after another, so they can share this.

        by_block = {"arms": self.arms, "shared": self.shared, "stream": self.streams}
        self._common = {
            **CLOCK,
            "constants": constants.pack(rule.constants),
            "scores": self.scores,
            "recent": self.recent,
            "levels": np.array(problem.levels, float),
            "count": problem.arms,
            "slots": slot_count(rule.slots),
            "horizon": problem.horizon or 0,
            "window": rule.window,
            "discount": float(rule.discount),
        }
        state = Cells(self._common | by_block, numba.float64)
        self.states = address_table(state, self._common, by_block)
        has_slots = rule.slots is not None
        self.layout = Layout(arm, shared, stream, row, event, constants, state, lanes, has_slots, padding, brackets)

    def _first_fields(self, brackets: bool) -> dict[str, Any]:
        for name in {"pulls", "total", "value", "plays", "early", "late"} & set(self.rule.fields):
            raise InputError(f"The field name {name!r} belongs to the engine. Give the policy's field another name.")
        fields: dict[str, Any] = {"pulls": 0.0, "total": 0.0, **self.rule.fields}
        if self.problem.values is not None:
            fields["value"] = self.problem.values
        if self.rule.forgets:
            fields["plays"] = 0.0
        if brackets:
            fields["early"] = fields["late"] = math.inf
        return fields

    def field(self, name: str) -> np.ndarray:
        """A view of one field, as `[block, arm, lane]`."""
        return self.arms[:, :, self.layout.arm.names.index(name)]

    def first_run(self) -> tuple[Any, Any, Any]:
        """The constants, arms and shared fields of the first run, by attribute, for plain Python to read."""
        arms = dict(zip(self.layout.arm.names, self.arms[0, :, :, 0].T, strict=False))
        arms.setdefault("value", np.ones(self.problem.arms))
        shared = dict(zip(self.layout.shared.names, self.shared[0, :, 0], strict=False))
        arms["slots"] = self.arms[0, :, len(self.layout.arm.names) :, 0]
        shared["slots"] = self.shared[0, len(shared) :, 0]
        return SimpleNamespace(**self.rule.constants), SimpleNamespace(**arms), SimpleNamespace(**shared)

    def clock(self, name: str) -> np.ndarray:
        """A view of one of the clock's counts, by block."""
        return self.states[:, list(self.layout.state.kinds).index(name)]
