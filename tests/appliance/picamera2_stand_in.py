"""Installed as picamera2 in the Debian root: a fixed-focus module that shows one photo, ten times a second."""

import time

import cv2


class Picamera2:
    sensor_resolution = (4608, 2592)

    def __init__(self, number):
        self.camera_controls = {}
        self._photo = cv2.resize(cv2.imread("/srv/table.png"), (2304, 1296))

    @staticmethod
    def global_camera_info():
        return [{"Id": "/base/stand-in", "Model": "stand-in"}]

    @staticmethod
    def load_tuning_file(name):
        raise RuntimeError("Tuning file not found")

    def capture_array(self, name, wait):
        time.sleep(0.1)
        return self._photo.copy()

    def capture_metadata(self, wait):
        return {}

    def __getattr__(self, name):
        return lambda *arguments, **options: None
