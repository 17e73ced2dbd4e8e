"""The worker pool. Each camera has room for one frame, and the newest wins."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from thermotor.cameras.base import Loader
from thermotor.imaging.frame import Frame
from thermotor.system.log import log_sparingly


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
        self._newest: tuple[Loader, float] | None = None

    def offer(self, load: Loader | None) -> None:
        """Never blocks. None counts a frame that the camera lost."""
        now = time.monotonic()
        with self._lock:
            self.dropped += load is None or self._newest is not None
            if load is not None:
                self._newest = (load, now)
                if self.busy_since is None:
                    self.busy_since = now
                    self._ready.put(self)

    def serve(self) -> None:
        with self._lock:
            newest, self._newest = self._newest, None
        assert newest is not None
        (load, arrived_seconds), is_unusable = newest, False
        try:
            if (frame := load()) is None:
                is_unusable = True
            else:
                self._work(frame, arrived_seconds)
        except Exception:  # noqa: BLE001 (a supervision point)
            self.failed += 1
            log_sparingly(self.name, "%s: a frame could not be analysed", self.name, traceback=True)
        with self._lock:
            self.dropped += is_unusable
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
