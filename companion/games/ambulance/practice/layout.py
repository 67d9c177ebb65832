"""Where everything lies on the practice table of the ambulance game."""

from pathlib import Path
from random import Random

from calibration.images import Image, Point
from companion.games.ambulance.deck import HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.practice.art import CARD, art_of
from companion.games.ambulance.practice.roads import ROOM, Square, course, squares
from companion.games.ambulance.rules import LIGHTS
from companion.practice.dice import PracticeDie
from companion.practice.stage import Stage, placed, put, write_answers

ROLLING_AREA, ROLLING_REACH = (1680, 470), 130
PILE, CALLED = (150, 350), (150, 520)
SEATS: list[Point] = [(1700, 830), (140, 800), (140, 90), (1700, 90)]
ROAD_MIDDLE, PITCH = (880, 450), CARD + 3
ROW_LEFT, ROW_PITCH, ROW_Y = 108, 131, 985

Pose = tuple[Point, float]


class Layout:
    def __init__(self, seed: int, chance: Random) -> None:
        self.art, self.stage, self._chance = art_of(seed), Stage(seed), chance
        self.die = PracticeDie(self.art.die_faces(), ROLLING_AREA, ROLLING_REACH, chance)
        self.slant = chance.uniform(-4, 4)
        self.road: tuple[str, ...] = ()
        self.misjoined: tuple[str, str] | None = None  # a card at the road's end, and its side that touches
        self.face_up: set[str] = set()  # in the row
        self.emergency: str | None = None
        self.lights: list[int] = []
        self.ambulance = 0
        self.parked = self._askew(6, 180)
        self.row: dict[str, Pose] = {}
        self._laid = {card: self._askew(2, 2) for card in (*STREETS, HOSPITAL)}
        self.shuffle()

    def shuffle(self) -> None:
        for number, card in enumerate(self._chance.sample(STREETS, len(STREETS))):
            offset, angle = self._askew(3, 3)
            at = placed(offset, (ROW_LEFT + number * ROW_PITCH, ROW_Y), 0)
            self.row[card] = at, angle + 90 * self._chance.randrange(4)

    def nudge(self, card: str) -> None:
        """Put back carelessly: out of the row's line, or into it again."""
        (x, y), angle = self.row[card]
        self.row[card] = (x, y + (-45 if y > ROW_Y - 20 else 45)), angle

    def drive(self, to: int) -> None:
        self.ambulance, self.parked = to, self._askew(6, 180)

    def stop(self, number: int) -> Point:
        """The middle of the hospital, of that card of the road, or of the next square after its last."""
        return self._on_table(squares(course(self.art.ends, self.road))[number])

    def draw(self) -> Image:
        return self.stage.lit(self.scene())

    def scene(self) -> Image:
        art, scene, laid = self.art, self.stage.empty(), course(self.art.ends, self.road)
        cards = [(card, at.square, at.quarters) for card, at in zip((HOSPITAL, *self.road), laid, strict=True)]
        if self.misjoined:
            cards.append((self.misjoined[0], laid[-1].next_square, laid[-1].quarters_to_join(self.misjoined[1])))
        for card, square, quarters in cards:
            offset, angle = self._laid[card]
            put(scene, art.streets[card], placed(offset, self._on_table(square), 0), self.slant + 90 * quarters + angle)
        for card, (at, angle) in self.row.items():
            if all(card != other for other, _square, _quarters in cards):
                put(scene, art.streets[card] if card in self.face_up else art.street_back, at, angle)
        put(scene, art.emergency_back, PILE, 5, thick=6)
        if self.emergency:
            put(scene, art.emergencies[self.emergency], CALLED, HOUSES.index(self.emergency) * 3 - 16)
        for (x, y), intact in zip(SEATS, self.lights, strict=False):
            for number in range(LIGHTS):
                put(scene, art.lights[number < intact], (x + 64 * number - 32, y), number * 14 - 6)
        put(scene, art.ambulance, placed(self.parked[0], self.stop(self.ambulance), 0), self.parked[1], thick=5)
        self.die.draw(scene)
        return scene

    def write_lesson(self, folder: Path) -> None:
        art, stage = self.art, self.stage
        photos = {
            "streets": [art.streets[card] for card in (*STREETS, HOSPITAL)],
            "emergencies": [*art.emergencies.values(), art.street_back, art.emergency_back, art.ambulance],
        }
        for name, sprites in photos.items():
            scene = stage.empty()
            for number, sprite in enumerate(sprites):
                offset, angle = self._askew(8, 4)
                put(scene, sprite, placed(offset, (560 + number // 3 * 200, 340 + number % 3 * 200), 0), angle)
            stage.save(scene, folder / f"{name}.jpg")
        put(scene := stage.empty(), art.lights[True], (900, 540), 2)
        put(scene, art.lights[False], (1020, 540), -3)
        stage.save(scene, folder / "lights.jpg")
        write_answers(folder, {"ends": art.ends})

    def _on_table(self, square: Square) -> Point:
        """The hospital stays where it is until the road runs out of room; then the family slides it all."""
        taken, offset = squares(course(self.art.ends, self.road)), []
        for axis, home in enumerate((-2, 0)):
            along, edge = [at[axis] for at in taken], (ROOM[axis] - 1) / 2
            hospital = min(max(home, -edge - min(along)), edge - max(along))
            offset.append((hospital + square[axis]) * PITCH)
        return placed((offset[0], offset[1]), ROAD_MIDDLE, self.slant)

    def _askew(self, most_pixels: float, most_degrees: float) -> Pose:
        x, y = (self._chance.uniform(-most_pixels, most_pixels) for _ in range(2))
        return (x, y), self._chance.uniform(-most_degrees, most_degrees)
