"""Reading requests and writing answers."""

from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from thermotor.domain.text import encodable


def json_response(content: object, status: int = 200) -> Response:
    return Response(to_json(encodable(content), by_alias=True), status, media_type="application/json")


def refusal(status: int, why: str) -> Response:
    return json_response({"error": why}, status)


async def read_body(request: Request, max_bytes: int = 16 * 2**10) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise HTTPException(413, f"the body is past the limit of {max_bytes:,} bytes")
    return bytes(body)


def query_number(request: Request, name: str, least: float, most: float, default: float | None = None) -> float:
    try:
        number = float(request.query_params.get(name, default if default is not None else ""))
    except ValueError:
        number = float("nan")
    if not least <= number <= most:
        raise HTTPException(400, f"{name} must be a number from {least:g} to {most:g}")
    return number
