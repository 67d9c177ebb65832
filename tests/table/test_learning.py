"""It learns from the family, through the real readers. A doubt is drawn by printing two pictures over each other."""

from random import Random

import cv2
import pytest

from companion.announce.announcer import Announcer
from companion.engine.answers import ways
from companion.games.ambulance.rules import Call
from companion.table import orders
from companion.table.replay import replay
from companion.table.table import Table
from companion.teaching import shelf
from hardware.cameras import Frame
from tests.games.ambulance.tables import photo_of, table_with
from tests.helpers import Ear


class Evening:
    def __init__(self, box, begin, record=None):
        self.box, self.ear, self._seconds = box, Ear(), 0
        self.table = Table(box, Announcer(self.ear), Random(0), record=record)
        self.table.obey(begin)

    def show(self, photo):
        self.ear.take()
        for _ in range(7):
            self._seconds += 0.25
            self.table.see(Frame(photo, self._seconds))
        return self.ear.take()

    def answer(self, *actions):
        asked = self.table.scene.asked
        path = next(path for path, way in ways(asked.question) if way == actions)
        self.table.obey(orders.Answer(asked.number, path))

    def labels(self, subject):
        return [example.label for example in shelf.examples_of(self.box, subject).load()]


@pytest.fixture(scope="module")
def smudged():
    """The emergency card is as much blue 3 as blue 2."""
    table = table_with(0)
    cards = table.art.emergencies
    cards["blue-2"] = cv2.addWeighted(cards["blue-2"], 0.5, cards["blue-3"], 0.5, 0)
    return photo_of(table)


@pytest.fixture
def asked(taught, smudged, tmp_path):
    evening = Evening(taught("ambulance"), orders.Begin("ambulance", 2), tmp_path / "recorded")
    assert evening.show(smudged)[0] == "cannot_see_emergency"
    return evening


def emergency_in(photo, box):
    (card,) = shelf.reader_of(box, "ambulance").read(photo).emergencies
    return None if card.maybe else card.name


def test_a_named_card_is_known_in_the_next_game_and_in_a_photo_and_all_of_it_replays(asked, smudged, tmp_path):
    evidence = asked.table.scene.evidence
    asked.answer(Call("blue-2"))
    assert asked.labels("ambulance") == ["emergency:blue-2"]
    assert emergency_in(smudged, asked.box) == "blue-2"
    asked.table.obey(orders.StartOver())
    assert asked.show(smudged)[0] == "emergency"
    assert list(replay(tmp_path / "recorded", Announcer())) == []
    assert list(replay(evidence.save(asked.box), Announcer(ear := Ear()))) == []
    assert "cannot_see_emergency" in ear.names, "a report holds the examples of its own time"


def test_an_answer_that_the_picture_does_not_allow_is_played_and_not_learnt(asked):
    asked.answer(Call("yellow-1"))
    assert (asked.table.scene.moves, asked.labels("ambulance")) == (1, [])


@pytest.mark.parametrize("restarted", [False, True])
def test_a_take_back_drops_the_example(asked, smudged, restarted):
    asked.answer(Call("blue-3"))
    assert asked.labels("ambulance") == ["emergency:blue-3"]
    evening = Evening(asked.box, orders.Resume()) if restarted else asked
    evening.table.obey(orders.TakeBack())
    assert evening.labels("ambulance") == []
    assert evening.table.sitting.eyes.reader.follow(smudged).emergencies[0].maybe


def test_a_take_back_in_another_game_leaves_it(asked, smudged):
    asked.answer(Call("blue-2"))
    asked.table.obey(orders.StartOver())
    asked.show(smudged)
    asked.table.obey(orders.TakeBack())
    assert (asked.ear.names[0], asked.labels("ambulance")) == ("taken_back", ["emergency:blue-2"])


def test_it_is_used_at_once_until_it_is_forgotten(asked, smudged):
    asked.answer(Call("blue-2"))
    eyes = asked.table.sitting.eyes
    assert not eyes.reader.follow(smudged).emergencies[0].maybe
    asked.table.obey(orders.Forget("ambulance"))
    assert eyes.reader.follow(smudged).emergencies[0].maybe
