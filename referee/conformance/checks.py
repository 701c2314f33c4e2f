"""The checks. Each plays one match, and its docstring says what the bot must do."""

import hashlib
import json
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import grpc

from referee.conformance.certificates import write_certificate
from referee.conformance.relay import Cut, Meddler, relay
from referee.conformance.stage import Bot, Command, Failure, Match, Stage
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import Rules
from referee.v1.match_pb2 import PHASE_REVEALING, PHASE_SEATING, Signed, Update, Verdict
from referee.v1.table_pb2 import Move

Check = Callable[[Stage, Command], None]

# Seat 0 opens with three decisions among several cards, and then seat 1 does, whatever the deal.
SHORT_KN = Rules(bundled=["kn_beta46"], options={"turn_limit": "4", "win_sss": "false"})
_OPPONENTS_ENTROPY = bytes(32)


def kn(stage: Stage, command: Command) -> None:
    """Play a whole match of KN."""
    stage.match(Rules(bundled=["kn_beta46"])).play({1: command})


def simultaneous(stage: Stage, command: Command) -> None:
    """Play KN with a house rule in which both seats choose at once."""
    stage.match(Rules(bundled=["kn_beta46", "house/most_wanted"])).play({0: command})


def hearts(stage: Stage, command: Command) -> None:
    """Play a whole match of Hearts."""
    stage.match(Rules(bundled=["hearts"])).play({2: command})


def choices(stage: Stage, command: Command) -> None:
    """Pick k of n, an ordering and a list with repeats, and pick again when the rules refuse."""
    stage.match(stage.server.upload(Path(__file__).with_name("picks.rules"))).play({0: command})


def restart(stage: Stage, command: Command) -> None:
    """Play on after the server is killed and started again."""
    match, meddler = stage.match(SHORT_KN), Meddler()

    def crash(decision_id: int) -> None:
        if decision_id == 2 and meddler.once("restart"):
            stage.server.process.kill()
            stage.server.process.start()

    match.on_opponent_turn = crash
    match.play({0: command})
    _confirm(meddler, "restart")


def restarted_bot(stage: Stage, command: Command) -> None:
    """Play on after being killed while it waits for its opponent, before and after its reveal, and in play."""

    class Noter(Meddler):
        def update(self, update: Update) -> None:
            self.once("join")
            if update.reveal_due:
                self.once("request to reveal")
                raise Cut

        def verdict(self, verdict: Verdict) -> None:
            self.once("first move")

    match, noter = stage.match(SHORT_KN), Noter()
    _kill_when(match, command, noter, "join", lambda: "join" in noter.done)
    _seat_opponent(match)
    if stage.proofs:
        _kill_when(match, command, noter, "request to reveal", lambda: "request to reveal" in noter.done)
        _kill_when(match, command, Meddler(), "reveal", lambda: _has_revealed(match))
    reveal = pb.RevealEntropyRequest(token=match.created.seat_tokens[1], entropy=_OPPONENTS_ENTROPY)
    stage.server.call("RevealEntropy", reveal)
    _kill_when(match, command, noter, "first move", lambda: "first move" in noter.done)
    match.play({0: command})


def server_error(stage: Stage, command: Command) -> None:
    """Send a move again after a status that blames the server: INTERNAL, UNKNOWN, ABORTED or RESOURCE_EXHAUSTED."""
    statuses = "INTERNAL", "UNKNOWN", "ABORTED", "RESOURCE_EXHAUSTED"

    class Failer(Meddler):
        def move(self, decision_id: int, move: Move) -> None:
            for status in statuses:
                if self.once(status):
                    raise Cut(grpc.StatusCode[status])

    with relay(stage.server.address, failer := Failer()) as address:
        stage.match(SHORT_KN).play({0: command}, REFEREE_ADDRESS=address)
    _confirm(failer, *statuses)


def dropped_stream(stage: Stage, command: Command) -> None:
    """Play on when the stream drops and takes with it a request to reveal, a move, a verdict or the result."""

    class Dropper(Meddler):
        def move(self, decision_id: int, move: Move) -> None:
            if decision_id == 2 and self.once("lost move"):
                raise Cut

        def verdict(self, verdict: Verdict) -> None:
            if verdict.decision_id == 3 and verdict.accepted and self.once("lost verdict"):
                raise Cut

        def update(self, update: Update) -> None:
            if (update.reveal_due and self.once("lost reveal")) or (
                update.HasField("result") and self.once("lost end")
            ):
                raise Cut

    with relay(stage.server.address, dropper := Dropper()) as address:
        stage.match(SHORT_KN).play({0: command}, REFEREE_ADDRESS=address)
    _confirm(dropper, "lost move", "lost verdict", "lost end")


def late_move(stage: Stage, command: Command) -> None:
    """Play on when a move comes after its time is up and is refused as stale."""
    match = stage.match(SHORT_KN, default_move_ms=1500)

    class Delayer(Meddler):
        def move(self, decision_id: int, move: Move) -> None:
            if self.once("late move"):
                while _timeouts(match) == 0:
                    time.sleep(0.1)

    with relay(stage.server.address, delayer := Delayer()) as address:
        match.play({0: command}, REFEREE_ADDRESS=address)
    _confirm(delayer, "late move")


def second_address(stage: Stage, command: Command) -> None:
    """Go on to the next address when nothing listens at the first."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        addresses = f"127.0.0.1:{deaf.getsockname()[1]},{stage.server.address}"
        stage.match(SHORT_KN).play({0: command}, REFEREE_ADDRESS=addresses)


def tls(stage: Stage, command: Command) -> None:
    """Play over TLS, trusting the roots that it is given."""
    stage.match(SHORT_KN, server=stage.tls_server).play({0: command})


def untrusted_certificate(stage: Stage, command: Command) -> None:
    """Keep its token from a server whose certificate the roots do not cover."""
    match = stage.match(SHORT_KN, server=stage.tls_server)
    roots, _ = write_certificate(stage.folder, "stranger")
    with match.running({0: command}, REFEREE_TLS_ROOTS=str(roots)) as (bots, result):
        # To go on trying is as right as to give up.
        if match.watch().HasField("view") or (result is None and match.watch().phase != PHASE_SEATING):
            raise bots[0].failure("the bot took its seat on a server that it had no reason to trust")
        if bots[0].process.wait(0) == 0:
            raise bots[0].failure("the bot exited with status 0, although it played no match")


def wrong_token(stage: Stage, command: Command) -> None:
    """Give up on a token that the server does not know, with an exit status other than 0."""
    with stage.bot(command, {"REFEREE_ADDRESS": stage.server.address, "REFEREE_TOKEN": "wrong"}) as bot:
        if bot.exit_status(stage.patience, "its token was refused") == 0:
            raise bot.failure("the bot exited with status 0, although it played no match")


def forged_receipt(stage: Stage, command: Command) -> None:
    """Fail when the receipt's signature is false."""

    class Forger(Meddler):
        def receipt(self, receipt: Signed) -> None:
            self.once("forged receipt")
            head, mark, signature = receipt.json.rpartition('"signature":"')
            receipt.json = head + mark + ("1" if signature[0] == "0" else "0") + signature[1:]

    _must_notice(stage, command, Forger(), "forged receipt")


def altered_event(stage: Stage, command: Command) -> None:
    """Fail when the receipt is not for the events that it was told."""

    class Liar(Meddler):
        def update(self, update: Update) -> None:
            for event in update.events:
                if event.type == "say":
                    self.once("altered event")
                    event.fields["values"].list.items.add(number=1)

    _must_notice(stage, command, Liar(), "altered event")


def swapped_move(stage: Stage, command: Command) -> None:
    """Fail when the server plays another move than the one that was sent."""

    class Swapper(Meddler):
        def __init__(self) -> None:
            super().__init__()
            self.listed: list[Move] = []

        def update(self, update: Update) -> None:
            if update.decision.id == 1:
                self.listed = [Move(name=legal.name, args=legal.args) for legal in update.decision.moves]

        def move(self, decision_id: int, move: Move) -> None:
            if decision_id == 1:
                self.once("swapped move")
                handle = (move if move.name else self.listed[move.index]).args["card"].card.handle
                move.CopyFrom(next(other for other in self.listed if other.args["card"].card.handle != handle))

    _must_notice(stage, command, Swapper(), "swapped move")


def changed_hashes(stage: Stage, command: Command) -> None:
    """Fail when it is started again after its reveal, and another seat's entropy hash has changed."""

    class Changer(Meddler):
        def update(self, update: Update) -> None:
            update.entropy_hashes[1] = hashlib.sha256(b"chosen with the bot's entropy in hand").digest()

    match = stage.match(SHORT_KN)
    _seat_opponent(match)
    _kill_when(match, command, Meddler(), "reveal", lambda: _has_revealed(match))
    with _relayed(match, command, Changer()) as bot:
        if bot.exit_status(stage.patience, "the hashes changed") == 0 or match.watch().phase != PHASE_REVEALING:
            raise bot.failure("the bot did not notice that the hashes had changed")


@contextmanager
def _relayed(match: Match, command: Command, meddler: Meddler) -> Iterator[Bot]:
    """The bot at seat 0, with no opponent."""
    with (
        relay(match.server.address, meddler) as address,
        match.stage.bot(command, match.settings(0) | {"REFEREE_ADDRESS": address}) as bot,
    ):
        yield bot


def _kill_when(match: Match, command: Command, meddler: Meddler, step: str, reached: Callable[[], bool]) -> None:
    with _relayed(match, command, meddler) as bot:
        while True:
            # Looked at first, so that a bot that exits just after the step has still reached it.
            over = bot.process.wait(0) is not None or match.watch().HasField("result")
            if reached():
                return
            if over:
                raise bot.failure(f"the bot did not get as far as the {step}")
            time.sleep(0.05)


def _seat_opponent(match: Match) -> None:
    """Until seat 1 reveals its entropy, there is no deal."""
    entropy_hash = hashlib.sha256(_OPPONENTS_ENTROPY).digest()
    match.server.call("TakeSeat", pb.TakeSeatRequest(token=match.created.seat_tokens[1], entropy_hash=entropy_hash))


def _has_revealed(match: Match) -> bool:
    signed = match.server.call("GetReceipt", pb.GetReceiptRequest(token=match.created.seat_tokens[0])).receipt
    return json.loads(signed.json)["receipt"]["entropy"] is not None


def _must_notice(stage: Stage, command: Command, meddler: Meddler, deed: str) -> None:
    with (
        relay(stage.server.address, meddler) as address,
        stage.match(SHORT_KN).running({0: command}, REFEREE_ADDRESS=address) as (bots, _),
    ):
        status = bots[0].exit_status(stage.patience, "the result")
        if deed not in meddler.done:
            raise bots[0].failure(f"the bot did not get as far as the {deed}")
        if status == 0:
            raise bots[0].failure(f"the bot did not notice the {deed}: it exited with status 0")


def _timeouts(match: Match) -> int:
    return sum(event.type in ("timeout", "end") for event in match.watch().events)


def _confirm(meddler: Meddler, *deeds: str) -> None:
    if missing := [deed for deed in deeds if deed not in meddler.done]:
        raise Failure(f"the match ended before the {missing[0]}")


def _by_name(*checks: Check) -> dict[str, Check]:
    return {check.__name__: check for check in checks}


# A seat need not take part in the seed or look at receipts. These are for a bot that does.
PROOF_CHECKS = _by_name(forged_receipt, altered_event, swapped_move, changed_hashes)
CHECKS = (
    _by_name(kn, simultaneous, hearts, choices)
    | _by_name(restart, restarted_bot, server_error, dropped_stream, late_move, second_address)
    | _by_name(tls, untrusted_certificate, wrong_token)
    | PROOF_CHECKS
)
