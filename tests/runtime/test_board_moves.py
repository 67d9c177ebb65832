import pytest

from companion.runtime.board_moves import Moves
from companion.vision.board.reading import Position

START = {"a1": "white", "b1": "white", "c3": "black"}


def position_of(on):
    """A kind with a question mark is only likely."""
    likely = {place: kind[:-1] for place, kind in on.items() if kind and kind.endswith("?")}
    return Position(on | dict.fromkeys(likely), likely)


def told(*positions, step=0.4):
    moves = Moves()
    events = [event for number, on in enumerate(positions) for event in moves.update(position_of(on), number * step)]
    return [(event.name.removeprefix("piece_"), *event.facts.values()) for event in events]


def without(*places, **more):
    return {place: kind for place, kind in START.items() if place not in places} | more


@pytest.mark.parametrize(
    ("after", "events"),
    [
        (START, []),
        (without(d4="black"), [("placed", "black", "d4")]),
        (without("b1"), [("removed", "white", "b1")]),
        (without("a1", a2="white"), [("moved", "white", "a1", "a2")]),
        (without("a1", c3="white"), [("removed", "black", "c3"), ("moved", "white", "a1", "c3")]),
        (without("a1", a2="white?"), [("moved", "white", "a1", "a2")]),
        (without(a2="white?"), []),
        (without(a1="?", a2="white?"), []),
        (without(a1="king"), [("removed", "white", "a1"), ("placed", "king", "a1")]),
        (without(a1="black", c3="white"), [("moved", "white", "a1", "c3"), ("moved", "black", "c3", "a1")]),
        (without("a1", c3="white", c4="black"), [("moved", "black", "c3", "c4"), ("moved", "white", "a1", "c3")]),
    ],
)
def test_each_change_is_announced_once(after, events):
    assert told(START, *[after] * 15) == events


def test_one_misreading_is_no_move():
    assert told(START, without("a1", a2="white"), *[START] * 15) == []


def test_a_piece_whose_new_place_is_hidden_has_not_been_removed():
    hidden, seen = without("a1", a2=None), without("a1", a2="white")
    assert told(START, *[hidden] * 8, seen, seen) == [("moved", "white", "a1", "a2")]


def test_a_place_that_stays_in_doubt_holds_nothing_up_for_good():
    assert told(START, *[without("b1", h8=None)] * 15) == [("removed", "white", "b1")]


def test_what_was_hidden_at_the_start_is_no_news():
    assert told(without(a1=None), *[START] * 15) == []


def test_the_last_half_move_is_told_when_the_film_ends():
    moves = Moves()
    assert not [
        event
        for now, on in enumerate([START, without("a1"), without("a1")])
        for event in moves.update(Position(on), now / 5)
    ]
    assert [event.facts for event in moves.finish()] == [{"kind": "white", "place": "a1"}]
