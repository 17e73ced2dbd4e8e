"""The worker pool. Each camera has room for one frame, and the newest wins."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from thermotor.frame import Frame
from thermotor.log import log_sparingly

_FRESH_SECONDS = 0.1


class Lane:
    """One camera's way into the pool. One worker at a time serves it, so results come in frame order."""

    def __init__(self, name: str, work: Callable[[Frame, float], None], ready: "SimpleQueue[Lane | None]") -> None:
        self.name = name
        self.dropped = 0
        self.failed = 0
        #: When the frame that now waits for or occupies a worker began to; None when there is none.
        self.busy_since: float | None = None
        self._work = work
        self._ready = ready
        self._lock = threading.Lock()
        self._newest: tuple[Frame, float] | None = None

    def offer(self, frame: Frame | None) -> None:
        """Never blocks. None counts a frame that the camera lost."""
        now = time.monotonic()
        with self._lock:
            self.dropped += frame is None or self._newest is not None
            if frame is not None:
                self._newest = (frame, now)
                if self.busy_since is None:
                    self.busy_since = now
                    self._ready.put(self)

    def has_fresh_frame(self) -> bool:
        """Whether one is still waiting for a worker, and is too young for a newer one to be worth its decoding."""
        newest = self._newest
        return newest is not None and time.monotonic() - newest[1] < _FRESH_SECONDS

    def serve(self) -> None:
        with self._lock:
            newest, self._newest = self._newest, None
        assert newest is not None
        try:
            self._work(*newest)
        except Exception:  # noqa: BLE001 (a supervision point)
            self.failed += 1
            log_sparingly(self.name, "%s: a frame could not be analysed", self.name, traceback=True)
        with self._lock:
            self.busy_since = None if self._newest is None else time.monotonic()
            if self._newest is not None:
                self._ready.put(self)  # at the back, so that an overload is shared fairly


class Pool:
    def __init__(self, workers: int) -> None:
        self._ready: SimpleQueue[Lane | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._serve, name=f"worker-{number}", daemon=True) for number in range(workers)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def lane(self, name: str, work: Callable[[Frame, float], None]) -> Lane:
        """`work` takes a frame and the monotonic time of its arrival."""
        return Lane(name, work, self._ready)

    def stop(self, timeout_seconds: float) -> None:
        deadline = time.monotonic() + timeout_seconds
        for _ in self._threads:
            self._ready.put(None)
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _serve(self) -> None:
        while lane := self._ready.get():
            lane.serve()
