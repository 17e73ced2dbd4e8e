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
        #: Since when the present frame has waited for a worker or been with one; None when there is no frame.
        self.busy_since: float | None = None
        self._work = work
        self._ready = ready
        self._lock = threading.Lock()
        self._newest: tuple[Loader, float] | None = None

    def offer(self, load: Loader | None) -> None:
        """Never blocks. None counts a frame that the camera lost."""
        now = time.monotonic()
        with self._lock:
            if load is None or self._newest is not None:
                self.dropped += 1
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
            if is_unusable:
                self.dropped += 1
            self.busy_since = None if self._newest is None else time.monotonic()
            if self._newest is not None:
                self._ready.put(self)  # at the back, so that an overload is shared fairly


class Pool:
    """The threads that decode and analyse all cameras' frames."""

    def __init__(self) -> None:
        #: A worker that takes None ends.
        self._ready: SimpleQueue[Lane | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._workers = 0

    def resize(self, workers: int) -> None:
        """Start or end workers until there are this many."""
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        for number in range(self._workers, workers):
            self._threads.append(threading.Thread(target=self._serve, name=f"worker-{number}", daemon=True))
            self._threads[-1].start()
        for _ in range(workers, self._workers):
            self._ready.put(None)
        self._workers = workers

    def lane(self, name: str, work: Callable[[Frame, float], None]) -> Lane:
        """`work` takes a frame and the monotonic time of its arrival."""
        return Lane(name, work, self._ready)

    def stop(self, timeout_seconds: float) -> None:
        deadline = time.monotonic() + timeout_seconds
        self.resize(0)
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _serve(self) -> None:
        while lane := self._ready.get():
            lane.serve()
