"""The routes of the Set-up screen: settings, aim and lens."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from calibration.aim import check_aim
from calibration.lens_fitting import LEAST_VIEWS, LensViews
from calibration.sheet import Sheet
from companion.announce.advice import advice
from companion.session import commands
from companion.settings import MOST_PLAYERS, Settings, change_settings, load_settings
from companion.web.context import AppContext
from companion.web.guard import json_of
from companion.words import _, language


class Changes(BaseModel):
    """Pins and the camera's source are not here: they are for the file alone."""

    model_config = ConfigDict(extra="forbid")

    language: str | None = None
    volume: int | None = None
    mute: bool | None = None
    names: list[str] | None = None
    levels: list[str] | None = None
    house_rules: list[str] | None = None
    record: bool | None = None
    mains_hertz: int | None = None
    rolling_area: list[FiniteFloat] | None = None


class SeatChange(BaseModel):
    """Only what was typed is sent, since another phone may have changed the other seats."""

    model_config = ConfigDict(extra="forbid")

    seat: Annotated[int, Field(ge=0, lt=MOST_PLAYERS)]
    names: str | None = None
    levels: str | None = None


class SettingUp:
    def __init__(self, context: AppContext) -> None:
        self._context, self._box = context, context.table.box
        self._views = LensViews(Sheet())

    def routes(self) -> list[Route]:
        return [
            Route("/api/settings", self.settings),
            Route("/api/settings", self.change, methods=["POST"]),
            Route("/api/settings/seat", self.change_seat, methods=["POST"]),
            Route("/api/aim", self.aim, methods=["POST"]),
            Route("/api/focus", self.focus, methods=["POST"]),
            Route("/api/lens/{paper}.pdf", self.sheet),
            Route("/api/lens/view", self.view, methods=["POST"]),
            Route("/api/lens/fit", self.fit, methods=["POST"]),
        ]

    def settings(self, request: Request) -> Response:
        return JSONResponse({**_shown(load_settings(self._box)), "language": language()})

    async def change(self, request: Request) -> Response:
        changes = (await json_of(request, Changes)).model_dump(exclude_unset=True)
        if camera := {key: changes.pop(key) for key in ("mains_hertz", "rolling_area") if key in changes}:
            changes["camera"] = camera
        settings = await self._context.work(lambda: change_settings(self._box, changes))
        self._context.post(commands.Refresh(settings.language if "language" in changes else None))
        return JSONResponse(_shown(settings))

    async def change_seat(self, request: Request) -> Response:
        sent = await json_of(request, SeatChange)

        def change() -> Settings:
            stored, changes = load_settings(self._box), {}
            for key, value in sent.model_dump(exclude={"seat"}, exclude_none=True).items():
                changes[key] = [*getattr(stored, key), *[""] * (sent.seat + 1 - len(getattr(stored, key)))]
                changes[key][sent.seat] = value
            return change_settings(self._box, changes)

        settings = await self._context.work(change)
        self._context.post(commands.Refresh())
        return JSONResponse(_shown(settings))

    async def aim(self, request: Request) -> Response:
        photo, paper = await self._context.photo(request), request.query_params.get("paper", "a4")
        aim = await self._context.work(lambda: check_aim(photo.image, paper))
        return JSONResponse({**asdict(aim), "advice": advice(aim)})

    def focus(self, request: Request) -> Response:
        if self._context.refocus is None:
            return JSONResponse({"words": _("This camera looks after its own focus.")})
        self._context.refocus()
        return JSONResponse({"words": _("Focusing. Keep hands away for a moment.")})

    def sheet(self, request: Request) -> Response:
        return Response(Sheet().pdf(request.path_params["paper"]), media_type="application/pdf")

    async def view(self, request: Request) -> Response:
        photo = await self._context.photo(request)
        await self._context.work(lambda: self._views.add(_("The photo"), photo))
        words = _("Views so far: {count}. I need at least {least}.").format(count=len(self._views), least=LEAST_VIEWS)
        return JSONResponse({"words": words})

    async def fit(self, request: Request) -> Response:
        fit = await self._context.work(self._views.fit)
        await self._context.work(lambda: self._box.keep_lens(fit.lens))
        self._views = LensViews(Sheet())
        self._context.post(commands.Refresh())
        return JSONResponse({"words": _("The lens is measured."), "rms": fit.rms, "fx": fit.fx})


def _shown(settings: Settings) -> dict[str, Any]:
    everything = {**settings.model_dump(), **settings.camera.model_dump()}
    return {key: everything[key] for key in Changes.model_fields}
