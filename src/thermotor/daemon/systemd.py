"""Telling systemd how the service is doing, as sd_notify(3) describes."""

import os
import socket
from collections.abc import Callable

from thermotor.system.log import log_sparingly


def notify(*assignments: str) -> None:
    """Does nothing outside systemd."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as manager:
            manager.sendto(
                "\n".join(assignments).encode(errors="replace"), "\0" + address[1:] if address[0] == "@" else address
            )
    except OSError as error:
        log_sparingly(address, "Cannot notify systemd: %s", error)


def report(summary: Callable[[], str], is_working: Callable[[], bool]) -> None:
    """Send the status line, and reset the watchdog for as long as frames get through."""
    if "NOTIFY_SOCKET" in os.environ:
        watchdog = ["WATCHDOG=1"] if is_working() else []
        notify(f"STATUS={' '.join(summary().split())}", *watchdog)
