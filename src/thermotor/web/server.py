"""Serving an application on a thread of its own: on the configured port, and on the command socket."""

import asyncio
import socket
import ssl
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from thermotor.config.outputs import HttpSettings
from thermotor.domain.errors import ConfigError
from thermotor.system.listening import listen_on

_MOST_CONNECTIONS = 256
# A connection is asked to close after the first, and cut after the second.
_CONNECTION_SECONDS = (30, 120)


class _BoundedProtocol(H11Protocol):
    """uvicorn waits for ever on a client that stops in mid-request, and such clients would use up descriptors."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        ask_seconds, cut_seconds = _CONNECTION_SECONDS
        self._timers = [
            self.loop.call_later(ask_seconds, self.shutdown),
            self.loop.call_later(cut_seconds, transport.abort),
        ]
        if len(self.connections) > _MOST_CONNECTIONS:  # the oldest goes, so that a scrape always gets in
            others = (each for each in self.connections if isinstance(each, _BoundedProtocol))
            oldest = min(others, key=lambda each: each._timers[0].when())
            self.connections.discard(oldest)
            oldest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in self._timers:
            timer.cancel()
        super().connection_lost(exc)


def check_tls(settings: HttpSettings) -> None:
    if settings.certificate_file:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(settings.certificate_file, settings.key_file, password="")
        except OSError as error:
            raise ConfigError(
                f"http.certificate_file {settings.certificate_file}, or its key_file: {error.strerror}. "
                "Give unencrypted PEM files."
            ) from error


class HttpServer:
    def __init__(
        self, settings: HttpSettings, app: ASGIApp, listen_for_commands: Callable[[], socket.socket | None]
    ) -> None:
        address, port = settings.listen, listen_on(settings.listen, "http")
        # Accepted connections inherit it. Without it, a body waits 40 ms for its headers to be acknowledged.
        port.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"{settings.scheme}://{address._replace(port=port.getsockname()[1])}"
        self._servers = {port: _make_server(app, settings)}
        if command_socket := listen_for_commands():
            self._servers[command_socket] = _make_server(app, HttpSettings())

    def run(self) -> None:
        async def serve() -> None:
            await asyncio.gather(*(server.serve([listener]) for listener, server in self._servers.items()))

        asyncio.run(serve())

    def stop(self) -> None:
        for server in self._servers.values():
            server.should_exit = server.force_exit = True


def _make_server(app: ASGIApp, settings: HttpSettings) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_BoundedProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ssl_certfile=settings.certificate_file,
        ssl_keyfile=settings.key_file,
    )
    return uvicorn.Server(config)
