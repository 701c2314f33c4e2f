"""An event on a real server, driven by bare calls."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

from referee.ledger import Head, Ledger
from tests.service.guest import simplest_bot

KUHN = {"bundled": ["kuhn_poker"]}
# No clock runs out unless a test wants it to.
PATIENT = {"decision_ms": 600_000, "seating_ms": 600_000}


class Competition:
    def __init__(self, guest, form, *names, rules=KUHN, time_control=PATIENT, **terms):
        self.guest = guest
        terms |= {"rules": rules, "form": f"EVENT_FORM_{form.upper()}", "time_control": time_control}
        opened = guest.call("OpenEvent", terms=terms)
        self.id, self.spectator_token = opened.event.id, opened.spectator_token
        self.tokens = {}
        for name in names:
            self.sign_up(name)

    def call(self, method, **fields):
        """As the organiser."""
        return self.guest.call(method, event_id=self.id, **fields)

    def invite(self, **fields):
        return self.call("Invite", **fields).invitations[0]

    def sign_up(self, name):
        self.tokens[name] = self.guest.call("SignUp", token=self.invite(), name=name).token
        return self.tokens[name]

    def attend(self, name, guest=None, **wishes):
        """It returns once the entrant is present."""
        return Attendee(guest or self.guest, self.tokens[name], wishes)

    def play_out(self, attendees):
        """Start the event, and have each play at random until it has finished."""
        self.call("StartEvent")
        with ThreadPoolExecutor(len(attendees)) as pool:
            return list(pool.map(Attendee.play_out, attendees))

    def info(self):
        return self.call("GetEvent").event

    def standings(self):
        return {row.name: row for row in self.call("GetStandings").standings}

    def lines(self):
        return "".join(piece.text for piece in self.call("GetLedger")).splitlines()

    def entries(self, kind):
        """Those of one type, once the whole ledger has been checked."""
        ledger = Ledger()
        heads = [ledger.follow(line) for line in self.lines()]
        assert all(head.is_signed for head in heads)
        return [head.entry for head in heads if head.type == kind]


class Attendee:
    """An entrant's `Attend` stream. `heads` are all that it has been given."""

    def __init__(self, guest, token, wishes):
        self.guest = guest
        self.responses = guest.call("Attend", token=token, **wishes)
        self.heads, self.cursor = [], wishes.get("cursor", 0)
        self._news = self._read()
        self.first = next(self._news)

    def _read(self):
        for response in self.responses:
            heads = response.head, response.assignment.head, response.report.head
            self.heads += [Head.parse(head.json) for head in heads if head.json]
            self.cursor = max(self.cursor, response.cursor)
            yield response

    def next(self, kind):
        return getattr(next(response for response in self._news if response.HasField(kind)), kind)

    def rest(self):
        return [response for response in self._news if response.WhichOneof("kind")]

    def leave(self):
        self.responses.cancel()

    def play_out(self):
        """Gives the reports."""
        reports, matches = [], []
        with ThreadPoolExecutor(16) as pool:
            for response in self._news:
                if response.HasField("assignment"):
                    token = response.assignment.seat_token
                    matches.append(pool.submit(simplest_bot, self.guest, token, random.Random(len(matches)).random()))
                elif response.HasField("report"):
                    reports.append(response.report)
        for match in matches:
            match.result()
        return reports


def entry_of(signed):
    return json.loads(signed.json)["entry"]
