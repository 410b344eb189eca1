"""The work that a `Worker` does. Matplotlib and Polars are imported there, never in the server's own process."""

from pathlib import Path
from typing import Any

from armwise.live.experiment import Experiment
from armwise.live.store import Store
from armwise.report import Result

MOST_KEPT = 32
Drawing = tuple[dict[str, Any], str]
_drawings: dict[str, Drawing] = {}


def drawing(store: Store, name: str) -> Drawing:
    """The status as figures and as HTML blocks. Charts are drawn again only when the figures have changed."""
    from armwise.report.page import as_fragment

    status = Experiment.open(store, name).status()
    figures, last = _figures(status), _drawings.pop(name, None)
    _drawings[name] = last if last and last[0] == figures else (figures, str(as_fragment(status.document())))
    if len(_drawings) > MOST_KEPT:
        del _drawings[next(iter(_drawings))]
    return _drawings[name]


def statuses(store: Store, names: list[str]) -> list[dict[str, Any]]:
    return [_figures(Experiment.open(store, name).status()) for name in names]


def _figures(status: Result) -> dict[str, Any]:
    """The status, with the colour that the charts give each arm."""
    from armwise.report.charts import colour

    figures = status.to_dict()
    return figures | {"arms": [arm | {"colour": colour(position)} for position, arm in enumerate(figures["arms"])]}


def report(store: Store, name: str) -> str:
    from armwise.report.page import as_page

    return as_page(Experiment.open(store, name).status().document())


def export(store: Store, name: str, path: Path) -> None:
    Experiment.open(store, name).export(path)
