"""`thermotor check`: trying each thing that the daemon will need."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from thermotor.cameras.opening import first_frame
from thermotor.cameras.serial.control import ControlStatus, probe_control
from thermotor.classifier.model import Model
from thermotor.cli.client import DaemonClient
from thermotor.cli.live import live_frames
from thermotor.config.cameras import FilesCamera, UvcCamera
from thermotor.config.root import Config
from thermotor.config.serial import ControlSettings, SerialCamera
from thermotor.daemon.preparation import prepare
from thermotor.domain.diagnosis import Reason
from thermotor.domain.errors import BrokerError, CameraError, ThermotorError
from thermotor.domain.messages import ControlMessage, MotorState
from thermotor.outputs.mqtt.client import connect
from thermotor.pipeline.analysis import Analyser


@dataclass(frozen=True, slots=True)
class Check:
    """One line of the report."""

    subject: str
    passed: bool
    detail: str


def run_checks(config: Config) -> Iterator[Check]:
    for motor, model in prepare(config).items():
        about = model.manifest.description or config.model_of(motor)
        yield Check(f"{motor} model", True, f"{len(model.conditions)} conditions. {about}")
        if control := config.motors[motor].control:
            status = _control_status(config, motor, control)
            yield Check(f"{motor} control", status.connected, status.problem or status.identity or "the port opens")
        try:
            yield Check(f"{motor} camera", True, _try_camera(config, motor, model))
        except CameraError as error:
            yield Check(f"{motor} camera", False, str(error))
    if config.mqtt:
        try:
            # With an id of its own and no will, so that a running daemon is not disturbed.
            connect(config.mqtt, "", wake=lambda: None).close()
            yield Check("broker", True, f"connected to {config.mqtt.address}")
        except BrokerError as error:
            yield Check("broker", False, str(error))


def _control_status(config: Config, motor: str, settings: ControlSettings) -> ControlStatus | ControlMessage:
    status = probe_control(settings)
    if not status.connected:
        with suppress(ThermotorError):  # a running daemon holds the port, and knows whether the link works
            return _state(DaemonClient(config), motor).status.control or status
    return status


def _state(client: DaemonClient, motor: str) -> MotorState:
    return MotorState.model_validate_json(client.request("GET", "motors", motor))


def _try_camera(config: Config, motor: str, model: Model) -> str:
    camera = config.motors[motor].camera
    if isinstance(camera, FilesCamera) and camera.watch:
        if not camera.path.is_dir():
            raise CameraError(f"{camera.path} is not a folder")
        return f"will watch {camera.path}"
    client = DaemonClient(config)
    if is_held := isinstance(camera, UvcCamera | SerialCamera) and client.reads_camera_of(motor):
        if problem := _state(client, motor).status.detail:
            raise CameraError(problem)
        with closing(live_frames(config, motor, fps=2)) as frames:
            frame, _ = next(frames)
    else:
        frame = first_frame(camera)
    measurement = Analyser(config, motor, model).analyse(frame)
    if measurement.flaw is Reason.WRONG_PALETTE:
        raise CameraError("the picture's colours are not those of the configured palette. Set `palette`")
    reason, (height, width) = measurement.diagnosis.reason, frame.heat.shape
    verdict = f"unknown. {reason.explanation}" if reason else measurement.diagnosis.condition
    span = ", read as {:g} to {:g} °C".format(*frame.span_celsius) if frame.span_celsius else ""
    source = ", from the running daemon" if is_held else ""
    if reason in (Reason.UNFAMILIAR, Reason.WRONG_UNIT):
        verdict += " The baseline learns such a motor by itself."
    return f"{width}x{height} in {frame.unit}{span}{source}; the first frame is {verdict}"
