import re
from itertools import pairwise
from random import Random

import pytest

from companion.announce.announcer import Announcer, Wording
from companion.announce.narrator import Narrator
from companion.engine.rules import Setup, event
from companion.games import NAMES, game_named, guide_to
from companion.session.match import Match
from companion.words import LANGUAGES, speak_in
from tests.games.cat.houses import FLOORS
from tests.games.worlds import DECK
from tests.helpers import random_move

TAUGHT = {"cat": FLOORS, "ambulance": {"colours": DECK}, "flash": {"longest_hose": 6, "hydrant_spaces": 4}}
TURN, ROLLED, GO_TO = event("turn", seat=0), event("rolled", seat=0, face="move-2"), event("go_to", space=2)
CHOICE = event("step_or_bucket"), event("either", go=event("step"), other=event("bucket"))


class Listening:
    def __init__(self, level, players=()):
        self.narrator, self.announcer, self.spoken = Narrator(level, players), Announcer(self), []
        self.announcer.wording = Wording(game_named("cat"), ["Ada"])

    def hear(self, announcement):
        self.spoken.append(self.narrator.words(announcement))

    def hush(self):
        pass

    def __call__(self, *events):
        self.spoken = []
        with self.announcer.batch():
            self.announcer.say(*events) if events else self.announcer.repeat()
        return " ".join(filter(None, self.spoken))


def test_the_guide_stops_repeating_what_is_known_until_it_goes_wrong():
    say = Listening("guide")
    turns = [(say(TURN), say(ROLLED, GO_TO)) for _ in range(3)]
    assert turns[0] == turns[1] == ("Ada, roll the die.", "Two steps! Put the firefighter on space 2.")
    assert turns[2] == ("Ada!", "Two steps!")
    assert say.narrator.reminder == "Put the firefighter on space 2."
    assert say(event("wrong_steps", space=2)).startswith("Count the steps again.")
    assert [say(ROLLED, GO_TO) for _ in range(2)] == [turns[0][1], turns[2][1]]


@pytest.mark.parametrize("level", ["little", "child"])
def test_a_child_never_hears_the_same_roll_or_call_twice_running(level):
    say = Listening("guide", [("Ada", level)])
    assert [say(ROLLED) for _ in range(3)] == ["Two steps!", "Two steps again!", "Two steps!"]
    calls = [say(told) for _ in range(9) for told in (event("water_or_roll", seat=0), TURN)][4:]
    assert all(one and one != other for one, other in pairwise(calls))


def test_quiet_says_only_faults_rolls_turns_and_celebrations():
    say = Listening("quiet")
    assert say(event("house_ready"), TURN) == "Ada!"
    assert (say(ROLLED, GO_TO), say.narrator.reminder) == ("Two steps!", "")
    assert say(event("moved", space=12), event("cat_picked_up")) == "You've got the cat! Now back to the truck."
    assert say(event("no_fire_due", spot=3)) == "Take the fire off spot 3."


def test_a_question_is_spoken_at_once_only_where_the_table_cannot_answer_it():
    say = Listening("quiet")
    assert (say(*CHOICE), say.narrator.reminder) == ("", "One step, or a bucket? Go: Step. Other: Bucket.")
    by_hand = say(GO_TO, event("offer", choice=event("done"), number=1))
    assert by_hand == "Put the firefighter on space 2. Done? Go means yes. Other means no."


def test_what_the_family_asks_for_is_spoken_in_full():
    say, full = Listening("quiet"), "Put the firefighter on space 2."
    say(ROLLED, GO_TO)
    assert say() == f"Two steps! {full}"
    say(ROLLED, GO_TO)
    assert say(GO_TO) == full
    assert say(event("taken_back"), GO_TO) == f"I took that back. {full}"


def sayings_of(name):
    game, chance = game_named(name), Random(1)
    wording, events = Wording(game), [event("how_to_play")]
    for players in (2, 4):
        match = Match.begin(game, Setup(players, TAUGHT[name]))
        while not match.is_over and match.moves < 300:
            before, match = match.state, match.after(random_move(game, match.state, chance))
            events += [
                *match.events,
                game.questions.prompt(before).event,
                *game.questions.put_back(match.state, before),
            ]
    facts = {"seat": 1, "seats": [0, 1], "tile": 3, "spaces": 2, "spot": 4, "space": 5, "to": 2, "card": "red-1"}
    facts |= {"size": "small", "colour": "red", "fits": True, "count": 2}
    for told in events + [event(other, **facts) for other in game.phrases if other != "these_players"]:
        try:
            yield wording.saying(told).text
        except KeyError:  # it has facts of its own, and comes in play
            continue


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_no_sentence_has_two_numbers(name, language):
    speak_in(language)
    number = r"\d+" + r"|\b(?:one|two|three|four|five|six|seven|eight|nine)\b" * (language == "en")
    sentences = {sentence for text in sayings_of(name) for sentence in re.split(r"[.!?]", text.lower())}
    assert len(sentences) > 40
    assert [sentence for sentence in sentences if len(re.findall(number, sentence)) > 1] == []


@pytest.mark.parametrize("name", NAMES)
def test_how_to_play_is_about_a_minute_of_words_with_a_picture_for_each_page(name):
    pages = guide_to(name)
    assert 80 < sum(len(page.words.split()) for page in pages) < 150
    assert all(page.shapes for page in pages)
