"""Replays a table with a row for each round and a column of rewards for each arm."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from armwise.errors import InputError
from armwise.kernels.compile import scalar
from armwise.kernels.compiler.records import real
from armwise.naming import label, mention
from armwise.policies.contract.problem import KINDS, checked_levels
from armwise.policies.contract.views import Constants
from armwise.simulation.arm_options import ArmOptions, Arms, Problems
from armwise.simulation.source import Scene, Source, Truth, World
from armwise.tables import Table, read_table
from armwise.tables.columns import names
from armwise.tables.columns.roles import holds_outcomes

_BOOKKEEPING = (*names.PERIOD, *names.UNIT, "t", "time", "step", "trial", "id", "index", "row")


@scalar
def _cell(self: Constants, truth: Truth, scene: Scene) -> float:
    return real(truth, self.cells[scene.round * self.columns + scene.position])


@dataclass(frozen=True, eq=False)
class Replay(Source):
    """Every run meets the same rewards, so runs differ only by the policy's own draws and ties."""

    names: tuple[str, ...]
    cells: np.ndarray  # [round, arm]
    rewards: str
    noise: float = 1.0
    levels: tuple[float, ...] = ()
    rounds: int | None = None
    ends = True

    @cached_property
    def fixed_means(self) -> np.ndarray:  # type: ignore[override]
        return self.cells.mean(axis=0)

    def world(self, horizon: int) -> World:
        constants = {"cells": self.cells, "columns": len(self.names)}
        return World(draw=_cell, constants=constants, single=self.rewards == "bernoulli")

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        return self.fixed_means[None, :, None]

    def hindsight(self, marks: np.ndarray, values: tuple[float, ...] | None) -> np.ndarray:
        """What the column that ends best has earned by each mark. Regret is measured against it."""
        worth = np.broadcast_to(values or 1.0, len(self.names))
        best = (self.fixed_means * worth).argmax()
        return self.cells[:, best].cumsum(dtype=float)[marks - 1] * worth[best]

    def describe(self) -> str:
        return f"a replayed table of {len(self.names):,} arms with {KINDS[self.rewards]} rewards"


@scalar
def _row_context(self: Constants, scene: Scene) -> None:
    for place in range(self.features):
        scene.context[place] = self.contexts[scene.round * self.features + place]


@scalar
def _row_mean(self: Constants, truth: Truth, scene: Scene) -> None:
    truth.mean = _cell(self, truth, scene)


@dataclass(frozen=True, eq=False)
class ContextReplay(Replay):
    """Each row's context is shown before its choice, and regret is against the row's best reward."""

    contexts: np.ndarray = field(kw_only=True)  # [round, feature]
    fixed_means = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", self.contexts.shape[1])

    def world(self, horizon: int) -> World:
        constants = {**super().world(horizon).constants, "contexts": self.contexts.ravel(), "features": self.features}
        return World(draw=_cell, observe=_row_context, move=_row_mean, constants=constants)

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        return np.zeros((1, len(self.names), 1))

    def hindsight(self, marks: np.ndarray, values: tuple[float, ...] | None) -> np.ndarray:
        return (self.cells * np.array(values or 1.0)).max(axis=1).cumsum()[marks - 1]


def read_replay(given: Any, options: ArmOptions) -> Arms:
    usable, context = ("success", "sheet", "decimal"), options.reading.get("context") or ()
    options.refuse("a replayed table", "drift", "switch", "noises", reading_but=(*usable, "context"))
    context = context.split(",") if isinstance(context, str) else context
    has_rows = isinstance(given, list | tuple) and all(isinstance(row, list | tuple) for row in given)
    if has_rows or isinstance(given, np.ndarray):
        options.refuse("an array, whose columns have no names", reading_but=usable)
        cells, notes = _from_array(given), []
        columns = [str(arm + 1) for arm in range(cells.shape[1])]
    else:
        table = read_table(given, sheet=options.reading.get("sheet"), decimal=options.reading.get("decimal"))
        context = [str(table.column(name.strip())) for name in context]
        columns, cells = _from_table(table, options.reading.get("success"), context)
        notes = table.notes
    if not cells.size:
        raise InputError("The table to replay is empty. Give it a row for each round and a column for each arm.")
    rounds, cells = len(cells), cells[: options.horizon]
    kind, noise, levels = _kind_of(cells, columns, options)
    cells = np.ascontiguousarray(cells, np.uint8 if kind == "bernoulli" else float)
    if context:
        from armwise.models.contexts import Columns
        from armwise.simulation.contextual import encoded

        shown = encoded(table, Columns.of_table(table, context, not isinstance(given, str | PathLike))[: len(cells)])
        source = ContextReplay(tuple(columns), cells, kind, noise, levels, rounds, contexts=shown)
        return Arms(source, (*notes, "Regret is against each row's best reward, so it includes luck."))
    return Arms(Replay(tuple(columns), cells, kind, noise, levels, rounds), tuple(notes))


def _kind_of(cells: np.ndarray, columns: list[str], options: ArmOptions) -> tuple[str, float, tuple[float, ...]]:
    """The kind of reward, its noise and its levels: as given, or else as the table shows them."""
    kind, levels = options.rewards or narrowest_kind(cells), checked_levels(options.levels)
    if kind == "categorical" and not levels:
        levels = tuple(np.unique(cells).tolist())
    if not (fitting := fits(cells, kind, levels)).all():
        row, arm = np.argwhere(~fitting)[0]
        raise InputError(
            f"Round {row + 1:,} of {columns[arm]!r} is {cells[row, arm]:g}, which is no {KINDS[kind]} reward. Leave "
            f"{mention('rewards')} out, to take the kind from the table."
        )
    if kind == "normal":
        return kind, options.noise or float(np.sqrt(cells.var(axis=0).mean())) or 1.0, levels
    options.refuse(f"{KINDS[kind]} rewards", "noise", reading_but=None)
    return kind, 1.0, levels


def narrowest_kind(cells: np.ndarray) -> str:
    return next((kind for kind in ("bernoulli", "bounded") if fits(cells, kind).all()), "normal")


def fits(cells: np.ndarray, kind: str, levels: tuple[float, ...] = ()) -> np.ndarray:
    tests = {
        "bernoulli": lambda: (cells == 0) | (cells == 1),
        "bounded": lambda: (cells >= 0) & (cells <= 1),
        "categorical": lambda: np.isin(cells, levels),
        "normal": lambda: np.isfinite(cells),
        "poisson": lambda: (cells >= 0) & (cells % 1 == 0),
        "exponential": lambda: cells > 0,
    }
    return tests[kind]()


def _from_array(rows: Any) -> np.ndarray:
    if not isinstance(rows, np.ndarray) and len(set(map(len, rows))) > 1:
        raise InputError("The rows to replay differ in length. Give every arm's reward in every round.")
    cells = np.asanyarray(rows)
    if cells.ndim != 2:
        raise InputError.about(
            "replay", f"needs a row for each round and a column for each arm; got shape {cells.shape}."
        )
    if cells.dtype.kind not in "biuf" or not (np.abs(cells.astype(float, copy=False)) <= 1e100).all():
        raise InputError("The array to replay must hold a finite number for each round and arm. Fill in the gaps.")
    return cells


def read_problems(path: str) -> Problems:
    """A file with a row for each problem and a column of means for each arm."""
    table = read_table(path)
    labels = names.named(table.columns, ("problem", "instance", "run", "seed"))
    columns = [column for column in table.columns if column not in labels and not _is_bookkeeping(table, column)]
    if len(columns) < 2:
        raise InputError(f"{table.name} needs a column of means for each arm; it has {names.listed(table.columns)}.")
    if others := [column for column in table.columns if column not in columns]:
        table.note(f"Not taken as arms: {names.listed(others)}.")
    means = _filled(table, columns, None, "A problem needs every arm's mean.")
    return Problems(means, tuple(columns), tuple(table.notes))


def _from_table(table: Table, success: str | None, context: list[str]) -> tuple[list[str], np.ndarray]:
    free = [column for column in table.columns if column not in context]
    others = [column for column in free if _is_bookkeeping(table, column)]
    columns = [column for column in free if column not in others]
    names_arms = any(not holds_outcomes(table, column) for column in names.named(free, names.ARM))
    if names_arms or names.named(columns, (*names.REWARD, *names.TRIALS, "arm")) or len(columns) < 2:
        raise InputError(
            f"To replay {table.name}, it needs a column of rewards for each arm, but it has "
            f"{names.listed(table.columns)}. For the results of a test, use {label('from', mention('arms'))}."
        )
    if others:
        table.note(f"Not taken as arms: {names.listed(others)}. Rows are played in the table's order.")
    return columns, _filled(table, columns, success, "A replay needs every arm's reward in every round.")


def _filled(table: Table, columns: list[str], success: str | None, need: str) -> np.ndarray:
    cells = np.column_stack([table.outcomes(column, success) for column in columns])
    for row, arm in np.argwhere(np.isnan(cells))[:1]:
        raise table.error(row, f"{columns[arm]!r} is blank. {need}")
    return cells


def _is_bookkeeping(table: Table, column: str) -> bool:
    """A column of dates, ids, row numbers or remarks."""
    first = [str(cell).strip() for cell in table.sample(column).head(20)]
    counts_up = len(first) > 3 and any(first == [str(start + row) for row in range(len(first))] for start in (0, 1))
    if counts_up or names.is_named(column, _BOOKKEEPING):
        return True
    return table.sample(column).count() > 0 and not holds_outcomes(table, column)
