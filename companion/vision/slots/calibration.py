"""Calibrates confidence on made-up games: the lesson's own pieces, put elsewhere on its board, in spoilt light."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array
from companion.vision.classify.confidence import TAIL_SHARE, Separation, augmented
from companion.vision.core.geometry import pose_at
from companion.vision.core.templates import Template
from companion.vision.slots.figures import Figure, FigureReader
from companion.vision.slots.plan import Locator, Plan
from companion.vision.slots.reader import unexplained
from companion.vision.slots.tokens import BARE, TRIES, Pictures, Token, TokenCalibration, TokenReader, drawn_over

VIEWS = 6
LEAST_GAP = 0.3  # in correlation or likeness, between a stranger and the piece itself
LEAST_LEAD = 0.8  # tokens that are harder to tell apart than this are doubted, and not guessed at
STRANGER = "?"


def calibrate(
    plan: Plan, slots: Array, stands: Array, tokens: Sequence[Token], figures: Sequence[Figure]
) -> tuple[TokenCalibration, Separation]:
    """For the tokens, and for the likeness of the first figure."""
    random, reader = np.random.default_rng(0), TokenReader(tokens)
    lighting = Locator(plan).lighting
    finder = FigureReader(figures[0], figures[1:], stands, lighting.empty, plan.inner)
    leads, fits, strange_fits, likenesses, strange_likenesses = [], [], [], [], []
    for view in range(VIEWS):
        picture, labels = lighting.empty, []
        for number, at in enumerate(slots):
            choices = [*tokens, None, _stranger(tokens[view % len(tokens)].template, random)]
            token = choices[(view + number) % len(choices)]
            labels.append(token.template.label if token else BARE)
            picture = _put(picture, token, at, random) if token else picture
        stand, *elsewhere = random.permutation(stands)
        strangers = [*(other.template for other in figures[1:]), _stranger(figures[0].template, random).template]
        for template, at in zip(
            [_other_side(figures[0].template, random), *strangers], [stand, *elsewhere], strict=False
        ):
            picture = _put(picture, Token(template, np.asarray(template.mask)), at, random)
        scene = lighting.scene(augmented(picture, random), np.ones(picture.shape[:2], bool))
        weighed = [reader.weigh(Pictures(scene), at, TRIES[0]) for at in slots]
        for label, evidence in zip(labels, weighed, strict=True):
            if label == STRANGER:
                strange_fits.append(evidence.fit)
            elif label == evidence.found.label:
                leads.append(evidence.lead)
                fits.append(evidence.fit)
        found = finder.candidates(scene, unexplained(scene, [evidence.found for evidence in weighed]))[0]
        away = [(one.likeness, np.linalg.norm(one.centre - stand) < figures[0].side) for one in found]
        likenesses.append(max((alike for alike, near in away if near), default=0))
        strange_likenesses.append(max((alike for alike, near in away if not near), default=0))
    lead = float(np.clip(np.quantile(leads or [1], TAIL_SHARE), LEAST_LEAD, 1))
    # Made-up strangers are cut to the piece's own shape, and some have its colours too. The usual one stands for all.
    fit = Separation.measured([np.median(strange_fits)], fits or [1], LEAST_GAP)
    chance = min(float(np.median(strange_likenesses)), LEAST_GAP)
    return TokenCalibration(Separation(-lead / 2, lead), fit), Separation.measured([chance], likenesses, LEAST_GAP)


def _put(picture: Array, token: Token, at: Array, random: Generator) -> Array:
    side = min(token.template.pyramid.size)
    pose = pose_at(at + random.normal(0, side / 10, 2), side * random.uniform(0.96, 1.04), random.uniform(0, 360))
    return drawn_over(picture, token, pose)[0]


def _stranger(like: Template, random: Generator) -> Token:
    """Something of that shape, in blots of any colours."""
    blots = cv2.resize(random.uniform(0, 230, (2, 2, 3)).astype(np.float32), like.pyramid.size, None, 0, 0, 0)
    return Token(Template(STRANGER, blots, like.mask), np.asarray(like.mask))


def _other_side(figure: Template, random: Generator) -> Template:
    """In another light, and with a part that the lesson did not show."""
    picture = figure.picture * np.float32(random.uniform(0.75, 1.2))
    cv2.circle(
        picture, random.integers(figure.pyramid.size), min(figure.pyramid.size) // 2, random.uniform(0, 230, 3), -1
    )
    return Template(figure.label, picture, figure.mask)
