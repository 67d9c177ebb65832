"""Practice tables for the reader's and the lesson's tests, and ways to make them harder."""

import copy
from random import Random

import cv2
import numpy as np

from companion.games.ambulance.deck import STREETS
from companion.games.ambulance.practice.layout import Layout
from companion.games.ambulance.practice.roads import course, squares
from companion.games.ambulance.sight import SIGHT
from companion.practice.stage import HEIGHT, WIDTH, Sensor
from companion.storage.lessons import Lesson
from companion.vision.spec.sight import Silent
from tests.helpers import SEED


def table_with(cards=3, ambulance=0, seed=SEED):
    """Its art is its own, so that a test may paint over it."""
    table = Layout(seed, Random(seed))
    table.art = copy.deepcopy(table.art)
    table.road, table.emergency, table.lights = road_of(table, cards), "blue-2", [1, 2, 0]
    table.drive(ambulance)
    return table


def road_of(table, cards):
    roads = [()]
    for _ in range(cards):
        longer = [(*road, card) for road in roads for card in fitting(table, road)]
        roads = [road for road in longer if len(set(squares(course(table.art.ends, road)))) == len(road) + 2][:20]
    return roads[0]


def fitting(table, road):
    colour = course(table.art.ends, road)[-1].colour
    return [card for card in STREETS if card not in road and colour in table.art.ends[card].values()]


def photo_of(table, scene=None):
    return Sensor(SEED).expose(table.stage.lit(table.scene() if scene is None else scene))


def learnt(table, folder, progress=None):
    table.write_lesson(folder)
    return SIGHT.learn(Lesson(folder), progress or Silent())


def truth_of(table):
    road = [*table.road, *(table.misjoined or ())[:1]]
    return {
        "verdict": "wrong" if table.misjoined else "fits",
        "first_wrong": len(road) if table.misjoined else None,
        "road": road,
        "loose": sorted(table.face_up),
        "face_down": len(STREETS) - len(road) - len(table.face_up),
        "emergency": table.emergency,
        "ambulance": table.ambulance,
    }


def said(reading):
    answer = reading.as_json(lambda point: [round(along) for along in point])
    return {key: value for key, value in answer.items() if key != "centres"}


def spread(table, cloth):
    table.stage.empty = cloth.astype(np.uint8).copy


def checks():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.array([(235, 235, 235), (150, 150, 230), (50, 50, 200)])[x // 33 % 2 + y // 33 % 2]


def stripes():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.where(((x + y // 5) % 70 < 28)[..., None], (110, 110, 110), (235, 235, 235))


def flowers():
    cloth, chance = np.full((HEIGHT, WIDTH, 3), (200, 225, 235), np.uint8), np.random.default_rng(SEED)
    colours = [(50, 50, 210), (40, 200, 240), (200, 110, 50), (170, 70, 140), (70, 140, 60)]
    for number in range(420):
        middle, radius = complex(*chance.uniform(0, (WIDTH, HEIGHT))), chance.uniform(8, 20)
        petals = middle + radius * np.exp(1j * (number + np.arange(5) * 2 * np.pi / 5))
        for at, colour in (*((petal, colours[number % 5]) for petal in petals), (middle, (245, 245, 245))):
            cv2.circle(cloth, (int(at.real), int(at.imag)), int(0.6 * radius), colour, -1, cv2.LINE_AA)
    return cloth


def shaken(photo, pixels):
    return cv2.blur(photo, (pixels, 1))
