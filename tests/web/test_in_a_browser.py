"""Real Chromium at phone size, against the whole companion on the practice table."""

from playwright.sync_api import expect

from tests.web.browsing import companion


def test_two_phones_play_correct_undo_and_reconnect(new_phone, taught):
    with companion(box := taught("flash"), leisure=12) as appliance:
        page, second = new_phone(), new_phone()
        page.goto(appliance.url)
        second.goto(appliance.url.partition("pair")[0])
        expect(second.locator("h1")).to_contain_text("Knock")
        appliance.loop.press("go", True)
        expect(second.locator("nav")).to_be_visible()
        page.click("nav [href='#set-up']")
        with page.expect_response("**/api/settings"):
            page.reload()
        page.get_by_label("Player 1").fill("<img src=x>")
        page.keyboard.press("Tab")
        page.click("nav [href='#play']")
        page.click("#choices .picture")
        expect(second.locator("#seats b").first).to_have_text("<img src=x>")

        medals = second.locator("#seats").get_by_label("1 medal")
        expect(medals).to_have_count(1)
        appliance.family.posing = appliance.table.frame  # the pretend players sit back
        page.click("#wrong")
        expect(page.locator("#report")).to_be_visible()
        expect(medals).to_have_count(0)
        for choice in ("Player 2", "Yes"):
            page.locator("#choices").get_by_text(choice).click()
        expect(second.locator("#seats li").nth(1).get_by_label("1 medal")).to_be_visible()
        page.click("[data-button=back]")
        expect(medals).to_have_count(0)
        second.close()
        assert new_phone.errors == []

    expect(page.locator("#offline")).to_be_visible()
    with companion(box, appliance.port, paced=False):
        expect(page.locator("#offline")).to_be_hidden()
        # The browser itself logs each refused try while the companion is off.
        new_phone.errors[:] = [error for error in new_phone.errors if "net::ERR_CONNECTION" not in str(error)]
        page.locator("#choices").get_by_text("Carry on").click()
        expect(page.locator("#bubble")).to_contain_text("three medals and wins")
        page.close()
