"""A camera's thread: reads frames for as long as it can, and opens the camera again when it fails."""

import logging
import threading
import time
from contextlib import closing

from thermotor.backoff import Backoff
from thermotor.cameras.base import Pace
from thermotor.cameras.opening import camera_for
from thermotor.cameras.serial.control import ControlLink
from thermotor.config.root import MotorSettings
from thermotor.errors import CameraError, CommandError
from thermotor.log import log_sparingly
from thermotor.runtime.pool import Lane

# A camera that fails sooner than this after opening has not recovered, so the wait goes on growing.
_STABLE_AFTER_SECONDS = 10


class Grabber(threading.Thread):
    def __init__(self, motor: str, settings: MotorSettings, lane: Lane) -> None:
        super().__init__(name=f"camera-{motor}", daemon=True)
        #: What is wrong with the camera, in plain words.
        self.problem: str | None = None
        self._motor = motor
        self._camera = camera_for(settings.camera)
        self._can_reopen = settings.camera.type in ("uvc", "rtsp", "serial")
        self._pace = Pace(wanted_fps=settings.analyse_fps, is_overloaded=lane.has_fresh_frame)
        self._offer = lane.offer
        self._opened_at = time.monotonic()
        self._must_reopen = False
        self.control = ControlLink(motor, settings.control, self._pace.stop) if settings.control else None

    def stop(self) -> None:
        self._pace.stop.set()

    def reopen(self) -> None:
        """That revives some frozen cameras."""
        self._must_reopen = self._can_reopen and time.monotonic() - self._opened_at > _STABLE_AFTER_SECONDS

    def calibrate(self) -> None:
        if self.control is None:
            raise CommandError(f"{self._motor} has no control link: add [motors.{self._motor}.control]")
        if not self.control.status.connected:
            raise CommandError(f"the control link is down: {self.control.status.problem}")
        self.control.calibrate()

    def run(self) -> None:
        if self.control:
            self.control.start()
        backoff = Backoff(0.25, 3)
        while not self._pace.stop.is_set():
            self._opened_at, self._must_reopen = time.monotonic(), False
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
                break
            if time.monotonic() - self._opened_at > _STABLE_AFTER_SECONDS:
                backoff.reset()
            self._pace.stop.wait(backoff.next_seconds())
        if self.control:
            self.control.join()

    def _read(self) -> None:
        with closing(self._camera(self._pace)) as frames:
            for frame in frames:
                if self._must_reopen:
                    raise CameraError("the picture is frozen")
                if self.control and self.control.is_calibrating:  # the frame shows the shutter
                    continue
                self._offer(frame)
                if frame is not None and self.problem:
                    log_sparingly(self._motor, "%s: the camera gives frames", self._motor, level=logging.INFO)
                    self.problem = None
