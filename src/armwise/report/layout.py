"""The geometry and the labels that both renderers of a chart share."""

import itertools
import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armwise.report.numbers import inert, shortened_apart
from armwise.report.plot import Numbers, Route, Rows

LONGEST_LABEL, MOST_NAMED_PLACES = 40, 40
LETTER_WIDTH, LABEL_HEIGHT = 7.2, 16  # These are pixels, and generous for text of 12 pixels.


def floats(values: Numbers) -> np.ndarray:
    return np.array(values, dtype=float)


def labels(names: Sequence[str], width: int = LONGEST_LABEL) -> list[str]:
    return shortened_apart([inert(" ".join(name.split())) for name in names], width)


def block_edges(x: Numbers) -> np.ndarray:
    """Where the blocks of a stacked chart meet, which is halfway between their values of x."""
    centres = floats(x)
    half = np.diff(centres).min() / 2 if len(centres) > 1 else 0.5
    return np.concatenate([centres[:1] - half, (centres[1:] + centres[:-1]) / 2, centres[-1:] + half])


def lanes(plot: Rows) -> tuple[list[float], int]:
    """How far each set of marks lies from the middle of its row, in rows, and how many lanes a row has."""
    apart = [at for at, marks in enumerate(plot.marks) if marks.shape == "bar" or marks.low is not None or marks.texts]
    if plot.stacked or not apart:
        return [0.0] * len(plot.marks), 1
    offsets = {at: 0.8 * ((lane + 0.5) / len(apart) - 0.5) for lane, at in enumerate(apart)}
    return [offsets.get(at, 0.0) for at in range(len(plot.marks))], len(apart)


def unit_places(route: Route) -> np.ndarray:
    """The places, moved to start at zero and scaled so that the longer side is 1."""
    places = np.column_stack([floats(route.x), floats(route.y)])
    return (places - places.min(0)) / (np.ptp(places, axis=0).max() or 1)


def route_line(route: Route, every: int = 1) -> np.ndarray:
    """The unit places in the order in which they are joined, with NaN in place of a leg that is left out."""
    count = len(route.x)
    stops = np.append(np.arange(0, count, every), 0 if route.closed else count - 1)
    breaks = np.flatnonzero(np.abs(np.diff(floats(route.x)[stops])) > route.widest_leg) + 1
    return np.insert(unit_places(route)[stops], breaks, np.nan, axis=0)


class PlaceLabel(NamedTuple):
    """A stop's name, which starts at (x, y) among the unit places if `side` is 1, and ends there if it is -1."""

    stop: int
    text: str
    x: float
    y: float
    side: int


def place_labels(route: Route, scale: float, margin: float) -> list[PlaceLabel]:
    """Puts each name at the nearest free spot, for a unit of `scale` pixels or more. One that has none is left out."""
    if not 0 < len(route.names) <= MOST_NAMED_PLACES:
        return []
    places, waiting, found = unit_places(route) * scale, dict(enumerate(labels(route.names, 18))), []
    spare = np.array([margin, 2 * LABEL_HEIGHT])
    taken = np.column_stack([places - 3, places + 3])
    outward = np.where(places[:, 0] < places[:, 0].mean(), -1, 1).tolist()
    # Every name tries the nearest spots before any takes a farther one, and the side away from the middle first.
    spots = sorted(itertools.product((8, 22, 38), (0, 11, -11, 26, -26, 42, -42)), key=lambda spot: math.hypot(*spot))
    for (across, up), turn in itertools.product(spots, (1, -1)):
        for stop, text in [*waiting.items()]:
            side = turn * outward[stop]
            x, y = places[stop] + (side * across, up)
            low, high = np.sort([[x, y - LABEL_HEIGHT / 2], [x + side * _width(text), y + LABEL_HEIGHT / 2]], axis=0)
            inside = (low >= -spare).all() and (high <= places.max(0) + spare).all()
            if inside and not ((low < taken[:, 2:]) & (high > taken[:, :2])).all(1).any():
                taken = np.vstack([taken, [*low, *high]])
                found.append(PlaceLabel(stop, waiting.pop(stop), x / scale, y / scale, side))
    return found


def _width(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return LETTER_WIDTH * (len(text) + wide + sum(letter.isupper() or letter in "mw" for letter in text) / 2)
