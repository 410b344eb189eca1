"""The page that analyzes a file. The browser holds the file, and sends it again with each answer or correction."""

import asyncio
import socket
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from armwise.service.dashboard import upload_form, upload_job
from armwise.service.dashboard.upload_job import LARGEST_SETTINGS, LARGEST_UPLOAD, TOO_LARGE
from armwise.service.dashboard.visit import PageRequest
from armwise.service.problems import RefusalError


async def analyze(visit: PageRequest) -> Response:
    request = visit.request
    if request.method != "POST":
        return visit.show("upload.html", largest=LARGEST_UPLOAD, too_large=TOO_LARGE)
    if int(request.headers.get("content-length", 0)) > LARGEST_UPLOAD + LARGEST_SETTINGS:
        raise RefusalError(413, TOO_LARGE)

    ours, workers = socket.socketpair()
    with ours, workers:
        ours.setblocking(False)
        passing = asyncio.create_task(_pass_on(request, ours))
        try:
            outcome = await visit.service.long_jobs.run(upload_job.analyze_upload, workers)
        finally:
            passing.cancel()
            await asyncio.wait([passing])
    visit.form = outcome.form
    return visit.show("uploaded.html", outcome.form.error, outcome=outcome, settings=upload_form)


async def _pass_on(request: Request, worker: socket.socket) -> None:
    """Hands the body to the worker piece by piece, so that the server neither holds it nor pauses to copy it."""
    loop = asyncio.get_running_loop()
    with suppress(OSError):  # The worker has stopped listening, and its answer says why.
        await loop.sock_recv(worker, 1)
        with suppress(ClientDisconnect):
            async for piece in request.stream():
                await loop.sock_sendall(worker, piece)
        worker.shutdown(socket.SHUT_WR)
