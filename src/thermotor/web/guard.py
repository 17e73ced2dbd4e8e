"""Who may ask for what. Everything but the metrics and the health check passes through here."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from thermotor.config.outputs import HttpSettings
from thermotor.web.api import json_response

_OPEN_PATHS = ("/metrics", "/healthz")


def _refusal(status: int, why: str) -> Response:
    return json_response({"error": why}, status)


class Guard:
    def __init__(self, app: ASGIApp, settings: HttpSettings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refuse(scope) or self._app)(scope, receive, send)

    def _refuse(self, scope: Scope) -> Response | None:
        # The Unix socket has no port. Its file's permissions guard it, and no browser can reach it.
        if scope["path"] in _OPEN_PATHS or not (scope.get("server") or (None, None))[1]:
            return None
        headers = Headers(scope=scope)
        if not self._settings.is_loopback:
            return _refusal(404, "on this address only /metrics and /healthz are served")
        if not self._expects_host(headers.get("host", "")):
            return _refusal(421, "unexpected Host header")
        if _is_from_another_site(headers):
            return _refusal(403, "requests from another site's page are refused")
        is_json = headers.get("content-type", "").partition(";")[0].strip() == "application/json"
        if scope["method"] in ("POST", "PUT") and not is_json:
            return _refusal(415, "send the header Content-Type: application/json")
        return None

    def _expects_host(self, host: str) -> bool:
        """Another site can point its own name at our address, but it cannot be served from an IP address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name == "localhost" or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _is_from_another_site(headers: Headers) -> bool:
    origin = headers.get("origin")
    if origin is not None and origin.partition("://")[2] != headers.get("host"):
        return True
    return headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
