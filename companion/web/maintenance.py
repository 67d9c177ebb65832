"""The routes that spare a family the terminal: mends, the speaker, the doctor, backups, phones and restarting."""

import io
import json
import platform
import shutil
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from calibration.errors import BadInput, tolerating
from companion.engine.rules import Event, event
from companion.runtime import integrity
from companion.runtime.recording import recordings_in
from companion.runtime.reports import version
from companion.runtime.system_events import Announce, Trouble
from companion.session import commands
from companion.settings import change_settings, load_settings
from companion.storage import access, archives, backup
from companion.storage.box import Box
from companion.storage.saving import saving
from companion.web import certificate, pairing
from companion.web.context import AppContext, Machine, saved_as
from companion.web.guard import COOKIE, chunks_of, json_of
from companion.words import _
from hardware import sound_cards
from hardware.cameras.stream import is_address

# Troubles that are over once they have been read.
NOTICES = ("failure", "phones", "restore", "source", "wifi")


class Mend(BaseModel):
    trouble: str


class Chosen(BaseModel):
    speaker: str


class Maintenance:
    def __init__(self, context: AppContext) -> None:
        self._context, self._box = context, context.table.box
        self._restoring = False

    def routes(self) -> list[Route]:
        return [
            Route("/api/maintenance", self.overview),
            Route("/api/mend", self.mend, methods=["POST"]),
            Route("/api/speaker", self.speaker, methods=["POST"]),
            Route("/api/doctor", self.doctor, methods=["POST"]),
            Route("/api/help.zip", self.bundle),
            Route("/api/backup.zip", self.backup),
            Route("/api/restore", self.restore, methods=["POST"]),
            Route("/api/unpair", self.unpair, methods=["POST"]),
            Route("/api/restart", self.restart, methods=["POST"]),
        ]

    def overview(self, request: Request) -> Response:
        sockets = {"usb": "USB", "hdmi": "HDMI", "jack": _("Headphone socket"), "board": _("Sound board")}
        speakers = [{"id": card.id, "name": f"{sockets[card.socket]}: {card.name}"} for card in sound_cards.cards()]
        chosen, phones = self._context.table.settings.speaker, len(self._context.pairing)
        return JSONResponse({"speakers": speakers, "speaker": chosen, "phones": phones, "start": self._context.start})

    async def mend(self, request: Request) -> Response:
        key = (await json_of(request, Mend)).trouble
        if key == "phones":
            await run_in_threadpool(self._context.pairing.save)
        if key in NOTICES:
            self._context.post(Trouble(key))
        elif key in self._context.table.snapshot.troubles:
            await run_in_threadpool(
                self._make_room if key in ("room", "disk") else lambda: integrity.mend(self._box, key)
            )
            self._context.post(commands.Refresh())
        return JSONResponse({})

    async def speaker(self, request: Request) -> Response:
        """Chooses it, and lets it be heard."""
        chosen = (await json_of(request, Chosen)).speaker
        if chosen != self._context.table.settings.speaker:
            await run_in_threadpool(change_settings, self._box, {"speaker": chosen or None})
            self._context.post(commands.Refresh())
        self._context.post(Announce(event("sound_test")))
        return JSONResponse({})

    async def doctor(self, request: Request) -> Response:
        checks = await self._context.work(self._machine().examine)
        return JSONResponse({"checks": [{**asdict(check), "title": check.title} for check in checks]})

    async def bundle(self, request: Request) -> Response:
        machine, content = self._machine(), io.BytesIO()
        findings = [asdict(check) for check in await self._context.work(machine.examine)]
        texts = {"doctor.json": json.dumps(findings, indent=1, ensure_ascii=False), "versions.txt": _versions()}
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in (texts | machine.logbook.texts()).items():
                archive.writestr(name, machine.logbook.discreet(text).encode(errors="replace"))
        return Response(content.getvalue(), media_type="application/zip", headers=saved_as("companion-help.zip"))

    def backup(self, request: Request) -> Response:
        folder = self._machine().folder
        content = backup.zipped(folder, backup.files_to_back_up(folder))
        return StreamingResponse(content, media_type="application/zip", headers=saved_as("companion-backup.zip"))

    async def restore(self, request: Request) -> Response:
        """The backup is checked now, and takes the box's place while the companion is stopped."""
        machine = self._machine()
        folder = machine.folder.resolve()
        if self._restoring:
            raise BadInput(_("A backup is being restored already."))
        self._restoring, upload = True, folder.with_name(f".{folder.name}.upload")
        try:
            with saving(upload), upload.open("wb") as file:
                async for chunk in chunks_of(request, archives.MOST_BYTES):
                    await run_in_threadpool(file.write, chunk)
            draft = await run_in_threadpool(backup.unpack_beside, upload, folder)
            await run_in_threadpool(_keep_the_stream, draft, self._context.table.settings.camera.source)
        except BaseException:
            self._restoring = False
            raise
        finally:
            with tolerating(OSError, then="The upload is not deleted"):
                upload.unlink()
        return _and_then(lambda: machine.start_again(lambda: _put_in_place(draft, folder)))

    def unpair(self, request: Request) -> Response:
        self._context.pairing.forget_all_but(request.cookies[COOKIE])
        return JSONResponse({})

    def restart(self, request: Request) -> Response:
        return _and_then(self._machine().reboot)

    def _machine(self) -> Machine:
        if self._context.machine is None:
            raise HTTPException(404, "Only a running companion can do that.")
        return self._context.machine

    def _make_room(self) -> None:
        reports = [folder for shelf in ("reports", "recordings") for folder in recordings_in(self._box.folder / shelf)]
        if not reports:
            raise BadInput(_("I have no reports to delete. Make a backup, and use a larger card."))
        for report in reports:
            shutil.rmtree(report, ignore_errors=True)


def _and_then(act: Callable[[], None]) -> Response:
    return JSONResponse({}, background=BackgroundTask(act))


def _put_in_place(draft: Path, folder: Path) -> Event:
    for name in (
        pairing.FILE,
        access.FILE,
        f"cache/{certificate.FILE}",
    ):  # phones that know the companion go on doing so
        with tolerating(OSError, then="A key is not taken along"):
            (draft / name).parent.mkdir(exist_ok=True)
            shutil.copy(folder / name, draft / name)
    backup.put_in_place(draft, folder)
    return event("restored")


def _keep_the_stream(draft: Path, own: str) -> None:
    """No phone may point the companion at an address, not even through a backup."""
    box = Box(draft, forgiving=True)
    if is_address(source := load_settings(box).camera.source) and source != own:
        change_settings(box, {"camera": {"source": own}})


def _versions() -> str:
    lines = [f"Companion {version()}", f"Python {platform.python_version()}", platform.platform()]
    with suppress(OSError, KeyError):
        lines.append(platform.freedesktop_os_release()["PRETTY_NAME"])
    with suppress(OSError):
        lines.append(Path("/proc/device-tree/model").read_text(errors="replace").strip("\0"))
    packages = {f"{package.name} {package.version}" for package in metadata.distributions()}
    return "\n".join([*lines, *sorted(packages, key=str.lower)])
