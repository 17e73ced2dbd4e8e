"""The main thread of `thermotor run`: signals, the monitors' clock and the watchdog."""

import signal
import time
from pathlib import Path

from thermotor.config.load import load_config
from thermotor.log import log
from thermotor.runtime import systemd
from thermotor.runtime.daemon import Daemon

TICK_SECONDS = 0.2
_NOTIFY_EVERY_SECONDS = 1.0


def run_service(config_path: Path) -> None:
    daemon = Daemon(load_config(config_path))
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _frame: received.append(number))
    daemon.start()
    systemd.notify("READY=1")
    notify_due = 0.0
    while not received:
        time.sleep(TICK_SECONDS)
        daemon.tick()
        if time.monotonic() >= notify_due and daemon.is_working():
            systemd.notify("WATCHDOG=1")
            notify_due = time.monotonic() + _NOTIFY_EVERY_SECONDS
    log.info("Stopping")
    systemd.notify("STOPPING=1")
    daemon.stop()
