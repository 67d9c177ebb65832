"""What a tap on the drawn house means."""

from companion.engine.game import Correction
from companion.engine.rules import event
from companion.engine.rulings import Choice, Question
from companion.engine.saying import Phrases, Saying
from companion.games.cat.rules import CAT_SPACE, SPOTS, TRUCK, AsItLies, Move, MoveFire, Size, State
from companion.words import _

SPACES = range(TRUCK, CAT_SPACE + 1)

PHRASES: Phrases = {
    "what_is_on_spot": lambda e, name: Saying(_("What is on spot {spot}?").format(spot=e["spot"])),
    "a_fire": lambda e, name: Saying(_("Small fire") if e["size"] == "small" else _("Large fire")),
    "no_fire": lambda e, name: Saying(_("No fire")),
    "fire_elsewhere": lambda e, name: Saying(_("The fire is somewhere else")),
    "where_instead": lambda e, name: Saying(_("Where is that fire?")),
    "is_he_there": lambda e, name: Saying(_("Is the firefighter there?")),
    "he_is_there": lambda e, name: Saying(_("Yes, with the cat") if e["has_cat"] else _("Yes, without the cat")),
}


def spot_place(spot: int) -> str:
    return f"spot-{spot}"


def space_place(space: int) -> str:
    return f"space-{space}"


def place_of(choice: Choice) -> str | None:
    if choice.label.name in ("spot", "put_out"):
        return spot_place(choice.label["spot"])
    return next((space_place(action.to) for action in choice.actions if isinstance(action, Move)), None)


def correction(state: State, place: str) -> Correction | None:
    if state.phase in ("setting-up", "over"):
        return None
    if spot := next((spot for spot in SPOTS if spot_place(spot) == place), None):
        return Correction(_what_is_on(state, spot))
    space = next((space for space in SPACES if space_place(space) == place), None)
    question = None if space is None else _is_he_on(state, space)
    return Correction(question) if question and question.choices else None


def _what_is_on(state: State, spot: int) -> Question:
    def house(changes: dict[int, Size | None]) -> AsItLies:
        return AsItLies(tuple(changes.get(at, state.fire_on(at)) for at in SPOTS), state.space, state.has_cat)

    burning = state.fire_on(spot)
    sizes: tuple[Size, ...] = ("small", "large")
    choices = [Choice(event("a_fire", size=size), (house({spot: size}),)) for size in sizes if size != burning]
    if burning:
        moves = (
            Choice(
                event("spot", spot=to),
                (MoveFire(spot, to) if spot in state.movable else house({spot: None, to: burning}),),
            )
            for to in SPOTS
            if not state.fire_on(to)
        )
        elsewhere = Question(event("where_instead", size=burning), tuple(moves))
        choices += [Choice(event("no_fire"), (house({spot: None}),)), Choice(event("fire_elsewhere"), then=elsewhere)]
    return Question(event("what_is_on_spot", spot=spot), tuple(choices))


def _is_he_on(state: State, space: int) -> Question:
    # On the roof he has the cat. On the truck it would win the game, so there he must have had it already.
    possible = {CAT_SPACE: [True], TRUCK: [state.has_cat]}.get(space, [state.has_cat, not state.has_cat])
    choices = (
        Choice(event("he_is_there", has_cat=has_cat), (AsItLies(state.fires, space, has_cat),))
        for has_cat in possible
        if (space, has_cat) != (state.space, state.has_cat)
    )
    return Question(event("is_he_there", space=space), tuple(choices))
