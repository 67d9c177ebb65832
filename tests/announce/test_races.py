"""Times, records and the head start."""

from unittest.mock import MagicMock

import pytest

from companion.announce.announcer import Announcer, Wording
from companion.announce.scorekeeper import Scorekeeper
from companion.announce.sound import Sound
from companion.engine.rules import event
from companion.games import game_named
from companion.records import FILE, GameRecords, load_records
from companion.settings import Settings
from companion.storage.box import Box
from tests.helpers import Ear


class Races:
    """The real sound, on a clock that only its tunes and the races move."""

    def __init__(self, folder, **settings):
        self.box, self.now, self.moves, self.spoken, self.shown = Box(folder), 0.0, 0, [], []
        panel = MagicMock(show=lambda lights, hertz: self.shown.append((lights, hertz)))
        self.sound, self.ear = Sound(self.box, panel, lambda trouble: None), Ear()
        self.sound.follow(Settings(names=("Ada",), **settings))
        self.sound.speaker.say = lambda text, effect=None: self.spoken.append((text, self.now))
        self.sound.buzzer._wait, self.sound.stopwatch._clock = self.wait, lambda: self.now
        self.announcer = Announcer(self.sound, self.ear)
        self.announcer.wording = Wording(game_named("flash"), ["Ada"])
        self.announcer.listeners.append(Scorekeeper(self.box, self.announcer, self.sound.stopwatch, lambda: self.moves))

    def wait(self, cut, seconds):
        self.now += seconds

    def say(self, name, **facts):
        self.moves += 1
        with self.announcer.batch():
            self.announcer.say(event(name, **facts))
        assert self.sound.buzzer.tunes.finish(60)

    def race(self, seconds, verdict="medal", seat=0, signal=True):
        """`seconds` are from the last green light. Returns what is said of the time."""
        if signal:
            self.say("race_started")
        self.now = max((at for text, at in self.spoken if text.endswith("Go!")), default=0) + seconds
        self.say("water_on")
        self.ear.take()
        self.say(verdict, seat=seat, medals=1, tile=2)
        return " ".join(heard.saying.text for heard in self.ear.heard if heard.event.name == "race_time")

    @property
    def records(self):
        return load_records(self.box).games["flash"]


@pytest.fixture
def races(tmp_path):
    made = []
    yield lambda **settings: made.append(Races(tmp_path, **settings)) or made[-1]
    for each in made:
        each.sound.close()


def test_times_records_and_wins_are_told_and_kept(races):
    family = races()
    assert family.race(30) == "30 seconds."
    assert family.race(40, seat=1) == "40 seconds."
    family.say("game_over", winners=[1], reason="medals")
    family = races()
    assert family.race(35, seat=1) == "35 seconds. Your best time yet!"
    assert family.race(25) == "25 seconds. A new family record!"
    assert family.records == GameRecords(played=1, wins={"#2": 1}, fastest={"Ada": 25, "#2": 35}, last_race=25)


def test_a_failed_claim_stops_the_clock_and_a_race_with_no_signal_has_no_time(races):
    family = races()
    family.race(20, "hose_broken")
    assert family.race(7) == "27 seconds."
    assert family.race(9, signal=False) == ""
    family.race(20, "hose_broken")
    assert family.race(9, signal=False) == ""


def test_a_win_counts_once_however_often_it_is_said_and_not_once_it_is_taken_back(races):
    family = races()
    family.say("game_over", winners=[0], reason="medals")
    with family.announcer.batch():
        family.announcer.repeat()
    assert family.records.wins == {"Ada": 1}
    family.moves -= 2
    family.say("taken_back")
    assert load_records(family.box).games == {}


@pytest.mark.parametrize("damage", [b"", b"{}", b'{"format": 1, "games": {"flash": {"played": -1}}}'])
def test_damaged_records_are_set_aside(races, tmp_path, damage):
    (tmp_path / FILE).write_bytes(damage)
    (family := races()).race(30)
    assert (family.records.fastest, (tmp_path / f"{FILE}.damaged-1").read_bytes()) == ({"Ada": 30}, damage)


def test_records_with_a_key_that_is_not_known_are_kept_whole(races, tmp_path):
    (tmp_path / FILE).write_text('{"format": 1, "note": "ours", "games": {"flash": {"played": 7, "draws": 2}}}')
    (family := races()).race(30)
    assert (family.records.played, family.records.fastest) == (7, {"Ada": 30})
    assert all(kept in (tmp_path / FILE).read_text() for kept in ('"note": "ours"', '"draws": 2'))


def test_newer_records_are_left_untouched(races, tmp_path):
    (tmp_path / FILE).write_text('{"format": 2}')
    assert races().race(30) == "30 seconds."
    assert (tmp_path / FILE).read_text() == '{"format": 2}'


def test_the_head_start_is_counted_down_and_is_given_once_a_round(races):
    family = races(head_start_player=1, head_start_seconds=10)
    family.race(20, "hose_broken", seat=1)
    (first, ahead), (second, behind) = (said for said in family.spoken if said[0].endswith("Go!"))
    assert (first, second, behind - ahead) == ("Ada! Go!", "Everybody! Go!", pytest.approx(10))
    assert sum(lights == ("amber",) and hertz == 1568 for lights, hertz in family.shown) >= 7
    assert family.race(5, seat=1) == "25 seconds."
    assert family.race(12, seat=0).startswith("22 seconds.")
