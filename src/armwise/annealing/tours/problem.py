"""What is to be toured, whatever it was read from."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from armwise.annealing.tours import metrics
from armwise.errors import InputError

if TYPE_CHECKING:
    from armwise.tables import Table

MOST_CITIES = 1_000_000
MOST_MATRIX_CITIES = 20_000
LARGEST = 1e100  # Squares and sums of such numbers still fit a float.


@dataclass(frozen=True, eq=False)
class TourProblem:
    name: str
    space: np.ndarray
    """A row for each city: its coordinates, its unit vector on the globe, or its distance to every city."""
    rule: np.record
    picture: np.ndarray | None = None
    """Where to draw each city; on the globe, its longitude and latitude."""
    fixed: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """The edges that every tour must hold."""
    numbers: np.ndarray | None = None
    """A TSPLIB file's own numbers for the cities."""
    labels: list[str] | None = None
    unit: str | None = None
    table: "Table | None" = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.space)

    @property
    def on_globe(self) -> bool:
        return bool(self.rule.kind == metrics.ARC)

    @property
    def node_numbers(self) -> np.ndarray:
        return np.arange(1, len(self) + 1) if self.numbers is None else self.numbers

    def legs(self, order: np.ndarray, closed: bool) -> np.ndarray:
        """The length of each leg of a route."""
        ends = np.roll(order, -1) if closed and len(order) > 1 else order[1:]
        return metrics.distances(self.space, self.rule, order[: len(ends)], ends)


def check_size(name: str, cities: int, matrix: bool) -> None:
    most = MOST_MATRIX_CITIES if matrix else MOST_CITIES
    if not 0 < cities <= most:
        fewer = "Give coordinates" if matrix else "Split them into regions"
        step = fewer if cities else "Give at least one"
        raise InputError(f"There are {cities:,} cities in {name}; a tour takes 1 to {most:,}. {step}.")


def check_shape(name: str, rows: int, columns: int, kind: str | None) -> None:
    """Refuses too many cities before their numbers are copied. A matrix may have one more column, of names."""
    check_size(name, rows, matrix=kind == "matrix" or (kind is None and 0 <= columns - rows <= 1))
