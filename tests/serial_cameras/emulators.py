"""Serial cameras on pseudo-terminals, each behind a symlink as under /dev/serial/by-id.

    with Boson(tmp_path / "port") as core:
        ...  # core.unplug(), core.plug_in(), core.is_mute = True

Packets are built here and not by the codecs, so that a mistake in a codec does not cancel out.
"""

import os
import re
import select
import struct
import threading
import time
import tty
from binascii import crc_hqx
from contextlib import suppress

import numpy as np


def sensor_frame(celsius):
    """The GY-MCU90640's bytes for a (24, 32) scene."""
    steps = [round(float(value) * 100) for row in celsius for value in reversed(row)]
    body = struct.pack("<4B769h", 0x5A, 0x5A, 2, 6, *steps, 2500)
    return body + struct.pack("<H", sum(struct.unpack("<771H", body)) % 65536)


def tau_reply(function, data=b"", status=0):
    packet = struct.pack(">4BH", 0x6E, status, 0, function, len(data))
    packet += struct.pack(">H", crc_hqx(packet, 0)) + data
    return packet + struct.pack(">H", crc_hqx(packet, 0))


def boson_reply(sequence, function, data=b"", status=0):
    body = struct.pack(">BIII", 0, sequence, function, status) + data
    body += struct.pack(">H", crc_hqx(body, 0x1D0F))
    return b"\x8e" + re.sub(rb"[\x8e\x9e\xae]", lambda found: bytes([0x9E, found[0][0] - 13]), body) + b"\xae"


class Emulator:
    listens = True

    def __init__(self, port):
        self.port = port
        self.is_mute = False
        #: Every byte that the host has sent.
        self.received = b""
        self._thread = None

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug_in(self):
        self._unread = b""
        self._device_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._device_end, False)
        self.port.symlink_to(os.ttyname(self._host_end))
        self._is_plugged_in = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def unplug(self):
        if self._thread:
            self._is_plugged_in = False
            self._thread.join()
            self._thread = None
            self.port.unlink()
            os.close(self._device_end)
            os.close(self._host_end)

    def send(self, data):
        # As on a wire, what nobody reads is lost.
        with suppress(BlockingIOError):
            if not self.is_mute:
                os.write(self._device_end, data)

    def _run(self):
        while self._is_plugged_in:
            if select.select([self._device_end] if self.listens else [], [], [], 0.002)[0]:
                data = os.read(self._device_end, 4096)
                self.received += data
                self._unread += data
            self._step()

    def _step(self):
        raise NotImplementedError


class GyMcu90640(Emulator):
    """Streams `celsius`, or the bytes in `garbage` while those are set. It obeys no command."""

    def __init__(self, port, celsius=None, fps=50, listens=True):
        super().__init__(port)
        self.celsius = np.linspace(-5, 90, 768).reshape(24, 32) if celsius is None else celsius
        self.fps = fps
        self.listens = listens
        self.garbage = None
        self._due_seconds = 0

    def _step(self):
        if time.monotonic() >= self._due_seconds:
            self._due_seconds = time.monotonic() + 1 / self.fps
            self.send(self.garbage or sensor_frame(self.celsius))


class PelcoD(Emulator):
    def __init__(self, port, address=1):
        super().__init__(port)
        self._calibrate = bytes([0xFF, address, 0, 7, 0, 101, (address + 108) % 256])

    @property
    def calibrations(self):
        return self.received.count(self._calibrate)

    def _step(self):
        pass


class FlirCore(Emulator):
    def __init__(self, port):
        super().__init__(port)
        self.sensor_celsius = 38.0
        self.calibrations = 0
        self.calibration_seconds = 0.3
        #: Set it for a calibration of the core's own accord.
        self.is_shutter_closed = False
        #: Holds the next reply back until another request comes, which is after the host has given up.
        self.delays_next_reply = False
        self.refused_functions = set()
        self.requests = 0
        self._held = b""
        self._calibrated_seconds = 0

    def _calibrate(self):
        self.calibrations += 1
        self._calibrated_seconds = time.monotonic() + self.calibration_seconds
        return b""

    def _is_calibrating(self):
        return self.is_shutter_closed or time.monotonic() < self._calibrated_seconds

    def _temperature(self):
        return struct.pack(">h", round(self.sensor_celsius * 10))

    def _reply(self, packet):
        self.requests += 1
        self._held += packet
        if self.delays_next_reply:
            self.delays_next_reply = False
        else:
            self.send(self._held)
            self._held = b""


class Tau2(FlirCore):
    def _step(self):
        while len(self._unread) >= (size := 10 + int.from_bytes(self._unread[4:6], "big")):
            request, self._unread = self._unread[:size], self._unread[size:]
            function, data = request[3], request[8:-2]
            if request == tau_reply(function, data):
                answer = None if function in self.refused_functions else self._answer(function, data)
                self._reply(tau_reply(function, answer or b"", 0x06 if answer is None else 0))

    def _answer(self, function, data):
        match function, data:
            case 0x00, b"":
                return b""
            case 0x04, b"":
                return struct.pack(">II", 271828, 314159)
            case 0x0C, b"":
                return self._calibrate()
            case 0x20, b"\x00\x00":
                return self._temperature()
            case 0x20, b"\x00\x11":
                return struct.pack(">H", 0x40 * self._is_calibrating())
        return None


class Boson(FlirCore):
    def _step(self):
        *requests, self._unread = self._unread.split(b"\xae")
        for request in requests:
            body = re.sub(rb"\x9e(.)", lambda found: bytes([found[1][0] + 13]), request[1:])
            if len(body) >= 15 and crc_hqx(body, 0x1D0F) == 0:
                sequence, function = struct.unpack_from(">II", body, 1)
                answer = None if function in self.refused_functions else self._answer(function)
                self._reply(boson_reply(sequence, function, answer or b"", 0x161 if answer is None else 0))

    def _answer(self, function):
        match function:
            case 0x00050002:
                return struct.pack(">I", 93588)
            case 0x00050004:
                return b"20640A050".ljust(20, b"\0")
            case 0x00050007:
                return self._calibrate()
            case 0x0005000C:
                return struct.pack(">H", 2 if self._is_calibrating() else 3)
            case 0x00050030:
                return self._temperature()
        return None
