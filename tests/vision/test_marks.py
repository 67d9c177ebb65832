import numpy as np

from companion.vision.spec.marks import COLOURS, Mark, close_up

PHOTO = np.zeros((1000, 2000, 3), np.uint8)
PHOTO[:, 1000:] = 200
LEFT, RIGHT = Mark(((100, 100), (300, 200)), "right"), Mark(((1900, 900),), "fault", radius=20)


def has(picture, colour):
    return (picture == colour).all(axis=2).any()


def test_a_close_up_shows_the_fault_or_else_all_that_is_marked():
    fault, fine = close_up(PHOTO, [LEFT, RIGHT]), close_up(PHOTO, [LEFT])
    assert (has(fault, COLOURS["fault"]), has(fault, COLOURS["right"]), np.median(fault)) == (True, False, 200)
    assert (has(fine, COLOURS["right"]), np.median(fine)) == (True, 0)


def test_with_no_marks_or_marks_off_the_photo_it_stays_inside_the_photo():
    assert close_up(PHOTO, []).mean() == 100
    assert close_up(PHOTO, [Mark(((-500, -500), (5000, 5000)))]).shape == (500, 1000, 3)
