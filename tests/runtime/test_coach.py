"""Help for a stuck child, the set-up, the score, and games by hand before anything is taught."""

from dataclasses import asdict, replace
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.announce.announcer import Announcer, Wording
from companion.announce.explained import Explained
from companion.announce.narrator import Narrator
from companion.engine.answers import ways
from companion.engine.drawing import GREEN
from companion.engine.game import Help
from companion.engine.hints import THE_THING, hints_for
from companion.engine.rules import Roll, Seating, Setup, event
from companion.games import NAMES, game_named
from companion.games.ambulance.deck import COLOURS
from companion.games.flash.rules import Claim, Start, WaterOn
from companion.runtime.coach import LOSING_STREAK, Coach
from companion.runtime.table import Table
from companion.session import commands
from companion.session.match import Match
from companion.session.state import Asked, Memory, Session
from companion.settings import Settings, change_settings
from companion.storage.box import Box
from companion.web.state import state_of
from companion.words import LANGUAGES, speak_in
from tests.games.flash.test_referee import HOSE, view
from tests.games.flash.test_referee import state as flash_state
from tests.games.worlds import Ambulance, Cat
from tests.helpers import Ear, random_move
from tests.web.tables import answer

SETUPS = {"flash": {"longest_hose": 7, "hydrant_spaces": 5}, "ambulance": Ambulance.taught, "cat": Cat.taught}


def states_of(name, seed, moves=40):
    game, chance = game_named(name), Random(seed)
    match = Match.begin(game, Setup(3, SETUPS[name]))
    while not match.is_over and match.moves < moves:
        yield match.state
        match = match.after(random_move(game, match.state, chance))


@given(st.sampled_from(NAMES), st.integers(0, 10**6), st.sampled_from(list(LANGUAGES)), st.booleans())
def test_every_hint_names_a_legal_move_also_in_a_game_that_adds_nothing(name, seed, language, is_bare):
    game = replace(game_named(name), help=Help()) if is_bare else game_named(name)
    speak_in(language)
    for state in states_of(name, seed, 15):
        legal = [{"action": type(action).__name__, **asdict(action)} for action in game.rules.legal_actions(state)]
        hints = hints_for(game, state, None, game.scoreboard(state).turn, None)
        assert [hint["step"] for hint in hints][-1:] == ([] if game.referee().races(state) else [THE_THING])
        assert all(any(hint["move"].items() <= action.items() for action in legal) for hint in hints)
        assert len({Wording(game).saying(hint).text for hint in hints}) == len(hints)


@given(st.integers(0, 10**6))
def test_no_hint_depends_on_a_face_down_card(seed):
    game, chance = game_named("ambulance"), Random(seed)
    for state in states_of("ambulance", seed):
        colours = {card: tuple(chance.choices(COLOURS, k=2)) for card in state.row}
        row, pile = (tuple(chance.sample(cards, len(cards))) for cards in (state.row, state.pile))
        other = replace(state, colours={**state.colours, **colours}, row=row, pile=pile)
        hints = hints_for(game, state, None, state.turn, None)
        assert hints == hints_for(game, other, None, state.turn, None)
        assert not [card for card in state.row if card in repr(hints)]


class Family:
    """Plays by hand. Each round of the loop is a second."""

    def __init__(self, box, game, players=2, **settings):
        change_settings(box, settings)
        self.ear, self.heard = Ear(), []
        self.table = Table(box, Announcer(self.ear), Random(0))
        self.table.obey(commands.Health("camera", "unplugged"))
        self.table.obey(commands.Begin(game, players))

    def wait(self, seconds):
        """The second and the step of each hint."""
        found = []
        for second in range(1, seconds + 1):
            earlier = len(self.ear.heard)
            self.table.do_rounds()
            found += [(second, heard.event["step"]) for heard in self.ear.heard[earlier:]]
        return found

    def play(self, *actions):
        answer(self.table, next(path for path, own in ways(self.table.snapshot.asked.question) if own == actions))

    def facts(self, name):
        return [heard.event.facts for heard in self.ear.heard if heard.event.name == name]


@pytest.mark.parametrize(
    ("settings", "helped"),
    [
        ({"levels": ["little"]}, [(10, 1), (20, 2), (30, 3)]),
        ({"levels": ["child"], "voice": "quiet"}, [(15, 1), (25, 2), (35, 3)]),
        ({}, [(19, 1), (29, 2), (39, 3)]),
        ({"levels": ["grown-up", "little"]}, []),
        ({"voice": "quiet"}, []),
    ],
)
def test_help_grows_by_the_players_level_and_then_keeps_quiet(tmp_path, settings, helped):
    assert Family(Box(tmp_path), "ambulance", **settings).wait(200) == helped


@pytest.mark.parametrize("name", NAMES)
def test_a_little_one_who_is_stuck_at_every_move_is_helped_to_the_end(taught, name):
    family, chance = Family(taught(name), name, levels=["little", "little"]), Random(1)
    while (snapshot := family.table.snapshot).mode != "over":
        if not snapshot.wording.game.referee().races(snapshot.state):
            hints = family.wait(30)
            assert (hints[0][0] <= 20, hints[-1][1]) == (True, THE_THING)
        told = family.facts("hint")[-1]["move"] if family.facts("hint") else {}
        possible = [(path, own) for path, own in ways(snapshot.asked.question) if own]
        obeying = [
            path
            for path, own in possible
            if told.items() <= {"action": type(own[0]).__name__, **asdict(own[0])}.items()
        ]
        answer(family.table, chance.choice(obeying or [path for path, _own in possible]))
    hints_and_before = [(one, other) for one, other in pairwise(family.ear.heard) if other.event.name == "hint"]
    assert not [one.saying.text for one, other in hints_and_before if one.saying.text == other.saying.text]


def test_any_child_can_ask_and_the_very_thing_is_ringed(taught):
    family = Family(taught("cat"), "cat", voice="quiet")
    for asking in (commands.AskForHelp(), commands.Press("seat-2")):
        family.table.obey(asking)
    assert [hint["step"] for hint in family.facts("hint")] == [2, 3]
    shown = state_of(family.table.snapshot)
    assert shown["asides"][-1]["text"].startswith("Put a large fire on spot")
    assert GREEN in [shape["attributes"].get("stroke") for shape in shown["game"]["drawing"]["shapes"]]


def coached(name, state, reading=None, **settings):
    announcer, game = Announcer(ear := Ear()), game_named(name)
    announcer.wording = Wording(game)
    coach = Coach(announcer, Settings(**settings), dict)
    session = Session(Match(game, Setup(2), state, {}), Memory(game.referee(), witnessed=True), reading)
    coach.follow(session, True)
    return coach, session, ear


def said_after(coach, session, ear, seconds=40):
    for _ in range(seconds):
        coach.pass_time(1)
        coach.follow(session, True)
    return [heard.saying.text for heard in ear.heard]


def test_a_blocked_player_hears_which_fire_it_is_and_who_has_the_water():
    state = game_named("cat").rules.start(Setup(2, Cat.taught)).state
    space = max(space for space, floor in enumerate(state.space_floors) if floor == 1)
    state = replace(state, phase="rolling", space=space, fires=("large", *[None] * 8), buckets=(1, 2))
    coach, session, ear = coached("cat", state, Cat.shown(state))
    for _ in range(5):
        coach.after(event("held_up"), session.match)
        coach.follow(session, True)
    assert [heard.saying.text for heard in ear.heard] == ["He can't go on while spot 1 burns. Player 2 has the water."]


def test_a_child_who_cannot_say_what_was_rolled_is_told_to_roll_again():
    state = next(state for state in states_of("cat", 1) if state.phase == "rolling")
    coach, session, ear = coached("cat", state, Cat.shown(state), levels=("little", "little"))
    asked = Asked(session.match.game.by_hand(state), "ruling", 1)
    assert "roll the die" in said_after(coach, replace(session, asked=asked), ear)[-1]


def test_go_at_a_table_where_nothing_has_happened_asks_for_help():
    state = next(state for state in states_of("ambulance", 1) if state.phase == "turning")
    coach, session, ear = coached("ambulance", state, Ambulance.shown(state), voice="quiet")
    coach.follow(replace(session, memory=replace(session.memory, called=True)), True)
    coach.follow(session, True)
    assert [heard.saying.text for heard in ear.heard] == ["The road needs this colour next: red."]


@pytest.mark.parametrize(
    ("levels", "allowed", "count"), [(["little"], True, 1), (["little"], False, 0), (["child"], True, 0)]
)
def test_a_race_has_help_only_for_a_little_one_and_only_if_allowed(levels, allowed, count):
    reading = view({"tiles": (HOSE[0], None, None)}).reading
    said = said_after(*coached("flash", flash_state("race"), reading, levels=levels, help_in_races=allowed))
    assert said == ["Player 1! Your hose goes on just above the middle."] * count


def test_after_a_failed_claim_it_says_where_the_hose_goes_on():
    reading = view({"tiles": (HOSE[0], None, None)}).reading
    said = said_after(*coached("flash", flash_state("mending", caller=0, first_wrong=2), reading))
    assert said[1] == "Player 1! Your hose goes on just above the middle."


def test_the_set_up_is_explained_once_and_only_where_the_table_is_not_ready():
    state = next(states_of("ambulance", 1))
    ready = Ambulance.shown(state)
    coach, session, ear = coached("ambulance", state, replace(ready, backs=()), voice="quiet")
    for reading in (replace(ready, backs=ready.backs[:3]), ready, replace(ready)):
        coach.follow(replace(session, reading=reading), True)
    assert ear.names == ["set_up_streets", "who_starts"]
    assert coached("ambulance", state, ready)[2].names == ["who_starts"]
    seating = flash_state("seating")
    assert [coached("flash", seating, view(one).reading)[2].names for one in ({}, {"places": 5})] == [["handicap"], []]


def flash_game(box, winners, **settings):
    family = Family(box, "flash", **settings)
    answer(family.table, (0,))
    for seat in winners:
        for action in (Start(), WaterOn(), Claim(seat)):
            family.play(action)
    return family


def test_it_cheers_along_and_with_no_camera_says_nothing_of_hands_or_of_clearing(tmp_path):
    texts = [heard.saying.text for heard in flash_game(Box(tmp_path), [0, 1, 1]).ear.heard]
    scores = [texts[at + 1] for at, text in enumerate(texts) if "gets a medal" in text]
    assert scores == ["Player 1 is ahead.", "It's neck and neck.", "2 medals! One more to win."]
    assert "Hands off, I'm checking." not in texts
    assert not any("Clear the boards" in text for text in texts[: texts.index("Water on!")])


def test_a_player_who_keeps_losing_is_offered_the_head_start(tmp_path):
    offers = [flash_game(Box(tmp_path), [0] * 3).facts("head_start_offer") for _ in range(LOSING_STREAK)]
    assert offers == [[]] * LOSING_STREAK
    assert state_of(flash_game(Box(tmp_path), []).table.snapshot)["head_start_for"] == 1


def test_what_is_explained_counts_for_each_player_and_is_remembered(tmp_path):
    def evening(*seats):
        explained, spoken = Explained(tmp_path / "explained.json"), []
        narrator = Narrator("quiet", [("Ada", "child"), ("Ben", "little"), ("Papa", "grown-up")], explained)
        announcer = Announcer(ear := Ear())
        announcer.wording, announcer.seating = Wording(game_named("cat")), Seating(3, turn=0)
        for seat in seats:
            announcer.say(event("rolled", seat=seat, face="move-2"), event("go_to", space=2))
            spoken.append(sum(bool(narrator.words(heard)) for heard in ear.heard[-2:]))
        explained.save()
        return spoken

    assert evening(0, 0, 0, 1, 2) == [2, 1, 1, 2, 0]
    assert evening(0, 1, 1) == [1, 2, 1]


def test_the_most_frequent_lines_have_several_wordings():
    announcer, narrator = Announcer(ear := Ear()), Narrator()
    announcer.wording = Wording(game_named("cat"))
    announcer.say(*[event("turn", seat=0), event("mended")] * 8)
    assert len({narrator.words(heard) for heard in ear.heard}) == 4 + 3


@pytest.mark.parametrize("name", ["flash", "ambulance"])
def test_a_game_is_played_by_hand_before_anything_is_taught_and_can_be_carried_on(tmp_path, name):
    def opened():
        (table := Table(Box(tmp_path), Announcer(), Random(0))).open()
        return table

    table, chance = opened(), Random(2)
    answer(table, (NAMES.index(name),))
    while table.snapshot.mode != "over":
        if table.snapshot.moves == 3:
            answer(table := opened(), (0,))
            table.obey(commands.Health("camera"))
        state_of(table.snapshot)
        possible = [path for path, own in ways(table.snapshot.asked.question) if own and own != (Roll("car"),)]
        answer(table, chance.choice(possible))
    assert table.books.records()[name].played == 1


def test_a_game_that_was_begun_by_hand_is_watched_once_it_is_taught(taught, tmp_path):
    (table := Table(Box(tmp_path / "box"), Announcer(), Random(0))).obey(commands.Begin("flash", 2))
    answer(table, (0,))
    taught("flash")
    table.obey(commands.Refresh())
    assert (table.session.memory.blind, table.snapshot.state.longest_hose) == (False, table.snapshot.model.longest_hose)
