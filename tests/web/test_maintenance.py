"""The mends and the maintenance cards, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.appliance.running import running

pytestmark = pytest.mark.slow


def test_a_parent_mends_examines_and_restores_with_no_terminal(new_phone, tmp_path):
    (folder := tmp_path / "box").mkdir()
    (folder / "settings.toml").write_text('volum = 60\nnames = ["Zoë"]')
    with running(folder) as companion:
        page = new_phone(viewport={"width": 320, "height": 640})
        page.goto(companion.appliance.pairing_urls()[0])
        trouble = page.locator("#standing li", has_text="volum")
        expect(trouble.get_by_role("link", name="Restore a backup")).to_be_visible()
        trouble.get_by_role("button").click()
        expect(trouble).to_have_count(0)
        page.click("nav a[href='#set-up']")
        for card in ("doctor", "backups"):
            page.click(f"#{card} summary")
        page.click("#examine")
        expect(page.locator("#findings li").first).to_contain_text("Camera")
        with page.expect_download() as download:
            page.click("#backups a")
        companion.phone.post("/api/settings", json={"names": ["Max"]})
        page.set_input_files("#restore", download.value.path())
        page.click("#care-asks .main")
        page.wait_for_url("**/#play")
        expect(page.locator("#toast")).to_contain_text("The backup is restored.")
        assert "restored" in companion.ear.names
        assert companion.appliance.table.settings.names == ("Zoë",)
        page.close()
    # The stream of states is cut while the companion starts again.
    new_phone.errors[:] = [error for error in new_phone.errors if "Failed to load resource" not in str(error)]
