"""What the family can choose from in any game."""

from companion.engine.answers import which_player
from companion.engine.rules import GiveTurn, Join, SitOut, event
from companion.engine.rulings import Choice, Question
from companion.table import orders
from companion.table.match import Match

# The harmless choice comes first, so that Go twice loses nothing.
START_OVER = Question(
    event("really_start_over"),
    (Choice(event("carry_on"), (orders.CarryOn(),)), Choice(event("start_over"), (orders.StartOver(),))),
)
SWITCH_OFF = Question(
    event("really_switch_off"),
    (Choice(event("stay_on"), (orders.CarryOn(),)), Choice(event("switch_off"), (orders.SwitchOff(),))),
)
PLAY_AGAIN = Question(
    event("play_again"),
    (Choice(event("rematch"), (orders.Rematch(),)), Choice(event("another_game"), (orders.LeaveGame(),))),
)


def pause(match: Match, blind: bool) -> Question:
    devices = (
        Choice(event("pair_a_phone"), (orders.CarryOn(), orders.Pair())),
        Choice(event("switch_off"), then=SWITCH_OFF),
    )
    if match.is_over:
        return Question(event("what_next"), (*PLAY_AGAIN.choices, *devices))
    choices = (
        Choice(event("carry_on"), (orders.CarryOn(),)),
        Choice(event("leave_game"), (orders.LeaveGame(),)),
        Choice(event("start_over"), then=START_OVER),
        *devices,
        *([] if blind else [Choice(event("from_the_table"), (orders.FromTheTable(),))]),
        Choice(event("change_players"), (orders.Players(),)),
        Choice(event("how_to_play_label"), (orders.CarryOn(), orders.Say("how_to_play"))),
    )
    return Question(event("menu"), choices)


def players(match: Match) -> Question:
    seating = match.game.seating(match.state)

    def asking(name: str, seats: list[int], action: type[GiveTurn | Join | SitOut]) -> Question:
        return which_player(event(name), [seat for seat in seats if match.allows(action(seat))], lambda n: (action(n),))

    questions = (
        asking("whose_turn", seating.playing, GiveTurn),
        asking("who_joins", [*sorted(seating.away), seating.seats], Join),
        asking("who_sits_out", seating.playing, SitOut),
    )
    choices = (Choice(question.event, then=question) for question in questions if question.choices)
    return Question(event("change_players"), (*choices, Choice(event("carry_on"))))
