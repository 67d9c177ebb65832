"""The active alerts: each is announced when it comes, and a device also when it is back."""

from companion.announce.announcer import Announcer
from companion.engine.rules import Event, event

BLINDING = {"camera", "judging", "frozen"}  # under these, a game is played by hand
RETURNS = dict.fromkeys(BLINDING, "camera_back") | {"panel": "panel_back", "voice": "voice_back"}


class Alerts:
    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._troubles: dict[str, Event] = {}
        self._named: set[str] = set()

    @property
    def is_blind(self) -> bool:
        return not BLINDING.isdisjoint(self._troubles)

    def words(self) -> dict[str, str]:
        return {key: self._announcer.wording.saying(news).text for key, news in self._troubles.items()}

    def note(self, key: str, news: Event | None) -> bool:
        """With no news, that trouble is over. Returns whether it has come or gone."""
        stood = key in self._troubles
        if news:
            self._troubles[key] = news
        else:
            self.drop(key)
        if stood == (news is not None):
            return False
        if news:
            self._announcer.say(news)
        elif key in RETURNS and not (key in BLINDING and self.is_blind):
            self._announcer.say(event(RETURNS[key]))
        return True

    def drop(self, *keys: str) -> None:
        """Without a word."""
        self._troubles = {key: news for key, news in self._troubles.items() if key not in keys}

    def is_first(self, trouble: str) -> bool:
        """For one that is worth naming only once."""
        is_new = trouble not in self._named
        self._named.add(trouble)
        return is_new
