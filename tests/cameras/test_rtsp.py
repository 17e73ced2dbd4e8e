import json
import os
import select
import shutil
import signal
from contextlib import closing

import pytest

from tests.cameras.fakes import children_of
from tests.cameras.streams import PASSWORD, Ffmpeg, MediaMtx
from tests.programs import HOST, PROGRAM_PATH, eventually


@pytest.fixture
def server(running, request):
    if not shutil.which("mediamtx", path=PROGRAM_PATH):
        why = "needs mediamtx on PATH; `make test` installs it where micromamba is"
        (pytest.fail if request.config.getoption("--require-data") else pytest.skip)(why)
    return running(MediaMtx).start()


def test_a_stream_that_is_killed_comes_back_and_its_password_shows_nowhere(running, server, daemon, motor_images):
    def state():
        seen.append(daemon.get("/api/motors/pump1").decode())
        return json.loads(seen[-1])

    seen, secret = [], daemon.folder / "secret"
    secret.write_text(f"wrong{PASSWORD}\n")
    encoder = running(Ffmpeg).stream(motor_images / "Fan", server)
    url = f"rtsp://viewer@{HOST}:{server.port}/motor"
    daemon.configure(f'[motors.pump1.camera]\ntype = "rtsp"\nurl = "{url}"\npassword_file = "secret"').start()
    eventually(lambda: "refused the user name or the password" in (state()["status"]["detail"] or ""))
    secret.write_text(f"{PASSWORD}\r\n")
    eventually(lambda: state()["diagnosis"]["condition"] == "fan_failure")

    server.kill()
    encoder.kill()
    eventually(lambda: state()["diagnosis"]["reason"] == "no_frames")
    eventually(lambda: "refused the connection" in state()["status"]["detail"])
    encoder.stream(motor_images / "Rotor-0", server.start())
    eventually(lambda: state()["diagnosis"]["condition"] == "locked_rotor")
    assert "w0rd" not in "".join(seen) + daemon.output + daemon.get("/metrics").decode()


def test_a_reader_that_hangs_is_replaced_and_none_outlives_the_daemon(running, server, daemon, motor_images):
    def status():
        return json.loads(daemon.get("/api/motors/pump1"))["status"]

    running(Ffmpeg).stream(motor_images / "Fan", server)
    camera = f'type = "rtsp"\nurl = "rtsp://viewer@{HOST}:{server.port}/motor"\npassword = "{PASSWORD}"'
    daemon.configure(f"[motors.pump1.camera]\n{camera}").start()
    eventually(lambda: status()["camera_up"])
    (hung,) = children_of(daemon.process.pid)
    os.kill(hung, signal.SIGSTOP)
    eventually(lambda: "has stalled" in (status()["detail"] or ""))
    eventually(lambda: status()["camera_up"] and not status()["detail"])
    (successor,) = children_of(daemon.process.pid)
    assert successor != hung

    with closing(os.fdopen(os.pidfd_open(successor))) as process:
        daemon.process.kill()
        assert select.select([process], [], [], 60)[0]
