"""The list of experiments."""

from starlette.responses import Response

from armwise.service.dashboard.visit import PageRequest

ROWS_A_PAGE = 25


async def overview(visit: PageRequest) -> Response:
    names = await visit.service.names()
    archived = sorted({*await visit.service.names(archived=True)} - {*names})
    pages = max(1, -(-len(names) // ROWS_A_PAGE))
    asked = visit.request.query_params.get("page", "")
    page = next((number for number in range(1, pages + 1) if str(number) == asked), 1)
    rows = await visit.service.statuses(names[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE])
    return visit.show(
        "overview.html", rows=rows, page=page, pages=pages, archived=archived, store=visit.service.store.label
    )
