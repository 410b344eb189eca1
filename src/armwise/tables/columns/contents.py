"""What a column appears to hold, from its name and its first cells."""

import re

from armwise.errors import InputError
from armwise.tables.columns.names import words
from armwise.tables.table import Compact, Table
from armwise.tables.values.dates import looks_like_date
from armwise.tables.values.distinct import as_label, categories

_NUMERIC_DATE = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?|20\d\d[01]\d[0-3]\d")  # Unix time, or 20240331.


def is_id(column: str) -> bool:
    """Whether the name is that of an identifier, or of a data frame's index."""
    if words(column)[:2] == ("count", "of"):  # A pivot table's `Count of user_id`.
        return False
    last = "".join(words(column)[-1:])
    return last in ("id", "uuid", "index", "row", "") or column == "1" or column.startswith("Unnamed: ")


def varies(table: Table, column: str) -> bool:
    """Whether the column has more than one value. A file that is sorted by it shows that only further down."""
    if table.sample(column).drop_nulls().n_unique() > 1 or table.overview[column].drop_nulls().n_unique() > 1:
        return True
    loaded = table.load({column: Compact(categories(), few=True)})
    return loaded.head[column].drop_nulls().n_unique() > 1


def holds_outcomes(table: Table, column: str) -> bool:
    """Whether the first cells read as numbers or as two clear labels."""
    if table.is_numeric(column):
        return True
    try:
        sample = Table(table.name, table.sample(column).to_frame(), table.rows)
        return bool(sample.head[column].count() and len(sample.outcomes(column)))
    except InputError:
        return False


def holds_dates(table: Table, column: str, epochs: bool = False) -> bool:
    cells = table.sample(column).drop_nulls().head(5).to_list()
    if epochs and cells and all(_NUMERIC_DATE.fullmatch(as_label(cell)) for cell in cells):
        return True
    return bool(cells) and all(map(looks_like_date, cells)) and not table.is_numeric(column)
