"""Who plays, who sits out, and whose turn comes next."""

from dataclasses import dataclass

from companion.engine.rules import Event, GiveTurn, Join, Refusal, SitOut, event


@dataclass(frozen=True)
class Seating:
    seats: int
    away: frozenset[int] = frozenset()
    turn: int | None = None  # None in a game without turns

    @property
    def playing(self) -> list[int]:
        """Clockwise, from the one whose turn it is."""
        around = ((seat + (self.turn or 0)) % self.seats for seat in range(self.seats))
        return [seat for seat in around if seat not in self.away]

    @property
    def next(self) -> int:
        return next((seat for seat in self.playing if seat != self.turn), self.turn or 0)

    def after(self, action: GiveTurn | SitOut | Join, allowed: range) -> tuple["Seating", Event]:
        """`allowed` is how many may play."""
        seat = action.seat
        if isinstance(action, Join):
            if seat not in self.away and (seat != self.seats or seat >= allowed[-1]):
                raise Refusal("no_free_seat")
            return Seating(max(self.seats, seat + 1), self.away - {seat}, self.turn), event("joined", seat=seat)
        if seat not in self.playing or (isinstance(action, GiveTurn) and self.turn is None):
            raise Refusal("not_now")
        if isinstance(action, GiveTurn):
            return Seating(self.seats, self.away, seat), event("turn_given", seat=seat)
        if len(self.playing) <= allowed[0]:
            raise Refusal("too_few_players", least=allowed[0])
        turn = self.next if seat == self.turn else self.turn
        return Seating(self.seats, self.away | {seat}, turn), event("sits_out", seat=seat)
