"""The process that reads one device or stream through OpenCV.

A read can hang for good in a driver or in FFmpeg, and only a process can be killed. It also keeps FFmpeg's own
messages, which repeat the URL's password, out of the daemon's log. It takes one JSON line on standard input,
and writes packets to standard output: a header, and then a frame's bytes or the text of an error.
"""

import json
import os
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import cv2

from thermotor.cameras import v4l2
from thermotor.cameras.devices import explain_open_error
from thermotor.errors import CameraError

#: The format's four characters, width, height, and the number of bytes that follow.
HEADER = struct.Struct("4sIII")
ERROR = "FAIL"

_UNDECODED = ("YUYV", "UYVY", "MJPG", "Y16")
_STREAM_TIMEOUT_MILLISECONDS = 10_000


def _open_device(request: dict[str, Any]) -> tuple[cv2.VideoCapture, str]:
    device, wanted_format, wanted_size = Path(request["device"]), request["format"], request["size"]
    try:
        with v4l2.opened(device) as descriptor:
            if not (modes := v4l2.list_modes(descriptor)):
                raise CameraError(f"{device} gives no video. `thermotor cameras` lists the devices that do")
            v4l2.check_free(descriptor)
            try:
                v4l2.select_input(descriptor, request["input"], request["standard"])
            except OSError as error:
                raise CameraError(f"{device} refuses that input or standard: {error.strerror}") from error
    except OSError as error:
        raise CameraError(explain_open_error(device, error)) from error

    capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    if not capture.isOpened():
        raise CameraError(f"{device} does not open. Some cameras recover only when their power is cycled")
    if wanted_format:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*wanted_format.ljust(4)))
    if wanted_size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, wanted_size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, wanted_size[1])

    # OpenCV falls back to another mode without a word, and the bytes would then be misread.
    fourcc = v4l2.format_name((int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little"))
    width, height = _size_of(capture)
    if (wanted_format or fourcc, wanted_size or [width, height]) != (fourcc, [width, height]):
        raise CameraError(
            f"{device} gives {fourcc} {width}x{height}, which is not the configured format and size. "
            f"It offers: {v4l2.describe_modes(modes)}"
        )
    if fourcc == "Y16" and not wanted_format:
        raise CameraError(f'{device} gives 16-bit counts, and not pictures. Set profile = "y16"')
    capture.set(cv2.CAP_PROP_CONVERT_RGB, int(fourcc not in _UNDECODED))  # it refuses a bool
    return capture, fourcc if fourcc in _UNDECODED else "BGR3"


def _open_stream(url: str) -> tuple[cv2.VideoCapture, str]:
    # The timeouts work only as parameters of the open. Each decoding thread would hold one frame back.
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC]
    parameters = [value for key in timeouts for value in (key, _STREAM_TIMEOUT_MILLISECONDS)]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [*parameters, cv2.CAP_PROP_N_THREADS, 1])
    if not capture.isOpened():
        raise CameraError("")
    return capture, "BGR3"


def _size_of(capture: cv2.VideoCapture) -> tuple[int, int]:
    return int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))


def _send(output: BinaryIO, fourcc: str, size: tuple[int, int], payload: memoryview) -> None:
    output.write(HEADER.pack(fourcc.ljust(4).encode(), *size, payload.nbytes))
    output.write(payload)
    output.flush()


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # OpenCV prints to standard output too
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        capture, fourcc = _open_stream(request["url"]) if "url" in request else _open_device(request)
        while True:
            delivered, pixels = capture.read()
            if not delivered:
                raise CameraError("")
            size = (pixels.shape[1], pixels.shape[0]) if fourcc == "BGR3" else _size_of(capture)
            _send(output, fourcc, size, pixels.data)
    except CameraError as error:
        _send(output, ERROR, (0, 0), memoryview(os.fsencode(str(error))))


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main()
    os._exit(0)
