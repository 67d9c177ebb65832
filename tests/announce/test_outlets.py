import threading
from unittest.mock import MagicMock

import pytest

from companion.announce.announcer import Announcement, Announcer, Wording
from companion.announce.outlets import Buzzer, Speaker
from companion.announce.tunes import BEEP_SECONDS, tune_for
from companion.engine.rules import event
from companion.engine.saying import Cue, Saying
from companion.games import game_named
from hardware.errors import DeviceError
from tests.helpers import Ear


def shown(saying, mute=False):
    panel = MagicMock()
    buzzer = Buzzer(panel, wait=lambda cut, seconds: False)
    buzzer.mute = mute
    buzzer.hear(Announcement(event("any"), saying))
    assert buzzer.tunes.finish(60)
    buzzer.tunes.close()
    return [call.args for call in panel.show.call_args_list]


@pytest.mark.parametrize("tile", [1, 4, 7])
def test_a_fault_beeps_its_tiles_number_and_stays_red(tile):
    saying = Saying("", Cue.FAULT, tile)
    assert sum(note.seconds == BEEP_SECONDS for note in tune_for(saying).notes) == tile
    assert shown(saying)[-1] == (("red",), 0)


def test_mute_keeps_the_lights():
    steps = shown(Saying("", Cue.FANFARE), mute=True)
    assert not any(hertz for _, hertz in steps)
    assert steps[-1][0] == ("green",)


def test_every_cue_and_face_has_its_own_tune():
    faces = [tune_for(Saying("", Cue.ROLL, face)) for face in range(1, 7)]
    cues = [tune_for(Saying("", cue)) for cue in Cue if cue != Cue.NONE]
    assert len({*faces, *cues}) == len(faces) + len(cues)
    assert len({tune.notes[-2].lights for tune in faces}) == 6


def test_a_missing_voice_is_reported_and_so_is_its_return():
    reports = []
    speaker = Speaker(reports.append, MagicMock(side_effect=[DeviceError("No speaker."), None]))
    Announcer(speaker).say(event("hello"), event("hello"))
    assert speaker.speech.finish(60)
    speaker.speech.close()
    assert [str(report) for report in reports] == ["No speaker.", "None"]


def test_a_ruling_hushes_the_one_before_but_not_itself():
    announcer = Announcer(ear := Ear())
    with announcer.batch():
        for _ in range(2):
            announcer.hush()
            announcer.say(event("hello"))
    assert ear.hushes == 1


def test_the_start_is_one_signal_after_all_that_was_still_to_be_said():
    happened, talking = [], threading.Event()

    def say(utterance, cut):
        talking.wait()
        happened.append(utterance.text)

    speaker = Speaker(lambda trouble: None, say)
    panel = MagicMock(show=lambda lights, hertz: happened.extend(lights))
    buzzer = Buzzer(panel, lambda cut, seconds: not speaker.speech.finish(60), speaker)
    announcer = Announcer(speaker, buzzer)
    announcer.wording = Wording(game_named("flash"))
    announcer.say(event("racing"), event("race_started"))
    talking.set()
    assert buzzer.tunes.finish(60)
    assert happened[:4] == ["Build your hose to the fire!", "To the hoses! Ready?", "red", "amber"]
    assert sorted(happened[4:]) == ["Go!", "green"]
