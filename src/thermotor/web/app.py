"""The routes."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route


def make_app(registry: CollectorRegistry, is_working: Callable[[], bool]) -> Starlette:
    def metrics(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"content-type": content_type})

    def health(_request: Request) -> Response:
        return PlainTextResponse("ok\n") if is_working() else PlainTextResponse("stuck\n", 503)

    return Starlette(routes=[Route("/metrics", metrics), Route("/healthz", health)])
