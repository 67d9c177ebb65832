"""It learns from the family, through the real readers. A doubt is drawn by printing two pictures over each other."""

from dataclasses import replace
from random import Random

import cv2
import pytest

from companion.announce.announcer import Announcer
from companion.engine.answers import ways
from companion.engine.rules import Roll
from companion.engine.rulings import RollForUs
from companion.games.ambulance.rules import Call, Lay, TurnUp
from companion.games.flash.practice.layout import Piece
from companion.games.flash.rules import Claim, Sit, Start, WaterOn
from companion.runtime.replay import replay
from companion.runtime.table import Table
from companion.session import commands
from companion.settings import change_settings
from companion.teaching import model_store
from hardware.cameras import Frame
from tests.games.ambulance.tables import photo_of, table_with
from tests.games.flash.tables import STAGE, drawn, laid, reading_of
from tests.helpers import Ear

pytestmark = pytest.mark.slow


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
        asked = self.table.snapshot.asked
        path = next(path for path, way in ways(asked.question) if way == actions)
        self.table.obey(commands.Answer(asked.number, path))

    def skip(self, actions):
        session = self.table.session
        self.table.session = replace(session, match=session.match.after(actions))

    def labels(self, subject):
        return [example.label for example in model_store.examples_of(self.box, subject).load()]


@pytest.fixture(scope="module")
def smudged():
    """The emergency card is as much blue 3 as blue 2."""
    table = table_with(0)
    cards = table.art.emergencies
    cards["blue-2"] = cv2.addWeighted(cards["blue-2"], 0.5, cards["blue-3"], 0.5, 0)
    return photo_of(table)


@pytest.fixture
def asked(taught, smudged, tmp_path):
    evening = Evening(taught("ambulance"), commands.Begin("ambulance", 2), tmp_path / "recorded")
    assert evening.show(smudged)[:2] == ["who_starts", "cannot_see_emergency"]
    return evening


def emergency_in(photo, box):
    (card,) = model_store.reader_of(box, "ambulance").read(photo).emergencies
    return None if card.maybe else card.name


@pytest.mark.long
def test_a_named_card_is_known_in_the_next_game_and_in_a_photo_and_all_of_it_replays(asked, smudged, tmp_path):
    report = asked.table.snapshot.report
    asked.answer(Call("blue-2"))
    assert asked.labels("ambulance") == ["emergency:blue-2"]
    assert emergency_in(smudged, asked.box) == "blue-2"
    asked.table.obey(commands.StartOver())
    assert asked.show(smudged)[0] == "emergency"
    assert list(replay(tmp_path / "recorded", Announcer())) == []
    assert list(replay(report.save(asked.box), Announcer(ear := Ear()))) == []
    assert "cannot_see_emergency" in ear.names, "a report holds the examples of its own time"


def test_an_answer_that_the_picture_does_not_allow_is_played_and_not_learnt(asked):
    asked.answer(Call("yellow-1"))
    assert (asked.table.snapshot.moves, asked.labels("ambulance")) == (1, [])


@pytest.mark.parametrize("restarted", [False, True])
def test_a_take_back_drops_the_example(asked, smudged, restarted):
    asked.answer(Call("blue-3"))
    assert asked.labels("ambulance") == ["emergency:blue-3"]
    evening = Evening(asked.box, commands.Resume()) if restarted else asked
    evening.table.obey(commands.TakeBack())
    assert evening.labels("ambulance") == []
    assert evening.table.pipeline.perception.reader.follow(smudged).emergencies[0].maybe


def test_a_take_back_in_another_game_leaves_it(asked, smudged):
    asked.answer(Call("blue-2"))
    asked.table.obey(commands.StartOver())
    asked.show(smudged)
    asked.table.obey(commands.TakeBack())
    assert (asked.ear.names[0], asked.labels("ambulance")) == ("taken_back", ["emergency:blue-2"])


def test_it_is_used_at_once_until_it_is_forgotten(asked, smudged):
    asked.answer(Call("blue-2"))
    perception = asked.table.pipeline.perception
    assert not perception.reader.follow(smudged).emergencies[0].maybe
    asked.table.obey(commands.Forget("ambulance"))
    assert perception.reader.follow(smudged).emergencies[0].maybe


@pytest.mark.parametrize("right", [True, False])
def test_a_hose_that_is_called_right_teaches_its_unread_tile(taught, right):
    boards = laid(1, 2)
    near, clear, ends = boards[0], drawn(boards), boards[0].tiles[2].ends
    near.tiles[2] = Piece((2, 4), 0)
    photo = STAGE.lit(cv2.addWeighted(clear, 0.5, drawn(boards), 0.5, 0))
    evening = Evening(taught("flash"), commands.Begin("flash", 2))
    spots = tuple((round(board.centre[0]), round(board.centre[1])) for board in boards)
    sit = Sit(tuple(board.places for board in boards), tuple(board.start for board in boards), spots)
    evening.skip([sit, Start(), WaterOn()])
    assert evening.show(photo)[0] == "cannot_see_tile"
    evening.answer(Claim(0) if right else Claim(0, 4))
    assert evening.labels("flash") == (["{}-{}".format(*ends)] if right else [])
    verdict = reading_of(model_store.reader_of(evening.box, "flash").read(photo), near).verdict
    assert verdict == ("complete" if right else "unsure")


@pytest.mark.parametrize(("answer", "learnt"), [(Roll("two"), ["two"]), (Roll("car"), []), (RollForUs(), [])])
def test_an_entered_face_teaches_the_die_and_is_not_rolled_twice(taught, answer, learnt):
    change_settings(box := taught("ambulance"), {"camera": {"rolling_area": [0.5, 0.05, 1, 1]}})
    table, evening = table_with(1, 1), Evening(box, commands.Begin("ambulance", 2))
    table.emergency = table.road[0]
    evening.skip([Call(table.emergency), TurnUp(table.emergency), Lay()])
    evening.show(photo_of(table))
    table.die.roll("one")
    one, table.die.face = photo_of(table), "two"
    photo = cv2.addWeighted(one, 0.5, photo_of(table), 0.5, 0)
    assert evening.show(photo)[0] == "die_unreadable"
    evening.answer(answer)
    assert evening.labels("ambulance-die") == learnt
    assert "rolled" not in evening.show(photo)
    assert model_store.reader_of(box, "ambulance-die").read(photo).face == next(iter(learnt), None)
