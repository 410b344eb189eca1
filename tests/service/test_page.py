"""The page token, and the script for web pages in Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from serving import ADMIN, CLIENT, PAGE, Relay, Server, eventually, exported

from armwise.client import new_visitor

MARKUP = """<!doctype html><script async src="{url}/armwise.js" data-token="{token}" data-timeout="{timeout}"></script>
<div data-armwise="{name}"><h1 data-arm="a">a</h1><h1 data-arm="b" hidden>b</h1>
<a href="/away" data-armwise-click><b>Go</b></a></div>"""


def test_the_page_token_cannot_name_other_units(server, path, name):
    page = server.client(PAGE)
    server.admin.post(f"{path}/decisions", json={"unit": "user-5"})
    context = {"context": {"targetingKey": "user-5"}}
    asked = [
        page.post(f"{path}/decisions", json={"unit": "user-5"}),
        page.post(f"{path}/rewards", json={"unit": "user-5"}),
        page.post(f"{path}/timeouts/batch", json={"timeouts": [{"unit": "user-5", "request": "r"}]}),
        page.post(f"/ofrep/v1/evaluate/flags/{name}", json=context),
        page.post("/ofrep/v1/evaluate/flags", json=context),
    ]
    assert [reply.status_code for reply in asked] == [403] * 5
    assert all("client token" in reply.text for reply in asked)
    assert (
        page.post(f"{path}/decisions", json={"unit": new_visitor(), "context": {"x": "x" * 40_000}}).status_code == 413
    )


def test_the_page_token_reports_only_plain_conversions(server, name):
    metrics = {"click": "conversion", "basket": "revenue", "refunded": {"kind": "conversion", "guardrail": "+10%"}}
    path = server.create(name, metric="revenue", metrics=metrics, covariate="spent")
    prices, page, unit = server.create(f"{name}.prices", values=[5, 9]), server.client(PAGE), {"unit": new_visitor()}
    assert page.post(f"{path}/decisions", json=unit | {"context": {"spent": 1e9}}).status_code == 403
    assert all(page.post(f"{each}/decisions", json=unit).json()["enrolled"] for each in (path, prices))
    refused = [{}, {"metric": "basket"}, {"metric": "refunded"}]
    refused += [{"metric": "click", field: 1} for field in ("value", "amount", "at", "event")]
    assert {page.post(f"{path}/rewards", json=unit | fields).status_code for fields in refused} == {403}
    assert page.post(f"{prices}/rewards", json=unit).status_code == 403
    assert "'click'" in page.post(f"{path}/rewards", json=unit | {"metric": "clik"}).text
    assert page.post(f"{path}/rewards", json=unit | {"metric": "click"}).json()["counted"]


def test_a_client_token_that_pages_may_still_carry_cannot_link(tmp_path):
    variables, link = {"ARMWISE_TOKEN": ADMIN, "ARMWISE_CLIENT_TOKEN": CLIENT}, {"anonymous": "x", "user": "y"}
    with Server("--store", tmp_path / "armwise.db", variables=variables) as server:
        path, client = server.create("test"), server.client(CLIENT)
        for rest, body in (("links", link), ("links/batch", {"links": [link]})):
            refusal = client.post(f"{path}/{rest}", json=body)
            assert (refusal.status_code, "ARMWISE_PAGE_TOKEN" in refusal.text) == (403, True)
            assert server.admin.post(f"{path}/{rest}", json=body).status_code == 200


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A site whose pages a test writes, and a server that allows its origin."""
    pages = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "<p>Elsewhere</p>").encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        origin = f"http://127.0.0.1:{listener.server_port}"
        with Server("--store", tmp_path_factory.mktemp("page") / "armwise.db", "--allow-origin", origin) as server:
            yield pages, origin, server
        listener.shutdown()


class Visit:
    def __init__(self, browser, site, name):
        self.pages, self.origin, self.server = site
        self.name, self.path, self.relay = name, self.server.create(name), Relay(self.server)
        self.page, self.errors = browser.new_page(), []
        self.page.on("pageerror", self.errors.append)

    def open(self, timeout=20):
        """Returns the headline that shows once the script has settled."""
        self.pages[f"/{self.name}"] = MARKUP.format(url=self.relay.url, token=PAGE, timeout=timeout, name=self.name)
        self.page.goto(f"{self.origin}/{self.name}")
        self.page.wait_for_selector("[data-shown]")
        return self.page.locator("h1:visible").inner_text()

    def count(self, key):
        return self.server.admin.get(self.path).json()[key]


@pytest.fixture
def visit(browser, site, name):
    made = Visit(browser, site, name)
    yield made
    made.page.context.close()
    made.relay.close()
    assert not made.errors


def test_a_page_shows_the_logged_arm_and_a_click_that_leaves_it_counts(visit):
    visit.server.admin.post(f"{visit.path}/arms/pause", json={"arm": "a"})
    assert visit.open() == visit.open() == "b"
    [cookie] = visit.page.context.cookies()
    visit.page.click("text=Go")
    eventually(lambda: visit.count("rewards"))
    assert {unit: row["arm"] for unit, row in exported(visit.server, visit.name).items()} == {cookie["value"]: "b"}

    visit.relay.trouble["decisions"] = "bad gateway"
    assert visit.open() == "b"
    eventually(lambda: visit.relay.seen("timeouts answered"))
    assert (visit.count("decisions"), visit.count("left_out")) == (1, 0)


def test_a_slow_answer_leaves_the_default_showing_and_the_visitor_out(visit):
    visit.server.admin.post(f"{visit.path}/arms/pause", json={"arm": "a"})
    visit.relay.trouble["decisions"] = "hold reply"
    assert visit.open(timeout=0.5) == "a"
    eventually(lambda: visit.count("left_out"))
    visit.relay.release.set()
    assert (visit.page.locator("h1:visible").inner_text(), visit.count("decisions")) == ("a", 0)


def test_a_click_during_an_outage_is_sent_by_a_later_page(visit):
    visit.open()
    visit.relay.trouble["rewards"] = "bad gateway"
    visit.page.click("text=Go")
    visit.page.wait_for_url("**/away")
    eventually(lambda: visit.relay.seen("rewards answered"))
    visit.relay.trouble.clear()
    assert visit.count("rewards") == 0
    visit.open()
    visit.page.wait_for_function("!Object.keys(localStorage).some((key) => key.includes('outbox'))")
    assert visit.count("rewards") == 1


@pytest.mark.study
def test_a_click_that_a_later_page_repeats_does_not_count_for_its_new_decision(visit):
    visit.server.admin.patch(visit.path, json={"sticky": 0.01})
    visit.page.add_init_script("const now = Date.now; Date.now = () => now() + 7200000;")
    visit.open()
    visit.relay.trouble["rewards"] = "lose reply"
    visit.page.wait_for_timeout(50)
    visit.page.click("text=Go")
    visit.page.wait_for_url("**/away")
    eventually(lambda: visit.count("rewards"))
    visit.page.wait_for_timeout(1_500)
    visit.open()
    visit.relay.trouble.clear()
    visit.page.wait_for_function("!Object.keys(localStorage).some((key) => key.includes('outbox'))")
    assert (visit.count("decisions"), visit.count("rewards")) == (2, 1)


def test_a_page_works_where_storage_is_blocked(visit):
    blocked = "{ get() { throw new Error('Blocked'); }, set() { throw new Error('Blocked'); } }"
    visit.page.add_init_script(
        f"Object.defineProperty(window, 'localStorage', {blocked});Object.defineProperty(document, 'cookie', {blocked})"
    )
    shown = visit.open()
    assert visit.page.evaluate("name => armwise.decide(name, 'x')", visit.name)["arm"] == shown
    visit.page.evaluate("name => armwise.reward(name)", visit.name)
    eventually(lambda: visit.count("rewards"))
