"""Which entries share a commit."""

import asyncio

import pytest

from referee.service.metrics import Metrics
from referee.service.storage.journal import Journal
from referee.service.storage.store import Store, StoredEntry


@pytest.mark.parametrize("count, is_one_commit", [(1, True), (20, True), (100, False)])
def test_a_burst_shares_a_commit_and_a_steady_flow_does_not_hold_one_up(tmp_path, count, is_one_commit):
    async def commits():
        metrics = Metrics()
        journal = Journal(str(tmp_path / "referee.db"), metrics)
        await journal.open("key")
        stored = []
        for number in range(count):
            stored.append(journal.append(StoredEntry(1, number, 0, None, None, "{}", "")))
            await asyncio.sleep(0)
        await asyncio.gather(*stored)
        assert len(await journal.read(Store.entries, 1, 0, 1_000)) == count
        await journal.close()
        return metrics.registry.get_sample_value("referee_commit_seconds_count")

    assert (asyncio.run(commits()) == 1) == is_one_commit
