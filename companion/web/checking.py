"""The Check screen's routes: a ruling on one photo, and the family's correction of it."""

import json
import secrets
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, StrictInt
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from calibration.errors import BadInput
from calibration.images import Image, fit_within, jpeg_bytes
from companion.runtime.reports import FamilyWord, save_checked_photo
from companion.teaching.model_store import is_taught, reader_of
from companion.teaching.subjects import subject_named
from companion.vision.spec.marks import COLOURS, INK, close_up, draw_marks
from companion.vision.spec.parts import Disputable, InParts, Part, Statement, answer_in
from companion.vision.spec.sight import Reading
from companion.web.context import PHONE_PIXELS, AppContext, inline
from companion.web.guard import json_of
from companion.web.wizard import lessons_on_offer
from companion.words import _

NUMBER_SHARE = 0.04  # of the picture's width, as a radius: 12 pixels on the smallest phone
PART_PIXELS = 640
KEPT_CHECKS = 3  # in memory, in case the family corrects one


@dataclass(frozen=True)
class _Checked:
    name: str
    subject: str
    jpeg: bytes
    told: dict[str, Any]  # its JSON, without the points
    statements: Sequence[Statement]


class Corrected(BaseModel):
    check: str
    answers: list[StrictInt | str | None] = []  # one for each statement


class Checking:
    def __init__(self, context: AppContext) -> None:
        self._context = context
        self._last = deque[_Checked](maxlen=KEPT_CHECKS)

    def routes(self) -> list[Route]:
        return [
            Route("/api/check", self.subjects),
            Route("/api/check/{subject}", self.check, methods=["POST"]),
            Route("/api/check/{subject}/wrong", self.correct, methods=["POST"]),
        ]

    def subjects(self, request: Request) -> Response:
        """All that is taught: on the page, or from a folder."""
        offer = lessons_on_offer() | {"board": ("♟️", _("Your own board")), "pieces": ("🧩", _("Your own pieces"))}
        taught = (name for name in offer if is_taught(self._context.table.box, name))
        return JSONResponse([{"name": name, "icon": offer[name][0], "title": offer[name][1]} for name in taught])

    async def check(self, request: Request) -> Response:
        subject, box = subject_named(request.path_params["subject"]), self._context.table.box
        photo = await self._context.photo(request)

        def read() -> Response:
            lens, taken = box.lens(), photo
            if lens and lens.took(photo.image, round(max(photo.image.shape) / photo.scale)):
                taken = replace(photo, image=lens.straighten(photo.image), lens=lens)
            reading = reader_of(box, subject).read(taken.image)
            told = json.loads(json.dumps(reading.as_json(lambda point: [])))
            statements = reading.statements() if isinstance(reading, Disputable) else ()
            self._last.append(
                checked := _Checked(secrets.token_hex(8), subject, jpeg_bytes(taken.image, 98), told, statements)
            )
            disputes = {"check": checked.name, "statements": [_offered(statement, told) for statement in statements]}
            return JSONResponse({**_shown(taken.image, reading), "reading": reading.as_json(taken.in_file), **disputes})

        return await self._context.work(read)

    async def correct(self, request: Request) -> Response:
        """Saves a report. Where none of the statements is changed, it only says that this reading is wrong."""
        sent, box = await json_of(request, Corrected), self._context.table.box
        checked = next((one for one in self._last if one.name == sent.check), None)
        if checked is None:
            raise BadInput(_("I no longer have that photo. Check it again."))
        pairs = zip(checked.statements, sent.answers, strict=False)
        answers = [
            (one.where, right)
            for one, right in pairs
            if right in one.answers and right != answer_in(checked.told, one.where)
        ]
        word = FamilyWord(subject=checked.subject, answers=answers or None, not_this=None if answers else checked.told)
        folder = await self._context.work(lambda: save_checked_photo(box, checked.jpeg, word))
        return JSONResponse({"report": f"/api/reports/{folder.name}"})


def _offered(statement: Statement, told: dict[str, Any]) -> dict[str, Any]:
    return {"words": statement.words, "answers": [*statement.answers.items()], "read": answer_in(told, statement.where)}


def _shown(photo: Image, reading: Reading) -> dict[str, Any]:
    parts = reading.parts() if isinstance(reading, InParts) else ()
    whole = _numbered(photo, parts) if parts else close_up(photo, reading.marks())
    lines = [
        {
            "words": part.words,
            "tone": part.tone,
            "picture": inline(fit_within(close_up(photo, part.marks), PART_PIXELS)),
        }
        for part in parts
    ]
    return {"words": reading.words(), "picture": inline(whole), "parts": lines}


def _numbered(photo: Image, parts: Sequence[Part]) -> Image:
    """The whole photo, with each part's number at its first side, where it hides least."""
    picture = fit_within(draw_marks(photo, [mark for part in parts for mark in part.marks]), PHONE_PIXELS)
    scale, radius = picture.shape[1] / photo.shape[1], round(NUMBER_SHARE * picture.shape[1])
    font, size, stroke = cv2.FONT_HERSHEY_DUPLEX, radius / 19, max(1, radius // 8)
    for number, part in enumerate(parts, 1):
        side = np.mean([part.outline[0], part.outline[-1]], axis=0) * scale
        x, y = np.clip(side, radius, np.array(picture.shape[1::-1]) - radius).astype(int).tolist()
        cv2.circle(picture, (x, y), radius, COLOURS[part.tone], cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, (x, y), radius, INK, stroke, cv2.LINE_AA)
        width, height = cv2.getTextSize(str(number), font, size, stroke)[0]
        cv2.putText(picture, str(number), (x - width // 2, y + height // 2), font, size, INK, stroke, cv2.LINE_AA)
    return picture
