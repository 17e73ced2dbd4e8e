"""A USB video device, through OpenCV's V4L2 backend."""

import cv2

from thermotor.cameras.base import Frames, Pace
from thermotor.cameras.decoding import Decoder
from thermotor.config.cameras import UvcCamera
from thermotor.errors import CameraError


def read_uvc(settings: UvcCamera, pace: Pace) -> Frames:
    decoder = Decoder(settings)
    capture = cv2.VideoCapture(str(settings.device), cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise CameraError(f"cannot open {settings.device}")
        if settings.format:
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*settings.format))
        if settings.size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
        while not pace.stop.is_set():
            delivered, picture = capture.read()
            if not delivered:
                raise CameraError(f"{settings.device} stopped giving frames")
            if pace.wants_frame():
                yield decoder.decode(picture)
    finally:
        capture.release()
