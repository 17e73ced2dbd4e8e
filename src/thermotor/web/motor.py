"""What the web package needs of a running motor."""

from typing import Protocol

from thermotor.baseline import Baseline
from thermotor.commands import Command
from thermotor.frame import Frame
from thermotor.messages import EventMessage, MotorState


class Motor(Protocol):
    def state(self) -> MotorState: ...

    def command(self, command: Command) -> list[EventMessage]: ...

    def newest_frame(self) -> tuple[int, Frame] | None: ...

    def install_baseline(self, baseline: Baseline) -> None: ...
