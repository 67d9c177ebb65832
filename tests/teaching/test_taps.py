"""Taps on what was not found unaided."""

import numpy as np
import pytest

from calibration.box import Box
from calibration.errors import BadInput, Retake
from calibration.lessons import ANSWERS
from calibration.photos import Photo
from companion.teaching.draft import MOST_HINTS, Draft

PHOTO = Photo(np.zeros((60, 80, 3), np.uint8))


@pytest.fixture
def draft(tmp_path):
    draft = Draft(Box(tmp_path / "box"), "cat-die")
    for name in ("fire/1", "fire/2"):
        draft.keep_photo(name, PHOTO)
    return draft


def test_taps_are_kept_until_their_photo_is_taken_again_and_are_no_answers(draft):
    for name, tap in (("fire/1", (1, 2)), ("fire/2", (3, 4)), ("fire/1", (5, 6))):
        draft.add_hint(name, tap)
    assert draft.lesson().hints("fire/1").tolist() == [[1, 2], [5, 6]]
    assert not draft.lesson().has_answers()
    draft.keep_photo("fire/1", PHOTO)
    assert [draft.lesson().hints(name).tolist() for name in ("fire/1", "fire/2")] == [[], [[3, 4]]]
    draft.drop_photo("fire/2")
    assert not (draft.folder / ANSWERS).exists()


def test_a_tap_must_be_on_a_photo_and_tapping_has_an_end(draft):
    with pytest.raises(BadInput, match="outside"):
        draft.add_hint("fire/1", (200, 2))
    with pytest.raises(BadInput, match="no photo"):
        draft.add_hint("fire/3", (1, 2))
    for _ in range(MOST_HINTS):
        draft.add_hint("fire/1", (1, 2))
    with pytest.raises(Retake, match="does not help"):
        draft.add_hint("fire/1", (1, 2))


def test_the_error_gives_lines_that_work_in_lesson_toml(draft):
    said = str(draft.lesson().needs_tap("fire/2", "I can't find the die."))
    assert said.startswith("Take fire/2.jpg again: I can't find the die.")
    (draft.folder / ANSWERS).write_text(said[said.index("[taps]") :].replace("x, y", "7, 8"))
    assert draft.lesson().hints("fire/2").tolist() == [[7, 8]]
