"""`/wells`, `/well/PATH` and `/sessions`: lists of where agents worked, and of what they did there."""

from typing import Any

from core.base.errors import UserError
from core.history.reports.overview import Well
from core.web.charts import day_chart
from core.web.visit import Page, Paging, Visit

SESSIONS_PER_PAGE = 50


def wells(visit: Visit) -> Page:
    result = visit.call("wells", **visit.filters())
    return Page({"wells": result.wells, "warnings": result.warnings})


def well(visit: Visit) -> Page:
    if not visit.path["well"]:
        return Page(wells(visit).data, redirect="/wells")
    found = _find_well(visit.call("wells").wells, visit.path["well"])
    filters = visit.filters() | {"well": found.path, "exact": True}
    usage = visit.call("usage", **filters)
    project = next((root for root in visit.known_projects if str(root) == (found.project or found.path)), None)
    data = {"well": found, "usage": usage, "project": project} | _session_list(visit, filters)
    return Page(data, {"chart": day_chart(usage.rows, "cost" if usage.totals.cost_usd else "tokens")})


def sessions(visit: Visit) -> Page:
    return Page(_session_list(visit, visit.filters()))


def _session_list(visit: Visit, filters: dict[str, Any]) -> dict[str, Any]:
    wanted = max(visit.number("page") or 1, 1)
    result = visit.call("sessions", limit=min(wanted * SESSIONS_PER_PAGE, 1_000_000), **filters)
    paging = Paging.of(wanted, result.total, SESSIONS_PER_PAGE)
    shown = result.sessions[(paging.page - 1) * SESSIONS_PER_PAGE :]
    return {"sessions": shown, "total": result.total, "paging": paging, "warnings": result.warnings}


def _find_well(known: list[Well], text: str) -> Well:
    """By its whole path, or by an ending that only one has."""
    exact = [well for well in known if well.path in (text, f"/{text}")]
    ending = f"/{text.strip('/')}"
    matches = exact or [well for well in known if well.path.replace("\\", "/").endswith(ending)]
    if len(matches) != 1 and not exact:
        message = f"{len(matches)} wells end in `{text}`." if matches else f"No agent has worked in `{text}`."
        raise UserError("no-such-well", message, "/wells lists them all.")
    return matches[0]
