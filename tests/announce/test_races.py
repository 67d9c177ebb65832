"""Times, records and the head start."""

from random import Random
from unittest.mock import MagicMock

import pytest

from companion.announce.announcer import Announcer, Wording
from companion.announce.sound import Sound
from companion.engine.rules import Seating, event
from companion.games import game_named
from companion.runtime.race_timer import RaceTimer
from companion.runtime.table import Table
from companion.session import commands
from companion.session.records import FILE, GameRecords, records_of
from companion.settings import Settings
from tests.helpers import Ear


class Races:
    """The real sound, on a clock that only its tunes and the races move."""

    def __init__(self, box, **settings):
        self.box, self.now, self.spoken, self.shown = box, 0.0, [], []
        table = Table(box, Announcer(), Random(0))
        table.obey(commands.Begin("flash", 2))
        panel = MagicMock(show=lambda lights, hertz: self.shown.append((lights, hertz)))
        self.sound, self.ear = Sound(self.box, panel, lambda trouble: None), Ear()
        self.sound.follow(Settings(names=("Ada",), **settings))
        self.sound.speaker.say = lambda text, effect=None: self.spoken.append((text, self.now))
        self.sound.buzzer._wait, self.sound.stopwatch._clock = self.wait, lambda: self.now
        self.announcer = Announcer(self.sound, self.ear)
        self.announcer.wording = Wording(game_named("flash"), ["Ada"])
        self.announcer.listeners.append(RaceTimer(table, self.announcer, self.sound.stopwatch))

    def wait(self, cut, seconds):
        self.now += seconds

    def say(self, name, **facts):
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
        return records_of(self.box)["flash"]


@pytest.fixture
def races(taught):
    made, box = [], taught("flash")
    yield lambda **settings: made.append(Races(box, **settings)) or made[-1]
    for each in made:
        each.sound.close()


def test_times_and_records_are_told_and_kept(races):
    family = races()
    assert family.race(30) == "30 seconds."
    assert family.race(40, seat=1) == "40 seconds."
    family = races()
    assert family.race(35, seat=1) == "35 seconds. Your best time yet!"
    assert family.race(25) == "25 seconds. A new family record!"
    assert family.records == GameRecords(fastest={"Ada": 25, "#2": 35}, last_race=25)


def test_a_failed_claim_stops_the_clock_and_a_race_with_no_signal_has_no_time(races):
    family = races()
    family.race(20, "hose_broken")
    assert family.race(7) == "27 seconds."
    assert family.race(9, signal=False) == ""
    family.race(20, "hose_broken")
    assert family.race(9, signal=False) == ""


@pytest.mark.parametrize("stored", [b"", b"{}", b'{"format": 1, "games": {"flash": {"played": -1}}}', b'{"format": 2}'])
def test_damaged_or_newer_records_are_left_untouched(races, tmp_path, stored):
    (tmp_path / "box" / FILE).write_bytes(stored)
    assert (family := races()).race(30) == "30 seconds."
    assert (family.records.fastest, (tmp_path / "box" / FILE).read_bytes()) == ({"Ada": 30}, stored)


def test_earlier_records_count_also_with_a_key_that_is_not_known(races, tmp_path):
    stored = '{"format": 1, "note": "ours", "games": {"flash": {"played": 7, "draws": 2, "fastest": {"Ben": 31}}}}'
    (tmp_path / "box" / FILE).write_text(stored)
    assert (family := races()).race(30) == "30 seconds. A new family record!"
    assert (family.records.played, family.records.fastest) == (7, {"Ada": 30, "Ben": 31})
    assert (tmp_path / "box" / FILE).read_text() == stored


def test_the_head_start_is_counted_down_and_is_given_once_a_round(races):
    family = races(head_start_player=1, head_start_seconds=10)
    family.race(20, "hose_broken", seat=1)
    (first, ahead), (second, behind) = (said for said in family.spoken if said[0].endswith("Go!"))
    assert (first, second, behind - ahead) == ("Ada! Go!", "Everybody! Go!", pytest.approx(10))
    assert sum(lights == ("amber",) and hertz == 1568 for lights, hertz in family.shown) >= 7
    assert family.race(5, seat=1) == "25 seconds."
    assert family.race(12, seat=0).startswith("22 seconds.")


@pytest.mark.parametrize(("ahead", "held"), [(0, [(0, 1), ()]), (2, [(0, 1), (0,), ()])])
def test_each_player_is_held_until_their_own_green_light(taught, ahead, held):
    races, told = Races(taught("flash"), head_start_player=ahead), []
    races.sound._hold, races.announcer.seating = told.append, Seating(2)
    races.say("race_started")
    assert told == held
    assert "To the hoses!" in races.spoken[0][0]


def test_nobody_is_held_for_a_light_that_never_comes(taught):
    races, told = Races(taught("flash")), []
    races.sound._hold, races.announcer.seating = told.append, Seating(2)
    races.sound.buzzer.hear = lambda announcement: None
    races.say("race_started")
    races.sound.hush()
    assert told == [(0, 1), ()]
