"""What parents trip over, in real Chromium on a phone that is 360 pixels wide."""

from unittest.mock import MagicMock

import cv2
import pytest
from playwright.sync_api import expect

from calibration.images import jpeg_bytes
from companion.runtime.reports import FamilyWord
from companion.session import commands
from companion.settings import change_settings, load_settings
from companion.storage.box import Box
from companion.teaching.draft import Draft
from companion.words import speak_in
from tests.helpers import until
from tests.teaching.lessons import drafted, drawn_lessons
from tests.web.browsing import Unplugged, companion
from tests.web.test_in_a_browser import Thumb, hold
from tests.web.test_wizard import at_the_wizard

pytestmark = pytest.mark.slow
NARROW = {"viewport": {"width": 360, "height": 640}}
IS_ON_TOP = """(part) => {
  const { left, right, top, bottom } = part.getBoundingClientRect();
  return part.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
}"""


@pytest.fixture
def lessons(tmp_path_factory):
    return drawn_lessons(tmp_path_factory.getbasetemp())


def test_two_phones_fill_in_the_seats_and_choose_the_wifi(new_phone, tmp_path, look):
    with companion(box := Box(tmp_path / "box"), camera=Unplugged()) as appliance:
        appliance.context.network = network = MagicMock(has_radio=True, is_hotspot=True, scan=lambda: ["<b>Home"])
        pages = new_phone(**NARROW), new_phone(**NARROW)
        for page in pages:
            page.goto(appliance.url)
            with page.expect_response("**/api/settings"):
                page.tap("nav [href='#set-up']")
        for seat, (page, name) in enumerate(zip(pages, ("Ada", "Ben"), strict=True)):
            page.locator("[name=names]").nth(seat).fill(name)
            with page.expect_response("**/api/settings/seat"):
                page.keyboard.press("Tab")
        expect(page.locator("[name=names]").first).to_have_value("Ada")
        page.locator("[name=levels]").nth(1).select_option("little")
        until(lambda: load_settings(box).levels == ("", "little"))
        assert load_settings(box).names == ("Ada", "Ben")
        look(page, "seats")
        page.tap("#wifi summary")
        page.fill("[name=network]", '-a "b" ')
        page.fill("[name=password]", " it's a secret")
        page.select_option("[name=country]", "NL")
        look(page, "wifi")
        page.tap("#wifi-form .main")
        expect(page.locator("#wifi-moving")).to_be_visible()
        assert until(lambda: network.move_to.call_args).args == ('-a "b" ', " it's a secret", "NL")


def test_the_house_stays_in_view_a_notice_leaves_go_free_and_a_child_gets_help(new_phone, taught, look):
    with companion(taught("cat"), camera=Unplugged()) as appliance:
        thumb = Thumb(page := new_phone(**NARROW), appliance)
        appliance.loop.post(commands.Begin("cat", 2))
        expect(page.locator("#asking svg")).to_be_visible()
        expect(page.locator("#standing")).to_be_visible()
        assert page.locator("#upkeep").bounding_box()["height"] == 0
        page.evaluate("import('/static/shared.js').then(({ toast }) => toast('⏱️ 23 s', 500))")
        toast, go = (page.locator(part).bounding_box() for part in ("#toast", "#go"))
        assert toast["y"] + toast["height"] < go["y"]
        lowest = max(page.locator(".place.answers").all(), key=lambda place: place.bounding_box()["y"])
        expect(page.locator("#toast")).to_be_hidden()
        assert lowest.evaluate(IS_ON_TOP)
        look(page, "large fire")
        large = page.inner_html("#asking")
        thumb.choose("spot")
        until(lambda: page.inner_html("#asking") != large)
        for name in ("spot", "spot"):
            thumb.choose(name)
        for said in ("The die tells you", "roll the die"):
            thumb.tap("#help")
            expect(page.locator("#reminders")).to_contain_text(said)
        look(page, "faces and help")
        assert page.locator("#choices image").count() == 0


@pytest.mark.parametrize("wrong", ["a move", "a fault"])
def test_the_report_is_in_view_and_shows_its_pictures_before_the_download(new_phone, taught, look, wrong):
    """A move that was wrong is followed by a question, and a fault that was wrong by none."""

    def is_ruled(scene):
        return scene.moves >= 1 if wrong == "a move" else "fire_on_other_floor" in str(scene.said)

    with companion(box := taught("cat"), paced=False) as appliance:
        hold(appliance, is_ruled)
        appliance.loop.post(commands.Begin("cat", 2))
        thumb = Thumb(page := new_phone(**NARROW), appliance)
        until(lambda: appliance.family.posing is not None)
        thumb.tap("#wrong")
        expect(page.locator("#report")).to_be_in_viewport()
        look(page, "after a correction")
        page.evaluate("clock += 5000")
        page.tap("#report")
        until(lambda: page.evaluate("document.querySelector('#report-pictures img')?.naturalWidth"))
        page.fill("#report-note", "It was <b>right")
        look(page, "report")
        with page.expect_download() as download:
            page.tap("#report-download")
        assert download.value.suggested_filename == "report-0001.zip"
        assert FamilyWord.of(box.folder / "reports/0001").note == "It was <b>right"
        page.close()


def test_check_speaks_the_players_words_names_an_empty_file_and_takes_a_correction(new_phone, taught, lessons, look):
    change_settings(box := taught("cat"), {"language": "de"})
    speak_in("de")
    with companion(box, camera=Unplugged()) as appliance:
        page = new_phone(**NARROW)
        page.goto(appliance.url)
        page.tap("nav [href='#check']")
        page.set_input_files("[data-check=cat-die]", {"name": "empty.jpg", "mimeType": "", "buffer": b""})
        expect(page.locator("#oops")).to_contain_text("Die Datei ist leer")
        page.set_input_files("[data-check=cat-die]", min((lessons / "cat-die/move-or-bucket").iterdir()))
        expect(page.locator("#checked-lines")).to_have_text("Der Würfel zeigt: Schritt oder Eimer.")
        look(page, "check")
        page.tap("#check-wrong")
        page.select_option("#dispute select", '"move-2"')
        look(page, "dispute")
        page.tap("#dispute-save")
        expect(page.locator("#report-view")).to_be_visible()
        assert FamilyWord.of(box.folder / "reports/0001").answers == [(("face",), "move-2")]
        page.close()
    new_phone.errors[:] = [error for error in new_phone.errors if "422" not in str(error)]


def test_photos_wait_behind_a_question_that_takes_yes_or_no_and_a_roll_is_removed(new_phone, lessons, tmp_path, look):
    rolls = [lessons / f"ambulance-die/{face}/1.jpg" for face in ("one", "two", "car")]
    with companion(box := Box(tmp_path / "box"), camera=Unplugged()) as appliance:
        parent = at_the_wizard(new_phone, appliance, lessons, **NARROW)
        parent.press("[data-subject=ambulance-die]")
        (page := parent.page).set_input_files("#gallery", [rolls[0], lessons / "ambulance/streets.jpg", *rolls[1:]])
        expect(page.locator("#next-photo")).to_contain_text("waiting: 2")
        assert [page.inner_text(button) for button in ("#insist", "#dismiss")] == ["Yes", "No"]
        look(page, "is that the die")
        parent.press("#dismiss")
        expect(page.locator("#tally-words")).to_contain_text("Rolls so far: 3.")
        parent.settle()
        look(page, "rolls")
        parent.press("#groups [data-remove=rolls-2]")
        assert list(Draft.load(box, "ambulance-die").kept.photos) == ["rolls-1", "rolls-3"]
        page.close()


def test_the_hydrants_spaces_are_counted_on_an_empty_board_and_turned_tiles_not_twice(
    new_phone, lessons, tmp_path, look
):
    draft = drafted(box := Box(tmp_path / "box"), lessons, "flash", until="counts")
    turned = tmp_path / "turned.jpg"
    turned.write_bytes(jpeg_bytes(cv2.rotate(cv2.imread(str(lessons / "flash/tiles-1.jpg")), cv2.ROTATE_180)))
    with companion(box, camera=Unplugged()) as appliance:
        parent = at_the_wizard(new_phone, appliance, lessons, **NARROW)
        parent.press("[data-subject=flash]")
        expect(parent.page.locator("[name=hydrant_spaces] img")).to_be_visible()
        expect(parent.page.locator("[name=longest_hose] canvas")).to_be_visible()
        look(parent.page, "counts")
        parent.press("#steps [data-step=tiles]")
        parent.upload(turned)
        assert "seen these already" in parent.problem()
        assert len(Draft.load(box, "flash").kept.photos) == len(draft.kept.photos)
        parent.page.close()


def test_flash_and_the_ambulance_are_tapped_before_anything_is_taught(new_phone, tmp_path, look):
    with companion(Box(tmp_path / "box"), camera=Unplugged()) as appliance:
        thumb = Thumb(page := new_phone(**NARROW), appliance)
        for name in ("game", "players", "start_label", "water_on_label"):
            thumb.choose(name)
        expect(page.locator("#asking svg")).to_be_visible()
        expect(page.locator("#bubble")).to_contain_text("Check the hose together.")
        look(page, "who has the nozzle")
        appliance.loop.post(commands.Begin("ambulance", 2))
        expect(page.locator("#bubble")).to_contain_text("face down in a row")
        for path in ((0, 0), (2, 1), (3, 0)):
            asked = appliance.table.snapshot.asked
            appliance.loop.post(commands.Answer(asked.number, path))
            until(lambda asked=asked: appliance.table.snapshot.asked is not asked)
        expect(page.locator("[data-choice=none_fits]")).to_be_visible()
        look(page, "untaught road")
        page.close()
