"""Stands in for the V4L2 driver inside the capture process, when this folder is on PYTHONPATH.

The device is a JSON file, which is read again for each frame, so that a test can change its behaviour.
"""

import errno
import json
import os
import sys
import time
from pathlib import Path


def install():
    import cv2
    import numpy as np

    from thermotor.cameras import v4l2

    def state_of(descriptor):
        return json.loads(Path(f"/proc/self/fd/{descriptor}").read_text())

    def check_free(descriptor):
        if name := state_of(descriptor).get("errno"):
            raise OSError(getattr(errno, name), name)

    class VideoCapture:
        def __init__(self, device, _backend):
            self.device = Path(device)
            self.opened_as = json.loads(self.device.read_text())
            self.frames = np.load(self.opened_as["frames"])
            self.count = 0

        def isOpened(self):  # noqa: N802
            return self.opened_as["does"] != "not open"

        def set(self, _key, value):
            assert not isinstance(value, bool), "OpenCV refuses a bool"
            return True  # as OpenCV does, whatever the driver makes of it

        def get(self, key):
            width, height = self.opened_as["size"]
            fourcc = cv2.VideoWriter.fourcc(*self.opened_as["format"].ljust(4))
            return {cv2.CAP_PROP_FOURCC: fourcc, cv2.CAP_PROP_FRAME_WIDTH: width, cv2.CAP_PROP_FRAME_HEIGHT: height}[
                key
            ]

        def read(self):
            time.sleep(0.02)
            try:
                state = json.loads(self.device.read_text())
            except OSError:
                return False, None
            if state["does"] == "pause" and self.count == 5:
                time.sleep(2)
            elif state["does"] == "hang":
                time.sleep(9999)
            elif state["does"] == "crash":
                os.abort()
            elif state["does"] == "freeze":
                self.frames = self.frames[:1]  # until it is opened again
            self.count += 1
            frame = self.frames[self.count % len(self.frames)]
            is_short = state["does"] == "cut" or state["size"] != self.opened_as["size"]
            # One row of bytes, as OpenCV 4.11 gives it.
            return True, frame.view(np.uint8).reshape(1, -1)[:, : -10 if is_short else None].copy()

    v4l2.list_modes = lambda descriptor: {state_of(descriptor)["format"]: [state_of(descriptor)["size"]]}
    v4l2.check_free = check_free
    cv2.VideoCapture = VideoCapture


if "thermotor.cameras.capture" in sys.orig_argv:
    install()
