"""Believing a finding only once it has lasted, and letting go of it only once it has stayed away."""

from thermotor.domain.events import Finding

# Evidence from before a longer break than this no longer counts towards a dwell.
_FORGET_AFTER_SECONDS = 120
# Sums of frame intervals fall a hair short of a round dwell.
_ROUNDING_SECONDS = 1e-6


class Debouncer:
    """`standing` changes when the same change has been proposed, without a break, for its dwell."""

    def __init__(self) -> None:
        self.standing: Finding | None = None
        self._change: object = None
        self._proposed_seconds = 0.0
        self._paused_seconds = 0.0

    def propose(self, finding: Finding | None, dwell_seconds: float, seconds: float) -> None:
        """Say what should stand now, `seconds` after the last call."""
        change = self._change_to(finding)
        self._proposed_seconds = self._proposed_seconds + seconds if change == self._change else 0.0
        self._change, self._paused_seconds = change, 0.0
        if change is not None and self._proposed_seconds + _ROUNDING_SECONDS >= dwell_seconds:
            self.standing, self._change = finding, None

    def pause(self, seconds: float) -> None:
        """Time without evidence neither raises nor clears."""
        self._paused_seconds += seconds
        if self._paused_seconds > _FORGET_AFTER_SECONDS:
            self._change = None

    def _change_to(self, finding: Finding | None) -> object:
        if self.standing is None:
            # Any finding counts towards the raise, so that a fault whose class wavers is still raised.
            return finding and "raise"
        if finding is None:
            return "clear"
        if finding.severity.rank > self.standing.severity.rank:  # and likewise towards a higher severity
            return finding.severity
        key = (finding.condition, finding.severity)
        return None if key == (self.standing.condition, self.standing.severity) else key
