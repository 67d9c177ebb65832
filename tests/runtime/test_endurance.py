import gc
import os
import re
import threading
from pathlib import Path

import httpx
import pytest

from companion.demo.game import Demo
from companion.games import NAMES
from companion.session import commands
from companion.web.context import AppContext
from companion.web.pairing import Pairing
from companion.web.server import listen, serving
from tests.helpers import SEED

GAMES, WARM_UP = 50, 9
MOST_GROWTH_KILOBYTES = 20_000  # three frames; the allocator's own swings are about that


def in_use():
    gc.collect()
    (kilobytes,) = re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes), threading.active_count(), len(os.listdir("/proc/self/fd"))  # noqa: PTH208


@pytest.mark.long
def test_fifty_games_with_a_phone_connected_leak_nothing(taught):
    box, used, heard = taught(*NAMES), [], []
    with Demo(box, SEED).plugged_in() as demo, listen("127.0.0.1", 0) as listener:
        home = AppContext(demo.table, demo.table.obey, Pairing(box))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as phone:

            def keep_in_step():
                with phone.stream("GET", "/api/events") as events:
                    for line in events.iter_lines():
                        heard[:] = [line] if line else heard

            listening = threading.Thread(target=keep_in_step)
            with serving(home, listener, "127.0.0.1"):
                phone.get("/pair", params={"token": home.pairing.token})
                listening.start()
                for number in range(GAMES):
                    demo.table.obey(commands.Begin(NAMES[number % len(NAMES)], 2))
                    for frame, _ in enumerate(demo.frames()):
                        if frame % 25 == 0:
                            assert phone.get("/api/judged.jpg").is_success
                    assert not demo.family.disagreements
                    assert phone.get("/api/judged.jpg").is_success
                    used.append(in_use())
            listening.join()
    print(f"kB, threads and open files after games {WARM_UP} and {GAMES}: {used[WARM_UP - 1]}, {used[-1]}")
    assert '"mode": "over"' in heard[0]
    early, late = (list(map(max, zip(*games, strict=True))) for games in (used[:WARM_UP], used[-WARM_UP:]))
    assert late[0] - early[0] < MOST_GROWTH_KILOBYTES
    assert late[1] <= early[1]
    assert late[2] <= early[2]
