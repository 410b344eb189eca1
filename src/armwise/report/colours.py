"""The colours of charts. Each can be read on white and on the dark theme, where a page replaces the greys."""

import colorsys

INK, MUTED, RULE, REST = "#1e293b", "#64748b", "#e2e8f0", "#cbd5e1"
GOOD, WARN, BAD = "#059669", "#d97706", "#dc2626"
COLOURS = (
    *("#3b76f0", "#ea580c", "#059669", "#a855f7", "#db2777", "#0aa5c8", "#a16207", "#7c8aa0", "#74ad12", "#dc2626"),
    *("#e0a800", "#6d5bd0", "#f08cb8", "#2cc5a0", "#a8506e", "#7fb0f5", "#6b7a2a", "#f59a6b", "#2a7f92", "#d13fd6"),
)
GOLDEN_TURN = 0.381966


def colour(position: int) -> str:
    """The colour of the arm, or the policy, at this position among all of them, whichever of them a chart shows."""
    if position < len(COLOURS):
        return COLOURS[position]
    parts = colorsys.hls_to_rgb(position * GOLDEN_TURN % 1, (0.42, 0.54, 0.66)[position % 3], 0.5)
    return "#" + bytes(round(255 * part) for part in parts).hex()
