"""One motor in a running daemon: its camera's frames go to its assessor, and what comes of that is published."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from thermotor.classifier.model import Model
from thermotor.config.root import Config
from thermotor.daemon.assessor import AnalysedFrame, Assessor
from thermotor.daemon.camera_link import CameraLink
from thermotor.daemon.pool import Pool
from thermotor.daemon.recorder import Recorder
from thermotor.daemon.storage import Storage
from thermotor.domain.commands import Command
from thermotor.domain.errors import CommandError
from thermotor.domain.events import Event
from thermotor.domain.health import Problem
from thermotor.domain.messages import EventMessage
from thermotor.domain.snapshot import Latencies, MotorSnapshot
from thermotor.imaging.frame import Frame
from thermotor.system.log import log


class NumberedFrame(NamedTuple):
    """A motor's newest frame. The number tells a reader whether it has seen this one."""

    number: int
    analysed: AnalysedFrame


class RunningMotor:
    """Passes frames, ticks and commands to the assessor one at a time, and publishes a snapshot after each."""

    #: Each of these two is replaced whole, so any thread may read it without the lock.
    snapshot: MotorSnapshot
    #: None while the camera gives no frames.
    newest: NumberedFrame | None

    def __init__(
        self, name: str, config: Config, model: Model, pool: Pool, storage: Storage, notify: Callable[[str], None]
    ) -> None:
        """`notify` gets the motor's name whenever the snapshot has news that should not wait for a heartbeat."""
        self.name = name
        self.baseline_path = config.baseline_path(name)
        self.lane = pool.lane(name, self._take_frame)
        self.camera = CameraLink(name, config.motors[name], self.lane)
        self._storage = storage
        self._notify = notify
        self._lock = threading.Lock()
        self._assessor = Assessor(config, name, model, storage.journal.take_alarms(name), time.monotonic())
        self._recorder = Recorder(name, config.motors[name], storage, self._assessor.assessment())
        self._frames_analysed = 0
        self._last_frame_unix_seconds: float | None = None
        self._latencies = Latencies()
        self._headline: object = None
        self._is_stopped = False
        self._publish([])

    def tick(self) -> None:
        with self._lock:
            if self._storage.journal.has_inherited_alarms(self.name):
                self._restore()
            self._publish(self._assessor.tick(time.monotonic()))
            self._recorder.sample_trends(self.snapshot.assessment)
        if self.snapshot.assessment.problem is Problem.FROZEN:
            self.camera.reopen()

    def command(self, command: Command) -> list[EventMessage]:
        if command.command == "calibrate":
            self.camera.calibrate()
            return []
        with self._while_running():
            return self._publish(self._assessor.command(command, time.monotonic()))

    def receive_input(self, name: str, payload: bytes) -> None:
        with self._lock:
            self._assessor.receive_input(name, payload, time.monotonic())

    def install_baseline(self, content: bytes) -> None:
        with self._while_running():
            self._assessor.install_baseline(content)
            self._publish([])
        log.info("%s: has a new baseline", self.name)

    def adopt(self, former: str) -> None:
        """Take over the state that is stored under another name."""
        with self._while_running():
            self._storage.adopt(former, self.name)
            self._restore()

    def reconfigure(self, config: Config, model: Model) -> None:
        self.camera.reconfigure(config.motors[self.name])
        with self._lock:
            self._recorder.reconfigure(config.motors[self.name])
            self._publish(self._assessor.reconfigure(config, model, time.monotonic()))

    def stop(self) -> None:
        """A frame that a worker still holds, or a command on its way, records nothing after this."""
        self.camera.stop()
        with self._lock:
            self._is_stopped = True

    @contextmanager
    def _while_running(self) -> Iterator[None]:
        with self._lock:
            if self._is_stopped:
                raise CommandError(f"{self.name} is no longer watched")
            yield

    def _restore(self) -> None:
        self._publish(self._assessor.restore(self._storage.journal.take_alarms(self.name), time.monotonic()))

    def _take_frame(self, frame: Frame, arrived_seconds: float) -> None:
        analysed = self._assessor.analyse(frame)
        with self._lock:
            if self._is_stopped:
                return
            events = self._assessor.observe(analysed, arrived_seconds)
            self._frames_analysed += 1
            self._last_frame_unix_seconds = time.time()
            self._latencies = self._latencies.including(time.monotonic() - arrived_seconds)
            self._recorder.note_frame(analysed, arrived_seconds, self._last_frame_unix_seconds)
            self._publish(events)

    def _publish(self, events: list[Event]) -> list[EventMessage]:
        """Events are recorded first, so that no output shows an alarm that a crash would undo."""
        assessment, analysed, storage = self._assessor.assessment(), self._assessor.newest, self._storage
        messages = self._recorder.record(events, assessment)
        self.newest = NumberedFrame(self._frames_analysed, analysed) if analysed else None
        self.snapshot = snapshot = MotorSnapshot(
            assessment=assessment,
            camera_problem=self.camera.problem,
            control=self.camera.control_status,
            storage_problem=storage.problem,
            unclaimed_state=storage.unclaimed_advice,
            may_have_unclaimed_alarms=self.name in storage.possible_heirs,
            frames_analysed=self._frames_analysed,
            frames_dropped=self.lane.dropped,
            frames_failed=self.lane.failed,
            last_frame_unix_seconds=self._last_frame_unix_seconds,
            latencies=self._latencies,
            clock_offset_seconds=time.time() - time.monotonic(),
        )
        headline = (
            (assessment.diagnosis.condition, assessment.diagnosis.reason, assessment.thermal_state),
            (assessment.problem, assessment.alarms, assessment.baseline_loads),
            (snapshot.camera_problem, snapshot.storage_problem, snapshot.unclaimed_state),
        )
        if messages or headline != self._headline:
            self._headline = headline
            self._notify(self.name)
        return messages
