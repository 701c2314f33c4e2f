"""A program written against the first release's Python client. It plays at ADDRESS, and saves what can be audited."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import referee_client as client
from referee.v1 import match_pb2

address, key, rules = sys.argv[1:]
assert Path.cwd() in Path(client.__file__).parents and Path.cwd() in Path(match_pb2.__file__).parents


def sit(match, number, connection):
    """The client checks the commitment and the receipt itself, and raises BadProof if it is not content."""
    rng = random.Random(number)
    with client.Seat(match.seat_tokens[number], connection, server_key=key) as seat:
        for turn in seat.turns():
            if turn.decision.id == 1:
                try:
                    seat.submit(client.Move("no_such_move"))
                except client.Refused:
                    assert len(turn.search.rollout(count=2)) == 1
                else:
                    raise AssertionError("a move that does not exist was accepted")
            if turn.decision.id > 30:
                seat.resign()
            else:
                seat.submit(rng.choice(turn.moves).at_random(rng))
        assert seat.shared_seed
        Path(f"{match.id}.seat{number}.json").write_text(seat.receipt(), "utf-8")
        return seat.result


with client.Connection(address) as connection, ThreadPoolExecutor(5) as threads:
    uploaded = client.upload_rules(connection, {Path(rules).name: Path(rules).read_bytes()})
    for match in (
        client.create_match(connection, rules_hash=uploaded, players=["甲", "乙"]),
        client.create_match(connection, "goofspiel", time_control=match_pb2.TimeControl(bank_ms=600_000)),
        client.create_match(connection, "hearts"),
        client.create_match(connection, "kn_beta46", "house/spy", "house/mulligan", options={"captives_to_win": 3}),
    ):
        results = [threads.submit(sit, match, number, connection) for number in range(len(match.seat_tokens))]
        watched = threads.submit(client.watch, match.spectator_token, connection)
        assert all(result.result() == watched.result() for result in results)
        Path(f"{match.id}.jsonl").write_bytes(client.fetch_log(connection, match.spectator_token))
        print(watched.result().reason)

    match = client.create_match(connection, "kuhn_poker")
    print(client.end_match(connection, match.organiser_token, forfeit_seat=0).winners)
    try:
        client.Seat("no token", connection)
    except client.ServerError as error:
        print(error.status)
