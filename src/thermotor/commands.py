"""What people ask of a motor: on the command topic, through the HTTP API, and with `thermotor alarms`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from thermotor.errors import CommandError

MAX_SHELVE_SECONDS = 30 * 86400


class Command(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    command: Literal["acknowledge", "shelve", "unshelve", "test", "calibrate"]
    alarm: str | None = Field(default=None, max_length=64)
    """Without it, every alarm of the motor to which the command applies."""
    seconds: float | None = Field(default=None, gt=0, le=MAX_SHELVE_SECONDS, strict=True)
    """How long to shelve (default: 8 hours), or how long a test alarm stands (default: 90 seconds)."""
    note: str | None = Field(default=None, max_length=500)
    """Goes out with the event, and into the history."""


def parse_command(payload: bytes | str) -> Command:
    try:
        return Command.model_validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise CommandError(": ".join([*map(str, first["loc"]), first["msg"]])[:200]) from error
