"""A monitor's state, as messages."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime

from thermotor.daemon.grabber import Grabber
from thermotor.domain.conditions import Condition
from thermotor.domain.diagnosis import Reason
from thermotor.domain.events import AlarmStatus
from thermotor.domain.health import ADVICE, Health
from thermotor.domain.messages import (
    AlarmMessage,
    AlarmsMessage,
    ControlMessage,
    DiagnosisMessage,
    RegionMessage,
    StatusMessage,
    TemperaturesMessage,
)
from thermotor.domain.observation import Observation
from thermotor.monitoring.monitor import Monitor


def diagnosis_message(monitor: Monitor, conditions: Mapping[str, Condition]) -> DiagnosisMessage:
    diagnosis = monitor.diagnosis
    condition = conditions.get(diagnosis.condition)
    return DiagnosisMessage(
        condition=diagnosis.condition,
        title=diagnosis.reason.explanation if diagnosis.reason else condition.title if condition else "Healthy",
        confidence=diagnosis.confidence,
        probabilities=dict(diagnosis.probabilities),
        reason=diagnosis.reason,
        thermal_state=monitor.thermal.state,
    )


def alarms_message(statuses: Mapping[str, AlarmStatus], now: float) -> AlarmsMessage:
    alarms = [
        AlarmMessage(alarm=name, state=status.state, **asdict(status.finding))
        for name, status in statuses.items()
        if status.finding
    ]
    return AlarmsMessage(
        alarms=[alarm for alarm in alarms if alarm.state.stands],
        cleared_unacknowledged=[alarm for alarm in alarms if not alarm.state.stands],
        shelved_until={
            name: datetime.fromtimestamp(round(time.time() - now + status.shelved_until), UTC)
            for name, status in statuses.items()
            if status.shelved_until is not None
        },
    )


def status_message(
    monitor: Monitor, *, grabber: Grabber, storage_problem: str | None, model: str, analysed: int, dropped: int
) -> StatusMessage:
    problem, baseline = monitor.sight.problem, monitor.departure.baseline
    advice = ADVICE[problem] if problem else None
    health = Health.FUNCTION_CHECK if monitor.diagnosis.reason is Reason.STARTING else Health.OK
    return StatusMessage(
        health=advice.health if advice else Health.MAINTENANCE_REQUIRED if storage_problem else health,
        storage_problem=storage_problem,
        problem=problem,
        message=advice and advice.message,
        action=advice and advice.action,
        camera_up=monitor.has_frames,
        detail=grabber.problem,
        control=ControlMessage(**asdict(grabber.control.status)) if grabber.control else None,
        model=model,
        baseline_loads=len(baseline.loads) if baseline else 0,
        frames_analysed=analysed,
        frames_dropped=dropped,
    )


def temperatures_message(observation: Observation | None) -> TemperaturesMessage:
    if observation is None:
        return TemperaturesMessage(unit=None, regions={})
    regions = {name: RegionMessage(**asdict(reading)) for name, reading in observation.regions.items()}
    return TemperaturesMessage(unit=observation.scale.unit, regions=regions)


def trend_values(monitor: Monitor) -> dict[str, float]:
    """Named UNIT/LINE, so that a change of camera never mixes levels into a line of temperatures."""
    values = {}
    if observation := monitor.observation:
        values = {f"{observation.scale.unit}/{name}": reading.max for name, reading in observation.regions.items()}
    if not monitor.diagnosis.reason:
        values["percent/fault"] = 100 * monitor.fault_chance
    return values
