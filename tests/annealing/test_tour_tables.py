import gzip
import io
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import armwise as aw
from armwise.annealing.tours.reading import opened
from armwise.errors import Question

STOPS = "name,x,y,note\nDepot,0,0,007\nFar,3,4,=1+1\nEast,3,0,-5\nNorth,0,4,\n"
ONE_WAY = ",A,B,C,D\nA,0,1,9,9\nB,9,0,9,1\nC,1,9,0,9\nD,9,9,1,0\n"


def solve(text, **options):
    return aw.tour(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        STOPS,
        "0,0\n3,4\n3,0\n0,4\n",
        "0 0\n3 4\n3 0\n0 4\n",
        "1 0 0\n2 3 4\n3 3 0\n4 0 4\n",
        "a,0,0\nb,3,4\nc,3,0\nd,0,4\n",
        "Round of Monday\n\nX;Y\n0,5;0\n\n3,5;4\n3,5;0\n0,5;4\n",
        "id,X (m),Y (m),weight\n1,0,0,7\n2,3,4,1\n3,3,0,9\n4,0,4,2\n",
        "0,5,3,4\n5,0,4,3\n3,4,0,5\n4,3,5,0\n",
        "a,b,c,d\n0,5,3,4\n5,0,4,3\n3,4,0,5\n4,3,5,0\n",
        ",1,2,3,4\n1,0,5,3,4\n2,5,0,4,3\n3,3,4,0,5\n4,4,3,5,0\n",
        ",0,1,2,3\n0,0,5,3,4\n1,5,0,4,3\n2,3,4,0,5\n3,4,3,5,0\n",
        "1,2,3,4\n0,5,3,4\n5,0,4,3\n3,4,0,5\n4,3,5,0\n",
        "km,w,x,y,z\nw,0,5,3,4\nx,5,0,4,3\ny,3,4,0,5\nz,4,3,5,0\n",
        "km,a,b,c,d\na,-,5,3,4\nb,5,-,4,3\nc,3,4,-,5\nd,4,3,5,-\n",
        "km,a,b,c,d\na,0,inf,3,4\nb,Inf,0,4,3\nc,3,4,0,5\nd,4,3,5,0\n",
        "0,inf,3,4\ninf,0,4,3\n3,4,0,5\n4,3,5,0\n",
        "-,5,3,4\n5,-,4,3\n3,4,-,5\n4,3,5,-\n",
        ",1,2,3,4\n1,,5,3,4\n2,5,,4,3\n3,3,4,,5\n4,4,3,5,\n",
        ",17,52,33,40\n17,0,5,3,4\n52,5,0,4,3\n33,3,4,0,5\n40,4,3,5,0\n",
        "km,a,b,c,d\na,0,,,\nb,5,0,,\nc,3,4,0,\nd,4,3,5,0\n",
        "km,a,b,c,d\na,,,,\nb,5,,,\nc,3,4,,\nd,4,3,5,\n",
        "a,b,c,d,city\n0,5,3,4,a\n5,0,4,3,b\n3,4,0,5,c\n4,3,5,0,d\n",
        "km,a,b,c,d,remark\na,0,5,3,4,\nb,5,0,4,3,shut\nc,3,4,0,5,\nd,4,3,5,0,\n",
        "km,a,b,c,d\nd,4,3,5,0\na,0,5,3,4\nb,5,0,4,3\nc,3,4,0,5\n",
    ],
)
def test_layouts_of_one_rectangle(text):
    result = solve(text)
    assert (result.length, len(result.order)) == (14, 4)


def test_a_matrix_runs_from_row_to_column():
    assert solve(ONE_WAY, start="b").labels == ["B", "D", "C", "A"]


def test_an_id_comes_before_a_position(command):
    text = "id,x,y\n1,0,0\n2,3,4\n0,3,0\n10115,0,4\n"
    assert solve(text, start="1", end="10115").labels[::3] == ["1", "10115"]
    assert solve(text, start=1).order[0] == 1
    assert json.loads(command("tour", "-", "--json", input=text).stdout)["order"][0] == 0


@pytest.mark.parametrize(
    "rows",
    [
        "33.875 S;151.125 E\n51.505 N;0.125 W",
        "-33.875°;151.125°\n51.505°;-0.125°",
        "-33,875;151,125\n51,505;-0,125",
        "S 33°52.5';E 151°7.5'\nN 51°30'18'';W 0°7'30''",
    ],
)
def test_spellings_of_degrees(rows):
    places = solve(f"lat;lon\n{rows}\n").problem.picture
    assert places.ravel() == pytest.approx([151.125, -33.875, -0.125, 51.505])


def test_a_frame_can_rule_a_leg_out():
    frame = pd.read_csv(io.StringIO(ONE_WAY), index_col=0).replace(9, float("inf"))
    assert aw.tour(frame).length == 4


def test_frames_and_records():
    frame = pd.read_csv(io.StringIO(STOPS)).drop(columns="note")
    assert [aw.tour(cities).length for cities in (frame, frame.to_dict("list"), frame.to_dict("records"))] == [14] * 3
    assert aw.tour(pd.read_csv(io.StringIO(ONE_WAY), index_col=0)).labels == ["A", "B", "D", "C"]
    assert aw.tour(pd.DataFrame(frame[["x", "y"]].to_numpy())).length == 14


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("City,Longitude,Latitude", {}),
        ("stop_name,stop_lon,stop_lat", {}),
        ("a,b,c", {"lat": "C", "lon": "b"}),
        ("City,Longitude,Latitude", {"x": "longitude", "y": "latitude"}),
        ("a,x,y", {"kind": "latlon"}),
    ],
)
def test_degrees_are_found_by_name(header, options):
    result = solve(f"{header}\nLondon,-0.1278,51.5074\nParis,2.3522,48.8566\n", open=True, **options)
    assert (round(result.length, 1), result.to_dict()["unit"]) == (343.6, "km")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STOPS.replace("3,0", "3,"), "row 4: 'y' is blank"),
        (STOPS.replace("3,0", "NaN,0"), "row 4: 'x'"),
        (STOPS.replace("3,0", "three,0"), "row 4: 'x'"),
        (ONE_WAY.replace("C,1", "C,"), "row 4: 'A' is missing"),
        (ONE_WAY.removesuffix("D,9,9,1,0\n"), "3 rows"),
        ("0,1,2,3,4\n1,0,5,6,7\n2,5,0,8,9\n3,6,8,0,1\n", "4 rows"),
        ("0,7,2,3,4\n7,0,5,6,7\n2,5,0,8,9\n3,6,8,0,1\n", "4 rows"),
        ("from,to,km\n1,2,5\n2,3,4\n1,3,3\n1,2,6\n", "listed again"),
        ("lat,lon\n100,0\n0,0\n", "row 2: 'lat' is 100"),
        ("from,to,crates,riders\na,b,5,9\nb,c,4,7\na,c,3,6\nc,d,2,2\n", "list of legs"),
        ("lat,lon\n10 N,5 E\n20 E,5 N\n", "row 3: 'lat' is '20 E'"),
        (",5,3,4\n5,,4,3\n3,4,,5\n4,3,5,\n", "ids or distances"),
        ("0,NA,3,4\nNA,0,4,3\n3,4,0,5\n4,3,5,0\n", "row 1"),
        ("a,b,metres,miles\np,q,5,9\np,r,4,7\nq,r,3,6\n", "list of legs between 'a' and 'b'"),
        ("p,q,5,9\np,r,4,7\nq,r,3,6\n", "list of legs"),
        ("shop,crates,tonnes\np,5,9\nq,4,7\nr,3,6\n", "x='crates' y='tonnes'"),
        ("crates,tonnes\n5,9\n4,7\n3,6\n", "x='crates' y='tonnes'"),
        ("p,High St,5,9\nq,Low Rd,4,7\nr,Quay,3,6\n", "x='3' y='4'"),
        ("Ville;Nord;Est\nLyon;45,76;4,84\nNice;43,71;7,26\nMetz;49,12;6,18\n", "lat='Nord' lon='Est'"),
        ("X,Y\n4.84,45.76\n7.26,43.71\n6.18,49.12\n", "lat='Y' lon='X'"),
        ("45.76,4.84\n43.71,7.26\n49.12,6.18\n", "look like degrees"),
        ("name,lat,lon\na,45.76,4.84\nb,0,0\nc,49.12,6.18\n", "row 3: 'b' is at 0, 0"),
        ("x,y\n430100,5100\n430300,5200\n0,0\n430200,5400\n", "row 4: the city is at 0, 0"),
        ("name,lat,lon\na,45.7,4.8\nb,45.8,4.9\nc,4.8,45.7\nd,45.6,4.7\n", "'c' is at 4.8, 45.7, far"),
        ("lat,other\n1,0\n0,0\n", "`lon`"),
        ("start_lat,start_lon,end_lat,end_lon\n1,2,3,4\n5,6,7,8\n", "Choose one with `lat`"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(aw.InputError, match=message):
        solve(text)


def test_the_command_writes_every_output(command, tmp_path):
    (tmp_path / "stops.csv").write_text(STOPS.replace(",", ";"))
    outputs = ["--out", "route.csv", "--out", "route.tour", "--chart", "route.png", "--report", "route.html"]
    done = command("tour", "stops.csv", "--start", "far", "--end", "Depot", "--json", *outputs)
    result = json.loads(done.stdout)
    assert (result["length"], result["order"][::3], result["closed"]) == (11, [1, 0], False)
    lines = (tmp_path / "route.csv").read_text().splitlines()
    assert (lines[0], lines[1], lines[-1]) == ("name;x;y;note", "Far;3;4;'=1+1", "Depot;0;0;007")
    assert "East;3;0;-5" in lines
    assert "TOUR_SECTION\n2\n" in (tmp_path / "route.tour").read_text()
    assert (tmp_path / "route.png").read_bytes().startswith(b"\x89PNG")
    assert "Path through 4 cities" in (tmp_path / "route.html").read_text()


def test_the_command_reads_standard_input(command):
    assert "A → B → D → C → A" in command("tour", "-", input=ONE_WAY).stdout


@pytest.mark.parametrize(
    ("arguments", "message"), [(["stop.csv"], "stops.csv"), (["stops.csv", "--out", "stops.csv"], "overwrite")]
)
def test_the_command_refuses_in_one_line(command, tmp_path, arguments, message):
    (tmp_path / "stops.csv").write_text(STOPS)
    done = command("tour", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


@pytest.mark.parametrize("kind", ["points", "latlon", "matrix"])
def test_every_result_has_a_picture(kind):
    cities = [[abs(a - b) for a in range(12)] for b in range(12)]
    result = aw.tour(cities if kind == "matrix" else [row[:2] for row in cities], kind=kind)
    (axes,) = result.figure().axes
    assert axes.get_ylabel() == "Length" if kind == "matrix" else len(axes.lines[0].get_xdata()) == 13


def test_each_doubt_has_an_answer():
    assert solve("crates,tonnes\n0,0\n3,4\n3,0\n", x="crates", y="tonnes").length == 12
    assert solve("x,y\n50.25,7.25\n53.25,11.25\n53.25,7.25\n", kind="points").length == 12
    meridian = "name,lat,lon\na,45.7,5\nb,45.8,5\nc,0.7,5\nd,45.6,5\n"
    assert solve(meridian, kind="latlon").length == pytest.approx(2 * 45.1 * 111.195, rel=1e-5)


def test_an_array_of_places_has_no_stop_at_zero():
    with pytest.raises(aw.InputError, match="Row 1 of the array is at 0, 0"):
        aw.tour([(45.76, 4.84), (0, 0), (49.12, 6.18)], kind="latlon")


def first_rows(cities, separator=",", named=False):
    """The beginning of a large matrix."""
    rows = [[str(abs(row - column)) for column in range(cities)] for row in range(3)]
    if named:
        rows = [["", *map(str, range(cities))], *([str(at), *row] for at, row in enumerate(rows))]
    return "".join(separator.join(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.broadcast_to(np.int8(1), (20_001, 20_001)),
        lambda: [[1] * 20_001] * 20_001,
        lambda: dict.fromkeys(range(20_001), range(20_001)),
        lambda: pd.DataFrame(np.broadcast_to(np.int8(1), (20_001, 20_001)), copy=False),
        lambda: io.BytesIO(first_rows(20_001)),
        lambda: io.BytesIO(first_rows(20_001, " ")),
        lambda: io.BytesIO(gzip.compress(first_rows(20_001, ";", named=True))),
        lambda: io.StringIO("DIMENSION: 20001\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_SECTION\n0 1"),
    ],
)
def test_too_large_a_matrix_is_refused_before_it_is_read(make):
    cities = make()
    tracemalloc.start()
    try:
        with pytest.raises(aw.InputError, match="20,001 cities"):
            aw.tour(cities)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("named", [False, True])
def test_the_largest_matrix_passes_the_first_look(named):
    data = first_rows(20_000, named=named)
    assert opened(io.BytesIO(data)).getvalue() == data


def test_the_offered_filter_leaves_out_the_unlocated_stop(command):
    text = "name,lat,lon\na,45.5,5\nb,0.0,0.0\nc,46.5,5\n"
    with pytest.raises(Question) as asked:
        solve(text)
    result = json.loads(command("tour", "-", "--where", asked.value.choices[0].value, "--json", input=text).stdout)
    assert (result["labels"], result["length"]) == (["a", "c"], pytest.approx(2 * 111.195, rel=1e-5))


def test_where_keeps_rows_of_points_only():
    assert solve(STOPS, where=["x>0"]).rows["name"].to_list() == ["Far", "East"]
    for cities in (io.StringIO(ONE_WAY), [(0, 0), (3, 4)]):
        with pytest.raises(aw.InputError, match="where"):
            aw.tour(cities, where="A>0")


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("from,to,km\n1,2,5\n2,3,4\n1,3,3\n3,4,5\n2,4,3\n1,4,4\n", 14),
        ("a,b,seconds,metres\np,q,1,5\nq,r,1,4\nr,s,1,5\ns,p,1,4\np,r,1,1\n", 18),  # No row leads from q to s.
        ("origin,destination,cost\np,q,1\nq,r,1\nr,p,1\nq,p,7\nr,q,7\np,r,7\n", 3),
    ],
)
def test_a_list_of_legs_is_a_matrix(tmp_path, text, length):
    (path := tmp_path / "legs.csv").write_text(text)
    assert aw.tour(path).length == length
