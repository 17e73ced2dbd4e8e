"""Commissioning and recording inside the daemon, as the web page starts them."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from thermotor.cameras.recordings import label_folder, save_frame
from thermotor.daemon.analysed_frame import AnalysedFrame
from thermotor.daemon.commissioning import commission
from thermotor.daemon.motor import RunningMotor
from thermotor.domain.commands import CommissionJob, Job, RecordJob
from thermotor.domain.errors import CommandError, ThermotorError
from thermotor.domain.messages import JobMessage, utc_now
from thermotor.pipeline.recorded_inputs import append_inputs
from thermotor.system.log import log_sparingly

MAX_RECORDED_BYTES = 2 * 10**9
_RESERVED_BYTES = 200 * 10**6


class Jobs:
    """One job at a time for one motor. A job looks at the newest frame now and then, and so slows nothing."""

    def __init__(self, motor: RunningMotor, recordings: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self.status: JobMessage | None = None
        self._motor = motor
        self._recordings = recordings
        self._clock = clock
        self._cancelled = threading.Event()
        self._why_cancelled = ""
        self._starting = threading.Lock()

    def start(self, job: Job) -> JobMessage:
        if isinstance(job, RecordJob):
            label_folder(self._recordings / self._motor.name, job.label)  # refuses a bad label at once
        with self._starting:
            if self.status and self.status.state == "running":
                raise CommandError(f"a job is running already: {self.status.message}")
            self._cancelled.clear()
            self.status = status = JobMessage(
                job=job.job, state="running", progress_ratio=0, message="Waiting for a frame."
            )
        threading.Thread(target=self._run, args=[job], name=f"job-{self._motor.name}", daemon=True).start()
        return status

    def cancel(self, why: str = "Nothing was changed.") -> None:
        self._why_cancelled = why
        self._cancelled.set()

    def _run(self, job: Job) -> None:
        try:
            if isinstance(job, CommissionJob):
                report = partial(self._report, job)
                message = commission(self._motor, self._watch, report, self._cancelled.is_set, replace=job.replace)
            else:
                message = self._record(job)
            if message is None:
                self.status = JobMessage(job=job.job, state="stopped", progress_ratio=0, message=self._why_cancelled)
            else:
                self.status = JobMessage(job=job.job, state="done", progress_ratio=1, message=message)
        except Exception as error:  # noqa: BLE001 (a supervision point)
            if not isinstance(error, ThermotorError | OSError):
                log_sparingly(self._motor.name, "%s: a job failed", self._motor.name, traceback=True)
            if self._cancelled.is_set():
                self.status = JobMessage(job=job.job, state="stopped", progress_ratio=0, message=self._why_cancelled)
            else:
                self.status = JobMessage(job=job.job, state="failed", progress_ratio=0, message=str(error))

    def _watch(self, interval_seconds: float, total_seconds: float) -> Iterator[tuple[float, AnalysedFrame]]:
        deadline, last_number = self._clock() + total_seconds, None
        while True:
            if (newest := self._motor.newest) and newest.number != last_number:
                last_number = newest.number
                yield self._clock(), newest.analysed
            if self._cancelled.wait(interval_seconds) or self._clock() >= deadline:
                return

    def _report(self, job: Job, progress_ratio: float, message: str) -> None:
        self.status = JobMessage(job=job.job, state="running", progress_ratio=progress_ratio, message=message)

    def _record(self, job: RecordJob) -> str:
        folder, started, saved = label_folder(self._recordings / self._motor.name, job.label), self._clock(), 0
        used_bytes = sum(path.stat().st_size for path in self._recordings.rglob("*"))
        for now, analysed in self._watch(job.interval_seconds, 60 * job.minutes):
            if used_bytes > MAX_RECORDED_BYTES or shutil.disk_usage(folder).free < _RESERVED_BYTES:
                raise CommandError(f"Stopped after {saved} frames, for lack of room. Move {self._recordings} away.")
            taken = utc_now()
            if analysed.analyser.settings.has_inputs:
                append_inputs(folder, taken, analysed.plant)
            used_bytes += save_frame(folder, analysed.frame, taken)
            saved += 1
            self._report(job, (now - started) / (60 * job.minutes), f"Saved {saved} frames.")
        if not saved:
            raise CommandError("The camera gave no frames.")
        return f"Saved {saved} frames in {folder}."
