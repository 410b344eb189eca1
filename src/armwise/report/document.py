"""The blocks that a result is described in. All their strings are plain text, escaped where they are shown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from armwise.report.plot import Plot


@dataclass(frozen=True)
class Heading:
    text: str
    in_terminal: bool = True


@dataclass(frozen=True)
class Text:
    """A paragraph.

    `lead` is the answer, `good` an answer that settles the question, `next` says what to do next, `note` is small
    print, and an `item` is set in under its heading.
    """

    text: str
    tone: Literal["plain", "lead", "good", "next", "warning", "note", "item"] = "plain"
    in_terminal: bool = True


@dataclass(frozen=True)
class TableBlock:
    """Formatted cells. The first `text_columns` are set left and the rest right; `highlight` is a row's index.

    `terms` gives a column's name a definition, which is shown under the table, and `colours` gives each row a swatch.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    highlight: int | None = None
    in_terminal: bool = True
    terms: Mapping[str, str] = field(default_factory=dict)
    colours: Sequence[str | None] = ()

    @property
    def definitions(self) -> list[tuple[str, str]]:
        """The terms that are among the columns, in their order."""
        return [(" ".join(name.split()), self.terms[name]) for name in self.columns if name in self.terms]


@dataclass(frozen=True)
class Chart:
    """A `Chart` is a named, titled drawing in a report.

    Give it `plot`, which returns its description, or `draw`, which draws a fixed picture on matplotlib axes. Either is
    called only when the chart is shown. A `wide` chart spans the page; the others stand two abreast.
    """

    name: str
    title: str
    draw: Callable[["Axes"], None] | None = None
    caption: str = ""
    wide: bool = False
    height: float = 3.6
    plot: Callable[[], "Plot"] | None = None


@dataclass(frozen=True)
class Details:
    """A part that a page folds away under its summary. The terminal shows its blocks, without the summary."""

    summary: str
    blocks: Sequence["Block"]

    @property
    def folded(self) -> list["Block"]:
        """The blocks, less a heading that repeats the summary for the terminal's sake."""
        return [block for block in self.blocks if not (isinstance(block, Heading) and block.text == self.summary)]


Block = Heading | Text | TableBlock | Chart | Details


def unfolded(blocks: Sequence[Block]) -> Iterator[Heading | Text | TableBlock | Chart]:
    for block in blocks:
        if isinstance(block, Details):
            yield from unfolded(block.blocks)
        else:
            yield block


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]

    @property
    def charts(self) -> dict[str, Chart]:
        return {block.name: block for block in unfolded(self.blocks) if isinstance(block, Chart)}
