"""Games that are entered by hand."""

from collections import deque
from random import Random

from companion.engine.answers import ways
from companion.engine.rulings import RollForUs
from companion.games import game_named
from companion.session import commands
from companion.session.match import Match
from companion.web.state import state_of
from tests.helpers import random_move, setup_of

# How near each player is to ending the game.
PROGRESS = {
    "flash": lambda state: [player.medals for player in state.players] or [0],
    "ambulance": lambda state: [player.delivered for player in state.players],
    "cat": lambda state: [state.burning - sum(state.buckets)],
}


def shortest_game(box, name):
    """Its moves, by breadth-first search from each gain to the next."""
    match, moves = Match.begin(game_named(name), setup_of(box, name, 2)), []
    while not match.is_over:
        queue, seen, reached = deque([match]), set(), max(PROGRESS[name](match.state))
        while max(PROGRESS[name](queue[0].state)) <= reached:
            earlier = queue.popleft()
            for _, actions in ways(earlier.game.by_hand(earlier.state)):
                is_plain = len(actions) == 1 and type(actions[0]).__name__ not in (RollForUs.__name__, "CountPatient")
                if is_plain and (later := earlier.after(actions)).state not in seen:
                    seen.add(later.state)
                    queue.append(later)
        match = queue[0]
    while match.moves:
        moves, match = [match.actions, *moves], match.earlier
    return moves


def close_game(box, name):
    """Three moves before its end, which anybody may then bring about."""

    def played(seed):
        match, chance = Match.begin(game_named(name), setup), Random(seed)
        while not match.is_over:
            match = match.after(random_move(match.game, match.state, chance))
        return match.earlier.earlier.earlier

    setup = setup_of(box, name, 2)
    return max(map(played, range(20)), key=lambda match: min(PROGRESS[name](match.state)))


def answer(table, path):
    table.obey(commands.Answer(table.snapshot.asked.number, path))


def scenes_of_a_game(table, name, seed=2):
    """Each screen of a whole game: every question on the way, a correction at each move, and the menus."""
    chance = Random(seed)

    def walk(path):
        for index in path:
            answer(table, (index,))
            yield table.snapshot

    def look_into():
        """Opens what follows each choice, and comes back."""
        yield table.snapshot
        for index, choice in enumerate(table.snapshot.asked.question.choices):
            if choice.then:
                yield from walk([index])
                table.obey(commands.Press("back"))
        table.obey(commands.Press("back"))

    table.obey(commands.Health("camera", "unplugged"))
    table.obey(commands.Begin(name, 3))
    yield table.snapshot
    while table.snapshot.mode != "over":
        drawing = state_of(table.snapshot)["game"]["drawing"]
        if places := [place["name"] for place in drawing["places"] if "place" in place["tap"]]:
            table.obey(commands.Touch(chance.choice(places)))
            yield from look_into()
        if table.snapshot.moves == 2:
            for order in (commands.Pause(), commands.Players()):
                table.obey(order)
                yield from look_into()
        yield from walk(chance.choice([path for path, actions in ways(table.snapshot.asked.question) if actions]))
    table.obey(commands.Pause())
    yield from look_into()
    table.obey(commands.LeaveGame())
    yield from look_into()
