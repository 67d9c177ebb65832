"""Runs on Windows' Python: the commands that somebody with a laptop would try."""

import http.client
import json
import ssl
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from calibration.images import jpeg_bytes
from companion.games import practice_of

COMPANION = [sys.executable, "-m", "companion"]
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def run(*arguments, fails=False):
    done = subprocess.run([*COMPANION, *map(str, arguments)], **PIPES)
    assert bool(done.returncode) == fails, done.stderr
    print("ran", arguments[0], flush=True)
    return done


def film(address, jpeg):
    """As the page does. Gives the table's state once the boards are seen."""
    url, headers = urlsplit(address), {}
    own_certificate = ssl.create_default_context()
    own_certificate.check_hostname, own_certificate.verify_mode = False, ssl.CERT_NONE

    def ask(method, path, body=None):
        page = http.client.HTTPSConnection(url.netloc, timeout=120, context=own_certificate)
        page.request(method, path, body, headers)
        answer = page.getresponse()
        headers.setdefault("Cookie", answer.getheader("set-cookie", "").partition(";")[0])
        return answer.read()

    ask("GET", f"{url.path}?{url.query}")
    assert b"film-start" in ask("GET", "/")
    sender = json.loads(ask("POST", "/api/camera"))["sender"]
    for _ in range(600):
        ask("POST", f"/api/camera/{sender}/frame", jpeg)
        if b"boards_seen" in ask("GET", "/api/state"):
            return True
        time.sleep(0.2)
    return False


def main():
    assert sys.platform == "win32"
    assert json.loads(run("demo", "flash", "--json").stdout.splitlines()[-1])["event"] == "game_over"
    folder, practice = Path(tempfile.mkdtemp(prefix="Zoë's ")), practice_of("flash", 1, 2)
    box, photo = ["--box", folder / "box"], folder / "table.jpg"
    practice.write_lessons(folder)
    photo.write_bytes(jpeg_bytes(practice.draw()))
    run("teach", "flash", folder / "flash", *box)
    assert len(json.loads(run("read", "flash", photo, "--json", *box).stdout)["boards"]) == 2
    play = ["play", "flash", "--camera", "phone", "--host", "127.0.0.1", "--port", "0", "--json", *box]
    with subprocess.Popen([*COMPANION, *map(str, play)], **PIPES) as playing:
        try:
            assert film(next(line.strip() for line in playing.stderr if "https://" in line), photo.read_bytes())
            assert "Another companion" in run(*play, fails=True).stderr
        finally:
            playing.terminate()
    run("backup", folder / "backup.zip", *box)
    run("restore", folder / "backup.zip", *box)
    print("Wine passed.")


if __name__ == "__main__":
    main()
