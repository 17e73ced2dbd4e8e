"""The real Alertmanager on the shipped route, with its addresses and waits replaced."""

import json
import re
from urllib.request import Request, urlopen

from tests.deploy.shipped import ROUTE, read_yaml
from tests.programs import HOST, Program


class Alertmanager(Program):
    def __init__(self, folder):
        super().__init__(folder, "alertmanager")

    def start(self, webhook, mailbox):
        settings = read_yaml(ROUTE)
        settings["global"]["smtp_smarthost"] = mailbox.address
        settings["receivers"][0]["webhook_configs"][0]["url"] = f"http://{webhook.address}/"
        settings["route"] |= {"group_wait": "1s", "group_interval": "1s"}
        _check_is_confined(settings)
        config = self.folder / "alertmanager.yml"
        config.write_text(json.dumps(settings))
        self.launch(
            "prometheus-alertmanager",
            f"--config.file={config}",
            f"--storage.path={self.folder / 'data'}",
            f"--web.listen-address={HOST}:{self.port}",
            "--cluster.listen-address=",
            env={"SSL_CERT_FILE": str(mailbox.certificate)},
        )
        self.wait_until(lambda: self.get("/-/ready"))
        return self

    def fire(self, *label_sets):
        body = json.dumps([{"labels": labels} for labels in label_sets]).encode()
        url = f"http://{HOST}:{self.port}/api/v2/alerts"
        urlopen(Request(url, body, {"Content-Type": "application/json"}), timeout=30).close()

    def alerts(self):
        return json.loads(self.get("/api/v2/alerts"))


def _check_is_confined(settings):
    """A receiver that is added to the shipped file must not be called by a test."""
    (receiver,) = settings["receivers"]
    assert receiver.keys() == {"name", "webhook_configs", "email_configs"}
    assert set(re.findall(r'(?:://|smarthost": ")([^:/"]+)', json.dumps(settings))) == {HOST}
