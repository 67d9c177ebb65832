"""The routes of reports and recorded games. The family sees the pictures, and downloads what it wants to send."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from calibration.errors import BadInput
from calibration.photos import load_photo
from companion.runtime import reports
from companion.runtime.recording import pictures_in, recordings_in
from companion.runtime.table import RECORDINGS
from companion.storage.backup import zipped
from companion.web.context import AppContext, picture, saved_as
from companion.web.guard import json_of
from companion.web.wizard import lessons_on_offer
from companion.words import _

SHOWN_PIXELS = 480


class Noted(BaseModel):
    note: Annotated[str, Field(max_length=reports.LONGEST_NOTE)]


class ReportRoutes:
    def __init__(self, context: AppContext) -> None:
        self._context, self._box = context, context.table.box

    def routes(self) -> list[Route]:
        on_each_shelf = (
            (
                Route(f"/api/{shelf}/{{name}}.zip", self.download),
                Route(f"/api/{shelf}/{{name}}/{{number:int}}.jpg", self.picture),
            )
            for shelf in (reports.FOLDER, RECORDINGS)
        )
        return [
            Route("/api/reports", self.listing),
            Route("/api/reports", self.save, methods=["POST"]),
            Route("/api/reports/{name}/note", self.note, methods=["POST"]),
            *(route for routes in on_each_shelf for route in routes),
        ]

    def listing(self, request: Request) -> Response:
        shelves = (recordings_in(self._box.folder / shelf) for shelf in (reports.FOLDER, RECORDINGS))
        return JSONResponse([_about(folder) for shelf in shelves for folder in shelf[::-1]])

    async def save(self, request: Request) -> Response:
        """The last minute, with no correction."""
        if (report := self._context.table.snapshot.report) is None:
            raise BadInput(_("I haven't ruled on anything yet."))
        folder = await self._context.work(lambda: report.save(self._box))
        return JSONResponse({"download": f"{_address(folder)}.zip"})

    async def note(self, request: Request) -> Response:
        note, folder = (await json_of(request, Noted)).note, self._folder(request)
        await self._context.work(lambda: reports.amend(folder, note=note))
        return JSONResponse({})

    async def picture(self, request: Request) -> Response:
        number = request.path_params["number"]
        paths = pictures_in(self._folder(request))[number : number + 1]
        return await self._context.work(lambda: picture(load_photo(paths[0]).image if paths else None, SHOWN_PIXELS))

    def download(self, request: Request) -> Response:
        folder = self._folder(request)
        name = f"{folder.parent.name.removesuffix('s')}-{folder.name}"
        paths = [
            path
            for path in sorted(folder.rglob("*"))
            if path.is_file() and "cache" not in path.relative_to(folder).parts
        ]
        return StreamingResponse(
            zipped(folder, paths, name), media_type="application/zip", headers=saved_as(f"{name}.zip")
        )

    def _folder(self, request: Request) -> Path:
        kept = {folder.name: folder for folder in recordings_in(self._box.folder / request.url.path.split("/")[2])}
        if (folder := kept.get(request.path_params["name"])) is None:
            raise HTTPException(404, _("That report is no longer kept."))
        return folder


def _address(folder: Path) -> str:
    return f"/api/{folder.parent.name}/{folder.name}"


def _about(folder: Path) -> dict[str, Any]:
    try:
        word = reports.FamilyWord.of(folder)
    except BadInput as error:
        word = reports.FamilyWord(note=str(error))
    subject = word.subject or min((path.name for path in folder.glob("box/lessons/*")), default="")
    icon, title = lessons_on_offer().get(subject, ("🔍", _("Check")))
    return {
        "address": _address(folder),
        "number": int(folder.name),
        "icon": icon,
        "title": title,
        "whole_game": folder.parent.name == RECORDINGS,
        "pictures": len(pictures_in(folder)),
        "note": word.note,
    }
