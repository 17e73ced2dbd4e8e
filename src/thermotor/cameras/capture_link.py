"""The daemon's end of a capture process."""

import fcntl
import json
import os
import select
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any, NamedTuple, Self, cast

import numpy as np

from thermotor.cameras.capture import ERROR, HEADER
from thermotor.compiled import Bytes
from thermotor.errors import CameraError

_POLL_MILLISECONDS = 200
_PIPE_BYTES = 2**20
_DIAGNOSTICS_KEPT_BYTES = 4096

# FFmpeg's text can hold the password, so it is only searched, and never shown.
_KNOWN_CAUSES = {
    b"Unauthorized": "refused the user name or the password",
    b"Not Found": "has no stream at that path",
    b"Connection refused": "refused the connection",
    b"Failed to resolve": "has a name that does not resolve",
    b"No route to host": "cannot be reached",
}


class Packet(NamedTuple):
    data: Bytes
    fourcc: str
    width: int
    height: int


class CaptureLink:
    def __init__(self, name: str, request: dict[str, Any], stop: threading.Event) -> None:
        self._name = name
        self._stop = stop
        self._diagnostics = b""
        # -P keeps the working directory off the import path. Its own session spares it the terminal's Ctrl-C.
        command = [sys.executable, "-P", "-m", "thermotor.cameras.capture"]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        self._frames, self._messages = (
            cast(IO[bytes], each).fileno() for each in (self._process.stdout, self._process.stderr)
        )
        with suppress(OSError):  # a small pipe is only slower, and a process that died is noticed at the first read
            cast(IO[bytes], self._process.stdin).write(json.dumps(request).encode() + b"\n")
            fcntl.fcntl(self._frames, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._poll = select.poll()
        for descriptor in (self._frames, self._messages):
            self._poll.register(descriptor, select.POLLIN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:  # waits, so that processes stuck in the kernel cannot pile up
            self._process.kill()

    def read(self, timeout_seconds: float) -> Packet | None:
        """The next frame's bytes, or None when told to stop."""
        deadline = time.monotonic() + timeout_seconds
        if (header := self._read_exactly(HEADER.size, deadline)) is None:
            return None
        fourcc, width, height, length = HEADER.unpack(header.tobytes())
        if (data := self._read_exactly(length, deadline)) is None:
            return None
        if fourcc.decode() == ERROR:
            raise CameraError(os.fsdecode(data.tobytes()) or self._explain("gives no frames"))
        return Packet(data, fourcc.decode().strip(), width, height)

    def _read_exactly(self, length: int, deadline: float) -> Bytes | None:
        data, filled = np.empty(length, np.uint8), 0
        while filled < length:
            if self._stop.is_set():
                return None
            ready = dict(self._poll.poll(_POLL_MILLISECONDS))
            if self._messages in ready:
                message = os.read(self._messages, 2**16)
                self._diagnostics = (self._diagnostics + message)[-_DIAGNOSTICS_KEPT_BYTES:]
            if self._frames in ready:
                if not (count := os.readv(self._frames, [data[filled:].data])):
                    raise CameraError(self._explain("crashed its reader"))
                filled += count
            elif time.monotonic() > deadline:
                raise CameraError(self._explain("has stalled"))
        return data

    def _explain(self, otherwise: str) -> str:
        cause = next((words for sign, words in _KNOWN_CAUSES.items() if sign in self._diagnostics), otherwise)
        return f"{self._name} {cause}"
