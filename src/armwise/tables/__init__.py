"""Users' files and data frames in; clean columns, or per-arm sums in each period, out."""

from armwise.tables.sums import Results, Sums

__all__ = ["Results", "Sums"]
