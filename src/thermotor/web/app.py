"""The HTTP application: metrics, the health check, the API and the page."""

from collections.abc import Callable, Sequence
from pathlib import Path

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from thermotor.domain.errors import ThermotorError
from thermotor.web.exchange import refusal

_STATIC = Path(__file__).with_name("static")
_PAGES = ("/", "/alarms", "/motors/{motor}", "/motors/{motor}/setup", "/events/{id}")


def make_app(api: Sequence[Route], registry: CollectorRegistry, is_working: Callable[[], bool]) -> ASGIApp:
    def metrics(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"content-type": content_type})

    async def health(_request: Request) -> Response:
        return PlainTextResponse("ok\n") if is_working() else PlainTextResponse("stuck\n", 503)

    routes = [
        Route("/metrics", metrics),
        Route("/healthz", health),
        *api,
        *(Route(path, lambda _request: FileResponse(_STATIC / "index.html")) for path in _PAGES),
        Mount("/static", StaticFiles(directory=_STATIC)),
    ]
    handlers = dict.fromkeys((HTTPException, ThermotorError, OSError, ClientDisconnect), _explain)
    return Starlette(routes=routes, exception_handlers=handlers)


def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    return refusal(409 if isinstance(error, OSError) else 400, str(error))
