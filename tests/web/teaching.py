"""A parent at the wizard in a real browser, who knows the practice table's lessons."""

import tomllib
from random import Random

import cv2
import numpy as np
import tomlkit
from playwright.sync_api import expect

from calibration.photos import WORKING_PIXELS
from companion.storage.lessons import Lesson
from tests.helpers import SEED

DOUBLE_TAP_MILLISECONDS = 650  # the page takes a quicker second tap on its buttons for a slip
PHONE_SIZE = 2560, 1920


class Parent:
    def __init__(self, page, lessons):
        self.page, self.lessons = page, lessons

    @property
    def at(self):
        """The subject and its step."""
        return tuple(self.page.get_attribute("#wizard", "data-at").split("/"))

    def settle(self):
        expect(self.page.locator("#teach-busy")).to_be_hidden()

    def press(self, selector):
        button = self.page.locator(selector)
        if button.evaluate("button => Boolean(button.closest('[data-once]'))"):
            self.page.wait_for_timeout(DOUBLE_TAP_MILLISECONDS)
        button.tap()
        self.settle()

    def touch(self, point, patient=True):
        """At that pixel of the photo, however it is zoomed."""
        canvas = self.page.locator("#tap-canvas")
        left, top, width, _height = map(float, canvas.get_attribute("data-box").split())
        scale = canvas.bounding_box()["width"] / width
        canvas.tap(position={"x": (point[0] - left) * scale, "y": (point[1] - top) * scale})
        if patient:
            self.settle()

    def upload(self, *photos, by="#gallery"):
        self.page.set_input_files(by, photos)
        self.page.wait_for_function("input => !input.value", arg=self.page.query_selector(by))
        self.settle()

    def problem(self):
        return self.page.inner_text("#problem-words") if self.page.is_visible("#problem") else None

    def answers(self, subject):
        return tomllib.loads((self.lessons / subject / "lesson.toml").read_text())

    def rolls(self, subject):
        """In the order in which the practice table shows them."""
        rolls = [name for name in Lesson(self.lessons / subject).names() if "/" in name]
        Random(SEED).shuffle(rolls)
        return rolls

    def teach(self, subject):
        self.press(f"[data-subject={subject}]")
        while self.page.is_visible("#wizard"):
            self.do_next()
            assert self.problem() is None
        expect(self.page.locator("#taught")).to_be_visible()

    def do_next(self):
        """One tap, with the mounted camera and no mistake; or all the rolls."""
        page, (subject, step) = self.page, self.at
        if step == "rolls":
            expect(page.locator("#namer, #problem").locator("visible=true")).to_be_visible()
        elif page.is_visible("#namer"):
            number = int(page.get_attribute("#namer", "data-roll").partition("-")[2])
            self.press(f"#namer [data-value={self.rolls(subject)[number - 1].partition('/')[0]}]")
        elif page.is_visible("#shutter"):
            self.press("#shutter")
        elif page.is_visible("#tap-example"):
            answers = self.answers(subject)
            points = answers.get("hose_corners") or [answers["truck"], *answers["spaces"]]
            self.touch(points[int(page.get_attribute("#tapping", "data-tap"))])
        elif page.is_visible(".missing"):
            self.press(f".missing [data-value='{self.answers(subject)[page.get_attribute('.missing', 'name')]}']")
        else:
            self.press("#confirm")


def hand_held(lessons, folder):
    """Flash's lesson as a phone takes it: each photo from its own place and slant, in its own light, and too large."""
    (folder / "flash").mkdir(parents=True)
    answers, chance = tomllib.loads((lessons / "flash" / "lesson.toml").read_text()), np.random.default_rng(SEED)
    frame = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    for path in sorted((lessons / "flash").glob("*.jpg")):
        reach = 800 if "tiles" in path.name else 560
        seen = (960, 540) + frame * (reach, 0.75 * reach) + chance.uniform(-0.07, 0.07, (4, 2)) * reach
        view = cv2.getPerspectiveTransform(np.float32(seen), np.float32((frame + 1) / 2 * PHONE_SIZE))
        photo = cv2.warpPerspective(cv2.imread(str(path)), view, PHONE_SIZE, borderMode=cv2.BORDER_REFLECT)
        light = np.diag(chance.uniform(0.85, 1.1, 3) * chance.uniform(0.8, 1.05))
        cv2.imwrite(str(folder / "flash" / path.name), cv2.transform(photo, light))
        if path.stem == "hose":
            corners = cv2.perspectiveTransform(np.float32([answers["hose_corners"]]), view)[0]
            answers["hose_corners"] = (corners * (WORKING_PIXELS - 16) / PHONE_SIZE[0]).tolist()
    (folder / "flash" / "lesson.toml").write_text(tomlkit.dumps(answers))
    return folder
