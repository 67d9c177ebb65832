"""Where everything lies on the practice table of Save the cat."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from calibration.images import Image, Point
from companion.games.cat.lesson import HOUSE, LESSON_FIRES, PIECES
from companion.games.cat.practice.art import HEIGHT, WIDTH, art_of
from companion.games.cat.rules import BUCKETS, FIRES, TRUCK, Size
from companion.practice.dice import PracticeDie
from companion.practice.stage import Stage, placed, put, write_answers

ROLLING_AREA, ROLLING_REACH = (1480, 520), 150
FIRE_PILE, BUCKET_PILE = (330, 330), (330, 700)
SEATS: list[Point] = [(1400, 990), (330, 990), (70, 540), (330, 70), (1400, 70), (1840, 540)]


@dataclass(frozen=True)
class Lying:
    """A piece as a child put it down: a little off its place, and a little turned."""

    offset: Point = (0, 0)
    angle: float = 0


class Layout:
    def __init__(self, seed: int, chance: Random) -> None:
        self.art, self.stage, self._chance = art_of(seed), Stage(seed), chance
        self.die = PracticeDie(self.art.die_faces(), ROLLING_AREA, ROLLING_REACH, chance)
        self.standing = seed % 2 == 0
        self.centre: Point = (880, 540)
        self.angle = 0 if self.standing else Random(f"cat house {seed}").uniform(-9, 9)
        self.fires: dict[int, tuple[Size, Lying]] = {}
        self.space: int | None = TRUCK
        self.cat: str | None = "roof"  # or "carried"; None is off the house
        self.buckets: list[int] = []
        self.stance = Lying()
        self.piles = True
        corners = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], np.float32)
        # Upright, and seen from above its front: the roof is nearer to the camera than the street.
        leaning = np.array([(0, 70), (WIDTH, 50), (WIDTH - 48, HEIGHT - 70), (38, HEIGHT - 56)], np.float32)
        self._view = cv2.getPerspectiveTransform(corners, leaning if self.standing else corners)

    def light(self, spot: int, size: Size) -> None:
        self.fires[spot] = size, self._lying(8, 180)

    def walk(self, space: int) -> None:
        self.space, self.stance = space, self._lying(6, 20)

    def on_table(self, at: Point) -> Point:
        """Where a point of the house's picture is in the frame."""
        x, y, depth = self._view @ (*at, 1)
        return placed((x / depth - (WIDTH - 1) / 2, y / depth - (HEIGHT - 1) / 2), self.centre, self.angle)

    def draw(self) -> Image:
        return self.stage.lit(self.scene())

    def scene(self) -> Image:
        art, scene = self.art, self.stage.empty()
        house = np.ascontiguousarray(art.house[..., :3])
        for spot, (size, lying) in self.fires.items():
            put(house, art.fires[size], placed(lying.offset, art.spots[spot - 1], 0), lying.angle)
        feet = placed(self.stance.offset, art.spaces[self.space or TRUCK], 0)
        if self.cat:
            put(house, art.cat, art.roof if self.cat == "roof" else (feet[0] + 12, feet[1] + 6), thick=3)
        if self.space is not None:
            put(house, art.firefighter, feet, self.stance.angle, thick=4)
        sprite = np.dstack([house, art.house[..., 3]])
        if self.standing:
            sprite = cv2.warpPerspective(sprite, self._view, (WIDTH, HEIGHT))
        put(scene, sprite, self.centre, self.angle, thick=16 if self.standing else 2)
        if self.piles:
            self._draw_piles(scene)
        self.die.draw(scene)
        return scene

    def write_lesson(self, folder: Path) -> None:
        art, stage = self.art, self.stage
        stage.save(stage.empty(), folder / "table.jpg")
        self.fires, self.space, self.cat, self.piles = {}, None, None, False
        stage.save(self.scene(), folder / f"{HOUSE}.jpg")
        self.fires = {spot: (size, self._lying(4, 25)) for spot, size in LESSON_FIRES.items()}
        self.space, self.cat = TRUCK, "roof"
        stage.save(self.scene(), folder / f"{PIECES}.jpg")

        def taps(points: list[Point]) -> list[list[int]]:
            return [[round(at + self._chance.uniform(-3, 3)) for at in self.on_table(point)] for point in points]

        truck, *spaces = taps(art.spaces)
        floors = {"space_floors": art.space_floors, "spot_floors": art.spot_floors}
        write_answers(folder, {"truck": truck, "spaces": spaces, "spots": taps(art.spots), **floors})

    def _draw_piles(self, scene: Image) -> None:
        burning = [size for size, _lying in self.fires.values()]
        for row, (size, count) in enumerate(FIRES.items()):
            for number in range(count - burning.count(size)):
                heap = FIRE_PILE[0] + (number - 2) * 66, FIRE_PILE[1] + row * 76 + number % 2 * 12
                put(scene, self.art.fires[size], heap, number * 47)
        for number in range(BUCKETS - sum(self.buckets)):
            at = BUCKET_PILE[0] + (number % 4 - 1.5) * 50, BUCKET_PILE[1] + (number // 4 - 1) * 52
            put(scene, self.art.bucket, at, number * 37 % 50 - 25)
        for (x, y), count in zip(SEATS, self.buckets, strict=False):
            for number in range(count):
                along = (number - (count - 1) / 2) * 42
                put(scene, self.art.bucket, (x, y + along) if y == SEATS[2][1] else (x + along, y), number * 13 - 10)

    def _lying(self, most_pixels: float, most_degrees: float) -> Lying:
        x, y = (self._chance.uniform(-most_pixels, most_pixels) for _ in range(2))
        return Lying((x, y), self._chance.uniform(-most_degrees, most_degrees))
