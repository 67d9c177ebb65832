"""What was found in a lesson's photos is stored with it."""

import json

import cv2
import numpy as np
import pytest

from calibration.errors import Retake
from calibration.lens import Lens
from companion.storage.box import Box, keep_findings
from companion.storage.findings import FINDINGS
from companion.storage.lessons import Lesson
from companion.vision.core.quality import lesson_photo

CORNERS = np.array([[10.25, 20], [300, 25], [290, 200.5]])


def corners():
    return {"card": CORNERS, "none": np.zeros((0, 2))}


def never():
    raise AssertionError("it was looked for again")


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "new").mkdir()
    cv2.imwrite(str(tmp_path / "new/Cards.png"), np.zeros((240, 320, 3), np.uint8))
    lesson = Lesson(tmp_path / "new")
    lesson.found("cards", corners)
    kept = Box(tmp_path / "box").keep_lesson("pieces", lesson)
    assert not (tmp_path / "new" / FINDINGS).exists()
    return kept


def test_findings_are_kept_with_the_lesson(stored):
    found = Lesson(stored).found("cards", never)
    assert list(found) == ["card", "none"]
    assert found["card"].tolist() == CORNERS.tolist() and found["none"].shape == (0, 2)
    assert Lesson(stored).found("cards", dict, "figures") == {}


def test_findings_follow_a_lens_that_is_measured_later(stored):
    lens = Lens(320, 240, 300, 300, 160, 120, (-0.2, 0, 0, 0, 0))
    assert Lesson(stored, lens).found("cards", never)["card"] == pytest.approx(lens.straighten_points(CORNERS))


def test_another_photo_or_a_new_tap_is_looked_at_afresh(stored):
    (stored / "lesson.toml").write_text('[taps]\n"cards.png" = [[5, 6]]')
    assert Lesson(stored).found("cards", dict) == {}
    (stored / "lesson.toml").unlink()
    cv2.imwrite(str(stored / "Cards.png"), np.ones((240, 320, 3), np.uint8))
    assert Lesson(stored).found("cards", dict) == {}


@pytest.mark.parametrize("spoil", ['{"format": 2}', "[]", "{", ("10.25", "NaN"), ("10.25", "1, 2"), ("10.25", '"x"')])
def test_a_damaged_or_newer_file_is_passed_over_and_left(stored, spoil):
    path = stored / FINDINGS
    path.write_text(text := spoil if isinstance(spoil, str) else path.read_text().replace(*spoil))
    lesson = Lesson(stored, accepted=True)
    assert lesson.found("cards", dict) == {}
    keep_findings(lesson)
    assert path.read_text() == text


def test_a_lesson_without_findings_gets_them(stored):
    (stored / FINDINGS).unlink()
    lesson = Lesson(stored, accepted=True)
    lesson.found("cards", corners)
    keep_findings(lesson)
    assert json.loads((stored / FINDINGS).read_text())["photos"]["cards"]["found"]["things"]["card"][0] == [10.25, 20]


def test_quality_is_judged_only_at_teaching(stored):
    with pytest.raises(Retake, match="too dark"):
        lesson_photo(Lesson(stored), "cards")
    assert lesson_photo(Lesson(stored, accepted=True), "cards").shape == (240, 320, 3)
