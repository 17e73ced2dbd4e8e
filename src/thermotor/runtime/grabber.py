"""A camera's thread: reads frames for as long as it can, and opens the camera again when it fails."""

import threading
from collections.abc import Callable
from contextlib import closing

from thermotor.backoff import Backoff
from thermotor.cameras.base import Frames, Pace
from thermotor.errors import CameraError
from thermotor.frame import Frame
from thermotor.log import log, log_sparingly


class Grabber(threading.Thread):
    def __init__(
        self, motor: str, open_camera: Callable[[], Frames], pace: Pace, offer: Callable[[Frame | None], None]
    ) -> None:
        super().__init__(name=f"camera-{motor}", daemon=True)
        #: What is wrong with the camera, in plain words.
        self.problem: str | None = None
        self._motor = motor
        self._open_camera = open_camera
        self._pace = pace
        self._offer = offer
        self._backoff = Backoff(0.25, 4)

    def run(self) -> None:
        while not self._pace.stop.is_set():
            try:
                self._read()
            except CameraError as error:
                self.problem = str(error)
                log_sparingly(self._motor, "%s: %s. Trying again.", self._motor, error)
            except Exception as error:  # noqa: BLE001 (a supervision point)
                self.problem = f"the camera's reader failed with {type(error).__name__}"
                log_sparingly(self._motor, "%s: the camera's reader failed", self._motor, traceback=True)
            else:
                self.problem = "the recording has ended"
                return
            self._pace.stop.wait(self._backoff.next_seconds())

    def _read(self) -> None:
        with closing(self._open_camera()) as frames:
            for frame in frames:
                self._offer(frame)
                if frame is not None and self.problem:
                    log.info("%s: the camera gives frames", self._motor)
                    self.problem = None
                    self._backoff.reset()
