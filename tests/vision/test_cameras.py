"""Odd cameras, on the practice tables of all three games."""

import json
from functools import cache
from random import Random

import cv2
import numpy as np
import pytest

from companion.games import NAMES, game_named, practice_of
from companion.games.flash.practice.players import FlashPractice
from companion.practice.hands import Hand
from companion.practice.stage import Sensor, Stage
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.subjects import sight_of
from companion.vision.cameras import CAMERAS, DARK, SOUND, CheckedReader, corrected
from tests.games.ambulance.tables import photo_of, table_with
from tests.games.flash.tables import STAGE, drawn, laid
from tests.helpers import SEED, run, setup_of

pytestmark = pytest.mark.slow
MIRRORED, SWAPPED, BOTH = CAMERAS[1:]
WORDS = {"mirrored": "mirrored", "colours_swapped": "Red and blue are swapped", "too_dark": "too dark"}
EMPTY = Stage(SEED).lit(Stage(SEED).empty())


class Counting:
    """A game's own reader, and how often it has read a photo afresh."""

    def __init__(self, reader):
        self._reader, self.reads = reader, 0
        self.follow, self.unsure = reader.follow, reader.unsure

    def read(self, photo):
        self.reads += 1
        return self._reader.read(photo)


@pytest.fixture
def reader(taught_folder):
    def of(game):
        counting = Counting(sight_of(game).reader(model_store.model_of(Box(taught_folder(game)), game)))
        return CheckedReader(counting), counting

    return of


@pytest.fixture(scope="module")
def in_play(taught_folder):
    @cache
    def photo(game):
        if game == "flash":
            return Sensor(SEED).expose(STAGE.lit(drawn(laid(1))))
        if game == "ambulance":
            return photo_of(table_with())
        practice = practice_of(game, SEED, 2)
        practice.arrange(game_named(game).rules.start(setup_of(Box(taught_folder(game)), game, 2)).state)
        return Sensor(SEED).expose(practice.draw())

    return photo


def names(reading, flaws):
    told = reading.as_json(list)
    return told["verdict"] == "unsure" and {flaw for flaw, words in WORDS.items() if words in told["reason"]} == flaws


@pytest.mark.parametrize(
    "camera", [MIRRORED, SWAPPED, pytest.param(BOTH, marks=pytest.mark.long)], ids=["mirrored", "swapped", "both"]
)
@pytest.mark.parametrize("game", NAMES)
def test_an_odd_camera_is_named_in_a_photo(reader, in_play, game, camera):
    assert names(reader(game)[0].read(corrected(in_play(game), camera)), camera)


@pytest.mark.parametrize("game", NAMES)
def test_the_dark_is_named_without_a_retry(reader, in_play, game):
    checked, counting = reader(game)
    dark = Sensor(SEED).expose(in_play(game) // 40)
    assert names(checked.read(dark), DARK)
    assert names(checked.follow(dark), DARK)
    assert counting.reads == 1


@pytest.mark.parametrize("game", NAMES)
def test_an_ordinary_photo_is_read_once_even_with_a_hand_in_it(reader, in_play, game):
    checked, counting = reader(game)
    Hand(Random(SEED)).draw(with_hand := in_play(game).copy(), (900, 560))
    for photo in (in_play(game), with_hand):
        assert checked.read(photo).detections
        assert checked.flaws == SOUND
    assert counting.reads == 2


@pytest.mark.parametrize("camera", [MIRRORED, SWAPPED], ids=["mirrored", "swapped"])
@pytest.mark.parametrize("game", NAMES)
def test_in_play_it_is_named_by_the_second_look_and_its_mend_is_seen(reader, in_play, game, camera):
    checked, counting = reader(game)
    odd = corrected(in_play(game), camera)
    first = checked.follow(odd)
    assert not any(one.sure for one in first.detections)
    assert names(checked.follow(odd), camera)
    retries = counting.reads
    assert all(names(checked.follow(odd), camera) for _ in range(3))
    assert counting.reads == retries
    assert [checked.follow(in_play(game)) for _ in range(2)][-1].detections
    assert checked.flaws == SOUND


def test_a_game_in_which_cards_are_turned_back_any_way_round_needs_no_retry(reader):
    checked, counting = reader("ambulance")
    table = table_with(0)
    for _ in range(3):
        table.row = {card: (at, angle + 90) for card, (at, angle) in table.row.items()}
        assert checked.follow(photo_of(table)).detections
    assert counting.reads == 0


def test_an_empty_table_blames_no_camera_and_is_retried_once_however_long_it_lies(reader):
    checked, counting = reader("ambulance")
    sensor = Sensor(SEED)
    for _ in range(5):
        checked.follow(sensor.expose(EMPTY))
    assert (checked.flaws, counting.reads) == (SOUND, len(CAMERAS) - 1)


def test_a_camera_that_has_shown_the_game_is_not_checked_again(reader, in_play):
    checked, counting = reader("ambulance")
    for frame in (in_play("ambulance"), *[EMPTY] * 3, corrected(in_play("ambulance"), SWAPPED)):
        checked.follow(frame)
    assert counting.reads == 0


@pytest.mark.parametrize("camera", [MIRRORED, SWAPPED], ids=["mirrored", "swapped"])
def test_a_die_reads_right_or_the_camera_is_named(taught, camera):
    box = taught("ambulance")
    checked = model_store.reader_of(box, "ambulance-die")
    for path in sorted(box.lesson_folder("ambulance-die").glob("*/1.jpg")):
        reading = checked.read(corrected(cv2.imread(str(path)), camera))
        assert reading.face == path.parent.name or names(reading, camera)


@pytest.mark.parametrize(("camera", "flaws"), [(SOUND, []), (BOTH, ["mirrored", "colours_swapped"])])
def test_aiming_names_an_odd_camera_by_a_taught_game(taught, tmp_path, camera, flaws):
    (photos := tmp_path / "photos").mkdir()
    cv2.imwrite(str(photos / "1.jpg"), np.minimum(corrected(FlashPractice(SEED, 3).draw(), camera), 250))
    aimed = run("calibrate", "aim", "--once", "--json", "--camera", photos, "--box", taught("flash").folder)
    told = json.loads(aimed.stdout)
    assert (told["flaws"], aimed.returncode) == (flaws, bool(flaws))
    assert all(WORDS[flaw] in advice for flaw, advice in zip(flaws, told["advice"], strict=False))
