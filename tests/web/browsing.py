"""The whole companion on a port of its own, for a real browser."""

import os
import threading
from contextlib import contextmanager

from companion.appliance import Appliance
from companion.web.server import listen
from hardware.errors import DeviceError
from hardware.panel.keys import KeysPanel
from tests.helpers import SEED


@contextmanager
def companion(box, port=0, leisure=0, paced=True, camera=None):
    """On the practice table, unless another camera is given."""
    with listen("127.0.0.1", port) as listener, open(os.devnull) as no_keys:  # noqa: PTH123
        appliance = Appliance(box, KeysPanel(no_keys.fileno()), listener, "127.0.0.1")
        appliance.port = listener.getsockname()[1]
        appliance.family = None if camera else appliance.practice_camera(SEED, leisure)
        (appliance.url,) = appliance.pairing_urls()
        thread = threading.Thread(target=appliance.run, args=(camera or appliance.family, None, None, paced))
        thread.start()
        try:
            yield appliance
        finally:
            appliance.loop.stop()
            thread.join()


class Unplugged:
    """A camera that is not there."""

    def open(self):
        raise DeviceError("No camera is plugged in.")

    def close(self):
        pass
