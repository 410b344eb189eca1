"""A slice of one policy's runs: the unit of work for a thread or a worker on another machine."""

from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np

from armwise.engine.compiling import compiled, no_choice
from armwise.engine.memory import Memory, address_table, seed_streams, to_lanes
from armwise.engine.standings import keeps_standings, tree_cells
from armwise.kernels.compiler.records import Cells, Record
from armwise.kernels.random import POLICY, REWARDS
from armwise.policies import Policy, Rule
from armwise.simulation.job import Job
from armwise.simulation.means import TIE_ROUNDINGS
from armwise.simulation.methods import ENGINES, Method, cells_per_run
from armwise.simulation.outcome import KEPT, Ends, Outcome, gather, places_in_kept, with_gains
from armwise.simulation.rounds import NO_CHOICE, STOPPED, WorldLayout

MOST_TRACED_ARMS = 100
WAVE_CELLS = 400_000


@dataclass(frozen=True)
class Task:
    job: Job
    policy: Policy
    method: Method
    first_run: int
    runs: int
    most_steps: int = 2**62  # For each run in leaps.


def runs_in(cells: int, job: Job, rule: Rule, lanes: int) -> int:
    """The runs that fill about so many cells of memory, in whole blocks."""
    each = cells_per_run(rule, job.problem) + job.problem.arms * job.problem.features
    return -(-cells // (lanes * (each + (0 if job.steady else len(KEPT) * len(job.marks))))) * lanes


def _addresses(table: np.ndarray) -> range:
    return range(table.ctypes.data, table.ctypes.data + table.nbytes, table.strides[0])


class _Stage:
    """The memory of a policy and its world. A task's runs pass through it in waves, which stay in the cache."""

    def __init__(self, task: Task, signal: np.ndarray) -> None:
        job, lanes = task.job, task.method.lanes
        precision = numba.float32 if task.method.single else numba.float64
        rule, world = with_gains(task.policy.rule_for(job.problem)), job.source.world(job.horizon)
        scratch = tree_cells(job.problem.arms) if lanes == 1 and keeps_standings(rule) else 0
        if scratch or task.method.name == "leaps":  # These score few arms in a round, so brackets would not pay.
            rule = replace(rule, costly=False)
        self.task, self.world = task, world
        self.size = min(task.runs, runs_in(WAVE_CELLS, job, rule, lanes))  # The runs in a wave.
        blocks = -(-self.size // lanes)
        self.memory = memory = Memory(rule, job.problem, job.seed, precision, lanes, blocks, task.first_run, scratch)
        self.fresh = [memory.arms[0].copy(), memory.shared[0].copy()] if task.runs > self.size else []

        self.true = job.source.truths(job.seed, task.first_run, blocks * lanes)
        slots, queue_slots = self.true.shape[-1] - 1, job.problem.features and job.problem.features + 1
        truth_record, totals_record = Record(["mean"], precision, lanes), Record(KEPT, numba.float64, lanes)
        self.truths = truth_record.zeros(blocks, job.problem.arms, slots=slots)
        self.streams = memory.layout.stream.zeros(blocks)
        self.kept = totals_record.zeros(places_in_kept(job, task.first_run, blocks, lanes)[-1] + 1, len(job.marks))
        traced = job.problem.arms if task.first_run == 0 and job.problem.arms <= MOST_TRACED_ARMS else 0
        self.trace = np.zeros((len(job.marks), traced, 2))

        constants, by_block = Cells(world.constants, precision), {"truths": self.truths, "stream": self.streams}
        self.common: dict[str, Any] = {
            "constants": constants.pack(world.constants),
            "slots": slots,
            "queue": memory.layout.event.zeros(job.waiting, slots=queue_slots),
            "queue_length": job.waiting,
            "queue_slots": queue_slots,
            "batch": job.batch,
            "delay": job.delay,
            "marks": job.marks,
            "kept": self.kept,
            "trace": self.trace,
            "traced": 0,
            "most_steps": task.most_steps,
            "signal": signal,
            "done_before": 0.0,
            "done_each": min(lanes / task.runs, 1) / job.horizon,
        }
        world_state = Cells(self.common | by_block, numba.float64)
        self.world_states = address_table(world_state, self.common, by_block)
        self.cells = dict(zip(world_state.kinds, self.world_states.T, strict=False))
        slack = TIE_ROUNDINGS * float(np.finfo(precision.name).eps) if job.problem.values or job.problem.levels else 0.0
        world_layout = WorldLayout(truth_record, totals_record, constants, world_state, slots > 0, slack)
        self.engine = compiled(task.policy, ENGINES[task.method.name], rule, memory.layout, world, world_layout)

    def play(self, first_run: int, runs: int) -> Outcome | None:
        task, job, memory, lanes = self.task, self.task.job, self.memory, self.task.method.lanes
        blocks = -(-runs // lanes)
        places = places_in_kept(job, first_run, blocks, lanes)
        kept = self.kept[: places[-1] + 1]
        if first_run > task.first_run:  # The engines keep their clock in registers, so that needs no resetting.
            memory.arms[:], memory.shared[:] = self.fresh
            kept[:] = 0
            seed_streams(memory.streams, job.seed, POLICY, first_run)
            self.true = job.source.truths(job.seed, first_run, len(self.truths) * lanes)
        seed_streams(self.streams, job.seed, REWARDS, first_run)
        if first_run == task.first_run or job.source.fixed_means is None or not job.steady:
            self.truths[:] = self.true[..., None] if len(self.true) == 1 else to_lanes(self.true, lanes)
        self.cells["kept"][:blocks] = kept.ctypes.data + places * kept.strides[0]
        self.cells["traced"][0] = self.trace.shape[1] if first_run == 0 else 0
        runs_before = first_run - task.first_run + np.arange(0, runs, lanes)
        self.cells["done_before"].view(float)[:blocks] = runs_before / task.runs

        for status in map(self.engine, _addresses(memory.states[:blocks]), _addresses(self.world_states)):
            if status == NO_CHOICE:
                raise no_choice(task.policy)
            if status == STOPPED:
                return None

        def by_run(array: np.ndarray) -> np.ndarray:
            return array.swapaxes(0, 1).reshape(job.problem.arms, -1)[:, :runs]

        whole = remembered = by_run(memory.field("pulls")), by_run(memory.field("total"))
        if memory.rule.forgets:
            whole = by_run(memory.field("plays")), by_run(memory.field("_gains"))
        means = by_run(self.truths[:, :, 0]) if self.world.move else self.true[:runs, :, 0].T
        tallies = np.array([by_run(self.truths[:, :, 1 + slot]).sum(axis=1) for slot in job.source.tallied])
        ends = Ends(*remembered, *whole, means.astype(float, order="C"), tallies)
        return gather(job, first_run, kept, self.trace, ends)


def run_task(task: Task, signal: np.ndarray) -> Outcome | None:
    """None if it was stopped, or ran out of steps."""
    stage, end = _Stage(task, signal), task.first_run + task.runs
    outcome = stage.play(task.first_run, stage.size)
    for first in range(task.first_run + stage.size, end, stage.size):
        if not outcome or not (later := stage.play(first, min(stage.size, end - first))):
            return None
        outcome.extend(later)
    return outcome
