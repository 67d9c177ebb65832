import io
import json
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.images import jpeg_bytes
from calibration.photos import MOST_BYTES
from companion.games.flash.practice.players import FlashPractice
from companion.session import commands
from companion.vision.cameras import corrected
from companion.web.app import make_app
from companion.web.pairing import MOST_PHONES, WINDOW_SECONDS, Pairing
from hardware.cameras import Frame
from tests.helpers import SEED

POSTS = ["order", "settings", "check/flash", "reports", "aim", "focus", "lens/view", "lens/fit"]
POSTS += ["settings/seat", "check/flash/wrong", "network", "camera/any/frame", "reports/0001/note", "voice/heard"]


def every_route(home):
    """Its method and a path, for all but those that pair a phone."""
    app, close = make_app(home, "127.0.0.1")
    close()
    routes = [route for route in app._app.routes if route.path not in ("/", "/pair", "/static")]
    return [(min(route.methods), re.sub(r"{.*?}", "1", route.path)) for route in routes]


def test_an_unpaired_phone_gets_no_picture_state_or_action(stranger, home):
    stranger.get("/pair?token=güess")
    assert "Knock" in stranger.get("/").text
    assert {("POST", "/api/network"), ("POST", "/api/camera/1/frame")} < set(every_route(home))
    assert {stranger.request(*route).status_code for route in every_route(home)} == {401}
    assert stranger.post("/pair").json() == {"paired": False}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "elsewhere.example"},
        {"host": "127.0.0.1.elsewhere.example:8080"},
        {"origin": "http://elsewhere.example"},
        {"origin": "http://127.0.0.1:9090"},
        {"origin": "https://127.0.0.1:8080"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(phone, home, headers):
    assert phone.get("/api/state").status_code == 200
    routes = [*every_route(home), ("POST", "/pair?by=code"), ("POST", "/pair?by=voice")]
    assert {phone.request(*route, headers=headers).status_code for route in routes} == {403}


def test_an_oversized_upload_is_refused_whether_or_not_it_says_its_size(phone):
    assert phone.post("/api/check/flash", content=bytes(MOST_BYTES + 1)).status_code == 413
    assert phone.post("/api/order", content=iter([bytes(50_000)] * 2)).status_code == 413


def test_the_button_lets_one_phone_in_for_a_while_and_it_stays_paired(home):
    now = [0]
    pairing = Pairing(home.table.box, lambda: now[0])
    pairing.open_window()
    key = pairing.by_button()
    assert pairing.by_button() is None
    assert Pairing(home.table.box).knows(key)
    assert key not in (home.table.box.folder / "phones.json").read_text()
    pairing.open_window()
    now[0] += WINDOW_SECONDS
    assert pairing.by_button() is None
    for _ in range(MOST_PHONES):
        pairing.by_token(pairing.token)
    assert not pairing.knows(key)


def test_a_photo_is_checked_with_no_camera_and_is_not_kept(phone, home):
    before = set(home.table.box.folder.rglob("*"))
    checked = phone.post("/api/check/flash", content=jpeg_bytes(FlashPractice(SEED, 3).draw())).json()
    assert checked["words"].count("too short") == 3
    assert set(home.table.box.folder.rglob("*")) == before
    assert "damaged" in phone.post("/api/check/flash", content=b"no photo").json()["error"]
    assert "no picture" in phone.post("/api/check/flash").json()["error"]


def test_a_check_names_an_odd_camera(phone):
    mirrored = corrected(FlashPractice(SEED, 3).draw(), {"mirrored"})
    checked = phone.post("/api/check/flash", content=jpeg_bytes(mirrored)).json()
    assert "mirrored" in checked["words"]
    assert checked["reading"] == {"boards": [], "verdict": "unsure", "reason": checked["words"]}


def test_settings_reach_the_table_and_the_page(phone, home):
    phone.post("/api/settings", json={"language": "de", "names": ["<b>{0}"], "rolling_area": [0, 0, 0.5, 1]})
    assert '<html lang="de">' in phone.get("/").text
    assert home.table.snapshot.wording.name(0) == "<b>{0}"
    assert home.table.settings.camera.rolling_area == (0, 0, 0.5, 1)
    assert phone.post("/api/settings", json={"names": ["x" * 31]}).status_code == 422
    assert phone.post("/api/settings", json={"source": "usb:0"}).status_code == 400


@pytest.mark.parametrize("key", ["names", "house_rules", "language", "order", "place", "button"])
def test_half_an_emoji_is_refused(phone, key):
    half = "Zoë\ud800"
    body = json.dumps({key: [half] if key in ("names", "house_rules") else half})
    assert {phone.post(f"/api/{path}", content=body).status_code for path in ("settings", "order")} == {400}
    assert phone.get("/api/settings").json()["names"] == []


def test_the_documented_start_over_does_not_ask(phone, home):
    home.table.obey(commands.Begin("flash", 2))
    before = phone.get("/api/state").json()["game"]["number"]
    phone.post("/api/order", json={"order": "start_over"})
    assert phone.get("/api/state").json()["game"]["number"] == before + 1


def test_a_report_can_be_downloaded(phone, home):
    home.table.obey(commands.Begin("flash", 2))
    table = FlashPractice(SEED, 2).draw()
    for frame in range(6):
        home.table.see(Frame(table, frame / 4))
    assert phone.get("/api/judged.jpg").headers["content-type"] == "image/jpeg"
    archive = zipfile.ZipFile(io.BytesIO(phone.get(phone.post("/api/reports").json()["download"]).content))
    assert {"report-0001/recording.jsonl", "report-0001/frames/00001.jpg"} <= set(archive.namelist())


PLAIN = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["press", "answer"])
)
VALUES = st.recursive(PLAIN, lambda inner: st.lists(inner, max_size=4), max_leaves=8)
KEYS = st.sampled_from(
    [
        "order",
        "place",
        "house_rules",
        "mains_hertz",
        "button",
        "question",
        "path",
        "names",
        "volume",
        "language",
        "rolling_area",
    ]
)


@given(st.sampled_from(POSTS), st.binary(max_size=20) | st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_request_is_served_or_refused_in_words(phone, path, body):
    answer = phone.post(f"/api/{path}", content=body if isinstance(body, bytes) else json.dumps(body))
    assert answer.status_code == 200 or (answer.status_code < 500 and answer.json()["error"])
