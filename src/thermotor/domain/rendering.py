"""A motor's snapshot as messages. It runs when an output asks, and not for each frame."""

from datetime import UTC, datetime

from thermotor.domain.health import ADVICE
from thermotor.domain.messages import (
    AlarmMessage,
    AlarmsMessage,
    ControlMessage,
    DiagnosisMessage,
    MotorState,
    RegionMessage,
    StatusMessage,
    TemperaturesMessage,
)
from thermotor.domain.observation import Observation
from thermotor.domain.snapshot import Assessment, MotorSnapshot


def render(snapshot: MotorSnapshot) -> MotorState:
    return MotorState(
        diagnosis=_diagnosis(snapshot.assessment),
        alarms=_alarms(snapshot),
        status=_status(snapshot),
        temperatures=_temperatures(snapshot.assessment.observation),
    )


def _diagnosis(assessment: Assessment) -> DiagnosisMessage:
    diagnosis = assessment.diagnosis
    condition = assessment.conditions.get(diagnosis.condition)
    return DiagnosisMessage(
        condition=diagnosis.condition,
        title=diagnosis.reason.explanation if diagnosis.reason else condition.title if condition else "Healthy",
        confidence=diagnosis.confidence,
        probabilities=dict(diagnosis.probabilities),
        reason=diagnosis.reason,
        thermal_state=assessment.thermal_state,
    )


def _alarms(snapshot: MotorSnapshot) -> AlarmsMessage:
    statuses = snapshot.assessment.alarms
    alarms = [
        AlarmMessage(
            alarm=name,
            state=status.state,
            severity=finding.severity,
            condition=finding.condition,
            confidence=finding.confidence,
            message=finding.message,
            action=finding.action,
        )
        for name, status in statuses.items()
        if (finding := status.finding)
    ]
    return AlarmsMessage(
        alarms=[alarm for alarm in alarms if alarm.state.stands],
        cleared_unacknowledged=[alarm for alarm in alarms if not alarm.state.stands],
        shelved_until={
            name: datetime.fromtimestamp(round(snapshot.clock_offset_seconds + status.shelved_until), UTC)
            for name, status in statuses.items()
            if status.shelved_until is not None
        },
    )


def _status(snapshot: MotorSnapshot) -> StatusMessage:
    assessment, control = snapshot.assessment, snapshot.control
    advice = ADVICE[assessment.problem] if assessment.problem else None
    return StatusMessage(
        health=snapshot.health,
        problem=assessment.problem,
        message=advice.message if advice else None,
        action=advice.action if advice else None,
        camera_up=assessment.has_frames,
        detail=snapshot.camera_problem,
        control=ControlMessage.model_validate(control, from_attributes=True) if control else None,
        storage_problem=snapshot.storage_problem,
        unclaimed_state=snapshot.unclaimed_state,
        model=assessment.model_description,
        baseline_loads=assessment.baseline_loads,
        frames_analysed=snapshot.frames_analysed,
        frames_dropped=snapshot.frames_dropped,
    )


def _temperatures(observation: Observation | None) -> TemperaturesMessage:
    if observation is None:
        return TemperaturesMessage(unit=None, regions={})
    regions = {
        name: RegionMessage(max=reading.max, mean=reading.mean, min=reading.min, hottest=reading.hottest)
        for name, reading in observation.regions.items()
    }
    return TemperaturesMessage(unit=observation.scale.unit, regions=regions)
