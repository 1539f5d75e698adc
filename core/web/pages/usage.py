"""`/usage`: charts by day, model and well, and one of them as a table."""

from typing import get_args

from core.history.reports.usage import Grouping
from core.web.charts import day_chart, ranking_chart
from core.web.visit import Page, Visit


def usage(visit: Visit) -> Page:
    by, filters = visit.choice("by", *get_args(Grouping)), visit.filters()
    groupings = dict.fromkeys(("day", "model", "well", by))
    results = {grouping: visit.call("usage", by=grouping, **filters) for grouping in groupings}
    days, models, wells, table = (results[grouping] for grouping in ("day", "model", "well", by))
    measure = visit.choice("measure", *(("cost", "tokens") if table.totals.cost_usd else ("tokens", "cost")))
    data = {
        "by": by,
        "rows": table.rows,
        "totals": table.totals,
        "days": days.rows,
        "models": models.rows,
        "wells": wells.rows,
        "prices_date": table.prices_date,
        "warnings": table.warnings,
    }
    charts = {
        "day": day_chart(days.rows, measure),
        "model": ranking_chart(models.rows, measure),
        "well": ranking_chart(wells.rows, measure),
    }
    return Page(data, {"charts": charts, "measure": measure})
