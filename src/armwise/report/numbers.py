"""Numbers and labels as people read them."""

import math
import re

MISSING = "–"
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def inert(text: str) -> str:
    """Users' text must not reach a terminal as escape sequences, nor a page as invalid characters."""
    return CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def amount(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant figures, with thousands separated."""
    if value is None or not math.isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def percent(share: float | None, decimals: int = 1) -> str:
    """Never rounds a share that lies inside (0, 1) to 0% or 100%."""
    if share is None or not math.isfinite(share):
        return MISSING
    step = 10.0**-decimals
    if 0 < share * 100 < step / 2:
        return f"<{step:.{decimals}f}%"
    if 0 < 100 - share * 100 < step / 2:
        return f">{100 - step:.{decimals}f}%"
    return f"{share * 100:,.{decimals}f}%"


def shortened(label: str, width: int) -> str:
    """Cut in the middle, since names that begin alike often differ at the end."""
    label = " ".join(label.split())
    return label if len(label) <= width else f"{label[: width - 1 - width // 3]}…{label[-(width // 3) :]}"


def with_error(value: float, error: float | None, like: float | None = None) -> str:
    """`value ± error`, both to the first two figures of the error or, so that a column lines up, of `like`."""
    if error is None or not 0 < error < math.inf:
        return amount(value)
    decimals = min(8, max(0, 1 - math.floor(math.log10(like or error))))
    if not 1e-7 <= (like or error) < 1e15:
        return f"{amount(value)} ± {amount(error, 2)}"
    return f"{value:,.{decimals}f} ± {max(error, 10.0**-decimals):,.{decimals}f}"
