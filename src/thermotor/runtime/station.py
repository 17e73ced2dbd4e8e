"""All that belongs to one motor in a running daemon, behind one lock."""

import threading
import time
from collections.abc import Callable
from dataclasses import asdict

from thermotor.cameras.base import Pace
from thermotor.cameras.opening import open_camera
from thermotor.config.root import Config
from thermotor.events import Event
from thermotor.frame import Frame
from thermotor.log import log
from thermotor.messages import (
    AlarmsMessage,
    DiagnosisMessage,
    MotorState,
    RegionMessage,
    StandingAlarm,
    StatusMessage,
    TemperaturesMessage,
)
from thermotor.model.model import Model
from thermotor.monitoring.monitor import Monitor
from thermotor.outputs.metrics import LatencyHistogram, MotorReadings
from thermotor.runtime.analysis import Analyser
from thermotor.runtime.grabber import Grabber
from thermotor.runtime.pool import Pool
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
        self._conditions = {condition: config.describe(condition) for condition in model.conditions}
        self._analyser = Analyser(model)
        self._monitor = Monitor(settings, self._conditions, time.monotonic())
        self._outbox = outbox
        self._notify = notify
        self._lock = threading.Lock()
        self._latency = LatencyHistogram()
        self._analysed = 0
        self._headline: object = None
        self.lane = pool.lane(name, self._take_frame)
        self.pace = Pace(wanted_fps=settings.analyse_fps)
        self.grabber = Grabber(
            name, lambda: open_camera(settings.camera, self.pace), self.pace, self.lane.offer
        )

    def tick(self) -> None:
        with self._lock:
            self._announce(self._monitor.tick(time.monotonic()))

    def state(self) -> MotorState:
        with self._lock:
            diagnosis, observation = self._monitor.diagnosis, self._monitor.observation
            alarms = [StandingAlarm(alarm=name, **asdict(f)) for name, f in self._monitor.alarms.items() if f]
        regions = observation.regions if observation else {}
        return MotorState(
            diagnosis=DiagnosisMessage(
                **asdict(diagnosis),
                title=diagnosis.reason.explanation
                if diagnosis.reason
                else self._conditions[diagnosis.condition].title,
                thermal_state="unknown",
            ),
            alarms=AlarmsMessage(alarms=alarms),
            status=StatusMessage(
                camera_up=observation is not None,
                detail=self.grabber.problem,
                model=self._analyser.model.manifest.description,
                frames_analysed=self._analysed,
                frames_dropped=self.lane.dropped,
            ),
            temperatures=TemperaturesMessage(
                unit=None if observation is None else "celsius" if observation.in_celsius else "levels",
                regions={name: RegionMessage(**asdict(reading)) for name, reading in regions.items()},
            ),
        )

    def readings(self) -> MotorReadings:
        state = self.state()
        with self._lock:
            return MotorReadings(
                state, list(self._monitor.alarms), self._latency.buckets(), self._latency.sum_seconds
            )

    def _take_frame(self, frame: Frame, arrived_seconds: float) -> None:
        observation = self._analyser.analyse(frame)
        with self._lock:
            events = self._monitor.observe(observation, arrived_seconds)
            self._analysed += 1
            self._latency.add(time.monotonic() - arrived_seconds)
            self._announce(events)

    def _announce(self, events: list[Event]) -> None:
        for event in events:
            self._outbox.add(self.name, event)
            log.warning("%s: %s alarm %s: %s", self.name, event.alarm, event.kind, event.finding.message)
        diagnosis = self._monitor.diagnosis
        headline = (diagnosis.condition, diagnosis.reason, self.grabber.problem)
        if events or headline != self._headline:
            self._headline = headline
            self._notify(self.name)
