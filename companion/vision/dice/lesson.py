"""Learns a die from a few rolls of each face."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from calibration.errors import BadInput, Retake
from calibration.images import is_grey
from companion.storage.lessons import Lesson
from companion.vision.classify.catalogue import Catalogue
from companion.vision.classify.confidence import TAIL_SHARE
from companion.vision.core.geometry import anisotropy_of, inverse, pose_at, turned
from companion.vision.core.templates import Detection
from companion.vision.dice import finding
from companion.vision.dice.faces import ROUGH_PIXELS, Die, Face, Faces, best_fit, body_hue, calibrated, leans
from companion.vision.dice.photos import DIE, Candidate, candidates_in, fault_of, no_die_words
from companion.vision.register.aligner import align
from companion.vision.spec.sight import FolderWarning, Progress
from companion.words import _

# Correlations: two rolls of one face reach the first, and only the very picture the second.
SAME_FACE, SAME_LOOK = 0.65, 0.85
MOUNTED_SIZES = 1.2, 1.4  # times by which rolls differ in size under a fixed camera: overhead, and slanted
SAME_AFTER_TURN = 0.9  # of that correlation
ROUND_SHARE = 0.8  # a square this large stays on the face in any turn
FIXTURE_SHARE = 0.75  # of the faces; one looks like fewer of the others
MOST_CAPTAINS, MOST_LINED_UP = 4, 4  # of a face's photos, and of the candidates in each


def learn_die(lesson: Lesson, progress: Progress, wanted: Mapping[str, str] | None) -> Die:
    """A poor photo is left out, and named. It refuses the lesson only if its face has no other."""
    photos, faults = _photos_by_face(lesson, wanted), dict[str, Retake]()
    progress.step(_("Looking for the die"))
    found: dict[str, list[list[Candidate]]] = {face: [] for face in photos}
    for face, names in photos.items():
        for name in names:
            try:
                found[face].append(candidates_in(lesson, name))
            except Retake as fault:
                faults[name] = fault
        if not found[face]:
            raise faults[names[0]]
    progress.step(_("Learning the faces"))
    found = _without_fixtures(found)
    teams = {face: _team(lesson, rolls, faults) for face, rolls in found.items()}
    die = _die(teams)
    if not lesson.accepted:
        _check_names(lesson, teams, found, die)
    for roll in (roll for team in teams.values() for roll in team):
        lesson.found(roll.photo, roll.outlines, DIE)
    for poor in faults.values():
        words = _("I left {photo} out: {why}").format(photo=poor.photo, why=poor.why)
        progress.warn(FolderWarning(words, _("I couldn't make out one of the rolls, so I left it out.")))
    return die


def _team(lesson: Lesson, photos: Sequence[Sequence[Candidate]], faults: dict[str, Retake]) -> list[Candidate]:
    """The rolls of one face that are worth learning. Why the others are not is added to `faults`."""
    team = _lined_up(photos)
    unlike = _("I can't tell this face from the others. Roll it again in good light, on a cloth unlike the die.")
    for roll in (rolls[0] for rolls in photos if all(each.photo != rolls[0].photo for each in team)):
        if roll.top.confidence < finding.SURELY_A_DIE and not len(lesson.hints(roll.photo)):
            faults[roll.photo] = lesson.needs_tap(roll.photo, no_die_words())
        else:
            faults[roll.photo] = lesson.retake(roll.photo, fault_of(roll) or unlike)
        # Of rolls that are all unlike, any may be the wrong one.
        if len(team) < 2 and not lesson.accepted:
            raise faults[roll.photo]
    poor = {roll: why for roll in team if not lesson.has_found(roll.photo, DIE) and (why := fault_of(roll))}
    if len(poor) == len(team):
        lesson.object_to(team[0].photo, poor[team[0]])
        return team
    faults |= {roll.photo: lesson.retake(roll.photo, why) for roll, why in poor.items()}
    return [roll for roll in team if roll not in poor]


def _check_names(
    lesson: Lesson, teams: Mapping[str, list[Candidate]], found: Mapping[str, list[list[Candidate]]], die: Die
) -> None:
    """Each photo is read by what the others teach."""
    rolls = {roll.photo: roll for team in teams.values() for roll in team}
    taught = dict(zip(rolls, die.templates, strict=True))
    for face, photos in found.items():
        for roll in (rolls.get(first.photo, first) for first, *_others in photos):
            others = Faces([each for photo, each in taught.items() if photo != roll.photo], die.calibration)
            read = others.identify(roll.near, roll.pose)
            # A face's only roll has nothing of its own to be held against, so it must be the very picture of another.
            if read.sure and read.label != face and read.correlation > (0.98 if teams[face] == [roll] else SAME_LOOK):
                raise lesson.retake(roll.photo, _("It shows another face of the die."))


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


def _without_fixtures(found: Mapping[str, list[list[Candidate]]]) -> dict[str, list[list[Candidate]]]:
    """What looks the same with nearly every face belongs to the table, like a key, a tile or a vein of marble."""
    seen = [roll.template(face) for face, photos in found.items() for rolls in photos for roll in rolls]
    catalogue = Catalogue(seen)

    def is_fixture(roll: Candidate) -> bool:
        listed = catalogue.shortlist(roll.near, seen[0], [roll.pose], 4 * len(seen))
        return len({template.label for alike, template, _ in listed if alike > SAME_LOOK}) > FIXTURE_SHARE * len(found)

    def others(rolls: list[Candidate]) -> list[Candidate]:
        return [roll for roll in rolls if not is_fixture(roll)][:MOST_LINED_UP] or rolls[:1]

    return {face: list(map(others, photos)) for face, photos in found.items()}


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


def _die(teams: Mapping[str, list[Candidate]]) -> Die:
    taught = {roll: roll.template(face) for face, team in teams.items() for roll in team}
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
        pixels=float(np.median(sides)),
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
