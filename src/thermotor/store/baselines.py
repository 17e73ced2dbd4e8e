"""Baselines on disk: one JSON file for each motor, in the state folder."""

from pathlib import Path

from pydantic import ValidationError

from thermotor.baseline.loads import FORMAT_VERSION, Baseline
from thermotor.domain.errors import CommissioningError
from thermotor.system.files import write_atomically


def read_baseline(path: Path) -> Baseline | None:
    try:
        return parse_baseline(path.read_bytes(), str(path))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CommissioningError(f"cannot read {path}: {error.strerror}") from error


def parse_baseline(content: bytes, origin: str) -> Baseline:
    try:
        return Baseline.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("format_version",):
            cause = f"has format {first['input']!r}, and this thermotor reads {FORMAT_VERSION}. Upgrade thermotor"
        else:
            cause = f"is damaged ({first['msg']}). Restore it, or run `thermotor commission --replace`"
        raise CommissioningError(f"{origin} {cause}.") from error


def write_baseline(path: Path, baseline: Baseline) -> None:
    """The one before it is kept beside it, in case the motor was not healthy after all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        write_atomically(path.with_suffix(".previous.json"), path.read_bytes())
    write_atomically(path, baseline.model_dump_json().encode())
