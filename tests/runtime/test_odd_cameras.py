from random import Random

import pytest

from companion.announce.announcer import Announcer
from companion.games.flash.practice.players import FlashPractice
from companion.runtime.replay import replay
from companion.runtime.table import Table
from companion.session import commands
from companion.vision.cameras import corrected
from hardware.cameras import Frame
from tests.helpers import SEED, Ear

pytestmark = pytest.mark.slow
BOARDS = FlashPractice(SEED, 2).draw()


@pytest.mark.parametrize("flaw", [pytest.param("mirrored", marks=pytest.mark.long), "too_dark"])
def test_it_is_said_once_the_game_goes_on_by_hand_and_the_mend_is_seen(taught, tmp_path, flaw):
    table = Table(taught("flash"), Announcer(ear := Ear()), Random(0), record=tmp_path / "recorded")
    table.obey(commands.Begin("flash", 2))
    ear.take()
    odd = BOARDS // 40 if flaw == "too_dark" else corrected(BOARDS, {flaw})
    for second in range(12):
        table.see(Frame(odd, second))
    assert ear.heard[0].event.facts == {"flaws": [flaw]}
    assert table.snapshot.troubles["picture"] in ear.heard[0].saying.text
    assert ear.take() == ["camera_odd", "lay_boards", "how_many_players", "offer"]

    table.obey(commands.Answer(table.snapshot.asked.number, (0,)))
    assert (table.snapshot.moves, table.snapshot.asked.question.choices[0].label.name) == (1, "start_label")

    for second in range(12, 30):
        table.see(Frame(BOARDS, second))
    assert (ear.names.count("camera_back"), ear.names.count("camera_odd"), table.snapshot.troubles) == (1, 0, {})
    assert list(replay(tmp_path / "recorded", Announcer())) == []


def test_one_dark_frame_is_not_worth_a_word(taught):
    table = Table(taught("flash"), Announcer(ear := Ear()), Random(0))
    table.obey(commands.Begin("flash", 2))
    ear.take()
    for number, image in enumerate((BOARDS, BOARDS, BOARDS // 40, BOARDS, BOARDS, BOARDS)):
        table.see(Frame(image, number / 5))
    assert ear.take() == ["handicap", "boards_seen"]
