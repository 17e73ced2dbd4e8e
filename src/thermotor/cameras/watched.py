"""A watched folder, for handheld cameras that only save pictures."""

import time
from contextlib import suppress
from pathlib import Path

from thermotor.cameras.base import Frames, Loader, Pace
from thermotor.cameras.decoding import Decoder
from thermotor.config.cameras import FilesCamera
from thermotor.domain.errors import CameraError, PictureError
from thermotor.imaging.frame import Frame
from thermotor.imaging.pictures import find_pictures, read_picture
from thermotor.system.log import log_sparingly

# A file counts as written when it has not changed between two looks this far apart.
_LOOK_EVERY_SECONDS = 0.5
# A large folder is looked at less often, so that looking takes no more than this share of a core.
_LOOKING_SHARE = 0.05
# Time for a worker to take one picture of a batch before the next replaces it.
_BETWEEN_PICTURES_SECONDS = 0.05

#: A file's size, and the time of its last change in nanoseconds.
Stamp = tuple[int, int]


def watch_folder(settings: FilesCamera, pace: Pace) -> Frames:
    decoder = Decoder(settings)
    before = _look(settings.path)
    handled = dict(before)
    # Of what is there already, only the newest picture can show the present.
    newest = max(before, key=lambda path: before[path][1], default=None)
    if newest and time.time() - before[newest][1] / 1e9 < settings.stale_after_seconds:
        del handled[newest]
    wait_seconds = _LOOK_EVERY_SECONDS
    while not pace.stop.wait(wait_seconds):
        started = time.monotonic()
        now = _look(settings.path)
        wait_seconds = max(_LOOK_EVERY_SECONDS, (time.monotonic() - started) / _LOOKING_SHARE)
        handled = {path: stamp for path, stamp in handled.items() if path in now}
        for path in [path for path, stamp in now.items() if before.get(path) == stamp != handled.get(path)]:
            handled[path] = now[path]
            try:
                frame = decoder.decode(read_picture(path))  # here, since the next picture may be hours away
            except PictureError as error:  # if its writer only paused, its stamp will change again
                log_sparingly(settings.path, "Skipped %s", error)
                continue
            if _stamp(path) == now[path]:
                yield _loader_of(frame)
                if pace.stop.wait(_BETWEEN_PICTURES_SECONDS):
                    return
        before = now


def _loader_of(frame: Frame) -> Loader:
    return lambda: frame


def _look(folder: Path) -> dict[Path, Stamp]:
    try:
        return {path: stamp for path in find_pictures(folder) if (stamp := _stamp(path))}
    except PictureError as error:
        raise CameraError(str(error)) from error


def _stamp(path: Path) -> Stamp | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None
