"""Has Chromium film a trial's game as a phone would, in real time, and scores what `play --camera phone` announces.

Usage: python tests/appliance/film_by_phone.py TRIALS_FOLDER FILM_FOLDER... It needs ffmpeg, and 5 GB for each film.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

COMPANION = [sys.executable, "-m", "companion"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
STILL_SECONDS = 5  # of the first frame and of the last, as a phone would see before and after the game


def announcements(folder, truth, command, slowdown):
    with tempfile.TemporaryDirectory() as scratch:
        box, video = ["--box", f"{scratch}/box"], Path(scratch, "film.y4m")
        for lesson in sorted((folder / "lessons").iterdir()):
            subprocess.run([*command, "teach", lesson.name, lesson, *box], check=True, capture_output=True)
        still = f"tpad=start_mode=clone:stop_mode=clone:start_duration={STILL_SECONDS}:stop_duration={STILL_SECONDS}"
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", folder / "film.mp4", "-vf", still, "-pix_fmt", "yuv420p", video], check=True
        )
        play = ["play", truth["game"], "--players", str(truth["players"]), "--camera", "phone", "--json", *box]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*COMPANION, *play, "--host", "127.0.0.1", "--port", "0"], **pipes) as companion:
            try:
                return _filmed(companion, video, truth["events"][-1]["seconds"] + 2 * STILL_SECONDS)
            finally:
                companion.terminate()


def _filmed(companion, video, seconds):
    heard = []
    address = next(line.strip() for line in companion.stderr if "https://" in line)
    threading.Thread(
        target=lambda: heard.extend((time.monotonic(), line) for line in companion.stdout), daemon=True
    ).start()
    camera = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, *camera])
        page = browser.new_context(ignore_https_errors=True, viewport={"width": 360, "height": 740}).new_page()
        while not any("game_begins" in line for _at, line in heard):
            time.sleep(0.1)
        page.goto(address)
        page.click("nav a[href='#set-up']")
        page.evaluate("document.getElementById('film').open = true")
        page.click("#film-start")
        page.wait_for_selector("#filming")
        began = time.monotonic() + STILL_SECONDS
        page.click("#filming")
        page.wait_for_timeout(1000 * seconds)
        browser.close()
    return [json.loads(line) | {"seconds": round(at - began, 1)} for at, line in heard]


def main(trials, *films):
    sys.path.insert(0, trials)
    from tables.films import score

    score.announcements = announcements
    verdicts = [score.score_film(Path(film), COMPANION) for film in films]
    for verdict in verdicts:
        print(verdict, *verdict.missed, *verdict.false, sep="\n  ", flush=True)
    sys.exit(sum(not (verdict.missed or verdict.false) for verdict in verdicts) < len(verdicts) * 2 / 3)


if __name__ == "__main__":
    main(*sys.argv[1:])
