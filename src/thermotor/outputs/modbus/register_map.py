"""Which register holds what. docs/modbus.md is the same map for people."""

import math
import zlib
from collections.abc import Callable, Collection, Mapping
from enum import IntEnum

from thermotor.config.regions import WHOLE_FRAME
from thermotor.config.root import Config
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import UNKNOWN
from thermotor.domain.events import BASELINE_ALARM, DIAGNOSIS_ALARM, MONITOR_ALARM, TEST_ALARM, AlarmState, AlarmStatus
from thermotor.domain.health import Health
from thermotor.domain.observation import Measurement
from thermotor.domain.snapshot import Motor
from thermotor.outputs.modbus import codes
from thermotor.outputs.modbus.codes import AlarmBit

#: Rises when a register moves or changes its meaning, and not when a spare one is taken.
MAP_VERSION = 1
#: With this size, the node's block and those of the most motors allowed fit into 16-bit addresses.
BLOCK_REGISTERS = 250
#: -32768 as a signed number, which no temperature reaches.
MISSING = 0x8000

_MAX_SIGNED = 0x7FFF
_MAX_UNSIGNED = 0xFFFF


class NodeRegister(IntEnum):
    """Offsets in the first block."""

    MAP_VERSION = 0
    HEARTBEAT = 1
    MOTOR_COUNT = 2


class MotorRegister(IntEnum):
    """Offsets in a motor's block."""

    HEARTBEAT = 0
    LAYOUT = 1
    ALL_CLEAR = 2
    CONDITION = 3
    REASON = 4
    CONFIDENCE = 5
    THERMAL_STATE = 6
    HEALTH = 7
    PROBLEM = 8
    HIGHEST_SEVERITY = 9
    ANY_ALARM = 10
    DIAGNOSIS_ALARM = 11
    BASELINE_ALARM = 12
    MONITOR_ALARM = 13
    TEST_ALARM = 14
    FRAME_MAX = 20
    FRAME_MEAN = 21
    FRAME_MIN = 22
    FIRST_RULE = 30
    FIRST_REGION = 100


class RegisterMap:
    """The node's block, and then one for each motor, under one configuration."""

    def __init__(self, config: Config, motors: Mapping[str, Motor], heartbeat: Callable[[], int]) -> None:
        self._order = (config.modbus and config.modbus.motors) or tuple(config.motors)
        self.register_count = (1 + len(self._order)) * BLOCK_REGISTERS
        self._config = config
        self._motors = motors
        self._heartbeat = heartbeat

    def read(self, address: int, count: int) -> list[int]:
        """Each motor's snapshot is read once, so the registers of one request belong together."""
        first, offset = divmod(address, BLOCK_REGISTERS)
        last = (address + count - 1) // BLOCK_REGISTERS
        blocks = [
            self._motor_block(self._order[number - 1]) if number else self._node_block()
            for number in range(first, last + 1)
        ]
        words = [block.get(register, MISSING) for block in blocks for register in range(BLOCK_REGISTERS)]
        return words[offset : offset + count]

    def _node_block(self) -> dict[int, int]:
        return {
            NodeRegister.MAP_VERSION: MAP_VERSION,
            NodeRegister.HEARTBEAT: _never_zero(self._heartbeat()),
            NodeRegister.MOTOR_COUNT: len(self._order),
        }

    def _motor_block(self, name: str) -> dict[int, int]:
        snapshot, settings = self._motors[name].snapshot, self._config.motors[name]
        assessment = snapshot.assessment
        diagnosis, alarms = assessment.diagnosis, assessment.alarms
        site_codes = codes.site_condition_codes(assessment.conditions)
        layout = "/".join(",".join(names) for names in ([name], settings.rules, settings.regions, site_codes))
        # The test alarm is left out of the summaries, since a PLC may stop the machine on them.
        real_alarms = alarms.keys() - {TEST_ALARM}
        any_alarm = _alarm_word(alarms, real_alarms)
        is_healthy = diagnosis.condition != UNKNOWN and self._is_harmless(diagnosis.condition)
        block: dict[int, int] = {
            MotorRegister.HEARTBEAT: _never_zero(self._heartbeat()),
            MotorRegister.LAYOUT: _never_zero(zlib.crc32(layout.encode(errors="replace"))),
            MotorRegister.ALL_CLEAR: int(is_healthy and snapshot.health is Health.OK and AlarmBit.QUIET in any_alarm),
            MotorRegister.CONDITION: (codes.CONDITION_CODES | site_codes).get(
                diagnosis.condition, codes.UNLISTED_CONDITION_CODE
            ),
            MotorRegister.REASON: codes.REASON_CODES[diagnosis.reason],
            MotorRegister.CONFIDENCE: _signed_word(diagnosis.confidence, scale=1000),
            MotorRegister.THERMAL_STATE: codes.THERMAL_STATE_CODES[assessment.thermal_state],
            MotorRegister.HEALTH: codes.HEALTH_CODES[snapshot.health],
            MotorRegister.PROBLEM: codes.PROBLEM_CODES[assessment.problem],
            MotorRegister.HIGHEST_SEVERITY: codes.SEVERITY_CODES[_highest_severity(alarms, real_alarms)],
            MotorRegister.ANY_ALARM: any_alarm,
            MotorRegister.DIAGNOSIS_ALARM: _alarm_word(alarms, [DIAGNOSIS_ALARM]),
            MotorRegister.BASELINE_ALARM: _alarm_word(alarms, [BASELINE_ALARM]),
            MotorRegister.MONITOR_ALARM: _alarm_word(alarms, [MONITOR_ALARM]),
            MotorRegister.TEST_ALARM: _alarm_word(alarms, [TEST_ALARM]),
        }
        for register, rule in enumerate(settings.rules, MotorRegister.FIRST_RULE):
            block[register] = _alarm_word(alarms, [rule])
        return block | _temperature_registers(assessment.measurement, settings.regions)

    def _is_harmless(self, condition: str) -> bool:
        return self._config.describe(condition).severity is Severity.NONE


def _temperature_registers(measurement: Measurement | None, regions: Collection[str]) -> dict[int, int]:
    if measurement is None or not measurement.scale.is_celsius:
        return {}
    celsius: dict[int, float] = {}
    if frame := measurement.regions.get(WHOLE_FRAME):
        celsius[MotorRegister.FRAME_MAX] = frame.max
        celsius[MotorRegister.FRAME_MEAN] = frame.mean
        celsius[MotorRegister.FRAME_MIN] = frame.min
    for index, name in enumerate(regions):
        if region := measurement.regions.get(name):
            register = MotorRegister.FIRST_REGION + 2 * index
            celsius[register], celsius[register + 1] = region.max, region.mean
    return {register: _signed_word(value, scale=10) for register, value in celsius.items()}


def _alarm_word(alarms: Mapping[str, AlarmStatus], names: Collection[str]) -> AlarmBit:
    statuses = [alarms[name] for name in names if name in alarms]
    word = AlarmBit.STANDING if any(each.state.stands for each in statuses) else AlarmBit.QUIET
    if any(each.state not in (AlarmState.NORMAL, AlarmState.ACKNOWLEDGED) for each in statuses):
        word |= AlarmBit.UNACKNOWLEDGED
    if any(each.shelved_until is not None for each in statuses):
        word |= AlarmBit.SHELVED
    if _highest_severity(alarms, names) is Severity.CRITICAL:
        word |= AlarmBit.CRITICAL
    return word


def _highest_severity(alarms: Mapping[str, AlarmStatus], names: Collection[str]) -> Severity:
    standing = (each.finding for name, each in alarms.items() if name in names and each.state.stands)
    severities = (finding.severity for finding in standing if finding)
    return max(severities, key=lambda severity: severity.rank, default=Severity.NONE)


def _signed_word(value: float | None, *, scale: int) -> int:
    if value is None or math.isnan(value):
        return MISSING
    # Clamped, because wrapping round would make a fire look cold.
    return round(min(max(value * scale, -_MAX_SIGNED), _MAX_SIGNED)) & _MAX_UNSIGNED


def _never_zero(number: int) -> int:
    return number % _MAX_UNSIGNED + 1
