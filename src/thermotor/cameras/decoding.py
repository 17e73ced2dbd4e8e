"""From a camera's bytes or picture to a frame."""

from typing import NamedTuple

import cv2
import numpy as np

from thermotor.cameras import lepton, yuv
from thermotor.config.cameras import CameraSettings, VideoCamera
from thermotor.domain.arrays import Bytes, Floats
from thermotor.domain.errors import CameraError, ConfigError, PictureError
from thermotor.domain.radiometry import ABSOLUTE_ZERO_CELSIUS
from thermotor.domain.units import Unit
from thermotor.imaging.colour_bar import load_palette
from thermotor.imaging.frame import MIN_SIDE_PIXELS, Frame, Picture

# Only PAL and NTSC frames are interlaced, and a smaller picture has no lines to spare.
_INTERLACED_FROM_ROWS = 480
# No room with a motor is this cold, and counts that are taken for kelvin usually are.
_COLDEST_SCENE_CELSIUS = -60
_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
# A wider picture is a thermal sensor scaled up, and in YUV has one colour for each pair of pixels anyway.
_HALVED_FROM_COLUMNS = 640


class _Layout(NamedTuple):
    """An uncompressed format, as rows of bytes."""

    bytes_per_column: int
    rows_per_picture_row: float = 1
    #: OpenCV's code, for a format that goes by way of BGR.
    to_bgr: int | None = None


_LAYOUTS = {
    "YUYV": _Layout(2),
    "UYVY": _Layout(2),
    "BGR3": _Layout(3),
    "RGB3": _Layout(3, to_bgr=cv2.COLOR_RGB2BGR),
    "NV12": _Layout(1, 1.5, cv2.COLOR_YUV2BGR_NV12),
    "YU12": _Layout(1, 1.5, cv2.COLOR_YUV2BGR_I420),
    "GREY": _Layout(1, to_bgr=cv2.COLOR_GRAY2BGR),
    "Y16": _Layout(2),
}
#: The best first.
PICTURE_FORMATS = ("YUYV", "UYVY", "BGR3", "RGB3", "NV12", "YU12", "MJPG", "GREY")


class Decoder:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings if isinstance(settings, VideoCamera) else VideoCamera()
        self.span_celsius = self._settings.span_celsius
        try:
            self.palette = load_palette(self._settings.palette)
        except PictureError as error:
            raise ConfigError(f"camera.palette: {error}") from error
        self._as_seen = self.palette.in_limited_range() if self._settings.limited_range else self.palette

    def decode_bytes(self, data: Bytes, fourcc: str, width: int, height: int, row_bytes: int = 0) -> Frame | None:
        """`data` is flat. None stands for a frame that is cut off or is no evidence."""
        if fourcc == "MJPG":
            return self._decode_jpeg(data, width, height)
        layout = _LAYOUTS[fourcc]
        row_count, used_bytes = int(height * layout.rows_per_picture_row), width * layout.bytes_per_column
        if len(data) < (length := row_count * (row_bytes or used_bytes)):
            return None
        rows = data[:length].reshape(row_count, -1)[:, :used_bytes]
        if self._settings.pixels != "picture":
            words = rows.view("<u2")
            return None if self._settings.pixels == "lepton" and lepton.is_calibrating(words) else self.decode(words)
        if fourcc in yuv.FORMATS:
            return self._decode_pairs(rows.reshape(height, -1, 4), fourcc)
        pixels = rows.reshape(row_count, width, -1)
        return self.decode(pixels.copy() if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr))

    def decode(self, picture: Picture) -> Frame:
        """A picture as the camera gives it."""
        if picture.dtype == np.uint16:
            return self._decode_counts(picture)
        if self._settings.pixels != "picture":
            raise CameraError("the frames are pictures, and the camera is configured for 16-bit counts")
        picture = self._crop(self._one_field(picture))
        if picture.ndim == 2:
            return self.as_recorded(self._turn(picture))
        picture = np.ascontiguousarray(picture)
        return self._in_levels(self._as_seen.levels(picture), self._as_seen.stray_ratio(picture))

    def as_recorded(self, picture: Picture) -> Frame:
        """A picture that is already cropped, turned and calibrated, as `thermotor record` saves it."""
        return Frame.from_picture(picture, self.palette, self.span_celsius)

    def _decode_jpeg(self, data: Bytes, width: int, height: int) -> Frame | None:
        # A decoder pads a cut-off JPEG with grey, so its end marker is looked for first.
        is_whole = b"\xff\xd9" in data.tobytes().rstrip(b"\0")[-32:]
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if is_whole else None
        if picture is not None and picture.shape[:2] != (height, width):
            raise CameraError(f"the picture changed from {width}x{height} to {picture.shape[1]}x{picture.shape[0]}")
        return None if picture is None else self.decode(picture)

    def _decode_pairs(self, pairs: Bytes, fourcc: str) -> Frame:
        halve = 2 * pairs.shape[1] >= _HALVED_FROM_COLUMNS
        pairs = self._crop(self._one_field(pairs), columns_per_item=2).copy()
        stray_ratio = self._as_seen.stray_ratio_of(yuv.patch_colours(pairs, fourcc))
        return self._in_levels(yuv.levels_of(pairs, fourcc, self._as_seen, halve=halve), stray_ratio)

    def _decode_counts(self, words: Picture) -> Frame:
        settings = self._settings
        first, end = settings.heat_rows or (0, len(words))
        if end > len(words):
            raise CameraError(f"the frames have {len(words)} rows, and heat_rows ends at {end}")
        step, zero = settings.kelvin_per_count, settings.celsius_at_zero
        if settings.pixels == "lepton":
            step, zero = lepton.kelvin_per_count(words), ABSOLUTE_ZERO_CELSIUS
        counts = self._turn(self._crop(words[first:end])).astype(np.float32)
        return Frame(counts, Unit.COUNTS) if step is None else Frame(_to_celsius(counts, step, zero), Unit.CELSIUS)

    def _in_levels(self, levels: Bytes, stray_ratio: float) -> Frame:
        return Frame(self._turn(levels), Unit.LEVELS, self.palette, stray_ratio, self.span_celsius)

    def _one_field(self, picture: Picture) -> Picture:
        return picture[::2] if self._settings.deinterlace and len(picture) >= _INTERLACED_FROM_ROWS else picture

    def _crop(self, picture: Picture, columns_per_item: int = 1) -> Picture:
        if crop := self._settings.crop:
            left, top, right, bottom = np.rint(np.multiply(crop, picture.shape[1::-1] * 2)).astype(int)
            picture = picture[top:bottom, left:right]
        width, height = columns_per_item * picture.shape[1], len(picture)
        if min(width, height) < MIN_SIDE_PIXELS:
            raise CameraError(f"only {width}x{height} pixels are left: widen crop or heat_rows")
        return picture

    def _turn(self, field: Picture) -> Picture:
        if self._settings.rotate_degrees:
            field = cv2.rotate(field, _ROTATIONS[self._settings.rotate_degrees])
        return cv2.flip(field, 1) if self._settings.mirror else field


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
