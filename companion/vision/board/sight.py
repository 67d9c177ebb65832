"""How any board is taught and read, with its places and kinds named by the lesson."""

from dataclasses import dataclass

from calibration.images import Image
from companion.storage.lessons import Lesson
from companion.vision.board.learning import NotSeen, Survey, TaughtBoard
from companion.vision.board.reader import LIKELY, NOTHING, Occupancy, PlaceReader
from companion.vision.board.reading import Position
from companion.vision.core.quality import is_dark, too_dark_words
from companion.vision.spec.marks import Mark
from companion.vision.spec.sight import Progress, Sight
from companion.words import _, listed

MOST_MISREAD_SHARE = 0.25  # of a photo's pieces. With more, its answers are those of another photo.
MOST_NAMED = 8
LABEL_LETTERS = 2


@dataclass(frozen=True)
class NamedBoard:
    taught: TaughtBoard
    places: list[str]


def learn(lesson: Lesson, progress: Progress) -> NamedBoard:
    from companion.vision.board.answers import declared_in  # pydantic is slow to import, and reading never needs it

    names, declared = declared_in(lesson)
    progress.step(_("Looking at the boards"))
    try:
        survey = Survey(lesson, declared)
    except NotSeen as missing:
        cut_off = _("something is cut off by the edge of the photo.")
        raise lesson.retake(missing.photo, cut_off if missing.cut_off else _("I can't see any board.")) from None
    progress.step(_("Learning the pieces"))
    taught = survey.learn()
    reader = PlaceReader(taught)
    for photo, on in declared.photos.items():
        seen = reader.occupancy(survey.boards[photo], survey.views[photo])
        wrong = [name for n, name in enumerate(names) if seen.on[n] not in (None, on.get(n, NOTHING))]
        wrong += [names[n] for n in on if n not in survey.cutouts[photo] and names[n] not in wrong]
        why = _("What I see on {places} is not what the lesson says.").format(places=listed(wrong[:MOST_NAMED]))
        if len(wrong) > max(1, MOST_MISREAD_SHARE * len(on)):
            lesson.object_to(photo, why)
        if wrong:
            progress.warn(f"{lesson.path_of(photo).name}: {why}")
    return NamedBoard(taught, names)


class PositionReader:
    def __init__(self, board: NamedBoard) -> None:
        self._places, self._reader = board.places, PlaceReader(board.taught)
        self._kinds, self._labels = (NOTHING, *board.taught.kinds), _labels(board.taught.kinds)

    def read(self, photo: Image) -> Position:
        return self._position(self._reader.read(photo), photo)

    def follow(self, frame: Image) -> Position:
        return self._position(self._reader.follow(frame), frame)

    def unsure(self, reason: str) -> Position:
        return Position(reason=reason)

    def _position(self, seen: Occupancy | None, photo: Image) -> Position:
        if seen is None:
            return self.unsure(too_dark_words() if is_dark(photo) else _("I can't see any board."))
        taken = [
            (place, kind, at)
            for place, kind, at in zip(self._places, seen.on, seen.places, strict=True)
            if kind != NOTHING
        ]
        marks = [
            Mark((at,), "right" if kind else "unsure", self._labels[kind] if kind else "?", seen.radius)
            for _place, kind, at in taken
        ]
        likely = {
            place: kind
            for place, sure, chances in zip(self._places, seen.on, seen.chances, strict=True)
            for kind, chance in zip(self._kinds, chances, strict=False)
            if sure is None and chance >= LIKELY
        }
        on = {place: kind for place, kind, _at in taken}
        return Position(on, likely, "", seen.outline, [Mark(seen.outline), *marks], [seen.board])


def _labels(kinds: tuple[str, ...]) -> dict[str, str]:
    """Initials, where they tell the kinds apart and can be drawn; otherwise each kind's number in the lesson."""
    initials = ["".join(word[:1] for word in kind.replace("-", " ").split())[-LABEL_LETTERS:] for kind in kinds]
    plain = len(set(initials)) == len(kinds) and "".join(initials).isascii()
    return dict(zip(kinds, initials if plain else map(str, range(1, len(kinds) + 1)), strict=True))


BOARD: Sight[NamedBoard, Position] = Sight(learn, PositionReader)
