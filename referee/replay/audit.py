"""Judges one log, in one pass. Each check stands on its own: one that fails does not decide another."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256

from referee import limits
from referee.game import LANGUAGE_VERSION, Game, Source, Viewer, rules_hash, untimed
from referee.replay.canonical import ZERO_HASH, canonical, link
from referee.replay.fairness import chance_key, chance_values, commitment_to
from referee.replay.match_state import MatchState, ResourcesExhausted, Told
from referee.replay.reading import records_in
from referee.replay.receipts import Receipt, ReceiptCheck
from referee.replay.records import LogError, Order, Record, brief, check_record
from referee.replay.rerun import Rerun, embedded_game
from referee.replay.signing import COMMITMENT_PREFIX, SEAL_PREFIX, Commitment, verifies
from referee.replay.timeouts import TimeoutCheck, is_timeout
from referee.replay.verdict import PASSED, Verdict

# A start, a forfeit for each seat, a result and a seal.
_MOST_LANDMARKS = limits.SEATS + 3


@dataclass(frozen=True)
class Expected:
    """What an auditor knows from outside the log. With `any_receipt`, those for other matches are left aside."""

    sources: tuple[Source, ...] = ()
    options: Record | None = None
    keys: tuple[str, ...] = ()
    receipts: tuple[Receipt, ...] = ()
    any_receipt: bool = False


class Observer:
    """A hook that is shown each record as it replays, to make a story, a page or a comparison."""

    def viewers(self, game: Game) -> Sequence[Viewer]:
        return ()

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        pass


def audit_log(
    data: bytes, expected: Expected | None = None, observer: Observer | None = None, *, run_rules: bool = True
) -> Verdict:
    """Judge a log file's bytes. The rules run in this process: `referee.replay.bulk` puts a budget around that."""
    audit = _Audit(expected or Expected(), observer, run_rules)
    line = None
    try:
        with untimed(limits.REPLAY_SECONDS):
            for line, record in records_in(data):
                check_record(record)
                audit.feed(line, record)
        if line is None:
            raise LogError("the file is empty")
    except LogError as error:
        audit.verdict.fail("well_formed", error, line)
    else:
        audit.finish(line)
    return audit.verdict


class _Audit:
    """The checks of one log, which are fed its records in order."""

    def __init__(self, expected: Expected, observer: Observer | None, run_rules: bool) -> None:
        self.verdict = Verdict()
        self._expected = expected
        self._observer = observer
        self._order = Order()
        self._digest = ZERO_HASH
        self._header_line = 0
        self._sources: list[Source] = []
        self._past_rules = False
        self._rerun: Rerun | None = None
        self._replaying = run_rules
        self._chance = _ChanceCheck()
        self._timeouts: TimeoutCheck | None = None
        self._receipts: list[ReceiptCheck] = []
        self._result_line = 0
        self._sealed = False

    def feed(self, line: int, record: Record) -> None:
        verdict, kind = self.verdict, record["type"]
        stated, before = record.pop("hash"), self._digest
        self._digest = link(before, record)
        if self._digest.hex() != stated:
            message = f"this {kind} record was changed, or does not follow the one before it"
            verdict.fail("chain_intact", LogError(message, line))
        try:
            self._order.check(kind)
        except LogError as error:
            verdict.fail("well_formed", error, line)
        if not verdict.header:
            if kind == "header":
                self._begin(line, record)
            return
        if kind == "rules" and not self._past_rules:
            self._sources.append(Source(record["name"], record["text"]))
            if len(self._sources) > limits.FILES:
                raise LogError(f"a log holds at most {limits.FILES} rule files")
            return
        if not self._past_rules:
            self._after_rules()
        if kind in ("start", "forfeit", "result", "seal") and len(verdict.landmarks) < _MOST_LANDMARKS:
            verdict.landmarks.append(record | {"chance": [], "hash": self._digest.hex()})
        if kind != "move" or "chance" in record:
            self._make("seed_committed", line, self._chance.feed, line, record, verdict.header)
        if kind == "result":
            self._result_line = line
            verdict.settle("seed_committed")
            self._make("result_correct", line, self._check_result, record)
        elif kind == "seal":
            self._sealed = True
            self._make("self_signed", line, self._check_seal, record, before)
        elif self._replaying and self._rerun is not None:
            try:
                self._play(self._rerun, line, record)
            except ResourcesExhausted as error:
                lack = "memory" if "memory" in error.fault["message"] else "CPU time"
                place = "{file}:{line}".format(**error.fault)
                verdict.given_up = f"at line {line}, the rule at {place} ran out of {lack}"
                self._rerun = None

    def finish(self, last_line: int) -> None:
        verdict, header = self.verdict, self.verdict.header
        verdict.settle("well_formed")
        verdict.settle("chain_intact")
        if self._replaying and self._rerun is not None:
            verdict.settle("moves_legal")
        if not self._result_line or ("key" in header and not self._sealed):
            missing = "seal" if self._result_line else "result"
            verdict.fail("complete", LogError(f"the log stops here, before its {missing}", last_line))
        verdict.settle("complete")
        if not self._sealed:
            verdict.fail("self_signed", LogError("the log is not signed"))
        verdict.settle("self_signed")
        if self._expected.keys:
            if verdict.checks["self_signed"] != PASSED:
                verdict.fail("expected_key", LogError("the log has no good signature by that key"))
            verdict.settle("expected_key")
        if self._receipts and self._rerun is not None and "receipt" not in verdict.problems:
            for receipt in self._receipts:
                self._make("receipt", None, receipt.check_play, self._rerun.match)
            verdict.settle("receipt")

    def _make(self, name: str, line: int | None, check: Callable[..., None], *arguments: object) -> None:
        try:
            check(*arguments)
        except LogError as error:
            self.verdict.fail(name, error, line)

    def _begin(self, line: int, header: Record) -> None:
        self.verdict.header, self._header_line = header, line
        # A `join` has the last word, but a seat that was never taken has none.
        if type(players := header["settings"].get("players")) is list and len(players) == header["seats"]:
            self.verdict.names = {seat: name for seat, name in enumerate(players) if type(name) is str}
        if type(control := header["settings"].get("time_control")) is dict:
            self._timeouts = TimeoutCheck(control, header)
        if "key" in header:
            terms = Commitment(header["match"], header["rules_hash"], header["commitment"], header["fixed_seed"])
            if not verifies(header["key"], header.get("signature", ""), COMMITMENT_PREFIX + terms.statement.encode()):
                self.verdict.fail("self_signed", LogError("the signature on the commitment is false", line))
        if self._expected.keys and header.get("key") not in self._expected.keys:
            self.verdict.fail("expected_key", LogError(f"the log's key is {header.get('key', 'missing')}", line))
        for receipt in self._expected.receipts:
            if receipt.body["match"] == header["match"] or not self._expected.any_receipt:
                self._receipts.append(ReceiptCheck(receipt))
                self._make("receipt", None, self._receipts[-1].check_terms, header, line)

    def _after_rules(self) -> None:
        verdict, header = self.verdict, self.verdict.header
        # Where the header and the rules disagree, a break in the chain tells which of them was changed.
        broken = verdict.problems.get("chain_intact")
        line = self._header_line if broken is None else broken.line
        self._past_rules = True
        if rules_hash(self._sources) != header["rules_hash"]:
            verdict.fail("well_formed", LogError("`rules_hash` is not the hash of the rules that follow", line))
        if self._expected.sources:
            self._make("expected_rules", line, _check_rules, self._sources, header["options"], self._expected)
            verdict.settle("expected_rules")
        if not self._replaying:
            return
        try:
            if not 1 <= header["language"] <= LANGUAGE_VERSION:
                raise LogError(f"this version of Referee does not know version {header['language']} of the language")
            game = embedded_game(header, self._sources)
        except LogError as error:
            verdict.fail("moves_legal", error, line)
            return
        verdict.teams = game.teams
        viewers: list[Viewer] = [receipt.seat for receipt in self._receipts if receipt.seat < game.seats]
        if self._observer is not None:
            viewers += self._observer.viewers(game)
        self._rerun = Rerun(game, dict.fromkeys(viewers))

    def _play(self, rerun: Rerun, line: int, record: Record) -> None:
        verdict, match, kind = self.verdict, rerun.match, record["type"]
        waited_on = match.waiting if self._timeouts else ()
        try:
            rerun.play(record)
        except LogError as error:
            verdict.fail("moves_legal", error, line)
            self._replaying = False
            return
        if self._timeouts and "moves_legal" not in verdict.problems:
            self._make("moves_legal", line, self._timeouts.feed, record, waited_on, match.waiting)
        verdict.result = match.result
        if kind in ("move", "timeout"):
            verdict.decisions += 1
        elif kind == "join":
            verdict.names[record["seat"]] = record["name"]
        elif kind == "reveal":
            verdict.seats_with_entropy.append(record["seat"])
        if kind in ("timeout", "forfeit", "abort"):
            verdict.outside_rulings += 1
            verdict.timeouts += is_timeout(record)
        if match.viewers:

            def note(seat: int) -> None:
                for receipt in self._receipts:
                    receipt.note(match, seat, line)

            told = match.take_told(note)
            if self._observer is not None:
                self._observer.see(line, record, match, told)

    def _check_result(self, record: Record) -> None:
        if not self._replaying or self._rerun is None:
            return
        result = self._rerun.match.result
        if result is None:
            raise LogError("the log gives a result, but by its moves the match is not over")
        for field in ("winners", "reason", "payoffs", "decisions"):
            if record[field] != result[field]:
                ours, theirs = brief(result[field]), brief(record[field])
                raise LogError(f"the log gives the {field} {theirs}, and its moves lead to {ours}")
        # A later release may word a fault better, or place it on a truer line.
        if ("fault" in record) != ("fault" in result):
            raise LogError(f"the log gives {'a' if 'fault' in record else 'no'} fault, and its moves show otherwise")
        self.verdict.settle("result_correct")

    def _check_seal(self, record: Record, digest: bytes) -> None:
        if not verifies(self.verdict.header.get("key", ""), record["signature"], SEAL_PREFIX + digest.hex().encode()):
            raise LogError("the seal is not a signature of these records by the key in the header")


class _ChanceCheck:
    """Keeps the logged chance values until the result reveals the secret."""

    def __init__(self) -> None:
        self._hashes: dict[int, str] = {}
        self._entropies: dict[int, bytes] = {}
        self._lines, self._ranges, self._values = array("Q"), array("Q"), array("Q")

    def feed(self, line: int, record: Record, header: Record) -> None:
        for event in record.get("chance", ()):
            self._lines.append(line)
            self._ranges.append(event["n"])
            self._values.append(event["value"])
        kind = record["type"]
        if kind == "join" and "entropy_hash" in record:
            self._hashes[record["seat"]] = record["entropy_hash"]
        elif kind == "reveal":
            entropy = self._entropies[record["seat"]] = bytes.fromhex(record["entropy"])
            if sha256(entropy).hexdigest() != self._hashes.get(record["seat"]):
                raise LogError(f"this is not the entropy whose hash seat {record['seat']} sent")
        elif kind == "start" and (left_out := self._hashes.keys() - self._entropies.keys()):
            raise LogError(f"play starts without the entropy that seat {min(left_out)} promised")
        elif kind == "result":
            self._check(record, header)

    def _check(self, result: Record, header: Record) -> None:
        secret = bytes.fromhex(result["secret"])
        seed = int(result["seed"]) if "seed" in result else None
        if header["fixed_seed"] != (seed is not None):
            raise LogError("the header and the result disagree on whether the seed was fixed")
        if commitment_to(secret, seed) != header["commitment"]:
            raise LogError("this is not the secret that the header committed to")
        key = chance_key(secret, seed, [self._entropies[seat] for seat in sorted(self._entropies)])
        for line, logged, value in zip(self._lines, self._values, chance_values(key, self._ranges), strict=True):
            if logged != value:
                raise LogError(f"a chance value here is {logged}, and the secret gives {value}", line)


def _check_rules(sources: Sequence[Source], options: Record, expected: Expected) -> None:
    theirs, ours = ({source.name: source.text for source in files} for files in (sources, expected.sources))
    if len(sources) == len(ours) == 1:  # The name of a file that stands alone has no effect.
        ours = {sources[0].name: expected.sources[0].text}
    renamed = {}
    for name in sorted(theirs.keys() - ours.keys()):
        if alike := [other for other in sorted(ours.keys() - theirs.keys()) if ours[other] == theirs[name]]:
            renamed[name], ours[name] = alike[0], ours.pop(alike[0])
    for name in sorted(theirs.keys() | ours.keys()):
        if name not in ours:
            raise LogError(f"the log has the rule file {brief(name)}, which was not expected")
        if name not in theirs:
            raise LogError(f"the log lacks the rule file {brief(name)}")
        if theirs[name] != ours[name]:
            pairs = zip([*theirs[name].split("\n"), None], [*ours[name].split("\n"), None], strict=False)
            number = next(number for number, (one, other) in enumerate(pairs, 1) if one != other)
            raise LogError(f"the log's rule file {brief(name)} differs from the expected one at its line {number}")
    for name, value in (expected.options or {}).items():
        if canonical(options.get(name)) != canonical(value):
            raise LogError(f"the option {name} is {brief(options.get(name))}, and {brief(value)} was expected")
    if renamed:
        names = ", and ".join(f"{brief(name)} for {brief(other)}" for name, other in renamed.items())
        raise LogError(
            f"only a file's name differs: the log has {names}, with the same text. "
            "Names set the order of house rules, so give your copy the log's name and audit again"
        )
