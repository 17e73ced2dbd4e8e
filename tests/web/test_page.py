"""The page in a real browser, on the real daemon."""

import json
import re
import signal

from playwright.sync_api import expect

from tests.daemon.baselines import PARTS, write_commissioned
from tests.daemon.motors import simulated
from tests.programs import eventually
from thermotor.config.load import load_config

MARKUP = '<img src=x onerror="document.title=1">'


def at(page, x, y):
    box = page.locator(".picture").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def test_a_fault_arrives_is_acknowledged_and_has_a_report(page, broker, daemon, subscribe):
    subscriber = subscribe(broker)
    write_commissioned(daemon.folder / "state/line3.pump1.baseline.json")
    motor = simulated(("healthy", 6), ("fan_failure", 600), more="baseline_after_seconds = 9999")
    daemon.configure(motor + f"[conditions.fan_failure]\naction = '{MARKUP}'", broker).start()
    page.goto("/")
    expect(page.get_by_text("Healthy", exact=True)).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("1 of 1 motor in alarm")
    expect(page.locator(".card")).to_contain_text("Critical Cooling fan failure")

    page.locator(".card").click()
    expect(page.get_by_text(f"What to do: {MARKUP}")).to_be_visible()
    page.get_by_label("Note").fill(MARKUP)
    page.get_by_role("button", name="Acknowledge").click()
    eventually(lambda: subscriber.latest("/events").get("event") == "acknowledged")
    assert subscriber.latest("/events")["note"] == MARKUP
    page.get_by_role("button", name="Shelve for").click()
    expect(page.get_by_text("Shelved until")).to_be_visible()

    page.goto(subscriber.payloads("/events")[0]["url"])
    expect(page.get_by_text(f"Note: {MARKUP}")).to_be_visible()
    for caption in ("At the alarm", "When healthy"):
        expect(page.get_by_alt_text(caption)).to_have_js_property("naturalWidth", 640)
    page.emulate_media(media="print")
    expect(page.get_by_text("Name and date:")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)


def test_a_motor_shows_a_reading_its_trend_and_why(page, daemon):
    write_commissioned(daemon.folder / "state/line3.pump1.baseline.json")
    daemon.configure(simulated(("bearing_hot", 600))).start()
    page.goto("/motors/pump1")
    expect(page.locator(".scale")).to_contain_text("°C")
    expect(page.locator(".alarm")).to_have_count(1)  # it moves the picture down
    page.mouse.move(*at(page, 0.05, 0.05))
    expect(page.locator(".tag")).to_have_text(re.compile(r"2[23]\.\d\s°C"))
    page.get_by_role("button", name="Against healthy").click()
    expect(page.locator(".scale")).to_contain_text(re.compile(r"[23]\d\.\d\sK hotter"))
    page.get_by_role("button", name="Why").click()
    expect(page.locator(".point").first).to_be_attached()
    page.get_by_role("button", name="2 years").click()
    expect(page.get_by_alt_text("Hottest point, °C")).to_have_js_property("naturalHeight", 220)


def test_a_motor_shows_its_learning_and_its_parts(page, daemon):
    write_commissioned(daemon.folder / "state/line3.pump1.baseline.json")
    motor = simulated(("bearing_drive_end", 600), more=PARTS).replace("= 600", "= 600, kelvin_per_day = 2000")
    daemon.configure(motor, top='model = "bundled:surf"').start()
    page.goto("/motors/pump1")
    expect(page.locator("main")).to_contain_text(re.compile(r"\d % learned, commissioned once"))
    expect(page.locator(".verdict")).to_have_text("Hot drive-end bearing")
    row = page.locator(".parts tr").filter(has_text=re.compile("^drive end bearing"))
    expect(row).to_contain_text(re.compile(r"°C.*°C\+\d+\.\d\sK"))

    page.get_by_label("Note").focus()
    expect(words := page.locator(".alarm strong")).not_to_have_text(words.inner_text())
    expect(page.get_by_label("Note")).to_be_focused()


def test_drawn_shapes_load_as_toml(page, daemon):
    daemon.configure(simulated(name='"насос.1"')).start()
    page.goto("/motors/насос.1/setup")
    expect(page.locator(".scale")).to_contain_text("°C")
    page.mouse.move(*at(page, 0.72, 0.6))
    page.mouse.down()
    page.mouse.move(*at(page, 0.62, 0.4))
    page.mouse.up()
    page.get_by_label("Name of the region").fill("drive end")
    expect(page.get_by_text("is taken or is no name")).to_be_visible()
    page.get_by_label("Name of the region").fill("lager.ä")
    page.get_by_label("Part").select_option("drive_end_bearing")
    for name in ("Mask", "Polygon"):
        page.get_by_role("button", name=name).click()
    for corner in ((0.8, 0.02), (0.98, 0.02), (0.98, 0.2)):
        page.mouse.click(*at(page, *corner))
    page.get_by_role("button", name="Finish").click()

    daemon.config.write_text(daemon.config.read_text() + "\n" + page.get_by_label("TOML to paste").input_value())
    motor = load_config(daemon.config).motors["насос.1"]
    assert [round(value, 2) for value in motor.regions["lager.ä"].box] == [0.62, 0.4, 0.72, 0.6]
    assert motor.regions["lager.ä"].part == "drive_end_bearing"
    assert len(motor.masks["mask1"].polygon) == 3
    daemon.process.send_signal(signal.SIGHUP)
    assert 40 < eventually(lambda: daemon.metric("thermotor_region_temperature_celsius", region="lager.ä")) < 50


def test_commissioning_and_recording_start_and_stop(page, daemon):
    daemon.configure(simulated()).start()
    page.goto("/motors/pump1/setup")
    page.get_by_role("button", name="Start commissioning").click()
    expect(page.get_by_text("Watched the warm motor for 0 minutes.")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped: Nothing was changed.")).to_be_visible()
    page.get_by_role("button", name="Start recording").click()
    expect(page.get_by_text(re.compile(r"Saved \d+ frames"))).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Done: Saved")).to_be_visible()
    assert list((daemon.folder / "state/line3.recordings/pump1/healthy").glob("*Z.tiff"))
    assert json.loads(daemon.get("/api/motors/pump1"))["status"]["baseline_loads"] == 0


def test_a_lost_or_hung_daemon_shows_and_so_does_its_return(page, daemon):
    daemon.configure(simulated()).start()
    page.goto("/")
    banner = page.locator("#connection")
    for lose, regain in (
        (daemon.kill, daemon.start),
        (lambda: daemon.process.send_signal(signal.SIGSTOP), lambda: daemon.process.send_signal(signal.SIGCONT)),
    ):
        expect(page.get_by_text("Healthy", exact=True)).to_be_visible()
        lose()
        expect(banner).to_contain_text("No connection to the daemon. What you see is from")
        expect(page.locator("main")).to_have_css("filter", "grayscale(1)")
        regain()
        expect(banner).to_be_hidden()


def test_every_page_fits_a_phone_and_a_dead_camera_looks_dead(page, daemon):
    name = "a_motor_with_a_really_long_name_in_the_far_corner_of_hall_7"
    daemon.configure(simulated(("locked_rotor", 600), name=name) + '[motors.dead.camera]\ntype = "uvc"\ndevice = "x"')
    daemon.start()
    page.set_viewport_size({"width": 360, "height": 740})
    event = eventually(lambda: json.loads(daemon.get("/api/events")))[0]
    for path, words in (
        ("/", "Locked rotor"),
        ("/alarms", "Raised"),
        (f"/motors/{name}", "Raised"),
        (f"/motors/{name}/setup", "Baseline: "),
        (f"/events/{event['id']}", "At the alarm"),
        ("/motors/dead", "is not there"),
    ):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(page.locator(".picture.stale")).to_contain_text("The camera gives no frames.")
