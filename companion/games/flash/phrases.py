"""Flash's events in words."""

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Need, Phrases, Saying, called
from companion.games.flash.guide import pages
from companion.words import _, listed, ngettext


def _names(event: Event, name: Name) -> str:
    return listed([name(seat) for seat in event["seats"]])


def _called(event: Event, name: Name) -> str:
    return called(*map(name, event["seats"]))


def _hydrant(event: Event, name: Name) -> Saying:
    seat, spaces = event["seat"], event["step" if event.name == "hydrant" else "spaces"]
    count = abs(spaces)
    if spaces > 0:
        words = ngettext(
            "Move your hydrant {count} space away from the fire.",
            "Move your hydrant {count} spaces away from the fire.",
            count,
        )
    elif spaces < 0:
        words = ngettext(
            "Move your hydrant {count} space closer to the fire.",
            "Move your hydrant {count} spaces closer to the fire.",
            count,
        )
    else:
        words = _("Your hydrant stays where it is.")
    # One that is put wrongly is named at either level, so a family that knows the rule can do without it.
    need: Need = "lesson" if event.name == "hydrant" else "always"
    return Saying(f"{called(name(seat))} {words.format(count=count)}", Cue.TURN, seat + 1, need=need)


def _boards_seen(event: Event, name: Name) -> Saying:
    words = ngettext(
        "I see {count} board. Press Go when everyone is ready.",
        "I see {count} boards. Press Go when everyone is ready.",
        event["count"],
    )
    return Saying(words.format(count=event["count"]), Cue.ASK, event["count"], need="guide")


def _tiles_back(event: Event, name: Name) -> str:
    words = _("Tile {tile} doesn't join. Put it back, and every tile after it.").format(tile=event["tile"])
    return f"{called(name(event['seat']))} {words}"


def _medal(event: Event, name: Name) -> Saying:
    medal = _("{name} gets a medal.").format(name=name(event["seat"]))
    return Saying(
        f"{_('The fire is out!')} {medal}",
        Cue.FANFARE,
        need="once",
        brief=medal,
        effect="splash",
        is_for_beginners=True,
    )


def _race_started(event: Event, name: Name) -> Saying:
    ready = f"{_('Ready?')} {_('Go!')}"
    return Saying(f"{_('To the hoses!')} {ready}", Cue.START, signal=_("Go!"), need="guide", brief=ready)


def _prepare(event: Event, name: Name) -> Saying:
    if event.facts.get("first"):
        return Saying(_("Put your starting tile on your hydrant."), need="guide", is_for_beginners=True)
    return Saying(_("Clear the boards, and pass your starting tile to the left."), need="once")


def _hose_goes_on(event: Event, name: Name) -> Saying:
    places = (
        _("Your hose goes on at the very top."),
        _("Your hose goes on just above the middle."),
        _("Your hose goes on in the middle."),
        _("Your hose goes on just below the middle."),
        _("Your hose goes on at the very bottom."),
    )
    return Saying(f"{called(name(event['seat']))} {places[event['position'] - 1]}")


def _seated(event: Event, name: Name) -> Saying:
    names = called(*map(name, range(event["players"])))
    return Saying(
        _("Clockwise round the table: {names}").format(names=names),
        need="guide",
        is_for_beginners=event["players"] == 2,
    )


def _to_seat(words: str, event: Event, name: Name, cue: Cue = Cue.NONE) -> Saying:
    beeps = event["seat"] + 1 if cue == Cue.TURN else 0
    return Saying(words.format(name=name(event["seat"])), cue, beeps)


PHRASES: Phrases = {
    "how_to_play": lambda e, name: Saying(" ".join(page.words for page in pages())),
    # Sitting down
    "lay_boards": lambda e, name: Saying(
        _("Lay out your boards and starting tiles. To be {name}, put the nozzle on yours.").format(name=name(0)),
        need="guide",
        is_for_beginners=True,
    ),
    "boards_not_ready": lambda e, name: Saying(_("I need to see every player's board, each with its starting tile.")),
    "boards_seen": _boards_seen,
    "seated": _seated,
    # The race
    "all_set": lambda e, name: Saying(_("All set. Press Go to start!"), Cue.READY, need="once", is_for_beginners=True),
    "race_started": _race_started,
    "early_start": lambda e, name: _to_seat(
        _("Stop! {name}, wait for your green light. Put those tiles back."), e, name, Cue.FAULT
    ),
    "early_tiles_back": lambda e, name: _to_seat(_("{name}, put back the tiles that you laid too early."), e, name),
    "start_again": lambda e, name: Saying(_("Then we start again."), need="guide"),
    "began_early": lambda e, name: _to_seat(_("{name} began before the green light. Does the hose count?"), e, name),
    "hose_goes_on": _hose_goes_on,
    "handicap": lambda e, name: Saying(_("Older players can move their hydrant further from the fire."), need="once"),
    "racing": lambda e, name: Saying(_("Build your hose to the fire!"), need="lesson", is_for_beginners=True),
    "water_on": lambda e, name: Saying(_("Water on!"), Cue.STOP, need="once", is_for_beginners=True),
    "checking": lambda e, name: Saying(
        _("Check the hose together.") if e.facts.get("by_hand") else _("Hands off, I'm checking."),
        need="once",
        is_for_beginners=True,
    ),
    "no_claim": lambda e, name: Saying(_("Nobody has the nozzle yet. Keep building!"), Cue.PITY),
    # Verdicts
    "hose_broken": lambda e, name: Saying(_tiles_back(e, name), Cue.FAULT, e["tile"]),
    "hose_short": lambda e, name: _to_seat(_("{name}, your hose fits, but it's too short."), e, name, Cue.FAULT),
    "medal": _medal,
    "game_over": lambda e, name: Saying(_("{name} wins!").format(name=name(e["winners"][0])), Cue.WIN, effect="cheer"),
    # Between races
    "unprepared": lambda e, name: Saying(
        _("That race counts. Next time, move the hydrants and pass the starting tiles first.")
    ),
    "mend": lambda e, name: Saying(
        _("Put the nozzle back and mix the loose tiles."), need="once", is_for_beginners=True
    ),
    "prepare": _prepare,
    "hydrant": _hydrant,
    "hydrant_misplaced": _hydrant,
    "clear_boards": lambda e, name: Saying(f"{_called(e, name)} {_('Clear your board.')}", need="lesson"),
    "tiles_back": lambda e, name: Saying(_tiles_back(e, name), need="lesson", is_for_beginners=True),
    "nozzle_back": lambda e, name: Saying(_("Put the nozzle back in the middle."), need="lesson"),
    "pass_starts": lambda e, name: Saying(f"{_called(e, name)} {_('Pass the starting tiles to the left.')}", Cue.PITY),
    "medal_back": lambda e, name: _to_seat(_("{name}, put that medal back."), e, name),
    "hydrants_back": lambda e, name: Saying(_("Put hydrants, starting tiles and hoses back as they were.")),
    # Corrections
    "how_is_hose": lambda e, name: Saying(_("{name}, how is your hose?").format(name=name(e["seat"]))),
    "hose_is_right": lambda e, name: Saying(_("It's all right")),
    "tile_is_wrong": lambda e, name: Saying(_("Tile {tile} is wrong").format(tile=e["tile"])),
    "how_long_is_hose": lambda e, name: Saying(_("{name}, how many tiles do you need?").format(name=name(e["seat"]))),
    "tiles": lambda e, name: Saying(ngettext("{count} tile", "{count} tiles", e["count"]).format(count=e["count"])),
    # Doubts and questions
    "cannot_see_board": lambda e, name: _to_seat(_("{name}, I can't see all of your board."), e, name, Cue.TURN),
    "is_nozzle_on": lambda e, name: _to_seat(_("{name}, I can't see your hose well. Is the nozzle on?"), e, name),
    "cannot_see_nozzle": lambda e, name: Saying(_("I can't see the nozzle.")),
    "cannot_see_tile": lambda e, name: Saying(
        _("I can't see tile {tile}. Is the whole hose right?").format(tile=e["tile"]), Cue.ASK, e["tile"]
    ),
    "cannot_count": lambda e, name: Saying(_("I can't count everyone's tiles.")),
    "hydrant_too_close": lambda e, name: _to_seat(
        _("{name}, your hose fits, but your hydrant is too close to the fire. Does it count?"), e, name
    ),
    "who_has_nozzle": lambda e, name: Saying(_("Who has the nozzle?")),
    "is_hose_right": lambda e, name: _to_seat(_("{name}, is your whole hose right?"), e, name),
    "first_wrong_tile": lambda e, name: Saying(_("Which is the first wrong tile?")),
    "who_has_fewest": lambda e, name: Saying(_("Who has the fewest tiles?")),
    "tile": lambda e, name: Saying(_("Tile {tile}").format(tile=e["tile"])),
    "too_short": lambda e, name: Saying(_("It's too short")),
    "nobody": lambda e, name: Saying(_("Nobody")),
    "these_players": lambda e, name: Saying(_names(e, name)),
    "start_label": lambda e, name: Saying(_("Start the race")),
    "water_on_label": lambda e, name: Saying(_("Water on")),
    "wait": lambda e, name: Saying(_("Wait")),
    "start_anyway": lambda e, name: Saying(_("Start anyway")),
    # Refusals
    "two_to_four_players": lambda e, name: Saying(
        _("This game needs two players at least. Four is the most."), Cue.PITY
    ),
    "hydrant_off_track": lambda e, name: Saying(_("Each hydrant must stand on one of its spaces."), Cue.PITY),
    "no_such_player": lambda e, name: Saying(_("There is no such player."), Cue.PITY),
    "no_such_tile": lambda e, name: Saying(_("No hose has that many tiles."), Cue.PITY),
    "count_every_board": lambda e, name: Saying(_("Count the tiles on every board."), Cue.PITY),
}
