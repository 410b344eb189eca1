"""A progress bar on standard error, shown only on a terminal and only once the work has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

QUIET_SECONDS = 0.7


@contextmanager
def progress_bar(label: str, enabled: bool | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share of the work that is done. `None` means: on a terminal."""
    shown = sys.stderr.isatty() if enabled is None else enabled
    began = time.monotonic()
    bar: Any = None

    with ExitStack() as stack:

        def advance(share: float) -> None:
            nonlocal bar
            if not shown or time.monotonic() - began < QUIET_SECONDS:
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(label, total=1)
            bar.update(bar.task_ids[0], completed=share)

        yield advance
