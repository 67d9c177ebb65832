"""The warning light cards. Teaching them is optional; then no choice at a car needs a button."""

from calibration.errors import Retake
from calibration.images import Array
from companion.games.ambulance.reading import DAMAGED, WORKING
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid, outline_of
from companion.vision.core.quality import check_sharp
from companion.vision.core.templates import FINE, Template
from companion.vision.pieces.pack import Pack, learn_pack, same_prints
from companion.vision.spec.marks import Mark
from companion.vision.spec.sight import FolderWarning, Progress
from companion.vision.spec.steps import Found, Given, PhotoStep
from companion.words import _

PHOTO = "lights"
PATTERNS = 16
LONGEST_WIDTHS = 2
FINEST_SIDES = 0.04  # a crack in a lamp


def learn_lights(lesson: Lesson, progress: Progress) -> Pack | None:
    """A poor photo of them spoils no lesson."""
    try:
        return learn_pack([side for side, _corners in _cut(lesson)], FINE, PATTERNS) if lesson.has(PHOTO) else None
    except Retake as retake:
        until = _("Until then, I ask about the warning lights.")
        progress.warn(FolderWarning(f"{retake} {until}", f"{_('Take the photo of the warning lights again.')} {until}"))
        return None


def lights_step() -> PhotoStep:
    words = _("Lay out two warning light cards, with a gap: a working one on the left, a damaged one on the right.")
    return PhotoStep(PHOTO, _("Warning lights"), words, _look, optional=True)


def _look(lesson: Lesson, name: str, given: Given) -> Found:
    sides = _cut(lesson)
    marks = [Mark(outline_of(corners), "right" if side.label == WORKING else "plain") for side, corners in sides]
    for side, _corners in sides:
        check_sharp(lesson, name, side.picture, FINEST_SIDES * min(side.picture.shape[:2]))
    if any(same_prints({side.label: side.picture for side, _corners in sides})):
        return Found(_("These two look the same. Turn the right one to its damaged side."), marks, odd=True)
    if any(max(side.extent) > LONGEST_WIDTHS for side, _corners in sides):
        return Found(_("I need two warning light cards in it, with a gap between them."), marks, odd=True)
    return Found(_("I see two warning lights, and take the left one for the working one."), marks)


def _cut(lesson: Lesson) -> list[tuple[Template, Array]]:
    """Each side with its corners, which the lesson keeps under its label."""
    from companion.games.ambulance.lesson.layout import card_pictures, levelled  # only teaching needs these
    from companion.vision.detect.rectangles import spread_of

    def find() -> dict[str, Array]:
        things = sorted(spread_of(lesson, PHOTO, 2, coloured=True).rectangles, key=lambda thing: thing.centre[0])
        if len(things) != 2:
            raise lesson.retake(PHOTO, _("I need two warning light cards in it, with a gap between them."))
        return {WORKING: things[0].corners, DAMAGED: things[1].corners}

    found, photo = lesson.found(PHOTO, find), Pyramid(lesson.photo(PHOTO))
    corners = list(found.values())
    to_table, size = levelled(photo, corners)
    return list(zip(map(Template, found, card_pictures(photo, to_table, corners, size)), corners, strict=True))
