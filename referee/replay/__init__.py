"""The match log: writing, reading and auditing it. `docs/log-format.md` specifies the format."""

from referee.replay.audit import Expected, audit_log
from referee.replay.match import Match, Step, log_text, timestamp
from referee.replay.moment import state_at
from referee.replay.receipts import Receipt
from referee.replay.records import LogError
from referee.replay.signing import Commitment, Signer
from referee.replay.verdict import Verdict

__all__ = [
    "Commitment",
    "Expected",
    "LogError",
    "Match",
    "Receipt",
    "Signer",
    "Step",
    "Verdict",
    "audit_log",
    "log_text",
    "state_at",
    "timestamp",
]
