from contextlib import contextmanager

import pytest

HOSTILE = "</script><img src=x onerror=alert(1)><b>'\"%{x}"


@pytest.fixture
def view(browser):
    """Opens a page on a phone's screen with every fold open, and checks what every page must do."""

    @contextmanager
    def view(path):
        page, faults, requests = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), [], []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        page.wait_for_selector("[data-chart]", state="detached")
        assert page.locator(".chart:has(.main-svg)").count() == page.locator(".chart").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.locator("img, b, .chart [style*='font-weight:bold']").count() == 0
        yield page
        assert (faults, [url for url in requests if not url.startswith("data:")]) == ([], [path.as_uri()])
        page.close()

    return view
