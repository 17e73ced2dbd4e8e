"""FLIR Boson packets (FSLP, as in FLIR's rawBoson). No I/O.

8E | channel | sequence u32 | function u32 | status u32 | data | CRC u16 | AE, big-endian.
"""

import re
import struct
from binascii import crc_hqx
from enum import IntEnum
from typing import NamedTuple

_START, _ESCAPE, _END = b"\x8e", b"\x9e", b"\xae"
# The escape byte comes first, so that the escapes of the other two are not escaped again.
_ESCAPES = ((_ESCAPE, b"\x9e\x91"), (_START, b"\x9e\x81"), (_END, b"\x9e\xa1"))
_HEADER = struct.Struct(">BIII")
_COMMAND_CHANNEL = 0
_CRC_BYTES = 2
# Far above any reply that we ask for, even with every byte escaped.
MAX_PACKET_BYTES = 512
_FRAMED = re.compile(rb"\x8e([^\x8e\xae]{0,%d})\xae" % (MAX_PACKET_BYTES - 2))

REQUEST_STATUS = 0xFFFFFFFF
CALIBRATING_STATE = 2


class Function(IntEnum):
    SERIAL_NUMBER = 0x00050002
    PART_NUMBER = 0x00050004
    CALIBRATE = 0x00050007
    CALIBRATION_STATE = 0x0005000C
    SENSOR_TEMPERATURE = 0x00050030


class Packet(NamedTuple):
    sequence: int
    function: int
    status: int = REQUEST_STATUS
    data: bytes = b""


def encode(packet: Packet) -> bytes:
    body = _HEADER.pack(_COMMAND_CHANNEL, packet.sequence, packet.function, packet.status) + packet.data
    body += _crc(body)
    for plain, escaped in _ESCAPES:
        body = body.replace(plain, escaped)
    return _START + body + _END


def _crc(body: bytes) -> bytes:
    return crc_hqx(body, 0x1D0F).to_bytes(_CRC_BYTES, "big")


def _decode(framed: bytes) -> Packet | None:
    for plain, escaped in reversed(_ESCAPES):
        framed = framed.replace(escaped, plain)
    body, crc = framed[:-_CRC_BYTES], framed[-_CRC_BYTES:]
    if len(body) < _HEADER.size or _crc(body) != crc:
        return None
    channel, sequence, function, status = _HEADER.unpack_from(body)
    return Packet(sequence, function, status, body[_HEADER.size :]) if channel == _COMMAND_CHANNEL else None


class Parser:
    """Finds the intact packets in a stream, however it is cut up."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, received: bytes) -> list[Packet]:
        stream = self.pending + received
        _, start, rest = stream[-MAX_PACKET_BYTES:].rpartition(_START)
        self.pending = start + rest if start and _END not in rest else b""
        return [packet for framed in _FRAMED.findall(stream) if (packet := _decode(framed))]
