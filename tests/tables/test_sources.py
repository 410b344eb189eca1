import io
import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import armwise as aw
from armwise import InputError
from armwise.tables import read_table
from armwise.tables.sources.opening import read_tables


def workbook(sheets, time_format="[h]:mm:ss"):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": time_format}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return io.BytesIO(data.getvalue())


@pytest.mark.parametrize("time_format", ["[h]:mm:ss", "mm:ss.0"])
@pytest.mark.parametrize("blank", [None, "pending"])
def test_excel_durations_are_seconds(time_format, blank):
    rows = [["arm", "wait"], ["A", timedelta(seconds=90.5)], ["B", blank], ["B", timedelta(hours=26)]]
    table = read_table(workbook({"Sheet": rows}, time_format))
    np.testing.assert_allclose(table.numbers("wait", blanks=True), [90.5, np.nan, 93_600])
    assert table.notes == ["Read the durations in 'wait' as seconds."]


def test_a_frames_durations_are_seconds():
    waits = [timedelta(seconds=1.5), timedelta(minutes=2)]
    for data in ({"wait": waits}, pd.DataFrame({"wait": waits})):
        assert read_table(data).numbers("wait").tolist() == [1.5, 120]


def test_numbers_beside_text_keep_their_digits():
    rows = [["id", "error"], ["007", 2.5e-10], ["008", "pending"], ["x", 1.23456789012e-5], ["010", 3]]
    table = read_table(workbook({"Sheet": rows}))
    np.testing.assert_array_equal(table.numbers("error", blanks=True), [2.5e-10, np.nan, 1.23456789012e-5, 3])
    assert table.frame["id"].to_list() == ["007", "008", "x", "010"]


def test_sheets_are_arms_only_where_no_column_could_be():
    counts = [["visitors", "conversions"], [100, 4], [100, 6]]
    tables = read_tables(workbook({"9.99": counts, "14.99": counts}))
    assert [table.name for table in tables] == ["the file/9.99", "the file/14.99"]
    by_colour = dict.fromkeys(["March", "April"], (["colour", "visitors", "conversions"], ["red", 9, 4], ["tan", 9, 6]))
    with pytest.raises(aw.Question, match=r"sheet='April', or arm='none' if each sheet is an arm"):
        read_tables(workbook(by_colour))
    with pytest.raises(aw.Question, match=r"sheet='March', or sheet='April'\.$"):
        read_tables(workbook(by_colour), arm="colour")
    assert len(read_tables(workbook(by_colour), arm="none")) == 2


def rows_of(text):
    return read_table(io.StringIO(text)).frame.rows(named=True)


def test_vowpal_wabbit_lines():
    text = "1:-2:0.4 |User city=Oslo age:31\r\n| no label\r\n\r\n1:1 3:0:2.5e-1 2:4 'tag|User city=Rome new\r\n"
    assert rows_of(text) == [
        {"arm": "1", "cost": -2, "probability": 0.4, "User.city": "Oslo", "User.age": 31, "User.new": 0},
        {"arm": "3", "cost": 0, "probability": 0.25, "User.city": "Rome", "User.age": 0, "User.new": 1},
    ]


@pytest.mark.parametrize("shared", ["shared |User hour:9\n", ""])
def test_an_action_of_several_lines_is_known_by_its_features_or_else_its_place(shared):
    shuffled = f"{shared}|A topic=news\n0:-1:0.5 |A topic=art\n\n{shared}0:0:0.5 |A topic=art\n|A topic=news\n"
    assert [(row["arm"], row["cost"]) for row in rows_of(shuffled)] == [("art", -1), ("art", 0)]
    varying = f"{shared}| x:1\n0:-1:0.5 | x:2\n\n{shared}0:0:0.5 | x:3\n| x:4\n"
    assert [row["arm"] for row in rows_of(varying)] == ["2", "1"]


def event(index, cost=0, **rest):
    label = {"_label_cost": cost, "_label_probability": 0.5, "_label_Action": index + 1, "_labelIndex": index}
    return json.dumps(label | {"Version": "1"} | rest) + "\n"


def test_dsjson():
    def context(*tags):
        return {"User": [{"age": 31, "_ignored": 1}], "_multi": [{"_tag": tag} for tag in tags]}

    text = event(1, -1, a=[2, 1], c=context("tea", "milk")) + event(0, c=context("milk", "tea"))
    rows = rows_of(text + event(0, _skipLearn=True) + '{"RewardValue": 1, "EventId": "late"}\n')
    assert [(row["arm"], row["_label_cost"], row["c.User.age"]) for row in rows] == [("milk", -1, 31), ("milk", 0, 31)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1:0:0.5 | a\n2:1 | b\n", "row 2: an example needs one label"),
        ("shared | s\n0:0:0.5 | a\n0:1:0.5 | b\n", "row 1: .* has 2"),
        ("ca 1.5:0:0.01 | a\n", "continuous actions"),
        (event(0) + event(1)[:40], "row 2: this is no decision"),
        (event(0) + event(2, c={"_multi": [{}, {}]}), "no action at index 2"),
        (event(0, pdrop=0.9) + event(1), "different rates"),
    ],
)
def test_a_faulty_vowpal_wabbit_log_names_the_cause(text, message):
    with pytest.raises(aw.InputError, match=message):
        rows_of(text)


def test_times_between_bars_are_no_labels():
    assert list(rows_of("time|arm|reward\n12:30:01|A|1\n10:00:00.5|B|0\n")[0]) == ["time", "arm", "reward"]


@pytest.mark.parametrize("end", ["\r", "\r\n"])
@pytest.mark.parametrize("text", ["1:0:0.5 | a\n2:1:0.5 | b\n", event(0) + event(1)])
def test_any_line_end_parts_the_decisions(text, end):
    assert [row["arm"] for row in rows_of(text.replace("\n", end))] == ["1", "2"]


@pytest.mark.parametrize("stray", ["x", None])
def test_a_stray_cell_in_the_far_corner_is_named_unless_it_is_only_formatted(stray):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["arm", "clicks"], ["A", 1], ["B", 0]]):
            sheet.write_row(at, 0, row)
        sheet.write("XFD20000", stray, book.add_format({"bold": True}))
    if stray is None:
        assert len(read_table(io.BytesIO(data.getvalue()))) == 2
    else:
        with pytest.raises(InputError, match="reaches cell XFD20000"):
            read_table(io.BytesIO(data.getvalue()))
