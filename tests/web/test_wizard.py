"""The Teach screen in real Chromium at phone size, against the whole companion on the practice table."""

import shutil
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from companion.games.flash.practice.players import FlashPractice
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching import draft, model_store
from companion.teaching.examples import Example
from companion.vision.spec.sight import Sight
from companion.vision.spec.steps import Found, PhotoStep
from companion.web.wizard import lessons_on_offer
from companion.words import LANGUAGES, speak_in
from tests.helpers import SEED
from tests.teaching.lessons import answers_of, blurred, drafted, drawn_lessons
from tests.web.browsing import Unplugged, companion
from tests.web.teaching import Parent, hand_held

pytestmark = pytest.mark.slow
MOST_TAPS = 55
COUNT_TAPS = """
    window.taps = window.dropDowns = 0;
    addEventListener("pointerdown", () => (window.taps += 1), true);
    new MutationObserver(() => (window.dropDowns += document.querySelectorAll("#teach select").length))
        .observe(document, { childList: true, subtree: true });
"""
# For each step that takes a photo: the right one, a wrong one, and what is said of that.
PHOTOS = {
    "boards": ("flash/boards", "flash/hose", "The box has four"),
    "tiles": ("flash/tiles-1", "ambulance/streets", "don't look like hose tiles"),
    "starts": ("flash/starts", "flash/tiles-1", "only the five starting tiles"),
    "hose": ("flash/hose", "flash/boards", "one board by itself"),
    "streets": ("ambulance/streets", "flash/tiles-1", "I count 30 things"),
    "emergencies": ("ambulance/emergencies", "flash/starts", "I count 6 things"),
    "lights": ("ambulance/lights", "flash/boards", "two warning light cards"),
    "house": ("cat/house", "cat/table", "I can't see the house"),
    "pieces": ("cat/pieces", "cat/house", "too few fires"),
    "rolls": ("ambulance-die/car/1", "ambulance/streets", "other things too"),
}
BROKEN_WORDS = """() => {
    const broken = document.documentElement.scrollWidth > 320 ? ["the page is too wide"] : [];
    const texts = document.createTreeWalker(document.getElementById("teach"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const around = texts.currentNode.parentElement.closest("button, .button, .card, dialog, section");
        for (const word of texts.currentNode.data.matchAll(/\\p{L}{2,}/gu)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            const [first, second] = range.getClientRects();
            if (second || first?.right > around.getBoundingClientRect().right) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.fixture
def lessons(tmp_path_factory):
    return drawn_lessons(tmp_path_factory.getbasetemp())


def at_the_wizard(new_phone, appliance, lessons, **options):
    page = new_phone(reduced_motion="reduce", **options)  # the nodding owl costs a core
    page.route("**/api/live.jpg", lambda route: route.fulfill(status=204))  # and so does the live view
    page.add_init_script(COUNT_TAPS)
    page.goto(appliance.url)
    page.tap("nav [href='#teach']")
    return Parent(page, lessons)


def forgive_lost_connections(new_phone):
    """The browser itself logs each try while the companion is away."""
    new_phone.errors[:] = [error for error in new_phone.errors if "net::ERR_" not in str(error)]


def assert_answers(stored, truth):
    assert stored.keys() == truth.keys()
    for key, value in truth.items():
        is_tapped = key in ("hose_corners", "truck", "spaces", "spots")
        assert np.abs(np.subtract(stored[key], value)).max() < 12 if is_tapped else stored[key] == value, key


@pytest.mark.long
def test_all_five_lessons_take_few_taps_and_no_drop_down(new_phone, lessons, tmp_path):
    with companion(box := Box(tmp_path / "box")) as appliance:
        parent = at_the_wizard(new_phone, appliance, lessons)
        for subject in lessons_on_offer():
            parent.teach(subject)
            expect(parent.page.locator("#warnings li")).to_have_count(0)
        taps, drop_downs = parent.page.evaluate("[taps, dropDowns]")
        parent.page.close()
    print(f"{taps} taps")  # the figure in the docs
    assert len(lessons_on_offer()) == 5 < taps <= MOST_TAPS
    assert drop_downs == 0
    for subject in lessons_on_offer():
        lesson = Lesson(box.lesson_folder(subject))
        if subject.endswith("-die"):
            rolls = enumerate(parent.rolls(subject), 1)
            assert set(lesson.names()) == {f"{name.partition('/')[0]}/rolls-{number}" for number, name in rolls}
        else:
            assert_answers(answers_of(lesson.folder), answers_of(lessons / subject))
    assert not any((box.folder / "drafts").iterdir())


class Trying:
    """With no camera. At each step: a wrong and a blurred photo, then a restart and a reload."""

    def __init__(self, new_phone, box, lessons, scratch):
        self.box, self.lessons, self.scratch, self.running = box, lessons, scratch, ExitStack()
        self.port, self.tried = 0, []
        self.parent = at_the_wizard(new_phone, self.start(), lessons)
        self.page = self.parent.page

    def start(self):
        appliance = self.running.enter_context(companion(self.box, self.port, camera=Unplugged()))
        self.port = appliance.port
        return appliance

    def shown(self):
        """All the words, markers and pictures that the wizard shows."""
        return self.page.locator("#wizard").evaluate(
            """wizard => [wizard.innerText, ...[...wizard.querySelectorAll(".marker, img:not(.live), [aria-pressed]")]
                .filter((part) => part.checkVisibility()).map((part) => part.outerHTML)]"""
        )

    def try_step(self, photos):
        step = self.parent.at[1]
        if step in PHOTOS:
            right, wrong, said = PHOTOS[step]
            self.parent.upload(self.lessons / f"{wrong}.jpg")
            assert said in self.parent.problem()
            self.parent.upload(blurred(self.lessons / f"{right}.jpg", self.scratch), by="#upload")
            assert "blurred" in self.parent.problem()
            assert self.parent.at[1] == step
        if step in ("tiles", "rolls"):
            self.parent.upload(photos.pop(0))
        if step in ("corners", "spaces", "counts", "faces"):  # so that there is an answer to lose
            self.parent.do_next()
        before = self.shown()
        self.running.close()
        self.start()
        self.page.reload()
        expect(self.page.locator("#wizard")).to_be_visible()
        assert self.shown() == before
        self.tried.append(step)

    def walk(self, subject):
        """Up to the last tap of the last step."""
        lesson, last = Lesson(self.parent.lessons / subject), draft.sight_of(subject).steps()[-1].name
        self.parent.press(f"[data-subject={subject}]")
        while True:
            step = self.parent.at[1]
            names = self.parent.rolls(subject) if step == "rolls" else lesson.names(step)
            photos = [lesson.path_of(name) for name in names]
            self.try_step(photos)
            if step == last:
                return
            if photos:
                self.parent.upload(*photos)
            while self.parent.at[1] == step:
                assert self.parent.problem() is None
                self.parent.do_next()


@pytest.fixture
def trying(new_phone, lessons, tmp_path):
    trying = Trying(new_phone, Box(tmp_path / "box"), lessons, tmp_path)
    with trying.running:
        yield trying
        trying.page.close()
    forgive_lost_connections(new_phone)


def test_hand_held_photos_teach_flash_and_no_step_loses_anything(trying, lessons, tmp_path):
    trying.parent.lessons = hand_held(lessons, tmp_path / "phone")
    trying.walk("flash")
    trying.parent.press("#confirm")
    expect(trying.page.locator("#taught")).to_be_visible()
    assert trying.tried == ["boards", "tiles", "starts", "hose", "corners", "counts"]
    boards = model_store.reader_of(trying.box, "flash").read(FlashPractice(SEED, 3).draw()).boards
    assert [board.verdict for board in boards] == ["short"] * 3


@pytest.mark.long
def test_no_step_of_the_ambulance_loses_anything_and_its_lights_can_be_skipped(trying):
    trying.walk("ambulance")
    trying.parent.press("#skip")
    expect(trying.page.locator("#taught")).to_be_visible()
    assert trying.tried == ["streets", "ends", "emergencies", "lights"]
    assert Lesson(trying.box.lesson_folder("ambulance")).names() == ["emergencies", "streets"]


@pytest.mark.parametrize(
    ("subject", "steps"),
    [
        ("cat", ["house", "spaces", "pieces", "spots", "floors"]),
        ("ambulance-die", ["rolls", "faces"]),
        pytest.param("cat-die", ["rolls", "faces"], marks=pytest.mark.long),
    ],
)
def test_no_step_of_the_others_loses_anything(trying, subject, steps):
    trying.walk(subject)
    assert trying.tried == steps


def test_two_phones_share_a_draft_whose_taps_are_checked_mended_and_never_lost(new_phone, lessons, tmp_path):
    box, answers = Box(tmp_path / "box"), answers_of(lessons / "cat")
    drafted(box, lessons, "cat", until="spaces")
    with companion(box, camera=Unplugged()) as appliance:
        one, other = (at_the_wizard(new_phone, appliance, lessons) for _ in range(2))
        for parent in (one, other):
            parent.press("[data-subject=cat]")
        zoomed = one.page.get_attribute("#tap-canvas", "data-box").split()
        assert float(zoomed[2]) < 1920 / 2
        one.press("#zoom")
        one.touch((200, 200))
        assert one.problem() == "That is the table, not the house."
        one.press("#zoom")

        one.page.context.set_offline(True)
        one.touch(answers["truck"], patient=False)
        expect(one.page.locator("#teach-busy")).to_contain_text("Looking for the companion")
        one.page.context.set_offline(False)
        expect(other.page.locator("#instruction")).to_have_text("Tap space 1.")

        other.touch(answers["spots"][0])
        other.press("#untap")
        for space in [answers["spaces"][0], answers["spaces"][2], answers["spaces"][1], *answers["spaces"][3:]]:
            other.touch(space)
        other.press("#tap-markers [aria-label='Tap space 2.']")
        other.touch(answers["spaces"][1])  # where marker 3 is
        stored = draft.Draft.load(box, "cat")
        assert np.abs(np.subtract(stored.points(stored.steps[1])[1:], answers["spaces"])).max() < 5

        other.press("#cancel")
        other.press("#later")
        expect(other.page.locator("[data-subject=cat]")).to_contain_text("Begun")
        one.press("#cancel")
        assert draft.Draft.load(box, "cat")
        one.press("#throw-away")
        expect(one.page.locator("#lessons")).to_be_visible()
        assert draft.Draft.load(box, "cat") is None
        for parent in (one, other):
            parent.page.close()
    forgive_lost_connections(new_phone)


@pytest.mark.long
def test_a_lesson_is_mended_and_the_one_before_is_brought_back(new_phone, lessons, taught):
    box, floors = taught("cat"), answers_of(lessons / "cat")["spot_floors"]
    example = Example(1, "fire", np.zeros((20, 20, 3), np.uint8), "000001", 1)
    model_store.examples_of(box, "cat").keep([example, replace(example, number=2)])
    with companion(box, camera=Unplugged()) as appliance:
        parent = at_the_wizard(new_phone, appliance, lessons)
        for button in ("[data-subject=cat]", "#add-to", "#overview [data-step=floors]", "[name='spot_floors.0']"):
            parent.press(button)
        parent.press("#options [data-value='3']")
        parent.press("#confirm")
        expect(parent.page.locator("#taught")).to_be_visible()
        assert model_store.model_of(box, "cat").spot_floors == (3, *floors[1:])

        parent.press("[data-subject=cat]")
        expect(parent.page.locator("#examples")).to_contain_text("2 pictures from your answers")
        parent.press("#forget")
        expect(parent.page.locator("#examples")).to_be_hidden()
        assert model_store.examples_of(box, "cat").load() == []
        parent.press("#bring-back")
        assert model_store.model_of(box, "cat").spot_floors == tuple(floors)
        parent.page.close()


def test_what_is_missed_is_tapped_even_if_only_learning_misses_it(new_phone, lessons, tmp_path, monkeypatch):
    def wanting(taps):
        def check(lesson, *others):
            if len(lesson.hints("boards")) < taps:
                raise lesson.needs_tap("boards", "one board is missing.")
            return Found("I see them.")

        return check

    sight = Sight(wanting(2), None, lambda: [PhotoStep("boards", "Boards", "Lay the boards.", wanting(1))])
    for module in (draft, model_store):
        monkeypatch.setattr(module, "sight_of", lambda subject: sight)
    with companion(box := Box(tmp_path / "box")) as appliance:
        parent = at_the_wizard(new_phone, appliance, lessons)
        parent.press("[data-subject=flash]")
        parent.press("#shutter")
        for tap in ((480, 540), (1440, 540)):
            assert parent.problem() == "One board is missing."
            parent.touch(tap)
        expect(parent.page.locator("#taught")).to_be_visible()
        parent.page.close()
    taps = answers_of(box.lesson_folder("flash"))["taps"]["boards"]
    assert np.array(taps) == pytest.approx(np.array([[480, 540], [1440, 540]]), abs=8)


@pytest.mark.long
@pytest.mark.parametrize("language", LANGUAGES)
def test_no_word_breaks_at_320_pixels(new_phone, lessons, taught, language):
    box = taught("flash", "ambulance", "cat")
    shutil.copytree(box.lesson_folder("cat"), box.folder / "lessons" / "cat" / "0")
    speak_in(language)
    with companion(box) as appliance:
        parent = at_the_wizard(new_phone, appliance, lessons, viewport={"width": 320, "height": 568})
        page = parent.page

        def check(button):
            parent.press(button)
            assert page.evaluate(BROKEN_WORDS) == [], button

        assert page.get_attribute("html", "lang") == language
        for subject in lessons_on_offer():
            check(f"[data-subject={subject}]")
            check("#add-to")
            for step in draft.sight_of(subject).steps():
                check(f"#steps [data-step={step.name}]")
                for opener in page.locator("#picking .marker:visible, .face > button:visible").all()[:1]:
                    opener.tap()
                    assert page.evaluate(BROKEN_WORDS) == []
                    page.keyboard.press("Escape")
                if step.name in PHOTOS:
                    parent.upload(lessons / f"{PHOTOS[step.name][1]}.jpg")
                    assert page.evaluate(BROKEN_WORDS) == []
                    if page.is_visible("#dismiss"):
                        check("#dismiss")
            check("#cancel")
            check("#later")
        page.close()
