"""Logging for a service that runs for years: journal priorities, and no floods."""

import logging
import os
import sys
import time
from collections.abc import Hashable

log = logging.getLogger("thermotor")

_REPEAT_AFTER_SECONDS = 600
_MOST_VARIANTS = 5
_SYSLOG_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}

#: For each subject and template: when its period began, and what was logged since.
_recent: dict[Hashable, tuple[float, set[str]]] = {}


def log_sparingly(
    subject: Hashable,
    template: str,
    *arguments: object,
    level: int = logging.WARNING,
    traceback: bool = False,
) -> None:
    """Within ten minutes, log the same message once, and at most a few of one template on one subject."""
    now, message = time.monotonic(), template % arguments if arguments else template
    began, logged = _recent.get((subject, template), (-_REPEAT_AFTER_SECONDS, set()))
    if now - began >= _REPEAT_AFTER_SECONDS:
        _, logged = _recent[subject, template] = (now, set())
    if message not in logged and len(logged) < _MOST_VARIANTS:
        logged.add(message)
        log.log(logging.ERROR if traceback else level, "%s", message, exc_info=traceback)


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
