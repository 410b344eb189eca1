import sqlite3
from datetime import timedelta

import pytest

import armwise as aw
from armwise.live.errors import ConflictError, StoreUnavailableError, UnknownError
from armwise.live.store import Store


def test_creating_again_opens_the_same_experiment(create):
    first = create()
    decision = first.decide("u")
    again = create(["b", "a"], control="a", window="24h")
    assert (first.is_new, again.is_new) == (True, False)
    assert again.decide("u") == decision


@pytest.mark.parametrize(
    "other", [{"arms": ["a", "c"]}, {"metric": "revenue"}, {"window": "2d"}, {"shares": [0.9, 0.1]}]
)
def test_another_definition_is_refused_and_resets_nothing(create, other):
    experiment = create()
    decision = experiment.decide("u")
    with pytest.raises(ConflictError, match=next(iter(other))):
        create(**other)
    assert experiment.lookup("u") == decision


def test_start_up_code_keeps_working_after_an_edit(create):
    experiment = create()
    experiment.add_arm("c")
    experiment.pause("a")
    assert create(["a", "b"]).describe()["states"] == {"a": "paused", "b": "active", "c": "active"}
    assert not create(["a", "b", "c"]).is_new


def test_an_unknown_name_suggests_the_nearest(store, create):
    create(name="headline")
    create(name="price")
    assert store.names() == ["headline", "price"]
    with pytest.raises(UnknownError, match="Did you mean 'headline'"):
        aw.Experiment.open(store, "headlin")


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("7d", 604_800), ("12 hours", 43_200), ("30min", 1_800), ("3600", 3600), (7, 7), (timedelta(hours=1), 3_600)],
)
def test_a_window_in_its_usual_spellings(create_in_file, given, seconds):
    assert create_in_file(window=given).describe()["window"] == seconds


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"arms": ["a"]}, "from 2 to"),
        ({"arms": "ab"}, "must be a list"),
        ({"arms": ["a", "a"]}, "twice"),
        ({"arms": ["a", " "]}, "blank"),
        ({"arms": ["a", "b" * 201]}, "at most 200"),
        ({"arms": range(1_001)}, "1,000"),
        ({"name": "a/b"}, "name"),
        ({"name": ".."}, "name"),
        ({"shares": [0.5, 0.2]}, "add up to 0.7"),
        ({"shares": [1]}, "each of the 2 arms"),
        ({"shares": [1.5, -0.5]}, "at least 0"),
        ({"shares": [0.5, 0.5], "goal": "learn"}, "only one"),
        ({"goal": "lern"}, "Did you mean 'learn'"),
        ({"metric": "revenu"}, "Did you mean 'revenue'"),
        ({"window": "1 month"}, "length of time"),
        ({"min_duration": "14"}, "needs its unit of time"),
        ({"window": 0}, "above 0"),
        ({"values": [1, 0]}, "above 0"),
        ({"values": [1, 2], "metric": "revenue"}, "per conversion"),
        ({"control": "z"}, "control"),
        ({"minimize": "yes"}, "true or false"),
    ],
)
def test_a_bad_definition_names_its_cause_and_makes_no_file(tmp_path, bad, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Experiment.create(tmp_path / "new.db", **{"name": "x", "arms": ["a", "b"]} | bad)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("shares", [[0.33] * 3, "33,33,33", "33.3%,33.3%,33.4%", [33.3, 33.3, 33.3]])
def test_thirds_may_be_rounded(create_in_file, shares):
    assert create_in_file(["a", "b", "c"], shares=shares).describe()["shares"] == pytest.approx([1 / 3] * 3, abs=1e-3)


def test_rounded_shares_and_a_window_in_plain_seconds_are_taken(create_in_file):
    described = create_in_file(["a", "b"], shares=[0.66, 0.33], window="60").describe()
    assert (described["shares"], described["window"]) == (pytest.approx([2 / 3, 1 / 3]), 60)


def test_opening_a_missing_store_makes_no_file(tmp_path):
    with pytest.raises(UnknownError, match="no store"):
        aw.Experiment.open(tmp_path / "typo.db", "x")
    assert not list(tmp_path.iterdir())


def test_other_files_are_refused_and_left_as_they_were(tmp_path):
    (tmp_path / "results.csv").write_text("arm,reward\n" * 100)
    foreign = sqlite3.connect(tmp_path / "shop.db")
    foreign.execute("CREATE TABLE orders (id)")
    foreign.close()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, message in (("results.csv", "not an armwise store"), ("shop.db", "another program's")):
        with pytest.raises(aw.InputError, match=message):
            Store(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("place", "message"),
    [(":memory:", "aw.Bandit"), (".", "folder"), ("no/such/a.db", "does not exist")],
)
def test_places_that_cannot_be_stores(place, message):
    with pytest.raises(aw.InputError, match=message):
        Store(place)


def test_a_path_with_characters_that_are_special_in_urls(tmp_path):
    path = tmp_path / "50% off? #1 é.db"
    with aw.Experiment.create(path, "x", ["a", "b"]) as experiment:
        experiment.decide("u")
    assert list(tmp_path.iterdir()) == [path]


def test_errors_never_show_the_password(tmp_path):
    pytest.importorskip("psycopg")
    for url in (f"postgresql://me:hunter2@/shop?host={tmp_path}", f"postgresql://me:hunter2%zz@/shop?host={tmp_path}"):
        with pytest.raises((StoreUnavailableError, aw.InputError)) as caught:
            Store(url)
        assert "hunter2" not in str(caught.value)


def test_a_closed_experiment_says_so(location):
    experiment = aw.Experiment.create(location, "x", ["a", "b"])
    experiment.close()
    experiment.close()
    with pytest.raises(aw.InputError, match="was closed"):
        experiment.decide("u")


@pytest.mark.parametrize(
    "mistyped",
    [
        "postgresql:/u:secret@host/db",
        " postgresql://u:secret@host/db",
        "jdbc:postgresql://host/db?password=secret",
        "u:secret@host",
        "host=db password=secret dbname=shop",
        "postgresql://u:secret/db",
        b"postgresql://u:secret@host/db",
    ],
)
def test_a_mistyped_url_makes_no_file_and_shows_no_password(mistyped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(aw.InputError, match="postgresql://") as refusal:
        aw.Experiment.create(mistyped, "test", ["a", "b"])
    assert "secret" not in str(refusal.value)
    assert not list(tmp_path.iterdir())
