"""`thermotor check`: trying each thing that the daemon will need."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from thermotor.cameras.base import Pace
from thermotor.cameras.opening import open_camera
from thermotor.config.root import Config, MotorSettings
from thermotor.errors import BrokerError, CameraError
from thermotor.frame import Frame
from thermotor.outputs.mqtt_client import connect
from thermotor.runtime.analysis import Analyser, load_models

_FRAME_WITHIN_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Check:
    subject: str
    passed: bool
    detail: str


def run_checks(config: Config) -> Iterator[Check]:
    for motor, model in load_models(config).items():
        about = model.manifest.description or config.model_of(motor)
        yield Check(f"{motor} model", True, f"{len(model.conditions)} conditions. {about}")
        try:
            frame = first_frame(config.motors[motor])
        except CameraError as error:
            yield Check(f"{motor} camera", False, str(error))
            continue
        diagnosis = Analyser(config, motor, model).analyse(frame).diagnosis
        verdict = f"unknown. {diagnosis.reason.explanation}" if diagnosis.reason else diagnosis.condition
        height, width = frame.heat.shape
        yield Check(f"{motor} camera", True, f"{width}x{height} in {frame.unit}; the first frame is {verdict}")
    if config.mqtt:
        try:
            # With an id of its own and no will, so that a running daemon is not disturbed.
            connect(config.mqtt, "", wake=lambda: None).close()
            yield Check("broker", True, f"connected to {config.mqtt.address}")
        except BrokerError as error:
            yield Check("broker", False, str(error))


def first_frame(settings: MotorSettings) -> Frame:
    pace = Pace()
    timer = threading.Timer(_FRAME_WITHIN_SECONDS, pace.stop.set)
    timer.start()
    try:
        with closing(open_camera(settings.camera, pace)) as frames:
            if frame := next(filter(None, frames), None):
                return frame
    finally:
        timer.cancel()
    raise CameraError(f"no frame came within {_FRAME_WITHIN_SECONDS} s")
