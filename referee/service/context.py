"""What all the matches and handlers of one server share."""

from referee.replay import Signer
from referee.service.keys import KeyRing
from referee.service.metrics import Metrics
from referee.service.rule_sets import RuleSetRepository
from referee.service.settings import Settings
from referee.service.storage.journal import Journal
from referee.service.storage.server_time import ServerTime
from referee.service.tasks import Tasks
from referee.service.workers.pool import WorkerPool


class Context:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.metrics = Metrics()
        self.keys = KeyRing(Signer.all_from_file(settings.key_file))
        self.signer = self.keys.current
        self.journal = Journal(settings.db, self.metrics)
        self.time = ServerTime(self.journal)
        self.pool = WorkerPool(self.limits, self.metrics)
        self.rule_sets = RuleSetRepository(self.journal, self.pool, settings)
        self.stopping = False
        self.tasks = Tasks()

    async def close(self, seconds: float) -> None:
        await self.tasks.finish(seconds)
        await self.pool.stop()
        await self.journal.close()
