"""/api/events: the history, as JSON and as CSV, and each event's pictures."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from thermotor.store.journal import Journal
from thermotor.store.snapshots import BASELINE_PICTURE, PICTURE, Snapshots
from thermotor.web.exchange import json_response, query_number

_MAX_LISTED = 1000
_CSV_COLUMNS = (
    *("time", "node", "motor", "seq", "alarm", "event", "severity", "condition", "confidence"),
    *("message", "action", "note", "test", "id"),
    *("region", "unit", "measured", "expected", "excess"),
)
_CSV_ROWS_AT_ONCE = 200
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@])")


class EventsApi:
    """The routes under /api/events."""

    def __init__(self, journal: Journal, snapshots: Snapshots) -> None:
        self._journal = journal
        self._snapshots = snapshots

    def routes(self) -> list[Route]:
        return [
            Route("/api/events", self._list),
            Route("/api/events.csv", self._export),
            Route("/api/events/{id}", self._one),
            Route("/api/events/{id}/{name}", self._picture),
        ]

    def _list(self, request: Request) -> Response:
        limit = int(query_number(request, "limit", 1, _MAX_LISTED, 100))
        return json_response(list(islice(self._journal.history(request.query_params.get("motor")), limit)))

    def _one(self, request: Request) -> Response:
        if not (event := self._journal.find(request.path_params["id"])):
            raise HTTPException(404, "the history has no such event")
        return json_response(event)

    def _picture(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in (PICTURE, BASELINE_PICTURE) or not (
            jpeg := self._snapshots.read(request.path_params["id"], name)
        ):
            raise HTTPException(404, "no such picture was kept")
        return Response(jpeg, media_type="image/jpeg")

    def _export(self, request: Request) -> Response:
        headers = {"content-disposition": 'attachment; filename="thermotor-alarms.csv"'}
        return StreamingResponse(self._csv(request.query_params.get("motor")), headers=headers, media_type="text/csv")

    def _csv(self, motor: str | None) -> Iterator[str]:
        yield "\ufeff" + ",".join(_CSV_COLUMNS) + "\r\n"  # without the mark, Excel does not read UTF-8
        events = self._journal.history(motor)
        while batch := [event.model_dump(mode="json") for event in islice(events, _CSV_ROWS_AT_ONCE)]:
            text = io.StringIO()
            writer = csv.writer(text, quoting=csv.QUOTE_ALL)
            writer.writerows([_as_text(event[column]) for column in _CSV_COLUMNS] for event in batch)
            yield text.getvalue()


def _as_text(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula, and one after a semicolon may start a cell."""
    return _FORMULA_START.sub(r"\1'", value) if isinstance(value, str) else value
