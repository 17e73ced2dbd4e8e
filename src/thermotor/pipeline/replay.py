"""A recording through the daemon's own analysis and monitor, on the recording's clock."""

from collections.abc import Callable, Iterable, Iterator

from thermotor.cameras.base import Loader
from thermotor.cameras.recordings import Recording
from thermotor.domain.errors import PictureError
from thermotor.domain.events import Event
from thermotor.domain.observation import Observation
from thermotor.monitoring.monitor import Monitor
from thermotor.pipeline.analysis import Analyser
from thermotor.system.parallel import in_parallel

# In a gap the clock ticks each second at first, and then ever more coarsely, so that a year's gap is quick.
_GAP_TICK_SHARE = 0.01


def observe_recording(
    recording: Recording, analyser: Analyser, on_problem: Callable[[PictureError], None]
) -> Iterator[tuple[float, Observation]]:
    def analyse(timed: tuple[float, Loader]) -> tuple[float, Observation] | PictureError | None:
        try:
            frame = timed[1]()
        except PictureError as error:
            return error
        return (timed[0], analyser.analyse(frame)) if frame else None

    for result in in_parallel(analyse, recording.frames):
        if isinstance(result, PictureError):
            on_problem(result)
        elif result:
            yield result


def replay(
    observations: Iterable[tuple[float, Observation]], monitor: Monitor, stall_seconds: float
) -> Iterator[tuple[float, Event]]:
    last_seconds = 0.0
    for seconds, observation in observations:
        gap_seconds = stall_seconds
        while (tick := last_seconds + gap_seconds) < seconds:
            yield from ((tick, event) for event in monitor.tick(tick))
            gap_seconds += max(1, _GAP_TICK_SHARE * gap_seconds)
        yield from ((seconds, event) for event in monitor.observe(observation, seconds))
        last_seconds = seconds
