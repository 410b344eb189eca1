"""A table of past decisions, one in each row, as a `Bandit` takes it in."""

import json
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from armwise.errors import InputError, suggestion
from armwise.policies.contexts import Columns
from armwise.tables import Table, names, read_table


class History(NamedTuple):
    table: Table
    arms: Sequence[Hashable]
    positions: np.ndarray
    rewards: np.ndarray
    contexts: Any


def read_history(
    data: Any, arms: Sequence[Hashable] | None, arm: str | None, reward: str | None, context: Iterable[str] | None
) -> History:
    table = read_table(data)
    given = context.split(",") if isinstance(context, str) else context or ()
    features = [str(table.column(str(name).strip())) for name in given]
    # A feature may have a usual name, such as "income" or "segment", and is not meant for all that.
    others = replace(table, head=table.head.drop(set(features)))
    usual = names.ARM if names.named(others.columns, names.ARM) else (*names.ARM, *names.ARM_OTHERWISE)
    arm_column = str((table if arm else others).column(arm, usual, "arm="))
    reward_column = str((table if reward else others).column(reward, names.REWARD, "reward="))
    if {arm_column, reward_column} & set(features):
        raise InputError(f"The context cannot include {arm_column!r} or {reward_column!r}. Give what was known before.")
    counts = [column for column in names.named(table.columns, names.TRIALS) if column not in features]
    if counts and reward is None and table.is_numeric(counts[0]):
        raise InputError(
            f"{table.name} has a column {counts[0]!r}, so its rows may be totals. Give totals to Bandit.absorb; if "
            "each row is one decision, name its reward with reward=."
        )
    rewards = table.outcomes(reward_column)
    known = ~np.isnan(rewards)
    if not known.any():
        raise InputError(f"No row of {table.name} has a reward in {reward_column!r}. Name another column with reward=.")
    table = table.where(known)
    arms, positions = _positions(table, arm_column, arms)
    typed = not isinstance(data, str | PathLike) and not hasattr(type(data), "read")
    return History(table, arms, positions, rewards[known], _contexts(table, features, typed) if features else None)


def _positions(table: Table, column: str, arms: Sequence[Hashable] | None) -> tuple[Sequence[Hashable], np.ndarray]:
    labels, codes = table.labels(column)
    if (codes < 0).any():
        raise table.error(int(codes.argmin()), f"{column!r} is blank. Fill it in, or remove the row.")
    if arms is None:
        arms = sorted(map(int, labels)) if table.frame[column].dtype.is_integer() else labels
    places = {str(name): place for place, name in enumerate(arms)}
    for code, label in enumerate(labels):
        if label not in places:
            raise table.error(int((codes == code).argmax()), f"unknown arm {label!r}. {suggestion(label, places)}")
    return arms, np.array([places[label] for label in labels])[codes]


def _contexts(table: Table, features: list[str], typed: bool) -> Any:
    cells = table.frame[features[0]]
    if len(features) > 1 or not str(next(iter(cells.drop_nulls()), "")).startswith(("{", "[")):
        return Columns.of_table(table, features, typed)
    try:  # Whole contexts as JSON, which is how an experiment exports them.
        return [json.loads(text or "{}") for text in cells]
    except (TypeError, ValueError):
        raise InputError(
            f"{features[0]!r} does not hold a JSON context in each row. Give a column for each feature."
        ) from None
