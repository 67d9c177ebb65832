"""Random families race, with slips, overrules, take-backs and races that nobody saw begin."""

from random import Random

import pytest

from companion.engine.rules import Setup
from companion.games.flash.game import GAME
from companion.games.flash.reading import BoardReading, Reading, first_bad_joint
from companion.session import commands
from companion.session.match import Match
from companion.session.state import Retaught
from tests.evenings import Evening

SPOTS = {2: [(900, 900), (900, 200)], 3: [(900, 900), (200, 500), (1600, 500)]}
SPOTS[4] = [(900, 900), (200, 500), (900, 100), (1600, 500)]
TAUGHT = {"longest_hose": 6, "hydrant_spaces": 4}
MOST_RACES = 60


class Racers(Evening):
    def __init__(self, seed):
        self.chance, players = Random(seed), 2 + seed % 3
        super().__init__(Match.begin(GAME, Setup(players, TAUGHT)))
        self.spots, self.places, self.starts = SPOTS[players], [4] * players, list(range(1, players + 1))
        self.hoses, self.nozzle = [[] for _ in self.spots], None
        self.show()
        self.press("go")
        self.show()

    def board(self, seat):
        tiles = (*self.hoses[seat], *[None] * (self.places[seat] - len(self.hoses[seat])))
        wrong = first_bad_joint(self.starts[seat], tiles)
        verdict = "broken" if wrong else "complete" if all(tiles) else "short"
        start, places = self.starts[seat], self.places[seat]
        return BoardReading(self.spots[seat], 0, start, places, tiles, self.nozzle == seat, verdict, wrong)

    def show(self, **more):
        return self.look(Reading(tuple(map(self.board, range(len(self.spots))))), **more)

    def prepare(self):
        self.hoses, self.nozzle = [[] for _ in self.spots], None
        self.places = [player.places for player in self.state.players]
        self.starts = [player.start or start for player, start in zip(self.state.players, self.starts, strict=True)]
        self.show()

    def race(self, caller, wrong=None, seen=True):
        for seat, places in enumerate(self.places):
            self.hoses[seat], end = [], self.starts[seat]
            for number in range(1, 1 + (places if seat == caller else self.chance.randrange(places))):
                left = end % 5 + 1 if (seat, number) == (caller, wrong) else end
                self.hoses[seat].append((left, end := self.chance.randint(1, 5)))
        if seen:
            self.show()
        self.nozzle = caller
        return self.show(gap=not seen)

    @property
    def medals(self):
        return [player.medals for player in self.state.players]


@pytest.mark.parametrize("seed", range(12))
def test_random_races_play_on_to_an_end_and_no_right_hose_is_faulted(seed):
    family = Racers(seed)
    for _ in range(MOST_RACES):
        if family.session.match.is_over:
            break
        family.prepare()
        luck, caller = family.chance.random(), family.chance.randrange(len(family.spots))
        medals, faults = family.medals, len(family.faults)
        if luck < 0.25:
            assert "hose_broken" in family.race(caller, wrong=family.chance.randint(1, family.places[caller]))
            if luck < 0.15:
                family.obey(commands.Overrule())
                family.choose("player", seat=caller)
                family.choose("yes")
                medals[caller] += 1
        elif luck < 0.35:
            family.obey(commands.FromTheTable())
        else:
            family.race(caller, seen=luck > 0.55)
            assert family.faults[faults:] == []
            medals[caller] += 1
            if luck > 0.85:
                while family.medals == medals:
                    family.press("back")
                family.prepare()
                family.press("go")
                medals[caller] -= 1
        family.show()
        assert family.medals == medals
    assert family.session.match.is_over


def test_a_newcomer_gets_a_board_and_can_win_a_medal():
    family = Racers(0)
    family.race(0)
    family.obey(commands.Players())
    family.choose("who_joins")
    family.choose("player", seat=2)
    family.spots, family.starts = [*family.spots, (1600, 500)], [2, 1, 5]
    family.prepare()
    family.race(2)
    assert family.medals == [1, 0, 1]


def test_a_box_taught_again_with_shorter_boards_moves_the_hydrants_onto_them():
    family = Racers(0)
    family.race(0)
    family.obey(Retaught(False, {"longest_hose": 4, "hydrant_spaces": 2}))
    assert ([player.places for player in family.state.players], family.medals) == ([4, 3], [1, 0])
