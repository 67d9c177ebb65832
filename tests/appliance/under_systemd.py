"""The phone and the stopwatch of under_systemd.sh. It runs in the container's network, at full speed."""

import json
import re
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress
from http.cookiejar import CookieJar
from itertools import pairwise
from pathlib import Path

INIT, QUOTA, FAST = sys.argv[1:]
STATE = "/var/lib/tabletop-companion"
LONGEST_GAP_SECONDS = 4
phone = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar()))


def inside(script, check=True):
    command = ["nsenter", "--target", INIT, "--all", "env", "-i", "PATH=/usr/sbin:/usr/bin", "sh", "-c", script]
    return subprocess.run(command, check=check, capture_output=True, text=True).stdout.strip()


def unit(name):
    return inside(f"systemctl show companion --value --property {name}", check=False)


def until(happened, seconds=900):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := happened():
                return result
        time.sleep(0.5)
    sys.exit(f"It never happened.\n{inside('journalctl -u companion -n 60 --no-pager')}")


def ask(path, body=None):
    with phone.open(f"http://127.0.0.1{path}", body and json.dumps(body).encode(), timeout=120) as answer:
        return answer.read()


def state():
    return json.loads(ask("/api/state"))


def pair():
    printed = f"journalctl --no-pager _SYSTEMD_INVOCATION_ID={unit('InvocationID')}"
    ask(until(lambda: re.search(r"/pair\?token=\S+", inside(printed)))[0])


def start_flash():
    question = until(lambda: state()["question"])
    ask("/api/order", {"order": "answer", "question": question["number"], "path": [0]})


def slowly():
    beats, done = set(), threading.Event()

    def listen():
        # systemctl would have systemd list every property, on the same slow core. A missed beat only lengthens a gap.
        service = "org.freedesktop.systemd1 /org/freedesktop/systemd1/unit/companion_2eservice"
        while not done.wait(0.2):
            asked = f"busctl get-property {service} org.freedesktop.systemd1.Service WatchdogTimestampMonotonic"
            beats.add(int(inside(asked).split()[1]) / 1e6)

    until(lambda: unit("ActiveState") == "active")
    began, ready = (int(unit(f"{name}TimestampMonotonic")) / 1e6 for name in ("ExecMainStart", "ActiveEnter"))
    print(f"ready {ready - began:.0f} s after its start")
    threading.Thread(target=listen, daemon=True).start()
    pair()
    until(state)
    start_flash()
    waiting = until(lambda: (now := state())["waiting"] and now["learning"] and now)
    print("meanwhile the page says:", waiting["learning"]["doing"])
    until(lambda: state()["mode"] == "playing")
    print(f"Flash began {time.monotonic() - ready:.0f} s after that")
    until(lambda: state()["game"]["picture_words"])
    time.sleep(10)
    done.set()
    gap = max(later - earlier for earlier, later in pairwise(sorted({ready, time.monotonic(), *beats})))
    print(f"{len(beats)} heartbeats, the longest gap {gap:.1f} s; {unit('NRestarts')} restarts")
    assert (unit("NRestarts"), gap <= LONGEST_GAP_SECONDS) == ("0", True)
    inside(f"test -s {STATE}/box/cache/flash.npz")


def after(harm, named):
    inside(f"systemctl stop companion && {harm}; systemctl start companion")
    pair()
    troubles = until(lambda: named <= (found := state()["troubles"]).keys() and found)
    print(*(troubles[key] for key in sorted(named)), sep="\n")
    start_flash()
    until(lambda: state()["mode"] == "playing")
    assert unit("NRestarts") == "0"
    assert "disk is full" not in state()["troubles"].get("voice", "")


slowly()
Path(QUOTA).write_text(FAST)
after(
    f"cd {STATE}/box && echo 'volum = 60' >settings.toml && : >lens.json && : >box.json && echo '{{}}' >phones.json",
    {"settings", "lens", "box", "phones"},
)
after(
    f"cp -a {STATE} /srv/kept && rm -r /srv/kept/box/cache && mount -t tmpfs -o size=40m full /mnt && "
    f"cp -a /srv/kept /mnt/state && mkdir -m 1777 /mnt/tmp && mount --bind /mnt/state {STATE} && "
    "mount --bind /mnt/tmp /tmp && mount --bind /mnt/tmp /var/tmp && cat /dev/zero >/mnt/filler",
    {"room"},
)
print("the page restarts the machine")
ask("/api/restart", {"sure": True})
