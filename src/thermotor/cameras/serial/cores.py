"""Conversations with a camera core: the same four requests, in each protocol."""

import random
import struct
import threading
import time
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from thermotor.cameras.serial import boson, pelco, tau
from thermotor.cameras.serial.port import Port
from thermotor.config.serial import ControlSettings
from thermotor.domain.errors import CameraError

_REPLY_WAIT_SECONDS = 1.0
_STEPS_PER_KELVIN = 10

_Packet = TypeVar("_Packet")


class NoReplyError(CameraError):
    """The port works, but the core did not answer in time."""


class RefusedError(CameraError):
    """The core answered, but not with what was asked for."""


class Core(Protocol):
    """A reading is None where the protocol has no such thing."""

    #: How long a calibration is taken to last at least, whatever the core reports.
    shortest_calibration_seconds: float

    def read_identity(self) -> str | None: ...
    def read_sensor_celsius(self) -> float | None: ...
    def read_is_calibrating(self) -> bool | None: ...
    def calibrate(self) -> None: ...


def core_on(port: Port, settings: ControlSettings, stop: threading.Event) -> Core:
    match settings.protocol:
        case "pelco-d":
            return _PelcoCore(port, settings.address)
        case "tau2":
            return _TauCore(port, stop)
        case "boson":
            return _BosonCore(port, stop)


class _PelcoCore:
    # Dali gives no duration and the core reports none, so this is a generous guess.
    shortest_calibration_seconds = 2.0

    def __init__(self, port: Port, address: int) -> None:
        self._port = port
        self._address = address

    def read_identity(self) -> None:
        return None

    def read_sensor_celsius(self) -> None:
        return None

    def read_is_calibrating(self) -> None:
        # No answer is expected, but only a read notices an adapter that was unplugged.
        self._port.read()

    def calibrate(self) -> None:
        self._port.write(pelco.encode_preset_call(self._address, pelco.CALIBRATE_PRESET))


class _TauCore:
    shortest_calibration_seconds = 1.0

    def __init__(self, port: Port, stop: threading.Event) -> None:
        self._port = port
        self._stop = stop
        self._is_in_step = True

    def read_identity(self) -> str:
        return f"FLIR Tau, serial number {_unpack('>I', self._ask(tau.Function.SERIAL_NUMBER))}"

    def read_sensor_celsius(self) -> float:
        return _unpack(">h", self._ask(tau.Function.READ_SENSOR, tau.SENSOR_TEMPERATURE)) / _STEPS_PER_KELVIN

    def read_is_calibrating(self) -> bool:
        return bool(_unpack(">H", self._ask(tau.Function.READ_SENSOR, tau.CORE_STATUS)) & tau.CALIBRATING_BIT)

    def calibrate(self) -> None:
        self._ask(tau.Function.CALIBRATE)

    def _ask(self, function: tau.Function, data: bytes = b"") -> bytes:
        # Temperature and status replies look alike and carry no sequence number. The core answers in order,
        # so once a ping is back, no late reply can be taken for the next one.
        if not self._is_in_step:
            self._exchange(tau.Function.PING, b"")
        self._is_in_step = False
        reply = self._exchange(function, data)
        self._is_in_step = True
        return _accepted(reply)

    def _exchange(self, function: tau.Function, data: bytes) -> tau.Packet:
        self._port.write(tau.encode_request(function, data))
        replies = _replies(self._port, tau.Parser().feed, self._stop)
        return next(reply for reply in replies if reply.function == function)


class _BosonCore:
    shortest_calibration_seconds = 1.0

    def __init__(self, port: Port, stop: threading.Event) -> None:
        self._port = port
        self._stop = stop
        # Not zero: a reply to the previous connection may still be on its way.
        self._sequence = random.getrandbits(32)

    def read_identity(self) -> str:
        serial_number = _unpack(">I", self._ask(boson.Function.SERIAL_NUMBER))
        padded_part = self._ask(boson.Function.PART_NUMBER).decode("ascii", "ignore")
        part = "".join(filter(str.isprintable, padded_part)).strip()
        return f"FLIR Boson {part}, serial number {serial_number}"

    def read_sensor_celsius(self) -> float:
        return _unpack(">h", self._ask(boson.Function.SENSOR_TEMPERATURE)) / _STEPS_PER_KELVIN

    def read_is_calibrating(self) -> bool:
        return _unpack(">H", self._ask(boson.Function.CALIBRATION_STATE)) == boson.CALIBRATING_STATE

    def calibrate(self) -> None:
        self._ask(boson.Function.CALIBRATE)

    def _ask(self, function: boson.Function) -> bytes:
        self._sequence = (self._sequence + 1) % 2**32
        self._port.write(boson.encode(boson.Packet(self._sequence, function)))
        replies = _replies(self._port, boson.Parser().feed, self._stop)
        return _accepted(next(reply for reply in replies if reply.sequence == self._sequence))


def _replies(port: Port, parse: Callable[[bytes], list[_Packet]], stop: threading.Event) -> Iterator[_Packet]:
    """Packets as they arrive. Never ends, but raises once the time for a reply is up."""
    deadline_seconds = time.monotonic() + _REPLY_WAIT_SECONDS
    while time.monotonic() < deadline_seconds and not stop.is_set():
        yield from parse(port.read())
    raise NoReplyError(f"nothing answers on {port.path}. Check the camera's power, the wiring, `protocol` and `baud`")


def _accepted(reply: tau.Packet | boson.Packet) -> bytes:
    if reply.status:
        raise RefusedError(f"the camera refused function {reply.function:#x} with status {reply.status:#x}")
    return reply.data


def _unpack(layout: str, data: bytes) -> int:
    try:
        return int(struct.unpack_from(layout, data)[0])
    except struct.error as error:
        raise RefusedError(f"the camera's reply is too short, at {len(data)} bytes") from error
