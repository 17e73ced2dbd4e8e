"""Commissioning and recording inside the daemon, as the web page starts them."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from thermotor.cameras.recordings import label_folder, save_frame
from thermotor.daemon.station import Sight, Station
from thermotor.domain.commands import CommissionJob, Job, RecordJob
from thermotor.domain.errors import CommandError, ThermotorError
from thermotor.domain.messages import JobMessage, utc_now
from thermotor.monitoring.commissioning import WAIT_FOR_STEADY_SECONDS, Commissioning
from thermotor.system.log import log_sparingly

MAX_RECORDED_BYTES = 2 * 10**9
_RESERVED_BYTES = 200 * 10**6


class Jobs:
    """One job at a time for one motor. A job looks at the newest frame now and then, and so slows nothing."""

    def __init__(self, station: Station, recordings: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self.status: JobMessage | None = None
        self._station = station
        self._recordings = recordings
        self._clock = clock
        self._cancelled = threading.Event()
        self._starting = threading.Lock()

    def start(self, job: Job) -> JobMessage:
        if isinstance(job, RecordJob):
            label_folder(self._recordings / self._station.name, job.label)  # refuses a bad label at once
        with self._starting:
            if self.status and self.status.state == "running":
                raise CommandError(f"a job is running already: {self.status.message}")
            self._cancelled.clear()
            self.status = status = JobMessage(
                job=job.job, state="running", progress_ratio=0, message="Waiting for a frame."
            )
        threading.Thread(target=self._run, args=[job], name=f"job-{self._station.name}", daemon=True).start()
        return status

    def follow(self, predecessor: "Jobs") -> None:
        if (last := predecessor.status) and (last.state in ("running", "stopped")):
            last = JobMessage(job=last.job, state="stopped", progress_ratio=0, message="The daemon was reloaded.")
        self.status = last

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, job: Job) -> None:
        try:
            message = self._commission(job) if isinstance(job, CommissionJob) else self._record(job)
            self.status = JobMessage(job=job.job, state="done", progress_ratio=1, message=message)
        except Exception as error:  # noqa: BLE001 (a supervision point)
            if not isinstance(error, ThermotorError | OSError):
                log_sparingly(self._station.name, "%s: a job failed", self._station.name, traceback=True)
            if self._cancelled.is_set():
                self.status = JobMessage(job=job.job, state="stopped", progress_ratio=0, message="Nothing was changed.")
            else:
                self.status = JobMessage(job=job.job, state="failed", progress_ratio=0, message=str(error))

    def _sights(self, interval_seconds: float, total_seconds: float) -> Iterator[Sight]:
        deadline, last_number = self._clock() + total_seconds, None
        while True:
            if (sight := self._station.sight()) and sight.number != last_number:
                last_number = sight.number
                yield sight
            if self._cancelled.wait(interval_seconds) or self._clock() >= deadline:
                return

    def _commission(self, job: CommissionJob) -> str:
        learner = Commissioning()
        if not job.replace:
            self._station.stored_baseline()  # a damaged one is refused now, and not after hours
        for sight in self._sights(0.2, WAIT_FOR_STEADY_SECONDS):
            learner.observe(sight.observation, self._clock())
            self.status = JobMessage(
                job=job.job, state="running", progress_ratio=learner.progress_ratio, message=learner.progress
            )
            if learner.loads or learner.is_hopeless:
                break
        baseline = learner.baseline(None if job.replace else self._station.stored_baseline())
        self._station.install_baseline(baseline)
        doubt = learner.doubt(self._station.analyser.knowledge.conditions)
        return f"{baseline.summary} {doubt or ''}".strip()

    def _record(self, job: RecordJob) -> str:
        folder, started, saved = label_folder(self._recordings / self._station.name, job.label), self._clock(), 0
        used_bytes = sum(path.stat().st_size for path in self._recordings.rglob("*"))
        for sight in self._sights(job.interval_seconds, 60 * job.minutes):
            if used_bytes > MAX_RECORDED_BYTES or shutil.disk_usage(folder).free < _RESERVED_BYTES:
                raise CommandError(f"Stopped after {saved} frames, for lack of room. Move {self._recordings} away.")
            used_bytes += save_frame(folder, sight.frame, utc_now())
            saved += 1
            progress_ratio = (self._clock() - started) / (60 * job.minutes)
            self.status = JobMessage(
                job=job.job, state="running", progress_ratio=progress_ratio, message=f"Saved {saved} frames."
            )
        if not saved:
            raise CommandError("The camera gave no frames.")
        return f"Saved {saved} frames in {folder}."
