import re

from tests.daemon.motors import simulated
from tests.deploy.shipped import DEPLOY, RULES, output_of
from tests.programs import REPOSITORY, eventually

PAGE = REPOSITORY / "docs/metrics.md"


def documented_types():
    return dict(re.findall(r"^\| `(thermotor_\w+)` \| (\w+) \|", PAGE.read_text(), re.MULTILINE))


def test_a_real_scrape_is_clean_and_is_what_the_page_lists(broker, daemon):
    daemon.configure(simulated(("fan_failure", 600)), broker).start()
    eventually(lambda: daemon.metric("thermotor_alarm_info"))
    scrape = daemon.get("/metrics").decode()

    assert output_of("promtool", "check", "metrics", input=scrape) == ""
    # A family without series still has its TYPE line.
    assert dict(re.findall(r"^# TYPE (thermotor_\w+) (\w+)$", scrape, re.MULTILINE)) == documented_types()


def test_rules_and_dashboards_ask_only_for_metrics_that_exist():
    text = "".join(path.read_text() for path in [RULES, *(DEPLOY / "grafana/dashboards").iterdir()])
    asked = {name.removesuffix("_bucket") for name in re.findall(r"thermotor_\w+", text)}
    assert asked - documented_types().keys() == set()


def test_the_page_lists_the_shipped_alerts():
    listed = re.findall(r"^\| `(Thermotor\w+)`", PAGE.read_text(), re.MULTILINE)
    assert listed == re.findall(r"- alert: (\w+)", RULES.read_text())
