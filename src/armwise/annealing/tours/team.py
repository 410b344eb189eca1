"""Runs the shares of one stage on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from armwise.annealing.run import Run

Share = TypeVar("Share")


class Team(ThreadPoolExecutor):
    def __init__(self, run: Run, threads: int) -> None:
        super().__init__(threads, "armwise")
        self.run, self.threads = run, threads

    def each(self, work: Callable[[int], Share], count: int | None = None) -> list[Share]:
        """`work(member)` for each member. The first is the calling thread, so that Ctrl-C reaches it."""
        others = [self.submit(work, member) for member in range(1, count or self.threads)]
        try:
            return [work(0), *(other.result() for other in others)]
        except BaseException:
            self.run.stopping = True
            wait(others)
            raise
