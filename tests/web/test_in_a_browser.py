"""Real Chromium at phone size, against the whole companion on the practice table."""

import os
import shutil
import threading
import tomllib
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from calibration.box import Box
from companion.announce.outlets import Speaker
from companion.appliance import Appliance
from companion.games import NAMES, game_named
from companion.teaching import draft, shelf
from companion.teaching.examples import Example
from companion.teaching.shelf import is_taught
from companion.vision.sight import Found, Sight, Step
from companion.web.server import listen
from companion.web.wizard import lessons_on_offer
from hardware.panel.keys import KeysPanel
from tests.helpers import SEED, until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")
expect.set_options(timeout=120_000)


@contextmanager
def companion(box, port=0, leisure=0, paced=True):
    with listen("127.0.0.1", port) as listener, open(os.devnull) as no_keys:  # noqa: PTH123
        appliance = Appliance(box, KeysPanel(no_keys.fileno()), listener, "127.0.0.1")
        appliance.port, appliance.family = listener.getsockname()[1], appliance.practice_camera(SEED, leisure)
        (appliance.url,) = appliance.pairing_urls()
        thread = threading.Thread(target=appliance.run, args=(appliance.family, None, None, paced))
        thread.start()
        try:
            yield appliance
        finally:
            appliance.loop.stop()
            thread.join()


@pytest.fixture
def new_phone(monkeypatch):
    monkeypatch.setattr(Speaker, "hear", lambda self, announcement: None)
    errors = []

    def open_page():
        page = browser.new_context(**PHONE).new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        open_page.errors = errors
        yield open_page
        browser.close()
    assert errors == []


def teach_with_the_wizard(page, subject, answers, seen=lambda name: None):
    with page.expect_response("**/begin") as begun:
        page.click(f"[data-subject={subject}]")
    lesson = begun.value.json()
    for step in lesson["steps"]:
        photos = max(step["least"], step["examples"]) if step["series"] else 1
        for number in range(1, photos + 1):
            expect(page.locator("#wizard")).to_have_attribute("data-photo", step["photo"].format(number))
            expect(page.locator("#shutter")).to_be_visible()
            seen(f"{step['photo']}-shooting")
            page.click("#shutter")
            for index, tap in enumerate(step["taps"]):
                expect(page.locator(f"#tapping[data-tap='{index}']")).to_be_visible()
                scale = page.locator("#tap-photo").bounding_box()["width"] / lesson["example_size"][0]
                page.locator("#tap-photo").click(
                    position=dict(zip("xy", [along * scale for along in tap["example"]], strict=True))
                )
                seen(f"{step['photo']}-tapping")
            expect(page.locator("#confirm, #oops").locator("visible=true")).to_be_visible()
            assert not page.locator("#oops").is_visible(), page.inner_text("#oops")
            seen(f"{step['photo']}-confirming")
            while (unanswered := page.locator("#picks select:invalid")).count():
                page.click("#confirm")
                expect(unanswered.first).to_be_focused()
                unanswered.first.select_option(str(answers[unanswered.first.get_attribute("name")]))
            page.click("#more" if step["least"] <= number < photos else "#confirm")
    expect(page.locator("#taught, #oops").locator("visible=true")).to_be_visible()
    assert not page.locator("#oops").is_visible(), page.inner_text("#oops")


@pytest.mark.parametrize("game", NAMES)
def test_a_phone_pairs_and_teaches_a_game_that_is_then_read_right(new_phone, tmp_path, game):
    with companion(box := Box(tmp_path / "box")) as appliance:
        page = new_phone()
        page.goto(appliance.url)
        page.click("#go-teach")
        game_named(game).practice(SEED, 2).write_lessons(tmp_path)
        answers = tomllib.loads((tmp_path / game / "lesson.toml").read_text())
        for subject in (name for name in lessons_on_offer() if name.startswith(game)):
            teach_with_the_wizard(page, subject, answers)
            assert is_taught(box, subject)
        page.click("#taught a")
        page.click("#choices .picture")
        if not page.locator("#helps").is_visible():
            expect(page.locator("#helps, #choices button:not(.picture)").locator("visible=true").first).to_be_visible()
        if not page.locator("#helps").is_visible():
            page.locator("#choices button").first.click()
        until(lambda: appliance.table.scene.moves >= 4)
        assert not appliance.family.disagreements
        page.close()


def test_what_is_missed_is_tapped_and_the_taps_go_with_their_photo(new_phone, tmp_path, monkeypatch):
    def wanting(taps):
        def check(lesson, *others):
            if len(lesson.hints("boards")) < taps:
                raise lesson.needs_tap("boards", "one board is missing.")
            return Found("I see them.")

        return check

    # One board is missed when the photo is taken, and one more only when the whole lesson is learnt.
    sight = Sight(wanting(2), None, lambda: [Step("boards", "Lay the boards.", look=wanting(1))])
    for module in (draft, shelf):
        monkeypatch.setattr(module, "sight_of", lambda subject: sight)

    def tap(number, across):
        expect(page.locator(f"#tapping[data-tap='hint-{number}']")).to_be_visible()
        expect(page.locator("#instruction")).to_have_text("One board is missing.")
        size = page.locator("#tap-photo").bounding_box()
        page.locator("#tap-photo").click(position={"x": across * size["width"], "y": size["height"] / 2})

    with companion(box := Box(tmp_path / "box")) as appliance:
        page = new_phone()
        page.goto(appliance.url)
        page.click("#go-teach")
        page.click("[data-subject=flash]")
        page.click("#shutter")
        page.click("#retake")
        page.click("#shutter")
        tap(0, 0.1)
        page.click("#again")
        page.click("#shutter")
        tap(0, 0.25)
        page.click("#confirm")
        tap(1, 0.75)
        expect(page.locator("#taught")).to_be_visible()
        page.close()
    stored = tomllib.loads((box.lesson_folder("flash") / "lesson.toml").read_text())
    assert np.array(stored["taps"]["boards"]) == pytest.approx(np.array([[480, 540], [1440, 540]]), abs=8)
    # The browser itself logs each refusal.
    new_phone.errors[:] = [error for error in new_phone.errors if "status of 422" not in str(error)]


def test_examples_are_counted_and_forgotten(new_phone, taught):
    examples = shelf.examples_of(box := taught("flash"), "flash")
    first = Example(1, "tile", np.zeros((20, 20, 3), np.uint8), "000001", 1)
    examples.keep([first, replace(first, number=2)])
    with companion(box) as appliance:
        page = new_phone()
        page.goto(appliance.url)
        page.click("nav [href='#teach']")
        expect(page.locator("#examples li")).to_contain_text("2 pictures from your answers")
        page.click("button[data-forget=flash]")
        expect(page.locator("#examples li")).to_have_count(0)
        page.close()
    assert examples.load() == []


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
