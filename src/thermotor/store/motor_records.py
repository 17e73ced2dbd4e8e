"""What the journal keeps of each motor, and its row in the table `motors`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from thermotor.domain.events import AlarmStatus, Finding
from thermotor.domain.text import encodable
from thermotor.system.clocks import Moment
from thermotor.system.log import log_sparingly

# In a row, `shelved_until` counts from the moment of saving, since the monotonic clock starts again at each boot.
_ALARMS = TypeAdapter(dict[str, AlarmStatus])
# What the columns that schema 2 added mean for a row of schema 1.
_SCHEMA_2_DEFAULTS = (0.0, None, True, "[]")


@dataclass(slots=True)
class MotorRecord:
    """A motor's last `seq`, its alarms, and whether it is still configured."""

    seq: int = 0
    #: As the running motor last recorded them. Those that are normal and not shelved are left out.
    own_alarms: dict[str, AlarmStatus] = field(default_factory=dict)
    #: Those that the running motor has yet to take over: they were read late, or adopted.
    inherited_alarms: dict[str, AlarmStatus] = field(default_factory=dict)
    is_configured: bool = False
    #: The motors that joined the configuration when this one left it. One of them may be this one, renamed.
    successors: Sequence[str] = ()

    @property
    def alarms(self) -> dict[str, AlarmStatus]:
        return merged(self.own_alarms, self.inherited_alarms)

    @property
    def standing(self) -> dict[str, Finding]:
        return {name: each.finding for name, each in self.alarms.items() if each.state.stands and each.finding}

    @property
    def has_shelf(self) -> bool:
        return any(each.shelved_until is not None for each in self.alarms.values())

    def to_row(self, motor: str, now: Moment) -> tuple[Any, ...]:
        alarms = _ALARMS.dump_python(_shift_shelves(self.alarms, -now.monotonic_seconds))
        return (
            motor,
            self.seq,
            to_json(encodable(alarms)).decode(),
            *now,
            self.is_configured,
            json.dumps(self.successors),
        )

    @classmethod
    def from_row(cls, row: Sequence[Any], now: Moment) -> "MotorRecord":
        """The row may be of schema 1, which is read unmigrated while the file cannot be written."""
        motor, seq, alarms, saved_unix, *added = row
        saved_monotonic, boot_id, is_configured, successors = added or _SCHEMA_2_DEFAULTS
        record = cls(seq, is_configured=bool(is_configured))
        saved_at = now.monotonic_seconds - now.seconds_since(Moment(saved_unix, saved_monotonic, boot_id))
        try:
            record.own_alarms = _shift_shelves(_ALARMS.validate_json(alarms), saved_at)
            record.successors = json.loads(successors)
        except ValueError:
            log_sparingly(motor, "%s: its stored alarms are damaged, and start afresh", motor)
        return record


def merged(newer: Mapping[str, AlarmStatus], older: Mapping[str, AlarmStatus]) -> dict[str, AlarmStatus]:
    """Both sets of alarms. Where they disagree, one that stands wins, and otherwise the newer. Shelves are kept."""
    alarms = dict(newer)
    for name, old in older.items():
        new = newer.get(name, AlarmStatus())
        keeps_new = new.state.stands or (new.finding is not None and not old.state.stands)
        shelved_until = old.shelved_until if new.shelved_until is None else new.shelved_until
        alarms[name] = replace(new if keeps_new else old, shelved_until=shelved_until)
    return alarms


def _shift_shelves(alarms: Mapping[str, AlarmStatus], seconds: float) -> dict[str, AlarmStatus]:
    return {
        name: each if each.shelved_until is None else replace(each, shelved_until=each.shelved_until + seconds)
        for name, each in alarms.items()
    }
