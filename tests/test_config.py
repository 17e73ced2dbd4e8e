import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs import REPOSITORY
from thermotor.config.load import load_config
from thermotor.domain.conditions import Severity
from thermotor.domain.errors import ConfigError

CAMERA = '[motors.pump1.camera]\ntype = "files"\npath = "frames"\n'
EXAMPLE = (REPOSITORY / "config.example.toml").read_text()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "site.toml"

    def load(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    load.folder = path.parent
    return load


def test_paths_start_at_the_files_folder(load):
    config = load('state_dir = "state"\nmodel = "site.npz"\n' + CAMERA)
    assert config.state_dir == load.folder / "state"
    assert config.motors["pump1"].camera.path == load.folder / "frames"
    assert config.model_of("pump1") == str(load.folder / "site.npz")


def test_defaults_are_private_and_follow_systemd(load, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/thermotor")
    config = load(CAMERA)
    assert (str(config.state_dir), str(config.http.listen), config.mqtt) == (
        "/var/lib/thermotor",
        "127.0.0.1:9477",
        None,
    )


def test_nodes_that_share_a_state_folder_share_no_baseline(load):
    first, second = (load(f'node = "{node}"\n{CAMERA}').baseline_path("pump1") for node in "ab")
    assert (first.parent, first.name, second.name) == (second.parent, "a.pump1.baseline.json", "b.pump1.baseline.json")


def test_a_file_from_notepad_reads_the_same(load):
    assert load(b"\xef\xbb\xbf" + EXAMPLE.replace("\n", "\r\n").encode()) == load(EXAMPLE)


def test_a_site_can_describe_its_own_conditions(load):
    config = load(CAMERA + '[conditions.idle]\nseverity = "none"\n[conditions.fan_failure]\naction = "Call 123"')
    assert config.describe("idle").severity is Severity.NONE
    assert (config.describe("fan_failure").action, config.describe("fan_failure").severity) == (
        "Call 123",
        "critical",
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CAMERA + "fsp = 5", "motors.pump1.camera.fsp: unknown key. Did you mean fps?"),
        (CAMERA + "[motors.pump1.alarm]\nraise_after = 5", "Did you mean raise_after_seconds?"),
        ("zzz = 1\n" + CAMERA, "zzz: unknown key. The keys here are: conditions, http,"),
        (CAMERA + 'fps = "50"', 'motors.pump1.camera.fps = "50": should be a valid number, without quotes'),
        (CAMERA + "fps = true", "motors.pump1.camera.fps = true: should be a valid number"),
        (CAMERA + "fps = 0", "fps = 0: should be greater than"),
        (CAMERA + "fps = nan", "should be a finite number"),
        (CAMERA + "fps = 12,5", "not valid TOML"),
        (CAMERA + "span_celsius = [90, 20]", "span_celsius: write the colder end first"),
        (
            CAMERA.replace("files", "usb"),
            'camera.type: unknown type \'usb\'. Choose from "files", "uvc"',
        ),
        (CAMERA.replace('path = "frames"', ""), "motors.pump1.camera.path: missing"),
        (CAMERA.replace("pump1", '"a/#"'), "motors.a/#: use 1 to 64 letters"),
        ('node = "a+b"\n' + CAMERA, 'node = "a+b": use 1 to 64 letters'),
        (
            CAMERA + "[http]\nlisten = 9477",
            'http.listen = 9477: write a host and a port, such as "127.0.0.1:9477"',
        ),
        (CAMERA + '[mqtt]\nurl = "broker:1883"', "mqtt.url: write"),
        ('mqtt = "mqtt://x"\n' + CAMERA, "mqtt: should be a section"),
        (CAMERA + "[motors.pump1.alarm]\nclear_probability = 0.9", "must be lower than raise_probability"),
        (CAMERA.replace('"frames"', '"~frames"'), "~frames is nobody's home folder"),
        (CAMERA + CAMERA, "in the file already: replace the first"),
        (CAMERA + 'type = "uvc"', "in the file already: replace the first"),
        ("", "Add a [motors.NAME.camera] section"),
        (CAMERA.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_fix(load, content, expected):
    with pytest.raises(ConfigError, match=r"site\.toml") as caught:
        load(content)
    assert expected in str(caught.value)


def test_a_bad_file_ends_the_service_for_good(tmp_path, thermotor):
    assert "No such file" in thermotor("run", "--config", tmp_path / "missing.toml", status=78).stderr


@given(
    line=st.sampled_from([line for line in EXAMPLE.splitlines() if "=" in line and line[0] != "#"]),
    value=st.sampled_from(["[]", "[1, 2]", "{}", "{a = 1}", "-1", "1e999", "true", '""', '"\\u0000"', "1979-05-27"]),
)
def test_any_value_is_taken_or_refused_by_its_key(load, line, value):
    key = line.split()[0]
    try:
        outcome = repr(load(EXAMPLE.replace(line, f"{key} = {value}")))
    except ConfigError as error:
        outcome = str(error)
    assert key in outcome
