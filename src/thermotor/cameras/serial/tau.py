"""FLIR Tau 2 packets (Tau user manual, appendix B). No I/O.

6E | status | 00 | function | count u16 | CRC of the header | data | CRC of all before it, big-endian.
"""

import struct
from binascii import crc_hqx
from enum import IntEnum
from typing import NamedTuple

_START = 0x6E
_HEADER = struct.Struct(">BBxBH")
_CRC_BYTES = 2
_DATA_OFFSET = _HEADER.size + _CRC_BYTES
# Far above any reply that we ask for. It bounds the wait behind a header that is right by chance.
MAX_DATA_BYTES = 64

#: The arguments of READ_SENSOR.
SENSOR_TEMPERATURE = b"\x00\x00"
CORE_STATUS = b"\x00\x11"
CALIBRATING_BIT = 1 << 6


class Function(IntEnum):
    """FLIR warns that an undocumented code can damage the camera's software, so only these can be sent."""

    PING = 0x00
    SERIAL_NUMBER = 0x04
    #: Never sent. The manual's only example packets are of this one, and the codec is held to them.
    CALIBRATION_MODE = 0x0B
    CALIBRATE = 0x0C
    READ_SENSOR = 0x20


class Packet(NamedTuple):
    function: int
    status: int
    data: bytes


def encode_request(function: Function, data: bytes = b"") -> bytes:
    return _with_crc(_with_crc(_HEADER.pack(_START, 0, Function(function), len(data))) + data)


def _with_crc(body: bytes) -> bytes:
    return body + crc_hqx(body, 0).to_bytes(_CRC_BYTES, "big")


def _crc_matches(body_and_crc: bytes) -> bool:
    return _with_crc(body_and_crc[:-_CRC_BYTES]) == body_and_crc


class Parser:
    """Finds the intact packets in a stream, however it is cut up."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, received: bytes) -> list[Packet]:
        stream, position, packets = self.pending + received, 0, []
        while (start := stream.find(_START, position)) >= 0 and start + _DATA_OFFSET <= len(stream):
            position = start + 1
            _, status, function, data_bytes = _HEADER.unpack_from(stream, start)
            if data_bytes > MAX_DATA_BYTES or not _crc_matches(stream[start : start + _DATA_OFFSET]):
                continue
            end = start + _DATA_OFFSET + data_bytes + _CRC_BYTES
            if end > len(stream):
                break
            if _crc_matches(stream[start:end]):
                packets.append(Packet(function, status, stream[start + _DATA_OFFSET : end - _CRC_BYTES]))
                position = end
        self.pending = stream[start:] if start >= 0 else b""
        return packets
