"""From a camera's bytes or picture to a frame."""

import cv2
import numpy as np

from thermotor.cameras import lepton
from thermotor.cameras.yuv import unpack_yuv422
from thermotor.colour_bar import load_palette
from thermotor.compiled import Bytes, Floats
from thermotor.config.cameras import ABSOLUTE_ZERO_CELSIUS, CameraSettings, VideoCamera
from thermotor.errors import CameraError, ConfigError, PictureError
from thermotor.frame import MIN_SIDE_PIXELS, Frame, Picture, Unit

# Only PAL and NTSC frames are interlaced, and a smaller picture has no lines to spare.
_INTERLACED_FROM_ROWS = 480
# No room with a motor is this cold, and counts that are taken for kelvin usually are.
_COLDEST_SCENE_CELSIUS = -60
_FULL_RANGE = np.interp(np.arange(256), (16, 235), (0, 255)).round().astype(np.uint8)
_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Decoder:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings if isinstance(settings, VideoCamera) else VideoCamera()
        self.span_celsius = self._settings.span_celsius
        try:
            self.palette = load_palette(self._settings.palette)
        except PictureError as error:
            raise ConfigError(f"camera.palette: {error}") from error

    def decode_bytes(self, data: Bytes, fourcc: str, width: int, height: int) -> Frame | None:
        """`data` is flat. None stands for a frame that is cut off or is no evidence."""
        if fourcc == "MJPG":
            # A decoder pads a cut-off JPEG with grey, so its end marker is looked for first.
            is_whole = b"\xff\xd9" in data.tobytes().rstrip(b"\0")[-32:]
            picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if is_whole else None
            if picture is not None and picture.shape[:2] != (height, width):
                raise CameraError(f"the picture changed from {width}x{height} to {picture.shape[1]}x{picture.shape[0]}")
            return None if picture is None else self.decode(picture)
        if len(data) != width * height * (3 if fourcc == "BGR3" else 2):
            return None
        if fourcc == "BGR3":
            return self.decode(data.reshape(height, width, 3))
        if self._settings.pixels == "picture":
            picture = unpack_yuv422(self._one_field(data.reshape(height, width, 2)), fourcc)
            return self.as_recorded(self._aim(picture))
        words = data.view("<u2").reshape(height, width)
        is_calibrating = self._settings.pixels == "lepton" and lepton.is_calibrating(words)
        return None if is_calibrating else self.decode(words)

    def decode(self, picture: Picture) -> Frame:
        """A picture as the camera gives it."""
        settings = self._settings
        if picture.dtype != np.uint16:
            if settings.pixels != "picture":
                raise CameraError("the frames are pictures, and the camera is configured for 16-bit counts")
            return self.as_recorded(self._aim(self._one_field(picture)))
        first, end = settings.heat_rows or (0, len(picture))
        if end > len(picture):
            raise CameraError(f"the frames have {len(picture)} rows, and heat_rows ends at {end}")
        step, zero = settings.kelvin_per_count, settings.celsius_at_zero
        if settings.pixels == "lepton":
            step, zero = lepton.kelvin_per_count(picture), ABSOLUTE_ZERO_CELSIUS
        counts = self._aim(picture[first:end]).astype(np.float32)
        return Frame(counts, Unit.COUNTS) if step is None else Frame(_to_celsius(counts, step, zero), Unit.CELSIUS)

    def as_recorded(self, picture: Picture) -> Frame:
        """A picture that is already cropped, turned and calibrated, as `thermotor record` saves it."""
        return Frame.from_picture(picture, self.palette, self.span_celsius)

    def _one_field(self, picture: Picture) -> Picture:
        return picture[::2] if self._settings.deinterlace and len(picture) >= _INTERLACED_FROM_ROWS else picture

    def _aim(self, picture: Picture) -> Picture:
        settings = self._settings
        if settings.crop:
            left, top, right, bottom = np.rint(np.multiply(settings.crop, picture.shape[1::-1] * 2)).astype(int)
            picture = picture[top:bottom, left:right]
        if min(picture.shape[:2]) < MIN_SIDE_PIXELS:
            raise CameraError(f"only {picture.shape[1]}x{picture.shape[0]} pixels are left: widen crop or heat_rows")
        if settings.limited_range and picture.ndim == 3:
            picture = cv2.LUT(picture, _FULL_RANGE)
        if settings.rotate_degrees:
            picture = cv2.rotate(picture, _ROTATIONS[settings.rotate_degrees])
        return cv2.flip(picture, 1) if settings.mirror else picture


def _to_celsius(counts: Floats, kelvin_per_count: float, celsius_at_zero: float) -> Floats:
    """In place."""
    counts *= np.float32(kelvin_per_count)
    counts += np.float32(celsius_at_zero)
    if (mean := cv2.mean(counts[len(counts) // 2])[0]) < _COLDEST_SCENE_CELSIUS:
        raise CameraError(
            f"the frames would be {mean:.0f} °C, so these counts are not temperatures. "
            "Switch the camera's radiometry on, or remove kelvin_per_count"
        )
    return counts
