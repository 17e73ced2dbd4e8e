"""The JSON API."""

import io
from collections.abc import Mapping

import numpy as np
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from thermotor.commands import parse_command
from thermotor.messages import NodeState
from thermotor.store.baselines import parse_baseline
from thermotor.web.motor import Motor

_MAX_COMMAND_BYTES = 16 * 2**10
_MAX_BASELINE_BYTES = 2 * 2**20


def json_response(content: object, status: int = 200) -> Response:
    return Response(to_json(content, by_alias=True), status, media_type="application/json")


async def read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise HTTPException(413, f"the body is past the limit of {max_bytes:,} bytes")
    return bytes(body)


class Api:
    def __init__(self, node: str, motors: Mapping[str, Motor]) -> None:
        self._node = node
        self._motors = motors

    def routes(self) -> list[Route]:
        return [
            Route("/api/motors", self._all_motors),
            Route("/api/motors/{motor}", self._one_motor),
            Route("/api/motors/{motor}/commands", self._command, methods=["POST"]),
            Route("/api/motors/{motor}/frame.npz", self._raw_frame),
            Route("/api/motors/{motor}/baseline", self._install_baseline, methods=["PUT"]),
        ]

    def _motor(self, request: Request) -> Motor:
        if (name := request.path_params["motor"]) not in self._motors:
            raise HTTPException(404, f"the daemon has no motor {name!r}")
        return self._motors[name]

    def _all_motors(self, _request: Request) -> Response:
        return json_response(NodeState(node=self._node, motors={name: m.state() for name, m in self._motors.items()}))

    def _one_motor(self, request: Request) -> Response:
        return json_response(self._motor(request).state())

    async def _command(self, request: Request) -> Response:
        command = parse_command(await read_body(request, _MAX_COMMAND_BYTES))
        return json_response({"events": await run_in_threadpool(self._motor(request).command, command)})

    def _raw_frame(self, request: Request) -> Response:
        if not (newest := self._motor(request).newest_frame()):
            return Response(status_code=204)
        (number, frame), file = newest, io.BytesIO()
        np.savez(file, number=number, heat=frame.heat, unit=str(frame.unit), stray_ratio=frame.stray_ratio)
        return Response(file.getvalue(), media_type="application/octet-stream")

    async def _install_baseline(self, request: Request) -> Response:
        baseline = parse_baseline(await read_body(request, _MAX_BASELINE_BYTES), "the baseline")
        await run_in_threadpool(self._motor(request).install_baseline, baseline)
        return Response(status_code=204)
