"""Configurations and motor states for the tests of outputs."""

from thermotor.config.root import Config
from thermotor.domain.messages import (
    AlarmMessage,
    AlarmsMessage,
    DiagnosisMessage,
    MotorState,
    RegionMessage,
    StatusMessage,
    TemperaturesMessage,
    utc_now,
)


def configuration(*motors, node="line3", regions=("bearing", "items"), rules=("hot", "lager-süd"), camera=None):
    motor = {
        "camera": camera or {"type": "simulated"},
        "regions": {name: {"box": [0, 0, 1, 1]} for name in regions},
        "rules": {name: {"type": "level", "warning": 80} for name in rules},
    }
    return Config.model_validate({"node": node, "motors": dict.fromkeys(motors, motor)})


def alarm(name, state, severity="warning"):
    return AlarmMessage(
        alarm=name, state=state, severity=severity, condition="hot", confidence=None, message="Hot.", action="Look."
    )


def motor_state(*, condition="healthy", health="ok", alarms=(), shelved=(), unit="celsius", frame_max=61.26):
    regions = {
        "frame": RegionMessage(max=frame_max, mean=40, min=-5.5, hottest=(0.5, 0.5)),
        "bearing": RegionMessage(max=55.2, mean=50, min=45, hottest=(0.5, 0.5)),
    }
    return MotorState(
        diagnosis=_diagnosis(condition, confidence=0.975, reason=None, thermal_state="steady"),
        alarms=AlarmsMessage(
            alarms=[each for each in alarms if each.state.stands],
            cleared_unacknowledged=[each for each in alarms if not each.state.stands],
            shelved_until=dict.fromkeys(shelved, utc_now()),
        ),
        status=_status(health, problem=None),
        temperatures=TemperaturesMessage(unit=unit, regions=regions),
    )


def unknown_state():
    """As when the camera gives no frames."""
    return MotorState(
        diagnosis=_diagnosis("unknown", confidence=None, reason="no_frames", thermal_state="unknown"),
        alarms=motor_state().alarms,
        status=_status("failure", problem="no_frames"),
        temperatures=TemperaturesMessage(unit=None, regions={}),
    )


def _diagnosis(condition, **fields):
    return DiagnosisMessage(condition=condition, title=condition, probabilities={}, **fields)


def _status(health, problem):
    # The rest is of no interest to these outputs, and is null wherever it may be.
    rest = {name: None for name, field in StatusMessage.model_fields.items() if field.is_required()}
    counts = {"baseline_loads": 0, "frames_analysed": 0, "frames_dropped": 0}
    return StatusMessage(
        **rest | counts | {"health": health, "problem": problem, "camera_up": not problem, "model": ""}
    )
