"""What a contextual or tracking experiment keeps: its model, and the rewards that the model has yet to learn."""

from typing import NamedTuple

import msgspec

from armwise.live.allocation.periods import Pace
from armwise.live.store.database.base import Row
from armwise.live.store.database.tables import DECISIONS, LESSONS, DecisionRow, SqlTable
from armwise.live.store.ledger import Ledger

OPENINGS = SqlTable("armwise_periods", {"number": "BIGINT", "opened": "DOUBLE PRECISION"})
TIMES = DECISIONS.only("number", "at")
_DRAWN = DECISIONS.only("number", "period", "arm")


class StoredModel(NamedTuple):
    decisions: int = 0
    """How many it has learnt."""
    gains: str = "[]"
    """JSON: a contextual experiment's gains, or the `Pace` of one that tracks."""
    model: bytes = b""


def read_model(ledger: Ledger) -> StoredModel:
    sql = "SELECT decisions, gains, model FROM armwise_models WHERE experiment = ?"
    return StoredModel(*next(iter(ledger.connection.execute(sql, ledger.id)), ()))


def write_model(ledger: Ledger, stored: StoredModel) -> None:
    """The model must have learnt every lesson, since they are deleted."""
    ledger.connection.execute("DELETE FROM armwise_lessons WHERE experiment = ?", ledger.id)
    ledger.connection.execute(
        "INSERT INTO armwise_models VALUES (?, ?, ?, ?) ON CONFLICT (experiment) DO UPDATE "
        "SET decisions = excluded.decisions, gains = excluded.gains, model = excluded.model",
        ledger.id,
        *stored,
    )
    ledger.revise()
    ledger.save()


def count_lessons(ledger: Ledger) -> int:
    return ledger.connection.execute("SELECT count(*) FROM armwise_lessons WHERE experiment = ?", ledger.id)[0][0]


def read_lessons(ledger: Ledger) -> dict[int, list[float]]:
    """By decision: what rewards have added to its count, outcome and squared outcome."""
    sql = f"{LESSONS.select} WHERE experiment = ? ORDER BY decision"
    return {number: sums for number, *sums in ledger.connection.execute(sql, ledger.id)}


def read_lessons_with_arms(ledger: Ledger) -> list[Row]:
    """Each lesson's decision, period and position, and then its sums."""
    lessons = read_lessons(ledger)
    return [(*row, *lessons[row[0]]) for row in ledger.connection.find(_DRAWN, ledger.id, lessons)]


def read_pace(ledger: Ledger) -> Pace:
    [(text,)] = ledger.connection.execute("SELECT gains FROM armwise_models WHERE experiment = ?", ledger.id)
    return msgspec.json.decode(text, type=Pace)


def units_after(ledger: Ledger, period: int) -> list[Row]:
    sql = "SELECT period, eligible, arm, units FROM armwise_sums WHERE experiment = ? AND period > ?"
    return ledger.connection.execute(sql, ledger.id, period)


def decisions_after(ledger: Ledger, number: int) -> list[DecisionRow]:
    sql = f"{DECISIONS.select} WHERE experiment = ? AND number > ? ORDER BY number"
    return list(map(DecisionRow._make, ledger.connection.execute(sql, ledger.id, number)))


def decisions_until(ledger: Ledger, after: int, moment: float, most: int) -> list[DecisionRow]:
    """Of the `most` decisions that follow this number, those that were made by this moment."""
    following = f"{DECISIONS.select} WHERE experiment = ? AND number > ? ORDER BY number LIMIT ?"
    sql = f"SELECT * FROM ({following}) AS following WHERE at <= ? ORDER BY number"
    return list(map(DecisionRow._make, ledger.connection.execute(sql, ledger.id, after, most, moment)))
