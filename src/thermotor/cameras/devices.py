"""Device nodes: their stable names, and why one will not open."""

import errno
import grp
from contextlib import suppress
from pathlib import Path


def explain_open_error(path: Path, error: OSError) -> str:
    if error.errno in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return f"{path} is not there. Plug the camera in; `thermotor cameras` lists the devices"
    if error.errno in (errno.EACCES, errno.EPERM):
        group = "video"
        with suppress(OSError, KeyError):
            group = grp.getgrgid(path.stat().st_gid).gr_name
        return (
            f"no permission to open {path}. Join its group (sudo usermod -aG {group} $USER) and log in again; "
            "for the service, see SupplementaryGroups and DeviceAllow in its unit"
        )
    if error.errno in (errno.EBUSY, errno.EAGAIN):
        return (
            f"{path} is busy. Stop the program that holds it, which `sudo fuser -v {path}` names. "
            "If that is the service, and you have changed the camera's settings, reload it"
        )
    return f"cannot open {path}: {error.strerror or error}"


def stable_names(device: Path) -> dict[str, Path]:
    """udev's links to a device: `by-id` follows the camera, and `by-path` the port that it is plugged into."""
    real = device.resolve()
    links = (link for bus in ("v4l", "serial") for link in sorted(real.parent.glob(f"{bus}/by-*/*"), reverse=True))
    return {link.parent.name: link for link in links if link.resolve() == real}
