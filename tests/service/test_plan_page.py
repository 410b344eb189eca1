"""The dashboard's page for planning a test."""

import numpy as np
import pytest
from playwright.sync_api import expect
from serving import ADMIN

from armwise.service.dashboard import planning
from armwise.service.dashboard.fields import Form
from armwise.service.labels import FIELDS


@pytest.fixture
def page(tab, server):
    tab.set_default_timeout(90_000)
    tab.goto(f"{server.url}/plan")
    tab.get_by_label("Admin token").fill(ADMIN)
    tab.get_by_role("button", name="Sign in").click()
    tab.wait_for_url("**/plan")
    tab.get_by_role("button", name="Work it out").wait_for()
    return tab


def ask(page, **typed):
    for field, text in ({"rate": "4", "effect": "30", "visitors": "2,000"} | typed).items():
        page.get_by_label(FIELDS[field], exact=True).fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Work it out").click()


def test_the_answer_leads_to_an_experiment_with_that_plan(page, server, name):
    ask(page, arms="3", effect="32,5")
    size = int(page.locator("#answer .good").inner_text().split(" and ")[1].split()[0].replace(",", ""))
    # The textbook size for two comparisons at a power of 87.5% is 3 * 6,030. Looking every day costs a little more.
    assert 3 * 6030 < size < 1.15 * 3 * 6030
    page.get_by_role("link", name="Create this experiment").click()
    page.locator("[name=name]").fill(name)
    for arm in range(3):
        page.locator(f"[name=arm-{arm}]").fill(f"version {arm}")
    with page.expect_navigation():
        page.get_by_role("button", name="Create", exact=True).click()
    settings = server.admin.get(f"/v1/experiments/{name}").json()["settings"]
    assert (settings["effect"], settings["size"], settings["metric"]) == (0.325, size, "conversion")
    assert settings["shares"] == pytest.approx([1 / 3] * 3)


def test_the_form_says_that_it_is_working(page):
    sign = page.evaluate("""() => {
        const form = document.querySelector(".planner form");
        form.dispatchEvent(new Event("submit", {bubbles: true}));
        return form.querySelector("[role=status]").textContent;
    }""")
    assert sign.startswith("Simulating your test")


@pytest.mark.study
def test_a_test_that_takes_too_long_is_not_offered(page):
    ask(page, effect="1", days="14")
    expect(page.locator("#answer")).to_contain_text("14 days can find one of")
    expect(page.get_by_role("link", name="Create this experiment")).to_have_count(0)


def test_a_slip_is_named_beside_its_field_and_the_text_is_kept(page):
    slips = [("arms", "11", "at most 10"), ("rate", "", "is blank"), ("days", "400", "at most 365")]
    for field, text, complaint in [*slips, ("effect", "90", "above 100%")]:
        ask(page, **{"rate": "60", "arms": "2", "days": "60", field: text})
        expect(page.locator(f"[data-field={field}] .message")).to_contain_text(complaint)
        expect(page.get_by_label(FIELDS[field], exact=True)).to_have_value(text)


def test_revenue_has_the_mean_and_spread_of_visitors_who_mostly_buy_nothing():
    typed = {"rate": "10", "effect": "5", "visitors": "100", "metric": "revenue", "order": "50", "spread": "20"}
    question = planning._question(Form(typed))
    visitors = np.array([30, 70] + [0] * 18)
    assert (question.mean, question.sd) == pytest.approx((visitors.mean(), visitors.std()))
