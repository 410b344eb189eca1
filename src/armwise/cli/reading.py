"""The options that say how a table is read. Commands take them as `**table`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from armwise.cli.options import option

Sheet = Annotated[str | None, option("NAME", "The workbook's sheet.")]
Decimal = Annotated[str | None, option("point|comma", "How to read a number such as 1,234.")]
ANY_TABLE = {
    "arm": Annotated[str | None, option("COL", "The column that names the arm.")],
    "unit": Annotated[str | None, option("COL", "The column that identifies a unit with several rows.")],
    "minimize": Annotated[bool | None, typer.Option("--minimize/--maximize", help="Whether lower is better.")],
    "dates": Annotated[str | None, option("day-first|month-first", "How to read a date such as 1/2.")],
    "success": Annotated[str | None, option("LABEL", "Which of two outcome labels counts as 1.")],
    "sheet": Sheet,
    "decimal": Decimal,
}
RESULTS = {
    "arm": ANY_TABLE["arm"],
    "reward": Annotated[str | None, option("COL", "The column with a unit's outcome, or a row's total.")],
    "trials": Annotated[str | None, option("COL", "The column with a row's units.")],
    "period": Annotated[str | None, option("COL", "The column with the day or period.")],
    "by": Annotated[str | None, option("COL", "The column that tells several tests apart.")],
    "stratum": Annotated[str | None, option("COL", "Compare arms only within this column's groups.")],
    "cumulative": Annotated[
        bool | None, typer.Option("--cumulative/--no-cumulative", help="Whether rows hold running totals.")
    ],
} | ANY_TABLE
ONE_TEST = RESULTS | {"test": Annotated[str | None, option("NAME", "With --by, the test to take.")]}


def taking(group: dict[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Shows Typer the group's options in place of the command's `**table`."""

    def extend(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        kind = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, kind, default=None, annotation=hint) for name, hint in group.items()]
        command.__signature__ = inspect.Signature([*own, *added])
        command.__annotations__ |= group
        return command

    return extend
