"""The page that analyzes a file. All data is made up."""

import io
import threading
import zipfile

import polars as pl
import psutil
import pytest
from playwright.sync_api import expect
from serving import ADMIN, TOKENS, Server
from uploading import report_in, uploader

import armwise as aw
from armwise.analysis.api import AnalysisOptions
from armwise.errors import Choice, InputError
from armwise.naming import options_labelled
from armwise.report.page import as_page
from armwise.service.dashboard import upload_form, upload_job
from armwise.service.dashboard.fields import Form
from armwise.service.problems import RefusalError

COUNTS = b"arm,visitors,conversions\nold,10000,400\nnew,10000,560\n"
SCORES = "user,arm,wobble,shine,device\n" + "".join(
    f"{user},{'ab'[user % 2]},{10 + user % 7 + 3 * (user % 2)},{1 + user % 3},{'<b>phone' if user % 4 < 2 else 'pc'}\n"
    for user in range(800)
)


def test_a_file_is_asked_about_corrected_and_its_report_is_the_librarys(tab, server, tmp_path):
    (file := tmp_path / "scores.csv").write_text(SCORES)
    tab.request.post(f"{server.url}/sign-in", form={"token": ADMIN})
    tab.goto(f"{server.url}/analyze")
    tab.set_input_files("#files", file)
    tab.get_by_label("Outcome: wobble").check(timeout=60_000)
    tab.get_by_label("Higher is better").check()
    tab.get_by_role("button", name="Continue").click()
    expect(tab.locator("#outcome .good").first).to_contain_text("Ship b", timeout=60_000)

    tab.get_by_text("Change how the file is read").click()
    for field, value in {"minimize": "yes", "control": "b", "segment-0": "device", "guardrail-0": "shine"}.items():
        tab.select_option(f"[name={field}]", value)
    tab.get_by_role("button", name="Analyze again").click()
    expect(tab.locator(".message")).to_have_text("“By more than” is blank. Fill it in.", timeout=30_000)
    tab.fill("[name=limit-0]", "20,5")
    tab.get_by_role("button", name="Analyze again").click()
    with tab.expect_download() as download:
        tab.get_by_text("Download the report").click()
    with options_labelled(upload_form.LABELS):
        options = {"reward": "wobble", "minimize": True, "control": "b", "segment": "device"}
        expected = as_page(aw.analyze(file, guardrail="shine:+20.5%", **options).document())
    assert download.value.path().read_text() == expected
    expect(tab.locator("#outcome")).to_contain_text("<b>phone")


def test_a_choice_is_put_in_plain_words():
    assert upload_form.in_words(Choice("arm", "none", "if each sheet is an arm")) == "Each sheet is an arm"
    assert upload_form.in_words(Choice("by", "os", "to analyze each")) == "Separate tests: os, to analyze each"


def test_every_option_of_analyze_has_a_field():
    assert {*upload_form.SETTINGS} - {"per"} == {*AnalysisOptions.__annotations__, "by", "goal"}


def test_worths_and_shares_are_read_as_in_the_other_forms(server):
    typed = {"values": "old=9,99, new = 1.299,50 €", "planned": "old=49,5%; new=50,5"}
    meant = {"values": {"old": 9.99, "new": 1299.5}, "planned": {"old": 0.495, "new": 0.505}}
    assert upload_form.keywords(Form(typed)) == meant
    assert "Ship new" in report_in(uploader(server)({"a.csv": COUNTS}, typed))
    assert upload_form.keywords(Form(planned="none", values=" ")) == {"planned": "none"}


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("values", "9,99", "each arm's name"),
        ("values", "old=1,000, new=2", "could mean 1000 or 1"),
        ("values", "old=1, old=2", "twice"),
        ("planned", "old=90, new=9", "add up to 99%"),
    ],
)
def test_a_slip_in_worths_or_shares_is_told_at_its_field(field, typed, message):
    with pytest.raises(InputError, match=message) as refused:
        upload_form.keywords(Form({field: typed}))
    assert refused.value.field == field


def test_names_and_fields_choose_nothing_on_the_server(server, tmp_path):
    (own := tmp_path / "own.csv").write_text("arm,visitors,conversions\nsecret,10,1\nhidden,10,2\n")
    upload = uploader(server)
    assert "Ship new" in report_in(upload({str(own): COUNTS}, {"events": str(own), "data": str(own)}))
    reply = upload({"path.csv": str(own).encode()})
    assert reply.status_code == 400
    assert "secret" not in reply.text
    assert upload({"a.csv": COUNTS}, key="stale").status_code == 403


def test_a_second_file_can_hold_the_events(server):
    seen = "user,arm\n" + "".join(f"u{user},{'ab'[user % 2]}\n" for user in range(400))
    did = "user,event\n" + "".join(f"u{user},purchase\n" for user in range(400) if user % 2 or user % 10 == 0)
    upload, files = uploader(server), {"seen.csv": seen.encode(), "did.csv": did.encode()}
    assert 'name="events"' in upload(files).text
    assert "Ship b" in report_in(upload(files, {"events": "1", "answer-0": "event_time=none"}))


def test_a_workbook_or_parquet_file_that_unpacks_too_far_is_refused_unread(monkeypatch):
    monkeypatch.setattr(upload_job, "MOST_UNPACKED", 1000)
    monkeypatch.setattr(upload_job, "MOST_CELLS", 1000)
    book, parquet = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(book, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", " " * 1001)
    pl.DataFrame({"arm": ["a"] * 501, "reward": 1}).write_parquet(parquet)
    for packed in (book, parquet):
        with pytest.raises(RefusalError, match="unpacks to more than"):
            upload_job._refuse_if_it_unpacks_too_far(upload_job.File("large", packed.getvalue()))


@pytest.mark.study
def test_an_upload_that_is_too_large_or_loses_its_worker_leaves_nothing_behind(tmp_path):
    with Server("--store", tmp_path / "armwise.db", variables=TOKENS | {"TMPDIR": str(tmp_path)}) as server:
        upload = uploader(server)
        assert upload({"a.csv": COUNTS}, {"bytes-1": 10**9, "file-1": "b.csv"}).status_code == 413
        children = psutil.Process(server.process.pid).children()
        (worker,) = (child for child in children if "spawn_main" in " ".join(child.cmdline()))
        worker.suspend()
        threading.Timer(0.5, worker.kill).start()
        assert "ended early" in upload({"a.csv": COUNTS}).text
        assert "Ship new" in report_in(upload({"a.csv": COUNTS}))
        assert not any(b"10000,560" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
