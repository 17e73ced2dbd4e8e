"""Who is served what, and the API as scripts use it."""

import base64
import csv
import io
import json
import socket
import ssl
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPSConnection

import pytest

from tests.daemon.motors import simulated
from tests.programs import HOST, THERMOTOR, eventually

JSON = {"Content-Type": "application/json"}
COMMANDS = "/api/motors/pump1/commands"
PRIVATE = ["/", "/static/main.js", "/api/motors", "/api/motors/pump1/frame.jpg", "/api/events.csv"]


def ask(daemon, path, headers=None, body=None, context=None):
    connection = HTTPSConnection(HOST, daemon.port, context=context) if context else HTTPConnection(HOST, daemon.port)
    with closing(connection):
        connection.request("POST" if body else "GET", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


def login(password):
    return {"Authorization": "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()}


def on_all_addresses(daemon, http=""):
    daemon.configure(simulated(), http=http)
    daemon.config.write_text(daemon.config.read_text().replace(f"{HOST}:{daemon.port}", f"0.0.0.0:{daemon.port}"))
    return daemon


def test_beyond_loopback_and_without_a_password_only_metrics_and_health_are_served(daemon, thermotor):
    on_all_addresses(daemon).start()
    assert [ask(daemon, path)[0] for path in ["/metrics", "/healthz", *PRIVATE]] == [200, 200] + [404] * len(PRIVATE)
    (event,) = map(json.loads, thermotor("alarms", "test", "--json", "-c", daemon.config).stdout.splitlines())
    assert (event["event"], event["url"]) == ("raised", None)


def test_a_password_and_tls(daemon, keys):
    http = f'password = "pä:ss"\ncertificate_file = "{keys}/broker.pem"\nkey_file = "{keys}/broker.key"'
    on_all_addresses(daemon, http).launch(THERMOTOR, "run", "-c", daemon.config)
    tls = {"context": ssl.create_default_context(cafile=keys / "ca.pem")}
    daemon.wait_until(lambda: b'thermotor_camera_up{motor="pump1"} 1' in ask(daemon, "/metrics", **tls)[1])
    for headers, status in (({}, 401), (login("pä"), 401), ({"Authorization": "Basic ä"}, 401), (login("pä:ss"), 200)):
        assert {ask(daemon, path, headers, **tls)[0] for path in PRIVATE} == {status}


def test_other_sites_and_odd_requests_are_refused(daemon):
    daemon.configure(simulated(), http='hosts = ["line3.example.org"]').start()
    test, link = b'{"command": "test"}', {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    cases = [
        ("/api/motors", {"Host": "other.example"}, None, 421),
        ("/api/motors", {"Host": "Line3.example.org:9477"}, None, 200),
        ("/api/motors/pump1/frame.jpg", {"Sec-Fetch-Site": "same-site"}, None, 403),
        ("/api/events.csv", link, None, 403),
        ("/alarms", link, None, 200),
        (COMMANDS, JSON | {"Origin": "http://other.example"}, test, 403),
        (COMMANDS, JSON | {"Origin": "null"}, test, 403),
        (COMMANDS, {"Content-Type": "text/plain"}, test, 415),
        (COMMANDS, JSON, b" " * 20_000 + test, 413),
        (COMMANDS, JSON, b'{"command": "calibrate"}', 400),
        ("/api/motors/nope", {}, None, 404),
        ("/api/motors/pump1/reading?x=nan&y=0", {}, None, 400),
        ("/api/motors/pump1/trends/decade", {}, None, 404),
        ("/api/events/nope/snapshot.jpg", {}, None, 404),
    ]
    assert [ask(daemon, *case[:3])[0] for case in cases] == [case[3] for case in cases]
    assert ask(daemon, "/api/events")[1] == b"[]"


def test_notes_stay_text_in_the_export(daemon):
    daemon.configure(simulated()).start()
    notes = {"=1+1": "'=1+1", " @SUM(A1)": "' @SUM(A1)", "a;-2": "a;'-2", 'Grüße, "Ann"\nx': 'Grüße, "Ann"\nx'}
    for note in list(notes) * 60:
        ask(daemon, COMMANDS, JSON, json.dumps({"command": "shelve", "alarm": "monitor", "note": note}).encode())
    rows = list(csv.DictReader(io.StringIO(ask(daemon, "/api/events.csv")[1].decode("utf-8-sig"), newline="")))
    assert [row["note"] for row in rows[::-1]] == list(notes.values()) * 60
    assert [int(row["seq"]) for row in rows] == list(range(240, 0, -1))


def test_viewers_that_stall_keep_out_no_scrape_and_hold_up_no_alarm(daemon):
    daemon.configure(simulated(("healthy", 2), ("fan_failure", 600))).start()
    with ExitStack() as viewers:
        for number in range(300):
            viewer = viewers.enter_context(socket.create_connection((HOST, daemon.port)))
            viewer.sendall(b"GET /api/motors/pump1/frame.npz HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (number < 9))
        assert eventually(lambda: daemon.metric("thermotor_alarm_active", alarm="diagnosis"))
        assert daemon.metric("process_open_fds") < 290


@pytest.mark.parametrize("password", [None, "secret"])
def test_posts_that_stall_keep_nobody_from_acknowledging(daemon, password):
    daemon.configure(simulated(), http=f'password = "{password}"' if password else "").start()
    headers = JSON | (login(password) if password else {})
    ask(daemon, COMMANDS, headers, b'{"command": "test"}')
    stalling = headers | {"Host": "localhost", "Content-Length": 99, "Expect": "100-continue"}
    head = f"POST {COMMANDS} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in stalling.items())
    with ExitStack() as clients:
        for _ in range(40):
            client = clients.enter_context(socket.create_connection((HOST, daemon.port)))
            client.sendall(head.encode() + b"\r\n")
            assert b"100 Continue" in client.recv(999)  # the daemon now waits for the body
            client.sendall(b"{")
        status, answer = ask(daemon, COMMANDS, headers, b'{"command": "acknowledge"}')
    assert (status, [event["event"] for event in json.loads(answer)["events"]]) == (200, ["acknowledged"])


def test_trends_survive_a_restart(daemon):
    def trend():
        return json.loads(daemon.get("/api/motors/pump1/trends/month")).get("celsius/frame")

    daemon.configure(simulated(("locked_rotor", 600))).start()
    eventually(trend)
    daemon.terminate()
    daemon.configure('[motors.pump1.camera]\ntype = "uvc"\ndevice = "gone"').start()
    assert trend()[0]["max"] == pytest.approx(102, abs=1)
