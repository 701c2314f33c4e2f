"""What a replay page holds. tests/web/test_replay_page.py opens it in a browser."""

import json

from referee.errors import IllegalMove
from referee.replay.page import page
from tests.replay.matches import SECRET, TIME, eventful, seated


def with_hidden(variant):
    """Seat 1's cards, plan and refusals, the deck and the secret all depend on the variant. Seat 0 can know none."""

    def chance(kind, outcomes):
        wanted = "imp" if len(outcomes) > 8 else ("ogre", "drake")[variant]
        return next((index for index, card in enumerate(outcomes) if card.startswith(wanted)), 0)

    table = seated(chance=chance, secret=bytes([variant]) * 32).play(1)
    for _ in range(variant):
        table.take(table.match.refuse(1, IllegalMove("requirement", "Drake cannot open."), "fight", TIME))
    table.take(table.match.submit(1, "scheme", [variant + 1], TIME))
    while table.match.result is None:
        table.take(table.match.submit(table.match.waiting[0], "rest", {}, TIME))
    return table.log


def test_a_page_for_one_seat_holds_nothing_hidden_from_it():
    one, other = with_hidden(0), with_hidden(1)
    for viewpoint, same in ((0, True), ("spectator", True), (1, False), ("all", False)):
        assert (page(one, viewpoint)[0] == page(other, viewpoint)[0]) == same
    log = eventful().log
    text = page(log, 0)[0]
    assert SECRET.hex() not in text
    assert [line for line in log.splitlines() if json.loads(line)["hash"] in text] == []


def test_a_note_is_only_in_the_views_that_may_know_it():
    table = seated()
    table.take(table.match.submit_index(0, 0, [], TIME, note="my plan"))
    log = table.play().log
    assert ["my plan" in page(log, view)[0] for view in (0, 1, "spectator")] == [True, False, False]
