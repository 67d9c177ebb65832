"""Real Chromium at phone size, against the whole companion."""

import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from calibration.images import jpeg_bytes
from companion.engine.answers import ways
from companion.games import NAMES, game_named, practice_of
from companion.session import commands
from companion.settings import load_settings
from companion.storage.box import Box
from companion.teaching import model_store
from companion.vision.spec.sight import Silent
from tests.helpers import SEED, keep, until
from tests.web.browsing import Unplugged, companion
from tests.web.tables import close_game, shortest_game

pytestmark = pytest.mark.slow
# The page's clock stands still between taps, so a double tap is one however slow the machine is.
STILL_CLOCK = "window.clock = 0; performance.now = () => clock"
SHOWS_QUESTION = """async (number) => {
  const shows = () => document.querySelector("#choices").dataset.question === number;
  const news = (go) => (document.addEventListener("state", go, { once: true }), setTimeout(go, 500));
  if (!shows()) await new Promise(news);
  return shows();
}"""


class Thumb:
    """Taps a phone's page. `orders` are those that the page has sent."""

    def __init__(self, page, appliance):
        self.page, self.table, self.orders = page, appliance.table, []
        page.add_init_script(STILL_CLOCK)
        page.on("request", lambda sent: sent.url.endswith("/api/order") and self.orders.append(sent.post_data_json))
        page.goto(appliance.url)

    def tap(self, control):
        self.page.evaluate("clock += 5000")
        with self.page.expect_response("**/api/order"):
            self.page.locator(control).first.tap()

    def tap_twice(self, control, news=True):
        """The second tap lands on the same spot, after the page has shown what came of the first."""
        self.see_the_question()
        sent, asked, target = len(self.orders), self.table.snapshot.asked, self.page.locator(control).first
        target.evaluate("(control) => control.scrollIntoView({ block: 'center' })")
        spot = target.bounding_box()
        self.tap(control)
        if news:
            until(lambda: self.table.snapshot.asked is not asked)
            self.see_the_question()
        self.page.evaluate("clock += 400")
        self.page.touchscreen.tap(spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2)
        if target.count():  # the page may have scrolled it away from under the thumb
            target.dispatch_event("click")
        self.page.evaluate("fetch('/api/state').then(() => {})")  # whatever the taps sent has gone before this
        assert len(self.orders) == sent + 1, control

    def see_the_question(self):
        def is_shown():
            number = str(asked.number) if (asked := self.table.snapshot.asked) else ""
            return self.page.evaluate(SHOWS_QUESTION, number)

        until(is_shown)

    def choose(self, *choices):
        """By name, or by number."""
        for choice in choices:
            asked = until(lambda: self.table.snapshot.asked)
            self.see_the_question()
            self.tap(f"#choices > :nth-child({choice + 1})" if isinstance(choice, int) else f"[data-choice={choice}]")
            until(lambda asked=asked: self.table.snapshot.asked is not asked)


def hold(appliance, is_time):
    """From then on the pretend players sit back, until `posing` is cleared."""
    family, capture, waiting = appliance.family, appliance.family.capture, [True]

    def held():
        appliance.loop._wait_for_the_table()  # or they would be further on than it knows, by the machine's speed
        if waiting and is_time(appliance.table.snapshot) and appliance.table.frame is not None:
            family.posing = waiting.pop() and appliance.table.frame
        if family.posing is not None:
            time.sleep(0.1)  # an unpaced camera would take a whole core
        return capture()

    family.capture = held


@pytest.mark.parametrize("name", NAMES)
def test_with_no_camera_a_game_is_tapped_to_its_end_after_an_overrule_and_played_again(new_phone, taught, name):
    played = shortest_game(box := taught(name), name)
    with companion(box, camera=Unplugged()) as appliance:
        thumb, table = Thumb(page := new_phone(), appliance), appliance.table
        until(lambda: "camera" in table.snapshot.troubles)
        thumb.choose("game")
        if not game_named(name).referee.counts_players:
            thumb.choose("players")
        for number, actions in enumerate(played, 1):
            question = until(lambda: table.snapshot.setup and table.snapshot.asked).question
            path = next(path for path, way in ways(question) if way == actions)
            thumb.choose(*path)
            if number == 2:
                expect(page.locator("#drawing svg")).to_be_visible()
                expect(page.locator("[data-order=from_the_table]")).to_be_hidden()
                thumb.tap("#wrong")
                until(lambda: table.snapshot.moves == 1)
                thumb.choose(*path)
        expect(page.locator("#play")).to_have_attribute("data-mode", "over")
        expect(page.locator("#reminders")).to_contain_text("Press Go to play again.")
        thumb.see_the_question()
        thumb.tap("#go")
        expect(page.locator("#play")).to_have_attribute("data-mode", "playing")
        assert (table.snapshot.wording.game.name, table.snapshot.moves) == (name, 0)
        page.close()


@pytest.mark.parametrize("name", NAMES)
def test_in_front_of_the_camera_a_game_goes_on_to_its_end_after_an_overrule(new_phone, taught, name):
    saved = close_game(box := taught(name), name)  # taken up near its end, which spares most of the looks
    keep(box, saved)
    with companion(box, paced=False) as appliance:
        hold(appliance, lambda scene: True)
        thumb, table = Thumb(page := new_phone(), appliance), appliance.table
        thumb.see_the_question()
        until(lambda: appliance.family.posing is not None)
        hold(appliance, lambda scene: scene.moves > saved.moves)
        appliance.family.posing = None
        thumb.choose("carry_on")
        until(lambda: table.snapshot.moves > saved.moves and appliance.family.posing is not None)
        expect(page.locator("#judged")).to_be_visible()
        thumb.tap("#wrong")
        expect(page.locator("#report")).to_be_visible()
        asked = until(lambda: (asked := table.snapshot.asked) and asked.why == "hand" and asked)
        thumb.choose(*next(path for path, actions in ways(asked.question) if actions))
        appliance.family.posing = None
        expect(page.locator("#play")).to_have_attribute("data-mode", "over")
        assert table.snapshot.era[1] == 1
        hold(appliance, lambda scene: True)
        thumb.choose("another_game")
        expect(page.locator("#report")).to_be_hidden()
        page.close()


def test_a_double_tap_on_each_control_acts_once(new_phone, taught):
    with companion(taught("cat"), camera=Unplugged()) as appliance:
        thumb, table = Thumb(page := new_phone(), appliance), appliance.table
        until(lambda: "camera" in table.snapshot.troubles)
        thumb.choose("game", "players")
        until(lambda: table.snapshot.setup)
        for spot in (1, 5, 6):
            thumb.tap_twice(f"[data-place=spot-{spot}]")
        go = page.locator("#go").bounding_box()
        for _ in range(2):
            thumb.tap_twice("#choices > :nth-child(6)")  # two buckets, after which the same buttons come again
        assert (table.snapshot.state.buckets, table.snapshot.moves) == ((2, 2), 3)
        ruling = page.inner_text("#ruling")
        assert "Two buckets!" in ruling
        thumb.tap_twice("#other")
        expect(page.locator("#choices [aria-current]")).to_have_accessible_name("Two steps")
        expect(page.locator("#choices [aria-current] svg text")).to_have_text(["👣", "👣"])
        assert page.inner_text("#ruling") == ruling
        thumb.tap_twice("#go")
        assert (table.snapshot.state.steps, table.snapshot.moves) == (2, 4)
        thumb.tap_twice("#back")
        thumb.tap_twice("#wrong")
        assert table.snapshot.moves == 2
        for control in ("#owl", "#helps [data-order=repeat]"):
            thumb.tap_twice(control, news=False)
        for control in ("[data-order=tell]", "[data-order=pause]", "#back", "[data-place=spot-5]"):
            thumb.tap_twice(control)
        thumb.tap_twice("[data-choice=a_fire]")
        thumb.tap_twice("#seats button")
        thumb.tap_twice("[data-order=players]")
        thumb.choose("who_joins", "player")
        expect(page.locator("#seats li")).to_have_count(3)
        assert (table.snapshot.state.fire_on(5), table.snapshot.moves) == ("large", 4)
        assert page.locator("#go").bounding_box() == go

        page.click("nav [href='#set-up']")
        expect(page.locator("#set-up .needs-camera").locator("visible=true")).to_have_count(0)
        thumb.tap_twice("#pair", news=False)
        expect(page.locator("#toast")).to_contain_text(f"127.0.0.1:{appliance.port}")
        thumb.tap_twice("#switch-off")
        expect(page.locator("#bubble")).to_contain_text("Shall I switch off?")
        thumb.tap("[data-choice=switch_off]")
        expect(page.locator("#asleep")).to_contain_text("pull the plug")
        page.close()
    forget_lost_connections(new_phone)


def test_a_slow_companion_is_not_asked_twice(new_phone, tmp_path):
    with companion(Box(tmp_path / "box"), camera=Unplugged()) as appliance:
        appliance.context.post = lambda order: None
        thumb = Thumb(page := new_phone(), appliance)
        expect(page.locator("#empty-box .no-camera")).to_be_visible()
        thumb.tap("#back")
        page.evaluate("clock += 1500")
        page.tap("#back")
        thumb.tap("#other")
        assert [order["button"] for order in thumb.orders] == ["back", "other"]
        page.close()


def test_two_phones_play_carry_on_from_the_table_and_reconnect(new_phone, taught):
    with companion(box := taught("cat"), paced=False) as appliance:
        hold(appliance, lambda scene: scene.moves >= 1)
        appliance.loop.post(commands.Begin("cat", 2))
        thumb, second, table = Thumb(page := new_phone(), appliance), new_phone(), appliance.table
        until(lambda: appliance.family.posing is not None)
        second.add_init_script("delete Navigator.prototype.wakeLock")  # as over plain HTTP
        second.goto(appliance.url.partition("pair")[0])
        expect(second.locator("#way-in")).to_contain_text("Hold Back")
        assert "Hold Go" not in second.inner_text("main")
        thumb.tap("[data-order=pause]")
        thumb.choose("pair_a_phone")
        expect(second.locator("nav")).to_be_visible()
        second.tap("h1")
        until(lambda: second.evaluate("document.querySelector('#awake')?.webkitAudioDecodedByteCount"))
        assert second.eval_on_selector("#awake", "video => [video.paused, video.muted, video.loop]") == [False] * 3

        with page.expect_response("**/api/settings"):
            page.click("nav [href='#set-up']")
        expect(page.locator("[name=volume]").first).to_have_value("80")
        page.get_by_label("Player 1").first.fill("<img src=x>")
        page.keyboard.press("Tab")
        expect(page.locator("#toast")).to_have_text("✓ Saved")
        page.check("[name=house_rules]")
        expect(page.locator("#toast")).to_contain_text("next game")
        page.click("nav [href='#play']")
        expect(page.locator("#toast")).to_be_hidden()
        expect(second.locator("#seats b").first).to_have_text("<img src=x>")

        thumb.tap_twice("[data-order=from_the_table]")
        expect(second.locator("#bubble")).to_contain_text("Whose turn is it?")
        thumb.tap("#seats li:nth-child(2) button")
        expect(second.locator("#seats .turn")).to_contain_text("Player 2")
        moves = table.snapshot.moves
        second.close()
        assert new_phone.errors == []

    expect(page.locator("#offline")).to_be_visible()
    page.evaluate("clock += 5000")
    page.tap("#back")
    expect(page.locator("#oops")).to_be_visible()
    with companion(box, appliance.port, camera=Unplugged()) as appliance:
        expect(page.locator("#offline")).to_be_hidden()
        expect(page.locator("#oops")).to_be_hidden()
        thumb.table = appliance.table
        thumb.choose("carry_on")
        until(lambda: appliance.table.snapshot.moves == moves)
        page.close()
    forget_lost_connections(new_phone)


def test_any_taught_board_is_checked(new_phone, taught):
    docs = Path(__file__).parents[2] / "docs"
    model_store.teach(box := taught("flash"), "board", docs / "grid", Silent())
    with companion(box) as appliance:
        Thumb(page := new_phone(), appliance)
        page.click("nav [href='#check']")
        expect(page.locator("#checks [data-check]")).to_have_count(2)
        page.set_input_files("[data-check=board]", docs / "pictures" / "grid.jpg")
        expect(page.locator("#checked-lines")).to_have_text(
            "red: a1, b1, d4 and g2. blue: d5, e4 and g7.", timeout=20_000
        )


def test_boards_are_checked_one_by_one_and_the_rolling_area_is_dragged(new_phone, taught):
    photo = {"name": "a.jpg", "mimeType": "image/jpeg"}
    with companion(box := taught("flash")) as appliance:
        thumb = Thumb(page := new_phone(), appliance)
        thumb.choose("game")
        expect(page.locator("[data-choice=players]")).to_have_count(3)
        page.click("nav [href='#check']")
        boards = jpeg_bytes(practice_of("flash", SEED, 3).draw())
        page.set_input_files("[data-check=flash]", {**photo, "buffer": boards})
        expect(page.locator("#checked-lines .number")).to_have_text(["1", "2", "3"])
        expect(page.locator("#checked")).to_be_visible()
        page.set_input_files("[data-check=flash]", {**photo, "buffer": b"no photo"})
        expect(page.locator("#oops")).to_be_visible()
        expect(page.locator("#check-result")).to_be_hidden()
        new_phone.errors[:] = [error for error in new_phone.errors if "status of 422" not in str(error)]

        page.click("nav [href='#set-up']")
        expect(page.locator("#oops")).to_be_hidden()
        page.click("#rolling summary")
        expect(picture := page.locator("#area-picture img")).to_be_visible()
        picture.evaluate("(picture) => picture.decode().catch(() => {})")
        picture.evaluate("(picture) => picture.scrollIntoView({ block: 'center' })")

        def drag(*points):
            frame = picture.bounding_box()
            with page.expect_response("**/api/settings"):
                for (x, y), button in zip(points, (page.mouse.down, page.mouse.up), strict=True):
                    page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
                    button()
            return pytest.approx(load_settings(box).camera.rolling_area, abs=0.02)

        assert drag((0.6, 0.8), (0.2, 0.2)) == (0.2, 0.2, 0.6, 0.8)
        assert drag((0.4, 0.5), (0.95, 0.5)) == (0.6, 0.2, 1, 0.8)
        assert drag((0.6, 0.2), (0.5, 0.1)) == (0.5, 0.1, 1, 0.8)
        page.evaluate("clock += 5000")
        with page.expect_response("**/api/settings"):
            page.click("#anywhere")
        assert load_settings(box).camera.rolling_area is None
        page.close()


def forget_lost_connections(new_phone):
    """The browser itself logs each try while the companion is off."""
    new_phone.errors[:] = [error for error in new_phone.errors if "net::ERR_" not in str(error)]
