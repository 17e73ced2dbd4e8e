"""`thermotor run` in a guest, seen through its HTTP port."""

import json
import time

from prometheus_client.parser import text_string_to_metric_families

from machine_tests.snapshot import THERMOTOR_COMMAND
from tests.programs import HOST, eventually

LISTEN = f"{HOST}:9000"
CONFIG = "/tmp/config.toml"


def camera_section(motor="pump1", device="/dev/video0", **keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in ({"type": "uvc", "device": device} | keys).items()]
    # An emulated CPU cannot analyse every frame.
    return "\n".join([f"[motors.{motor}]", "analyse_fps = 2", f"[motors.{motor}.camera]", *lines, ""])


def keep_moving(guest, device="/dev/video0"):
    """The daemon takes vivid's still bars for a frozen picture. The text goes too: it is brighter than any bar."""
    guest.run(f"/usr/bin/v4l2-ctl -d {device} --set-ctrl horizontal_movement=4,osd_text_mode=2")


def configure(guest, *sections):
    top = f'node = "guest"\nstate_dir = "/tmp/state"\n[http]\nlisten = "{LISTEN}"\n'
    guest.write(CONFIG, top + "".join(sections))


class Daemon:
    def __init__(self, guest):
        self._guest = guest
        self.pid = None

    def start(self, *sections):
        configure(self._guest, *sections)
        self.pid = self._guest.start(f"{THERMOTOR_COMMAND} run --config {CONFIG}", "/tmp/daemon.log")
        self.wait_until(lambda: "node" in self._guest.run(_fetch("/api/motors") + " 2>&-", status=None))

    def kill(self):
        if self.pid:
            self._guest.kill(self.pid)

    @property
    def output(self):
        return self._guest.run("cat /tmp/daemon.log") if self.pid else ""

    def wait_until(self, probe):
        def alive_and_probed():
            time.sleep(0.5)  # each probe takes CPU time from the daemon
            self._guest.run(f"kill -0 {self.pid}")
            return probe()

        return eventually(alive_and_probed, patience_seconds=120)

    def wait_for_frames(self, motor="pump1", count=5):
        def analysed():
            return self.metric("thermotor_frames_analysed_total", motor=motor)

        wanted = analysed() + count
        self.wait_until(lambda: analysed() >= wanted and self.metric("thermotor_camera_up", motor=motor))

    def wait_for_problem(self, words, motor="pump1"):
        return self.wait_until(lambda: words in (detail := self.state(motor)["status"]["detail"] or "") and detail)

    def wait_for_temperatures(self, motor="pump1"):
        """They vanish while a camera stalls, as one may on a busy host."""
        return self.wait_until(lambda: (message := self.state(motor)["temperatures"])["regions"] and message)

    def state(self, motor="pump1"):
        return json.loads(self._guest.run(_fetch(f"/api/motors/{motor}")))

    def metric(self, name, **labels):
        """The value of the first series that matches, or None."""
        families = text_string_to_metric_families(self._guest.run(_fetch("/metrics")))
        samples = (sample for family in families for sample in family.samples)
        return next((s.value for s in samples if s.name == name and labels.items() <= s.labels.items()), None)

    def resources(self):
        """Threads, descriptors and child processes. Sockets are left out: they are the test's own requests."""
        script = f"""
            cd /proc/{self.pid}
            ls task | wc -l
            ls -l fd | grep -vc socket:
            cat task/*/children | wc -w
        """
        return tuple(map(int, self._guest.run(script).split()))


def _fetch(path):
    return f"wget -q -O - http://{LISTEN}{path}"
