"""The picture of a route."""

import numpy as np

from armwise.annealing.tours.problem import TourProblem
from armwise.report.plot import Route


def _longitudes(degrees: np.ndarray) -> np.ndarray:
    """Cut at the widest gap between them, so that a route across the date line stays whole."""
    ordered = np.sort((degrees + 180) % 360 - 180)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()] - 1e-9
    return west + (degrees - west) % 360


def route(problem: TourProblem, order: list[int], closed: bool) -> Route:
    places = problem.picture
    assert places is not None
    x, y = np.pad(places[order, :2], ((0, 0), (0, places.shape[1] < 2))).T
    names = [problem.labels[city] for city in order] if problem.labels else []
    if not problem.on_globe:
        return Route(x, y, names, closed)
    degree = max(0.2, np.cos(np.radians(y.min() + y.max()) / 2))  # A degree of longitude, in degrees of latitude.
    return Route(_longitudes(x) * degree, y, names, closed, widest_leg=180 * degree)
