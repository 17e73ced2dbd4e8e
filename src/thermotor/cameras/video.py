"""Live video: a V4L2 device or an RTSP stream."""

import time
from pathlib import Path
from typing import Any

from thermotor.cameras.base import Frames, Pace
from thermotor.cameras.capture_link import CaptureLink
from thermotor.cameras.decoding import Decoder
from thermotor.cameras.devices import explain_open_error, stable_names
from thermotor.config.cameras import RtspCamera, UvcCamera
from thermotor.errors import CameraError, ConfigError, PictureError
from thermotor.frame import check_size

# A Boson takes 10 s to boot, and a stream as long to reach a key frame.
_FIRST_FRAME_SECONDS = 15
# A shutter calibration stops the frames for up to 3 s.
_NEXT_FRAME_SECONDS = 3.8


class Device:
    """Follows a camera that was named by its number, when it comes back under another."""

    def __init__(self, settings: UvcCamera) -> None:
        self._settings = settings
        self._by_port: Path | None = None

    def read(self, pace: Pace) -> Frames:
        settings = self._settings
        if self._by_port is None and not settings.device.is_symlink():
            self._by_port = stable_names(settings.device).get("by-path")
        # While its port is empty, the old number may belong to another motor's camera.
        device = self._by_port or settings.device
        try:
            device.stat()
        except OSError as error:
            raise CameraError(explain_open_error(device, error)) from error
        request = settings.model_dump(include={"format", "size", "input", "standard"}) | {"device": str(device)}
        if settings.pixels != "picture" and not settings.format:
            request["format"] = "Y16"
        yield from _read_video(str(device), request, settings, pace)


def read_stream(settings: RtspCamera, pace: Pace) -> Frames:
    try:
        url = settings.url_with_login()
    except ConfigError as error:
        raise CameraError(str(error)) from error
    yield from _read_video(f"the camera at {settings.address}", {"url": url}, settings, pace)


def _read_video(name: str, request: dict[str, Any], settings: UvcCamera | RtspCamera, pace: Pace) -> Frames:
    decoder, size = Decoder(settings), settings.size
    timeout_seconds: float = _FIRST_FRAME_SECONDS
    damaged_since = None
    with CaptureLink(name, request, pace.stop) as link:
        while packet := link.read(timeout_seconds):
            timeout_seconds, size = _NEXT_FRAME_SECONDS, size or (packet.width, packet.height)
            if size != (packet.width, packet.height):
                raise CameraError(f"{name} gives {packet.width}x{packet.height} in place of {size[0]}x{size[1]}")
            try:
                check_size(*size)
            except PictureError as error:
                raise CameraError(f"{name}: {error}") from error
            if not damaged_since and not pace.wants_frame():
                continue
            if pace.is_overloaded():
                yield None
                continue
            frame = decoder.decode_bytes(*packet)
            damaged_since = None if frame else damaged_since or time.monotonic()
            if damaged_since and time.monotonic() - damaged_since > _NEXT_FRAME_SECONDS:
                raise CameraError(f"{name} gives only short or unusable frames. Try another cable or USB port")
            yield frame
