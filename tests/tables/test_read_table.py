import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from armwise import InputError
from armwise.tables import read_table
from armwise.tables.sources import opening as sources

CLEAN = "town,x,y\nMünster,1.5,2\nOslo,3,-4.25\nRome,1200,6\n"
MATRIX = [[1.5, 2], [3, -4.25], [1200, 6]]


def table(text, **options):
    return read_table(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return data.getvalue()


def written(method):
    data = io.BytesIO()
    getattr(pl.read_csv(CLEAN.encode()), method)(data)
    return data.getvalue()


CELLS = [["town", "x", "y"], ["Münster", 1.5, 2], ["Oslo", 3, -4.25], ["Rome", 1200, 6]]
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "excel's unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": "town;x;y\nMünster;1,5;2\nOslo;3;-4,25\nRome;1.200;6\n",
    "french": "town;x;y\nMünster;1,5;2\nOslo;3;−4,25\nRome;1\u202f200;6\n",
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Towns; their places, in km\n\n" + CLEAN,
    "title with commas above semicolons": "Towns, places, km\n" + CLEAN.replace(",", ";"),
    "padded title": "Towns,,\n,,\n" + CLEAN + ",,\n,,\n",
    "export details": "Exported by,Ann\nDate,2024-03-01\n\n" + CLEAN,
    "comments": "# towns, places, km\n" + CLEAN,
    "empty rows": CLEAN.replace("Oslo", "\n   \n,,\nOslo"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,1204.5,3.75\n",
    "repeated header": CLEAN.replace("Oslo", "town,x,y\nOslo"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(towns=CLEAN),
    "parquet": written("write_parquet"),
    "json lines": written("write_ndjson"),
    "json": written("write_json"),
    "json columns": json.dumps(pl.read_csv(CLEAN.encode()).to_dict(as_series=False), indent=1),
    "workbook": workbook(Notes=[["Read me"], ["Made up"]], Data=[["Towns"], [], *CELLS], Empty=[]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_alike_however_it_was_saved(way):
    read = table(SAVED[way])
    assert read.columns == ["town", "x", "y"]
    assert read.labels("town")[0] == ["Münster", "Oslo", "Rome"]
    assert read.matrix(["x", "y"]).tolist() == MATRIX


COLUMNS = {"town": ["Münster", "Oslo", "Rome"], "x": [1.5, 3, "1200"], "y": np.array([2, -4.25, 6])}


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"town": "category", "y": "Float64"}).set_index("town"),
        pl.read_csv(CLEAN.encode()).lazy(),
        pl.read_csv(CLEAN.encode()).to_dicts(),
    ],
)
def test_tables_in_memory(source):
    read = read_table(source)
    assert read.labels("town")[0] == COLUMNS["town"]
    assert read.matrix(["x", "y"]).tolist() == MATRIX


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "(3.00)", "-$2", "0"], [1234.5, -3, -2, 0]),
        (["1.234,50 €", "12 €"], [1234.5, 12]),
        (["4.5%", "10 %"], [0.045, 0.1]),
        (["1'234.5", "1e3", "+2"], [1234.5, 1000, 2]),
        (["12,34,567", "5"], [1234567, 5]),
        (["1,234", "950"], [1234, 950]),
        (["1.234", "950"], [1.234, 950]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["１２", "n/a", "NaN", "-"], [12, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    np.testing.assert_allclose(read_table({"x": cells}).numbers("x", blanks=True), values)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (".", ","), ("\xa0", ","), ("", ","), ("'", ".")]),
    st.sampled_from(["{}", "{} €", "EUR {}"]),
)
def test_money_survives_any_locale(cents, marks, form):
    spelt = [f"{value / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}) for value in cents]
    read = table("id;sum\n" + "".join(f"a;{form.format(text)}\n" for text in spelt))
    np.testing.assert_allclose(read.numbers("sum"), np.array(cents) / 100)


def test_a_mark_that_could_be_either_is_settled_by_the_table_or_the_user():
    text = "a;b\n1.234;{}\n950;2\n"
    assert table(text.format("2,5")).numbers("a")[0] == 1234
    assert table(text.format("2.5")).numbers("a")[0] == 1.234
    assert table(text.format("2"), decimal="comma").numbers("a")[0] == 1234
    with pytest.raises(InputError, match=r"row 2.*1\.234.*decimal="):
        table(text.format("2")).numbers("a")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("about 5", "not a number"), ("#REF!", "not a number"), ("1.2k", "in full"), ("inf", "number"), ("", "blank")],
)
def test_a_bad_number_is_named_with_its_row(cell, cause):
    with pytest.raises(InputError, match=f"row 6: 'x' .*{cause}"):
        table(f"Title\n\nid,x\na,$1\n\nb,{cell}\n".replace("$", "$" * (cell != "1.2k"))).numbers("x")


@pytest.mark.parametrize("cells", [["$5", "€6"], ["1.5", "2.5", "3,5"]])
def test_mixed_units_and_marks_are_refused(cells):
    with pytest.raises(InputError, match=f"row {len(cells)}"):
        read_table({"x": cells}).numbers("x")


@pytest.mark.parametrize(
    "pair",
    [
        *[("TRUE", "FALSE"), ("Yes", "no"), ("1_yes", "0_no"), ("Y", "N"), ("WAHR", "FALSCH"), ("Sí", "No")],
        *[("Converted", "Not converted"), ("relapse", "no relapse"), ("purchase", "none"), ("success", "failure")],
        *[("clicked", "scrolled past"), ("upgraded", "bounced"), ("✓", "✗"), ("1", "0"), (True, False)],
    ],
)
def test_two_labels(pair):
    cells = [pair[1], pair[0], None, pair[0]]
    np.testing.assert_array_equal(read_table({"id": list("abcd"), "x": cells}).outcomes("x"), [0, 1, np.nan, 1])


def test_unclear_labels_are_left_to_the_user():
    read = read_table({"x": ["red", "blue", "Red"], "y": ["yes", "no", "maybe"], "z": [1, 2, 2]})
    with pytest.raises(InputError, match="success="):
        read.outcomes("x")
    assert read.outcomes("x", success="RED").tolist() == [1, 0, 1]
    assert read.outcomes("z", success="2").tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="row 3: 'y' is 'maybe'"):
        read.outcomes("y")


@given(
    st.dates(date(2001, 1, 1), date(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]),
    st.sampled_from(["", " 09:30", " 11:59:59 PM"]),
)
def test_a_fortnight_of_dates_in_any_spelling(start, form, clock):
    days = [date.fromordinal(start.toordinal() + step) for step in range(14)]
    cells = [day.strftime(form) + clock * (form != "%Y%m%d") for day in days]
    assert read_table({"day": cells}).dates("day").dt.date().to_list() == days


def test_dates_that_could_be_either_way():
    read = read_table({"day": ["01/02/2024", "02/01/2024"], "mixed": ["13/01/2024", "01/14/2024"]})
    with pytest.raises(InputError, match="dates='day-first'"):
        read.dates("day")
    assert read.dates("day", "day-first")[0] == datetime(2024, 2, 1)
    with pytest.raises(InputError, match="row 2"):
        read.dates("mixed")


def test_columns_by_usual_or_given_name():
    read = table("Café Name,LATITUDE,lon,lng\na,1,2,3\n")
    assert read.column(None, ("lat", "latitude")) == "LATITUDE"
    assert read.column("cafe_name") == "Café Name"
    assert read.column(None, ("height",), required=False) is None
    with pytest.raises(InputError, match="Did you mean 'LATITUDE'"):
        read.column("lattitude")
    with pytest.raises(InputError, match=r"'lon' or 'lng'.*lon='lng'"):
        read.column(None, ("longitude", "lon", "lng"), "lon")


def test_tables_without_a_header():
    assert table("1.5,2\n3,-4.25\n1200,6\n").matrix().tolist() == MATRIX
    assert table("1,5;2\n3;-4,25\n1200;6\n").matrix().tolist() == MATRIX
    assert table(CLEAN.partition("\n")[2]).matrix(["2", "3"]).tolist() == MATRIX
    assert table("1,2\n3,4\n", header=True).matrix().tolist() == [[3, 4]]
    assert table("revenue\n1,5\n0\n12,25\n").matrix().tolist() == [[1.5], [0], [12.25]]


def test_several_sheets():
    book = workbook(March=CELLS, April=CELLS[:2])
    with pytest.raises(InputError, match=r"'March' and 'April'.*sheet='March'"):
        table(book)
    assert len(table(book, sheet="april")) == 1
    with pytest.raises(InputError, match="Did you mean 'April'"):
        table(book, sheet="Aprl")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<!DOCTYPE html><html><body>Sign in, please</body></html>", "web page"),
        ("%PDF-1.7\n", "PDF"),
        (bytes(range(256)) + bytes(500), "binary|not text"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n1,234,5\n3,4\n", "row 3: there are 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', "row 3: a quotation mark"),
        (SAVED["gzip"][:-9], "Cannot unpack"),
        (SAVED["parquet"][:-9], "Parquet"),
        (SAVED["json lines"][:-9], "JSON"),
        (SAVED["workbook"][:-90], "Cannot unpack"),
        (zipped(a="x", b="y"), "holds 'a' and 'b'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_what_is_no_table_is_named(content, cause):
    with pytest.raises(InputError, match=cause):
        table(content)


def test_bad_sources(tmp_path):
    (tmp_path / "results.csv").write_text(CLEAN, "utf-8")
    for source, cause in [
        (tmp_path / "result.csv", "Did you mean 'results.csv'"),
        (tmp_path, "directory"),
        (CLEAN, "not the path"),
        (5, "Cannot read"),
        ({"arm": ["a"], "reward": [1, 0]}, "differ in length"),
        ({"arm": "a"}, "list of values"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_table(source)


def test_unpacking_has_a_limit(monkeypatch):
    monkeypatch.setattr(sources, "MOST_UNPACKED", 10)
    with pytest.raises(InputError, match="Unpack it first"):
        table(SAVED["gzip"])


def test_standard_input_is_read_without_heavy_imports():
    code = (
        "import sys; from armwise.tables import read_results; print(read_results('-').tests[0].total.tolist(),"
        "{'numba', 'scipy', 'matplotlib', 'pandas'} & set(sys.modules))"
    )
    text = "date,arm,reward\n1 Mar 2024,a,yes\n1 Mar 2024,b,no\n"
    done = subprocess.run([sys.executable, "-c", code], input=text, capture_output=True, text=True, check=True)
    assert done.stdout == "[[1.0, 0.0]] set()\n"
