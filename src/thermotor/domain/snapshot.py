"""What a running motor publishes, and the interface through which the outputs reach it.

A motor replaces its snapshot after each frame, tick and command, and never changes one. Any thread may therefore
read it without a lock. The types are named tuples, since they are made more than a thousand times a second.
"""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from thermotor.domain.commands import Command
from thermotor.domain.conditions import Condition
from thermotor.domain.diagnosis import Diagnosis, Reason
from thermotor.domain.events import AlarmStatus
from thermotor.domain.health import ADVICE, Health, Problem, ThermalState
from thermotor.domain.messages import EventMessage
from thermotor.domain.observation import Observation

LATENCY_BOUNDS_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 1.0)


class Assessment(NamedTuple):
    """What monitoring concludes about a motor at one moment."""

    diagnosis: Diagnosis
    thermal_state: ThermalState
    #: What hinders monitoring now.
    problem: Problem | None
    has_frames: bool
    #: Every alarm that the motor can raise.
    alarms: Mapping[str, AlarmStatus]
    #: The newest frame's; None while there is none to trust.
    observation: Observation | None
    fault_chance: float
    baseline_loads: int
    #: The conditions that the diagnosis can name.
    conditions: Mapping[str, Condition]
    model_description: str


class Control(Protocol):
    """The state of a camera's serial control link."""

    @property
    def connected(self) -> bool: ...

    @property
    def identity(self) -> str | None: ...

    @property
    def sensor_celsius(self) -> float | None: ...

    @property
    def problem(self) -> str | None: ...


class Latencies(NamedTuple):
    """A histogram of the times from a frame's arrival to the decision on it."""

    #: One for each of `LATENCY_BOUNDS_SECONDS`, and one for what is slower. They are not cumulative.
    counts: tuple[int, ...] = (0,) * (len(LATENCY_BOUNDS_SECONDS) + 1)
    sum_seconds: float = 0.0

    def including(self, seconds: float) -> "Latencies":
        counts = list(self.counts)
        counts[bisect_left(LATENCY_BOUNDS_SECONDS, seconds)] += 1
        return Latencies(tuple(counts), self.sum_seconds + seconds)


class MotorSnapshot(NamedTuple):
    """All that the outputs say of one motor."""

    assessment: Assessment
    #: What is wrong with the camera, in plain words.
    camera_problem: str | None = None
    control: Control | None = None
    storage_problem: str | None = None
    #: Names the stored state that belongs to no configured motor, and says what to do about it.
    unclaimed_state: str | None = None
    #: Whether alarms wait under a name that this motor may have had before.
    may_have_unclaimed_alarms: bool = False
    frames_analysed: int = 0
    frames_dropped: int = 0
    frames_failed: int = 0
    last_frame_unix_seconds: float | None = None
    latencies: Latencies = Latencies()
    #: Added to a time on the monitor's clock, such as the end of a shelf, it gives the Unix time.
    clock_offset_seconds: float = 0.0

    @property
    def health(self) -> Health:
        if problem := self.assessment.problem:
            return ADVICE[problem].health
        if self.storage_problem or self.may_have_unclaimed_alarms:
            return Health.MAINTENANCE_REQUIRED
        return Health.FUNCTION_CHECK if self.assessment.diagnosis.reason is Reason.STARTING else Health.OK


class Motor(Protocol):
    """A running motor, as every output sees it."""

    @property
    def snapshot(self) -> MotorSnapshot:
        """Never waits."""

    def command(self, command: Command) -> list[EventMessage]: ...

    def receive_input(self, name: str, payload: bytes) -> None: ...
