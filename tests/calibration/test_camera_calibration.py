import shutil
import subprocess

import cv2
import numpy as np
import pytest

from calibration.aim import check_aim
from calibration.errors import BadInput
from calibration.lens import Lens
from calibration.lens_fitting import LensViews
from calibration.photos import Photo
from calibration.sheet import Sheet
from companion.games.flash.practice.players import FlashPractice
from companion.storage.box import Box
from companion.teaching.model_store import reader_of
from tests.helpers import SEED

SIZE, FX = (1280, 720), 900.0
MATRIX, BARREL = np.array([[FX, 0, 640], [0, FX, 360], [0, 0, 1]]), np.array([-0.2, 0.04, 0, 0, 0])
TILTED = [(0.4, 0, 0, 0), (-0.4, 0.2, -170, -50), (0.1, 0.5, 170, -50), (0.2, -0.5, 170, 50), (-0.3, -0.3, -170, 50)]
TILTED += [(0, 0.4, 0, 40), (0.3, 0.3, 90, 0), (-0.2, 0.1, -90, 0)]
needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="pdftoppm is not installed")


def printed(tmp_path, paper):
    """At four pixels a millimetre."""
    (tmp_path / "sheet.pdf").write_bytes(Sheet().pdf(paper))
    subprocess.run(["pdftoppm", "-r", "101.6", "-png", "-singlefile", "sheet.pdf", "sheet"], cwd=tmp_path, check=True)
    return cv2.imread(str(tmp_path / "sheet.png"))


def views_of(page, poses):
    pixels = np.stack(np.meshgrid(*map(np.arange, SIZE)), -1).reshape(-1, 1, 2).astype(np.float32)
    rays, views = cv2.undistortPoints(pixels, MATRIX, BARREL), LensViews(Sheet())
    for number, (pitch, yaw, x, y) in enumerate(poses):
        turn = cv2.Rodrigues(np.array([pitch, yaw, 0.2 * number]))[0]
        to_page = np.linalg.inv(np.column_stack([turn[:, 0] / 4, turn[:, 1] / 4, (x, y, 450)]))
        where = cv2.perspectiveTransform(rays, to_page).reshape(*SIZE[::-1], 2) + np.float32(page.shape[1::-1]) / 2
        photo = cv2.remap(cv2.GaussianBlur(page, (0, 0), 1), where, None, cv2.INTER_LINEAR, borderValue=(90, 90, 90))
        views.add(str(number), Photo(photo))
    return views


@needs_poppler
@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_the_printed_sheet_calibrates(tmp_path, paper):
    fit = views_of(printed(tmp_path, paper), TILTED).fit()
    assert fit.rms < 0.4
    assert fit.fx == pytest.approx(FX, rel=0.02)
    assert fit.lens.distortion[0] == pytest.approx(BARREL[0], abs=0.03)


@needs_poppler
def test_too_few_or_too_similar_views_are_refused(tmp_path):
    page = printed(tmp_path, "a4")
    with pytest.raises(BadInput, match="Too few"):
        views_of(page, TILTED[:3]).fit()
    with pytest.raises(BadInput, match="too similar"):
        views_of(page, [(0, 0, x, y) for _, _, x, y in TILTED]).fit()
    views = LensViews(Sheet())
    views.add("first", Photo(page))
    with pytest.raises(BadInput, match="too similar"):
        views.add("second", Photo(page))


def test_points_go_to_the_straightened_photo_and_back():
    lens = Lens(*SIZE, FX, FX, 640, 360, tuple(BARREL), 2560)
    image = cv2.circle(np.zeros((720, 1280, 3), np.uint8), (200, 150), 4, (255, 255, 255), -1)
    photo = Photo(lens.straighten(image), 0.5, lens)
    (point,) = photo.from_file([400, 300])
    assert photo.image[round(point[1]), round(point[0]), 0] == 255
    assert photo.in_file(point) == [400, 300]
    assert lens.took(image, 2560)
    assert not lens.took(image, 4032)


def test_a_lesson_taught_before_the_lens_stays_valid(taught):
    box, lens = taught("flash"), Lens(1920, 1080, 1400, 1400, 960, 540, (-0.05, 0, 0, 0, 0), 1920)
    box.keep_lens(lens)
    assert Box(box.folder).lens() == lens
    boards = reader_of(box, "flash").read(lens.straighten(FlashPractice(SEED, 2).draw())).boards
    assert [board.verdict for board in boards] == ["short", "short"]


def table_with_paper(pixels_a_mm=1.8, squash=1.0):
    table = FlashPractice(4, 4).draw()
    corners = cv2.boxPoints(((0, 0), (297 * pixels_a_mm, 210 * pixels_a_mm), 20)) * (1, squash) + (960, 540)
    return cv2.fillConvexPoly(table, corners.round().astype(np.int32), (240, 240, 240), cv2.LINE_AA)


@pytest.mark.parametrize(
    ("flaws", "view"),
    [
        ((), table_with_paper),
        (("too_far",), lambda: table_with_paper(1.0)),
        (("too_steep",), lambda: table_with_paper(squash=0.8)),
        (("out_of_focus",), lambda: cv2.GaussianBlur(table_with_paper(), (0, 0), 3)),
        (("too_dark",), lambda: table_with_paper() // 5),
        (("glare",), lambda: cv2.circle(table_with_paper(), (1500, 300), 110, (255, 255, 255), -1)),
    ],
)
def test_aiming_names_just_what_is_wrong(flaws, view):
    assert check_aim(view()).flaws == flaws


def test_aiming_measures_the_paper():
    assert check_aim(table_with_paper(1.8)).pixels_a_mm == pytest.approx(1.8, rel=0.03)
    assert check_aim(FlashPractice(4, 4).draw()).pixels_a_mm is None
