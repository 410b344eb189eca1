"""The schema, as the steps that build it.

A released step is never edited: a change is a new step at the end of `MIGRATIONS`, with a store of the new version
saved in tests/live/stores.

The tables' names start with `armwise_`. In the log, an arm or a metric is named by its position.

- `experiments`: each one's first and current definition, as JSON.
- `heads`: the row that writers lock, with a revision that tells a process when its cached settings are stale.
- `changes`: every edit and dropped arm, with the settings after it or, if the experiment ranks, the first period in
  which they hold.
- `decisions`, `fallbacks`, `rewards`: the log. A link marks its decisions, and a replay or a longer window can make a
  late reward count. `forget` makes rows anonymous, and those of a unit that is left out are removed.
- `units`: each unit's decision, the user that it is linked to, the arm forced on it, and when it was left out.
- `expired`: each unit's earlier decisions, where they expire.
- `rankings`: a digest of each one's unit and key, and where its places lie in the log.
- `counts`: counts of what leaves no row in the log, such as units that were left out.
- `deleted`: the names and ids of deleted experiments.
- `periods`: each period's bounds and shares.
- `sums`: counts and sums by period, eligible set and arm, written in the same transaction as the log. They include what
  late rewards would add, and what rests on a guess after a link.
- `terms`: the same for further metrics, covariates and segments, with a row for each column's sum and for each product
  that a ratio or a covariate needs. A decision writes here only if there are covariates or segments.
- `former_arms`: the retired arms whose positions went to new ones. Where that can happen, period 0 of the sums holds
  each arm's totals.
- `models`, `lessons`: a contextual experiment's model, as a NumPy archive with no pickles, or the state of the goal
  `track`, as MessagePack; and the rewards that it has yet to learn.
"""

from collections.abc import Callable

from armwise.errors import InputError
from armwise.live.errors import StoreUnavailableError, UnknownError
from armwise.live.store.database import backfill
from armwise.live.store.database.base import Connection, Database

_FIRST = (
    "CREATE TABLE armwise_schema (version INTEGER NOT NULL)",
    "INSERT INTO armwise_schema VALUES (0)",
    """CREATE TABLE armwise_experiments (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, created DOUBLE PRECISION NOT NULL,
        definition TEXT NOT NULL, settings TEXT NOT NULL)""",
    """CREATE TABLE armwise_heads (
        experiment INTEGER PRIMARY KEY, revision BIGINT NOT NULL, decisions BIGINT NOT NULL,
        latest DOUBLE PRECISION NOT NULL)""",
    """CREATE TABLE armwise_changes (
        experiment INTEGER NOT NULL, number INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL,
        action TEXT NOT NULL, arm TEXT, settings TEXT NOT NULL,
        PRIMARY KEY (experiment, number))""",
    """CREATE TABLE armwise_periods (
        experiment INTEGER NOT NULL, number INTEGER NOT NULL, start BIGINT NOT NULL, capacity BIGINT NOT NULL,
        opened DOUBLE PRECISION NOT NULL, latest DOUBLE PRECISION, shares TEXT NOT NULL,
        PRIMARY KEY (experiment, number))""",
    """CREATE TABLE armwise_decisions (
        experiment INTEGER NOT NULL, number BIGINT NOT NULL, token BIGINT NOT NULL, unit TEXT,
        at DOUBLE PRECISION NOT NULL, period INTEGER NOT NULL, eligible TEXT NOT NULL, arm INTEGER NOT NULL,
        probability DOUBLE PRECISION NOT NULL, context TEXT, probabilities TEXT,
        PRIMARY KEY (experiment, number)) {clustered}""",
    """CREATE TABLE armwise_fallbacks (
        experiment INTEGER NOT NULL, decision BIGINT NOT NULL, arm INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL,
        probability DOUBLE PRECISION NOT NULL, context TEXT,
        PRIMARY KEY (experiment, decision, arm)) {clustered}""",
    """CREATE TABLE armwise_rewards (
        experiment INTEGER NOT NULL, decision BIGINT NOT NULL, event TEXT {bytewise} NOT NULL,
        value DOUBLE PRECISION NOT NULL, at DOUBLE PRECISION NOT NULL, late INTEGER NOT NULL,
        PRIMARY KEY (experiment, decision, event)) {clustered}""",
    """CREATE TABLE armwise_units (
        experiment INTEGER NOT NULL, unit TEXT {bytewise} NOT NULL, decision BIGINT, linked_to TEXT,
        PRIMARY KEY (experiment, unit)) {clustered}""",
    """CREATE TABLE armwise_sums (
        experiment INTEGER NOT NULL, period INTEGER NOT NULL, eligible TEXT {bytewise} NOT NULL, arm INTEGER NOT NULL,
        units BIGINT NOT NULL, answered BIGINT NOT NULL, rewards BIGINT NOT NULL, late BIGINT NOT NULL,
        fallbacks BIGINT NOT NULL, total DOUBLE PRECISION NOT NULL, squares DOUBLE PRECISION NOT NULL,
        largest DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (experiment, period, eligible, arm)) {clustered}""",
    """CREATE TABLE armwise_models (
        experiment INTEGER PRIMARY KEY, decisions BIGINT NOT NULL, gains TEXT NOT NULL, model {bytes} NOT NULL)""",
    """CREATE TABLE armwise_lessons (
        experiment INTEGER NOT NULL, decision BIGINT NOT NULL, units INTEGER NOT NULL,
        total DOUBLE PRECISION NOT NULL, squares DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (experiment, decision)) {clustered}""",
)

_SECOND = (
    "{lock_schema}",
    "ALTER TABLE armwise_sums ADD late_answered BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE armwise_sums ADD late_total DOUBLE PRECISION NOT NULL DEFAULT 0",
    "ALTER TABLE armwise_sums ADD late_squares DOUBLE PRECISION NOT NULL DEFAULT 0",
    "ALTER TABLE armwise_sums ADD crossed BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE armwise_sums ADD inferred_total DOUBLE PRECISION NOT NULL DEFAULT 0",
    "ALTER TABLE armwise_sums ADD inferred_squares DOUBLE PRECISION NOT NULL DEFAULT 0",
    "ALTER TABLE armwise_decisions ADD linked TEXT",
    backfill.late_sums,
    backfill.crossings,
    "ALTER TABLE armwise_rewards RENAME TO armwise_old_rewards",
    # The key's columns come first, or the integrity check of SQLite 3.40 reports nulls that are not there.
    """CREATE TABLE armwise_rewards (
        experiment INTEGER NOT NULL, metric INTEGER NOT NULL, decision BIGINT NOT NULL, event TEXT {bytewise} NOT NULL,
        value DOUBLE PRECISION NOT NULL, at DOUBLE PRECISION NOT NULL, late INTEGER NOT NULL, inferred INTEGER NOT NULL,
        CONSTRAINT armwise_rewards_key PRIMARY KEY (experiment, metric, decision, event)) {clustered}""",
    "INSERT INTO armwise_rewards SELECT experiment, 0, decision, event, value, at, late, 0 FROM armwise_old_rewards",
    "DROP TABLE armwise_old_rewards",
    """CREATE TABLE armwise_terms (
        experiment INTEGER NOT NULL, segment TEXT {bytewise} NOT NULL, period INTEGER NOT NULL,
        eligible TEXT {bytewise} NOT NULL, arm INTEGER NOT NULL, term TEXT {bytewise} NOT NULL,
        value DOUBLE PRECISION NOT NULL, late DOUBLE PRECISION NOT NULL, inferred DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (experiment, segment, period, eligible, arm, term)) {clustered}""",
    # With this key, 64 probes find all of a unit's experiments, and decisions write no second index.
    "ALTER TABLE armwise_units RENAME TO armwise_old_units",
    """CREATE TABLE armwise_units (
        experiment INTEGER NOT NULL, unit TEXT {bytewise} NOT NULL, decision BIGINT, linked_to TEXT,
        shelf INTEGER NOT NULL, CONSTRAINT armwise_units_key PRIMARY KEY (shelf, unit, experiment)) {clustered}""",
    "INSERT INTO armwise_units SELECT *, experiment % 64 FROM armwise_old_units",
    "DROP TABLE armwise_old_units",
    "CREATE INDEX armwise_rolled_out ON armwise_experiments (name) WHERE {rolled_out} IS NOT NULL",
    "ALTER TABLE armwise_units ADD forced INTEGER",
    "CREATE INDEX armwise_forced ON armwise_units (experiment) WHERE forced IS NOT NULL",
    "ALTER TABLE armwise_units ADD left_out DOUBLE PRECISION",
    "CREATE INDEX armwise_links ON armwise_units (linked_to, experiment) WHERE linked_to IS NOT NULL",
    """CREATE TABLE armwise_expired (
        experiment INTEGER NOT NULL, unit TEXT {bytewise} NOT NULL, decision BIGINT NOT NULL,
        at DOUBLE PRECISION NOT NULL, PRIMARY KEY (experiment, unit, decision)) {clustered}""",
    """CREATE TABLE armwise_counts (
        experiment INTEGER NOT NULL, name TEXT NOT NULL, amount BIGINT NOT NULL,
        PRIMARY KEY (experiment, name)) {clustered}""",
    "CREATE TABLE armwise_deleted (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, at DOUBLE PRECISION NOT NULL)",
    """CREATE TABLE armwise_former_arms (
        experiment INTEGER NOT NULL, name TEXT {bytewise} NOT NULL, number BIGINT NOT NULL, position BIGINT NOT NULL,
        since BIGINT NOT NULL, value DOUBLE PRECISION, PRIMARY KEY (experiment, name)) {clustered}""",
    """CREATE TABLE armwise_rankings (
        experiment INTEGER NOT NULL, handle TEXT {bytewise} NOT NULL, first_place BIGINT NOT NULL,
        places INTEGER NOT NULL, PRIMARY KEY (experiment, handle)) {clustered}""",
)

MIGRATIONS: list[tuple[str | Callable[[Connection], None], ...]] = [_FIRST, _SECOND]


def migrate(database: Database, create: bool) -> None:
    """Applies the missing steps in one transaction, so that a failure leaves the store as it was."""

    def version(connection: Connection) -> int:
        tables = connection.table_names()
        if "armwise_schema" not in tables:
            if tables:
                raise InputError(f"{database.label} is another program's database. Give armwise a store of its own.")
            if not create:
                raise UnknownError(f"{database.label} holds no experiments. Check the store, or create one first.")
            database.check_suitable(connection)
            return 0
        [(found,)] = connection.execute("SELECT version FROM armwise_schema")
        if found > len(MIGRATIONS):
            raise InputError(_too_new(database, found))
        return found

    def upgrade(connection: Connection) -> None:
        connection.execute(database.dialect["lock_store"])
        connection.allow_long_statements()
        for step in MIGRATIONS[version(connection) :]:
            for statement in step:
                if isinstance(statement, str):
                    connection.execute(statement.format_map(database.dialect))
                else:
                    statement(connection)
        connection.execute("UPDATE armwise_schema SET version = ?", len(MIGRATIONS))

    if database.read(version) < len(MIGRATIONS):
        database.write(upgrade)


def check_version(database: Database, found: int) -> None:
    """Stops a running program from writing to a store that a newer one has since upgraded."""
    if found != len(MIGRATIONS):
        raise StoreUnavailableError(_too_new(database, found))


def _too_new(database: Database, found: int) -> str:
    return (
        f"The store {database.label} was written by a newer release of armwise (schema {found}; this one knows "
        f"{len(MIGRATIONS)}). Run: pip install --upgrade armwise"
    )
