"""The error that bad input raises, and the checks that every feature shares."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any, NamedTuple, Self, TypeVar, cast

from armwise.naming import as_flag, label, mention

Name = TypeVar("Name", bound=str)


class InputError(ValueError):
    """`InputError` is what bad input raises. Its message names the cause and the next step, in one line.

    `field` is the keyword of the option at fault, or `None` if the fault does not lie with one option.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field

    @classmethod
    def about(cls, field: str, complaint: str) -> Self:
        """Makes an error that opens with the option's name as the caller knows it, and goes on with `complaint`.

        A phrase such as "The number of arms" may stand for a value that has no keyword.
        """
        return cls(f"{label(field)} {complaint}", _keyword(field))


def _keyword(what: str) -> str | None:
    return what if what.isidentifier() else None


class Choice(NamedTuple):
    """A `Choice` is one answer to a `Question`: the keyword and value to pass, and when to choose it."""

    option: str
    value: Any  # Text or a switch, as the option takes it.
    meaning: str = ""

    @property
    def flag(self) -> str:
        """Gives the answer as it is typed on the command line."""
        return as_flag(self.option, self.value)


class Question(InputError):
    """A `Question` is raised when the input can be read in ways that give different answers.

    `doubt` says what is unclear, and each of `choices` is a keyword and a value that settle it.
    """

    def __init__(self, doubt: str, *choices: Choice) -> None:
        super().__init__(doubt, choices[0].option)
        self.args = (doubt, *choices)  # Pickle makes the error anew from these.
        self.doubt, self.choices, self.option = doubt, choices, choices[0].option
        self.further: tuple[Question, ...] = ()
        """The questions that would follow if this one, and each of them, got its first choice."""

    def __str__(self) -> str:
        *others, last = (f"{mention(option, value)} {when}".strip() for option, value, when in self.choices[:12])
        # A keyword or a flag is passed, and a form's field is not.
        verb = "Pass" if label(self.option, "--").startswith("--") else "Choose"
        text = f"{self.doubt} {verb} {', '.join([*others, f'or {last}' if others else last])}."
        if self.further:
            text += f" With {mention(*self.choices[0][:2])}, also settle what follows."
        return text + "".join(f" ({number}) {each}" for number, each in enumerate(self.further, 1))

    def to_dict(self) -> dict[str, object]:
        """Returns the question as plain JSON values, with each choice as a keyword and as a flag."""
        choices = [choice._asdict() | {"flag": choice.flag} for choice in self.choices]
        further = [each.to_dict() for each in self.further]
        return {"doubt": self.doubt, "option": self.option, "choices": choices, "further": further}


def suggestion(name: object, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest valid one, or else the valid ones."""
    names = {option.lower(): option for option in known}
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    shown = list(names.values())
    return f"Choose from: {', '.join(shown[:30])}{', ...' if len(shown) > 30 else ''}."


def one_of(what: str, name: object, known: Collection[Name], field: str | None = None) -> Name:
    """`name` if it is known, or else an error with the nearest valid name. `field` is the keyword, if `what` is not."""
    if not isinstance(name, str) or name not in known:
        noun = label(what) if "_" in what else what  # A plain word, such as "policy", suits every caller.
        raise InputError(f"Unknown {noun} {name!r}. {suggestion(name, known)}", field or _keyword(what))
    return cast(Name, name)


def number(what: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> float:
    """`value` as a finite float from `low` to `high`; with `above`, `low` itself is refused.

    `what` is the option's keyword, or a phrase, as in `InputError.about`.
    """
    if isinstance(value, Real) and math.isfinite(value):
        result = float(value)
        if (low < result if above else low <= result) and result <= high:
            return result
    limits = [f"{'above' if above else 'at least'} {low:,.15g}"] if low > -math.inf else []
    limits += [f"at most {high:,.15g}"] if high < math.inf else []
    shown = value if isinstance(value, Real) else repr(value)
    raise InputError.about(what, f"must be {' and '.join(limits) or 'finite'}, as a number; got {shown}.")


def whole_number(what: str, value: object, low: int = 0, high: int = 2**63 - 1) -> int:
    """`value` as an int from `low` to `high`. 1e6 counts as whole."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        result = int(cast(float, value))
        if result == value and low <= result <= high:
            return result
    limits = f"of at least {low:,}" if high == 2**63 - 1 else f"from {low:,} to {high:,}"
    shown = value if isinstance(value, Real) else repr(value)
    raise InputError.about(what, f"must be a whole number {limits}; got {shown}.")
