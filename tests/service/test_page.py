from contextlib import contextmanager

from playwright.sync_api import expect

from tests.reports.conftest import HOSTILE
from tests.service.conftest import TOKEN


@contextmanager
def opened(browser, client, text):
    """On a phone's screen."""
    page, faults, requests = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(str(client.base_url))
    page.fill("#text", text)

    def press(name):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("button", name=name)).to_be_enabled(timeout=60_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.locator("img, b").count() == 0
        return page.locator("#result").text_content()

    yield page, press
    assert (faults, [url for url in requests if not url.startswith(str(client.base_url))]) == ([], [])
    page.close()


def test_spans_and_redaction(browser, tagging, tagger):
    text = f"😀 we saw Ada in 台北 {HOSTILE} 0912345678"
    with opened(browser, tagging, text) as (page, press):
        assert press("Find spans").startswith(text)
        marks = [(mark.text_content(), mark.get_attribute("data-label")) for mark in page.locator("mark").all()]
        assert marks == [(span.text, span.label) for span in tagger.predict(text).spans]
        assert ("台北", "LOC") in marks
        redacted = press("Redact")
        assert ("[PHONE_1]" in redacted, "Ada" in redacted) == (True, False)


def test_only_the_result_is_copied_and_it_goes_when_the_text_changes(browser, tagging):
    with opened(browser, tagging, "Call 0912345678 today") as (page, press):
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        redacted = press("Redact")
        page.keyboard.press("Control+a")
        page.keyboard.press("Control+c")
        assert page.evaluate("navigator.clipboard.readText()") == redacted == "Call [PHONE_1] today"
        page.evaluate("navigator.clipboard.writeText('')")
        page.get_by_role("button", name="Copy").click()
        expect(page.locator("#status")).to_have_text("Copied.")
        assert page.evaluate("navigator.clipboard.readText()") == redacted
        page.locator("#text").press("x")
        assert (page.locator("#result").text_content(), page.locator("#copy").is_hidden()) == ("", True)


def test_the_page_while_it_waits_and_behind_a_proxy(browser, tagging):
    with opened(browser, tagging, "some text") as (page, press):
        waiting = []
        page.route("**/redact", lambda route: waiting.append(route))
        with page.expect_request("**/redact"):
            page.get_by_role("button", name="Redact").click()
        expect(page.locator("#status")).to_have_text("Working…")
        expect(page.get_by_role("button", name="Redact")).to_be_disabled()
        waiting[0].fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")
        expect(page.locator("#error")).to_contain_text("other than the service answered (502")
        scores = {f"class{number}": number / 100 for number in range(14)}
        page.route("**/predict", lambda route: route.fulfill(json={"results": [{"label": "x", "scores": scores}]}))
        press("Find spans")
        page.get_by_text("4 more").click()
        expect(page.get_by_text("class0")).to_be_visible()


def test_classes_behind_a_token(browser, classifying):
    with opened(browser, classifying, "we saw soup") as (page, press):
        assert press("Classify") == ""
        assert "token is missing" in page.locator("#error").text_content()
        page.fill("#token", "密碼")
        press("Classify")
        assert "token is wrong" in page.locator("#error").text_content()
        page.fill("#token", TOKEN)
        assert press("Classify").startswith("food")
        assert page.locator("meter").count() == 3


def test_a_language_model(browser, writing):
    with opened(browser, writing, "the ") as (_, press):
        assert press("Score").startswith("Perplexity")
        assert len(press("Write on")) > 100
