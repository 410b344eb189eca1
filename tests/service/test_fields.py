"""How the dashboard reads what is typed, without a browser."""

import random

import pytest

from armwise import Experiment, InputError
from armwise.naming import options_labelled
from armwise.service.dashboard.actions import ACTIONS
from armwise.service.dashboard.controls import served_shares
from armwise.service.dashboard.creating import FOLDED, definition
from armwise.service.dashboard.fields import Form, as_typed, in_units
from armwise.service.labels import LABELS

USUAL = FOLDED | {"traffic": "100", "arm-0": "a", "arm-1": "b"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    {"9,99": 9.99, " 9.99 €": 9.99, "0,125": 0.125, "1.299,50": 1299.5, "1,299.50": 1299.5, "1\u202f000": 1000}.items(),
)
def test_a_number_is_read_as_people_write_it(typed, meant):
    assert Form(value=typed).number("value") == meant


def test_thousands_are_plain_in_a_count_and_impossible_in_a_percentage():
    assert Form(size="10,000").whole("size") == Form(size="10.000").whole("size") == 10_000
    assert Form(share="33.333 %").percentage("share") == 0.33333


def test_what_a_field_shows_is_read_back_unchanged():
    draw = random.Random(0)
    for _ in range(500):
        value = round(10 ** draw.uniform(-2, 6), draw.randrange(5))
        count, unit = in_units(value)
        form = Form(value=as_typed(value), window=count, window_unit=unit)
        assert (form.number("value"), form.duration("window")) == (value, pytest.approx(value))


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"value-0": "1,000", "value-1": "5"}, "value-0", "“Worth” could mean 1000 or 1"),
        ({"value-0": "9,99"}, "value-1", "every arm, or for none"),
        ({"value-0": "9, 99", "value-1": "5"}, "value-0", "one number"),
        ({"value-0": "nan", "value-1": "5"}, "value-0", "one number"),
        ({"value-0": "0", "value-1": "5"}, "value-0", "above 0"),
        ({"split": "fixed", "share-0": "90", "share-1": "9"}, "share-1", "add up to 99%"),
        ({"split": "fixed", "share-0": "0.9", "share-1": "0.1"}, "share-1", "add up to 1%"),
        ({"split": "fixed", "share-0": "90"}, "share-1", "“Share” is blank"),
        ({"split": "policy"}, "policy", "blank"),
        ({"window": "7", "window_unit": ""}, "window", "needs a unit"),
        ({"window": "7d"}, "window", "in figures"),
        ({"traffic": "150"}, "traffic", "at most 100%"),
        ({"size": "12.5"}, "size", "whole number"),
        ({"arm-1": " a"}, "arm-1", "Another arm"),
        ({"arm-1": "A"}, "arm-1", "Another arm"),
        ({"measure-0": "refunds", "direction-0": "+", "limit-0": "1,000"}, "limit-0", "could mean 1000 or 1"),
        ({"arm-1": ""}, "arm-1", "second arm"),
        ({"arm-0": "", "arm-2": "c"}, "arm-0", "a name"),
        ({"measure-0": "refunds", "limit-0": "10"}, "direction-0", "a rise or a fall"),
        ({"measure-0": "refunds", "direction-0": "+"}, "limit-0", "how much"),
        ({"measure-0": "", "direction-0": "+", "limit-0": "10"}, "measure-0", "a name"),
        ({"measure-0": "Refunds", "measure-1": "refunds"}, "measure-1", "Another metric"),
    ],
)
def test_a_mistake_is_told_at_its_field(typed, field, message):
    with options_labelled(LABELS), pytest.raises(InputError, match=message) as refused:
        definition(Form(USUAL | typed))
    assert refused.value.field == field


def test_hidden_fields_and_blank_rows_are_not_read():
    hidden = {"value-0": "?", "share-0": "?", "effect": "?", "holdback": "?", "arm-2": " ", "measure-0": "?"}
    wanted = definition(Form(USUAL | hidden | {"metric": "revenue", "split": "track"}))
    assert wanted == {"metric": "revenue", "arms": ["a", "b"], "goal": "track", "traffic": 1, "window": 86_400}


def test_shares_are_served_as_they_were_typed_whatever_became_of_the_arms(tmp_path):
    def act(action, **typed):
        ACTIONS[action].apply(Form(typed), experiment)

    def served():
        shown = served_shares(experiment.describe())
        decisions = experiment.decide_many([None] * 300)
        assert {each.arm: each.probability for each in decisions} == pytest.approx(
            {"abcde"[position]: share for position, share in shown.items()}
        )
        return pytest.approx([*shown.values()])

    with Experiment.create(tmp_path / "a.db", "split", ["a", "b"], shares=[0.9, 0.1]) as experiment:
        act("add", arm="c")
        act("retire", subject="c")
        assert served() == [0.9, 0.1]
        assert experiment.describe()["shares"] == pytest.approx([0.9, 0.1, 0])
        with pytest.raises(InputError, match="retired"):
            experiment.set_shares([50, 20, 30])
        with pytest.raises(InputError, match="arms have changed"):
            act("shares", **{"share-0": "50", "share-1": "20", "share-2": "30"})
        act("add", arm="d", share="20")
        act("pause", subject="d")
        act("shares", **{"share-0": "70", "share-1": "30"})
        assert served() == [0.7, 0.3]
        act("resume", subject="d")
        assert served() == [0.56, 0.24, 0.2]
        act("pause", subject="a")
        act("add", arm="e", share="50")
        assert served() == [3 / 11, 2.5 / 11, 0.5]
