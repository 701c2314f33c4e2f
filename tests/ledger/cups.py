"""Events with real logs, as a server would run them and as a forger would make them again."""

import json
from collections import defaultdict
from datetime import datetime
from hashlib import sha256

import rfc8785

from referee.ledger import EventTerms, Ledger, Outcome, export_event
from referee.ledger.seating import by_history
from referee.replay import Match, timestamp
from tests.replay.matches import ORGANISER, TIME, Table, entropy_of, game_of

CLOCKS = {"decision_ms": 10_000, "seating_ms": 30_000}


def later(seconds):
    return timestamp(datetime.fromisoformat(TIME).timestamp() + seconds)


def play_out(table):
    table.play()


def resigns(seat):
    return lambda table: table.play(3).take(table.match.forfeit(seat, "resignation", TIME))


def is_late(seconds):
    return lambda table: table.play(3).take(table.match.timeout(table.match.waiting[0], later(seconds), False))


class Cup:
    """`kept` has the lines that each entrant was given."""

    def __init__(self, names="abc", form="ladder", signer=ORGANISER, event="e" * 24, game=None, **terms):
        self.ledger, self.signer, self.game = Ledger(), signer, game or game_of()
        self.lines, self.logs, self.kept = [], {}, defaultdict(list)
        game, terms = self.game, {"time_control": CLOCKS} | terms
        self.write(
            "open", event, EventTerms("Cup", game.name, game.rules_hash, game.options, game.seats, form, **terms)
        )
        for name in names:
            self.write("join", name, to=[name])

    def write(self, method, *arguments, to=()):
        line = getattr(self.ledger, method)(self.signer, TIME, *arguments).line
        self.lines.append(line)
        for name in to:
            self.kept[name].append(line)

    def match(self, match_id, names, *how, **more):
        """On a ladder."""
        seats = by_history(self.ledger.terms, [self.ledger.entrants[name] for name in names])
        self.write("pair", match_id, seats, to=seats)
        return self.play(match_id, *how, **more)

    def play(self, match_id, ending=play_out, *, absent=(), **how):
        seats = self.ledger.running[match_id].seats
        table = self.table(match_id, seats, absent=[seats.index(name) for name in absent if name in seats], **how)
        if table.match.result is None:
            ending(table)
        self.logs[match_id] = table.log
        for seat, name in enumerate(seats):
            self.kept[name].append(table.receipt_file(seat).decode())
        self.write("result", Outcome.of_lines(table.log.splitlines()), to=seats)
        return self

    def table(self, match_id, seats, *, deal=None, game=None, signer=None, absent=(), joined_as=None, **settings):
        """A match that has just begun, unless a seat is absent."""
        game, signer, terms = game or self.game, signer or self.signer, self.ledger.terms
        secret = sha256((deal or match_id).encode()).digest()
        table = Table(Match(game, secret), signer, [], {})
        settings = {"players": list(seats), "time_control": terms.time_control, "max_illegal_moves": 0} | settings
        settings = {name: value for name, value in settings.items() if value is not None}
        table.take(table.match.open(signer.commit(match_id, game.rules_hash, secret), TIME, settings))
        for seat, name in enumerate(joined_as or seats):
            if seat not in absent:
                table.take(table.match.join(seat, name, sha256(entropy_of(seat)).digest(), TIME))
        if absent:
            table.take(table.match.forfeit(absent, "timeout", later(30)))
            return table
        for seat in range(game.seats):
            table.take(table.match.reveal(seat, entropy_of(seat), TIME))
        return table

    def end(self):
        self.write("end")
        return self

    def export(self, folder):
        export_event(folder, self.lines, self.logs.__getitem__)
        return folder

    def keep(self, name, file, only=""):
        file.write_text("".join(f"{line}\n" for line in self.kept[name] if line.startswith('{"' + only)))
        return file


def entries_of(folder):
    return [json.loads(line)["entry"] for line in (folder / "ledger.jsonl").read_bytes().splitlines()]


def signed_anew(entries, signer=ORGANISER):
    """A ledger of any entries, made as the format page tells. It shares no code with the product."""
    previous, lines = "0" * 64, []
    for number, original in enumerate(entries, 1):
        entry = original | {"number": number, "previous": previous, "key": signer.public_key}
        body = rfc8785.dumps(entry)
        lines.append(json.dumps({"entry": entry, "signature": signer._key.sign(b"referee ledger v1:" + body).hex()}))
        previous = sha256(body).hexdigest()
    return "".join(f"{line}\n" for line in lines)
