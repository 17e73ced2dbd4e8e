"""Each motor's last `seq`, kept apart from the database so that losing that does not repeat a number.

A mark is an empty file named `MOTOR.SEQ`. Renaming it needs no room, so it works on a full disk.
"""

from contextlib import suppress
from pathlib import Path

from thermotor.system.files import sync_folder


class SequenceMarks:
    """One node's marks. Not thread-safe: its owner holds a lock."""

    def __init__(self, folder: Path) -> None:
        #: By motor.
        self.last: dict[str, int] = {}
        self._folder = folder
        with suppress(OSError):
            for path in folder.iterdir():
                motor, _, seq = path.name.rpartition(".")
                if seq.isdecimal():
                    self.last[motor] = max(int(seq), self.last.get(motor, 0))

    def advance(self, motor: str, seq: int) -> bool:
        """True once the mark would survive a power cut."""
        if self.last.get(motor) == seq:
            return True
        mark = self._folder / f"{motor}.{seq}"
        try:
            try:
                (self._folder / f"{motor}.{self.last.get(motor)}").rename(mark)
            except FileNotFoundError:
                self._folder.mkdir(exist_ok=True)
                mark.touch()
            self.last[motor] = seq
            sync_folder(self._folder)
        except OSError:
            return False
        return True
