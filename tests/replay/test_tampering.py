"""Three forgers: one who only edits, one who also makes hashes and signs with another key, and the organiser."""

import copy
import itertools
from dataclasses import replace

import pytest

from referee.game import Source, rules_hash
from referee.replay import Expected, audit_log
from tests.replay.matches import (
    DUEL,
    FORGER,
    ORGANISER,
    TIME,
    as_log,
    entropy_of,
    eventful,
    failed,
    first_of,
    forged,
    game_of,
    opened,
    records_of,
    seated,
)

BY_KEY = Expected(keys=(ORGANISER.public_key,))


@pytest.fixture
def records():
    return records_of(eventful().log)


def line_of(records, record):
    return next(number for number, other in enumerate(records, 1) if other is record)


def edits_of(records):
    """Every record changed in every field, dropped, repeated and swapped; each with its first wrong line."""
    for index, record in enumerate(records):
        for field, value in record.items():
            if field not in ("type", "format"):
                yield index + 1, [*records[:index], record | {field: another(value)}, *records[index + 1 :]]
        if index + 1 < len(records):
            yield index + 1, records[:index] + records[index + 1 :]
        yield index + 2, records[: index + 1] + records[index:]
    for one, other in itertools.combinations(range(len(records)), 2):
        swapped = list(records)
        swapped[one], swapped[other] = records[other], records[one]
        yield one + 1, swapped


def another(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, str):
        return ("1" if value.startswith("0") else "0") + value[1:]
    return value | {"extra": 1} if isinstance(value, dict) else value[1:]


def test_an_honest_log_passes_every_check():
    table = eventful()
    expected = Expected(game_of().sources, game_of().options, (ORGANISER.public_key,), (table.receipt(0),))
    verdict = audit_log(table.log, expected)
    assert set(verdict.checks.values()) == {"passed"}
    assert verdict.valid
    assert records_of(forged(records_of(table.log), ORGANISER)) == records_of(table.log)


def test_with_no_flags_a_log_is_valid_and_the_verdict_says_what_is_unproven():
    verdict = audit_log(seated().play().log)
    assert verdict.valid
    assert [name for name, status in verdict.checks.items() if status == "not_made"] == [
        "expected_rules",
        "expected_key",
        "receipt",
    ]
    assert len(verdict.unproven) == 3
    assert any(
        "no seat added entropy" in doubt for doubt in audit_log(seated(entropy=lambda _: None).play().log).unproven
    )


def test_any_edit_breaks_the_chain_at_its_own_line(records):
    for line, edited in edits_of(records):
        verdict = audit_log(as_log(edited))
        assert not verdict.valid
        assert verdict.problems["chain_intact"].line == verdict.first_problem[1].line == line


def test_any_edit_with_a_new_chain_breaks_the_signature(records):
    for _, edited in edits_of(records):
        log = forged(edited, signer=None)
        if records_of(log) != records:
            verdict = audit_log(log)
            assert verdict.checks["chain_intact"] == "passed"
            assert {"self_signed", "well_formed"} & verdict.problems.keys()


def test_any_edit_signed_with_another_key_is_not_by_the_expected_key(records):
    for _, edited in edits_of(records):
        assert audit_log(forged(edited), BY_KEY).checks["expected_key"] == "failed"


def test_naming_the_expected_key_is_not_enough(records):
    renamed = records_of(forged(records))
    renamed[0]["key"] = ORGANISER.public_key
    assert failed(forged(renamed, signer=None), BY_KEY) == {"self_signed", "expected_key"}


def test_a_log_cut_at_any_line_is_incomplete_and_cut_anywhere_is_not_valid():
    log = eventful().log
    lines = log.splitlines(keepends=True)
    for count in range(1, len(lines)):
        verdict = audit_log(b"".join(lines[:count]))
        assert set(verdict.problems) == {"complete", "self_signed"}
        assert verdict.problems["complete"].line == count
    for length in range(0, len(log) - 1, 53):
        assert not audit_log(log[:length]).valid


def test_a_cut_log_that_is_sealed_again_is_still_incomplete(records):
    assert "complete" in failed(forged(records[:-4] + records[-1:], ORGANISER))
    assert "result_correct" in failed(forged(records[:-4] + records[-2:], ORGANISER))


def test_an_unsigned_log_is_never_valid(records):
    verdict = audit_log(seated(signer=None).play().log)
    assert not verdict.valid
    assert set(verdict.problems) == {"self_signed"}
    assert verdict.checks["result_correct"] == verdict.checks["complete"] == "passed"


@pytest.mark.parametrize(
    "claim",
    [
        {"winners": [0, 1]},
        {"reason": "luck"},
        {"payoffs": [9, -9]},
        {"decisions": 1},
        {"fault": {"file": "duel", "line": 1, "message": "Oops."}},
    ],
)
def test_a_forged_result_is_caught_whoever_signs_it(records, claim):
    first_of(records, "result").update(claim)
    assert failed(forged(records, ORGANISER)) == {"result_correct"}


def test_an_illegal_move_is_named_with_its_line_and_the_rule_that_it_broke():
    def drakes_first(kind, outcomes):
        return next((index for index, card in enumerate(outcomes) if str(card).startswith("drake")), 0)

    records = records_of(seated(chance=drakes_first).play().log)
    move = first_of(records, "move", "fight")
    move["args"] = {"card": "drake#1"}
    problem = audit_log(forged(records, ORGANISER)).problems["moves_legal"]
    assert (problem.line, problem.rule) == (line_of(records, move), "warmed_up")
    assert "Drake cannot open." in problem.message


@pytest.mark.parametrize(
    ("kind", "move", "change"),
    [
        ("move", "fight", {"seat": 1}),
        ("move", "fight", {"seat": 99}),
        ("move", "fight", {"args": {"card": "imp#99"}}),
        ("move", "fight", {"args": {"card": [{}]}}),
        ("move", "scheme", {"args": {"number": 4}}),
        ("move", "scheme", {"args": {"number": True}}),
        ("move", "scheme", {"move": "rest", "args": {}}),
        ("timeout", "rest", {"move": "fight"}),
    ],
)
def test_a_move_that_the_rules_do_not_allow_is_caught_whoever_signs_it(records, kind, move, change):
    record = first_of(records, kind, move)
    record.update(change)
    verdict = audit_log(forged(records, ORGANISER))
    assert set(verdict.problems) == {"moves_legal"}
    assert verdict.problems["moves_legal"].line == line_of(records, record)
    assert verdict.checks["result_correct"] == "not_made"


def test_loaded_dice_are_caught_by_the_seed_alone():
    table = seated(chance=lambda kind, outcomes: len(outcomes) - 1).play()
    assert failed(table.log) == {"seed_committed"}


def test_every_single_chance_value_is_checked(records):
    for index, record in enumerate(records):
        for number, event in enumerate(record.get("chance", ())):
            edited = copy.deepcopy(records)
            edited[index]["chance"][number]["value"] = (event["value"] + 1) % event["n"]
            problems = audit_log(forged(edited, ORGANISER)).problems
            assert problems["seed_committed"].line == problems["moves_legal"].line == index + 1


def test_a_card_or_odds_that_the_rules_did_not_give_are_caught(records):
    for change in ({"outcome": "drake#9"}, {"n": 99}, {"kind": "roll"}):
        edited = copy.deepcopy(records)
        first_of(edited, "start")["chance"][0].update(change)
        assert "moves_legal" in failed(forged(edited, ORGANISER))


def test_another_secret_or_a_hidden_fixed_seed_is_caught(records):
    first_of(records, "result")["secret"] = "00" * 32
    assert failed(forged(records, ORGANISER)) == {"seed_committed"}
    fixed = records_of(seated(seed=7).play().log)
    fixed[0]["fixed_seed"] = False
    assert failed(forged(fixed, ORGANISER)) == {"seed_committed"}


def test_a_dropped_reveal_is_caught(records):
    records.remove(first_of(records, "reveal"))
    assert failed(forged(records, ORGANISER)) == {"seed_committed", "moves_legal"}


def test_an_edited_rule_is_caught_by_the_hash_and_then_by_the_expected_rules(records):
    agreed = Expected(game_of().sources, game_of().options)
    records[1]["text"] = DUEL.replace("card.power < 5", "card.power < 6")
    assert failed(forged(records)) == {"well_formed"}
    records[0]["rules_hash"] = rules_hash([Source("duel", records[1]["text"])])
    assert failed(forged(records)) == set()
    problem = audit_log(forged(records), agreed).problems["expected_rules"]
    assert "at its line 21" in problem.message
    assert failed(forged(records, ORGANISER), Expected(receipts=(eventful().receipt(0),))) == {"receipt"}


def test_other_options_are_not_the_expected_rules():
    verdict = audit_log(eventful().log, Expected(game_of().sources, {"rounds": 4}))
    assert verdict.problems["expected_rules"].message == "the option rounds is 3, and 4 was expected"


def rewritten(plan):
    table = seated()
    table.take(table.match.submit(0, "scheme", [plan], TIME))
    return table.play()


def test_a_receipt_shows_that_the_organiser_rewrote_the_seats_move():
    honest, false = rewritten(1), rewritten(2)
    assert failed(false.log, BY_KEY) == set()
    assert failed(false.log, replace(BY_KEY, receipts=(honest.receipt(0),))) == {"receipt"}
    # The other seat was never told that move, so its receipt says nothing of it.
    assert failed(false.log, replace(BY_KEY, receipts=(honest.receipt(1),))) == set()


def test_a_receipt_from_mid_match_shows_that_the_organiser_dropped_a_move_and_claimed_a_timeout():
    honest = seated().play(3)
    receipt = honest.receipt(0)
    assert audit_log(honest.play().log, Expected(receipts=(receipt,))).checks["receipt"] == "passed"
    for default in (True, False):
        false = seated().play(2)
        false.take(false.match.timeout(0, TIME, default))
        assert failed(false.play().log) == set()
        assert failed(false.log, Expected(receipts=(receipt,))) == {"receipt"}


@pytest.mark.parametrize(
    "change",
    [
        {"secret": b"t" * 32},
        {"match_id": "m2"},
        {"signer": FORGER},
        {"seed": 7},
        {"entropy": lambda seat: entropy_of(seat) if seat else None},
        {"entropy": lambda seat: entropy_of(seat * 7)},
    ],
)
def test_a_receipt_from_the_start_holds_the_organiser_to_the_terms_and_to_everyones_entropy(change):
    false = seated(**change).play().log
    assert failed(false) == set()
    assert failed(false, Expected(receipts=(seated().receipt(0),))) == {"receipt"}


def test_a_receipt_from_before_anyone_joined_agrees_with_the_log():
    assert audit_log(eventful().log, Expected(receipts=(opened().receipt(1),))).checks["receipt"] == "passed"


def test_a_seat_cannot_frame_the_organiser_with_an_edited_receipt():
    table = eventful()
    receipt = table.receipt(0)
    receipt.body["running_hash"] = "00" * 32
    assert (
        "shows nothing about the log" in audit_log(table.log, Expected(receipts=(receipt,))).problems["receipt"].message
    )
