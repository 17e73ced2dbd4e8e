import json

import pytest

from tests.daemon.motors import files
from tests.deploy.alertmanager import Alertmanager
from tests.deploy.receivers import Mailbox, Webhook
from tests.deploy.shipped import DEPLOY, ROUTE, RULES, output_of, read_yaml
from tests.programs import HOST, eventually


@pytest.fixture
def webhook(running):
    return running(Webhook)


@pytest.fixture
def mailbox(running):
    return running(Mailbox)


@pytest.fixture
def alertmanager(running, webhook, mailbox):
    return running(Alertmanager).start(webhook, mailbox)


def rules_without_waits(folder):
    rules = read_yaml(RULES)
    for group in rules["groups"]:
        for rule in group["rules"]:
            rule.pop("for", None)
    path = folder / RULES.name
    path.write_text(json.dumps(rules))
    return str(path)


def test_amtool_accepts_the_route():
    assert "SUCCESS" in output_of("amtool", "check-config", ROUTE)


def test_the_shipped_prometheus_settings_load_the_rules():
    assert RULES.name in output_of("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")


def test_a_real_fault_calls_maintenance_and_outlives_its_daemon(
    motor_images, tmp_path, daemon, prometheus, alertmanager, webhook, mailbox, thermotor
):
    daemon.configure(files(motor_images / "A50", loop=True, fps=10)).start()
    alerting = {"alertmanagers": [{"static_configs": [{"targets": [f"{HOST}:{alertmanager.port}"]}]}]}
    prometheus.start(daemon.port, rule_files=[rules_without_waits(tmp_path)], alerting=alerting)

    fault = eventually(lambda: webhook.alerts(alertname="ThermotorMotorFault"))[0]
    expected = {"node": "line3", "motor": "pump1", "condition": "short_a_50", "severity": "critical"}
    assert expected.items() <= fault["labels"].items()
    assert "windings" in fault["annotations"]["action"]
    mail = eventually(lambda: mailbox.about("[critical] pump1 on line3: short_a_50"))[0]
    assert "Action: Stop the motor" in mail.get_body().get_content()

    thermotor("alarms", "test", "--config", daemon.config)
    assert eventually(lambda: webhook.alerts(alarm="test"))[0]["labels"]["alertname"] == "ThermotorTestAlarm"
    eventually(lambda: mailbox.about("[warning] TEST"))
    thermotor("alarms", "shelve", "pump1", "test", "--config", daemon.config)
    eventually(lambda: webhook.alerts("resolved", alarm="test"))
    mail = eventually(lambda: mailbox.about("[ended] TEST"))[0]
    assert "no proof of a repair" in mail.get_body().get_content()

    daemon.kill()
    eventually(lambda: webhook.alerts(alertname="ThermotorDaemonDown"))
    assert prometheus.query('ALERTS{alertname="ThermotorMotorFault", alertstate="firing"}')
    assert not webhook.alerts("resolved", alertname="ThermotorMotorFault")
    assert len(webhook.alerts(alertname="ThermotorMotorFault")) == 1


def test_one_cause_calls_once_and_silences_nothing_else(alertmanager, webhook):
    def fault(instance, motor, alarm):
        return {"alertname": "ThermotorMotorFault", "instance": instance, "motor": motor, "alarm": alarm}

    called = [
        fault("a", "pump1", "diagnosis"),
        fault("a", "pump1", "bearing"),
        fault("a", "pump1", "baseline"),
        fault("a", "pump2", "baseline"),
        fault("b", "pump1", "baseline"),
        {"alertname": "ThermotorDaemonDown", "instance": "a"},
        {"alertname": "ThermotorBrokerLost", "instance": "a"},
        {"alertname": "ThermotorOutboxGrowing", "instance": "b"},
    ]
    quiet = [{"alertname": "ThermotorOutboxGrowing", "instance": "a"}]
    alertmanager.fire(*called, *quiet)

    eventually(lambda: all(webhook.alerts(**labels) for labels in called))
    assert not any(webhook.alerts(**labels) for labels in quiet)
    inhibited = [alert["labels"] for alert in alertmanager.alerts() if alert["status"]["inhibitedBy"]]
    assert sorted(inhibited, key=len, reverse=True) == quiet
