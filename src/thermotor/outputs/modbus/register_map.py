"""Which register holds what. docs/modbus.md is the same map for people."""

import math
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import IntEnum
from typing import Protocol

from thermotor.config.regions import WHOLE_FRAME
from thermotor.config.root import Config
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import UNKNOWN
from thermotor.domain.events import BASELINE_ALARM, DIAGNOSIS_ALARM, MONITOR_ALARM, TEST_ALARM, AlarmState
from thermotor.domain.health import Health
from thermotor.domain.messages import AlarmsMessage, MotorState, TemperaturesMessage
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
    MAP_VERSION = 0
    HEARTBEAT = 1
    MOTOR_COUNT = 2


class MotorRegister(IntEnum):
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


class Motor(Protocol):
    @property
    def conditions(self) -> tuple[str, ...]: ...

    def state(self) -> MotorState: ...


class RegisterMap:
    """The node's block, and then one for each motor in `order`."""

    def __init__(
        self,
        config: Config,
        order: Sequence[str],
        motors: Mapping[str, Motor],
        heartbeat: Callable[[], int],
    ) -> None:
        self.register_count = (1 + len(order)) * BLOCK_REGISTERS
        self._config = config
        self._order = order
        self._motors = motors
        self._heartbeat = heartbeat

    def read(self, address: int, count: int) -> list[int]:
        """Each motor is asked once, so the registers of one request belong together."""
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
        motor, settings = self._motors[name], self._config.motors[name]
        state = motor.state()
        diagnosis, alarms = state.diagnosis, state.alarms
        site_codes = codes.site_condition_codes(motor.conditions)
        layout = "/".join(",".join(names) for names in ([name], settings.rules, settings.regions, site_codes))
        # Trying out the alarm route must not trip a machine.
        named = {each.alarm for each in (*alarms.alarms, *alarms.cleared_unacknowledged)} | alarms.shelved_until.keys()
        real_alarms = named - {TEST_ALARM}
        any_alarm = _alarm_word(alarms, real_alarms)
        is_healthy = diagnosis.condition != UNKNOWN and self._is_harmless(diagnosis.condition)
        block: dict[int, int] = {
            MotorRegister.HEARTBEAT: _never_zero(self._heartbeat()),
            MotorRegister.LAYOUT: _never_zero(zlib.crc32(layout.encode())),
            MotorRegister.ALL_CLEAR: int(
                is_healthy and state.status.health is Health.OK and AlarmBit.QUIET in any_alarm
            ),
            MotorRegister.CONDITION: (codes.CONDITION_CODES | site_codes).get(
                diagnosis.condition, codes.UNLISTED_CONDITION_CODE
            ),
            MotorRegister.REASON: codes.REASON_CODES[diagnosis.reason],
            MotorRegister.CONFIDENCE: _signed_word(diagnosis.confidence, scale=1000),
            MotorRegister.THERMAL_STATE: codes.THERMAL_STATE_CODES[diagnosis.thermal_state],
            MotorRegister.HEALTH: codes.HEALTH_CODES[state.status.health],
            MotorRegister.PROBLEM: codes.PROBLEM_CODES[state.status.problem],
            MotorRegister.HIGHEST_SEVERITY: codes.SEVERITY_CODES[_highest_severity(alarms, real_alarms)],
            MotorRegister.ANY_ALARM: any_alarm,
            MotorRegister.DIAGNOSIS_ALARM: _alarm_word(alarms, [DIAGNOSIS_ALARM]),
            MotorRegister.BASELINE_ALARM: _alarm_word(alarms, [BASELINE_ALARM]),
            MotorRegister.MONITOR_ALARM: _alarm_word(alarms, [MONITOR_ALARM]),
            MotorRegister.TEST_ALARM: _alarm_word(alarms, [TEST_ALARM]),
        }
        for register, rule in enumerate(settings.rules, MotorRegister.FIRST_RULE):
            block[register] = _alarm_word(alarms, [rule])
        return block | _temperature_registers(state.temperatures, settings.regions)

    def _is_harmless(self, condition: str) -> bool:
        return self._config.describe(condition).severity is Severity.NONE


def _temperature_registers(temperatures: TemperaturesMessage, regions: Collection[str]) -> dict[int, int]:
    if temperatures.unit != "celsius":
        return {}
    celsius: dict[int, float] = {}
    if frame := temperatures.regions.get(WHOLE_FRAME):
        celsius[MotorRegister.FRAME_MAX] = frame.max
        celsius[MotorRegister.FRAME_MEAN] = frame.mean
        celsius[MotorRegister.FRAME_MIN] = frame.min
    for index, name in enumerate(regions):
        if region := temperatures.regions.get(name):
            register = MotorRegister.FIRST_REGION + 2 * index
            celsius[register], celsius[register + 1] = region.max, region.mean
    return {register: _signed_word(value, scale=10) for register, value in celsius.items()}


def _alarm_word(alarms: AlarmsMessage, names: Collection[str]) -> AlarmBit:
    states = [each.state for each in (*alarms.alarms, *alarms.cleared_unacknowledged) if each.alarm in names]
    word = AlarmBit.STANDING if any(state.stands for state in states) else AlarmBit.QUIET
    if any(state is not AlarmState.ACKNOWLEDGED for state in states):
        word |= AlarmBit.UNACKNOWLEDGED
    if any(name in alarms.shelved_until for name in names):
        word |= AlarmBit.SHELVED
    if _highest_severity(alarms, names) is Severity.CRITICAL:
        word |= AlarmBit.CRITICAL
    return word


def _highest_severity(alarms: AlarmsMessage, names: Collection[str]) -> Severity:
    severities = (each.severity for each in alarms.alarms if each.alarm in names)
    return max(severities, key=lambda severity: severity.rank, default=Severity.NONE)


def _signed_word(value: float | None, *, scale: int) -> int:
    if value is None or math.isnan(value):
        return MISSING
    # Clamped, because wrapping round would make a fire look cold.
    return round(min(max(value * scale, -_MAX_SIGNED), _MAX_SIGNED)) & _MAX_UNSIGNED


def _never_zero(number: int) -> int:
    return number % _MAX_UNSIGNED + 1
