"""All that belongs to one motor in a running daemon, behind one lock."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from thermotor.baseline.loads import Baseline
from thermotor.classifier.model import Model
from thermotor.config.root import Config
from thermotor.daemon import presentation
from thermotor.daemon.alarm_pictures import Evidence
from thermotor.daemon.grabber import Grabber
from thermotor.daemon.pool import Pool
from thermotor.daemon.storage import Storage
from thermotor.domain.commands import Command
from thermotor.domain.errors import CommissioningError
from thermotor.domain.events import Event, EventKind
from thermotor.domain.health import Problem
from thermotor.domain.messages import EventMessage, MotorState
from thermotor.domain.observation import Observation
from thermotor.imaging.frame import Frame
from thermotor.monitoring.inputs import PlantInputs
from thermotor.monitoring.monitor import Monitor
from thermotor.outputs.metrics import LatencyHistogram, MotorReadings
from thermotor.pipeline.analysis import Analyser
from thermotor.store.baselines import read_baseline, write_baseline
from thermotor.system.log import log

_TREND_EVERY_SECONDS = 1


class Sight(NamedTuple):
    number: int
    unix_seconds: float
    frame: Frame
    observation: Observation


class Station:
    def __init__(
        self,
        name: str,
        config: Config,
        model: Model,
        pool: Pool,
        storage: Storage,
        notify: Callable[[str], None],
        predecessor: "Station | None",
    ) -> None:
        settings = config.motors[name]
        self.name = name
        self.conditions = model.conditions
        self.inputs = PlantInputs(settings.inputs)
        self.analyser = Analyser(config, name, model)
        self._storage = storage
        self._notify = notify
        self._lock = threading.Lock()
        self._latency = LatencyHistogram()
        self._analysed = 0
        self._newest: Sight | None = None
        self._page = config.http.page_url
        self._trend_due_seconds = 0.0
        self._evidence = Evidence(settings)
        self._headline: object = None
        self._baseline_path = config.baseline_path(name)
        self._monitor: Monitor = self._take_over(predecessor)
        self._recorded_revision = self._monitor.revision
        self.lane = pool.lane(name, self._take_frame)
        self.grabber = Grabber(name, settings, self.lane)

    def _take_over(self, predecessor: "Station | None") -> Monitor:
        """A reload that leaves a motor's settings alone leaves its trends and dwells alone too."""
        ours = self.analyser
        if predecessor and (predecessor.analyser.settings, predecessor.analyser.knowledge) == (
            ours.settings,
            ours.knowledge,
        ):
            monitor, self.inputs = predecessor._monitor, predecessor.inputs
        else:
            monitor = ours.new_monitor(time.monotonic())
            monitor.restore(self._storage.journal.alarms_of(self.name))
        try:
            monitor.adopt(read_baseline(self._baseline_path))
        except CommissioningError as error:
            log.error("%s: %s", self.name, error)
            monitor.set_up_problem = Problem.BASELINE_UNUSABLE
        return monitor

    @property
    def has_frames(self) -> bool:
        return self._monitor.has_frames

    @property
    def baseline(self) -> Baseline | None:
        return self._monitor.departure.baseline

    @property
    def standing_count(self) -> int:
        return sum(status.state.stands for status in self._monitor.alarms.values())

    def tick(self) -> None:
        with self._lock:
            self._announce(self._monitor.tick(time.monotonic()))
            if self._monitor.sight.problem is Problem.FROZEN:
                self.grabber.reopen()
            if time.monotonic() >= self._trend_due_seconds:
                self._trend_due_seconds = time.monotonic() + _TREND_EVERY_SECONDS
                self._storage.trends.add(self.name, presentation.trend_values(self._monitor))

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

    def stored_baseline(self) -> Baseline | None:
        return read_baseline(self._baseline_path)

    def sight(self) -> Sight | None:
        """None while the camera gives no frames."""
        with self._lock:
            return self._newest if self._monitor.has_frames else None

    def state(self) -> MotorState:
        monitor, about_model = self._monitor, self.analyser.model.manifest.description
        with self._lock:
            return MotorState(
                diagnosis=presentation.diagnosis_message(monitor, self.analyser.knowledge.conditions),
                alarms=presentation.alarms_message(monitor.alarms, time.monotonic()),
                status=presentation.status_message(
                    monitor,
                    grabber=self.grabber,
                    storage_problem=self._storage.problem,
                    model=about_model,
                    analysed=self._analysed,
                    dropped=self.lane.dropped,
                ),
                temperatures=presentation.temperatures_message(monitor.observation),
            )

    def readings(self) -> MotorReadings:
        state = self.state()
        with self._lock:
            return MotorReadings(
                state=state,
                alarm_names=list(self._monitor.alarms),
                frames_failed=self.lane.failed,
                frame_unix_seconds=self._newest.unix_seconds if self._newest else None,
                latency_buckets=self._latency.buckets(),
                latency_sum_seconds=self._latency.sum_seconds,
            )

    def _take_frame(self, frame: Frame, arrived_seconds: float) -> None:
        observation = self.analyser.analyse(frame)
        with self._lock:
            events = self._monitor.observe(observation, arrived_seconds, self.inputs.at(arrived_seconds))
            self._analysed += 1
            self._newest = Sight(self._analysed, time.time(), frame, observation)
            self._latency.add(time.monotonic() - arrived_seconds)
            self._announce(events)
            self._evidence.keep(frame, arrived_seconds)

    def _announce(self, events: list[Event]) -> list[EventMessage]:
        monitor, diagnosis, messages = self._monitor, self._monitor.diagnosis, []
        if events or monitor.revision != self._recorded_revision:
            self._recorded_revision = monitor.revision
            messages = self._storage.journal.record(self.name, events, monitor.alarms, self._page)
        for message in messages:
            is_bad_news = message.event in (EventKind.RAISED, EventKind.CHANGED)
            level = logging.WARNING if is_bad_news else logging.INFO
            log.log(level, "%s: %s alarm %s: %s", self.name, message.alarm, message.event, message.message)
            if is_bad_news and self._newest:
                make_files = self._evidence.prepare(
                    message,
                    self._newest.frame,
                    datetime.fromtimestamp(self._newest.unix_seconds, UTC),
                    monitor.observation,
                    monitor.departure.baseline,
                )
                self._storage.save_snapshot(message.id, make_files)
        headline = (
            (diagnosis.condition, diagnosis.reason, monitor.thermal.state, monitor.sight.problem),
            (monitor.revision, self.grabber.problem, self._storage.problem),
        )
        if headline != self._headline:
            self._headline = headline
            self._notify(self.name)
        return messages
