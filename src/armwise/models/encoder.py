"""Turns contexts into rows of numbers, and grows as it meets new keys and categories.

Columns are only ever appended, and a new column is zero in every earlier row. So sums over earlier rows stay true.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from armwise.errors import InputError
from armwise.models.contexts import LARGEST, Categories, Columns, Pair, as_contexts, category, is_named, pairs

Contexts = Columns | np.ndarray | Sequence[Any]
# An identifier must not fill the model with columns, so past the first few a newcomer has to recur.
FREE_LEVELS, FREE_COLUMNS = 12, 64
MOST_LEVELS, MOST_GROWN = 100, 256
SIGHTINGS = 10
MOST_WAITING = 10_000
TYPICAL_OF = 100  # The values whose mean stands in for a missing number.
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(slots=True)
class Number:
    column: int
    typical: float
    seen: int = 0
    flag: int | None = None  # The column that tells rows with this number from rows without.
    late: bool = False  # Earlier rows lacked it. So it is measured from `typical`, and the flag marks its presence.


class Encoder:
    """A number gets a column, and one more once it has been missing. A category gets a 0/1 column.

    >>> encoder = Encoder()
    >>> encoder.learn_many([{"age": 30, "device": "phone"}, {"age": 50, "device": "tablet"}])
    >>> encoder.names, encoder.encode({"device": "Tablet", "town": "Oslo"})
    (['age', 'device=phone', 'device=tablet'], [40.0, 0.0, 1.0])
    """

    def __init__(self) -> None:
        self.names: list[str] = []
        self.numbers: dict[str, Number] = {}
        self.levels: dict[str, dict[str, int]] = {}
        self.rows = 0
        self.shape: int | str | None = None  # The length of an array, or "named".
        self._waiting: Counter[tuple[str, str | None]] = Counter()
        self._blank: list[float] = []
        self._spellings: dict[str, str] = {}
        self._by_number: dict[tuple[str, float | None], str] = {}  # A file has 1234 for the postcode "01234".
        self._unflagged, self._all_seen = 0, True

    @property
    def width(self) -> int:
        return len(self.names)

    def check_shape(self, context: Any) -> int | str:
        """Refuses an array of another length than before, and a change between arrays and dicts."""
        if isinstance(context, Columns):
            shape: int | str = "named" if context.named else len(context.by_key)
        else:
            shape = "named" if type(context) is dict or is_named(context) else len(context)
        if self.shape not in (None, shape) and not (shape == "named" and not len(context)):
            was, now = ("a dict" if each == "named" else f"a list of {each} values" for each in (self.shape, shape))
            raise InputError.about(
                "context", f"is {now}, but each earlier one was {was}. Give them all in the same form."
            )
        return self.shape or shape

    def expect(self, context: Any) -> bool:
        """Holds later contexts to this one's form. True if it is the first array, whose numbers get their columns."""
        shape = self.check_shape(context)
        if self.shape is not None or not len(context):
            return False
        self.shape = shape
        if isinstance(shape, str):
            return False
        cells = context.by_key.values() if isinstance(context, Columns) else context
        for place, cell in enumerate(cells):
            if not isinstance(cell, str | list | dict) and str(place) not in self.numbers:
                self.numbers[str(place)] = Number(self._column(str(place)), 0.0)
        self._prepare()
        return True

    @property
    def is_identity(self) -> bool:
        """Whether a whole array of numbers is its own encoding."""
        return self.shape == self.width == self._unflagged and (self._all_seen or not self.rows)

    def encode(self, context: Any) -> list[float]:
        """What has not been learnt is left out."""
        return self.row(pairs(context))[0]

    def row(self, found: list[Pair]) -> tuple[list[float], bool]:
        """The features, and whether they tell all that the pairs do."""
        row, complete, unflagged = self._blank.copy(), True, 0
        for key, value in found:
            if type(value) is str and (levels := self.levels.get(key)) and value in levels:
                row[levels[value]] = 1.0
            elif type(value) is not str and (number := self.numbers.get(key)) and number.flag is None:
                row[number.column] = value  # type: ignore[assignment]
                unflagged += 1
            elif cells := self._cells(key := self._spelt(key), value):
                for column, entry in cells:
                    row[column] = entry
                unflagged += len(cells) == 1 and key in self.numbers and cells[0][0] == self.numbers[key].column
            else:
                complete = False
        return row, complete and unflagged == self._unflagged and self._all_seen

    def _spelt(self, key: str) -> str:
        """The key as it was first seen: a file may have "Device" where a program has "device"."""
        return key if key in self.numbers or key in self.levels else self._spellings.get(category(key), key)

    def _read(self, key: str, value: Any) -> Any:
        """The value in its key's usual type, if it can be read so: a file has "31" where a program has 31."""
        if type(value) is not str:
            return value if key in self.numbers else self._by_number.get((key, value), value)
        if key not in self.numbers or value in self.levels.get(key, ()):
            return value
        return value if (number := _as_number(value)) is None else number

    def _cells(self, key: str, value: Any) -> list[tuple[int, Any]]:
        """The columns that a value, or an array of numbers, sets."""
        if type(value) is str or (key in self.levels and not isinstance(value, np.ndarray)):
            value = self._read(key, value)
        if type(value) is str:
            return [(self.levels[key][value], 1.0)] if value in self.levels.get(key, ()) else []
        if (number := self.numbers.get(key)) is None:
            return []
        flag = [] if number.flag is None else [(number.flag, float(number.late))]
        return [(number.column, value - number.typical if number.late else value), *flag]

    def learn(self, context: Any) -> list[float]:
        """Makes room for what is new in the context, and returns its features."""
        found = pairs(context)
        row, complete = self.row(found)
        if self.shape is None and found:
            self.expect(context)
            complete = False
        if not complete or self.rows < TYPICAL_OF:
            spelt = ((self._spelt(key), value) for key, value in found)
            read = [(key, self._read(key, value)) for key, value in spelt]
            numbers = {key: (value, 1) for key, value in read if type(value) is not str}
            self._grow(numbers, [(key, value, 1) for key, value in read if type(value) is str], 1)
            return self.row(found)[0]
        self.rows += 1
        return row

    def learn_many(self, contexts: Contexts) -> None:
        contexts = as_contexts(contexts)
        if not isinstance(contexts, Columns):
            for context in contexts:
                self.learn(context)
            return
        if not len(contexts):
            return
        if self.shape is None:
            self.expect(contexts)
        numbers, levels = {}, []
        for key, cells in zip(map(self._spelt, contexts.by_key), contexts.by_key.values(), strict=True):
            for value, rows in self._groups(key, cells, counting=True):
                if type(value) is str:
                    levels.append((key, value, rows))
                else:
                    numbers[key] = (float(value.mean()), len(value))
        self._grow(numbers, sorted(levels, key=lambda level: -level[2]), len(contexts))

    def _groups(self, key: str, cells: np.ndarray | Categories, counting: bool) -> Iterable[tuple[Any, Any]]:
        """A column's categories and its array of numbers, each with its rows or their count."""
        if isinstance(cells, np.ndarray) and key in self.levels and key not in self.numbers:
            values, codes = np.unique(cells, return_inverse=True)
            read = [self._read(key, value) if value == value else "" for value in values.tolist()]
        elif isinstance(cells, Categories):
            read, codes = [*(self._read(key, category(label)) for label in cells.labels), ""], cells.codes
        else:
            read = []
        if read:
            counts = np.bincount(codes % len(read), minlength=len(read)).tolist()
            for code, value in enumerate(read):
                if value and type(value) is str and counts[code] and (counting or value in self.levels.get(key, ())):
                    yield value, counts[code] if counting else codes == code
            cells = np.array([math.nan if type(value) is str else value for value in read])[codes]
        assert isinstance(cells, np.ndarray)
        if (present := ~np.isnan(cells)).any():
            yield (cells, slice(None)) if present.all() else (cells[present], present)

    def _grow(self, numbers: Mapping[str, tuple[float, int]], levels: list[tuple[str, str, int]], rows: int) -> None:
        """Takes in some rows, as each number's mean and count, and each category's key, label and count."""
        late, width = self.rows > 0, self.width
        self.rows += rows
        for key, (mean, count) in numbers.items():
            number = self.numbers.get(key)
            if number is None and (not width or self._admits(key, None, count, self.width < FREE_COLUMNS)):
                number = self.numbers[key] = Number(self._column(key), 0.0)
            if number and not number.seen:
                number.typical, number.seen, number.late = float(mean), count, late
                number.flag = self._column(f"{key} is given") if late else None
            elif number and number.flag is None and self.rows <= TYPICAL_OF:
                number.seen += count
                number.typical += (mean - number.typical) * count / number.seen
        for key, number in self.numbers.items():
            if number.seen and number.flag is None and (key not in numbers or numbers[key][1] < rows):
                number.flag = self._column(f"{key} is missing")
        for key, level, count in levels:
            known = self.levels.get(key, {})
            if level in known or len(known) >= MOST_LEVELS:
                continue
            if self._admits(key, level, count, len(known) < FREE_LEVELS):
                self.levels.setdefault(key, {})[level] = self._column(f"{key}={level}")
                self._by_number.setdefault((key, _as_number(level)), level)
        if self.width > width or self.rows - rows < TYPICAL_OF:
            self._prepare()

    def _admits(self, key: str, level: str | None, count: int, free: bool) -> bool:
        # The numbers of the first context, such as a long embedding, leave the room for categories as it is.
        if self.width >= MOST_GROWN and self.width - sum(not each.late for each in self.numbers.values()) >= MOST_GROWN:
            return False
        if len(self._waiting) >= MOST_WAITING:
            self._waiting = Counter(dict(self._waiting.most_common(MOST_WAITING // 10)))
        count += self._waiting.pop((key, level), 0)
        if free or count >= SIGHTINGS:
            return True
        self._waiting[key, level] = count
        return False

    def forget_sightings(self, contexts: Iterable[Any]) -> None:
        """Drops these contexts' keys and categories from those that are waiting for a column."""
        for key, value in (pair for context in contexts for pair in pairs(context)):
            for spelling in (key, self._spelt(key)):
                self._waiting.pop((spelling, value if type(value) is str else None), None)

    def _column(self, name: str) -> int:
        self.names.append(name)
        return len(self.names) - 1

    def _prepare(self) -> None:
        self._blank = [0.0] * self.width
        self._spellings = {category(key): key for key in (*self.numbers, *self.levels)}
        for number in self.numbers.values():
            if not number.late:
                self._blank[number.column] = number.typical
                if number.flag is not None:
                    self._blank[number.flag] = 1.0
        self._all_seen = all(number.seen for number in self.numbers.values())
        self._unflagged = sum(number.flag is None for number in self.numbers.values())

    def encode_many(self, contexts: Contexts) -> np.ndarray:
        """`[context, feature]`."""
        contexts = as_contexts(contexts)
        if not isinstance(contexts, Columns):
            return np.array([self.encode(context) for context in contexts], float).reshape(len(contexts), self.width)
        features = np.repeat(np.array(self._blank)[:, None], len(contexts), axis=1)
        for key, cells in zip(map(self._spelt, contexts.by_key), contexts.by_key.values(), strict=True):
            for value, rows in self._groups(key, cells, counting=False):
                for column, entries in self._cells(key, value):
                    features[column, rows] = entries
        return np.ascontiguousarray(features.T)

    def copy(self) -> Self:
        return self.from_dict(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        return {
            "names": list(self.names),
            "numbers": {key: asdict(number) for key, number in self.numbers.items()},
            "levels": {key: dict(levels) for key, levels in self.levels.items()},
            "rows": self.rows,
            "shape": self.shape,
            "waiting": [[key, level, count] for (key, level), count in self._waiting.items()],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        encoder = cls()
        encoder.names, encoder.rows, encoder.shape = list(stored["names"]), stored["rows"], stored["shape"]
        encoder.numbers = {key: Number(**number) for key, number in stored["numbers"].items()}
        encoder.levels = {key: dict(levels) for key, levels in stored["levels"].items()}
        for key, levels in encoder.levels.items():
            for level in sorted(levels, key=levels.__getitem__):
                encoder._by_number.setdefault((key, _as_number(level)), level)
        encoder._waiting = Counter({(key, level): count for key, level, count in stored["waiting"]})
        encoder._prepare()
        return encoder


def _as_number(text: str) -> float | None:
    try:
        return float(text) if abs(float(text)) <= LARGEST else None
    except ValueError:
        return _TRUTHS.get(text)
