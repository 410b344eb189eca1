"""The example shop under traffic, while its armwise server hangs, is killed and starts again."""

import re
import runpy
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn
from serving import CLIENT, PAGE, Server, eventually, exported

from armwise.client import VISITOR_COOKIE

SHOP = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "shop" / "shop.py"))
TIMEOUT, SHOPPERS = 0.2, 3
BUSY_MACHINE = 1.0
"""What other tests may add to a page. The hang lasts longer, so a page that waited for it still fails this test."""


@contextmanager
def shop_on(listener, armwise_url, timeout):
    app = SHOP["make_shop"](armwise_url, CLIENT, PAGE, timeout)
    shop = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    thread = threading.Thread(target=shop.run, args=[[listener]])
    thread.start()
    try:
        eventually(lambda: shop.started)
        yield
    finally:
        shop.should_exit = True
        thread.join()


@pytest.fixture
def scene(tmp_path):
    """The shop's socket and address, and a function that starts armwise with the shop's experiments."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as servers:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"

        def start(port=0):
            server = servers.enter_context(
                Server("--store", tmp_path / "armwise.db", "--allow-origin", origin, port=port)
            )
            server.create("headline", ["plain", "warm"])
            server.create("offer", ["none", "free-delivery"], metric="revenue")
            return server

        yield listener, origin, start


@pytest.mark.study
@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs SIGSTOP")
def test_no_page_fails_or_waits_and_every_reward_counts_once(scene):
    listener, origin, start = scene
    server, visits, waits, regulars, done = start(), {}, [], {}, threading.Event()

    def buy(browser, visitor):
        """Returns the visitor, who has seen the front page and ordered one tea."""
        started = time.monotonic()
        page = browser.get("/", headers={"cookie": f"{VISITOR_COOKIE}={visitor}"})
        waits.append(time.monotonic() - started)
        assert page.status_code == 200
        visitor, form = page.cookies[VISITOR_COOKIE], re.search(r'action="(/order/[^"]+/Oolong)"', page.text)[1]
        for _ in range(2):  # An impatient shopper sends the form twice.
            assert browser.post(form, headers={"cookie": f"{VISITOR_COOKIE}={visitor}"}).status_code == 303
        visits.setdefault(visitor, []).append("free-delivery" if "Delivery is free" in page.text else "none")
        return visitor

    def shop(regular):
        with httpx.Client(base_url=origin, trust_env=False, verify=False) as browser:
            while not done.wait(0.05):
                buy(browser, regular)
                buy(browser, "new")

    def after_more_visits():
        wanted = len(visits) + 15
        eventually(lambda: len(visits) >= wanted or [each.result() for each in shoppers if each.done()])

    with shop_on(listener, server.url, TIMEOUT), ThreadPoolExecutor(SHOPPERS) as pool:
        with httpx.Client(base_url=origin, trust_env=False, verify=False) as browser:
            while len(regulars) < SHOPPERS:  # Those who were enrolled, and whose arm the shop saw.
                assert len(visits) < 100
                visitor = buy(browser, "new")
                if waits[-1] < TIMEOUT:
                    regulars[visitor] = visits[visitor][0]
        shoppers = [pool.submit(shop, regular) for regular in regulars]
        try:
            after_more_visits()
            server.process.send_signal(signal.SIGSTOP)
            time.sleep(TIMEOUT + BUSY_MACHINE + 0.3)
            server.process.send_signal(signal.SIGCONT)
            after_more_visits()
            server.stop(signal.SIGKILL)
            after_more_visits()
            before = set(visits)
            server = start(httpx.URL(server.url).port)
            after_more_visits()
        finally:
            done.set()
            server.process.send_signal(signal.SIGCONT)
        for shopper in shoppers:
            shopper.result()

    assert max(waits) < TIMEOUT + BUSY_MACHINE
    logged = {unit: (row["arm"], float(row["reward"])) for unit, row in exported(server, "offer").items()}
    assert {*regulars, *(unit for unit, arms in visits.items() if "free-delivery" in arms)} <= set(logged)
    assert set(logged) - before
    # Everyone in the log saw the logged arm on every visit, and each of their orders is there once.
    assert logged == {unit: (*set(visits[unit]), 12.0 * len(visits[unit])) for unit in logged}
    assert server.admin.get("/v1/experiments/offer").json()["left_out"] > 0


@pytest.mark.study
def test_the_page_and_the_server_know_a_shopper_by_one_id(browser, scene):
    listener, origin, start = scene
    server, page = start(), browser.new_page()
    with shop_on(listener, server.url, timeout=20):
        page.goto(origin)
        page.wait_for_selector("[data-shown]")
        visitor = page.evaluate("armwise.visitor")
        page.click("text=See our teas")
        page.click("text=Log in")
        page.click("form:has-text('Sencha') button")
        page.wait_for_selector("text=Thank you")
        eventually(lambda: server.admin.get("/v1/experiments/offer").json()["rewards"])
        assert float(exported(server, "offer")[visitor]["reward"]) == 9
        server.stop(signal.SIGKILL)
        page.goto(origin)
        page.wait_for_selector("h1:visible")
        page.context.close()
