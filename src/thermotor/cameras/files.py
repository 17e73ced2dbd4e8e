"""A folder of pictures, a video or a dump of raw frames, played like a camera."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from thermotor.cameras.base import Frames, Pace
from thermotor.cameras.decoding import Decoder
from thermotor.cameras.recordings import Loader, open_recording
from thermotor.config.cameras import FilesCamera
from thermotor.errors import CameraError, PictureError
from thermotor.log import log_sparingly

_DEFAULT_FPS = 10
_LONGEST_HEADER_BYTES = 64


def play_files(settings: FilesCamera, pace: Pace) -> Frames:
    decoder, ticks, listed_at = Decoder(settings), None, None
    while True:
        # Listing a large folder takes longer than a frame lasts, so it is listed again only if it has changed.
        if (changed_at := _folder_changed_at(settings.path)) is None or changed_at != listed_at:
            loaders, fps = _open(settings, decoder)
            loaders, listed_at = loaders if changed_at is None else list(loaders), changed_at
        ticks = ticks or pace.ticks(settings.fps or fps)
        has_worked, failure = False, None
        for load, on_time in zip(loaders, ticks, strict=False):
            if not pace.wants_frame():
                continue
            try:
                frame = load() if on_time else None
            except PictureError as error:
                log_sparingly(settings.path, "Skipped %s", error)
                frame, failure = None, error
            has_worked |= frame is not None
            yield frame
        if failure and not has_worked:
            raise CameraError(str(failure))
        if pace.stop.is_set() or not settings.loop:
            return


def _folder_changed_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_dir() else None


def _open(settings: FilesCamera, decoder: Decoder) -> tuple[Iterable[Loader], float]:
    try:
        if settings.path.suffix.lower() == ".raw":
            return _raw_frames(settings.path, settings, decoder), _DEFAULT_FPS
        fps = settings.fps or (_DEFAULT_FPS if settings.path.is_dir() else None)
        recording = open_recording(settings.path, decoder, fps and 1 / fps, _DEFAULT_FPS)
    except PictureError as error:
        raise CameraError(str(error)) from error
    return (load for _, load in recording.frames), 1 / recording.interval_seconds


def _raw_frames(path: Path, settings: FilesCamera, decoder: Decoder) -> Iterator[Loader]:
    """Frames end to end, as `v4l2-ctl --stream-to` saves them, after a short header if there is one."""
    if settings.size is None or settings.format in (None, "MJPG"):
        raise CameraError(f"{path} is raw: give the camera a profile, or an uncompressed format and a size")
    fourcc, (width, height) = str(settings.format), settings.size
    length = 2 * width * height
    try:
        with path.open("rb") as file:
            count, header_bytes = divmod(path.stat().st_size, length)
            if not count or header_bytes > _LONGEST_HEADER_BYTES:
                raise CameraError(f"{path} does not hold whole frames of {width}x{height}")
            file.seek(header_bytes)
            for _ in range(count):
                yield partial(decoder.decode_bytes, np.fromfile(file, np.uint8, length), fourcc, width, height)
    except OSError as error:
        raise CameraError(f"{path}: {error.strerror}") from error
