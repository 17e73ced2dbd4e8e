"""A node's state folder, open. It outlives a reload."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import BoundedSemaphore

from thermotor.config.root import Config
from thermotor.daemon.state_folder import claim
from thermotor.store.journal import Journal
from thermotor.store.snapshots import Snapshots
from thermotor.store.trends import Trends
from thermotor.system.log import log_sparingly

_MOST_SNAPSHOTS_WAITING = 256


class Storage:
    def __init__(self, config: Config) -> None:
        self._claim = claim(config)
        self.journal = Journal(config.state_path("sqlite3"), config.node)
        self.snapshots = Snapshots(config.state_path("snapshots"), 0)
        self.trends = Trends(config.state_path("trends.sqlite3"))
        self._writer = ThreadPoolExecutor(1, "storage")
        self._room = BoundedSemaphore(_MOST_SNAPSHOTS_WAITING)
        self.configure(config)

    def configure(self, config: Config) -> None:
        self.journal.has_broker = config.mqtt is not None
        self.snapshots.max_bytes = round(config.snapshot_megabytes * 1e6)

    @property
    def problem(self) -> str | None:
        return self.journal.problem or self.snapshots.problem or self.trends.problem

    def save_snapshot(self, event_id: str, make_files: Callable[[], dict[str, bytes]]) -> None:
        """Returns at once: drawing and writing never delay a frame or an alarm."""
        if not self.snapshots.max_bytes:
            return
        if self._room.acquire(blocking=False):
            self._writer.submit(self._write, event_id, make_files)
        else:
            log_sparingly("snapshot", "The disk is too slow for so many events: %s has no snapshot", event_id)

    def tick(self) -> None:
        self.journal.flush()
        if self.trends.take_turn_to_write():
            self._writer.submit(self.trends.write)
            if self.snapshots.problem:
                self._writer.submit(self.snapshots.save, "", {})

    def close(self) -> None:
        self._writer.shutdown(wait=False, cancel_futures=True)
        self.journal.close()
        self.trends.close()
        if self._claim:
            self._claim.close()

    def _write(self, event_id: str, make_files: Callable[[], dict[str, bytes]]) -> None:
        try:
            self.snapshots.save(event_id, make_files())
        except Exception:  # noqa: BLE001 (a supervision point)
            log_sparingly("snapshot", "A snapshot could not be made", traceback=True)
        finally:
            self._room.release()
