"""The voice's and the pastimes' parts of the page, in real Chromium. Its speech synthesis is a stand-in."""

import pytest
from playwright.sync_api import expect

from companion.announce.outlets import Speaker
from companion.games import guide_to
from companion.session import commands
from companion.session.records import GameRecords, Records
from companion.settings import change_settings, load_settings
from hardware import voice
from tests.helpers import until
from tests.web.browsing import Unplugged, companion

pytestmark = pytest.mark.slow
HEAR = Speaker.hear
SYNTHESIS = """
window.spoken = [];
const voices = ["com.apple.speech.synthesis.voice.Bells", "com.apple.voice.compact.en-US.Samantha"];
speechSynthesis.getVoices = () => voices.map((voiceURI) => ({ voiceURI, lang: "en-US", localService: true }));
Object.defineProperty(SpeechSynthesisUtterance.prototype, "voice", { set: (one) => (window.chosen = one.voiceURI) });
navigator.audioSession = {};
speechSynthesis.speak = (words) => setTimeout(() => (spoken.push(`${words.lang} ${words.text}`), words.onend()));
"""


def test_one_phone_is_the_speaker_and_reads_how_to_play(new_phone, taught, monkeypatch):
    by_the_pi = []
    monkeypatch.setattr(Speaker, "hear", HEAR)
    monkeypatch.setattr(voice, "speak", lambda utterance, cut: by_the_pi.append(utterance.text))
    with companion(taught("cat"), camera=Unplugged()) as appliance:
        phone, (first, second) = appliance.context.sound.voices.phone, (new_phone(), new_phone())
        for page in (first, second):
            page.add_init_script(SYNTHESIS)
            page.goto(appliance.url)
            page.click("nav [href='#set-up']")
            page.check("#phone-speaks")
            until(lambda: phone.phone)
        expect(first.locator("#phone-speaks")).not_to_be_checked()
        assert appliance.context.sound.speaker.speech.finish(60)
        by_the_pi.clear()
        appliance.loop.post(commands.Begin("cat", 2))
        until(lambda: "en Let's play Save the cat!" in second.evaluate("spoken"))
        with second.expect_response("**/miaow.wav"):
            appliance.loop.post(commands.Say("cat_picked_up"))
        until(lambda: "got the cat" in second.evaluate("spoken.at(-1)"))

        second.click("nav [href='#play']")
        second.click("#how-to-play")
        expect(second.locator("#guide-picture svg")).to_be_visible()
        until(lambda: second.evaluate("spoken.at(-1)") == f"en {guide_to('cat')[0].words}")
        assert by_the_pi == []
        assert second.evaluate("[chosen.split('.').at(-1), navigator.audioSession.type]") == ["Samantha", "playback"]

        second.reload()
        expect(second.locator("#unmute")).to_be_visible()
        until(lambda: phone.phone is None)
        appliance.loop.post(commands.Say("hello"))
        until(lambda: by_the_pi[-1:] == ["Hello! Let's play."])


def test_the_level_and_the_head_start_are_saved_and_records_show_names_as_text(new_phone, taught):
    change_settings(box := taught("flash"), {"names": ["", "<i>Ben"]})
    flash = GameRecords(played=3, wins={"<i>Ben": 2, "#1": 1}, fastest={"#1": 21.5})
    (box.folder / "records.json").write_text(Records(games={"flash": flash}).model_dump_json(indent=1))
    with companion(box, camera=Unplugged()) as appliance:
        (page := new_phone()).goto(appliance.url)
        page.click("#show-records")
        expect(page.locator("#records tbody tr")).to_have_text(["<i>Ben2", "Player 1121.5s"])
        page.keyboard.press("Escape")
        page.click("nav [href='#set-up']")
        page.locator("#head-starters").get_by_label("<i>Ben").check()
        page.check("#voice [value=quiet]")
        until(lambda: appliance.context.sound.speaker.narrator.level == "quiet")
        assert load_settings(box).head_start_player == 2


def test_a_wrong_level_or_sound_is_refused_by_name(phone):
    assert "quiet" in phone.post("/api/voice", json={"voice": "quite"}).json()["error"]
    assert phone.post("/api/voice", content=b'{"voice": "\\ud800"}').status_code in (400, 422)
    assert phone.get("/api/voice/bark.wav").status_code == phone.post("/api/guides/chess/0").status_code == 404
