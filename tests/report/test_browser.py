import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.slow
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, marked):
    """The open report. Whatever a test does to it must cause no error, dialog or request."""
    page, events = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: events.append(request.url))
    page.goto(marked.path.as_uri())
    expect(page.locator(".chart .cartesianlayer")).to_have_count(7)
    yield page
    page.close()
    assert set(events) == {marked.path.as_uri()}


def hover(page, section, mark):
    mark = page.locator(f"#{section} {mark}").first
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + box["height"] * 0.4)
    return page.locator(f"#{section} .hovertext")


def test_markup_shows_as_text(page, marked):
    assert page.title().startswith(marked.markup)
    assert page.locator("main img, main td *").count() == 0
    for section in "verdict", "suspects", "suggestions", "classes", "map .legend":
        expect(page.locator(f"#{section}")).to_contain_text(marked.markup)
    for section in "map", "sizes", "confusion", "columns":
        expect(page.locator(f"#{section} .chart")).to_contain_text(marked.markup[:8])


def test_hovering_shows_details_as_text(page, marked):
    expect(hover(page, "map", ".point")).to_contain_text(f"note: {marked.markup[:20]}")
    expect(page.locator("#map .hovertext")).to_contain_text("</i>, ")
    expect(hover(page, "columns", ".point")).to_contain_text(f"{marked.markup}: 0.6")
    expect(hover(page, "confusion", ".hm image")).to_contain_text(f"predicted as {marked.markup}")


def test_tables_sort_both_ways(page):
    def click_and_read(heading, column):
        page.locator("#suggestions").get_by_role("button", name=heading).click()
        texts = page.locator(f"#suggestions td:nth-child({column})").all_inner_texts()
        return [int(text.strip("<i/>%")) for text in texts]

    for heading, column in ("Row", 1), ("Confidence", 3):
        rising = click_and_read(heading, column)
        assert len(set(rising)) > 1
        assert rising == sorted(rising)
        assert click_and_read(heading, column) == rising[::-1]


def test_picking_a_class_fades_the_others(page, marked):
    faded = page.locator("#map .point[style*='opacity: 0.06']")
    page.locator("#map .legend").get_by_text("plain").click()
    expect(faded).to_have_count(int((marked.model.transduction_ != "plain").sum()))
    page.locator("#map .legend").get_by_text("plain").click()
    expect(faded).to_have_count(0)


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
