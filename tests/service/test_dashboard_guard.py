"""What every request for a page passes, over plain HTTP."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from serving import ADMIN, Server
from starlette.testclient import TestClient

from armwise.live.store import Store
from armwise.service.app import create_app
from armwise.service.dashboard import session
from armwise.service.service import Service
from armwise.service.tokens import Role, Tokens

BROWSER = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def signed_in(server):
    client = server.client()
    assert client.post("/sign-in", data={"token": ADMIN}).status_code == 303
    return client


def guard_of(client):
    return dict(re.findall(r'name="(key|once)" value="(\w+)"', client.get("/new").text))


def test_a_form_from_another_site_changes_nothing(server, path, name):
    client, place = signed_in(server), f"/experiments/{name}"
    own, others = guard_of(client), guard_of(signed_in(server))
    form = {"action": "roll-out", "subject": "a"}

    assert client.post(place, data=form).status_code == 403
    assert client.post(place, data=form | {"key": "0" * 96}).status_code == 403
    assert client.post(place, data=form | own, headers={"sec-fetch-site": "same-site"}).status_code == 403
    assert "nothing was changed" in client.post(place, data=form | others).text
    # Only a form that the dashboard made is carried over a sign-in, and even then it must be sent again.
    assert server.client().post(place, data=form | {"token": ADMIN}).headers["location"].startswith("../sign-in")
    assert server.client().post(place, data=form | own | {"token": "wrong"}).status_code == 403
    assert "nothing was changed" in server.client().post(place, data=form | own | {"token": ADMIN}).text
    assert client.put(f"{path}/rollout", json={"arm": "a"}).status_code == 401  # The API takes no cookies.
    assert server.admin.get(f"{path}/definition").json()["rolled_out"] is None

    assert client.post(place, data=form | own).status_code == 303
    assert server.admin.get(f"{path}/definition").json()["rolled_out"] == "a"
    assert "frame-ancestors 'none'" in client.get("/new").headers["content-security-policy"]


def test_a_form_that_arrives_twice_is_acted_on_once(server, name):
    client = signed_in(server)
    form = guard_of(client) | {"name": name, "arm-0": "a", "arm-1": "b"}
    with ThreadPoolExecutor(2) as pool:
        assert [*pool.map(lambda _: client.post("/new", data=form).status_code, range(2))] == [303, 303]
    assert "That name is taken" in client.post("/new", data=form | guard_of(client)).text

    place, refused = f"/experiments/{name}", guard_of(client) | {"action": "pause", "subject": "b"}
    client.post(place, data=guard_of(client) | {"action": "pause", "subject": "a"})
    assert client.post(place, data=refused).status_code == 409
    client.post(place, data=guard_of(client) | {"action": "resume", "subject": "a"})
    assert client.post(place, data=refused).status_code == 409
    assert server.admin.get(f"/v1{place}/definition").json()["states"] == {"a": "active", "b": "active"}


def test_a_name_is_taken_in_other_capitals_and_after_a_deletion(server, path, name):
    def create(name):
        return client.post("/new", data=guard_of(client) | {"name": name, "arm-0": "a", "arm-1": "b"}).text

    client = signed_in(server)
    assert "is taken" in create(name.upper())
    assert "no spaces" in create("My test")
    for action in ("archive", "delete"):
        done = client.post(f"/experiments/{name}", data=guard_of(client) | {"action": action}, follow_redirects=True)
    assert "The experiment was deleted." in done.text
    assert "is taken" in create(name)


def test_a_form_that_meets_an_outage_is_kept_and_can_be_sent_again(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError("The store is down.")

    with Store(tmp_path / "armwise.db") as store:
        client = TestClient(create_app(Service(store, str(tmp_path / "armwise.db"), Tokens({Role.ADMIN: ADMIN}))))
        client.follow_redirects = False
        client.post("/sign-in", data={"token": ADMIN})
        with monkeypatch.context() as patch:
            patch.setattr(Store, "names", fail)
            page = client.post("/new", data=guard_of(client) | {"name": "shop", "arm-0": "a", "arm-1": "b"})
        assert (page.status_code, "The store is down." in page.text) == (503, True)
        kept = dict(re.findall(r'type="hidden" name="(.*?)" value="(.*?)"', page.text.partition("<main")[2]))
        assert client.post("/new", data=kept).status_code == 303
        assert store.names() == ["shop"]


def test_any_arm_of_a_long_list_can_be_found_and_managed(server, name):
    server.create(name, [f"item {number}" for number in range(120)])
    client, place = signed_in(server), f"/experiments/{name}"
    assert "Pause item 119" not in client.get(place).text
    form = guard_of(client) | {"action": "pause", "subject": "item%20119"}
    page = client.post(f"{place}?find=ITEM+119", data=form, follow_redirects=True).text
    assert re.findall(r'aria-label="(?:Resume|Pause) (.*?)"', page) == ["item 119"]
    assert f'data-live="..{place}?find=ITEM%20119"' in page


def test_a_replaced_arm_is_not_mistaken_for_its_successor(server, name):
    path, client = server.create(name, ["a", "b c"], goal="track"), signed_in(server)
    for form in ({"action": "retire", "subject": "b%20c"}, {"action": "add", "arm": "d"}):
        assert client.post(f"/experiments/{name}", data=guard_of(client) | form).status_code == 303
    stale = client.post(f"/experiments/{name}", data=guard_of(client) | {"action": "pause", "subject": "b%20c"})
    assert "retired for good" in stale.text
    assert server.admin.get(f"{path}/definition").json()["states"]["d"] == "active"


@pytest.mark.parametrize(
    ("place", "status"),
    [("/experiments", 200), ("/new/", 200), ("/nowhere/at/all", 404), ("/v1/experiments", 401), ("/v1/links", 404)],
)
def test_a_browser_gets_a_page_and_a_program_gets_json(server, place, status):
    page = signed_in(server).get(place, headers=BROWSER, follow_redirects=True)
    assert (page.status_code, page.text[:15]) == (status, "<!doctype html>")
    for reply in (server.client().get(place), server.admin.get(place, headers=BROWSER)):
        assert reply.headers["content-type"] == "application/json"


def test_nothing_is_shown_when_signed_out_and_sign_in_leads_only_here(server, path, name):
    for place in ("/", "/new", f"/experiments/{name}", f"/experiments/{name}/download?format=csv"):
        assert "sign-in" in server.client().get(place).headers["location"]
    reply = server.client().post("/sign-in?next=//other.example", data={"token": ADMIN})
    assert reply.next_request.url.host == "127.0.0.1"


def test_a_sign_in_link_expires_and_fits_one_token(monkeypatch):
    tokens = Tokens({Role.ADMIN: "one"})
    ticket, later = session.ticket(tokens), time.time() + session.TICKET_SECONDS + 2
    assert session.is_ticket(tokens, ticket)
    assert not session.is_ticket(Tokens({Role.ADMIN: "another"}), ticket)
    monkeypatch.setattr(time, "time", lambda: later)
    assert not session.is_ticket(tokens, ticket)


@pytest.mark.study
def test_decisions_go_on_while_drawing_is_stuck_and_the_drawing_process_is_replaced(tmp_path):
    def painter():
        return next(
            child for child in psutil.Process(server.process.pid).children() if "spawn_main" in child.cmdline()[-2]
        )

    with Server("--store", tmp_path / "armwise.db") as server, ThreadPoolExecutor(1) as pool:
        path, client = server.create("shop"), signed_in(server)
        client.get("/").raise_for_status()
        stuck = painter()
        stuck.suspend()
        try:
            drawing = pool.submit(client.get, "/experiments/shop")
            server.admin.post(f"{path}/decisions/batch", json={"decisions": [{"unit": n} for n in range(300)]})
            assert server.admin.get(path).json()["decisions"] == 300
            assert not drawing.done()
        finally:
            stuck.kill()
        assert drawing.result().status_code == 503
        assert client.get("/experiments/shop").status_code == 200

        orphan = painter()
        server.stop(signal.SIGKILL)
        deadline = time.monotonic() + 30
        with suppress(psutil.NoSuchProcess):
            while orphan.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.05)
