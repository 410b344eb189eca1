"""The flexible model as a `Regression`: its changes of size, its stored form, and the calls into its compiled code."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from armwise.kernels.compiler.calls import apart, call, entry
from armwise.kernels.compiler.records import view
from armwise.models.flexible import choosing, learning
from armwise.models.flexible.layout import (
    ARM,
    CENTRES,
    CONTEXT,
    FOUNDING,
    ITEM,
    KEPT,
    MODEL,
    NUMBERS,
    OWN,
    PLACE,
    PLACES,
    SETTINGS,
    SHARED,
    STATE,
    WEIGHT,
    Layout,
    room_for,
)
from armwise.models.flexible.weights import covariance_at
from armwise.models.regression import Parts, Regression

OPTIMISM, MORE_OPTIMISM, MANY_ARMS = 1.3, 0.35, 30
_CELL = {name: place for place, name in enumerate(MODEL.kinds)}
_WEIGHT_PARTS = ("terms", "prior", "means", "variances", "covariances")
_STATE = slice(len(SETTINGS), len(SETTINGS) + len(STATE))
_BASES, _WEIGHTS = {"context": CONTEXT, "arm": ITEM}, {"shared": SHARED, "own": OWN}


def _learn_rows(learn: int, address: int, contexts: int, width: int, rows: int, count: int) -> None:
    for row in range(count):
        each = view(NUMBERS, rows + 8 * KEPT * row)
        call(learn, (address, int(each[0]), contexts + 8 * width * row, each[1], each[2], each[3], int(each[4])))


@lru_cache(8)
def _lower_triangle(size: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(size)


class Flexible(Regression):
    """The model of the policy `contextual`. `layout.py` says what it holds."""

    def __init__(
        self,
        arms: int,
        width: int,
        binary: bool,
        features: np.ndarray | None,
        optimism: float | None,
        **settings: float,
    ) -> None:
        paired = features is None and arms == 2
        if features is None:
            features = np.array([[1.0], [-1.0]]) if paired else np.zeros((arms, 0))
        self._optimism, self._settings = optimism, settings | {"binary": float(binary)}
        self._allocate(Layout(room_for(arms), width, features.shape[1], paired), arms)
        self._features()[:] = features
        apart(learning.learn)(self._address, learning.NO_ARM, 0, 0.0, 0.0, 0.0, 0)

    def _allocate(self, layout: Layout, arms: int) -> None:
        self.cells, self._layout, self.width = layout.blank(self._settings), layout, layout.width
        self._tables = {offset: SimpleNamespace(**table) for offset, table in layout.tables[0].items()}
        self._at = self._tables[0]
        self._count_arms(arms)

    @property
    def cells(self) -> np.ndarray:
        return self._cells

    @cells.setter
    def cells(self, cells: np.ndarray) -> None:
        self._cells, self._address, self._wholes = cells, cells.ctypes.data, cells.view(np.int64).data

    def _count_arms(self, arms: int) -> None:
        self.arms = self._wholes[_CELL["arms"]] = arms
        # An arm that only its own rewards can vouch for is the more easily overlooked, the more rivals it has.
        rivals = math.log(min(arms, MANY_ARMS)) if self._layout.featureless else 0.0
        self.cells[_CELL["optimism"]] = OPTIMISM + MORE_OPTIMISM * rivals if self._optimism is None else self._optimism
        self.aim(None)

    def _array(self, place: int, *shape: int) -> np.ndarray:
        return self._cells[place : place + math.prod(shape)].reshape(shape)

    def _features(self) -> np.ndarray:
        return self._array(self._at.features, self.arms, self._layout.arm_width)

    def _kept(self) -> np.ndarray:
        count = int(self.cells[_CELL["count"]])
        return self._array(self._at.kept, count if count < FOUNDING else 0, self._at.kept_size)

    def _columns(self, table: int) -> np.ndarray:
        """A basis's `centre`, `scale` and `metric`, which lie one after another."""
        at = self._tables[table]
        return self._array(at.centre, 3, at.scale - at.centre)[:, : at.width]

    def _blocks(self, table: int) -> np.ndarray:
        return self._array(self._tables[table].blocks, self.arms if table == OWN else 1, self._tables[table].area)

    def aim(self, values: Sequence[float] | None, minimize: bool = False, floor: float | None = None) -> None:
        super().aim(values, minimize)
        self.cells[_CELL["floor"]] = self._settings["floor"] if floor is None else floor
        self._array(self._at.values, self.arms)[:] = 1.0 if values is None else self.values

    def constants(self) -> dict[str, Any]:
        return {"rank": entry(choosing.rank), "observe": entry(learning.learn), "shown": self._at.shown}

    def expect_positions(self, address: int) -> None:
        self._wholes[_CELL["positions"]] = address

    def learn(self, features: np.ndarray, outcomes: np.ndarray) -> None:
        # Late rewards are spread among the new decisions, since a run of either would look like a change.
        late = outcomes[:, WEIGHT] == 0
        turns = np.where(late, late.cumsum() / max(late.sum(), 1), (~late).cumsum() / max((~late).sum(), 1))
        order = np.argsort(turns, kind="stable")
        rows, features = outcomes[order], self._checked(features[order])
        places = (features.ctypes.data, self.width, rows.ctypes.data)
        apart(_learn_rows)(entry(learning.learn), self._address, *places, len(rows))

    def estimates(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features, found = self._checked(features), np.empty((2, len(features), self.arms))
        apart(choosing.fill_estimates)(self._address, features.ctypes.data, len(features), found.ctypes.data)
        return found[0], found[1]

    def chances(self, features: np.ndarray, available: np.ndarray, count: int = 1, position: int = 0) -> np.ndarray:
        features, found = self._checked(features), np.zeros((len(features), self.arms))
        masks = np.ascontiguousarray(np.broadcast_to(available, found.shape), float)
        places = (self._address, features.ctypes.data, len(features), masks.ctypes.data)
        apart(choosing.fill_chances)(*places, count, position, self.sign, found.ctypes.data)
        return found

    def rank(
        self, features: np.ndarray, count: int, among: np.ndarray | None, stream: np.ndarray, weighed: bool
    ) -> tuple[list[int], list[float]]:
        cells, at, eligible = self._cells, self._at, 0 if among is None else len(among)
        assert len(features) == self.width and 0 < count <= (eligible or self.arms)
        if eligible:
            cells[at.pool : at.pool + eligible] = among
        apart(choosing.rank)(self._address, stream.ctypes.data, features.ctypes.data, count, eligible, self.sign)
        return cells[at.shown : at.shown + count].astype(int).tolist(), cells[at.chances : at.chances + count].tolist()

    def check_size(self, arms: int, width: int, arm_width: int = 0) -> None:
        if (layout := self._grown(arms, width, arm_width)) != self._layout:
            _ = layout.tables

    def _grown(self, arms: int, width: int, arm_width: int) -> Layout:
        old = self._layout
        return replace(old, room=max(old.room, room_for(arms)), width=width, arm_width=max(old.arm_width, arm_width))

    def _resize(self, layout: Layout) -> None:
        if layout != self._layout:
            self._take_on(self.parts(), layout)

    def widen(self, width: int) -> None:
        self._resize(self._grown(self.arms, width, 0))

    def add_arm(self, features: np.ndarray | None = None) -> None:
        self._resize(self._grown(self.arms + 1, self.width, 0 if features is None else len(features)))
        self._count_arms(self.arms + 1)
        self._settle(self.arms - 1, features)

    def replace_arm(self, arm: int, features: np.ndarray | None = None) -> None:
        # With room for a third arm, a pair's arms have weights of their own, which the new one needs.
        self._resize(self._grown(max(self.arms, 3), self.width, 0 if features is None else len(features)))
        kept = self._kept()[:, ARM]
        kept[kept == arm] = -1
        self._settle(arm, features)

    def _settle(self, arm: int, features: np.ndarray | None) -> None:
        self._features()[arm] = 0.0 if features is None else features
        self.cells[_CELL["stale"]] = 1.0
        apart(learning.settle_arm)(self._address, arm, 1)

    def remove_arm(self, arm: int) -> None:
        for by_arm in (self._features(), self._blocks(OWN), self._array(self._at.alarms, self.arms, 2)):
            by_arm[arm:-1] = by_arm[arm + 1 :]
        kept = self._kept()[:, ARM]
        kept[:] = np.where(kept == arm, -1, kept - (kept > arm))
        self._count_arms(self.arms - 1)
        self.cells[_CELL["stale"]] = 1.0
        apart(learning.close_up)(self._address, arm)

    def _names(self, table: int) -> np.ndarray:
        """Of each term, in any layout: its two expansions, with the radial features counted down from -1."""
        terms, straight = self._layout.terms(table), np.array([self.width, self._layout.arm_width])
        return np.where(terms > straight, straight - terms, terms)

    def _variances(self, table: int) -> np.ndarray:
        """Each term's place in a block."""
        at, terms = self._tables[table], np.arange(self._tables[table].size)
        return np.where(
            terms < at.joint, covariance_at(at, 0, terms, terms), at.stride + at.size - 2 * at.joint + terms
        )

    def parts(self) -> Parts:
        layout, kept = self._layout, self._kept()
        parts = {
            "sizes": np.array([layout.room, layout.width, layout.arm_width, layout.paired], float),
            "state": self.cells[_STATE],
            "features": self._features(),
            "alarms": self._array(self._at.alarms, self.arms, 2),
            "places": self._array(self._at.places, 2, PLACES),
            "kept": kept,
        }
        for name, table in _BASES.items():
            at = self._tables[table]
            centres = int(self.cells[at.state + CENTRES])
            parts |= {
                f"{name}.state": self._array(at.state, 3),
                f"{name}.columns": self._columns(table),
                f"{name}.points": self._array(at.points, at.width, at.stride)[:, :centres],
                f"{name}.whitening": self._array(at.whitening, at.room, at.stride)[:centres, :centres],
            }
        for name, table in _WEIGHTS.items():
            at, blocks = self._tables[table], self._blocks(table)
            parts |= {
                f"{name}.terms": self._names(table),
                f"{name}.prior": self._array(at.prior, at.size),
                f"{name}.means": blocks[:, : at.size],
                f"{name}.variances": blocks[:, self._variances(table)],
                f"{name}.covariances": blocks[:, covariance_at(at, 0, *_lower_triangle(at.joint))],
            }
        return parts

    def restore(self, parts: Mapping[str, np.ndarray]) -> None:
        room, width, arm_width, paired = map(int, parts["sizes"])
        kept = parts["kept"].reshape(-1, KEPT + width + arm_width)
        # Compiled code trusts these as positions in memory.
        sound = np.isin(kept[:, ARM], range(-1, self.arms)).all() and np.isin(kept[:, PLACE], range(PLACES)).all()
        if not (sound and room >= self.arms and width == self.width and parts["state"][0] >= len(kept)):
            raise ValueError("The parts do not fit.")
        self._take_on(parts, Layout(room, width, arm_width, bool(paired)))

    def _take_on(self, parts: Mapping[str, np.ndarray], layout: Layout) -> None:
        """Lays the parts out anew. What they lack starts from its prior, and what no longer fits is left out."""
        width, arm_width, values = *map(int, parts["sizes"][1:3]), self.values
        self._allocate(layout, self.arms)
        self.aim(None if values is None else values.tolist())
        self.cells[_STATE] = parts["state"]
        self._features()[:, :arm_width] = parts["features"].reshape(self.arms, arm_width)
        self._array(self._at.alarms, self.arms, 2)[:] = parts["alarms"]
        self._array(self._at.places, 2, PLACES)[:] = parts["places"]
        kept, before = self._kept(), parts["kept"].reshape(-1, KEPT + width + arm_width)
        kept[:, : KEPT + width] = before[:, : KEPT + width]
        kept[:, KEPT + self.width :][:, :arm_width] = before[:, KEPT + width :]
        for (name, table), columns in zip(_BASES.items(), (width, arm_width), strict=True):
            at, had = self._tables[table], int(parts[f"{name}.state"][CENTRES])
            centres, points = min(had, at.room), parts[f"{name}.points"].reshape(columns, had)
            self._array(at.state, 3)[:] = centres, *parts[f"{name}.state"][1:]
            self._columns(table)[:, :columns] = parts[f"{name}.columns"]
            self._array(at.points, at.width, at.stride)[:columns, :centres] = points[:, :centres]
            whitening = parts[f"{name}.whitening"].reshape(had, had)[:centres, :centres]
            self._array(at.whitening, at.room, at.stride)[:centres, :centres] = whitening
        for name, table in _WEIGHTS.items():
            self._take_on_weights(name, table, parts)
        apart(learning.settle_arms)(self._address)

    def _take_on_weights(self, name: str, table: int, parts: Mapping[str, np.ndarray]) -> None:
        terms, prior, means, variances, covariances = (parts[f"{name}.{part}"] for part in _WEIGHT_PARTS)
        at, blocks = self._tables[table], self._blocks(table)
        places = {term: place for place, term in enumerate(map(tuple, self._names(table).tolist()))}
        moved = np.array([places.get(term, -1) for term in map(tuple, terms.tolist())])
        stay, new = moved >= 0, moved[moved >= 0]
        priors, groups = self._array(at.prior, at.size), self._array(at.group, at.size)
        for group in np.unique(groups[new]):
            priors[groups == group] = np.median(prior[stay][groups[new] == group])
        priors[new] = prior[stay]
        blocks[:, self._variances(table)] = priors
        blocks[:, new], blocks[:, self._variances(table)[new]] = means[:, stay], variances[:, stay]
        rows, columns = (moved[side] for side in _lower_triangle(math.isqrt(2 * covariances.shape[1])))
        low, high = np.minimum(rows, columns), np.maximum(rows, columns)
        joint = (low >= 0) & (high < at.joint)
        low, high, covariances = low[joint], high[joint], covariances[:, joint]
        blocks[:, covariance_at(at, 0, high, low)] = covariances
        mirrored = low // 8 == high // 8
        blocks[:, covariance_at(at, 0, low[mirrored], high[mirrored])] = covariances[:, mirrored]
