"""Which experiments a store holds. Only the lists of them all cost more as their number grows."""

from typing import NamedTuple

from armwise.errors import suggestion
from armwise.live.errors import UnknownError
from armwise.live.settings import Settings, timestamp
from armwise.live.store.database import Connection, Database
from armwise.live.store.database.tables import EVERY_SHELF

NEIGHBOURS = 30


class Entry(NamedTuple):
    """What is known of an experiment without an analysis."""

    name: str
    settings: Settings
    decisions: int
    created: float
    active: float
    """The time of its last decision or change."""


def entries(connection: Connection) -> list[Entry]:
    found = connection.execute(
        "SELECT name, settings, decisions, created, latest, "
        "(SELECT at FROM armwise_changes WHERE experiment = id ORDER BY number DESC LIMIT 1) "
        "FROM armwise_experiments JOIN armwise_heads AS head ON head.experiment = id"
    )
    return [
        Entry(name, Settings.from_json(settings), decisions, created, max(latest, changed or latest))
        for name, settings, decisions, created, latest, changed in found
    ]


def experiment_names(connection: Connection, archived: bool) -> list[str]:
    found = connection.execute("SELECT name, settings LIKE ? FROM armwise_experiments", '%"archived":true%')
    return sorted(name for name, hidden in found if archived or not hidden)


def deletion(connection: Connection, name: str) -> str | None:
    """A sentence that says when the experiment was deleted, if it was."""
    found = connection.execute("SELECT at FROM armwise_deleted WHERE name = ?", name)
    return f"The experiment {name!r} was deleted at {timestamp(found[0][0])}." if found else None


def unknown_experiment(connection: Connection, name: str) -> UnknownError:
    """The error for a name that the store lacks, with a suggestion from the names next to it in the index."""
    if deleted := deletion(connection, name):
        return UnknownError(f"{deleted} Remove the code that still uses it.")
    sql = "SELECT name FROM armwise_experiments WHERE name {} ? ORDER BY name {} LIMIT {}"
    sides = (connection.execute(sql.format(*side, NEIGHBOURS), name) for side in (("<", "DESC"), (">", "ASC")))
    names = sorted(found for side in sides for (found,) in side)
    hint = suggestion(name, names) if names else "Create it first."
    return UnknownError(f"There is no experiment {name!r}. {hint}")


def experiments_involving(database: Database, connection: Connection, unit: str) -> list[str]:
    """The names of the experiments that know the unit, or that serve a rolled-out arm to everyone."""
    found = connection.execute(
        "SELECT (SELECT name FROM armwise_experiments WHERE id = experiment) FROM armwise_units "
        f"WHERE shelf IN ({EVERY_SHELF}) AND unit = ? "
        f"UNION ALL SELECT name FROM armwise_experiments WHERE {database.dialect['rolled_out']} IS NOT NULL",
        unit,
    )
    return sorted({name for (name,) in found})
