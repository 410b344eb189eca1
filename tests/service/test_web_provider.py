"""The manual's browser recipe, with OpenFeature's real web provider in Chromium."""

import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from serving import PAGE, Server, eventually, exported

MANUAL = (Path(__file__).parents[2] / "docs" / "service.md").read_text()
RECIPE = re.search(r"```js\n(.*?)```", MANUAL, re.DOTALL)[1]
VISITOR = "visitor_" + "f" * 32
PACKAGES = ["@openfeature/web-sdk@1", "@openfeature/ofrep-web-provider@0.4", "esbuild"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the provider installed, its address on loopback, and a service that allows that origin."""
    if not shutil.which("npm"):
        pytest.skip("needs npm on the PATH")
    folder = tmp_path_factory.mktemp("site")
    install = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--ignore-scripts", *PACKAGES]
    subprocess.run(install, check=True, capture_output=True, timeout=300)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as pages:
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{pages.server_port}"
        with Server("--store", folder / "armwise.db", "--allow-origin", origin) as server:
            yield folder, origin, server
        pages.shutdown()


def publish(site, name, recipe):
    """A page that runs the recipe for the experiment `name`, and returns its address."""
    folder, origin, server = site
    script = recipe.replace("http://127.0.0.1:8000", server.url).replace('"headline"', f'"{name}"')
    script = script.replace("{ headline:", f'{{ "{name}":').replace('"a");', '"default");')
    script += "Object.assign(window, { OpenFeature, shown: headline });"
    bundle = [folder / "node_modules/.bin/esbuild", "--bundle", "--format=esm", f"--outfile={name}.js"]
    subprocess.run(bundle, input=script, text=True, cwd=folder, check=True, capture_output=True)
    (folder / f"{name}.html").write_text(
        f'<script>const pageToken = "{PAGE}"; document.cookie = "armwise_visitor=" + location.search.slice(1)</script>'
        f'<script src="{server.url}/armwise.js" data-token="{PAGE}"></script>'
        f'<script type="module" src="{name}.js"></script>'
    )
    return f"{origin}/{name}.html"


def visit(page, address, visitor):
    page.goto(f"{address}?{visitor}")
    return page.wait_for_function("window.shown").json_value()


def logged(server, name):
    return {unit: row["arm"] for unit, row in exported(server, name).items()}


@pytest.mark.study
def test_every_logged_arm_was_shown_on_each_page_and_view(browser, site):
    server, page = site[2], browser.new_page()
    for name in ("first", "second", "unseen"):
        server.create(name)
    server.create("view", [10, 20])
    traced = RECIPE.replace("headers: [", 'headers: [["traceparent", "00-' + "1" * 32 + "-" + "2" * 16 + '-01"], ')
    pages = {"first": publish(site, "first", RECIPE), "second": publish(site, "second", traced)}
    shown = {"first": {}, "second": {}, "view": {}, "unseen": {}}
    for visitor in (f"visitor_{number:032}" for number in range(10)):
        for name, address in pages.items():
            shown[name][visitor] = visit(page, address, visitor)
        shown["view"][visitor] = page.evaluate("""async () => {
            await OpenFeature.setContext({ targetingKey: armwise.visitor, armwiseShown: ["view"] });
            return String(OpenFeature.getClient().getNumberValue("view", 0));
        }""")
    assert {name: logged(server, name) for name in shown} == shown


@pytest.mark.study
def test_track_becomes_a_conversion(browser, site):
    server, page = site[2], browser.new_page()
    path = server.create("tracked")
    visit(page, publish(site, "tracked", RECIPE), VISITOR)
    page.evaluate("OpenFeature.getClient().track('signed-up', { value: 99 })")
    eventually(lambda: server.admin.get(path).json()["rewards"])
    assert float(exported(server, "tracked")[VISITOR]["reward"]) == 1


@pytest.mark.study
def test_a_page_that_shows_cached_flags_enrols_nobody(browser, site):
    server, page = site[2], browser.new_page()
    cached = RECIPE.replace('cacheMode: "disabled",', "").replace(', ["Armwise-Cache", "disabled"]', "")
    for name in ("landing", "checkout"):
        server.create(name)
    shown = visit(page, publish(site, "landing", cached), VISITOR)
    checkout = publish(site, "checkout", cached)
    with page.expect_response(lambda reply: "/ofrep/" in reply.url and reply.request.method == "POST"):
        assert visit(page, checkout, VISITOR) == "default"
    assert (logged(server, "landing"), logged(server, "checkout")) == ({VISITOR: shown}, {})
    assert "cacheMode" in server.log
