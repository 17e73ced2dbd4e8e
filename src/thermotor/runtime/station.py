"""All that belongs to one motor in a running daemon, behind one lock."""

import threading
import time
from collections.abc import Callable

from thermotor.baseline import Baseline
from thermotor.commands import Command
from thermotor.config.root import Config
from thermotor.errors import CommissioningError
from thermotor.events import Event
from thermotor.frame import Frame
from thermotor.health import Problem
from thermotor.log import log
from thermotor.messages import EventMessage, MotorState
from thermotor.model.model import Model
from thermotor.monitoring.inputs import PlantInputs
from thermotor.outputs.metrics import LatencyHistogram, MotorReadings
from thermotor.runtime import presentation
from thermotor.runtime.analysis import Analyser
from thermotor.runtime.grabber import Grabber
from thermotor.runtime.pool import Pool
from thermotor.store.baselines import baseline_path, read_baseline, write_baseline
from thermotor.store.outbox import Outbox


class Station:
    def __init__(
        self,
        name: str,
        config: Config,
        model: Model,
        pool: Pool,
        outbox: Outbox,
        notify: Callable[[str], None],
    ) -> None:
        settings = config.motors[name]
        self.name = name
        self.inputs = PlantInputs(settings.inputs)
        self._analyser = Analyser(config, name, model)
        self._monitor = self._analyser.new_monitor(time.monotonic())
        self._outbox = outbox
        self._notify = notify
        self._lock = threading.Lock()
        self._latency = LatencyHistogram()
        self._analysed = 0
        self._frame: Frame | None = None
        self._headline: object = None
        self._baseline_path = baseline_path(config.state_dir, name)
        try:
            if baseline := read_baseline(self._baseline_path):
                self._monitor.adopt(baseline)
        except CommissioningError as error:
            log.error("%s: %s", name, error)
            self._monitor.set_up_problem = Problem.BASELINE_UNUSABLE
        self.lane = pool.lane(name, self._take_frame)
        self.grabber = Grabber(name, settings, self.lane.offer)

    def tick(self) -> None:
        with self._lock:
            self._announce(self._monitor.tick(time.monotonic()))
            if self._monitor.sight.problem is Problem.FROZEN:
                self.grabber.reopen()

    def command(self, command: Command) -> list[EventMessage]:
        if command.command == "calibrate":
            self.grabber.calibrate()
            return []
        with self._lock:
            return self._announce(self._monitor.command(command, time.monotonic()))

    def receive_input(self, name: str, payload: bytes) -> None:
        with self._lock:
            self.inputs.receive(name, payload, time.monotonic())

    def install_baseline(self, baseline: Baseline) -> None:
        write_baseline(self._baseline_path, baseline)
        with self._lock:
            self._monitor.adopt(baseline)
        log.info("%s: has a new baseline", self.name)
        self._notify(self.name)

    def newest_frame(self) -> tuple[int, Frame] | None:
        """With its number. None while the camera gives none."""
        with self._lock:
            return (self._analysed, self._frame) if self._frame and self._monitor.has_frames else None

    def state(self) -> MotorState:
        monitor, about_model = self._monitor, self._analyser.model.manifest.description
        with self._lock:
            return MotorState(
                diagnosis=presentation.diagnosis_message(monitor, self._analyser.knowledge.conditions),
                alarms=presentation.alarms_message(monitor.alarms, time.monotonic()),
                status=presentation.status_message(
                    monitor,
                    grabber=self.grabber,
                    model=about_model,
                    analysed=self._analysed,
                    dropped=self.lane.dropped,
                ),
                temperatures=presentation.temperatures_message(monitor.observation),
            )

    def readings(self) -> MotorReadings:
        state = self.state()
        with self._lock:
            return MotorReadings(state, list(self._monitor.alarms), self._latency.buckets(), self._latency.sum_seconds)

    def _take_frame(self, frame: Frame, arrived_seconds: float) -> None:
        observation = self._analyser.analyse(frame)
        with self._lock:
            events = self._monitor.observe(observation, arrived_seconds, self.inputs.at(arrived_seconds))
            self._frame = frame
            self._analysed += 1
            self._latency.add(time.monotonic() - arrived_seconds)
            self._announce(events)

    def _announce(self, events: list[Event]) -> list[EventMessage]:
        messages = [self._outbox.add(self.name, event) for event in events]
        for event in events:
            log.warning("%s: %s alarm %s: %s", self.name, event.alarm, event.kind, event.finding.message)
        monitor, diagnosis = self._monitor, self._monitor.diagnosis
        headline = (
            diagnosis.condition,
            diagnosis.reason,
            monitor.thermal.state,
            monitor.sight.problem,
            self.grabber.problem,
        )
        if events or headline != self._headline:
            self._headline = headline
            self._notify(self.name)
        return messages
