"""The work that `Workers` do. Matplotlib and Polars are imported there, never in the server's own process."""

from pathlib import Path
from typing import Any

from armwise.live.experiment import Experiment
from armwise.live.store.store import Store
from armwise.naming import options_labelled
from armwise.report import Result
from armwise.report.colours import colour
from armwise.service.history import events
from armwise.service.labels import LABELS

MOST_KEPT = 32
Drawing = tuple[dict[str, Any], str]
_drawings: dict[str, Drawing] = {}


@options_labelled(LABELS)
def drawing(store: Store, name: str) -> Drawing:
    """The status as figures and as HTML blocks. Charts are drawn again only when the figures have changed."""
    from armwise.report.page import as_fragment

    status = Experiment.open(store, name).status()
    found, last = figures(status) | {"history": store.read(name, events)}, _drawings.pop(name, None)
    if last is None or last[0] != found:
        last = found, str(as_fragment(status.document()))
    _drawings[name] = last
    if len(_drawings) > MOST_KEPT:
        del _drawings[next(iter(_drawings))]
    return _drawings[name]


def status(store: Store, name: str) -> dict[str, Any]:
    return Experiment.open(store, name).status().to_dict()


def figures(status: Result) -> dict[str, Any]:
    """The status, with the colour that the charts give each arm."""
    found = status.to_dict()
    return found | {"arms": [arm | {"colour": colour(position)} for position, arm in enumerate(found["arms"])]}


def report(store: Store, name: str) -> str:
    from armwise.report.page import as_page

    return as_page(Experiment.open(store, name).status().document())


def export(store: Store, name: str, path: Path, excel: bool) -> None:
    Experiment.open(store, name).export(path, excel=excel)
