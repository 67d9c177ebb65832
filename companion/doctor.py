"""Checks every part of the companion, and gives each failure its mend."""

import os
import queue
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from calibration.aim import check_aim
from calibration.errors import BadInput
from calibration.images import Image
from companion import games
from companion.announce.advice import advice
from companion.announce.tunes import G
from companion.runtime.table import Table
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.subjects import DIE, die_of
from companion.vision.spec.sight import Silent
from companion.words import _, language
from hardware import health
from hardware.cameras import Camera
from hardware.errors import DeviceError
from hardware.panel import Panel, Pins
from hardware.voice import Utterance, speak

LEAST_FREE_BYTES = 200_000_000  # a few lessons and reports
HOT_CELSIUS = 80  # where a Pi begins to slow itself down
PRESS_SECONDS = 8.0
SHOW_SECONDS = 0.6
MOST_DROPPED_SHARE = 0.25  # of the keyframes. Those with a hand at work go first, and are no loss.
TIMED_LOOKS = 12

Confirm = Callable[[str], bool]  # asks whoever runs the doctor


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "failed", "skipped"]
    found: str
    mend: str = ""
    milliseconds: float | None = None

    @property
    def title(self) -> str:
        """Its name, for a family."""
        if (game := self.name.removesuffix(DIE)) in games.NAMES:
            title = games.game_named(game).title()
            return title if game == self.name else _("{game}: the die").format(game=title)
        devices = {"camera": _("Camera"), "view": _("View"), "panel": _("Buttons"), "voice": _("Voice")}
        machine = {"power": _("Power"), "heat": _("Heat"), "disk": _("Disk"), "permissions": _("Permissions")}
        return {**devices, **machine, "reading": _("Reading")}.get(self.name, _("Files and software"))


def _failed(name: str, error: Exception) -> Check:
    """Our errors are a cause and then a mend."""
    found, _stop, mend = str(error).partition(". ")
    return Check(name, "failed", found.rstrip(".") + ".", mend)


def check_camera(camera: Camera) -> Iterator[Check]:
    try:
        camera.open()
        frame = camera.capture()
    except DeviceError as error:
        yield _failed("camera", error)
        frame = None
    finally:
        camera.close()
    yield from _check_picture(frame.image if frame else None)


def check_running(table: Table) -> Iterator[Check]:
    """From within the companion, which holds the camera and the pins, and knows their troubles."""
    troubles = dict(table.snapshot.troubles)
    if "camera" in troubles:
        yield Check("camera", "failed", troubles.pop("camera"))
    yield from _check_picture(table.frame)
    for device in ("panel", "voice"):
        trouble = troubles.pop(device, None)
        yield Check(device, "failed" if trouble else "ok", trouble or _("No trouble has shown."))
    yield _check_keeping_up(*table.keyframe_counts)
    yield from check_pi()
    troubles.pop("room", None)  # the disk has a check of its own
    for check in check_box(table.box):
        trouble = troubles.pop(f"lesson:{check.name}", None)
        yield Check(check.name, "failed", trouble) if trouble else check
    yield from (Check(key, "failed", trouble) for key, trouble in troubles.items())


def _check_keeping_up(read: int, dropped: int) -> Check:
    if not dropped:
        return Check("reading", "ok", _("No picture has had to be left out."))
    found = _("{dropped} of {count} pictures were left out, since I was too slow.")
    found = found.format(dropped=dropped, count=read + dropped)
    if dropped <= MOST_DROPPED_SHARE * (read + dropped):
        return Check("reading", "ok", found)
    return Check("reading", "failed", found, _("Give me air and a good power supply, and mark the rolling area."))


def _check_picture(image: Image | None) -> Iterator[Check]:
    if image is None:
        yield Check("view", "skipped", _("There is no picture to judge."))
        return
    yield Check("camera", "ok", _("{width}×{height} pixels.").format(width=image.shape[1], height=image.shape[0]))
    aim = check_aim(image)
    if aim.flaws:
        yield Check("view", "failed", _("The view can be better."), " ".join(advice(aim)))
    else:
        yield Check("view", "ok", " ".join(advice(aim)))


def check_panel(
    panel: Panel,
    pins: Pins,
    tell: Callable[[str], None],
    confirm: Confirm | None,
    sleep: Callable[[float], None] = time.sleep,
    patience: float = PRESS_SECONDS,
) -> Iterator[Check]:
    """Only a person can tell whether a light shines, so with nobody to ask these are driven but skipped."""
    presses: queue.SimpleQueue[str] = queue.SimpleQueue()
    try:
        panel.open(lambda button, held: presses.put(button))
    except DeviceError as error:
        yield _failed("panel", error)
        return
    try:
        yield Check("panel", "ok", "All its pins are free.")
        outputs = [(f"{name} light", pin, (name,), 0) for name, pin in pins.lights().items()]
        for name, pin, lights, hertz in [*outputs, ("buzzer", pins.buzzer, (), G)]:
            panel.show(lights, hertz)
            sleep(SHOW_SECONDS)
            panel.show(lights, 0)
            if confirm is None:
                yield Check(name, "skipped", f"GPIO {pin} was switched on; nobody was asked whether it worked.")
            elif confirm("Did the buzzer sound?" if hertz else f"Is the {name} on?"):
                yield Check(name, "ok", f"GPIO {pin}.")
            else:
                mend = "If it only clicks or rasps, change active_buzzer." if hertz else "Its long leg goes to the pin."
                yield Check(name, "failed", f"Nothing on GPIO {pin}.", f"Check its two wires. {mend}")
        panel.show((), 0)
        for button, pin in pins.buttons().items():
            name = f"{button} button"
            if button in panel.stuck():
                yield Check(name, "failed", "It is always down.", "Free it, or use two legs that lie diagonally.")
            elif confirm is None:
                yield Check(name, "skipped", f"GPIO {pin} is not stuck; nobody was asked to press it.")
            else:
                tell(f"Press the {name}.")
                yield _wait_for_press(presses, button, pin, patience)
    finally:
        panel.close()


def _wait_for_press(presses: "queue.SimpleQueue[str]", button: str, pin: int, patience: float) -> Check:
    name = f"{button} button"
    try:
        pressed = presses.get(timeout=patience)
    except queue.Empty:
        if button.startswith("seat"):
            return Check(name, "skipped", "No press came; seat buttons are optional.")
        return Check(name, "failed", "No press came.", f"Wire it between GPIO {pin} and ground.")
    if pressed != button:
        return Check(name, "failed", f"That was the {pressed} button.", f"Move its wire to GPIO {pin}.")
    return Check(name, "ok", f"GPIO {pin}.")


def check_voice(confirm: Confirm | None) -> Check:
    try:
        speak(Utterance(_("Hello! Let's play."), language()), threading.Event())
    except DeviceError as error:
        return _failed("voice", error)
    if confirm and not confirm("Did you hear the voice?"):
        return Check(
            "voice", "failed", "Nothing was heard.", "Turn the speaker up, and choose it on the page, under Set up."
        )
    return Check("voice", "ok", "espeak-ng speaks.")


def check_pi() -> Iterator[Check]:
    power, celsius = health.power(), health.celsius()
    if power is None:
        yield Check("power", "skipped", _("This is no Raspberry Pi, or vcgencmd does not answer."))
    elif power.under_voltage:
        yield Check("power", "failed", _("The voltage has been too low."), _("Use the Pi's own power supply."))
    else:
        yield Check("power", "ok", _("The voltage has held."))
    slowed = power is not None and power.throttled and not power.under_voltage
    if slowed or (celsius or 0) >= HOT_CELSIUS:
        yield Check("heat", "failed", _("The processor has been too hot."), _("Give it air, a heat sink or a fan."))
    elif celsius is None:
        yield Check("heat", "skipped", _("There is no temperature sensor."))
    else:
        yield Check("heat", "ok", f"{celsius:.0f} °C.")


def check_box(box: Box) -> Iterator[Check]:
    there = next(folder for folder in (box.folder.absolute(), *box.folder.absolute().parents) if folder.exists())
    free = shutil.disk_usage(there).free
    room = _("{size} MB are free.").format(size=free // 10**6)
    if free < LEAST_FREE_BYTES:
        yield Check("disk", "failed", room, _("Delete reports and recordings, or use a larger card."))
    else:
        yield Check("disk", "ok", room)
    if not os.access(there, os.W_OK):
        yield Check(
            "permissions",
            "failed",
            _("{folder} is read-only.").format(folder=there),
            _("Run as its owner, or use another box."),
        )
    elif groups := ",".join(health.groups_missing()):
        yield Check("permissions", "failed", _("Some devices are closed."), f"sudo usermod -aG {groups} $USER")
    else:
        yield Check("permissions", "ok", _("The box and the devices that are there can be opened."))
    for game in games.NAMES:
        for subject in (game, die_of(game)) if games.game_named(game).faces() else (game,):
            yield _check_lesson(box, subject)


def _check_lesson(box: Box, subject: str) -> Check:
    if not model_store.is_taught(box, subject):
        return Check(subject, "skipped", _("Not taught yet."), _("Teach it on the page."))
    try:
        model_store.reader_of(box, subject)
    except BadInput as error:
        return Check(subject, "failed", str(error), _("Teach it again on the page."))
    return Check(subject, "ok", _("Taught."))


def check_speed(clock: Callable[[], float] = time.perf_counter) -> Check:
    """The first rulings of a practice game, so that every machine is timed on the same work."""
    from companion.demo.game import Demo, teach_practice_box  # the appliance starts sooner without it

    game, seconds = games.game_named(games.NAMES[0]), list[float]()
    with tempfile.TemporaryDirectory() as folder:
        teach_practice_box(box := Box(Path(folder)), game.name, 1, Silent())
        with Demo(box, 1).plugged_in() as demo:
            demo.table.open(game.name, game.rules.PLAYERS[-1])
            while len(seconds) < TIMED_LOOKS and demo.table.snapshot.mode != "over":
                frame, looks = demo.family.capture(), demo.table.snapshot.looks
                began = clock()
                demo.table.see(frame)
                seconds += [clock() - began] * (demo.table.snapshot.looks != looks)
    first, usual = 1000 * seconds[0], 1000 * sorted(seconds)[len(seconds) // 2]
    found = f"A ruling on the practice table takes {usual:.0f} ms, and the first {first:.0f} ms."
    return Check("speed", "ok", found, milliseconds=round(usual, 1))
