"""A phone, a stream and a video as the camera."""

import http.server
import threading
import time
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest

from calibration.images import jpeg_bytes
from hardware.cameras import Frame, phone
from hardware.cameras.files import VideoCamera
from hardware.cameras.light import LightMeter
from hardware.cameras.phone import PhoneCamera, PhoneOrOwn
from hardware.cameras.stream import StreamCamera, is_address
from hardware.errors import DeviceError

GREY = np.full((480, 640, 3), 128, np.uint8)


@pytest.fixture(autouse=True)
def no_patience(monkeypatch):
    monkeypatch.setattr(phone, "WAIT_SECONDS", 0)
    monkeypatch.setattr(phone, "FIRST_WAIT_SECONDS", 0)


def kind_of_failure(camera):
    with pytest.raises(DeviceError) as failure:
        camera.capture()
    return failure.value.kind


def test_a_phone_gives_its_newest_frame_and_is_missed():
    camera = PhoneCamera()
    assert kind_of_failure(camera) == "no_phone"
    camera.use("a page")
    for level in (50, 200):
        camera.offer(jpeg_bytes(GREY // 128 * level))
    assert camera.capture().image.mean() == pytest.approx(200, abs=2)
    assert kind_of_failure(camera) == "phone_stopped"


def test_a_phones_frames_are_bounded_in_rate():
    now, taken = [0.0], 0
    camera = PhoneCamera(lambda: now[0])
    for now[0] in np.arange(0, 10, 0.01):
        taken += camera.has_room()
    assert taken == pytest.approx(10 * phone.MOST_FRAMES_A_SECOND + phone.BURST_FRAMES, abs=1)


def test_the_phone_stands_in_for_the_own_camera_and_gives_it_back():
    own, filming = MagicMock(capture=lambda: Frame(GREY, 0)), PhoneCamera()
    (camera := PhoneOrOwn(filming, own)).open()
    filming.use("a page")
    filming.offer(jpeg_bytes(GREY))
    assert (camera.capture().source, own.close.call_count) == ("phone", 1)
    filming.use(None)
    assert (camera.capture().source, own.open.call_count) == ("", 2)


class Streaming(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith("/video"):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        jpeg = jpeg_bytes(GREY)
        for _ in range(3000):
            if self.server.ended.is_set():
                break
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
            )
            time.sleep(0.01)
        return None

    def log_message(self, *arguments):
        pass


def test_a_stream_is_a_camera_and_its_errors_keep_the_password():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Streaming) as server:
        server.ended, host = threading.Event(), f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(DeviceError, match=f"^The stream from {host} gives no picture") as refusal:
            StreamCamera(f"http://me:secret@{host}/nothing?key=secret").open()
        assert "secret" not in str(refusal.value)
        (camera := StreamCamera(f"HTTP://{host}/video")).open()
        assert camera.capture().image.shape == GREY.shape
        server.ended.set()
        with pytest.raises(DeviceError, match="has stopped"):
            list(iter(camera.capture, None))
        camera.close()
        server.shutdown()
    assert (is_address(" rtsp://camera/1"), is_address("file:///film.mp4")) == (True, False)


def test_an_hdr_video_is_refused_with_the_cause():
    camera = VideoCamera(Path(__file__).with_name("hlg.mov"))
    with pytest.raises(DeviceError, match=r"HDR video \(HLG\).*Switch HDR video off"):
        camera.open()
    camera.close()


@pytest.mark.parametrize(("share", "is_noticed"), [(0.6, True), (0.1, False)])
def test_a_light_table_that_washes_out_is_noticed_and_a_white_sleeve_is_not(share, is_noticed):
    meter, table = LightMeter(), np.full((640, 640, 3), 190, np.uint8)
    meter.has_changed(Frame(table, 0))
    table[: round(share * 640)] = 255
    assert meter.has_changed(Frame(table, 5)) == is_noticed
