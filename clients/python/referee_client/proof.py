"""A seat's own record of a match, held against what the server signs."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from referee.v1.match_pb2 import Match
from referee_client.errors import BadProof
from referee_client.moves import Move
from referee_client.table import Card, Event
from referee_client.wire import as_json


class Proof:
    def __init__(self, entropy: bytes, server_key: str | None = None) -> None:
        self.entropy = entropy
        self.entropy_hash = hashlib.sha256(entropy).digest()
        self.shared_seed = False
        # What every receipt must repeat.
        self._terms: dict[str, Any] = {}
        self._server_key = server_key
        self._running_hashes = [bytes(32)]
        self._moves_told: list[Event] = []
        self._moves_sent: dict[int, Move] = {}

    def note_commitment(self, text: str, match: Match, seat: int) -> None:
        document = _parsed(text, "commitment")
        statement = document["commitment"]
        _verify(document.get("key"), document, "commitment", b"referee commit v1:")
        _check_key(document["key"], self._server_key, "the commitment")
        self._keep(match=match.id, rules_hash=match.rules_hash, fixed_seed=match.fixed_seed, seat=seat)
        self._keep(key=document["key"], **{name: statement.get(name) for name in _COMMITTED})

    def note_hashes(self, hashes: Sequence[bytes], reveal_due: bool) -> None:
        """Every seat's hash is fixed before this seat reveals, or the last to join could steer the seed."""
        self._keep(entropy_hashes=[digest.hex() or None for digest in hashes])
        self.shared_seed = hashes[self._terms["seat"]] == self.entropy_hash
        if reveal_due and not self.shared_seed:
            raise BadProof(
                "the seat was first taken with other entropy, which this client does not have to reveal. "
                "A bot that is started again needs the same home folder or XDG_STATE_HOME."
            )

    def note_event(self, event: Event) -> None:
        facts = {"type": event.type} | {name: as_json(item) for name, item in event.fields.items()}
        if "move" in event.fields:
            facts["args"] = {name: as_json(item) for name, item in event.args.items()}
        self._running_hashes.append(hashlib.sha256(self._running_hashes[-1] + canonical(facts)).digest())
        if event.type == "move" and event.fields.get("seat") == self._terms["seat"]:
            self._moves_told.append(event)

    def note_accepted(self, decision_id: int, move: Move) -> None:
        self._moves_sent[decision_id] = move

    @property
    def events(self) -> int:
        return len(self._running_hashes) - 1

    def check_receipt(self, text: str, *, final: bool) -> None:
        """A receipt from the middle of a match may cover events that are still on their way: those go unchecked."""
        document = _parsed(text, "receipt")
        receipt = document["receipt"]
        _verify(self._terms["key"], document, "receipt", b"referee receipt v1:")
        expected = {name: value for name, value in self._terms.items() if name != "fixed_seed"}
        events = receipt.get("events")
        if final:
            expected |= {"final": True, "events": self.events}
        if isinstance(events, int) and 0 < events <= self.events:
            expected["running_hash"] = self._running_hashes[events].hex()
            # With no event but its end, the match was stopped before the deal, perhaps before the reveal.
            if self.shared_seed and (events > 1 or receipt.get("entropy")):
                expected["entropy"] = self.entropy.hex()
        for name, value in expected.items():
            if receipt.get(name) != value:
                raise BadProof(f"the receipt has {receipt.get(name)!r} for `{name}`, and this seat has {value!r}")
        for number, told in enumerate(self._moves_told, 1):
            sent = self._moves_sent.get(number)
            if sent is not None and not _is_told(sent, told):
                raise BadProof(f"this seat's move {number} was `{sent}`, and the server recorded: {told.text}")

    def _keep(self, **terms: Any) -> None:
        for name, value in terms.items():
            if self._terms.setdefault(name, value) != value:
                raise BadProof(f"the server gives {value!r} for `{name}`, and it must be {self._terms[name]!r}")


_COMMITTED = ("commitment", "fixed_seed", "match", "rules_hash")


def signed_entry(head: str, server_key: str | None) -> tuple[dict[str, Any], str]:
    """The entry in a head of a ledger, and its signature, which is by the key that the entry names."""
    document = _parsed(head, "entry")
    _verify(document["entry"].get("key"), document, "entry", b"referee ledger v1:")
    _check_key(document["entry"]["key"], server_key, "a head")
    return document["entry"], document["signature"]


def canonical(item: Any) -> bytes:
    """RFC 8785, for JSON without floats."""
    return json.dumps(_ordered(item), separators=(",", ":"), ensure_ascii=False).encode()


def _ordered(item: Any) -> Any:
    if isinstance(item, Mapping):
        return {name: _ordered(item[name]) for name in sorted(item, key=lambda name: name.encode("utf-16-be"))}
    return [_ordered(each) for each in item] if isinstance(item, list) else item


def _parsed(text: str, part: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except ValueError:
        document = None
    if not isinstance(document, dict) or not isinstance(document.get(part), dict):
        raise BadProof(f"the server's {part} is missing or malformed")
    return document


def _verify(key: Any, document: dict[str, Any], part: str, prefix: bytes) -> None:
    try:
        signature = bytes.fromhex(document["signature"])
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(signature, prefix + canonical(document[part]))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        raise BadProof(f"the signature on the server's {part} is false") from None


def _check_key(key: str, allowed: str | None, what: str) -> None:
    if allowed and key.lower() not in (each.strip() for each in allowed.lower().split(",")):
        raise BadProof(f"{what} has {key!r} for `key`, and it must be {allowed!r}")


def _is_told(sent: Move, told: Event) -> bool:
    def same(param: str) -> bool:
        ours, theirs = _identity(sent.args.get(param)), _identity(told.args.get(param))
        # The server may put a list whose order does not matter in an order of its own.
        any_order = sent.index is None or (sent.choice and sent.choice.param == param and not sent.choice.ordered)
        if isinstance(theirs, list) and any_order:
            return sorted(map(repr, ours or ())) == sorted(map(repr, theirs))
        return bool(ours == theirs or (ours is None and theirs == []))

    return told.fields.get("move") == sent.name and all(map(same, {*sent.args, *told.args}))


def _identity(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return [_identity(each) for each in item]
    return ("card", item.handle) if isinstance(item, Card) else item
