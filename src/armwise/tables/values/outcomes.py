"""Outcomes written as two labels, such as yes and no."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from armwise.errors import Choice
from armwise.naming import mention
from armwise.tables.columns import names
from armwise.tables.values.distinct import CellError, Distinct, as_label
from armwise.tables.values.numbers import BLANKS, Floats

_PLAIN_YES = names.split("1, true, t, yes, y, ja, oui, si, sim, wahr, vrai, verdadero, да, 是, はい")
_PLAIN_NO = names.split("0, false, f, no, n, nein, non, nao, nee, falsch, faux, falso, нет, 否, いいえ, none")
_GOOD = names.split(
    "succeeded, successful, win, pass, passed, positive, hit, good, accepted, complete, completed, alive, improved,"
    "recovered, responder, buy, sale, sold, like, liked, up"
)
_BAD = names.split(
    "failure, fail, failed, loss, lose, lost, negative, miss, bad, rejected, declined, bounced, bounce, abandoned,"
    "ignored, skipped, dead, died, churned, dislike, down"
)
_ANSWERS = dict.fromkeys(_PLAIN_YES, True) | dict.fromkeys(_PLAIN_NO, False)
_POLARITY = dict.fromkeys(map(names.key, (*_PLAIN_YES, *_GOOD, *names.FLAGS)), 1)
_POLARITY |= dict.fromkeys(map(names.key, (*_PLAIN_NO, *_BAD)), 0)
_SIGNS = {"✓": 1, "✔": 1, "✅": 1, "👍": 1, "✗": 0, "✘": 0, "❌": 0, "👎": 0, "1.0": 1, "0.0": 0, "1": 1, "0": 0}
_DIGITS = frozenset({"0", "1", "0.0", "1.0"})
_NEGATIONS = ("no", "not", "non", "un", "didnot", "didnt", "never", "without", "in", "dis")


def answer(label: str) -> bool | None:
    """True for a label that only says yes to its column's name, False for one that says no, and otherwise None."""
    if label in _SIGNS:
        return bool(_SIGNS[label])
    return _ANSWERS.get(names.key(re.sub(r"^\d\W*_?(?=[^\W\d])", "", label)))


def two_labels(cells: pl.Series, success: str | None, none_is_blank: bool = False) -> tuple[Floats, str] | None:
    """The cells as 1, 0 and NaN, with a phrase that says which label is which. None if they are numbers."""
    if success is None and cells.head(2000).n_unique() > 30:
        return None
    labels = _Labels(cells, success, none_is_blank)
    value = labels.as_named(success) if success is not None and labels.found else labels.as_worded()
    if value is None:
        return None
    sides = {side: [labels.spelling[label] for label in labels.found if value[label] == side] for side in (1, 0)}
    phrase = ", ".join(f"{names.listed(group)} as {side}" for side, group in sides.items() if group)
    return labels.distinct.spread([value.get(text.casefold(), np.nan) for text in labels.texts], np.float64), phrase


class _Labels:
    """A column's labels. Those that are no blank are `found`, in lower case."""

    def __init__(self, cells: pl.Series, success: str | None, none_is_blank: bool) -> None:
        self.distinct = Distinct.of(cells)
        self.texts = [as_label(value) for value in self.distinct.values]
        self.spelling = {text.casefold(): text for text in reversed(self.texts)}
        self.found = found = [label for label in dict.fromkeys(map(str.casefold, self.texts)) if label not in BLANKS]
        # Among grades such as `Some` and `Marked`, None is a grade. Beside a yes and a no it is Python's blank.
        graded = not any(re.search(r"^[-+.,\d]+$|true|false", label) or _polarity(label) == 0 for label in found)
        if "none" in self.spelling and found and graded and not (none_is_blank or _negated(found)):
            found.append("none")
        if success is not None and (word := as_label(success).casefold()) in self.spelling and word not in found:
            found.append(word)
        self._shown = names.listed(self.spelling[label] for label in found)

    def as_named(self, success: str) -> Mapping[str, int | None]:
        """Each label's value, where the user named the one that counts as 1."""
        found, chosen = self.found, as_label(success).casefold()
        demand = f"holds {self._shown}. {mention('success')} must name one of"
        if chosen not in found:
            raise self._error(found[-1], f"{demand} them; got {str(success)!r}.")
        # Among many labels, `Y` beside `yes` is no failure, and nor is a code such as 99.
        rivals = [label for label in found if label != chosen and _polarity(label) == _polarity(chosen) is not None]
        if len(found) > 2 and (rivals or len(found) > 12 or not re.search(r"[^\W\d]", "".join(found))):
            raise self._error((rivals or found)[-1], f"{demand} two labels. Recode the rest.")
        return {label: int(label == chosen) for label in found}

    def as_worded(self) -> Mapping[str, int | None] | None:
        """Each label's value, as its words say. None if the labels are numbers."""
        found = self.found
        if all(label in _DIGITS for label in found):
            return None
        if negated := _negated(found):
            return {label: int(label != negated) for label in found}
        value = {label: _polarity(label) for label in found}
        unknown = [label for label in found if value[label] is None]
        if not unknown:
            if len(found) == 2 and len(set(value.values())) == 1 and min(map(len, found)) > 1:
                raise self._question()
            return value
        if any(re.search(r"\d", label) for label in unknown):
            return None
        if len(found) == 2 and len(unknown) == 1 and _DIGITS.isdisjoint(found):
            return value | {unknown[0]: int(0 in value.values())}
        if len(unknown) == len(found) == 2:
            raise self._question()
        if 2 < len(found) <= 12 and all(answer(label) is None or label == "none" for label in found):
            raise self._question()
        problem = f"is {names.quoted(self.spelling[unknown[0]])}, and the column holds {self._shown}"
        raise self._error(unknown[0], f"{problem}. Give two labels, or numbers; leave an unknown outcome blank.")

    def _error(self, label: str, problem: str) -> CellError:
        return CellError(self.distinct.position(self.texts.index(self.spelling[label])), problem)

    def _question(self) -> CellError:
        choices = tuple(Choice("success", self.spelling[label]) for label in self.found)
        return CellError(0, f"holds {self._shown}, and one of them must count as 1.", choices)


def _polarity(label: str) -> int | None:
    if label in _SIGNS:
        return _SIGNS[label]
    word = names.key(re.sub(r"^\d\W*_?", "", label))  # Statistical packages write 0_no and 1_yes.
    return None if word.isdigit() else _POLARITY.get(word)


def _negated(found: list[str]) -> str | None:
    """Of two labels such as `relapse` and `no relapse`, the second."""
    if len(found) == 2:
        for plain, other in (found, found[::-1]):
            stem = names.key(plain)[:4]
            if stem and any(names.key(other).startswith(prefix + stem) for prefix in _NEGATIONS):
                return other
    return None
