"""Numbers and labels as people read them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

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


def shortened_apart(names: Sequence[str], width: int) -> list[str]:
    """The names, each cut to `width`, so that those that differ still do. The words that many share go first."""
    words = {name: re.findall(r"\w+|\W+", " ".join(name.split())) for name in names}
    uses = Counter(word for own in words.values() for word in set(own))
    short = {name: shortened(_telling_part(own, uses, width), width) for name, own in words.items()}
    clashes = Counter(short.values())
    for number, (name, label) in enumerate(short.items(), 1):
        if clashes[label] > 1 or ("#" in label and len(clashes) < len(short)):
            short[name] = f"{shortened(label, max(3, width - len(str(number)) - 2))} #{number}"
    return [short[name] for name in names]


def _telling_part(words: list[str], uses: Counter[str], width: int) -> str:
    """Leaves out the words that other names use too, the commonest first, until the name fits."""
    text = "".join(words)
    shared = [word for word in dict.fromkeys(words) if word[0].isalnum() and uses[word] > 1]
    for common in sorted({uses[word] for word in shared}, reverse=True):
        gone = {word for word in shared if uses[word] >= common}
        rest = re.sub(r"\W*…\W*", "…", "".join("…" if word in gone else word for word in words)).strip("…")
        if len(text) <= width or not rest:
            break
        text = rest
    return text


def with_error(value: float, error: float | None, like: float | None = None) -> str:
    """`value ± error`, both to the first two figures of the error or, so that a column lines up, of `like`."""
    if error is None or not 0 < error < math.inf:
        return amount(value)
    decimals = min(8, max(0, 1 - math.floor(math.log10(like or error))))
    if not 1e-7 <= (like or error) < 1e15:
        return f"{amount(value)} ± {amount(error, 2)}"
    return f"{value:,.{decimals}f} ± {max(error, 10.0**-decimals):,.{decimals}f}"
