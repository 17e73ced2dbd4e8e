"""Recordings: a folder of lossless pictures that are named by their UTC times, or any folder or video."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from statistics import median

import cv2

from thermotor.cameras.base import Loader
from thermotor.cameras.decoding import Decoder
from thermotor.config.base import check_name
from thermotor.config.cameras import CameraSettings
from thermotor.domain.bundled import PICTURE_SUFFIXES
from thermotor.domain.errors import CameraError, PictureError
from thermotor.imaging.frame import Frame, as_picture
from thermotor.imaging.pictures import encode_lossless, find_pictures, read_picture
from thermotor.system.files import write_atomically

# The name is the format: a later one that changes what a recording means must change the name too.
_NAME_FORMAT = "%Y%m%dT%H%M%S.%fZ"
# Some containers only estimate their length.
_WHOLE_VIDEO_SHARE = 0.9


def label_folder(root: Path, label: str) -> Path:
    """Make the folder for one condition's frames."""
    try:
        folder = root / check_name(label)
    except ValueError as error:
        raise PictureError(f"the label {label!r} cannot name a folder: {error}") from error
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def encode_frame(frame: Frame, time: datetime) -> tuple[str, bytes]:
    """A recorded frame's file name and content."""
    suffix, content = encode_lossless(frame.to_picture())
    return time.astimezone(UTC).strftime(_NAME_FORMAT) + suffix, content


def save_frame(folder: Path, frame: Frame, time: datetime) -> int:
    """Returns the file's size in bytes."""
    name, content = encode_frame(frame, time)
    write_atomically(folder / name, content)
    return len(content)


@dataclass(frozen=True, slots=True)
class Recording:
    """Frames that can be read once, in order."""

    #: Seconds from the start, and the frame. A damaged one raises PictureError.
    frames: Iterator[tuple[float, Loader]]
    length: int
    interval_seconds: float
    #: When the first frame was taken, if the recording says.
    start: datetime | None = None
    #: The time in each picture's name, even where another clock was asked for. Empty unless all have one.
    times: Sequence[datetime] = ()

    @property
    def seconds(self) -> float:
        """From the first frame to the last."""
        return (
            (self.times[-1] - self.start).total_seconds() if self.start else (self.length - 1) * self.interval_seconds
        )


def recording_of(path: Path, camera: CameraSettings, interval_seconds: float | None) -> Recording:
    """A recording that this camera made, or one that is to be read as if it had."""
    return open_recording(path, Decoder(camera), interval_seconds, getattr(camera, "fps", None))


def open_recording(
    path: Path, decoder: Decoder, interval_seconds: float | None, default_fps: float | None
) -> Recording:
    """`interval_seconds` overrides the recording's own clock, and `default_fps` stands in for a missing one."""
    if path.is_file() and path.suffix.lower() not in PICTURE_SUFFIXES:
        return _open_video(path, decoder, interval_seconds)
    if not (paths := find_pictures(path)):
        raise PictureError(f"{path} holds no BMP, PNG, JPEG or TIFF pictures")

    def load(path: Path) -> Frame:
        return (decoder.as_recorded if _time_of(path) else decoder.decode)(read_picture(path))

    timed = sorted((time, each) for each in paths if (time := _time_of(each)))
    if interval_seconds is None and len(timed) == len(paths):
        seconds = [(time - timed[0][0]).total_seconds() for time, _ in timed]
        usual = median([later - earlier for earlier, later in pairwise(seconds)] or [1])
        loaders = (partial(load, each) for _, each in timed)
        return Recording(
            zip(seconds, loaders, strict=True), len(paths), usual or 1, timed[0][0], [time for time, _ in timed]
        )
    if interval_seconds is None and timed:
        stray = next(each for each in paths if not _time_of(each))
        raise PictureError(f"{stray} has no time in its name, as the others have. Move it, or give --interval-seconds.")
    step = interval_seconds or 1 / (default_fps or 1)
    frames = ((index * step, partial(load, each)) for index, each in enumerate(paths))
    times = [time for each in paths if (time := _time_of(each))] if len(timed) == len(paths) else []
    return Recording(frames, len(paths), step, times=times)


def _time_of(path: Path) -> datetime | None:
    if not path.stem.endswith("Z"):  # strptime is slow to refuse
        return None
    try:
        return datetime.strptime(path.stem, _NAME_FORMAT).replace(tzinfo=UTC)
    except ValueError:
        return None


def _refuse(why: str) -> None:
    raise PictureError(why)


def _open_video(path: Path, decoder: Decoder, interval_seconds: float | None) -> Recording:
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not video.isOpened():
        raise PictureError(f"{path}: not a picture, and not a video that can be read")

    length = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 1)

    def frames() -> Iterator[tuple[float, Loader]]:
        for index in count():
            delivered, picture = video.read()
            if not delivered:
                if not index:
                    raise CameraError(f"{path} holds no frames")
                if index < _WHOLE_VIDEO_SHARE * length:
                    yield 0, partial(_refuse, f"{path} is cut off after {index} of {length} frames")
                return
            seconds = index * interval_seconds if interval_seconds else video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield seconds, partial(decoder.decode, as_picture(picture))

    usual = interval_seconds or 1 / (video.get(cv2.CAP_PROP_FPS) or 1)
    return Recording(frames(), length, usual)
