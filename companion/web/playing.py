"""The routes of the Play screen."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from companion.runtime.snapshot import TableSnapshot
from companion.session import commands
from companion.vision.spec.marks import close_up
from companion.web.context import AppContext, picture
from companion.web.cuttings import Cuttings
from companion.web.guard import json_of
from companion.web.pairing import MOST_PHONES
from companion.web.state import state_of

POLL_SECONDS = 0.05
HEARTBEAT_POLLS = 100  # so that a phone can tell a quiet table from a lost connection
PLAIN_ORDERS: dict[str, commands.Command] = {
    "take_back": commands.TakeBack(),
    "overrule": commands.Overrule(),
    "from_the_table": commands.FromTheTable(),
    "players": commands.Players(),
    "tell": commands.Tell(),
    "repeat": commands.Repeat(),
    "pause": commands.Pause(),
    "carry_on": commands.CarryOn(),
    "start_over": commands.StartOver(),
    "leave_game": commands.LeaveGame(),
    "pair": commands.Pair(),
    "ask_to_switch_off": commands.AskToSwitchOff(),
}


class Ordered(BaseModel):
    order: str
    button: Literal["go", "other", "back"] = "go"
    question: int = 0
    path: Annotated[tuple[int, ...], Field(max_length=10)] = ()
    place: Annotated[str, Field(pattern=r"^[a-z0-9-]{0,20}$")] = ""


class Playing:
    def __init__(self, context: AppContext) -> None:
        self._context = context
        self._cuttings = Cuttings()
        self._newest: tuple[TableSnapshot | None, str] = None, ""

    def routes(self) -> list[Route]:
        return [
            Route("/api/state", self.state),
            Route("/api/events", self.events),
            Route("/api/order", self.order, methods=["POST"]),
            Route("/api/judged.jpg", self.judged),
            Route("/api/live.jpg", self.live),
            Route("/api/cuttings/{name}.jpg", self.cutting),
        ]

    async def state(self, request: Request) -> Response:
        return JSONResponse(state_of(self._context.table.snapshot))

    async def events(self, request: Request) -> Response:
        if self._context.listening >= MOST_PHONES:
            raise HTTPException(503, f"{MOST_PHONES} phones are connected already. Close the page on one.")
        return StreamingResponse(self._stream(), media_type="text/event-stream")

    async def order(self, request: Request) -> Response:
        sent = await json_of(request, Ordered)
        known = {
            **PLAIN_ORDERS,
            "press": commands.Press(sent.button),
            "answer": commands.Answer(sent.question, sent.path),
            "help": commands.AskForHelp(),
            "touch": commands.Touch(sent.place),
        }
        if sent.order not in known:
            raise HTTPException(400, f"The order must be one of: {', '.join(known)}.")
        self._context.post(known[sent.order])
        return JSONResponse({})

    def judged(self, request: Request) -> Response:
        judged = self._context.table.snapshot.judged
        return picture(judged and close_up(judged[0], judged[1].marks()))

    def cutting(self, request: Request) -> Response:
        return picture(self._cuttings.of(self._context.table.snapshot).get(request.path_params["name"]))

    def live(self, request: Request) -> Response:
        return picture(self._context.table.frame, 960)

    def _state_text(self) -> str:
        """Made once for all phones."""
        if (snapshot := self._context.table.snapshot) is not self._newest[0]:
            self._newest = snapshot, json.dumps(state_of(snapshot))
        return self._newest[1]

    async def _stream(self) -> AsyncIterator[str]:
        self._context.listening += 1
        sent, quiet = "", 0
        try:
            yield "retry: 1000\n\n"
            while True:
                closing, state = self._context.closing, self._state_text()
                quiet += 1
                if state != sent or quiet > HEARTBEAT_POLLS:
                    sent, quiet = state, 0
                    yield f"data: {state}\n\n"
                if closing:  # only now, so that the goodbye gets out
                    return
                await asyncio.sleep(POLL_SECONDS)
        finally:
            self._context.listening -= 1
