"""A route: its JSON, its files and its summary."""

import json
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from armwise.annealing.result import AnnealingResult
from armwise.annealing.tours import picture
from armwise.annealing.tours.problem import TourProblem
from armwise.annealing.tours.tsplib import tour_text
from armwise.errors import one_of
from armwise.report import Block, Chart, Details, Document, TableBlock, Text
from armwise.report.numbers import amount

if TYPE_CHECKING:
    import polars as pl

FORMATS = (".tour", ".csv", ".tsv", ".parquet", ".json")
NAMED_IN_TERMINAL, LISTED_IN_REPORT = 40, 1000


def _shown(length: float) -> str:
    return f"{length:,.0f}" if length == round(length) and abs(length) < 1e15 else amount(length, 5)


@dataclass(frozen=True, eq=False, repr=False)
class Tour(AnnealingResult):
    """A `Tour` is the result of `tour`: a route and its length.

    `order` holds every city once, as its position in the input, beginning with the start.
    """

    order: list[int]
    closed: bool
    problem: TourProblem

    @cached_property
    def legs(self) -> np.ndarray:
        """Gives the length of each leg. A closed tour's last one leads back to the start."""
        return self.problem.legs(np.array(self.order), self.closed)

    @property
    def length(self) -> float:
        """Gives the total length of the route."""
        return float(self.legs.sum())

    @property
    def labels(self) -> list[str] | None:
        """Gives the cities' names in order, where the input has any."""
        labels = self.problem.labels
        return labels and [labels[city] for city in self.order]

    @property
    def rows(self) -> "pl.DataFrame":
        """Gives the user's own rows in the route's order; for other input, each city's position and coordinates."""
        import polars as pl

        if self.problem.table is not None:
            return self.problem.table.frame[self.order]
        names = ("longitude", "latitude") if self.problem.on_globe else "xyz"
        places = () if self.problem.picture is None else self.problem.picture[self.order].T
        return pl.DataFrame({"position": self.order, **dict(zip(names, places, strict=False))})

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a TSPLIB `.tour` file, the rows as `.csv`, `.tsv` or `.parquet`, or `.json`."""
        path = Path(path)
        form = one_of("format", path.suffix.lower(), FORMATS)
        if form == ".tour":
            comment = f"{'Length' if self.closed else 'Open path of length'} {self.length:.15g}"
            path.write_text(tour_text(self.problem, np.array(self.order), comment), encoding="utf-8")
        elif form == ".json":
            path.write_text(json.dumps(self.to_dict()), encoding="utf-8")
        elif form == ".parquet":
            self.rows.write_parquet(path)
        else:
            self._write_text(path, "\t" if form == ".tsv" else None)

    def _write_text(self, path: Path, separator: str | None) -> None:
        import polars as pl

        table, rows = self.problem.table, self.rows
        own = table.separator if table is not None and table.separator in (";", "|") else ","
        # A spreadsheet would run a cell that begins like a formula, unless it is a number, such as a telephone's.
        formula = r"^([=@\t\r]|[-+].*[^-\d\s.,()/eE%])"
        rows = rows.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
        rows = rows.with_columns(pl.col(pl.String).str.replace(formula, "'$0"))
        rows.columns = pl.Series(rows.columns).str.replace(formula, "'$0").to_list()
        rows.write_csv(path, separator=separator or own, include_header=table is None or table.has_header)

    def to_dict(self) -> dict[str, Any]:
        route = {"length": self.length, "order": self.order, "labels": self.labels, "closed": self.closed}
        return route | {"unit": self.problem.unit, "notes": list(self.problem.notes)} | self._run_dict()

    def _names(self, most: int) -> list[str]:
        labels, numbers = self.problem.labels, self.problem.numbers
        first = self.order[:most]
        return [labels[city] if labels else str(city if numbers is None else numbers[city]) for city in first]

    def document(self) -> Document:
        count, unit = len(self.order), f" {self.problem.unit}" if self.problem.unit else ""
        cities = f"{count:,} {'city' if count == 1 else 'cities'}"
        headline = f"{'Tour of' if self.closed else 'Path through'} {cities}, length {_shown(self.length)}{unit}"
        names = self._names(NAMED_IN_TERMINAL)
        names += ["…"] * (count > len(names)) + names[: self.closed and count > 1]
        noun = "Positions: " if self.problem.numbers is None else "Nodes: "
        counted = "" if self.problem.labels else noun
        blocks: list[Block] = [Text(f"{headline}.", "lead"), Text(counted + " → ".join(names))]
        if self.problem.picture is not None:
            route = partial(picture.route, self.problem, self.order, self.closed)
            title = f"The route, of length {_shown(self.length)}{unit}"
            blocks.append(Chart("route", title, plot=route, wide=True, height=6))
        blocks += [*self._run_notes(), *(Text(note, "note") for note in self.problem.notes)]
        if count <= LISTED_IN_REPORT:
            stops = self._names(count)
            legs = zip(stops, [*stops[1:], stops[0]], self.legs, self.legs.cumsum(), strict=False)
            rows = [(here, there, _shown(leg), _shown(total)) for here, there, leg, total in legs]
            table = TableBlock(("From", "To", "Length", "So far"), rows, text_columns=2, in_terminal=False)
            blocks.append(Details("Each leg", [table]))
        if len(self.trace.steps) > 1 or self.problem.picture is None:
            blocks.append(Details("How the search went", self._cooling_charts("length")))
        return Document("Tour", self.problem.name, blocks)
