import itertools

import pytest
from report.gallery import AWKWARD, PLOTS, Gallery

PHONE = {"width": 390, "height": 844}
RATES = '.chart[data-name="rates"]'
BOXES = "(all) => all.map((each) => each.getBoundingClientRect().toJSON())"
# The right edge of the farthest text in any table, since text can spill out of its cell.
TABLES_END = """Math.max(...[...document.querySelectorAll("td")].map((cell) => {
    const range = new Range(); range.selectNodeContents(cell); return range.getBoundingClientRect().right; }))"""
LINES = """(all) => all.map((cell) => {
    const range = new Range(); range.selectNodeContents(cell); return range.getClientRects().length; })"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("gallery") / "page.html"
    Gallery().report(path)
    return path.as_uri()


def unfold(tab):
    tab.click("summary")
    tab.wait_for_function(f"document.querySelectorAll('.chart > svg').length === {len(PLOTS)}")


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    return across > 0 and min(one["bottom"], other["bottom"]) - max(one["top"], other["top"]) > 0.5


@pytest.mark.parametrize("width", [390, 1200])
def test_all_text_is_legible_apart_and_in_view(tab, address, width):
    fetched = []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.set_viewport_size({"width": width, "height": 844})
    tab.goto(address)
    unfold(tab)
    for name in PLOTS:
        texts = tab.locator(f'.chart[data-name="{name}"] text:not(:empty)')
        sizes = texts.evaluate_all(
            "(all) => all.map((t) => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
        )
        boxes = texts.evaluate_all(BOXES)
        assert min(sizes) >= 11, name
        assert all(box["left"] >= 0 and box["right"] <= width for box in boxes), name
        assert not any(itertools.starmap(overlap, itertools.combinations(boxes, 2))), name
    assert "NaN" not in "".join(tab.locator(".chart > svg").evaluate_all("(all) => all.map((each) => each.outerHTML)"))
    assert tab.evaluate(TABLES_END) <= width == tab.evaluate("document.documentElement.scrollWidth")
    assert sorted(tab.locator('[data-name="awkward"] [role=button] text').all_text_contents()) == sorted(AWKWARD)
    assert fetched == [address]


def test_pointing_shows_the_date_and_each_value(tab, address):
    tab.goto(address)
    area = tab.locator(f"{RATES} > svg > .pad").bounding_box()
    tab.mouse.move(area["x"] + area["width"] * 9 / 11, area["y"] + 50)
    assert tab.inner_text(".armwise-tip > b") == "10 Mar 2025"
    assert tab.locator(".armwise-tip div").all_text_contents() == ["far60%", "blue6.12%", "green6.06%", "red6%"]
    tab.mouse.move(1, 1)
    assert tab.is_hidden(".armwise-tip")


def test_a_touch_shows_values_until_the_next(browser, address):
    with browser.new_context(viewport=PHONE, has_touch=True) as context:
        tab = context.new_page()
        tab.goto(address)
        tab.tap(f"{RATES} > svg > .pad")
        assert "Mar 2025" in tab.inner_text(".armwise-tip")
        tab.tap("h1")
        assert tab.is_hidden(".armwise-tip")


def test_a_hidden_line_frees_the_scale_and_stays_hidden_through_a_refresh(tab, address):
    tab.goto(address)
    tab.get_by_role("button", name="far").click()
    tab.evaluate(
        f"const old = document.querySelector('{RATES}'); old.replaceWith(old.cloneNode()); armwise.draw(document)"
    )
    assert tab.locator(f"{RATES} .curve").count() == 3
    assert {"8%", "80%"} & set(tab.locator(f"{RATES} text").all_text_contents()) == {"8%"}
    tab.get_by_role("button", name="far").press("Enter")
    assert "80%" in tab.locator(f"{RATES} text").all_text_contents()


def test_the_dark_theme_is_followed_but_not_on_paper(tab, address):
    def brightness(selector, style):
        found = tab.evaluate(f"getComputedStyle(document.querySelector('{selector}')).{style}")
        return sum(map(int, found[4:-1].split(","))) / 3

    tab.emulate_media(color_scheme="dark")
    tab.goto(address)
    assert brightness("body", "backgroundColor") < 50 < 200 < brightness("[role=button] text", "fill")
    tab.emulate_media(media="print")
    assert brightness("[role=button] text", "fill") < 50 < 200 < brightness("body", "backgroundColor")


def test_printing_unfolds_everything_and_cuts_no_figure(tab, address):
    tab.goto(address)
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 700, "height": 1000})  # This is A4, less its margins.
    assert tab.locator(".chart > svg:visible").count() == len(PLOTS)
    assert tab.evaluate(TABLES_END) <= 700
    scales = tab.locator(".chart > svg").evaluate_all("(all) => all.map((each) => each.getScreenCTM().a)")
    assert scales == pytest.approx([1] * len(PLOTS), abs=0.1)
    assert set(tab.locator("td.number", has_text="570,000").evaluate_all(LINES)) == {1}
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not tab.locator("details[open]").count()


def test_without_scripts_the_words_and_tables_remain(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(address)
        assert "allows JavaScript" in tab.inner_text(RATES)
        assert "570,000" in tab.inner_text("table")
