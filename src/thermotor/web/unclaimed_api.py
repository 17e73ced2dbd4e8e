"""/api/unclaimed: the stored state of motors that are no longer configured."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from thermotor.web.exchange import json_response
from thermotor.web.motor import Node


class UnclaimedApi:
    """The routes behind `thermotor adopt` and `thermotor forget`."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def routes(self) -> list[Route]:
        return [
            Route("/api/unclaimed", self._list),
            Route("/api/unclaimed/{former}", self._forget, methods=["DELETE"]),
            Route("/api/unclaimed/{former}/adopt/{motor}", self._adopt, methods=["POST"]),
        ]

    def _list(self, _request: Request) -> Response:
        return json_response({each.motor: each.contents for each in self._node.unclaimed})

    def _forget(self, request: Request) -> Response:
        self._node.forget(request.path_params["former"])
        return Response(status_code=204)

    def _adopt(self, request: Request) -> Response:
        self._node.adopt(request.path_params["former"], request.path_params["motor"])
        return Response(status_code=204)
