"""The routes of the Teach screen."""

import tempfile
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from calibration.errors import BadInput, NeedsTap
from calibration.images import Image
from calibration.lessons import ANSWERS, Lesson
from companion import games
from companion.table import orders
from companion.teaching.draft import Draft
from companion.teaching.shelf import examples_of, is_taught
from companion.teaching.subjects import DIE, die_of, known
from companion.vision.marks import close_up
from companion.vision.sight import Found, Key, Pick
from companion.web.guard import json_of
from companion.web.home import Home, inline, picture
from companion.words import _, ngettext

Pixel = Annotated[FiniteFloat, Field(ge=0, le=10_000)]


class Tapped(BaseModel):
    taps: list[tuple[Pixel, Pixel]] = []


class Hinted(BaseModel):
    tap: tuple[Pixel, Pixel]


class Answered(BaseModel):
    answers: list[tuple[Annotated[tuple[int | str, ...], Field(max_length=5)], int | str | list[int] | None]] = []


def lessons_on_offer() -> dict[str, tuple[str, str]]:
    """Each subject's icon and title."""
    offer = {}
    for game in map(games.game_named, games.NAMES):
        offer[game.name] = game.icon, game.title()
        if game.faces():
            offer[die_of(game.name)] = "🎲", _("{game}: the die").format(game=game.title())
    return offer


class Wizard:
    """Its pictures of what to lay out are the practice table's own lesson."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._examples = tempfile.TemporaryDirectory(prefix="companion-examples-")

    def routes(self) -> list[Route]:
        photo = "/api/teach/{subject}/{step:int}/{number:int}"
        return [
            Route("/api/teach", self.subjects),
            Route("/api/teach/{subject}/begin", self.begin, methods=["POST"]),
            Route("/api/teach/{subject}/finish", self.finish, methods=["POST"]),
            Route("/api/teach/{subject}/cancel", self.cancel, methods=["POST"]),
            Route("/api/teach/{subject}/forget", self.forget, methods=["POST"]),
            Route(f"{photo}/example.jpg", self.example),
            Route(f"{photo}/pose", self.pose, methods=["POST"]),
            Route(f"{photo}/photo", self.photo, methods=["POST"]),
            Route(f"{photo}/skip", self.skip, methods=["POST"]),
            Route(f"{photo}/hint", self.hint, methods=["POST"]),
            Route(f"{photo}/look", self.look, methods=["POST"]),
        ]

    def close(self) -> None:
        self._examples.cleanup()

    def subjects(self, request: Request) -> Response:
        box = self._home.table.box
        offer = []
        for name, (icon, title) in lessons_on_offer().items():
            taught = is_taught(box, name)
            count = len(examples_of(box, name).load()) if taught else 0
            words = ngettext("{count} picture from your answers", "{count} pictures from your answers", count)
            examples = {"examples": count, "examples_words": words.format(count=count)}
            offer.append({"name": name, "icon": icon, "title": title, "taught": taught, **examples})
        return JSONResponse(offer)

    async def forget(self, request: Request) -> Response:
        subject = known(request.path_params["subject"], lessons_on_offer())
        await self._home.work(examples_of(self._home.table.box, subject).forget)
        self._home.post(orders.Forget(subject))
        return JSONResponse({})

    async def begin(self, request: Request) -> Response:
        draft = self._draft(request)
        if self._home.table.scene.mode not in ("lobby", "paused"):
            self._home.post(orders.Pause())
        example = await self._home.work(lambda: self._example(request))
        await self._home.work(draft.discard)
        path = example.folder / ANSWERS
        answers = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        steps = [
            {
                "photo": step.photo,
                "instruction": step.instruction,
                "least": step.least,
                "series": "{}" in step.photo,
                "examples": len(example.names(step.photo.partition("{}")[0])),
                "taps": [{**asdict(tap), "example": _answer_at(answers, tap.key)} for tap in step.taps],
            }
            for step in draft.steps
        ]
        size = example.photo(example.names()[0]).shape[1::-1]
        return JSONResponse({"steps": steps, "example_size": size, "practice": self._home.family is not None})

    async def example(self, request: Request) -> Response:
        return await self._home.work(lambda: picture(self._example_photo(request), 960))

    async def pose(self, request: Request) -> Response:
        if self._home.family:
            self._home.family.posing = await self._home.work(lambda: self._example_photo(request))
        return JSONResponse({})

    async def photo(self, request: Request) -> Response:
        draft = self._draft(request)
        name, photo = self._photo_name(draft, request), await self._home.photo(request)
        return await self._home.work(lambda: JSONResponse({"picture": inline(draft.keep_photo(name, photo))}))

    async def skip(self, request: Request) -> Response:
        draft = self._draft(request)
        name = self._photo_name(draft, request)
        await self._home.work(lambda: draft.drop_photo(name))
        return JSONResponse({})

    async def hint(self, request: Request) -> Response:
        draft, tap = self._draft(request), (await json_of(request, Hinted)).tap
        await self._home.work(lambda: draft.add_hint(self._photo_name(draft, request), tap))
        return JSONResponse({})

    async def look(self, request: Request) -> Response:
        draft, taps = self._draft(request), (await json_of(request, Tapped)).taps
        name = self._photo_name(draft, request)
        step = draft.steps[request.path_params["step"]]
        if len(taps) != len(step.taps):
            raise BadInput(f"This photo needs {len(step.taps)} taps.")

        def look() -> Response:
            lesson = draft.lesson()
            try:
                found = step.look(lesson, name, taps) if step.look else Found(_("Got it."))
            except NeedsTap:
                raise  # it stays, to be tapped or replaced
            except BadInput:
                draft.drop_photo(name)  # or a refused last photo of a series would stay in the lesson
                raise
            drawn = inline(close_up(lesson.photo(name), found.marks))
            return JSONResponse({"words": found.words, "picture": drawn, "picks": [_plain(p) for p in found.picks]})

        return await self._home.work(look)

    async def finish(self, request: Request) -> Response:
        draft, answers = self._draft(request), (await json_of(request, Answered)).answers
        warnings = await self._home.work(lambda: draft.teach(answers))
        self._stop_posing()
        self._home.post(orders.Refresh())
        return JSONResponse({"warnings": warnings})

    async def cancel(self, request: Request) -> Response:
        await self._home.work(self._draft(request).discard)
        self._stop_posing()
        return JSONResponse({})

    def _stop_posing(self) -> None:
        if self._home.family:
            self._home.family.posing = None

    def _draft(self, request: Request) -> Draft:
        return Draft(self._home.table.box, known(request.path_params["subject"], lessons_on_offer()))

    def _photo_name(self, draft: Draft, request: Request) -> str:
        return draft.photo_name(request.path_params["step"], request.path_params["number"])

    def _example(self, request: Request) -> Lesson:
        subject = known(request.path_params["subject"], lessons_on_offer())
        game = games.game_named(subject.removesuffix(DIE))
        folder = Path(self._examples.name)
        if not (folder / subject).exists():
            game.practice(self._home.practice_seed, game.players[0]).write_lessons(folder)
        return Lesson(folder / subject)

    def _example_photo(self, request: Request) -> Image:
        draft, example = self._draft(request), self._example(request)
        name, first = self._photo_name(draft, request), draft.photo_name(request.path_params["step"], 1)
        return example.photo(name if example.has(name) else first)


def _answer_at(answers: Any, key: Key) -> Any:
    return _answer_at(answers[key[0]], key[1:]) if key else answers


def _plain(pick: Pick) -> dict[str, Any]:
    return {**asdict(pick), "at": pick.at and [float(along) for along in pick.at]}
