"""What the companion says in every game."""

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Phrases, Saying
from companion.games import game_named
from companion.words import _, ngettext


def _offer(event: Event, name: Name) -> Saying:
    if event["number"] == 1:
        return Saying(_("{choice}? Go means yes. Other means no.").format(choice=event["choice"]), Cue.ASK, 1)
    return Saying(_("{choice}?").format(choice=event["choice"]), Cue.ASK, event["number"])


def _players(event: Event, name: Name) -> Saying:
    return Saying(ngettext("{count} player", "{count} players", event["count"]).format(count=event["count"]))


def spelt(digits: str) -> str:
    """One by one, with a breath after every third."""
    return ", ".join(" ".join(digits[at : at + 3]) for at in range(0, len(digits), 3))


def _title(event: Event) -> str:
    return game_named(event["game"]).title()


PHRASES: Phrases = {
    # Questions
    "either": lambda e, name: Saying(_("Go: {go}. Other: {other}.").format(go=e["go"], other=e["other"]), Cue.ASK),
    "offer": _offer,
    "yes": lambda e, name: Saying(_("Yes")),
    "no": lambda e, name: Saying(_("No")),
    "done": lambda e, name: Saying(_("Done")),
    "player": lambda e, name: Saying(name(e["seat"])),
    "players": _players,
    "how_many_players": lambda e, name: Saying(_("How many are playing?")),
    # Any board
    "piece_placed": lambda e, name: Saying(_("{kind} is put on {place}.").format_map(e.facts)),
    "piece_moved": lambda e, name: Saying(_("{kind} moves from {from} to {to}.").format_map(e.facts)),
    "piece_removed": lambda e, name: Saying(_("{kind} is taken off {place}.").format_map(e.facts)),
    # Dice
    "which_roll": lambda e, name: Saying(_("What did you roll?")),
    "what_was_rolled": lambda e, name: Saying(_("{name}, what did you roll?").format(name=name(e["seat"]))),
    "was_it_a_roll": lambda e, name: Saying(_("Was that a roll?")),
    "second_throw": lambda e, name: Saying(_("One roll is enough. The first one counts."), Cue.FAULT),
    "nobody_rolled": lambda e, name: Saying(_("Nobody rolled")),
    "roll_for_us": lambda e, name: Saying(_("Roll for us")),
    "die_unreadable": lambda e, name: Saying(_("I can't read the die. Please roll again."), Cue.PITY),
    "die_hidden": lambda e, name: Saying(_("I can't see the die. Roll again where I can see it."), Cue.PITY),
    "second_die": lambda e, name: Saying(_("I see two dice. Please put one away."), Cue.WARNING),
    # Choosing a game
    "hello": lambda e, name: Saying(_("Hello! Let's play."), Cue.READY),
    "nothing_taught": lambda e, name: Saying(
        _("I don't know your games yet. Teach me one on the page, or tell me your moves.")
    ),
    "which_game": lambda e, name: Saying(_("What shall we play?")),
    "game": lambda e, name: Saying(_title(e)),
    "unfinished_game": lambda e, name: Saying(_("We didn't finish {game}.").format(game=_title(e))),
    "new_game": lambda e, name: Saying(_("New game")),
    "game_begins": lambda e, name: Saying(_("Let's play {game}!").format(game=_title(e)), Cue.READY),
    "resumed": lambda e, name: Saying(_("On we go!"), Cue.READY),
    "play_again": lambda e, name: Saying(_("Press Go to play again.")),
    "rematch": lambda e, name: Saying(_("Play again")),
    "another_game": lambda e, name: Saying(_("Another game")),
    "what_next": lambda e, name: Saying(_("The game is over. What next?")),
    # The family's last word
    "menu": lambda e, name: Saying(_("The game is paused.")),
    "carry_on": lambda e, name: Saying(_("Carry on")),
    "start_over": lambda e, name: Saying(_("Start over")),
    "really_start_over": lambda e, name: Saying(_("Start over? This game will be lost.")),
    "how_to_play_label": lambda e, name: Saying(_("How to play")),
    "leave_it": lambda e, name: Saying(_("Leave it as it is")),
    "leave_game": lambda e, name: Saying(_("Leave the game")),
    "taken_back": lambda e, name: Saying(_("I took that back."), Cue.PITY),
    "nothing_to_take_back": lambda e, name: Saying(_("There is nothing to take back."), Cue.PITY),
    "go_when_put_back": lambda e, name: Saying(_("Press Go when the table is ready.")),
    "overruled": lambda e, name: Saying(_("All right, you know best."), Cue.RIGHT),
    "from_the_table": lambda e, name: Saying(_("Carry on from the table as it is")),
    "cannot_see_table": lambda e, name: Saying(_("I can't see enough of the table for that."), Cue.PITY),
    "caught_up": lambda e, name: Saying(_("You were quick! I have caught up."), Cue.RIGHT),
    "changed_mind": lambda e, name: Saying(_("Oops, I had missed something.")),
    "lost_track": lambda e, name: Saying(_("I have lost track. Is the table right as it is?")),
    "noted": lambda e, name: Saying(_("Thank you."), Cue.RIGHT),
    "change_players": lambda e, name: Saying(_("Players and turns")),
    "whose_turn": lambda e, name: Saying(_("Whose turn is it?")),
    "who_joins": lambda e, name: Saying(_("Who joins in?")),
    "who_sits_out": lambda e, name: Saying(_("Who leaves, or sits out?")),
    "turn_given": lambda e, name: Saying(_("It's your turn, {name}.").format(name=name(e["seat"]))),
    "joined": lambda e, name: Saying(_("Welcome, {name}!").format(name=name(e["seat"])), Cue.RIGHT),
    "sits_out": lambda e, name: Saying(_("See you later, {name}!").format(name=name(e["seat"])), Cue.RIGHT),
    "no_free_seat": lambda e, name: Saying(_("There is no free seat."), Cue.PITY),
    "too_few_players": lambda e, name: Saying(_("Then there would be too few players."), Cue.PITY),
    "mended": lambda e, name: Saying(_("That's better!"), Cue.RIGHT, others=(_("Well done!"), _("That's it!"))),
    "not_now": lambda e, name: Saying(_("That can't be done now."), Cue.PITY),
    "game_is_over": lambda e, name: Saying(_("The game is over."), Cue.PITY),
    # Phones and power
    "pair_a_phone": lambda e, name: Saying(_("Pair a phone")),
    "pairing": lambda e, name: Saying(_("Open my address on your phone now."), Cue.ASK),
    "pairing_code": lambda e, name: Saying(_("The code is {digits}.").format(digits=spelt(e["code"])), Cue.ASK),
    "hotspot": lambda e, name: Saying(
        _("I have opened my own Wi-Fi: {name}. Its password is {digits}.").format(
            name=e["network"], digits=spelt(e["password"])
        ),
        Cue.READY,
    ),
    "wifi_joined": lambda e, name: Saying(_("I am on your Wi-Fi now. Put your phone on it too."), Cue.RIGHT),
    "restored": lambda e, name: Saying(_("The backup is restored."), Cue.RIGHT),
    "photo_checked": lambda e, name: Saying(e["words"]),
    "paired": lambda e, name: Saying(_("A new phone has joined."), Cue.RIGHT),
    "switch_off": lambda e, name: Saying(_("Switch off")),
    "really_switch_off": lambda e, name: Saying(_("Shall I switch off?")),
    "stay_on": lambda e, name: Saying(_("Stay on")),
    "goodbye": lambda e, name: Saying(_("Goodbye! Wait half a minute before you pull the plug."), Cue.STOP),
}
