"""What is said of times and records."""

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Phrases, Saying
from companion.words import _, ngettext


def _race_time(event: Event, name: Name) -> Saying:
    seconds = round(event["time"])
    time = ngettext("{count} second.", "{count} seconds.", seconds).format(count=seconds)
    if event["record"] == "family":
        return Saying(f"{time} {_('A new family record!')}", Cue.FANFARE, effect="cheer")
    if event["record"] == "own":
        return Saying(f"{time} {_('Your best time yet!')}", Cue.RIGHT)
    return Saying(time, need="guide")


RECORDS: Phrases = {"race_time": _race_time}
