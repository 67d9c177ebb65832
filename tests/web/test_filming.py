"""A phone as the camera, paired by its code, in real Chromium with its fake camera."""

import pytest
from playwright.sync_api import expect

from hardware.cameras import phone
from tests.appliance.running import running
from tests.helpers import until

pytestmark = pytest.mark.slow
NARROW = {"viewport": {"width": 360, "height": 640}}


def test_a_phone_pairs_by_the_code_films_over_https_and_is_missed_aloud(new_phone, tmp_path, monkeypatch, look):
    monkeypatch.setattr(phone, "FIRST_WAIT_SECONDS", phone.WAIT_SECONDS)
    with running(tmp_path / "box", camera="phone") as companion:
        page, table = new_phone(**NARROW, ignore_https_errors=True), companion.appliance.table
        until(lambda: "make it my camera" in table.snapshot.troubles.get("camera", ""))
        page.add_init_script(
            "location.protocol === 'http:' && Object.defineProperty(window, 'isSecureContext', { value: false })"
        )
        page.goto(companion.appliance.pairing_urls()[0].partition("pair")[0])
        page.tap("#say-code")
        said = until(lambda: [heard for heard in companion.ear.heard if heard.event.name == "pairing_code"])
        page.fill("[name=code]", said[0].event["code"])
        look(page, "code")
        page.tap("#by-code .main")
        expect(page.locator("#choices button")).to_have_count(2)
        look(page, "empty box")
        page.tap("#standing summary")
        page.tap("#standing [data-opens=film]")
        expect(page.locator("#film-https")).to_be_visible()
        look(page, "to https")
        page.tap("#film-https")
        page.tap("#film-start")
        until(lambda: table.frame is not None and "camera" not in table.snapshot.troubles)
        expect(page.locator("#filming")).to_be_visible()
        look(page, "filming")
        assert (page.url.startswith("https://"), "camera_back" in companion.ear.names) == (True, True)
        sender = companion.appliance.context.phone_camera.sender
        page.reload()
        until(lambda: companion.appliance.context.phone_camera.sender != sender)
        earlier = table.frame
        until(
            lambda: table.frame is not earlier and table.frame is not None and "camera" not in table.snapshot.troubles
        )
        page.close()
        until(lambda: "stopped filming" in companion.ear.heard[-1].saying.text)
