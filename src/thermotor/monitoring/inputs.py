"""The plant's inputs: running, load, speed and ambient temperature. Each counts only while it is fresh."""

import json
import math
from typing import Any

from thermotor.config.alarms import InputsSettings
from thermotor.domain.errors import CommandError
from thermotor.domain.observation import Plant

_WORDS = {"on": True, "true": True, "running": True, "off": False, "false": False, "stopped": False}
_RANGES = {"running": (0, 1), "load_percent": (0, 1000), "speed_percent": (0, 400), "ambient_celsius": (-80, 150)}


def parse_input(name: str, text: str) -> float | bool:
    """Raises CommandError if the text is no value of that input."""
    word = text.lower()
    try:
        number = float(_WORDS[word] if name == "running" and word in _WORDS else word)
    except ValueError:
        number = math.nan
    least, most = _RANGES[name]
    if not least <= number <= most:
        raise CommandError(f"{text[:40]!r} is no value for {name}, which runs from {least} to {most}")
    return bool(number) if name == "running" else number


class PlantInputs:
    """The last value of each configured input, and when it expires."""

    def __init__(self, settings: InputsSettings) -> None:
        self.settings = {name: each for name, each in settings if each}
        self._readings: dict[str, tuple[Any, float]] = {}

    def receive(self, name: str, payload: bytes, now: float) -> None:
        """Raises CommandError for a payload that is not such a value. The last good one then expires as usual."""
        settings = self.settings[name]
        text = payload.decode(errors="replace").strip()
        try:
            value = json.loads(text) if settings.key else text.strip('"')
            for step in settings.key.split(".") if settings.key else ():
                value = value[step]
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise CommandError(f"{text[:40]!r} is no value for {name}: it has no key {settings.key}") from error
        self._readings[name] = (parse_input(name, str(value)), now + settings.stale_after_seconds)

    def at(self, now: float) -> Plant:
        return Plant(**{name: value for name, (value, expires) in self._readings.items() if now < expires})
