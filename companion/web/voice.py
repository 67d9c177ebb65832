"""The routes of the voice: its settings, and the phone that speaks for the Pi."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict

from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from companion.announce.effects import EFFECTS, effect_wav
from companion.announce.voices import PhoneVoice
from companion.session import commands
from companion.settings import Settings, change_settings, load_settings
from companion.web.context import AppContext
from companion.web.guard import json_of
from companion.web.help_routes import HelpRoutes
from companion.web.records_routes import RecordsRoutes

POLL_SECONDS = 0.02
HEARTBEAT_POLLS = 200


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    voice: str | None = None
    head_start_player: int | None = None
    head_start_seconds: int | None = None
    help_in_races: bool | None = None


class Said(BaseModel):
    number: int


class Voice:
    def __init__(self, context: AppContext) -> None:
        self._context, self._box = context, context.table.box
        self._phone = context.sound.voices.phone if context.sound else PhoneVoice()

    def routes(self) -> list[Route]:
        return [
            Route("/api/voice", self.settings),
            Route("/api/voice", self.change, methods=["POST"]),
            Route("/api/voice/lines", self.lines),
            Route("/api/voice/heard", self.heard, methods=["POST"]),
            Route("/api/voice/said", self.said, methods=["POST"]),
            Route("/api/voice/{effect}.wav", self.effect),
            *HelpRoutes(self._context).routes(),
            *RecordsRoutes(self._context).routes(),
        ]

    def settings(self, request: Request) -> Response:
        return _shown(load_settings(self._box))

    async def change(self, request: Request) -> Response:
        changes = (await json_of(request, Changes)).model_dump(exclude_unset=True)
        settings = await self._context.work(lambda: change_settings(self._box, changes))
        self._context.post(commands.Refresh())
        return _shown(settings)

    async def lines(self, request: Request) -> Response:
        return StreamingResponse(self._stream(), media_type="text/event-stream")

    async def heard(self, request: Request) -> Response:
        self._phone.has_heard((await json_of(request, Said)).number)
        return JSONResponse({})

    async def said(self, request: Request) -> Response:
        self._phone.has_said((await json_of(request, Said)).number)
        return JSONResponse({})

    def effect(self, request: Request) -> Response:
        if (name := request.path_params["effect"]) not in EFFECTS:
            raise HTTPException(404, "There is no such sound.")
        return Response(effect_wav(name), media_type="audio/wav")

    async def _stream(self) -> AsyncIterator[str]:
        """Each line to be spoken; null when it is over or stale; "replaced" when another phone takes over."""
        me, sent, quiet = self._phone.connect(), None, HEARTBEAT_POLLS
        try:
            while not self._context.closing and self._phone.phone is me:
                if (line := self._phone.line) is not sent:
                    sent = line
                    yield f"data: {json.dumps(line and {'number': line.number, **asdict(line.utterance)})}\n\n"
                elif (quiet := quiet + 1) > HEARTBEAT_POLLS:
                    quiet = 0
                    yield "retry: 1000\n\n"
                await asyncio.sleep(POLL_SECONDS)
            if self._phone.phone not in (me, None):
                yield 'data: "replaced"\n\n'
        finally:
            self._phone.disconnect(me)


def _shown(settings: Settings) -> Response:
    return JSONResponse(settings.model_dump(include={*Changes.model_fields, "names"}))
