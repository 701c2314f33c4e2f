import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.errors import RefereeError
from referee.service.embedded import ServerProcess
from tests.service import postgres
from tests.service.guest import ADD, Guest, logged, of_type, random_move, simplest_bot, until


@pytest.fixture(scope="module")
def pair(postgres_admin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    with (
        postgres.new_database(postgres_admin) as url,
        ServerProcess(folder, db=url) as one,
        ServerProcess(folder, db=url) as two,
        Guest(one.address) as first,
        Guest(two.address) as second,
    ):
        yield first, second
    assert not logged(one, "internal_error") + logged(two, "internal_error")


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["kuhn_poker", "goofspiel"])
def test_the_seats_of_a_match_may_sit_on_different_servers(pair, rules):
    match = pair[0].create(rules)
    with ThreadPoolExecutor(2) as pool:
        seen = list(pool.map(simplest_bot, pair, match.seat_tokens, range(2)))
    assert seen[0][-1].result == seen[1][-1].result
    assert pair[0].records(match) == pair[1].records(match)


@pytest.mark.slow
def test_two_servers_never_both_accept_a_move_for_one_decision(pair):
    match, winners = pair[0].seated(pair[1].counter(12)), []
    forms = [ADD, {"index": 0}]
    with ThreadPoolExecutor(2) as pool:
        for number in range(12):
            token, decision = match.seat_tokens[number % 2], number // 2 + 1
            assert [guest.update(token).decision.id for guest in pair] == [decision] * 2
            racing = [pool.submit(guest.submit, token, decision, form) for guest, form in zip(pair, forms, strict=True)]
            winners.append([verdict.result().accepted for verdict in racing])
    assert all(sum(accepted) == 1 for accepted in winners)
    assert len(of_type(pair[0].records(match), "move")) == 12
    for guest in pair:
        assert [guest.submit(match.seat_tokens[0], 1, form).accepted for form in forms] == winners[0]


@pytest.mark.slow
def test_what_one_server_acknowledged_the_other_shows_at_once(pair):
    match, rng = pair[0].seated(pair[0].create("kn_beta46")), random.Random(0)
    for number in range(20):
        guest = pair[number % 2]
        token = match.seat_tokens[guest.update(match.spectator_token).view.to_act[0]]
        decision = guest.update(token).decision
        assert guest.submit(token, decision.id, random_move(decision, rng)).accepted


@pytest.mark.slow
def test_a_create_that_is_retried_on_another_server_gives_the_same_tokens(pair):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda guest: guest.create("kuhn_poker", request_id="once"), pair)
    assert first == second


@pytest.mark.slow
def test_when_a_server_is_killed_another_keeps_its_matches_clocks(start, postgres_url):
    doomed, guest = start(db=postgres_url)
    _, other = start(db=postgres_url)
    match = guest.seated(guest.counter(time_control={"decision_ms": 1_500}))
    doomed.kill()
    assert until(lambda: other.call("ListMatches").matches[0].result.reason) == "timeout"
    assert other.records(match)[-2]["winners"] == [1]


@pytest.mark.slow
def test_a_server_with_another_key_refuses_to_start(start, postgres_url, tmp_path):
    start(db=postgres_url)
    (tmp_path / "elsewhere").mkdir()
    with pytest.raises(RefereeError, match="belongs to another server key"):
        ServerProcess(tmp_path / "elsewhere", db=postgres_url).start()
