"""What can be checked of the containers without running one."""

import re
import stat

from tests.deploy.shipped import DEPLOY, output_of, read_yaml
from tests.programs import REPOSITORY
from thermotor.config.load import load_config

FOLDER = DEPLOY / "compose"
SERVICES = read_yaml(FOLDER / "compose.yml")["services"]
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()


def mounts(service):
    """The source of each path in the container."""
    return {target: source for source, target, *_ in (each.split(":") for each in SERVICES[service]["volumes"])}


def test_compose_accepts_the_file(compose_folder):
    listed = output_of("docker-compose", "--file", compose_folder / "compose.yml", "config", "--services")
    assert set(listed.split()) >= {"thermotor", "mosquitto", "prometheus", "alertmanager", "grafana"}


def test_ports_are_published_on_loopback_alone():
    assert {port.split(":")[0] for service in SERVICES.values() for port in service["ports"]} == {"127.0.0.1"}


def test_what_is_mounted_or_copied_exists(compose_folder):
    paths = [FOLDER / source for name in SERVICES for source in mounts(name).values() if source.startswith(".")]
    paths += [compose_folder / each["file"] for each in read_yaml(FOLDER / "compose.yml")["secrets"].values()]
    build = SERVICES["thermotor"]["build"]
    paths.append(FOLDER / build["context"] / build["dockerfile"])
    copied = " ".join(re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE)).split()
    paths += [REPOSITORY / name for name in copied]
    assert [path for path in paths if not path.exists()] == []
    assert re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE) == copied


def test_secrets_are_random_private_and_kept(compose_folder):
    def secrets():
        return {path.name: path.read_text() for path in (compose_folder / "secrets").iterdir()}

    first = secrets()
    output_of(compose_folder / "make-secrets")
    assert secrets() == first
    assert len(set(first.values())) == len(first) == 5
    assert stat.S_IMODE((compose_folder / "secrets").stat().st_mode) == 0o700


def test_the_daemons_settings_load_and_fit_the_containers():
    config = load_config(FOLDER / mounts("thermotor")["/etc/thermotor/config.toml"])
    assert config.mqtt.address.host in SERVICES
    assert [str(config.mqtt.password_file)] == [f"/run/secrets/{name}" for name in SERVICES["thermotor"]["secrets"]]
    assert config.http.listen.host == "0.0.0.0"
    assert mounts("thermotor")[str(config.state_dir)] == "thermotor"
    assert f"NUMBA_CACHE_DIR={config.state_dir}/" in DOCKERFILE
    assert re.search(r"^USER [1-9]", DOCKERFILE, re.MULTILINE)


def test_prometheus_differs_from_the_hosts_only_in_its_addresses():
    text = (FOLDER / "prometheus.yml").read_text()
    on_one_host = re.sub(r'"(thermotor|alertmanager):', '"127.0.0.1:', text)
    assert on_one_host == (DEPLOY / "prometheus/prometheus.yml").read_text()
    assert "127.0.0.1" not in text


def test_grafana_looks_where_the_dashboards_are_mounted():
    (provider,) = read_yaml(DEPLOY / "grafana/provisioning/dashboards/thermotor.yml")["providers"]
    assert (FOLDER / mounts("grafana")[provider["options"]["path"]] / "fleet.json").is_file()
    (source,) = read_yaml(DEPLOY / "grafana/provisioning/datasources/thermotor.yml")["datasources"]
    assert SERVICES["grafana"]["environment"][source["url"].removeprefix("$")] == "http://prometheus:9090"
