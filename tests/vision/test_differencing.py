import cv2
import numpy as np

from companion.vision.core.geometry import Pyramid
from companion.vision.motion.differencing import Thumbnail
from tests.vision.drawn import cloth, photograph

NUMBER = np.array([(890, 480), (930, 480), (930, 520), (890, 520)])


def thumbnail(number, seed, size=(1920, 1080)):
    scene = cv2.putText(cloth("checks", size), number, (900, 510), 0, 0.8, (20, 20, 20), 2)
    return Thumbnail(Pyramid(photograph(scene, seed)))


def test_noise_is_no_difference_and_another_house_number_is_one():
    before = thumbnail("2", 0)
    assert thumbnail("2", 1).differences(before).boxes(20) == []
    differences = thumbnail("3", 1).differences(before)
    assert [differences.touch(NUMBER + shift) for shift in (0, 100)] == [True, False]
    ((x, y, width, height),) = np.array(differences.boxes(20)) * before.shrink
    assert x < 900 < 915 < x + width < x + 80
    assert y < 490 < 510 < y + height < y + 80


def test_a_frame_of_another_size_differs_everywhere():
    assert thumbnail("2", 0, (1000, 700)).differences(thumbnail("2", 0, (1200, 700))).touch(NUMBER - 400)
