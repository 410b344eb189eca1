"""What the API, OpenFeature and the dashboard share: the store, the tokens, the metrics and the workers."""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import quote

from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from armwise.live.errors import NotWarmError
from armwise.live.experiment import Experiment
from armwise.live.requests.messages import Answer, Decision, Ranking, Rebuilt, Receipt, Request
from armwise.live.store.ledger import Clock
from armwise.live.store.store import Store
from armwise.service import finding, jobs, replies
from armwise.service.metrics import Metrics
from armwise.service.scenes import SCENES
from armwise.service.tokens import Tokens
from armwise.service.worker import LongJobs, Workers
from armwise.service.write_queue import WriteQueue

EXPORT_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
T = TypeVar("T")


class Service:
    """A store as the event loop uses it, without blocking: through threads, and for analyses through other processes.

    `set_up` runs first in each of those processes. `clock` is the store's, if it has one of its own.
    """

    def __init__(
        self,
        store: Store,
        location: str,
        tokens: Tokens,
        is_demo: bool = False,
        set_up: Callable[[], object] | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.tokens = tokens
        self.is_demo = is_demo
        self.scenes = SCENES if is_demo else {}
        self.metrics = Metrics()
        self.long_jobs = LongJobs(set_up)
        self._set_up = set_up
        self._long_work_threads = ThreadPoolExecutor(32, "armwise-period")
        self._long_work: dict[str, asyncio.Future[list[Answer]]] = {}
        self._drawing: dict[str, asyncio.Task[jobs.Drawing]] = {}
        self._workers: list[Workers] = []
        self.use(store, location, clock)

    def use(self, store: Store, location: str, clock: Clock | None) -> None:
        """Serves this store from now on. Only the demo ever changes its store."""
        for workers in self._workers:
            workers.close()
        self.store, self.location, self.clock = store, location, clock
        self._writes = WriteQueue(store)
        # Each kind of job has its own processes, so that a long one holds up no other kind.
        open_store = partial(Store, location, create=False, clock=clock)
        self._analysts = Workers(3, self._set_up, open_store)
        self._painter = Workers(1, self._set_up, open_store)
        self._exporter = Workers(1, None, open_store)
        self._workers = [self._analysts, self._painter, self._exporter]
        self._descriptions: dict[str, replies.Description] = {}
        self._verdicts: dict[str, finding.Checked] = {}

    @property
    def can_restart(self) -> bool:
        """Whether this is a demo in a throw-away store, which is the only kind with a clock of its own."""
        return self.is_demo and self.clock is not None

    async def write(self, name: str, requests: Sequence[Request]) -> list[Any]:
        """Decisions, rewards and links for one experiment: an answer or an error for each, once they are on disk."""
        answers = await self._writes.run(requests)
        if answers and type(answers[0]) is NotWarmError:
            answers = await self._finish(name, requests, answers)
        decisions, rewards = self.metrics.decisions, self.metrics.rewards
        for answer in answers:
            if type(answer) is Decision:
                decisions[name, answer.arm] += 1
            elif type(answer) is Ranking:
                self.metrics.rankings[name,] += 1
            elif type(answer) is Receipt:
                rewards[name, _outcome(answer)] += 1
        return answers

    async def _finish(self, name: str, requests: Sequence[Request], answers: list[Answer]) -> list[Answer]:
        """Waits for long work, such as the end of a period. One caller does it, so that the rest hold no thread."""
        while (under_way := self._long_work.get(name)) is not None:
            await asyncio.wait([under_way])
            answers = await self._writes.run(requests)
            if type(answers[0]) is not NotWarmError:
                return answers
        work = asyncio.get_running_loop().run_in_executor(self._long_work_threads, self.store.finish, requests, answers)
        self._long_work[name] = work
        work.add_done_callback(lambda _: self._long_work.pop(name))
        return await work

    async def write_one(self, request: Request) -> Any:
        (answer,) = await self.write(request.experiment, (request,))
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def ask(self, name: str, question: Callable[[Experiment], T]) -> T:
        return await asyncio.to_thread(question, self._handle(name))

    def _handle(self, name: str) -> Experiment:
        return Experiment(self.store, name, owns_store=False)  # An unknown name fails on first use.

    async def describe(self, name: str) -> replies.Description:
        self._descriptions[name] = await self.ask(name, _describe)
        self.metrics.keep_arms(name, {*self._descriptions[name]["arms"]})
        return self._descriptions[name]

    async def last_description(self, name: str) -> replies.Description:
        """The description as this process last read it, which may lack another process's edits."""
        return self._descriptions.get(name) or await self.describe(name)

    async def describe_all(self, archived: bool = False) -> list[replies.Description]:
        names = await self.names(archived)
        return await asyncio.to_thread(lambda: [_describe(self._handle(name)) for name in names])

    async def change(self, name: str, edit: Callable[[Experiment], object]) -> replies.Description:
        """The experiment's description after `edit`."""
        await self.ask(name, edit)
        self._drawing.pop(name, None)  # A drawing under way may show the state before the edit.
        return await self.describe(name)

    async def create(self, name: str, **definition: Any) -> replies.Created:
        experiment = await asyncio.to_thread(Experiment.create, self.store, name, **definition)
        return {**await self.describe(name), "is_new": experiment.is_new}

    async def delete(self, name: str) -> None:
        await self.ask(name, Experiment.delete)
        self._descriptions.pop(name, None)

    async def rebuild(self, name: str, check: bool) -> Rebuilt:
        return await self._exporter.run(Store.rebuild, name, check)

    async def status(self, name: str) -> replies.Status:
        await self.last_description(name)  # An unknown name need not wait for another process.
        return cast(replies.Status, await self._analysts.run(jobs.status, name))

    async def names(self, archived: bool = False) -> list[str]:
        return await asyncio.to_thread(self.store.names, archived)

    async def find(self, search: finding.Search) -> finding.Found:
        """One page of the list of experiments."""
        # A search by verdict may judge many experiments, which must not hold up the other pages.
        workers = self._analysts if search.verdict else self._painter
        verdicts = self._verdicts
        found = await workers.run(finding.find, search, dict(verdicts) if search.verdict else {})
        verdicts |= found.checked
        return found

    async def drawing(self, name: str) -> jobs.Drawing:
        """Everyone who asks while the status is being drawn gets that drawing."""
        if name not in self._drawing:
            self._drawing[name] = asyncio.create_task(self._painter.run(jobs.drawing, name))
            self._drawing[name].add_done_callback(lambda _: self._drawing.pop(name, None))
        return await asyncio.shield(self._drawing[name])

    async def report(self, name: str) -> Response:
        page = await self._painter.run(jobs.report, name)
        attachment = {"content-disposition": f"attachment; filename*=utf-8''{quote(name)}.html"}
        return Response(page, media_type="text/html", headers=attachment)

    async def export(self, name: str, file_format: str, excel: bool = False) -> Response:
        download = _Download(f"{name}.{file_format}", file_format)
        try:
            await self._exporter.run(jobs.export, name, download.path, excel)
        except BaseException:
            download.folder.cleanup()
            raise
        return download

    def stop_workers(self) -> None:
        self.long_jobs.close()
        for workers in self._workers:
            workers.close()


def _outcome(receipt: Receipt) -> str:
    if not receipt.enrolled:
        return "not_enrolled"
    if receipt.repeat:
        return "repeat"
    return "late" if receipt.late else "counted"


def _describe(experiment: Experiment) -> replies.Description:
    return cast(replies.Description, experiment.describe())


class _Download(FileResponse):
    """A file in a private folder, which goes when the response does, sent or not."""

    def __init__(self, filename: str, file_format: str) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="armwise-export-")
        path = Path(self.folder.name, f"log.{file_format}")
        super().__init__(path, filename=filename, media_type=EXPORT_TYPES[file_format])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.folder:
            await super().__call__(scope, receive, send)
