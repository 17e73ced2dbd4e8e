"""A node's claim on its state folder, and the socket there through which commands reach its daemon."""

import errno
import fcntl
import os
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from thermotor.config.root import Config
from thermotor.config.state_files import files_of
from thermotor.domain.errors import ThermotorError
from thermotor.system.files import sync_folder
from thermotor.system.log import log

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)
# A command that asks whether the daemon runs holds the lock for an instant.
_LOCK_ATTEMPTS, _LOCK_RETRY_SECONDS = 3, 0.05


def claim(config: Config) -> IO[bytes] | None:
    """The claim lasts while the returned file is open. On a bad disk the daemon runs on, if need be without one."""
    former, path = config.stored_node, config.state_path("lock")
    lock: IO[bytes]
    try:
        config.state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        lock = path.open("a+b", buffering=0)
    except OSError as error:
        if error.errno not in _DISK_TROUBLE:
            raise ThermotorError(f"cannot use {config.state_dir}: {error.strerror}. Set state_dir.") from error
        log.error("Cannot write to %s: %s", config.state_dir, error.strerror)
        try:
            lock = path.open("rb")
        except OSError:
            return None
    if not _try_to_lock(lock):
        lock.close()
        raise ThermotorError(f"the node {former} is running already. Give each daemon its own `node`.")
    with suppress(OSError):
        lock.seek(0)
        if lock.read() != (note := config.owner.to_note()):
            lock.truncate(0)
            lock.write(note)
            os.fsync(lock.fileno())
    if former != config.node:
        _rename_files(config, former)
    return lock


def why_unwritable(folder: Path) -> str | None:
    """Why a daemon could not make its socket there, in plain words."""
    with suppress(OSError):
        disk = os.statvfs(folder)
        if disk.f_flag & os.ST_RDONLY:
            return "is on a read-only file system"
        if not folder.stat().st_mode & stat.S_IWUSR:
            return "is read-only"
        if disk.f_blocks and not disk.f_bavail:
            return "is on a full disk"
    return None


def _try_to_lock(lock: IO[bytes]) -> bool:
    for _ in range(_LOCK_ATTEMPTS):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(_LOCK_RETRY_SECONDS)
    return False


def _rename_files(config: Config, former: str) -> None:
    """The lock goes last: while it has the former name, the next start takes up a renaming that was cut short."""
    files, renamed = files_of(config.state_dir, former), []
    try:
        for name in sorted(files, key=lambda name: name == "lock"):
            if not (target := config.state_dir / f"{config.node}.{name}").exists():
                renamed.append((files[name].rename(target), files[name]))
        sync_folder(config.state_dir)
    except OSError as error:
        for target, source in reversed(renamed):
            target.rename(source)
        log.error("This node was named %s, and its files keep that name: %s", former, error.strerror)
    else:
        log.warning("This node was named %s, and is now %s. It keeps its state.", former, config.node)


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
        yield Path(f"/proc/self/fd/{folder}/{config.stored_node.encode()[:80].decode(errors='ignore')}.sock")
    finally:
        os.close(folder)
