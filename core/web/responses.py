"""Answers in JSON and HTML, and the status of each error."""

import json
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from core.base.errors import UsageError, UserError
from core.html.templating import make_environment, url
from core.operations.declare import to_json
from core.operations.history.common import dollars, duration, folder_name, short_id, size, when
from core.web import wording

_STATUSES = {
    "token-required": 401,
    "forbidden-host": 403,
    "forbidden-origin": 403,
    "bad-write-token": 403,
    "unknown-project": 403,
    "no-knowledge": 404,
    "method-not-allowed": 405,
    "too-large": 413,
    "bug": 500,
}


def wants_json(request: Request) -> bool:
    path = request.scope["path"]
    is_data = path.startswith("/api/") or path == "/openapi.json" or request.method not in ("GET", "HEAD")
    return is_data or request.query_params.get("json") in ("", "1", "true")


def json_response(value: object, status: int = 200) -> Response:
    body = json.dumps(to_json(value), ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, media_type="application/json")


def html_response(
    request: Request, template: str, values: dict[str, Any], now: datetime, status: int = 200
) -> Response:
    query = request.query_params

    def here(**changes: object) -> str:
        """This page with other parameters, from its first page unless `page` is among them."""
        kept = {name: query.getlist(name) for name in query if name != "page"}
        return url(request.scope["path"], **kept | changes)

    page = _templates().get_template(template).render(values, query=query, here=here, now=now)
    return HTMLResponse(page, status)


def error_response(request: Request, error: UserError, now: datetime) -> Response:
    if wants_json(request):
        return bare_error(request, error)
    return html_response(request, "error.html", {"error": error}, now, _status(error))


def bare_error(request: Request, error: UserError) -> Response:
    """For a visitor who may not even load the style sheet."""
    if wants_json(request):
        return json_response({"error": error.as_json()}, _status(error))
    return PlainTextResponse(f"{error}\n", _status(error))


def _status(error: UserError) -> int:
    """409 is for a sound request that the state of a store keeps from being answered."""
    usual = 404 if error.code.startswith("no-such-") else 400 if isinstance(error, UsageError) else 409
    return _STATUSES.get(error.code, usual)


@cache
def _templates() -> Environment:
    environment = make_environment("core.web")
    shared = (dollars, duration, folder_name, short_id, size, when)
    own = (wording.ago, wording.compact, wording.highlighted, wording.with_code)
    environment.filters |= {function.__name__: function for function in (*shared, *own)}
    environment.globals |= {"session_url": wording.session_url, "well_url": wording.well_url}
    return environment
