"""A document as terminal text."""

import io
import shutil
import sys

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from armwise.report.document import Chart, Document, Heading, TableBlock, Text, unfolded
from armwise.report.numbers import inert

TONES = {"lead": "bold", "good": "bold green", "next": "cyan", "warning": "yellow", "note": "dim"}
EVERYDAY_TERMS = ("Arm", "Lift", "Difference")
"""A page may go to anyone, but whoever runs the command has met these."""


def _table(block: TableBlock) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, name in enumerate(block.columns):
        table.add_column(RichText(inert(name)), justify="left" if position < block.text_columns else "right")
    for position, row in enumerate(block.rows):
        table.add_row(*(RichText(inert(cell)) for cell in row), style="bold" if position == block.highlight else "")
    return table


def as_text(document: Document, colour: bool = False) -> str:
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    output = io.StringIO()
    console = Console(file=output, width=width, force_terminal=colour, force_jupyter=False)
    # A table keeps its full width, since a number cut short reads as another number.
    unbounded = Console(file=output, width=10_000, force_terminal=colour, force_jupyter=False)
    console.print(RichText(inert(document.subtitle or document.title), style="dim"))
    after_note = False
    for block in unfolded(document.blocks):
        if isinstance(block, Chart) or not block.in_terminal:
            continue
        is_note = isinstance(block, Text) and block.tone in ("note", "item")
        if not (is_note and after_note):
            console.print()
        after_note = is_note or isinstance(block, Heading)
        if isinstance(block, TableBlock):
            unbounded.print(_table(block))
            if terms := [f"{name}: {meaning}" for name, meaning in block.definitions if name not in EVERYDAY_TERMS]:
                console.print(RichText(inert("\n".join(["", *terms])), style="dim"))
        elif isinstance(block, Heading):
            console.print(RichText(inert(block.text), style="bold"))
        else:
            text = RichText(inert(block.text), style=TONES.get(block.tone, ""))
            console.print(Padding.indent(text, 2) if block.tone == "item" else text)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def show(document: Document) -> None:
    print(as_text(document, colour=sys.stdout.isatty()))
