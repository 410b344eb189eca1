import asyncio
import os
import time

import pytest

from armwise.errors import InputError, number
from armwise.service import worker
from armwise.service.problems import RefusalError


def test_long_jobs_are_limited_in_number_and_time_and_one_that_is_stopped_harms_no_other(monkeypatch):
    monkeypatch.setattr(worker, "LONG_JOB_SECONDS", 0.5)

    async def scenario():
        jobs = worker.LongJobs(None)
        answers = await asyncio.gather(
            jobs.run(time.sleep, 60), *(jobs.run(os.getpid) for _ in range(6)), return_exceptions=True
        )
        with pytest.raises(InputError, match="at least 1") as refusal:
            await jobs.run(number, "size", 0, low=1)
        jobs.close()
        return answers, refusal.value.field

    (stopped, *served, turned_away), field = asyncio.run(scenario())
    assert isinstance(stopped, RefusalError)
    assert "was stopped after" in str(stopped)
    assert all(isinstance(process, int) and process != os.getpid() for process in served)
    assert "busy" in str(turned_away)
    assert field == "size"
