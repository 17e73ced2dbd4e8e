"""What the rest of the program knows of a camera."""

import random
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from thermotor.frame import Frame

#: A camera is a generator: it opens at the first `next`, raises CameraError when it fails, ends when a
#: recording does, and lets go of its device when it is closed. Each yield is a frame, or None for one that
#: was lost or is no evidence.
Frames = Generator[Frame | None, None, None]


@dataclass(slots=True)
class Pace:
    """Lets a camera wait without delaying a shutdown, and spares it frames that nobody will analyse."""

    stop: threading.Event = field(default_factory=threading.Event)
    #: The most frames a second that are wanted.
    wanted_fps: float | None = None
    #: Whether the workers are so far behind that decoding another frame now would only add to that.
    is_overloaded: Callable[[], bool] = bool
    _due_seconds: float = 0.0

    def wants_frame(self) -> bool:
        """Ask before decoding each frame."""
        if self.wanted_fps is None:
            return True
        now, period = time.monotonic(), 1 / self.wanted_fps
        # A little early is on time: otherwise jitter would halve a rate that equals the camera's.
        if now < self._due_seconds - period / 4:
            return False
        self._due_seconds = max(self._due_seconds, now - period / 4) + period
        return True

    def ticks(self, fps: float) -> Generator[bool, None, None]:
        """Keep time like a camera until told to stop. False marks a tick that is to be dropped."""
        due = time.monotonic() + random.random() * min(1 / fps, 0.1)  # cameras are not in step with each other
        while not self.stop.wait(max(due - time.monotonic(), 0)):
            # A video driver holds a few frames for a reader that is late, and loses the older ones.
            yield (time.monotonic() - due) * fps < 4 and not self.is_overloaded()
            due += 1 / fps
