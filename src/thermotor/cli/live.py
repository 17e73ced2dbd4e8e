"""A motor's live frames and its baseline, for commands that must work whether or not the daemon runs."""

import io
import time
from collections.abc import Generator

import numpy as np

from thermotor.baseline.loads import Baseline
from thermotor.cameras.base import Pace, Tick, decoded
from thermotor.cameras.decoding import Decoder
from thermotor.cameras.opening import camera_for
from thermotor.cli.client import DaemonClient
from thermotor.config.root import Config
from thermotor.domain.errors import CameraError, DaemonError
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.store.baselines import write_baseline

_PATIENCE_SECONDS = 20


def live_frames(config: Config, motor: str, fps: float) -> Generator[Frame, None, None]:
    """From the daemon if it reads this very camera, and otherwise from the camera itself."""
    client, settings = DaemonClient(config), config.motors[motor]
    if not client.reads_camera_of(motor):
        yield from decoded(camera_for(settings.camera)(Pace(wanted_fps=fps)))
        return
    decoder, last_number, last_seen = Decoder(settings.camera), None, time.monotonic()
    for _ in (tick for tick in Pace().ticks(fps) if tick is Tick.ON_TIME):
        try:
            content = client.request("GET", "motors", motor, "frame.npz")
        except DaemonError:  # it is restarting
            content = b""
        if content:
            arrays = np.load(io.BytesIO(content))
            if arrays["number"] != last_number:
                last_number, last_seen, unit = arrays["number"], time.monotonic(), Unit(str(arrays["unit"]))
                palette, span = (decoder.palette, decoder.span_celsius) if unit is Unit.LEVELS else (None, None)
                yield Frame(arrays["heat"], unit, palette, float(arrays["stray_ratio"]), span)
        if time.monotonic() - last_seen > max(2 * settings.stall_seconds, _PATIENCE_SECONDS):
            raise CameraError(f"the daemon has stopped, or gets no frames from the camera of {motor}. Its log says why")


def install_baseline(config: Config, motor: str, baseline: Baseline) -> None:
    client = DaemonClient(config)
    if client.is_running():
        client.request("PUT", "motors", motor, "baseline", body=baseline.model_dump_json())
    else:
        write_baseline(config.baseline_path(motor), baseline)
