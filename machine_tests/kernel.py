"""Debian's kernel, unpacked into a folder and never installed."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.programs import REPOSITORY

CACHE = REPOSITORY / ".guest"


@dataclass(frozen=True)
class Kernel:
    image: Path
    modules: Path

    def files_of(self, *names):
        """The files of these modules and of all that they need, in the order of loading."""
        needs = dict(line.split(":") for line in (self.modules / "modules.dep").read_text().splitlines())
        by_name = {Path(file).name.partition(".")[0]: file for file in needs}
        files = [file for name in names for file in [*reversed(needs[by_name[name]].split()), by_name[name]]]
        return [self.modules / file for file in dict.fromkeys(files)]


def debian_kernel():
    """Downloaded once. Delete the cache folder to get a newer one."""
    folder = CACHE / "kernel"
    if not folder.exists():
        _download(folder)
    (image,) = folder.glob("boot/vmlinuz-*")
    return Kernel(image, _modules_in(folder))


def _modules_in(folder):
    return next(folder.glob("**/lib/modules/*"))


def _download(folder):
    CACHE.mkdir(exist_ok=True)
    depends = subprocess.check_output(["apt-cache", "depends", "linux-image-amd64"], text=True)
    package = re.search(r"linux-image-\d\S+", depends)
    assert package, "apt knows no linux-image-amd64: these tests need Debian on x86-64, after `apt-get update`"
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        draft = Path(scratch, "kernel")
        subprocess.run(["apt-get", "download", package[0]], cwd=scratch, check=True)
        subprocess.run(["dpkg", "-x", *Path(scratch).glob("*.deb"), draft], check=True)
        modules = _modules_in(draft)
        subprocess.run(["busybox", "depmod", "-b", modules.parents[2], modules.name], check=True)
        draft.rename(folder)
