"""A manager's week in Chromium."""

import csv

import pytest
from playwright.sync_api import expect

from tests.browsing import chromium, serving
from tests.scripted import Scripted
from tests.shop import FAIR, GOOD, POOR, acos, read_upload

pytestmark = pytest.mark.browser
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
UNLABELLED = """() => [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
  .filter((field) => !field.labels.length && !field.ariaLabel).map((field) => field.name)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, shop):
    """Fails a test in which a script failed, the content policy was broken or another host was asked."""
    model, faults = Scripted(readings={"acos 25": "efficiency; acos 25"}), []
    expect.set_options(timeout=30_000)
    with serving(shop.api(model=model)) as url, browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        yield page
    assert faults == []


def press(page, role, name):
    """Reach a control with Tab alone, and press Enter."""
    control = page.get_by_role(role, name=name).first
    control.wait_for()
    for _ in range(150):
        if control.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def test_the_whole_week_by_keyboard(shop, page):
    sheet = shop.sheet()
    page.goto("/")
    page.evaluate(DROP, [sheet.name, list(sheet.read_bytes())])
    page.keyboard.type("Mugs")
    page.keyboard.press("Tab")
    page.keyboard.type("United S")
    press(page, "button", "Import")
    expect(page.get_by_text("900 clicks, $810.00 spend")).to_be_visible()

    press(page, "link", "Set a goal")
    expect(page.locator(".chart svg")).to_be_visible()
    press(page, "link", "ACOS ceiling")
    expect(page.get_by_label("Highest ACOS")).to_be_focused()
    page.keyboard.type("40\n")
    expect(page.get_by_text("total ACOS at most 40%")).to_be_visible()
    assert shop.api().goals().goals == []
    press(page, "button", "Accept")
    press(page, "button", "Run with these goals")
    expect(page.locator("#counts")).to_contain_text("3 changes")

    press(page, "button", f"Strike keyword {GOOD.id}")
    expect(page.get_by_role("button", name=f"Restore keyword {GOOD.id}")).to_be_focused()
    expect(page.locator("#counts")).to_contain_text("2 changes")
    bid = page.get_by_label(f"New bid for keyword {POOR.id}")
    bid.fill("5")
    bid.press("Enter")
    expect(page.get_by_text("Edit rejected")).to_be_visible()
    expect(bid).to_have_value("0.75")
    bid.fill("0.80")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download upload sheet").click()
    download.value.save_as(out := shop.path("upload.xlsx"))
    sent = {row["Keyword ID"]: row["Bid"] for row in read_upload(out)}
    assert (set(sent), sent[POOR.id]) == ({FAIR.id, POOR.id}, 0.8)

    press(page, "link", "Audit")
    expect(page.get_by_text("Strike out the change, leaving $1.00")).to_be_visible()
    with page.expect_download() as download:
        press(page, "link", "Export CSV")
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert {("rejected", "5.0"), ("edited", "0.8")} <= {(row["outcome"], row["proposed"]) for row in rows}


def test_a_proposal_from_the_chat_can_be_edited_before_it_is_accepted(shop, page):
    shop.load(shop.sheet())
    page.goto("/accounts/1/goals")
    page.get_by_label("Your message").fill("acos 25")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Edit proposed goal 1").click()
    expect(page.get_by_label("Highest ACOS")).to_have_value("25")
    page.get_by_label("Highest ACOS").fill("27")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("link", name="Edit goal 1")).to_be_visible()
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    assert [goal["max_acos"] for goal in shop.api().goals().goals] == [0.27]


def test_search_narrows_the_rows_and_a_typo_leaves_the_bid(shop, page):
    shop.run(shop.sheet(), goals=[acos(0.4)])
    page.goto("/accounts/1/runs/1")
    page.get_by_role("searchbox").press_sequentially(POOR.id)
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_label("New bid").fill("o.8")
    page.keyboard.press("Enter")
    expect(page.get_by_text("“o.8” is not a bid")).to_be_visible()
    expect(page.get_by_label("New bid")).to_have_value("0.75")


def test_every_page_fits_a_phone_and_labels_its_fields(shop, page):
    shop.run(
        shop.sheet([GOOD.but(text="long" * 20, campaign="W" * 128), POOR]), goals=[acos(0.4, said="x" * 200)]
    )
    page.set_viewport_size({"width": 360, "height": 700})
    paths = [
        "",
        "/goals",
        "/goals/form?kind=budget",
        "/runs/1",
        f"/runs/1/targets/{GOOD.id}",
        "/audit",
        "/audit/1",
    ]
    for path in ["/", *(f"/accounts/1{each}" for each in paths)]:
        assert page.goto(path).ok
        expect(page.locator("#lazy")).to_have_count(0)
        assert (path, page.evaluate("document.documentElement.scrollWidth")) == (path, 360)
        assert page.evaluate(UNLABELLED) == []
