"""The query for an experiment's testers: the units that are forced to an arm."""

from armwise.live.store.database import Connection


def forced_numbers(connection: Connection, experiment: int) -> dict[str, int]:
    """The number of the arm that each tester is shown. A linked id goes by its user's, so it is left out."""
    sql = "SELECT unit, forced FROM armwise_units WHERE experiment = ? AND forced IS NOT NULL AND linked_to IS NULL"
    return {unit: int(number) for unit, number in sorted(connection.execute(sql, experiment))}
