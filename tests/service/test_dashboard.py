"""The dashboard in real Chromium."""

import codecs
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect
from serving import ADMIN, CLIENT

import armwise as aw

expect.set_options(timeout=90_000)


@pytest.fixture
def page(browser, server):
    """A signed-out tab. No script may fail in it, and nothing may be fetched from another host."""
    tab, faults = browser.new_page(base_url=server.url), []
    tab.set_default_timeout(90_000)
    tab.on("pageerror", faults.append)
    tab.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    tab.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
    yield tab
    tab.close()
    assert not faults


def press(page, label):
    with page.expect_navigation():
        page.get_by_role("button", name=label, exact=True).click()


def fill(page, typed):
    for label, text in typed.items():
        page.get_by_label(label, exact=True).locator("visible=true").last.fill(text)


def unfold(page, topic):
    page.locator("summary", has_text=topic).click()


def expect_message(page, label, text):
    field = page.get_by_label(label, exact=True).locator("visible=true").last
    expect(field).to_have_accessible_description(re.compile(text))
    expect(field).to_be_focused()
    expect(page.get_by_role("alert")).to_be_in_viewport()


def stored(server, name):
    return server.admin.get(f"/v1/experiments/{name}/definition").json()


def enter(page, place):
    page.goto(place)
    page.get_by_label("Admin token").fill(ADMIN)
    press(page, "Sign in")


def feed(server, path, units):
    items = [{"unit": unit} for unit in units]
    server.admin.post(f"{path}/decisions/batch", json={"decisions": items}).raise_for_status()
    server.admin.post(f"{path}/rewards/batch", json={"rewards": items[::10]}).raise_for_status()


def test_signing_in_needs_the_admin_token_and_leads_to_the_page_asked_for(page, path, name):
    page.goto(f"/experiments/{name}")
    page.get_by_label("Admin token").fill(CLIENT)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("That is the client token")

    page.get_by_label("Admin token").fill(ADMIN)
    press(page, "Sign in")
    expect(page.locator("h1")).to_contain_text(name)
    (cookie,) = page.context.cookies()
    assert cookie["httpOnly"]
    assert ADMIN not in cookie["value"] + page.content()

    press(page, "Sign out")
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_new_experiment_is_what_was_typed_and_mistakes_stand_beside_their_fields(page, server, path, name):
    enter(page, "/new?split=fixed&effect=5&size=9000")
    fill(page, {"Name": name, "Arm 1 (the control)": "Buy, now", "Worth of arm 1": "9,99", "Share of arm 1": "90"})
    press(page, "Add an arm")
    expect(page.get_by_label("Arm 3", exact=True)).to_be_focused()
    press(page, "Add a guardrail or metric")
    fill(page, {"Arm 2": "Order", "Worth of arm 2": "14.99", "Share of arm 2": "9"})
    fill(page, {"Metric 1": "refunded", "By more than": "10", "Traffic": "12,5"})
    page.get_by_label("Guardrail", exact=True).select_option("Must not rise")
    page.get_by_label("Divided by").select_option("The main metric")
    unfold(page, "More settings")
    fill(page, {"Window": "7", "Segments": "device, country"})
    press(page, "Create")
    expect_message(page, "Name", "That name is taken")
    fill(page, {"Name": f"{name}-b"})
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect_message(page, "Share of arm 2", "add up to 99%")
    fill(page, {"Share of arm 2": "10"})
    press(page, "Create")

    found = stored(server, f"{name}-b")
    meant = {"arms": ["Buy, now", "Order"], "values": [9.99, 14.99], "shares": [0.9, 0.1], "window": 7 * 86_400}
    meant |= {"effect": 0.05, "size": 9000, "traffic": 0.125, "segments": ["device", "country"]}
    assert {key: found[key] for key in meant} == meant
    assert found["metrics"]["refunded/reward"]["guardrail"] == "+10%"


def test_arms_and_shares_are_steered_from_the_page(page, server, name):
    server.create(name, ["a", "b\nb"], shares=[0.9, 0.1])
    enter(page, f"/experiments/{name}")
    fill(page, {"New arm": "a", "Share": "50"})
    press(page, "Add arm")
    expect_message(page, "New arm", "taken")
    fill(page, {"New arm": "c"})
    press(page, "Add arm")
    assert stored(server, name)["shares"] == pytest.approx([0.45, 0.05, 0.5])

    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("button", name="Retire a").click()
    page.on("dialog", lambda question: question.accept())
    press(page, "Retire c")
    unfold(page, "Traffic and shares")
    assert [field.input_value() for field in page.get_by_label("Share of").all()] == ["90", "10"]
    fill(page, {"Share of a": "70", "Share of b b": "30"})
    press(page, "Set shares")
    expect(page.locator(".notice")).to_be_in_viewport()
    assert stored(server, name)["shares"] == pytest.approx([0.7, 0.3, 0])

    press(page, "Roll out b b")
    expect(page.locator("h1")).to_contain_text("Rolled out")
    press(page, "Undo roll-out of b b")
    assert (stored(server, name)["rolled_out"], stored(server, name)["states"]["a"]) == (None, "active")


@pytest.mark.study
def test_an_experiment_lives_and_ends_from_the_page(page, server, path, name):
    def decide(unit):
        return server.admin.post(f"{path}/decisions", json={"unit": unit}).json()

    def send(topic, typed, button):
        unfold(page, topic)
        fill(page, typed)
        press(page, button)

    page.on("dialog", lambda question: question.accept())
    enter(page, f"/experiments/{name}")
    page.locator("#testers select").select_option("b", force=True)
    send("Testers", {"Visitor's id": "tester"}, "Force")
    assert (decide("tester")["arm"], decide("tester")["reason"]) == ("b", "forced")
    press(page, "Release tester")
    first = decide("tester")
    assert first["enrolled"]
    send("Erase a visitor", {"Visitor's id": "nobody at all"}, "Erase")
    expect_message(page, "Visitor's id", "not found")
    fill(page, {"Visitor's id": "tester"})
    press(page, "Erase")
    assert decide("tester")["id"] != first["id"]

    send("Timing", {"Window": "0,5"}, "Lengthen window")
    expect_message(page, "Window", "can only be lengthened")
    fill(page, {"Floor": "1", "Holdback": "0.5", "Least duration": "14"})
    press(page, "Save settings")
    send("Planned end", {"Planned size": "9,000"}, "Plan the end")
    send("Traffic and shares", {"Traffic": "10"}, "Set traffic")
    meant = {"floor": 0.01, "holdback": 0.005, "min_duration": 14 * 86_400, "size": 9000, "traffic": 0.1}
    assert {key: stored(server, name)[key] for key in meant} == meant

    send("Archive or delete", {}, "Archive")
    expect(page.locator("h1")).to_contain_text("Archived")
    press(page, "Delete")
    assert stored(server, name)["status"] == 404


def test_a_reload_or_a_double_click_sends_nothing_more(page, server, path, name):
    enter(page, f"/experiments/{name}")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    with page.expect_navigation():
        page.get_by_role("button", name="Pause a").dblclick()
    # A slow double click ends on the next page.
    page.get_by_role("button", name="Resume a").dispatch_event("click", {"detail": 2})
    page.reload()
    press(page, "Pause b")
    expect(page.get_by_role("alert")).to_contain_text("last active arm")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.reload()
    assert (len(posts), stored(server, name)["states"]) == (2, {"a": "paused", "b": "active"})


@pytest.mark.study
def test_without_scripts_what_cannot_be_undone_still_asks_first(browser, server, path, name):
    with browser.new_context(base_url=server.url, java_script_enabled=False) as context:
        enter(page := context.new_page(), f"/experiments/{name}")
        page.get_by_role("button", name="Retire b").click()
        assert stored(server, name)["states"]["b"] == "active"
        page.get_by_label("Retire “b” for good?").check()
        press(page, "Retire b")
        assert stored(server, name)["states"]["b"] == "retired"


def test_a_refresh_keeps_the_focus_the_folds_and_the_text_even_past_the_sign_in(page, server, path, name):
    for start in range(0, 1200, 400):
        feed(server, path, range(start, start + 400))
    page.add_init_script("const wait = setTimeout; window.setTimeout = (act, pause) => wait(act, pause / 5);")
    enter(page, f"/experiments/{name}")
    fill(page, {"New arm": "half typ"})
    page.locator("#status summary").first.click()
    line = page.locator("#status [data-name=posteriors] [data-series][aria-label=b]")
    line.press("Enter")
    page.get_by_role("button", name="Pause b").focus()
    server.admin.post(f"{path}/arms/pause", json={"arm": "a"}).raise_for_status()
    server.admin.put(f"{path}/traffic", json={"traffic": 0.999999}).raise_for_status()
    feed(server, path, range(1200, 1234))
    expect(page.locator("#status")).to_contain_text("1,234")
    expect(page.get_by_role("button", name="Resume a")).to_be_visible()
    expect(page.get_by_role("button", name="Pause b")).to_be_focused()
    expect(page.locator("#status details").first).to_have_attribute("open", "")
    expect(line).to_have_attribute("aria-pressed", "false")
    expect(page.get_by_label("Traffic", exact=True)).to_have_value("99.9999")
    assert page.locator("form:invalid").count() == 0

    page.context.set_offline(True)
    expect(page.locator("#connection")).to_contain_text("Out of date")
    page.context.set_offline(False)
    page.context.clear_cookies()
    expect(page.locator("#connection")).to_contain_text("Signed out")
    press(page, "Add arm")
    fill(page, {"Admin token": ADMIN})
    press(page, "Sign in")
    assert ADMIN not in page.content()
    press(page, "Add arm")
    assert stored(server, name)["arms"] == ["a", "b", "half typ"]


@pytest.mark.parametrize(
    ("definition", "total"),
    [
        ({"metric": "revenue", "traffic": 0.1, "metrics": {"sent back": {"guardrail": "+10%"}}, "segment": "os"}, 34.9),
        pytest.param({"arms": ["it's", "b"], "policy": "contextual"}, 1, marks=pytest.mark.study),
        pytest.param({"metric": "rating", "policy": "linucb"}, 4, marks=pytest.mark.study),
        pytest.param({"goal": "track"}, 1, marks=pytest.mark.study),
    ],
)
def test_the_snippet_works_as_it_stands(page, server, name, definition, total):
    if not shutil.which("curl"):
        pytest.skip("needs curl on the PATH")
    path = server.create(name, **definition)
    enter(page, f"/experiments/{name}")
    expect(page.locator(".steps pre").first).to_be_in_viewport()
    script = "\n".join(page.locator(".steps pre").all_text_contents())
    variables = {"PATH": os.environ["PATH"], "ARMWISE_CLIENT_TOKEN": CLIENT}
    replies = subprocess.run(["sh", "-c", script], env=variables, capture_output=True, text=True, check=True).stdout
    assert replies.count('"counted":true') == script.count("/rewards")
    assert sum(arm["total"] for arm in server.admin.get(path).json()["arms"]) == pytest.approx(total)


def test_the_csv_is_marked_for_excel_and_reads_back(page, server, name, tmp_path):
    path = server.create(name, ["Été", "Größe"])
    feed(server, path, range(100))
    enter(page, f"/experiments/{name}")
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").click()
    started.value.save_as(file := tmp_path / "log.csv")
    assert file.read_bytes() == codecs.BOM_UTF8 + server.admin.get(f"{path}/export").content
    assert [arm["arm"] for arm in aw.analyze(file).arms] == ["Été", "Größe"]


@pytest.mark.study
def test_names_stay_text_and_fit_a_phone(page, server, name):
    arms = ['<img src=x onerror="window.ran=1">', "</svg><script>window.ran=1</script>", "{{ 7*7 }} $x$ \"'", "W" * 200]
    feed(server, server.create(name, arms, shares=[0.25] * 4), range(300))
    page.set_viewport_size({"width": 360, "height": 740})
    enter(page, f"/experiments/{name}")
    assert page.locator("#arm-list bdi").all_text_contents() == arms
    for place in (f"/experiments/{name}", "/", "/new?split=fixed&measure-0=", "/experiments/%3Cimg%20src=x%3E"):
        page.goto(place)
        page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
        assert page.locator("main img, main script:not([type='application/json'])").count() == 0
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]


@pytest.mark.study
def test_a_contextual_experiment_shows_who_suits_whom_as_text(page, server, name):
    enter(page, "/new?split=policy")
    fill(page, {"Name": name, "Arm 1 (the control)": "a", "Arm 2": "b", "Policy": "linucd"})
    press(page, "Create")
    expect_message(page, "Policy", "linucb")
    fill(page, {"Policy": "linucb"})
    press(page, "Create")
    path, plans = f"/v1/experiments/{name}", ("<img src=x>", "pro")
    items = [{"unit": unit, "context": {"plan": plans[unit % 2]}} for unit in range(300)]
    decisions = server.admin.post(f"{path}/decisions/batch", json={"decisions": items}).json()["decisions"]
    rewards = [{"unit": unit} for unit, decision in enumerate(decisions) if decision["arm"] == "ab"[unit % 2]]
    server.admin.post(f"{path}/rewards/batch", json={"rewards": rewards}).raise_for_status()
    expect(page.locator("h1")).to_contain_text("Personalising")
    expect(page.get_by_role("row", name="plan is <img src=x>").get_by_role("cell").nth(1)).to_have_text("a")
    assert page.locator("main img").count() == 0
