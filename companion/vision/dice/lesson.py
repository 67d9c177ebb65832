"""Learns a die from a few rolls of each face."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.errors import BadInput
from calibration.images import Array, Image, fit_within
from calibration.lessons import Lesson
from companion.vision.aligning import degrees_of, pose_at, side_of, slant_of, turned, within
from companion.vision.dice import outlines
from companion.vision.dice.faces import FACE_PIXELS, Die, Face, cut, face_to_pixels, inverse, pose_of, surroundings
from companion.vision.dice.fitting import Place, Template
from companion.vision.dice.reader import DieReader
from companion.vision.dice.sightings import CLEAN_MISFIT, MOST_MISFIT
from companion.vision.dice.spotting import learn_rings
from companion.vision.sight import Progress
from companion.words import _

TABLE = "table"
LEAST_FACE_PIXELS = 18  # below this, small marks on a face are gone
# Of a picture's contrast: a turn that changes less than this cannot be told from no turn.
SAME_LOOK = 0.3
SAME_TURN_DEGREES = 6  # a fit that turns farther has found another symmetry than the one tried
# In tones: noise and shadows spoil a corner by less. A die whose round corners vary in its lesson is allowed more.
LEAST_CORNER_SLACK = 0.085
# A die that leans by 27° is squeezed by the first factor, and at 35° by the second. Between them, perspective is
# allowed so many times what it did to the lesson's rolls.
SQUEEZES, SQUEEZE_SPREAD = (1.12, 1.22), 2.5


@dataclass(frozen=True)
class Rolled:
    """The die in one photo of the lesson."""

    photo: str
    square: Array  # the part of the photo around it
    pose: Array  # in that square
    zoom: float  # pixels of the photo for one of the square


@dataclass(frozen=True)
class _Outlined:
    """One way to outline the top face in all photos."""

    rolls: dict[str, Rolled]
    slant: Array
    agreeing: dict[str, list[Rolled]]  # by face
    misfits: list[float]  # between the rolls of each face, on average


def learn_die(lesson: Lesson, progress: Progress, wanted: Mapping[str, str] | None) -> Die:
    photos = _photos_by_face(lesson, wanted)
    progress.step(_("Looking for the die"))
    patches, table, photo_shape = _find_rolls(lesson, [name for names in photos.values() for name in names])
    progress.step(_("Learning the faces"))
    best = _outlined(lesson, photos, patches)
    if max(best.misfits) > CLEAN_MISFIT:  # what stood out may have been the die's shadow
        patches = {name: patch.in_tables_colour() for name, patch in patches.items()}
        best = min(best, _outlined(lesson, photos, patches), key=lambda way: sum(way.misfits))
    rolls, slant, agreeing = best.rolls, best.slant, best.agreeing
    kept = [roll for of_face in agreeing.values() for roll in of_face]
    faces = tuple(_face(face, of_face) for face, of_face in agreeing.items())
    corners = [
        Template(face.picture, face.symmetry == 0).corners(Place(roll.square, roll.pose), roll.pose)[1]
        for face in faces
        for roll in agreeing[face.name]
    ]
    squeeze = np.percentile([slant_of(np.linalg.solve(slant, roll.pose)) for roll in kept], 80)
    die = Die(
        faces=faces,
        rings=learn_rings([[(roll.square, roll.pose) for roll in of_face] for of_face in agreeing.values()]),
        size=float(np.median([side_of(roll.pose) * roll.zoom for roll in kept])),
        slant=slant,
        corner_slack=max(LEAST_CORNER_SLACK, 3 * float(np.percentile(corners, 80))),
        most_squeeze=float(np.clip(squeeze**SQUEEZE_SPREAD, *SQUEEZES)),
        photo_shape=photo_shape,
        table=fit_within(table, 384),
    )
    if die.size < LEAST_FACE_PIXELS:
        raise lesson.retake(kept[0].photo, _("The die is too small. Bring the camera nearer."))
    for name in _rehearse(die, lesson, photos, rolls):
        progress.warn(_("I can't make out the die in {photo}, so I left that photo out.").format(photo=name))
    return die


def _photos_by_face(lesson: Lesson, wanted: Mapping[str, str] | None) -> dict[str, list[str]]:
    from calibration.toml_files import one_of

    photos: dict[str, list[str]] = {face: [] for face in wanted or ()}
    for name in lesson.names():
        folder, inside, _photo = name.partition("/")
        if inside:
            try:
                photos.setdefault(one_of(folder, wanted) if wanted else folder, []).append(name)
            except ValueError as error:
                raise BadInput(f"{lesson.folder}: the face {error}") from None
    if missing := [face for face, names in photos.items() if not names]:
        raise BadInput(f"{lesson.folder} has no photos of {', '.join(missing)}. Add a folder of rolls for each face.")
    if len(photos) < 2:
        raise BadInput(f"{lesson.folder} needs a folder for each face of the die, with about three rolls in each.")
    return photos


def _find_rolls(lesson: Lesson, names: list[str]) -> tuple[dict[str, outlines.Patch], Image, tuple[int, int]]:
    smalls = {name: fit_within(lesson.photo(name), outlines.SMALL_PIXELS) for name in names}
    shapes = [small.shape for small in smalls.values()]
    shape = max(shapes, key=shapes.count)
    alike = [small for small in smalls.values() if small.shape == shape]
    if lesson.has(TABLE) and (empty := fit_within(lesson.photo(TABLE), outlines.SMALL_PIXELS)).shape == shape:
        alike += [empty] * (len(alike) // 2)  # it settles the place where the die came to lie in half of the rolls
    table = outlines.bare_table(alike)
    blobs = {}
    for name, small in smalls.items():
        blob = outlines.new_thing(small, table if small.shape == shape and len(alike) > 2 else None)
        if blob is None:
            raise lesson.retake(name, _("I see no die."))
        blobs[name] = blob
    width = float(np.median([blob.width for blob in blobs.values()]))
    patches = {name: outlines.Patch(lesson.photo(name), blob, width) for name, blob in blobs.items()}
    rows, columns = lesson.photo(names[shapes.index(shape)]).shape[:2]
    return patches, table, (rows, columns)


def _outlined(lesson: Lesson, photos: Mapping[str, list[str]], patches: Mapping[str, outlines.Patch]) -> _Outlined:
    rolls = {}
    for name, pose in zip(patches, outlines.top_faces(list(patches.values())), strict=True):
        square, to_photo = surroundings(lesson.photo(name), pose, 3)
        rolls[name] = Rolled(name, square, within(inverse(to_photo), pose), side_of(to_photo))
    slant = outlines.usual_shape([roll.pose for roll in rolls.values()])
    slant /= np.sqrt(np.linalg.det(slant))
    teams = {face: _lined_up([rolls[name] for name in names], slant) for face, names in photos.items()}
    misfits = [misfit for _team, misfit in teams.values()]
    return _Outlined(rolls, slant, {face: team for face, (team, _misfit) in teams.items()}, misfits)


def _lined_up(rolls: Sequence[Rolled], slant: Array) -> tuple[list[Rolled], float]:
    """The largest set of rolls that show one picture, each posed so that it is the same way up; and the misfit."""
    teams = []
    for captain in rolls[:4]:
        template = Template(cut(captain.square, captain.pose))
        fits = [(0.0, roll) if roll is captain else _matched(template, roll, slant) for roll in rolls]
        team = [roll for misfit, roll in fits if misfit < MOST_MISFIT]
        teams.append((-len(team), sum(min(misfit, 1) for misfit, _roll in fits), team))
    _size, misfits, team = min(teams, key=lambda entry: entry[:2])
    # Each outline is a little off, in its own way. Their middle is the face.
    outlined = {roll.photo: roll.pose for roll in rolls}
    offsets = [within(inverse(roll.pose), outlined[roll.photo]) for roll in team]
    middle = pose_of(outlines.usual_shape(offsets), np.median([offset[:, 2] for offset in offsets], axis=0))
    return [replace(roll, pose=within(roll.pose, middle)) for roll in team], misfits / max(1, len(rolls) - 1)


def _matched(template: Template, roll: Rolled, slant: Array) -> tuple[float, Rolled]:
    place = Place(roll.square, roll.pose)

    def best_of(turns: range) -> tuple[float, Rolled]:
        fits = [template.fit(place, turned(roll.pose, turn), slant) for turn in turns]
        best = min(fits, key=lambda fit: fit.misfit)
        return best.misfit, replace(roll, pose=best.pose)

    # The outline leaves four ways up, unless the die's corners are too round to tell.
    square = best_of(range(0, 360, 90))
    return square if square[0] < MOST_MISFIT / 2 else min(square, best_of(range(15, 360, 15)), key=lambda fit: fit[0])


def _face(name: str, rolls: Sequence[Rolled]) -> Face:
    picture = _mean_picture(rolls)
    template, upright = Template(picture, is_round=True), face_to_pixels(FACE_PIXELS)
    place = Place(picture, upright)

    def same_after(degrees: int, slack: float = SAME_TURN_DEGREES) -> bool:
        fit = template.fit(place, turned(upright, degrees), np.eye(2))
        return fit.misfit < SAME_LOOK and abs(math.remainder(degrees_of(fit.pose) - degrees, 360)) < slack

    if not all(same_after(degrees, 3 * SAME_TURN_DEGREES) for degrees in (45, 90, 160)):
        return Face(name, picture, next((turn for turn in (60, 72, 90, 120, 180) if same_after(turn)), 360))
    # A round picture is turned about the face's middle when it is read, so that must be its own.
    x, y = within(inverse(upright), template.fit(place, turned(upright, 180), np.eye(2)).pose)[:, 2] / 2
    return Face(name, _mean_picture([replace(roll, pose=within(roll.pose, pose_at((x, y), 1))) for roll in rolls]), 0)


def _mean_picture(rolls: Sequence[Rolled]) -> Array:
    return np.asarray(np.mean([cut(roll.square, roll.pose) for roll in rolls], axis=0), np.float32)


def _rehearse(die: Die, lesson: Lesson, photos: Mapping[str, list[str]], rolls: Mapping[str, Rolled]) -> list[str]:
    """A lesson whose own photos do not read right would not do in a game. Returns the few that may be left out."""
    reader = DieReader(replace(die, size=FACE_PIXELS))
    left_out = []
    for face, names in photos.items():
        read = {name: reader.read(cv2.convertScaleAbs(rolls[name].square)).face for name in names}
        if mixed_up := next((name for name in names if read[name] not in (face, None)), None):
            raise lesson.retake(mixed_up, _("It shows another face of the die."))
        unclear = [name for name in names if read[name] is None]
        if len(names) - len(unclear) < min(2, len(names)):
            why = _("I can't tell this face from the others. Roll it again in good light, on a cloth unlike the die.")
            raise lesson.retake(unclear[0], why)
        left_out += unclear
    return left_out
