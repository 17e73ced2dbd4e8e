import time


def wait_until(condition):
    deadline_seconds = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline_seconds, "it never happened"
        time.sleep(0.002)
