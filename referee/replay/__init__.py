"""The match log: writing, reading and auditing it. `docs/log-format.md` specifies the format."""

from referee.replay.match import Match, Step, log_text, timestamp
from referee.replay.records import LogError
from referee.replay.signing import Commitment, Signer

__all__ = ["Commitment", "LogError", "Match", "Signer", "Step", "log_text", "timestamp"]
