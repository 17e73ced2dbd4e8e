"""The sections for MQTT and HTTP."""

import ipaddress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from thermotor.config.base import Address, Flag, Listen, Seconds, Section

_DEFAULT_PORTS = {"mqtt": 1883}


class MqttSettings(Section):
    url: str
    heartbeat_seconds: Annotated[Seconds, Field(ge=0.1)] = 10
    commands: Flag = False

    @field_validator("url")
    @classmethod
    def _url_is_a_broker(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise ValueError('write the broker as "mqtt://HOST:PORT"')
        return url

    @property
    def address(self) -> Address:
        parts = urlsplit(self.url)
        return Address(parts.hostname or "", parts.port or _DEFAULT_PORTS[parts.scheme])


class HttpSettings(Section):
    listen: Listen = Address("127.0.0.1", 9477)

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.listen.host).is_loopback
        except ValueError:
            return self.listen.host == "localhost"
