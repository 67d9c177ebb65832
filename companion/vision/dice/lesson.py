"""Learns a die from a few rolls of each face."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from calibration.errors import BadInput
from calibration.images import is_grey
from companion.storage.lessons import Lesson
from companion.vision.classify.catalogue import Catalogue
from companion.vision.classify.confidence import TAIL_SHARE
from companion.vision.core.geometry import anisotropy_of, inverse, pose_at, turned
from companion.vision.core.templates import Detection, Template
from companion.vision.dice import finding
from companion.vision.dice.faces import ROUGH_PIXELS, Die, Face, Faces, best_fit, body_hue, calibrated, leans
from companion.vision.dice.photos import Candidate, candidates_in, check, no_die_words
from companion.vision.register.aligner import align
from companion.vision.spec.sight import FolderWarning, Progress
from companion.words import _

# Correlations: two rolls of one face reach the first, and only the very picture the second.
SAME_FACE, SAME_LOOK = 0.65, 0.85
MOUNTED_SIZES = 1.2, 1.4  # times by which rolls differ in size under a fixed camera: overhead, and slanted
SAME_AFTER_TURN = 0.9  # of that correlation
ROUND_SHARE = 0.8  # a square this large stays on the face in any turn
FIXTURE_SHARE = 0.75  # of the photos; a face shows in fewer, even counting the die's sides
MOST_CAPTAINS = 4


def learn_die(lesson: Lesson, progress: Progress, wanted: Mapping[str, str] | None) -> Die:
    photos = _photos_by_face(lesson, wanted)
    progress.step(_("Looking for the die"))
    found = _fixtures_last({face: [candidates_in(lesson, name) for name in names] for face, names in photos.items()})
    progress.step(_("Learning the faces"))
    teams = {face: _lined_up(of_face) for face, of_face in found.items()}
    taught = {roll: roll.template(face) for face, team in teams.items() for roll in team}
    die = _die(teams, taught)
    for face, team in teams.items():
        strays = [rolls[0] for rolls in found[face] if all(roll.photo != rolls[0].photo for roll in team)]
        for roll in [*strays, *team]:
            check(lesson, roll, whole=sum(other is not roll for other in team) < 2)
            # A face's only photo has nothing of its own to be held against, so it must be the very picture of another.
            others = Faces([each for other, each in taught.items() if other is not roll], die.calibration)
            read, alone = others.identify(roll.near, roll.pose), team == [roll] and not strays
            if read.sure and read.label != face and read.correlation > (0.98 if alone else SAME_LOOK):
                raise lesson.retake(roll.photo, _("It shows another face of the die."))
        if strays and len(team) < 2:
            if strays[0].top.confidence < finding.SURELY_A_DIE and not len(lesson.hints(strays[0].photo)):
                raise lesson.needs_tap(strays[0].photo, no_die_words())
            why = _("I can't tell this face from the others. Roll it again in good light, on a cloth unlike the die.")
            raise lesson.retake(strays[0].photo, why)
        for roll in strays:
            words = _("I can't make out the die in {photo}, so I left that photo out.").format(photo=roll.photo)
            progress.warn(FolderWarning(words, _("I couldn't make out one of the rolls, so I left it out.")))
    return die


def _photos_by_face(lesson: Lesson, wanted: Mapping[str, str] | None) -> dict[str, list[str]]:
    from companion.storage.toml_files import one_of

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


def _fixtures_last(found: Mapping[str, list[list[Candidate]]]) -> dict[str, list[list[Candidate]]]:
    """What looks the same in nearly all photos lies on the table for good, like a key or a tile."""
    photos = [rolls for of_face in found.values() for rolls in of_face]
    seen = [roll.template(roll.photo) for rolls in photos for roll in rolls]
    catalogue = Catalogue(seen)

    def is_fixture(roll: Candidate) -> bool:
        listed = catalogue.shortlist(roll.near, seen[0], [roll.pose], 4 * len(seen))
        return len({template.label for alike, template, _ in listed if alike > SAME_LOOK}) > FIXTURE_SHARE * len(photos)

    return {face: [sorted(rolls, key=is_fixture) for rolls in of_face] for face, of_face in found.items()}


def _lined_up(photos: Sequence[Sequence[Candidate]]) -> list[Candidate]:
    """The largest set of rolls, one a photo, that show one picture; each posed so that it is the same way up."""
    teams = []
    for captain, *_others in photos[:MOST_CAPTAINS]:
        catalogue = Catalogue([captain.template()], ROUGH_PIXELS)
        fits = [[(roll, best_fit(roll.near, catalogue, roll.starts)) for roll in rolls] for rolls in photos]
        best = (max(of_photo, key=lambda pair: pair[1].correlation) for of_photo in fits)
        team = {roll: fit for roll, fit in best if fit.correlation > SAME_FACE}
        teams.append(team or {captain: Detection(catalogue.templates[0], captain.pose)})
    # A side may show in several photos too, but more squeezed.
    team = max(teams, key=lambda fits: sum(fit.correlation / anisotropy_of(fit.pose) for fit in fits.values()))
    # Each outline is a little off, in its own way. Their middle is the face.
    offsets = [finding.pose_numbers(inverse(fit.pose) @ roll.pose) for roll, fit in team.items()]
    middle = finding.pose_from(np.median(offsets, axis=0))
    return [replace(roll, pose=fit.pose @ middle) for roll, fit in team.items()]


def _die(teams: Mapping[str, list[Candidate]], taught: Mapping[Candidate, Template]) -> Die:
    sides, sizes = [roll.top.side for roll in taught], {roll.size for roll in taught}
    slant = np.median([finding.slant_of(roll.pose) for roll in taught], axis=0)
    one_distance = max(sides) < min(sides) * min(MOUNTED_SIZES[1], MOUNTED_SIZES[0] * anisotropy_of(slant))
    steady = one_distance and not any(leans(roll.pose, slant) for roll in taught)
    mounted, upright = min(sizes) if steady and len(sizes) == 1 else None, sum(roll.upright for roll in taught)
    correlation = float(np.quantile([_alike_after(team, 0) for team in teams.values()], TAIL_SHARE))
    return Die(
        tuple(Face(face, tuple(map(taught.__getitem__, team)), _symmetry(team)) for face, team in teams.items()),
        calibrated(list(taught.values()), correlation),
        size=float(np.median([roll.top.side / max(roll.size) for roll in taught])),
        slant=slant,
        mounted=mounted,
        upright=upright if mounted else max(0, upright),
        body=np.median([body_hue(template.picture) for template in taught.values()], axis=0),
        correlation=correlation,
        solidity=float(np.quantile([roll.top.confidence for roll in taught], TAIL_SHARE)),
        table_level=float(np.median([roll.table_level for roll in taught])),
        coloured=not all(is_grey(template.picture) for template in taught.values()),
    )


def _symmetry(rolls: Sequence[Candidate]) -> int:
    """A turn changes nothing if the rolls match each other about as well after it as before."""
    least = _alike_after(rolls, 0) * SAME_AFTER_TURN
    if all(_alike_after(rolls, degrees, ROUND_SHARE) > least for degrees in (45, 90, 160)):
        return 0
    return next((turn for turn in (90, 180) if _alike_after(rolls, turn) > least), 360)


def _alike_after(rolls: Sequence[Candidate], degrees: int, share: float = 1) -> float:
    """The mean correlation of each roll with the next one, turned; over the middle share of their faces."""
    middles = [replace(roll, pose=roll.pose @ pose_at((0, 0), share)) for roll in rolls]
    pairs = zip(middles, [*middles[1:], middles[0]], strict=True)
    fits = (align(one.near, other.template(), turned(one.pose, degrees), steps=2) for one, other in pairs)
    return float(np.mean([fit.correlation for fit in fits]))
