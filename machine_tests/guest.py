"""A virtual machine without a network, in which tests run shell commands as root."""

import base64
import select
import shlex
import shutil
import subprocess
from pathlib import Path

from machine_tests.kernel import debian_kernel

_BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
_IDLE_INIT = "/.agent/busybox sh /.agent/idle.sh"


class Guest:
    def __init__(self, folder, *, root=None, shares=(), init=_IDLE_INIT):
        """Boots as a context manager, and keeps its files and its console's log in `folder`.

        `root` is a folder that holds a whole system, such as debootstrap makes, and `init` its first process.
        Without one, the guest borrows the host's /usr. Each of `shares` has the same path in the guest as on
        the host. The guest can write anywhere, but only to its own memory. It caches what it reads, so the
        host's files must not change under it.
        """
        self._folder = folder
        self._init = init
        self._kernel = debian_kernel()
        self._console = folder / "console.log"
        mounts = {"/": root} if root else {"/": self._bare_root(), "/usr": "/usr"}
        mounts[f"/usr/lib/modules/{self._kernel.modules.name}"] = self._kernel.modules
        self._mounts = mounts | {str(share): share for share in sorted(map(Path, shares))}

    def __enter__(self):
        command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "2G", "-nic", "none"]
        command += ["-nodefaults", "-no-reboot", "-display", "none", "-serial", f"file:{self._console}"]
        command += ["-kernel", self._kernel.image, "-initrd", self._initramfs()]
        command += ["-append", "console=ttyS0 loglevel=5 panic=-1 mitigations=off"]
        command += ["-chardev", "stdio,id=agent", "-device", "virtio-serial", "-device", "virtserialport,chardev=agent"]
        for number, source in enumerate(self._mounts.values()):
            options = f"mount_tag=share{number},security_model=none,readonly=on,multidevs=remap"
            command += ["-virtfs", f"local,path={source},{options}"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, *_):
        with self._qemu:
            self._qemu.kill()

    def run(self, script, *, status=0, patience_seconds=300):
        """The output of a busybox `sh -e` script, which starts in /tmp. With status=None, it may fail."""
        self._qemu.stdin.write(base64.b64encode(script.encode()) + b"\n")
        self._qemu.stdin.flush()
        has_answered = select.select([self._qemu.stdout], [], [], patience_seconds)[0]
        if not (answer := has_answered and self._qemu.stdout.readline()):
            self._qemu.kill()  # a late answer would be taken for that of the next script
            raise AssertionError(f"no answer to {script!r}. The console:\n{self._console.read_text(errors='replace')}")
        actual_status, _, encoded = answer.partition(b" ")
        output = base64.b64decode(encoded).decode(errors="replace")
        assert status in (None, int(actual_status)), f"{script!r} ended with {int(actual_status)}:\n{output}"
        return output

    def write(self, path, text):
        self.run(f"printf %s {shlex.quote(text)} > {shlex.quote(str(path))}")

    def start(self, command, log):
        """Leaves a command running, and gives its process id."""
        return int(self.run(f": > {log}; {command} >> {log} 2>&1 & echo $!"))

    def kill(self, pid):
        self.run(f"kill -9 {pid} || true; while [ -e /proc/{pid} ]; do sleep 0.1; done")

    def _bare_root(self):
        root = self._folder / "root"
        for name in ("etc", ".agent"):
            (root / name).mkdir(parents=True)
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n")
        (root / "etc/group").write_text("root:x:0:\nvideo:x:44:\nnogroup:x:65534:\n")
        # A shell that waits also reaps orphans.
        (root / ".agent/idle.sh").write_text("while true; do sleep 1000; done\n")
        return root

    def _initramfs(self):
        tree, archive = self._folder / "initramfs", self._folder / "initramfs.cpio"
        for name in ("bin", "modules"):
            (tree / name).mkdir(parents=True)
        shutil.copy(shutil.which("busybox"), tree / "bin")
        shutil.copy(Path(__file__).with_name("agent.sh"), tree)
        Path(shutil.copy(Path(__file__).with_name("init.sh"), tree / "init")).chmod(0o755)
        for number, module in enumerate(self._kernel.files_of(*_BOOT_MODULES)):
            shutil.copy(module, tree / "modules" / f"{number:02}-{module.name}")
        (tree / "shares").write_text("".join(f"share{n} {target}\n" for n, target in enumerate(self._mounts)))
        (tree / "next-init").write_text(self._init)
        names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
        subprocess.run(
            ["cpio", "--quiet", "-o", "-H", "newc", "-O", archive], input=names.encode(), cwd=tree, check=True
        )
        return archive
