"""Keeping a motor's last few frames, and turning them into a snapshot when an alarm is raised."""

import textwrap
from collections import deque
from collections.abc import Callable
from datetime import datetime
from functools import partial

from thermotor.baseline.loads import Baseline
from thermotor.cameras.recordings import encode_frame
from thermotor.config.root import MotorSettings
from thermotor.domain.messages import EventMessage, utc_now
from thermotor.domain.observation import Observation
from thermotor.imaging.drawing import Span, annotate, to_jpeg
from thermotor.imaging.frame import Frame
from thermotor.pipeline.comparison import healthy_frame
from thermotor.store.snapshots import BASELINE_PICTURE, PICTURE

_FRAMES_BEFORE = 3
_CAPTION_COLUMNS = 72


class Evidence:
    def __init__(self, settings: MotorSettings) -> None:
        self._regions = settings.regions
        # This far apart, the oldest frame is from before the fault showed.
        self._interval_seconds = max(settings.alarm.raise_after_seconds, 0.2)
        self._earlier: deque[tuple[datetime, Frame]] = deque(maxlen=_FRAMES_BEFORE)
        self._due_seconds = 0.0

    def keep(self, frame: Frame, now: float) -> None:
        if now >= self._due_seconds:
            self._due_seconds = now + self._interval_seconds
            self._earlier.append((utc_now(), frame))

    def prepare(
        self,
        event: EventMessage,
        frame: Frame,
        taken: datetime,
        observation: Observation | None,
        baseline: Baseline | None,
    ) -> Callable[[], dict[str, bytes]]:
        """The result makes the snapshot's files, and can run later on another thread."""
        return partial(self._files, event, [*self._earlier, (taken, frame)], observation, baseline)

    def _files(
        self,
        event: EventMessage,
        frames: list[tuple[datetime, Frame]],
        observation: Observation | None,
        baseline: Baseline | None,
    ) -> dict[str, bytes]:
        taken, frame = frames[-1]
        span, readings = Span.of(frame.heat), observation.regions if observation else {}
        caption = [
            f"{event.node}/{event.motor}, {taken:%Y-%m-%d %H:%M:%S} UTC, {event.alarm} alarm",
            *textwrap.wrap(event.message, _CAPTION_COLUMNS),
        ]
        files = {PICTURE: to_jpeg(annotate(frame, span, self._regions, readings, caption))}
        if baseline and observation and baseline.suits(observation):
            healthy = healthy_frame(frame, observation, baseline)
            files[BASELINE_PICTURE] = to_jpeg(annotate(healthy, span, {}, {}, ["As commissioned, in the same colours"]))
        named = (encode_frame(each, time) for time, each in frames)
        return files | {f"frames/{name}": content for name, content in named}
