import os
import shutil
from random import Random

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient

from companion.announce.announcer import Announcer
from companion.announce.outlets import Speaker
from companion.runtime.table import Table
from companion.web.app import make_app
from companion.web.context import AppContext
from companion.web.pairing import Pairing
from tests.helpers import PATIENCE_SECONDS

PATIENCE = 1000 * PATIENCE_SECONDS
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True, "reduced_motion": "reduce"}
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, *FAKE_CAMERA]))
        browser.close()


@pytest.fixture
def new_phone(browser, monkeypatch):
    """Opens a page in real Chromium. An error in its console fails the test, unless it is taken out of `errors`."""
    monkeypatch.setattr(Speaker, "hear", lambda self, announcement: None)
    errors = []

    def open_page(**options):
        page = browser.new_context(**{**PHONE, **options}).new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        return page

    open_page.errors = errors
    yield open_page
    found = list(errors)
    for context in browser.contexts:
        context.close()
    assert found == []


@pytest.fixture
def look():
    """Fails on a page that is wider than the phone. With SCREENSHOTS naming a folder, it leaves a picture there."""

    def look_at(page, name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}.png")
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    return look_at


@pytest.fixture
def home(taught):
    table = Table(box := taught("flash"), Announcer(), Random(0))
    table.open()
    return AppContext(table, table.obey, Pairing(box))


@pytest.fixture
def stranger(home):
    app, close = make_app(home, "127.0.0.1")
    yield TestClient(app, base_url="http://127.0.0.1:8080")
    close()


@pytest.fixture
def phone(home, stranger):
    stranger.get(f"/pair?token={home.pairing.token}")
    return stranger
