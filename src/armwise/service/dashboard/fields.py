"""Reads what was typed into a form. The macros in `templates/fields.html` draw the same fields."""

import math
import re
from collections.abc import Collection, Iterable, Sequence

from armwise.arms import ROUNDED_SHARES
from armwise.durations import LONGEST, SECONDS, in_words
from armwise.errors import InputError, Name, one_of
from armwise.live.settings import LARGEST_VALUE
from armwise.naming import label

# Each way of grouping thousands, with the decimal marks that can follow it.
_GROUPINGS = {",": ".", ".": ",", " ": ".,", "'": ".,"}
TAKEN = "That name is taken. Choose another."


class Form(dict[str, str]):
    """A `Form` is the text of each field by its name, and the `error` that refused it, if any.

    Its readers give `None` for a blank field, and raise an `InputError` that names the field.
    """

    error: InputError | None = None
    is_error_shown = False

    def of(self, action: str) -> "Form":
        """This form if it is the one that was sent for `action`, or else a blank one, for a page with several."""
        return self if self.get("action") == action else Form(action=action)

    def message(self, field: str | None = None) -> str:
        """The error's text, once only: if it is about `field`, or with no field, if it has found no other place."""
        if self.error is None or self.is_error_shown or field not in (None, self.error.field):
            return ""
        self.is_error_shown = True
        return str(self.error)

    def require(self, *fields: str) -> None:
        for field in fields:
            if self.text(field) is None:
                raise refusal(field, "is blank. Fill it in.")

    def text(self, field: str) -> str | None:
        return self.get(field, "").strip() or None

    def choice(self, field: str, choices: Collection[Name]) -> Name:
        """One of `choices`, of which the first is the default."""
        return one_of("choice", self.get(field, next(iter(choices))), choices, field)

    def number(self, field: str, low: float = -math.inf, high: float = math.inf, unit: str = "") -> float | None:
        """A number, which is asked for again if it can be read in two ways that are both allowed, as `1,000` can."""
        readings = self._readings(field, unit or "$€£¥")
        if len(readings) > 1 and readings[1] <= high:
            small, large = readings
            raise refusal(field, f"could mean {large:.0f} or {small:g}. Write {large:.0f} or {as_typed(small)}.")
        return _within(field, readings[0], low, high, unit) if readings else None

    def whole(self, field: str, low: int = 1, high: int = 10**12) -> int | None:
        """A count, in which `1,000` can only be a thousand."""
        if not (readings := self._readings(field)):
            return None
        if not readings[-1].is_integer():
            raise refusal(field, "must be a whole number.")
        return int(_within(field, readings[-1], low, high))

    def percentage(self, field: str, low: float = 0, high: float = 100) -> float | None:
        """A fraction of 1, from a field that is in percent, as `low` and `high` are."""
        percent = self.number(field, low, high, "%")
        return None if percent is None else round(percent / 100, 12)

    def duration(self, field: str) -> float | None:
        """Seconds, from a number and the unit that was chosen beside it."""
        if (count := self.number(field, 0)) is None:
            return None
        if (unit := self.get(f"{field}_unit")) not in SECONDS:
            raise refusal(field, "needs a unit. Choose one, such as days.")
        if count * SECONDS[unit] > LONGEST:
            raise refusal(field, f"must be at most {in_words(LONGEST)}.")
        return count * SECONDS[unit]

    def worth(self, field: str) -> float | None:
        worth = self.number(field, high=LARGEST_VALUE)
        if worth is not None and worth <= 0:
            raise refusal(field, "must be above 0.")
        return worth

    def shares(self, fields: Sequence[str]) -> list[float]:
        self.require(*fields)
        return whole_split([self.percentage(field) or 0 for field in fields], fields[-1])

    def by_arm(self, field: str) -> dict[str, "Form"]:
        """Text such as `old=9,99, new=14`, as a form for each arm that holds its part in `field`."""
        pairs = [part.rpartition("=") for part in re.split(r"[,;](?=[^,;=]*=)", self[field])]
        if not all(arm.strip() and number.strip() for arm, _, number in pairs):
            raise refusal(field, "needs each arm's name before its number, as in the example.")
        parts = {arm.strip(): Form({field: number}) for arm, _, number in pairs}
        if len(parts) < len(pairs):
            raise refusal(field, "names an arm twice. Give each one number.")
        return parts

    def _readings(self, field: str, signs: str = "") -> list[float]:
        """The numbers that the text can stand for, from the smallest in size. `signs` may stand around it."""
        if (typed := self.text(field)) is None:
            return []
        text = re.sub(r"\s", " ", typed).replace("\u2212", "-").replace("\u2019", "'").strip(f"{signs} ")
        spellings = [text] if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)", text) else []
        for mark, decimal_marks in _GROUPINGS.items():
            if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal_marks}]\d+)?", text):
                spellings.append(text.replace(mark, ""))
        if not spellings or len(text) > 30:
            raise refusal(field, f"must be one number, in figures. It is now “{typed[:40]}”.")
        return [float(spelling.replace(",", ".")) for spelling in spellings]


def refusal(field: str, complaint: str) -> InputError:
    """An error that opens with the field's label. In a form with rows, `share-2` has the label of `share`."""
    return InputError(f"{label(field.partition('-')[0], field)} {complaint}", field)


def whole_split(shares: list[float], field: str) -> list[float]:
    """Fractions that add up to 1, from ones that are off by no more than rounding explains."""
    total = math.fsum(shares)
    # Each may be rounded to a tenth of a percent. Equal shares, such as thirds typed as 33, leave no doubt.
    allowed = ROUNDED_SHARES if min(shares) == max(shares) else min(0.00049 * len(shares), 0.01)
    if not math.isclose(total, 1, rel_tol=allowed):
        raise InputError(f"The shares add up to {100 * total:g}%. Make them add up to 100%.", field)
    return [share / total for share in shares]


def is_among(name: str, names: Iterable[str]) -> bool:
    """Names that differ only in their capitals are a slip, and would be mistaken for each other."""
    return name.casefold() in map(str.casefold, names)


def _within(field: str, value: float, low: float, high: float, sign: str = "") -> float:
    if value < low:
        raise refusal(field, f"must be at least {low:,.15g}{sign}.")
    if value > high:
        raise refusal(field, f"must be at most {high:,.15g}{sign}.")
    return value


def as_typed(value: float | None, scale: float = 1) -> str:
    """A number as a field shows it, in a spelling that cannot be read as thousands."""
    if value is None:
        return ""
    text = f"{value * scale:.8f}".rstrip("0").rstrip(".")
    return f"{text}0" if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) else text


def in_units(seconds: float | None) -> tuple[str, str]:
    """A length of time as a field shows it: a number, and the largest unit that fits, up to days."""
    unit = next((unit for unit in ("day", "hour", "minute") if not (seconds or 0) % SECONDS[unit]), "second")
    return as_typed(seconds, 1 / SECONDS[unit]), unit
