import asyncio
import os
import time
from functools import partial
from types import SimpleNamespace

import pytest

from referee import process_limits
from referee.cli.serve import new_loop
from referee.service.metrics import Metrics
from referee.service.settings import Limits
from referee.service.workers.process import WorkerProcess
from referee.service.workers.worker import WorkerLost


def job(function, argument):
    """One that a worker can unpickle without this module. Its reply is `function(argument)`."""
    return SimpleNamespace(run=partial(next, map(function, [argument])))


@pytest.mark.slow
@pytest.mark.parametrize("loop_factory", [new_loop, asyncio.new_event_loop], ids=["the server's loop", "asyncio's"])
def test_a_worker_that_dies_behind_a_backlog_gives_every_earlier_reply_and_blames_one_job(loop_factory):
    async def replies():
        worker = WorkerProcess(Limits(), Metrics())
        jobs = [job(str, 0), job(time.sleep, 0.001), *(job(str, number) for number in range(1, 30))]
        jobs += [job(os._exit, process_limits.OVER_MEMORY), *(job(str, "never") for _ in range(30))]
        try:
            return await asyncio.gather(*map(worker.run, jobs), return_exceptions=True)
        finally:
            await worker.stop()

    with asyncio.Runner(loop_factory=loop_factory) as runner:
        found = runner.run(replies())
    assert found[:31] == ["0", None, *map(str, range(1, 30))]
    assert all(isinstance(lost, WorkerLost) for lost in found[31:])
    assert [lost.overran for lost in found[31:]] == ["worker_megabytes", *[None] * 30]
