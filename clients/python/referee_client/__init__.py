"""Write a bot for Referee: one function from what a seat sees to a move.

```python
from referee_client import play

play(lambda turn: turn.moves[0].at_random())
```
"""

from referee_client.attendance import Report
from referee_client.connection import Connection
from referee_client.entrant import enter, practice_seat, sign_up
from referee_client.errors import (
    Aborted,
    BadModule,
    BadProof,
    BadRules,
    BadSettings,
    ClientError,
    Refused,
    ServerError,
    Unreachable,
)
from referee_client.moves import Choice, Decision, Move
from referee_client.organiser import NewMatch, create_match, end_match, fetch_log, upload_rules
from referee_client.search import Outcome, Search, World
from referee_client.seat import Seat, Turn, play, watch
from referee_client.table import Card, CardName, Effect, Event, Game, Printed, Result, SeatNumber, View, Zone, ZoneName
from referee_client.world import DONE, LocalWorld

__all__ = [
    "DONE",
    "Aborted",
    "BadModule",
    "BadProof",
    "BadRules",
    "BadSettings",
    "Card",
    "CardName",
    "Choice",
    "ClientError",
    "Connection",
    "Decision",
    "Effect",
    "Event",
    "Game",
    "LocalWorld",
    "Move",
    "NewMatch",
    "Outcome",
    "Printed",
    "Refused",
    "Report",
    "Result",
    "Search",
    "Seat",
    "SeatNumber",
    "ServerError",
    "Turn",
    "Unreachable",
    "View",
    "World",
    "Zone",
    "ZoneName",
    "create_match",
    "end_match",
    "enter",
    "fetch_log",
    "play",
    "practice_seat",
    "sign_up",
    "upload_rules",
    "watch",
]
