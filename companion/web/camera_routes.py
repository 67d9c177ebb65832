"""The routes by which a paired phone is the camera."""

import secrets

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from companion.web.context import AppContext
from companion.web.guard import body_of
from companion.words import _
from hardware.cameras import phone


class CameraRoutes:
    """One page sends at a time: the one that offered last. It names itself in each request."""

    def __init__(self, context: AppContext) -> None:
        self._context, self._camera = context, context.phone_camera

    def routes(self) -> list[Route]:
        return [
            Route("/api/camera", self.overview),
            Route("/api/camera", self.offer, methods=["POST"]),
            Route("/api/camera/{sender}/frame", self.frame, methods=["POST"]),
            Route("/api/camera/{sender}/stop", self.stop, methods=["POST"]),
        ]

    async def overview(self, request: Request) -> Response:
        return JSONResponse({"https_port": self._context.https_port, "in_use": self._camera.sender is not None})

    async def offer(self, request: Request) -> Response:
        self._camera.use(sender := secrets.token_hex(8))
        return JSONResponse({"sender": sender, "most_pixels": phone.MOST_PIXELS, "most_bytes": phone.MOST_BYTES})

    async def frame(self, request: Request) -> Response:
        self._check_sender(request)
        if not self._camera.has_room():
            raise HTTPException(429, f"At most {phone.MOST_FRAMES_A_SECOND} frames a second are taken.")
        jpeg = await body_of(request, phone.MOST_BYTES)
        self._check_sender(request)
        try:
            self._camera.offer(jpeg)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None
        return JSONResponse({})

    async def stop(self, request: Request) -> Response:
        """Any paired phone may end it, since the one that was sending may be gone."""
        if request.path_params["sender"] in ("any", self._camera.sender):
            self._camera.use(None)
        return JSONResponse({})

    def _check_sender(self, request: Request) -> None:
        if self._camera.sender is None:
            raise HTTPException(410, _("This phone is no longer the camera."))
        if request.path_params["sender"] != self._camera.sender:
            raise HTTPException(409, _("Another phone is the camera now."))
