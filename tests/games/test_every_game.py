"""What every registered game must do."""

import json
import shutil
from itertools import islice, pairwise
from random import Random

import pytest

from companion.announce.announcer import Announcer, Wording
from companion.announce.narrator import Narrator
from companion.demo.game import Demo, teach_practice_box
from companion.engine.answers import ways
from companion.engine.rules import Refusal, Roll
from companion.engine.saying import Cue
from companion.games import NAMES, game_named, practice_of
from companion.practice.script import Slips
from companion.runtime.replay import replay
from companion.session import commands, menus
from companion.session.journal import last_saved
from companion.session.match import Match
from companion.settings import change_settings
from companion.storage.box import Box
from companion.storage.serialising import line
from companion.teaching.subjects import die_of
from companion.vision.spec.sight import Silent
from companion.web.state import state_of
from companion.words import LANGUAGES, speak_in
from tests.helpers import SEED, Ear, press_through, random_move, setup_of

pytestmark = pytest.mark.parametrize("name", NAMES)
MOST_MOVES = 20_000


def random_game(box, name, seed):
    game, chance = game_named(name), Random(seed)
    match = Match.begin(game, setup_of(box, name, game.rules.PLAYERS[seed % len(game.rules.PLAYERS)]))
    while not match.is_over:
        assert match.moves < MOST_MOVES, "random play is stuck"
        before = match.state
        match = match.after(random_move(game, before, chance))
        yield match, before, match.events


def questions_in(question):
    yield question.event
    for choice in question.choices:
        yield choice.label
        if choice.then:
            yield from questions_in(choice.then)


def test_every_change_of_players_that_is_offered_can_be_made_and_taken_back(taught, name):
    changes = set()
    for match, _before, _events in islice(random_game(taught(name), name, 0), 60):
        for _labels, actions in ways(menus.players(match)):
            later = match.after(actions)
            assert not later.game.questions.put_back(later.state, match.state) or "Join" not in str(actions)
            changes |= {type(action).__name__ for action in actions}
    assert "Join" in changes


def test_random_play_ends_and_its_journal_replays(taught, name):
    box = taught(name)
    for seed in range(20):
        *_, (match, _, events) = random_game(box, name, seed)
        assert events[-1].name == "game_over"
        assert {"winners", "reason"} <= events[-1].facts.keys()
        head, *moves = (json.loads(line(stored)) for stored in match.lines)
        again = Match.from_head(head)
        for move in moves:
            again = again.replayed(move)
        assert again.state == match.state


@pytest.mark.parametrize("language", LANGUAGES)
def test_everything_has_words(taught, name, language):
    speak_in(language)
    game = game_named(name)
    wording = Wording(game, ["{Zoë}"])
    for _, (match, before, events) in zip(range(250), random_game(taught(name), name, 3), strict=False):
        asked = [*questions_in(game.by_hand(before)), *questions_in(game.questions.prompt(before))]
        for event in (*events, *asked, *game.questions.put_back(match.state, before)):
            assert wording.saying(event).text, event
        board = game.scoreboard(match.state)
        assert all(tally.words for tallies in (*board.seats, board.shared) for tally in tallies)


def test_a_move_out_of_turn_is_refused_with_a_reason(taught, name):
    game, chance, refused = game_named(name), Random(0), 0
    states = [before for _, before, _ in random_game(taught(name), name, 2)]
    for _ in range(400):
        try:
            game.rules.apply(chance.choice(states), random_move(game, chance.choice(states), chance)[0])
        except Refusal as refusal:
            refused += 1
            assert Wording(game).saying(refusal.reason).text
    assert refused


def test_each_face_sounds_different(taught, name):
    game, counts = game_named(name), {}
    for seed in range(6):
        for match, _, events in random_game(taught(name), name, seed):
            rolled = [fields["face"] for kind, fields in match.line["play"] if kind == Roll.__name__]
            heard = [saying.count for saying in map(Wording(game).saying, events) if saying.cue == Cue.ROLL]
            assert len(rolled) == len(heard)
            counts.update(zip(rolled, heard, strict=True))
    assert counts.keys() == game.faces().keys()
    assert len(set(counts.values())) == len(counts)


@pytest.mark.slow
def test_it_is_chosen_set_up_and_played_by_the_panel_alone_and_replays(taught, name, tmp_path):
    ear = Ear()
    with Demo(taught(*NAMES), SEED, [ear], record=tmp_path / "recorded").plugged_in() as demo:
        demo.table.open()
        press_through(demo, [NAMES.index(name)])
        if demo.table.snapshot.mode == "lobby":
            press_through(demo, [1])
        assert demo.table.snapshot.wording.game.name == name
        for _ in demo.frames():
            json.dumps(state_of(demo.table.snapshot))
        assert demo.buzzer.tunes.finish(60)
        assert any(state.state == 0.5 for state in demo.factory.pin(demo.pins.buzzer).states)
    assert not demo.family.disagreements
    assert ear.names[-1] == "game_over"
    again = Ear()
    assert list(replay(tmp_path / "recorded", Announcer(again))) == []
    assert again.names[-1] == "game_over"


def test_with_no_camera_the_buttons_play_it_and_take_back_in_every_phase(taught, name):
    box, chance, ear = taught(name), Random(5), Ear()
    with Demo(box, SEED, [ear]).plugged_in() as demo:
        demo.table.obey(commands.Health("camera", "unplugged"))
        demo.table.open(name, 3)
        for _ in range(MOST_MOVES):
            before = demo.table.snapshot
            path = chance.choice([path for path, actions in ways(before.asked.question) if actions])
            press_through(demo, path)
            assert demo.table.snapshot.moves == before.moves + 1
            demo.press("back")
            assert demo.table.snapshot.state == before.state
            press_through(demo, path)
            if demo.table.snapshot.mode == "over":
                break
    assert ear.names[-1] == "game_over"
    assert last_saved(box).match.state == demo.table.snapshot.state


@pytest.mark.long
def test_the_camera_lost_and_back_changes_nothing(taught, name):
    def ending(lose_camera_every):
        with Demo(taught(name), SEED).plugged_in() as demo:
            demo.table.obey(commands.Begin(name, 2))
            for frame, _ in enumerate(demo.frames(), 1):
                if frame % lose_camera_every == 0 and demo.table.snapshot.mode != "over":
                    demo.table.obey(commands.Health("camera", "unplugged"))
                    demo.table.obey(commands.Health("camera"))
        assert not demo.family.disagreements
        return demo.table.snapshot.state

    assert ending(37) == ending(10**9)


@pytest.mark.long
def test_moves_are_taken_back_in_front_of_the_camera_and_the_game_goes_on(taught, name):
    ear, furthest = Ear(), 0
    with Demo(taught(name), SEED, [ear]).plugged_in() as demo:
        demo.table.obey(commands.Begin(name, 3))
        for _ in demo.frames():
            if demo.table.snapshot.moves >= furthest + 3 and demo.table.snapshot.mode == "playing":
                furthest = demo.table.snapshot.moves
                demo.press("back")
    assert not demo.family.disagreements
    assert ear.names.count("taken_back") > 3
    assert ear.names[-1] == "game_over"


@pytest.mark.long
def test_with_no_die_taught_the_rolls_are_entered(taught, name, monkeypatch):
    monkeypatch.setattr(Slips, "__call__", lambda self, mistake: False)  # with no die, none can be seen to be cocked
    box = taught(name)
    shutil.rmtree(box.folder / "lessons" / die_of(name), ignore_errors=True)
    with Demo(box, SEED).plugged_in() as demo:
        demo.table.obey(commands.Begin(name, 2))
        list(demo.frames())
    assert not demo.family.disagreements
    assert demo.table.snapshot.mode == "over"


@pytest.mark.long
def test_twenty_editions_with_every_number_of_players(name, tmp_path):
    game, caught = game_named(name), set()
    for seed in range(1, 21):
        teach_practice_box(box := Box(tmp_path / str(seed)), name, seed, Silent())
        for players in game.rules.PLAYERS:
            with Demo(box, seed).plugged_in() as demo:
                demo.table.obey(commands.Begin(name, players))
                list(demo.frames())
            assert not demo.family.disagreements, (seed, players)
            caught.update(demo.family.mistakes_caught)
    assert caught == set(practice_of(game.name, 1, game.rules.PLAYERS[0]).mistakes)


def test_a_practice_game_that_is_left_at_once_leaves_the_camera_working(taught, name):
    with Demo(taught(name), SEED).plugged_in() as demo:
        for frames in (0, 1, 7):
            demo.table.obey(commands.Begin(name, 2))
            for _ in range(frames):
                demo.table.see(demo.family.capture())
            demo.table.obey(commands.LeaveGame())
            demo.table.see(demo.family.capture())
        demo.table.obey(commands.Begin(name, 2))
        assert any(demo.table.snapshot.moves for _ in demo.frames())
    assert not demo.family.disagreements


def letters(heard, narrator):
    return sum(len(narrator.words(one)) for one in heard)


@pytest.mark.long
def test_grown_ups_hear_no_more_than_the_quiet_voice_and_brisk_children_no_more_than_the_bare_guide(taught, name):
    with Demo(taught(name), SEED, [ear := Ear()]).plugged_in() as demo:
        demo.table.obey(commands.Begin(name, 4))
        list(demo.frames())
    rulings = [one for one in ear.heard if not one.is_aside]
    unhelped = [one for one in ear.heard if one.event.name != "hint"]
    children, grown_ups = (
        Narrator(players=[(str(seat), level) for seat in range(4)]) for level in ("child", "grown-up")
    )
    assert letters(ear.heard, children) <= letters(rulings, Narrator("guide"))
    assert letters(unhelped, grown_ups) <= letters(rulings, Narrator("quiet"))


@pytest.mark.long
def test_with_a_stuck_little_one_and_a_dawdler_the_game_reaches_its_end(taught, name):
    change_settings(box := taught(name), {"levels": ["little", "child"]})
    with Demo(box, SEED, [ear := Ear()]).plugged_in() as demo:
        demo.family.stuck, demo.family.dawdling = 0, {1: 4}
        demo.table.obey(commands.Begin(name, 2))
        list(demo.frames())
    assert (list(demo.family.disagreements), demo.table.snapshot.mode) == ([], "over")
    assert 0 < max(demo.family.waits) <= 20
    narrator = Narrator(players=[("Ada", "little"), ("Ben", "child")])
    spoken = [words for one in ear.heard if (words := narrator.words(one))]
    assert not [one for one, other in pairwise(spoken) if one == other]
