"""What the family can choose from in any game."""

from companion.engine.answers import which_player
from companion.engine.rules import GiveTurn, Join, SitOut, event
from companion.engine.rulings import Choice, Question
from companion.session import commands
from companion.session.match import Match

# The harmless choice comes first, so that Go twice loses nothing.
START_OVER = Question(
    event("really_start_over"),
    (Choice(event("carry_on"), (commands.CarryOn(),)), Choice(event("start_over"), (commands.StartOver(),))),
)
SWITCH_OFF = Question(
    event("really_switch_off"),
    (Choice(event("stay_on"), (commands.CarryOn(),)), Choice(event("switch_off"), (commands.SwitchOff(),))),
)
PLAY_AGAIN = Question(
    event("play_again"),
    (Choice(event("rematch"), (commands.Rematch(),)), Choice(event("another_game"), (commands.LeaveGame(),))),
)


def pause(match: Match, blind: bool) -> Question:
    devices = (
        Choice(event("pair_a_phone"), (commands.CarryOn(), commands.Pair())),
        Choice(event("switch_off"), then=SWITCH_OFF),
    )
    if match.is_over:
        return Question(event("what_next"), (*PLAY_AGAIN.choices, *devices))
    choices = (
        Choice(event("carry_on"), (commands.CarryOn(),)),
        Choice(event("leave_game"), (commands.LeaveGame(),)),
        Choice(event("start_over"), then=START_OVER),
        *devices,
        *([] if blind else [Choice(event("from_the_table"), (commands.FromTheTable(),))]),
        Choice(event("change_players"), (commands.Players(),)),
        Choice(event("how_to_play_label"), (commands.CarryOn(), commands.Say("how_to_play"))),
    )
    return Question(event("menu"), choices)


def players(match: Match) -> Question:
    seating = match.game.rules.seating(match.state)

    def asking(name: str, seats: list[int], action: type[GiveTurn | Join | SitOut]) -> Question:
        return which_player(name, [seat for seat in seats if match.allows(action(seat))], lambda n: (action(n),))

    questions = (
        asking("whose_turn", seating.playing, GiveTurn),
        asking("who_joins", [*sorted(seating.away), seating.seats], Join),
        asking("who_sits_out", seating.playing, SitOut),
    )
    choices = (Choice(question.event, then=question) for question in questions if question.choices)
    return Question(event("change_players"), (*choices, Choice(event("carry_on"))))
