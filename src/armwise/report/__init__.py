"""A result describes itself once, as a `Document`; this package shows it in a terminal, a notebook or a page."""

from armwise.report.document import Block, Chart, Details, Document, Heading, TableBlock, Text
from armwise.report.result import Result

__all__ = ["Block", "Chart", "Details", "Document", "Heading", "Result", "TableBlock", "Text"]
