"""Frames of the practice table, with hands that do not wait."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from companion.announce.announcer import Announcer
from companion.games.ambulance.lights import learn_lights
from companion.games.flash.practice.players import FlashPractice
from companion.practice.hands import Hand
from companion.practice.stage import Sensor
from companion.runtime.motion_gate import Interest, MotionGate
from companion.runtime.replay import replay
from companion.runtime.table import Table
from companion.session import commands
from companion.storage.lessons import Lesson
from companion.vision.spec.sight import Silent
from hardware.cameras import Frame
from tests.games.ambulance.tables import fitting, photo_of, table_with
from tests.helpers import Ear

TABLE = FlashPractice(4, 2).draw()
BOARD = ((600, 850), (1300, 850), (1300, 1010), (600, 1010))
INTEREST = Interest([BOARD], [BOARD])


def with_hand(image, at, lean=0):
    Hand(Random(0)).draw(image := image.copy(), at, lean)
    return image


class Film:
    def __init__(self, first=TABLE):
        self.gate, self.sensor, self.now = MotionGate(INTEREST), Sensor(0), 0.0
        self.show([first] * 3)

    def show(self, images, seconds=0.25):
        looks = []
        for image in images:
            self.now += seconds
            looks.append(self.gate.watch(self.sensor.expose(image), self.now))
        return [look for look in looks if look and not look.is_repeat]


def test_a_hand_that_waves_elsewhere_holds_nothing_up_and_is_not_in_the_picture():
    laid = cv2.circle(TABLE.copy(), (900, 930), 30, (200, 40, 200), -1)
    film = Film()
    look = film.show(with_hand(laid, (1650, 200 + 150 * n)) for n in range(3))[-1]
    assert (look.circumstances.still, look.circumstances.hidden, film.gate.trouble) == (True, False, None)
    assert np.abs(look.image.astype(int) - laid).mean() < 3


@pytest.mark.parametrize(("at", "mentioned"), [((1750, 200), False), ((900, 900), True)])
def test_a_resting_hand_is_mentioned_only_where_it_hides_what_is_needed(at, mentioned):
    film = Film()
    film.show((with_hand(TABLE, at, 3 * (n % 2)) for n in range(10)), 0.5)
    assert (film.gate.trouble == "in_the_way") == mentioned


def test_a_hand_that_was_there_from_the_start_leaves_no_ghost():
    assert Film(with_hand(TABLE, (900, 700))).show([TABLE] * 8)[-1].circumstances.covered == ()


def test_a_bumped_camera_is_no_hand():
    bumped = cv2.warpAffine(TABLE, np.float32([[1, 0, 14], [0, 1, 9]]), (1920, 1080), borderMode=cv2.BORDER_REFLECT)
    assert Film().show([bumped] * 8)[-1].circumstances.covered == ()


def test_a_move_is_seen_although_the_next_hand_comes_before_the_last_has_left():
    laid = cv2.circle(TABLE.copy(), (700, 930), 30, (200, 40, 200), -1)
    film, both = Film(), with_hand(with_hand(laid, (640, 1000)), (1250, 960))
    assert not film.show([with_hand(TABLE, (700, 900)), with_hand(laid, (690, 880)), both], 0.05)
    (look,) = film.show([with_hand(laid, (1250, y)) for y in (940, 920, 900)], 0.05)
    assert look.circumstances.still
    assert np.abs(look.image.astype(int) - laid)[850:1010, 600:1300].mean() < 4


def test_a_piece_that_the_border_cuts_is_no_arm():
    standing = cv2.ellipse(TABLE.copy(), (900, 50), (45, 80), 0, 0, 360, (200, 40, 200), -1)
    assert Film().show([standing] * 3)[-1].circumstances.covered == ()


def test_a_gap_in_the_film_is_told():
    assert [look.circumstances.gap for look in Film().show([TABLE], 10)] == [True]


class Kitchen:
    def __init__(self, box):
        self.ear, self._seconds = Ear(), 0
        self.table = Table(box, Announcer(self.ear), Random(0))
        self.table.obey(commands.Begin("ambulance", 3))

    def show(self, *photos):
        self.ear.take()
        for photo in photos:
            self._seconds += 0.2
            self.table.see(Frame(photo, self._seconds))
        return self.ear.take()


def test_a_card_turned_up_and_back_under_one_hand_passes_the_turn_and_its_report_replays(taught):
    layout, kitchen = table_with(0), Kitchen(box := taught("ambulance"))
    before = photo_of(layout)
    assert "emergency" in kitchen.show(*[before] * 4)
    card = next(card for card in layout.row if card not in fitting(layout, ()) and layout.row[card][0][0] < 1500)
    (x, y), angle = layout.row[card]
    layout.face_up = {card}
    shown = with_hand(photo_of(layout), (x + 190, y - 40))
    layout.face_up, layout.row[card] = set(), ((x + 3, y - 6), angle)
    said = kitchen.show(with_hand(before, (x, y)), shown, with_hand(before, (x, y)), *[photo_of(layout)] * 4)
    assert said == ["card_misses", "turn", "turn_up_card"]
    assert list(replay(kitchen.table.snapshot.report.save(box), Announcer(ear := Ear()))) == []
    assert "card_misses" in ear.names


def test_a_game_that_is_taught_again_in_a_pause_is_used_at_once(taught):
    kitchen, photo = Kitchen(box := taught("ambulance")), photo_of(table_with(0))
    kitchen.show(photo, photo)
    assert [card.name for card in kitchen.table.session.reading.lights].count("working") == 3
    kitchen.table.obey(commands.Pause())
    newer = box.keep_lesson("ambulance", Lesson(box.lesson_folder("ambulance")))
    (newer / "lights.jpg").unlink()
    kitchen.table.obey(commands.Refresh())
    kitchen.table.obey(commands.CarryOn())
    kitchen.show(photo, photo)
    assert (kitchen.table.session.reading.lights, kitchen.table.snapshot.moves) == ((), 1)


def test_a_poor_photo_of_the_lights_is_a_warning(tmp_path):
    cv2.imwrite(str(tmp_path / "lights.jpg"), table_with(0).stage.empty())
    assert learn_lights(Lesson(tmp_path), progress := Silent()) is None
    assert "lights.jpg" in progress.warnings[0]


def test_what_has_to_stay_is_accepted():
    film, book = Film(), cv2.rectangle(TABLE.copy(), (700, 800), (1000, 1080), (200, 60, 40), -1)
    film.show([book] * 10, 0.5)
    assert film.gate.trouble == "in_the_way"
    film.gate.interest = replace(INTEREST, called=True)
    assert film.show([book] * 3)[-1].circumstances.covered == ()
