"""Writing down what happens to one motor: in the journal, the log, the alarm pictures and the trends."""

import logging
import time

from thermotor.config.root import MotorSettings
from thermotor.daemon.alarm_pictures import AlarmPictures
from thermotor.daemon.assessor import AnalysedFrame
from thermotor.daemon.storage import Storage
from thermotor.domain.events import Event, EventKind
from thermotor.domain.messages import EventMessage
from thermotor.domain.snapshot import Assessment
from thermotor.system.log import log

_TREND_EVERY_SECONDS = 1


class Recorder:
    """One motor's way into the state folder. Not thread-safe: its owner holds a lock."""

    def __init__(self, motor: str, settings: MotorSettings, storage: Storage, restored: Assessment) -> None:
        self._motor = motor
        self._storage = storage
        self._pictures = AlarmPictures(settings)
        self._recorded_alarms = restored.alarms
        self._trend_due_seconds = 0.0

    def reconfigure(self, settings: MotorSettings) -> None:
        self._pictures.settings = settings

    def note_frame(self, analysed: AnalysedFrame, now: float, unix_seconds: float) -> None:
        self._pictures.note_frame(analysed, now, unix_seconds)

    def record(self, events: list[Event], assessment: Assessment) -> list[EventMessage]:
        """Writes only if there are events, or if the alarms have changed without one."""
        alarms, recorded = assessment.alarms, self._recorded_alarms
        self._recorded_alarms = alarms
        if not events and (alarms is recorded or alarms == recorded):
            return []
        messages = self._storage.journal.record(self._motor, events, alarms)
        for message in messages:
            is_bad_news = message.event in (EventKind.RAISED, EventKind.CHANGED)
            level = logging.WARNING if is_bad_news else logging.INFO
            log.log(level, "%s: %s alarm %s: %s", self._motor, message.alarm, message.event, message.message)
            if is_bad_news and (make_files := self._pictures.prepare(message, assessment.observation is not None)):
                self._storage.save_snapshot(message.id, make_files)
        return messages

    def sample_trends(self, assessment: Assessment) -> None:
        if (now := time.monotonic()) >= self._trend_due_seconds:
            self._trend_due_seconds = now + _TREND_EVERY_SECONDS
            self._storage.trends.add(self._motor, _trend_values(assessment))


def _trend_values(assessment: Assessment) -> dict[str, float]:
    """Named UNIT/LINE, so that a change of camera never mixes levels into a line of temperatures."""
    values = {}
    if observation := assessment.observation:
        values = {f"{observation.scale.unit}/{name}": reading.max for name, reading in observation.regions.items()}
    if not assessment.diagnosis.reason:
        values["percent/fault"] = 100 * assessment.fault_chance
    return values
