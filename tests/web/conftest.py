import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not installed; `make test` installs it"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, daemon):
    """Fails the test on a script error, a breach of the page's own policy, or a request to anywhere else."""
    origin, faults = f"http://127.0.0.1:{daemon.port}", []
    context = browser.new_context(base_url=origin, viewport={"width": 1280, "height": 900})
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda line: faults.extend([line.text] * ("Content Security Policy" in line.text)))
    page.on("request", lambda request: faults.extend([request.url] * (origin not in request.url)))
    yield page
    context.close()
    assert faults == []
