"""The frames and commands of the GY-MCU90640, an MLX90640 behind a microcontroller (vendor's manual). No I/O.

5A 5A 02 06 | 768 pixels | the sensor's temperature | sum of the words before it; 16-bit, little-endian.
"""

import numpy as np

from thermotor.config.serial import SENSOR_RATES_FPS
from thermotor.domain.arrays import Floats

# All four bytes: the answer to an emissivity query starts with 5A 5A too.
_HEADER = b"\x5a\x5a\x02\x06"
FRAME_BYTES = 1544
_ROWS, _COLUMNS = 24, 32
_STEPS_PER_KELVIN = 100


def encode_stream_command() -> bytes:
    return _encode_command(0x35, 2)


def encode_rate_command(fps: float) -> bytes:
    return _encode_command(0x25, SENSOR_RATES_FPS.index(fps))


def _encode_command(command: int, argument: int) -> bytes:
    body = bytes([0xA5, command, argument])
    return body + bytes([sum(body) % 256])


def _decode(frame: bytes) -> Floats | None:
    words = np.frombuffer(frame, "<u2")
    if int(words[:-1].sum()) % 65536 != words[-1]:
        return None
    steps = np.frombuffer(frame, "<i2", _ROWS * _COLUMNS, len(_HEADER)).reshape(_ROWS, _COLUMNS)
    # Each row is sent from right to left.
    return np.ascontiguousarray(steps[:, ::-1] / _STEPS_PER_KELVIN, np.float32)


class Parser:
    """Finds the frames in a stream, however it is cut up."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, received: bytes) -> list[Floats | None]:
        """Each frame that is now complete, as (24, 32) in °C, or None where the checksum was wrong."""
        stream, position = self.pending + received, 0
        pictures: list[Floats | None] = []
        while (start := stream.find(_HEADER, position)) >= 0 and start + FRAME_BYTES <= len(stream):
            celsius = _decode(stream[start : start + FRAME_BYTES])
            pictures.append(celsius)
            # If bytes were lost, the next frame starts inside this one.
            position = start + (len(_HEADER) if celsius is None else FRAME_BYTES)
        if start < 0:
            start = max(position, len(stream) - len(_HEADER) + 1)
        self.pending = stream[start:]
        return pictures
