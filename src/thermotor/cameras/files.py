"""A folder of pictures, played like a camera."""

from itertools import cycle

from thermotor.cameras.base import Frames, Pace
from thermotor.cameras.decoding import Decoder
from thermotor.config.cameras import FilesCamera
from thermotor.errors import CameraError, PictureError
from thermotor.log import log_sparingly
from thermotor.pictures import find_pictures, read_picture


def play_files(settings: FilesCamera, pace: Pace) -> Frames:
    try:
        paths = find_pictures(settings.path)
    except PictureError as error:
        raise CameraError(str(error)) from error
    if not paths:
        raise CameraError(f"{settings.path} holds no BMP, PNG, JPEG or TIFF pictures")
    decoder = Decoder(settings)
    failures_in_a_row = 0
    for path, on_time in zip(cycle(paths) if settings.loop else paths, pace.ticks(settings.fps), strict=False):
        if not pace.wants_frame():
            continue
        try:
            picture = read_picture(path) if on_time else None
        except PictureError as error:
            failures_in_a_row += 1
            if failures_in_a_row >= len(paths):
                raise CameraError(str(error)) from error
            log_sparingly(settings.path, "Skipped %s", error)
            picture = None
        else:
            failures_in_a_row = 0
        yield None if picture is None else decoder.decode(picture)
