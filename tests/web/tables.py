"""Games with no camera, as the page is told of them."""

from random import Random

from companion.engine.answers import ways
from companion.table import orders
from companion.web.state import state_of


def answer(table, path):
    table.obey(orders.Answer(table.scene.asked.number, path))


def scenes_of_a_game(table, name, seed=2):
    """Each screen of a whole game: every question on the way, a correction at each move, and the menus."""
    chance = Random(seed)

    def walk(path):
        for index in path:
            answer(table, (index,))
            yield table.scene

    def look_into():
        """Opens what follows each choice, and comes back."""
        yield table.scene
        for index, choice in enumerate(table.scene.asked.question.choices):
            if choice.then:
                yield from walk([index])
                table.obey(orders.Press("back"))
        table.obey(orders.Press("back"))

    table.obey(orders.Health("camera", "unplugged"))
    table.obey(orders.Begin(name, 3))
    yield table.scene
    while table.scene.mode != "over":
        drawing = state_of(table.scene)["game"]["drawing"]
        if places := [place["name"] for place in drawing["places"] if "place" in place["tap"]]:
            table.obey(orders.Touch(chance.choice(places)))
            yield from look_into()
        if table.scene.moves == 2:
            for order in (orders.Pause(), orders.Players()):
                table.obey(order)
                yield from look_into()
        yield from walk(chance.choice([path for path, actions in ways(table.scene.asked.question) if actions]))
    table.obey(orders.Pause())
    yield from look_into()
    table.obey(orders.LeaveGame())
    yield from look_into()
