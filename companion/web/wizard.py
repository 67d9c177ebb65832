"""The routes of the Teach screen. Each is safe to send twice, and answers with the whole view."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, StrictInt
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from calibration.errors import BadInput
from calibration.photos import Photo, load_photo
from calibration.problems import Problem
from companion import games
from companion.session import commands
from companion.teaching.draft import Draft, OutOfDate, draft_file
from companion.teaching.draft_file import Pixel
from companion.teaching.earlier import bring_back, earlier_lesson
from companion.teaching.model_store import examples_of, is_taught
from companion.teaching.subjects import die_of
from companion.vision.motion.stillness import Trigger
from companion.vision.spec.marks import close_up
from companion.vision.spec.steps import Key, PhotoStep, WrongAnswer
from companion.web.context import AppContext, picture
from companion.web.guard import json_of
from companion.web.wizard_examples import Examples
from companion.web.wizard_views import Json, problem_of, sentence, view_of
from companion.words import _, ngettext

B = TypeVar("B", bound=BaseModel)
Handler = Callable[[Request], Awaitable[Response]]

POSE_SECONDS = 5.0  # after the last word from a phone, the practice table goes back to its game
UNWATCHED_SECONDS = 20.0  # after so long with no phone on the step, what lies there was not rolled for it


class Beginning(BaseModel):
    adding: bool = False


class BringingBack(BaseModel):
    lesson: str  # the one that counts now, so that sending this twice does not swap them back


class Visit(BaseModel):
    step: str | None = None


class Confirming(BaseModel):
    step: str
    insist: bool = False


class Tapping(Confirming):
    taps: Annotated[dict[int, tuple[Pixel, Pixel]], Field(max_length=2)]


class Hinting(BaseModel):
    step: str
    tap: tuple[Pixel, Pixel]


class Picking(BaseModel):
    step: str
    keys: list[Key]
    value: StrictInt | str


class Removing(BaseModel):
    photo: str


def lessons_on_offer() -> dict[str, tuple[str, str]]:
    """Each subject's icon and title."""
    offer = {}
    for game in map(games.game_named, games.NAMES):
        offer[game.name] = game.icon, game.title()
        if game.faces():
            offer[die_of(game.name)] = "🎲", _("{game}: the die").format(game=game.title())
    return offer


class Wizard:
    def __init__(self, context: AppContext) -> None:
        self._context = context
        self._learnt: dict[str, list[str]] = {}  # the warnings, for a phone that missed the end
        self._trigger, self._watched_at = Trigger(), 0.0
        self._posed: tuple[str, str] | None = None
        self._unpose: asyncio.TimerHandle | None = None

    def routes(self) -> list[Route]:
        posts: dict[str, Handler] = {
            "begin": self.begin,
            "visit": self._changing(Visit, lambda draft, it: draft.visit(it.step)),
            "photo/{step}": self.photo,
            "hint": self._changing(Hinting, lambda draft, it: draft.hint(it.step, it.tap)),
            "insist": self._changing(Confirming, lambda draft, it: draft.insist(it.step)),
            "dismiss": self._changing(Visit, lambda draft, it: draft.dismiss()),
            "remove": self._changing(Removing, lambda draft, it: draft.remove(it.photo)),
            "tap": self._changing(Tapping, lambda draft, it: draft.tap(it.step, it.taps, it.insist)),
            "pick": self._changing(Picking, lambda draft, it: draft.pick(it.step, it.keys, it.value)),
            "confirm": self._changing(Confirming, lambda draft, it: draft.confirm(it.step, it.insist)),
            "watch": self.watch,
            "finish": self.finish,
            "cancel": self.cancel,
            "forget": self.forget,
            "bring-back": self.bring_back,
        }
        return [
            Route("/api/teach", self.subjects),
            Route("/api/teach/{subject}", self.view),
            Route("/api/teach/{subject}/examples/{step}.jpg", self.example),
            Route("/api/teach/{subject}/examples/{step}/close.jpg", self.example),
            Route("/api/teach/{subject}/photos/{file}.jpg", self.stored_photo),
            Route("/api/teach/{subject}/photos/{file}/marked.jpg", self.stored_photo),
            *(Route(f"/api/teach/{{subject}}/{path}", serve, methods=["POST"]) for path, serve in posts.items()),
        ]

    def close(self) -> None:
        self._stop_posing()

    def subjects(self, request: Request) -> Response:
        return JSONResponse([self._about(name) for name in lessons_on_offer()])

    async def view(self, request: Request) -> Response:
        return await self._serve(request, lambda subject: None)

    async def begin(self, request: Request) -> Response:
        adding = (await json_of(request, Beginning)).adding

        def begin(subject: str) -> None:
            self._learnt.pop(subject, None)
            Draft.begin(self._context.table.box, subject, adding)
            self._pause_the_game()

        return await self._serve(request, begin)

    async def photo(self, request: Request) -> Response:
        await self._serve_pose(request)
        photo: Photo | BadInput
        try:
            photo = await self._context.photo(request)
        except BadInput as error:
            photo = error if isinstance(error, Problem) else WrongAnswer(str(error))

        def take(subject: str) -> None:
            if isinstance(photo, BadInput):
                raise photo
            self._pause_the_game()
            self._draft(subject).take(request.path_params["step"], photo)

        return await self._serve(request, take)

    async def watch(self, request: Request) -> Response:
        """A phone asks a few times a second: has anything changed? In a hands-free step this works the shutter too."""
        subject = _subject(request)

        def watch() -> Json:
            try:
                draft = Draft.load(self._context.table.box, subject)
                note = draft and self._shoot_hands_free(draft)
                if draft:
                    self._pose(draft)
            except BadInput as error:
                return {"note": problem_of(error, None)["words"]}
            return {"revision": draft and draft.kept.revision, "note": note}

        return JSONResponse(await self._work(watch))

    async def finish(self, request: Request) -> Response:
        def finish(subject: str) -> None:
            draft = Draft.load(self._context.table.box, subject)
            if draft and (warnings := draft.teach()) is not None:
                self._learnt[subject] = warnings
                self._context.post(commands.Refresh())

        return await self._serve(request, finish)

    async def cancel(self, request: Request) -> Response:
        def cancel(subject: str) -> None:
            if draft := Draft.load(self._context.table.box, subject):
                draft.file.remove()

        return await self._serve(request, cancel)

    async def forget(self, request: Request) -> Response:
        def forget(subject: str) -> None:
            if is_taught(self._context.table.box, subject):
                examples_of(self._context.table.box, subject).forget()
                self._context.post(commands.Forget(subject))

        return await self._serve(request, forget)

    async def bring_back(self, request: Request) -> Response:
        lesson = (await json_of(request, BringingBack)).lesson

        def swap(subject: str) -> None:
            if self._about(subject)["lesson"] == lesson:
                bring_back(self._context.table.box, subject)
                self._learnt.pop(subject, None)
                self._context.post(commands.Refresh())

        return await self._serve(request, swap)

    async def example(self, request: Request) -> Response:
        def example(draft: Draft) -> Response:
            examples = self._examples(draft)
            name = examples.name_for(draft.step(request.path_params["step"], PhotoStep))
            if request.url.path.endswith("close.jpg"):
                return picture(examples.close_up(name))
            return Response(examples.path_of(name).read_bytes(), media_type="image/jpeg")

        return await self._serve_picture(request, example)

    async def stored_photo(self, request: Request) -> Response:
        def stored(draft: Draft) -> Response:
            for shot in [*([draft.kept.trial.shot] if draft.kept.trial else []), *draft.kept.photos.values()]:
                if shot.file == request.path_params["file"]:
                    if request.url.path.endswith("marked.jpg"):
                        return picture(close_up(load_photo(draft.file.path_of(shot)).image, shot.marks))
                    return Response(draft.file.path_of(shot).read_bytes(), media_type="image/jpeg")
            raise OutOfDate

        return await self._serve_picture(request, stored)

    def _changing(self, form: type[B], change: Callable[[Draft, B], None]) -> Handler:
        async def serve(request: Request) -> Response:
            body = await json_of(request, form)
            return await self._serve(request, lambda subject: change(self._draft(subject), body))

        return serve

    async def _serve(self, request: Request, job: Callable[[str], None]) -> Response:
        """What a family can mend is no refusal, but part of the view."""
        subject = _subject(request)

        def serve() -> Json:
            error, draft, view = None, None, None
            try:
                job(subject)
            except BadInput as refusal:
                error = refusal
            try:
                if draft := Draft.load(self._context.table.box, subject):
                    view = view_of(draft, self._examples(draft))
                    self._pose(draft)
                else:
                    self._stop_posing()
            except BadInput as refusal:
                error = error or refusal
            problem = error and problem_of(error, draft)
            return self._about(subject) | {"draft": view, "problem": problem, "learnt": self._learnt.get(subject)}

        return JSONResponse(await self._work(serve))

    async def _serve_pose(self, request: Request) -> None:
        if self._context.family and self._posed is None:
            await self.view(request)

    async def _serve_picture(self, request: Request, job: Callable[[Draft], Response]) -> Response:
        subject = _subject(request)
        try:
            return await self._context.work(lambda: job(self._draft(subject)))
        except BadInput:  # the draft has moved on, and the phone will hear of that
            return picture(None)

    async def _work(self, job: Callable[[], Json]) -> Json:
        done = await self._context.work(job)
        if self._unpose:
            self._unpose.cancel()
        self._unpose = asyncio.get_running_loop().call_later(POSE_SECONDS, self._stop_posing)
        return done

    def _pause_the_game(self) -> None:
        """Or the referee would judge the lesson's table."""
        if self._context.table.snapshot.mode not in ("lobby", "paused"):
            self._context.post(commands.Pause())

    def _about(self, subject: str) -> Json:
        box, (icon, title) = self._context.table.box, lessons_on_offer()[subject]
        lesson = box.lesson_folder(subject)
        count = len(examples_of(box, subject).load()) if lesson else 0
        words = ngettext("{count} picture from your answers", "{count} pictures from your answers", count)
        return {
            "name": subject,
            "icon": icon,
            "title": title,
            "lesson": lesson and lesson.name,
            "begun": draft_file(box, subject).exists(),
            "earlier": earlier_lesson(box, subject) is not None,
            "examples": words.format(count=count) if count else None,
        }

    def _draft(self, subject: str) -> Draft:
        draft = Draft.load(self._context.table.box, subject)
        if draft is None:
            raise OutOfDate
        return draft

    def _examples(self, draft: Draft) -> Examples:
        return Examples(draft, self._context.practice_seed)

    def _shoot_hands_free(self, draft: Draft) -> str | None:
        """Says why a picture was passed over; an empty note takes the last one away."""
        step, frame, now = _photo_step(draft), self._context.table.frame, time.monotonic()
        if step is None or not step.hands_free or frame is None:
            return None
        if (trial := draft.trial_of(step)) and trial.verdict == "needs_tap":  # somebody is about to tap that photo
            return None
        if now - self._watched_at > UNWATCHED_SECONDS:
            self._trigger = Trigger()
        self._watched_at = now
        if not self._trigger.fires(frame, now):
            return None
        as_found = self._trigger.shots == 1
        if as_found and trial:
            return None
        failed = draft.take(step.name, Photo(frame), keeping=() if as_found else ("odd",))
        if failed is None or as_found or failed.verdict == "odd":
            return ""
        return _("I see no die.") if failed.verdict == "needs_tap" else sentence(failed.shot.words)

    def _pose(self, draft: Draft) -> None:
        if self._context.family and (step := _photo_step(draft)):
            examples = self._examples(draft)
            if (wanted := (draft.subject, examples.name_for(step))) != self._posed:
                self._context.family.posing, self._posed = examples.photo(wanted[1]), wanted

    def _stop_posing(self) -> None:
        if self._context.family and self._posed:
            self._context.family.posing = self._posed = None


def _subject(request: Request) -> str:
    subject: str = request.path_params["subject"]
    if subject not in lessons_on_offer():
        raise HTTPException(404, "There is no such lesson.")
    return subject


def _photo_step(draft: Draft) -> PhotoStep | None:
    return next((step for step in draft.steps if step.name == draft.kept.at and isinstance(step, PhotoStep)), None)
