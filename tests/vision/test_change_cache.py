import cv2

from companion.vision.core.geometry import Pyramid, pose_at
from companion.vision.motion.cache import ChangeCache
from tests.vision.drawn import cloth, photograph


def frame(number, seed, size=(1920, 1080), light=1.0):
    scene = cv2.putText(cloth("checks", size), number, (900, 510), 0, 0.8, (20, 20, 20), 2)
    return Pyramid(cv2.convertScaleAbs(photograph(scene, seed), alpha=light))


def filled_cache():
    cache = ChangeCache()
    cache.update(frame("2", 0))
    for key, centre in {"number": (910, 500), "cloth": (1010, 600), "outside": (-90, 2000)}.items():
        cache.keep(key, key.upper(), pose_at(centre, 60), (32, 32))
    return cache


def test_noise_and_light_change_nothing():
    cache = filled_cache()
    assert cache.changed(20) == [(0, 0, 1920, 1080)]
    for later in (frame("2", 1), frame("2", 2, light=0.7)):
        assert cache.update(later) == {}
        assert cache.changed(20) == []
    assert cache.kept["number"] == "NUMBER"


def test_another_house_number_is_a_change():
    cache = filled_cache()
    assert cache.update(frame("3", 1)) == {"number": "NUMBER"}
    assert list(cache.kept) == ["cloth", "outside"]
    ((left, top, right, bottom),) = cache.changed(20)
    assert left < 900 < 915 < right < left + 80
    assert top < 490 < 510 < bottom < top + 80


def test_a_frame_of_another_size_differs_everywhere():
    cache = filled_cache()
    assert len(cache.update(frame("2", 0, (1200, 700)))) == 3
    assert cache.changed(20) == [(0, 0, 1200, 700)]
