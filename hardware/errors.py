"""The error for a device that is missing or has failed."""

from typing import Literal

Kind = Literal[
    "no_camera",
    "camera_taken",
    "camera_stopped",
    "camera_hung",
    "no_memory",
    "no_webcam",
    "webcam_stopped",
    "camera_refused",
    "no_phone",
    "phone_stopped",
    "stream_stopped",
    "pin_taken",
    "pins_closed",
    "no_speaker",
    "not_installed",
    "not_allowed",
    "disk_full",
    "other",
]


class DeviceError(Exception):
    """Its message names the cause and the mend for a terminal. A family is told of its kind, in their language."""

    def __init__(self, message: str, kind: Kind = "other") -> None:
        super().__init__(message)
        self.kind = kind
