"""A folder of pictures, a video or a dump of raw frames, played like a camera."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from thermotor.cameras.base import Frames, Loader, Pace, Tick
from thermotor.cameras.decoding import Decoder
from thermotor.cameras.recordings import Recording, open_recording
from thermotor.config.cameras import FilesCamera
from thermotor.domain.errors import CameraError, PictureError
from thermotor.imaging.frame import Frame
from thermotor.system.log import log_sparingly

_DEFAULT_FPS = 10
_LONGEST_HEADER_BYTES = 64


def play_files(settings: FilesCamera, pace: Pace) -> Frames:
    decoder, ticks, listed_at, skipped_in_a_row = Decoder(settings), None, None, 0

    def load_or_skip(load: Loader) -> Frame | None:
        nonlocal skipped_in_a_row
        try:
            frame = load()
        except PictureError as error:
            skipped_in_a_row += 1
            if skipped_in_a_row >= length:
                raise CameraError(str(error)) from error
            log_sparingly(settings.path, "Skipped %s", error)
            return None
        skipped_in_a_row = 0
        return frame

    while True:
        # Listing a large folder takes longer than a frame lasts, so it is listed again only if it has changed.
        if (changed_at := _folder_changed_at(settings.path)) is None or changed_at != listed_at:
            recording, listed_at = _open(settings, decoder), changed_at
            frames, length = recording.frames if changed_at is None else list(recording.frames), recording.length
        ticks = ticks or pace.ticks(settings.fps or 1 / recording.interval_seconds)
        for (_, load), tick in zip(frames, ticks, strict=False):
            if tick is not Tick.UNWANTED:
                yield partial(load_or_skip, load) if tick is Tick.ON_TIME else None
        if pace.stop.is_set() or not settings.loop:
            return


def _folder_changed_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_dir() else None


def _open(settings: FilesCamera, decoder: Decoder) -> Recording:
    try:
        if settings.path.suffix.lower() == ".raw":
            return _open_raw(settings.path, settings, decoder)
        fps = settings.fps or (_DEFAULT_FPS if settings.path.is_dir() else None)
        return open_recording(settings.path, decoder, fps and 1 / fps, _DEFAULT_FPS)
    except PictureError as error:
        raise CameraError(str(error)) from error


def _open_raw(path: Path, settings: FilesCamera, decoder: Decoder) -> Recording:
    """Frames end to end, as `v4l2-ctl --stream-to` saves them, after a short header if there is one."""
    if settings.size is None or settings.format in (None, "MJPG"):
        raise CameraError(f"{path} is raw: give the camera a profile, or an uncompressed format and a size")
    fourcc, (width, height) = str(settings.format), settings.size
    frame_bytes = 2 * width * height

    def load(index: int) -> Frame | None:
        with _explaining(path):
            data = np.fromfile(path, np.uint8, frame_bytes, offset=header_bytes + index * frame_bytes)
        return decoder.decode_bytes(data, fourcc, width, height)

    with _explaining(path):
        count, header_bytes = divmod(path.stat().st_size, frame_bytes)
    if not count or header_bytes > _LONGEST_HEADER_BYTES:
        raise CameraError(f"{path} does not hold whole frames of {width}x{height}")
    return Recording(((index / _DEFAULT_FPS, partial(load, index)) for index in range(count)), count, 1 / _DEFAULT_FPS)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CameraError(f"{path}: {error.strerror}") from error
