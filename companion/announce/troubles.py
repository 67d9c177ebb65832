"""What the companion says when something is wrong with a device or a file."""

from calibration.problems import Kind as ProblemKind
from calibration.problems import Problem
from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Phrases, Saying
from companion.games import game_named
from companion.vision.cameras import flaw_words
from companion.words import _
from hardware.errors import Kind as DeviceKind


def words_for(error: Exception) -> str:
    """Storage and calibration know no language, so their errors have a kind. Others come translated."""
    if not isinstance(error, Problem):
        return str(error)
    words: dict[ProblemKind, str] = {
        "disk_full": _("I can't save that: the disk is full. Nothing stored earlier was changed."),
        "read_only": _("I can't save that: the disk is locked. Nothing stored earlier was changed."),
        "disk_fault": _("I can't save that: the disk has a fault. Make a backup, and use a new card."),
        "newer_format": _("That was written by a newer companion, so it is left untouched. Upgrade this one."),
        "busy": _("Another companion is using this box. Stop it first."),
        "photo_too_large": _("The photo is too large. Take it as a JPEG, at a smaller size."),
        "photo_too_small": _("The photo is too small. Use the full photo."),
        "photo_damaged": _("That file is damaged or is not a photo. Take the photo again."),
        "no_backup": _("That file is not a backup of a box."),
        "zip_damaged": _("That file is damaged or is not a backup. Copy it again."),
        "zip_too_large": _("That file holds more than any box does."),
        "view_of_another_size": _("This view has another size than the first. Use one camera, at one size."),
        "enough_views": _("Those are plenty of views. Measure now."),
        "sheet_not_seen": _("I don't see enough of the sheet. Hold it flat and still, in view."),
        "view_too_similar": _("That is too similar to an earlier view. Move the sheet, and tilt it."),
        "too_few_views": _("Too few different views. Show the sheet in the middle and in each corner, and tilt it."),
        "no_lens_fits": _("No lens fits these views. Glue the sheet to something stiff, and take them again."),
    }
    return words[error.kind]


def mend_for(kind: DeviceKind) -> str:
    cable = _("Switch me off, and check both ends of the camera's cable.")
    plug, restart = _("Plug the USB camera in again."), _("Restart me on the page, or switch me off and on.")
    mends: dict[DeviceKind, str] = {
        "no_camera": cable,
        "camera_stopped": cable,
        "camera_taken": _("Another program is using the camera."),
        "camera_hung": restart,
        "no_memory": restart,
        "no_webcam": plug,
        "webcam_stopped": plug,
        "camera_refused": restart,
        "stream_stopped": _("Check that the network camera is on."),
        "pin_taken": _("Another program is using one of my pins."),
        "pins_closed": _("I may not use the pins. Run the install script again."),
        "no_speaker": _("Plug a speaker in, and choose it under Set up."),
        "not_installed": _("Some software is missing. Run the install script again."),
        "not_allowed": _("I am not allowed to. Run the install script again."),
        "disk_full": _("The disk is full."),
    }
    return mends.get(kind, "")


def _warning(*sentences: str) -> Saying:
    return Saying(" ".join(filter(None, sentences)), Cue.WARNING)


def _with_mend(event: Event, what: str) -> Saying:
    return _warning(what, mend_for(event.facts.get("kind", "other")))


def _camera_lost(event: Event, name: Name) -> Saying:
    if event.facts.get("kind") == "no_phone":
        return _warning(_("I can't see yet. On a phone, open Set up and make it my camera."))
    if event.facts.get("kind") == "phone_stopped":
        return _warning(_("I can't see: the phone has stopped filming. Wake it, and keep my page open."))
    return _with_mend(event, _("I can't see: the camera isn't working. You can tell me your moves instead."))


def _address(event: Event, name: Name) -> Saying:
    """A voice reads bare dots as thousands separators in most languages."""
    host, _colon, port = event["address"].rpartition(":") if ":" in event["address"] else (event["address"], "", "")
    spelt = f" {_('dot')} ".join(host.split(".")) + (f" {_('colon')} {port}" if port.isdecimal() else "")
    return Saying(_("My address is {address}.").format(address=spelt))


def _settings_damaged(event: Event, name: Name) -> Saying:
    left_out = event["left_out"] and _("I leave out: {names}.").format(names=", ".join(event["left_out"]))
    return _warning(_damaged(event), _("I use the settings that I can read."), left_out or "")


def _damaged(event: Event) -> str:
    return _("The file {file} is damaged.").format(file=event["file"])


def _title(event: Event) -> str:
    return game_named(event["game"]).title()


def _stuck(event: Event, name: Name) -> Saying:
    button = {"go": _("Go"), "other": _("Other"), "back": _("Back")}.get(event["button"], _("Seat"))
    return Saying(_("The {button} button is stuck. Please free it.").format(button=button), Cue.WARNING)


TROUBLES: Phrases = {
    "in_the_way": lambda e, name: Saying(
        _("Something is in the way. Move it, or press Go if it has to stay."), Cue.WARNING
    ),
    "picture_frozen": lambda e, name: _warning(
        _("The camera's picture has frozen. Until it moves again, you can tell me your moves.")
    ),
    "picture_blurred": lambda e, name: _warning(_("The picture is blurred. I am waiting for the camera to focus.")),
    "light_blinks": lambda e, name: _warning(
        _("A light is blinking on the table. If it is mine, turn my lights away from the table.")
    ),
    "camera_lost": _camera_lost,
    "judging_lost": lambda e, name: _warning(
        _("Something went wrong while I was looking. I keep trying. Until then, you can tell me your moves.")
    ),
    "camera_odd": lambda e, name: Saying(
        _("{why} Until then, you can tell me your moves.").format(why=flaw_words(e["flaws"])), Cue.WARNING
    ),
    "camera_back": lambda e, name: Saying(_("I can see again."), Cue.RIGHT),
    "panel_lost": lambda e, name: _with_mend(e, _("The buttons aren't working. Use the page instead.")),
    "panel_back": lambda e, name: Saying(_("The buttons work again."), Cue.RIGHT),
    "voice_lost": lambda e, name: _with_mend(e, _("I have no voice.")),
    "voice_back": lambda e, name: Saying(_("I have my voice back.")),
    "button_stuck": _stuck,
    "cannot_save": lambda e, name: Saying(
        _("I can't save: the disk is full or locked. We can play on, but keep me plugged in."), Cue.WARNING
    ),
    "journal_damaged": lambda e, name: Saying(
        _("The end of the saved game is damaged. I go on from the last move I could read."), Cue.WARNING
    ),
    "device_trouble": lambda e, name: _with_mend(e, _("That didn't work.")),
    "failure": lambda e, name: _warning(_("Something went wrong inside me, and I have made a note of it.")),
    "address": _address,
    "no_wifi": lambda e, name: _warning(_("I have no Wi-Fi. The buttons work without it.")),
    "wifi_refused": lambda e, name: _warning(_("I could not join that Wi-Fi. Check its name and password.")),
    "no_room": lambda e, name: _warning(_("The disk is full, so I may not be able to save.")),
    "sound_test": lambda e, name: Saying(_("Can you hear me? This is how I sound."), Cue.START),
    # Stored files
    "one_moment": lambda e, name: Saying(_("One moment. I am getting the game ready."), Cue.PITY),
    "cannot_begin": lambda e, name: _warning(_("I can't start {game}. The page says why.").format(game=_title(e))),
    "box_damaged": lambda e, name: _warning(_damaged(e), _("Your lessons and games are safe.")),
    "lens_damaged": lambda e, name: _warning(_damaged(e), _("I go on without the lens's measurements.")),
    "phones_damaged": lambda e, name: _warning(_damaged(e), _("Phones have to be paired again.")),
    "draft_damaged": lambda e, name: _warning(_damaged(e), _("That unfinished lesson has to be begun again.")),
    "records_damaged": lambda e, name: _warning(_damaged(e), _("The wins and best times in it are left out.")),
    "settings_damaged": _settings_damaged,
    "source_unknown": lambda e, name: _warning(_("I can't find the camera in settings.toml, so I use the usual one.")),
    "example_damaged": lambda e, name: _warning(_damaged(e), _("It only held a picture from one of your answers.")),
    "lesson_damaged": lambda e, name: _warning(
        _damaged(e), _("Teach {game} again, or restore a backup.").format(game=_title(e))
    ),
    "lesson_needs_tap": lambda e, name: _warning(
        _("I need a tap on a photo to learn {game} again. Open Teach on the page, and mend it.").format(game=_title(e))
    ),
    "journal_torn": lambda e, name: _warning(_("The end of the saved game is damaged. The moves before it are safe.")),
    "journal_lost": lambda e, name: _warning(_("The saved game is damaged, and is left as it is. Start a new one.")),
    "newer_game": lambda e, name: _warning(_("The saved game is from a newer companion, and is left as it is.")),
    "newer_file": lambda e, name: _warning(
        _("The file {file} is from a newer companion, and is left as it is.").format(file=e["file"])
    ),
    "newer_box": lambda e, name: _warning(
        _("This box is from a newer companion, and is left as it is. Until you upgrade me, I keep nothing.")
    ),
    "restore_failed": lambda e, name: _warning(_("The backup was not restored."), e["why"]),
    "trouble": lambda e, name: Saying(_("That didn't work. {why}").format(why=e["why"]), Cue.WARNING),
}
