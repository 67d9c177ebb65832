"""What the page is told: pictures, the drawing and what to do next."""

import json
from dataclasses import replace
from random import Random

import pytest

from companion.announce.announcer import Announcer
from companion.engine.drawing import RED
from companion.engine.rules import Setup, event
from companion.engine.rulings import Fault
from companion.games import NAMES, game_named
from companion.games.cat.drawing import layout_of
from companion.runtime.table import Table
from companion.session import commands
from companion.storage.box import Box
from companion.teaching.model_store import model_of
from companion.vision.core.geometry import pose_at
from companion.web.cuttings import Cuttings
from companion.web.pictures import UNKNOWN
from companion.web.state import state_of
from tests.web.tables import answer, scenes_of_a_game


@pytest.mark.parametrize("name", NAMES)
def test_every_choice_has_a_picture_of_its_own_and_the_lesson_has_each_cutting(taught, name):
    table = Table(taught(name), Announcer(), Random(0), keeps=False)
    cuttings, asked_in_pictures = Cuttings(), {}
    for state in map(state_of, scenes_of_a_game(table, name)):
        pictures = [choice["picture"] for choice in state["question"]["choices"]]
        assert UNKNOWN not in [shape["text"] for picture in pictures for shape in picture], state["question"]
        assert len({json.dumps(picture) for picture in pictures}) == len(pictures), state["question"]
        drawn = state["game"]["drawing"]["shapes"] if state["game"] else []
        names = {shape["attributes"].get("href") for picture in (*pictures, drawn) for shape in picture} - {None}
        assert names <= cuttings.of(table.snapshot).keys()
        asked_in_pictures.setdefault(state["question"]["event"], set()).add(json.dumps(state["question"]["picture"]))
        for choice in state["question"]["choices"]:
            assert choice["name"] != "face" or "image" not in [shape["tag"] for shape in choice["picture"]]
    wanted = {"flash": {"who_has_nozzle": 1}, "cat": {"where_is_fire": 2}}.get(name, {})
    assert {question: len(asked_in_pictures[question] - {"[]"}) for question in wanted} == wanted
    assert name != "flash" or game_named(name).artist.picture(event("who_has_fewest"), event(""), None, None)


@pytest.mark.parametrize("quarters", range(4))
def test_the_house_is_drawn_upright_however_it_was_taught(taught, quarters):
    upright = layout_of(house := model_of(taught("cat"), "cat"))
    for _ in range(quarters):
        plan = house.board.plan
        turned = replace(plan, empty=plan.empty.swapaxes(0, 1)[:, ::-1], pose=plan.pose @ pose_at((0, 0), 1, -90))
        house = replace(house, board=replace(house.board, plan=turned))
    layout = layout_of(house)
    assert layout.size == upright.size
    assert layout.spaces == [pytest.approx(space) for space in upright.spaces]
    assert layout.spaces[-1][1] < layout.spaces[0][1]


def test_the_first_fires_are_drawn_as_they_are_tapped(taught):
    def fires():
        return [shape["text"] for shape in state_of(table.snapshot)["game"]["drawing"]["shapes"]].count("🔥")

    table = Table(taught("cat"), Announcer(), Random(0))
    table.obey(commands.Health("camera", "unplugged"))
    table.obey(commands.Begin("cat", 2))
    for count in (1, 2):
        answer(table, (4,))
        assert fires() == count
    table.obey(commands.Press("back"))
    assert fires() == 1


def test_the_place_of_a_fault_is_ringed_in_the_drawing(taught):
    def rings(scene):
        shapes = (shape["attributes"] for shape in state_of(scene)["game"]["drawing"]["shapes"])
        return [(s["x"] + s["width"] / 2, s["y"] + s["height"] / 2) for s in shapes if s.get("stroke") == RED]

    table = Table(taught("cat"), Announcer(), Random(0))
    table.obey(commands.Begin("cat", 2))
    assert rings(table.snapshot) == []
    spot = layout_of(table.snapshot.model).spots[5]
    blaming = replace(table.session, memory=replace(table.session.memory, standing=Fault(event("no_fire_due", spot=5))))
    assert rings(replace(table.snapshot, session=blaming)) == [pytest.approx(spot, abs=0.2)]


def test_an_empty_box_says_to_teach_it_whatever_was_said_since(tmp_path):
    table = Table(Box(tmp_path / "box"), Announcer(), Random(0))
    table.open()
    table.obey(commands.Health("camera", "unplugged"))
    state = state_of(table.snapshot)
    assert (state["said"][-1]["event"], state["camera"]) == ("nothing_taught", False)


def test_two_fires_that_may_be_put_out_differ_in_colour_in_the_choices_and_in_the_drawing(taught):
    model, game = model_of(taught("cat"), "cat"), game_named("cat")
    state = game.rules.start(Setup(2, game.taught(model))).state
    floor = max(state.spot_floors, key=state.spot_floors.count)
    spots = [spot for spot, on in enumerate(state.spot_floors, 1) if on == floor][:2]
    fires = tuple("small" if spot in spots else None for spot in range(1, 10))
    state = replace(state, phase="rolling", fires=fires, buckets=(2, 0), space=state.space_floors.index(floor))
    pictures = [game.artist.picture(event("put_out", spot=spot), event("which_roll"), state, model) for spot in spots]
    paints = {picture[0].attributes["fill"] for picture in pictures}
    assert len(paints) == 2
    assert paints <= {shape.attributes.get("fill") for shape in game.artist.draw(state, model, None).shapes}
