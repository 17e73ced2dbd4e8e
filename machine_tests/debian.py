"""A Debian system into which deploy/install puts thermotor. It runs in a chroot: pip is too slow under emulation."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from machine_tests.kernel import CACHE
from tests.programs import REPOSITORY

CHECKOUT = "/usr/src/thermotor"
_WHEELS = "/usr/src/wheels"
_CHECKOUT_FOLDERS = ("src", "deploy", "scripts", "systemd")
_CHECKOUT_FILES = ("pyproject.toml", "constraints.txt", "config.example.toml", "README.md", "LICENSE")
_PACKAGES = "systemd,systemd-sysv,udev,dbus,kmod,python3,python3-venv"
_STAND_INS = "/usr/src/stand-ins"
_ENVIRONMENT = {
    "PATH": f"{_STAND_INS}:/usr/local/bin:/usr/sbin:/usr/bin",
    "LANG": "C.UTF-8",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": _WHEELS,
}


class Debian:
    def __init__(self, root):
        self.root = root

    @classmethod
    def with_checkout(cls, root):
        """A fresh system that holds thermotor's source and the wheels that it needs, but has not installed them."""
        subprocess.run(["cp", "--archive", _bootstrapped(), root], check=True)
        debian = cls(root)
        for name in _CHECKOUT_FOLDERS:
            shutil.copytree(REPOSITORY / name, debian.path(CHECKOUT) / name)
        for name in _CHECKOUT_FILES:
            shutil.copy(REPOSITORY / name, debian.path(CHECKOUT))
        debian._download_wheels()
        # No systemd runs in a chroot. The guest's PATH leaves this stand-in out.
        debian.path("/run/systemd/system").mkdir(parents=True, exist_ok=True)
        debian.write(f"{_STAND_INS}/systemctl", "#!/bin/sh\n").chmod(0o755)
        return debian

    def path(self, inside):
        return self.root / inside.lstrip("/")

    def write(self, inside, text):
        path = self.path(inside)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, script):
        command = [shutil.which("chroot"), self.root, "/bin/sh", "-ec", script]
        return subprocess.run(command, env=_ENVIRONMENT, check=True, stdout=subprocess.PIPE, text=True).stdout

    def _download_wheels(self):
        """With the host's pip, which knows the host's index and certificates."""
        project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
        extras = project["project"]["optional-dependencies"]
        wanted = project["build-system"]["requires"] + project["project"]["dependencies"]
        wanted += extras["train"] + extras["modbus"]
        version = self.run("python3 --version").split()[1]
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", CACHE / "wheels"]
        command += ["--only-binary", ":all:", "--python-version", version]
        subprocess.run([*command, "--constraint", REPOSITORY / "constraints.txt", *wanted], check=True)
        shutil.copytree(CACHE / "wheels", self.path(_WHEELS))


def _bootstrapped():
    """The host's release, made once. Delete the cache folder to get a newer one."""
    assert os.geteuid() == 0, "debootstrap and chroot need root"
    folder = CACHE / "debian"
    if not folder.exists():
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, "debian")
            options = ["--variant=minbase", f"--include={_PACKAGES}"]
            subprocess.run(["debootstrap", *options, release, draft, _mirror(release)], check=True)
            draft.rename(folder)
    return folder


def _mirror(release):
    command = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", f"Codename: {release}"]
    mirrors = subprocess.check_output(command, text=True).split()
    assert mirrors, f"apt knows no mirror of Debian {release}: run `apt-get update`"
    return mirrors[0]
