"""The arms' features as users give them, a dict or a list for each arm, turned into rows of numbers."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from armwise.errors import InputError, suggestion
from armwise.models.contexts import Columns, as_contexts, pairs
from armwise.models.encoder import Encoder

Features = Mapping[str, object] | Sequence[object] | np.ndarray | float
AllFeatures = Mapping[Any, Features] | Sequence[Features] | np.ndarray


@contextmanager
def _as_features(whose: str) -> Iterator[None]:
    """Features are read as contexts are, so the same complaints need another subject."""
    try:
        yield
    except InputError as error:
        complaint = str(error).removeprefix(str(InputError.about("context", ""))).strip()
        raise InputError.about("features", f"{whose} cannot be used: that {complaint}") from None


def _row(features: Any) -> Any:
    """One number or category, such as a price, stands for a list of one."""
    return [features] if isinstance(features, str | int | float | np.number) else features


def from_frame(given: Any, arms: Sequence[Hashable]) -> Any:
    """A data frame's rows: by arm where its index or first column names the arms, and else in order.

    Anything else is returned as it is.
    """
    if not (is_frame := hasattr(given, "columns")) and not hasattr(given, "iloc"):
        return given
    with _as_features("of the arms"):
        columns: Any = as_contexts(given) if is_frame else None
    rows = columns.records() if is_frame else given.tolist()
    # Numbers in an index with no name are only what is left of the rows' first order.
    index = getattr(given, "index", None)
    if index is not None and (index.name or index.dtype.kind not in "iu") and (names := _as_arms([*index], arms)):
        return dict(zip(names, rows, strict=True))
    if is_frame and (names := _as_arms(first := [*given[given.columns[0]]], arms)):
        # A column of prices may both name the arms and describe them.
        if isinstance(first[0], str) and len(columns.by_key) > 1:
            rows = [dict(list(row.items())[1:]) for row in rows]
        return dict(zip(names, rows, strict=True))
    return rows


def _as_arms(labels: list[object], arms: Sequence[Hashable]) -> list[Hashable] | None:
    """None unless the labels differ and name arms: some of them if they are text, and all if they are numbers."""
    named, texts = {str(arm): arm for arm in arms}, [*map(str, labels)]
    fit = named.keys() & texts if all(isinstance(label, str) for label in labels) else named.keys() == {*texts}
    return [named.get(text, text) for text in texts] if fit and len({*texts}) == len(texts) else None


def encode_arms(given: AllFeatures | None, arms: Sequence[Hashable]) -> tuple[np.ndarray | None, Encoder | None]:
    """`[arm, feature]`, and the encoder for later arms. `given` is by name, or in the arms' order."""
    if given is None:
        return None, None
    rows = given = from_frame(given, arms)
    if isinstance(given, Mapping):
        known = set(arms)
        for name in (name for name in given if name not in known):
            raise InputError.about("features", f"name the unknown arm {name!r}. {suggestion(name, map(str, arms))}")
        for name in (name for name in arms if name not in given):
            raise InputError.about("features", f"lack the arm {name!r}. Give every arm's, with {{}} if none are known.")
        rows = [given[name] for name in arms]
    if isinstance(rows, str) or not hasattr(rows, "__len__") or len(rows) != len(arms):
        raise InputError.about(
            "features", f"must be a dict by arm, or a list with an item for each of the {len(arms):,} arms."
        )
    encoder = Encoder()
    with _as_features("of the arms"):
        rows = as_contexts(rows)
    if isinstance(rows, Columns):
        encoder.learn_many(rows)
    else:
        rows = list(map(_row, rows))
        for name, row in zip(arms, rows, strict=True):
            _learn(encoder, row, name)
    if not encoder.width:
        raise InputError.about("features", "are all empty. Give some numbers or categories, or leave them out.")
    return encoder.encode_many(rows), encoder


def _learn(encoder: Encoder, row: Any, name: Hashable) -> None:
    with _as_features(f"of {name!r}"):
        if pairs(row):
            encoder.check_shape(row)
        encoder.learn(row)


def encode_arm(
    given: Features | None, name: Hashable, encoder: Encoder | None
) -> tuple[np.ndarray | None, Encoder | None]:
    """A new arm's row, and the encoder that follows it. The encoder that is given does not change."""
    if encoder is None and given is not None:
        raise InputError.about(
            "features", f"were given for {name!r}, but the other arms have none. Give them from the start."
        )
    if encoder is None:
        return None, None
    if given is None:
        raise InputError.about(
            "features", f"are needed for {name!r}, as the other arms have them. Give {{}} if none are known."
        )
    _learn(encoder := encoder.copy(), _row(given), name)
    return np.array(encoder.encode(_row(given)), float), encoder
