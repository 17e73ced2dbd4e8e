"""The few V4L2 calls that OpenCV does not offer. Numbers and layouts are those of linux/videodev2.h."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

_READ, _WRITE = 2, 1
_ENUM_FMT = (_READ | _WRITE, 2, struct.Struct("III32s4s16x"))
_REQBUFS = (_READ | _WRITE, 8, struct.Struct("III8x"))
_S_STD = (_WRITE, 24, struct.Struct("Q"))
_S_INPUT = (_READ | _WRITE, 39, struct.Struct("i"))
_ENUM_FRAMESIZES = (_READ | _WRITE, 74, struct.Struct("I4sIII24x"))

_VIDEO_CAPTURE = _MEMORY_MMAP = _SIZE_DISCRETE = 1
_STANDARDS = {"PAL": 0xFF, "NTSC": 0xB000}


@contextmanager
def opened(device: Path) -> Iterator[int]:
    descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _call(descriptor: int, request: tuple[int, int, struct.Struct], *values: object) -> tuple[Any, ...]:
    direction, number, layout = request
    buffer = bytearray(layout.pack(*values) if values else layout.size)
    fcntl.ioctl(descriptor, direction << 30 | layout.size << 16 | ord("V") << 8 | number, buffer)
    return layout.unpack(buffer)


def _enumerate(descriptor: int, request: tuple[int, int, struct.Struct], *values: object) -> Iterator[tuple[Any, ...]]:
    for index in count():
        try:
            yield _call(descriptor, request, index, *values)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTTY):  # the end of the list, or no list
                raise
            return


def format_name(fourcc: bytes) -> str:
    """The top bit marks a format's big-endian twin, which must not pass for the format itself."""
    return bytes(byte & 0x7F for byte in fourcc).decode().strip() + ("-BE" if fourcc[3] & 0x80 else "")


def list_modes(descriptor: int) -> dict[str, list[tuple[int, int]]]:
    """The sizes of each format that can be captured. Sizes are empty where the driver gives a range."""
    return {
        format_name(fourcc): [
            (width, height)
            for *_, kind, width, height in _enumerate(descriptor, _ENUM_FRAMESIZES, fourcc, 0, 0, 0)
            if kind == _SIZE_DISCRETE
        ]
        for *_, fourcc in _enumerate(descriptor, _ENUM_FMT, _VIDEO_CAPTURE, 0, b"", b"")
    }


def describe_modes(modes: dict[str, list[tuple[int, int]]]) -> str:
    """Formats with the same sizes share an entry: a driver can have dozens."""
    names_by_sizes: dict[str, list[str]] = {}
    for name, sizes in modes.items():
        names_by_sizes.setdefault("".join(f" {width}x{height}" for width, height in sizes), []).append(name)
    return "; ".join(", ".join(names) + sizes for sizes, names in names_by_sizes.items())


def check_free(descriptor: int) -> None:
    """Raises EBUSY while another program streams. Opening alone succeeds even then."""
    _call(descriptor, _REQBUFS, 0, _VIDEO_CAPTURE, _MEMORY_MMAP)


def select_input(descriptor: int, number: int | None, standard: str | None) -> None:
    if number is not None:
        _call(descriptor, _S_INPUT, number)
    if standard is not None:
        _call(descriptor, _S_STD, _STANDARDS[standard])
