"""The options that settle how a table of results is read, beyond its four main columns."""

from typing import Annotated

import typer

Cumulative = Annotated[
    bool | None, typer.Option("--cumulative/--no-cumulative", help="Whether rows hold running totals.")
]
Unit = Annotated[str | None, typer.Option(metavar="COL", help="The column that identifies a unit with several rows.")]
Stratum = Annotated[str | None, typer.Option(metavar="COL", help="Compare arms only within this column's groups.")]
Dates = Annotated[str | None, typer.Option(metavar="day-first|month-first", help="How to read a date such as 1/2.")]
Success = Annotated[str | None, typer.Option(metavar="LABEL", help="Which of two outcome labels counts as 1.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")]
Decimal = Annotated[str | None, typer.Option(metavar="point|comma", help="How to read a number such as 1,234.")]
