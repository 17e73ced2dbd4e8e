"""Logging for a service that runs for years: journal priorities, and no floods."""

import logging
import os
import sys
import time
from collections.abc import Hashable

log = logging.getLogger("thermotor")

_REPEAT_AFTER_SECONDS = 600
_SYSLOG_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}

_last_logged_seconds: dict[Hashable, float] = {}


def log_sparingly(
    subject: Hashable,
    template: str,
    *arguments: object,
    level: int = logging.WARNING,
    traceback: bool = False,
) -> None:
    """Log, unless the same template was logged for the same subject in the last ten minutes."""
    now = time.monotonic()
    if now - _last_logged_seconds.get((subject, template), -_REPEAT_AFTER_SECONDS) >= _REPEAT_AFTER_SECONDS:
        _last_logged_seconds[subject, template] = now
        log.log(logging.ERROR if traceback else level, template, *arguments, exc_info=traceback)


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"<{_SYSLOG_PRIORITIES.get(record.levelno, 2)}>"
        return "\n".join(prefix + line for line in super().format(record).splitlines())


def start_logging() -> None:
    stream = os.fstat(sys.stderr.fileno())
    # systemd.exec(5): the variable is inherited, so it counts only if it names our own standard error.
    to_journal = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    handler = logging.StreamHandler()
    handler.setFormatter(
        _JournalFormatter() if to_journal else logging.Formatter("%(asctime)s %(levelname)-7s %(message)s")
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    log.setLevel(logging.INFO)
