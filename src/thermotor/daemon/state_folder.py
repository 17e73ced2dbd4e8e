"""A node's claim on its state folder, and the socket there through which commands reach its daemon."""

import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from thermotor.config.root import Config
from thermotor.domain.errors import ThermotorError
from thermotor.system.log import log

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)


def claim(config: Config) -> IO[bytes] | None:
    """The claim lasts while the returned file is open. A bad disk is no reason to leave a motor unwatched."""
    try:
        config.state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        lock = config.state_path("lock").open("ab")
    except OSError as error:
        if error.errno in _DISK_TROUBLE:
            log.error("Cannot write to %s: %s", config.state_dir, error.strerror)
            return None
        raise ThermotorError(f"cannot use {config.state_dir}: {error.strerror}. Set state_dir.") from error
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise ThermotorError(f"the node {config.node} is running already. Give each daemon its own `node`.") from None
    return lock


def listen_for_commands(config: Config) -> socket.socket | None:
    """Whoever may write to the socket may command the daemon: its own user and group."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        with _socket_path(config) as path:
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            path.chmod(0o660)
    except OSError as error:
        log.error("`thermotor alarms` will not work: no socket in %s: %s", config.state_dir, error.strerror)
        listener.close()
        return None
    listener.listen()
    return listener


def connect_to_daemon(config: Config, timeout_seconds: float) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout_seconds)
    try:
        with _socket_path(config) as path:
            connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


@contextmanager
def _socket_path(config: Config) -> Iterator[Path]:
    """A socket's path may have 107 bytes, so the folder is named by a descriptor."""
    folder = os.open(config.state_dir, os.O_PATH | os.O_DIRECTORY)
    try:
        yield Path(f"/proc/self/fd/{folder}/{config.node.encode()[:80].decode(errors='ignore')}.sock")
    finally:
        os.close(folder)
