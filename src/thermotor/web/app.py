"""The HTTP application: metrics, the health check and the API."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from thermotor.config.outputs import HttpSettings
from thermotor.errors import ThermotorError
from thermotor.web.api import Api, json_response
from thermotor.web.guard import Guard


def make_app(settings: HttpSettings, api: Api, registry: CollectorRegistry, is_working: Callable[[], bool]) -> ASGIApp:
    def metrics(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"content-type": content_type})

    def health(_request: Request) -> Response:
        return PlainTextResponse("ok\n") if is_working() else PlainTextResponse("stuck\n", 503)

    routes = [Route("/metrics", metrics), Route("/healthz", health), *api.routes()]
    handlers = dict.fromkeys((HTTPException, ThermotorError, OSError), _explain)
    return Guard(Starlette(routes=routes, exception_handlers=handlers), settings)


def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return json_response({"error": error.detail}, error.status_code)
    return json_response({"error": str(error)}, 409 if isinstance(error, OSError) else 400)
