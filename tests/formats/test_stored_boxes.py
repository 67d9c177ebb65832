"""Boxes as each format stores them, drawn by the practice table.

`box-2` has a recording of format 2, and format 1 of the records and of a draft. `box-4` has a recording of format 3,
and format 1 of a report's words, of the secrets and of what was explained.
"""

import dataclasses
import shutil
from pathlib import Path

import pytest

from calibration.photos import load_photo
from companion.announce.announcer import Announcer
from companion.announce.explained import Explained
from companion.games import NAMES, game_named
from companion.runtime.replay import replay
from companion.session.journal import read_journal
from companion.session.records import records_of
from companion.settings import load_settings
from companion.storage.access import Access
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.draft import Draft
from companion.web.pairing import Pairing
from tests.helpers import Ear

pytestmark = pytest.mark.slow
STORED_ACTIONS = {
    "flash": "Sit(places starts spots) Leave(places starts) Ready() Start(early) WaterOn() NoClaim() "
    "Claim(seat first_wrong short) Count(tiles) Unprepared() MoveBoards(spots) FalseStart(seat tiles)",
    "ambulance": "Call(house) TurnUp(card) Lay() TurnBack() LayAnyway(open_end) TurnBackAnyway() Miss() "
    "GiveRepair(seat) Roll(face) Drive(to) UseLight() PassDie() Clear() "
    "AsItLies(road open_end turned ambulance) FinishRound(seat) CountPatient(seat) DeadEnd()",
    "cat": "SetUp(large small) PutOut(spot) TakeBucket() ChooseStep() Move(to) PlaceFire(spot size) "
    "MoveFire(spot to) AsItLies(fires space has_cat) PutOutAnyway(spot)",
}


@pytest.fixture
def box(tmp_path):
    return Box(shutil.copytree(Path(__file__).with_name("box-1"), tmp_path / "box"))


def test_its_settings_lens_and_phones_open(box):
    settings = load_settings(box)
    assert (settings.language, settings.volume, settings.names) == ("de", 60, ("Zoë", "Papa"))
    assert (settings.house_rules, settings.panel.go) == (("careful-descent",), 26)
    assert (settings.camera.mains_hertz, settings.camera.rolling_area) == (60, (0.7, 0.1, 1, 0.9))
    assert box.lens().fx == 1100
    assert Pairing(box).knows("a phone of the tests")


def test_its_lessons_are_learnt_and_its_games_end_as_they_did(box):
    flash, ambulance, cat = saved = [read_journal(path) for path in sorted(box.folder.glob("journals/*"))]
    for journal in saved:
        game = journal.match.game
        assert journal.match.is_over
        assert not journal.damaged
        assert game.taught(model_store.model_of(box, game.name)).keys() == journal.match.setup.taught.keys()
    assert [player.medals for player in flash.match.state.players] == [0, 0, 0, 3]
    assert [player.delivered for player in ambulance.match.state.players] == [3, 0, 0]
    assert (cat.match.state.burning, cat.match.state.space) == (9, 4)


def test_its_die_is_learnt(box):
    rolled = load_photo(box.lesson_folder("ambulance-die") / "car" / "1.jpg")
    assert model_store.reader_of(box, "ambulance-die").read(rolled.image).face == "car"


def test_its_report_replays(box):
    assert list(replay(box.folder / "reports", Announcer())) == []


@pytest.mark.parametrize("name", NAMES)
def test_every_action_that_a_journal_may_hold_is_still_known(name):
    kinds = game_named(name).rules.ACTIONS
    known = [f"{kind.__name__}({' '.join(field.name for field in dataclasses.fields(kind))})" for kind in kinds]
    assert " ".join(known) == STORED_ACTIONS[name]


def test_the_second_box_replays_its_report_and_the_familys_last_words(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("box-2"), tmp_path / "box")
    assert list(replay(folder / "reports", Announcer(ear := Ear()))) == []
    assert ear.names == ["fire_on_other_floor"]
    state = read_journal(folder / "journals" / "000001.jsonl").match.state
    assert (state.space, state.fire_on(7), state.turn, state.away) == (2, "small", 1, {2})


def test_the_second_box_has_its_records_its_voice_and_its_draft(tmp_path):
    box = Box(shutil.copytree(Path(__file__).with_name("box-2"), tmp_path / "box"))
    flash, settings, draft = records_of(box)["flash"], load_settings(box), Draft.load(box, "cat").kept
    assert (flash.played, flash.wins, flash.fastest, flash.last_race) == (2, {"Zoë": 1, "#2": 1}, {"Zoë": 23.4}, 31)
    assert (settings.voice, settings.speaker) == ("quiet", "Mini")
    assert (settings.head_start_player, settings.head_start_seconds) == (1, 8)
    assert (list(draft.photos), draft.done, draft.at) == (["house"], ["house"], "spaces")
    assert {answer.key: answer.value for answer in draft.answers} == {("truck",): (724, 926), ("spaces", 0): (661, 846)}


def test_the_fourth_box_has_its_levels_its_winner_its_secrets_and_what_was_explained(tmp_path):
    box = Box(shutil.copytree(Path(__file__).with_name("box-4"), tmp_path / "box"))
    settings, flash, secrets = load_settings(box), records_of(box)["flash"], Access(box).secrets()
    assert (settings.levels, settings.help_in_races) == (("little", "grown-up"), True)
    assert (flash.played, flash.wins) == (1, {"Papa": 1})
    assert (secrets.code, secrets.network, secrets.password) == ("853374", "Companion-99", "982562601304")
    assert Explained(box.folder / "explained.json").times("Zoë", "cat/go_to") == 2
