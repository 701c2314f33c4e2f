"""The audit of an event's folder."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from referee.errors import UsageError
from referee.ledger import audit_event
from referee.ledger.verdict import CHECKS
from referee.replay import Expected, Signer
from tests.ledger.cups import Cup, entries_of, is_late, resigns, signed_anew
from tests.ledger.forgeries import AGAINST_THE_TERMS, IN_THE_FILES, SIGNED_ANEW, cup, edit_json, log, with_first
from tests.replay.matches import DUEL, FORGER, ORGANISER, TIME, command, game_of

NEXT = Signer(b"n" * 32)


@pytest.fixture
def folder(tmp_path):
    return cup().export(tmp_path / "cup")


@pytest.fixture
def kept(tmp_path):
    return cup().keep("c", tmp_path / "c.jsonl")


def fails(verdict, check, words=""):
    return not verdict.valid and any(found.check == check and words in found.message for found in verdict.problems)


def doubts(verdict, words):
    return verdict.valid and any(words in doubt for doubt in verdict.unproven)


def test_an_honest_event_passes_every_check(folder, kept):
    verdict = audit_event(folder, Expected(tuple(game_of().sources), keys=(ORGANISER.public_key,)), [kept])
    assert verdict.checks == dict.fromkeys(CHECKS, "passed")
    assert verdict.standings == json.loads((folder / "standings.json").read_text())
    assert verdict.unproven == [
        "that entrants were told the same after entry 12 of 13",
        "that the opponents were chosen fairly: who was present is the server's word",
    ]


@pytest.mark.parametrize("name", IN_THE_FILES)
def test_a_change_to_the_files_is_caught_with_nothing_from_outside(name, folder):
    forge, check, words = IN_THE_FILES[name]
    forge(folder)
    assert fails(audit_event(folder), check, words)


@pytest.mark.parametrize("name", AGAINST_THE_TERMS)
def test_a_match_that_breaks_the_terms_is_caught_though_the_organiser_signed_it(name, tmp_path):
    forged, check, words = AGAINST_THE_TERMS[name]
    assert fails(audit_event(forged().export(tmp_path)), check, words)


@pytest.mark.parametrize(
    "anew", [{}, {"signer": FORGER}, {"signer": FORGER, "event": "f" * 24}], ids=["same key", "new key", "new event"]
)
@pytest.mark.parametrize("name", SIGNED_ANEW)
def test_an_event_that_is_signed_anew_is_caught_by_the_heads_of_one_who_was_not_in_the_match(name, anew, tmp_path):
    forgery, true_terms = SIGNED_ANEW[name]
    folder = cup(**forgery, **anew).export(tmp_path / "cup")
    assert doubts(audit_event(folder), "written the ledger anew")
    heads = cup(**true_terms).keep("c", tmp_path / "c.jsonl", only="entry")
    assert fails(audit_event(folder, kept=[heads]), "same_story")


def test_an_event_that_has_nothing_in_common_with_what_was_kept_is_caught(kept, tmp_path):
    folder = Cup(event="f" * 24).match("other", "ab").end().export(tmp_path / "cup")
    assert fails(audit_event(folder, kept=[kept]), "same_story", "some other event")


def test_a_ledger_that_is_cut_short_is_valid_only_so_far_and_a_later_head_shows_the_cut(kept, tmp_path):
    folder = with_first()(Cup()).export(tmp_path / "cup")
    assert doubts(audit_event(folder), "has not ended")
    assert fails(audit_event(folder, kept=[kept]), "same_story", "cut short")


@pytest.mark.parametrize("first", [with_first(deal="again"), with_first(resigns(0)), with_first(is_late(11))])
def test_a_receipt_alone_shows_that_its_own_match_was_changed(first, tmp_path):
    receipts = cup().keep("a", tmp_path / "a.jsonl", only="receipt")
    assert audit_event(cup().export(tmp_path / "true"), kept=[receipts]).checks["same_story"] == "passed"
    assert fails(audit_event(cup(first).export(tmp_path / "false"), kept=[receipts]), "same_story")


def test_a_final_receipt_shows_that_a_match_which_is_said_to_run_has_ended(tmp_path):
    running = Cup()
    running.write("pair", "m1", "ab")
    receipts = cup().keep("a", tmp_path / "a.jsonl", only="receipt")
    assert fails(audit_event(running.export(tmp_path / "cup"), kept=[receipts]), "same_story", "match 1 ended")


def test_a_folder_that_is_passed_off_as_format_1_is_not_called_valid_and_a_head_shows_it(folder, kept):
    (folder / "ledger.jsonl").unlink()
    edit_json("tournament.json", lambda settings: settings.update(format=1))(folder)
    verdict = audit_event(folder)
    assert verdict.to_json()["valid"] is None and set(verdict.checks.values()) == {"not_made"}
    assert fails(audit_event(folder, kept=[kept]), "same_story")


def swiss():
    event = Cup("abcd", "swiss", rounds=1)
    ids = iter(["m1", "m2"])
    event.lines += [head.line for head in event.ledger.advance(ORGANISER, TIME, dict.fromkeys("abcd", 1), ids.__next__)]
    return event.play("m1").play("m2").end()


@pytest.mark.parametrize(
    ("change", "check", "words"),
    [
        (lambda entries: entries[6]["seats"].reverse(), "entries_allowed", "not a table that is due"),
        (lambda entries: entries[5].update(byes=["a"]), "entries_allowed", "the byes are due to []"),
        (lambda entries: entries.insert(9, entries[8]), "entries_allowed", "has ended already"),
        (lambda entries: entries.insert(9, entries[6] | {"match": "m9"}), "entries_allowed", "not a table that is due"),
        (lambda entries: entries.insert(8, entries[6] | {"match": "m9", "replaces": "m1"}), "entries_allowed", "local"),
        (lambda entries: entries.pop(8), "entries_allowed", "has no result yet"),
        (lambda entries: entries[8]["payoffs"].reverse(), "logs_as_announced", "`payoffs` is"),
        (lambda entries: entries[8].update(forfeits=[0]), "logs_as_announced", "`forfeits` is [] in the log"),
    ],
)
def test_the_organisers_key_does_not_make_a_false_entry_good(change, check, words, tmp_path):
    entries = entries_of(folder := swiss().export(tmp_path))
    assert audit_event(folder).valid
    change(entries)
    (folder / "ledger.jsonl").write_text(signed_anew(entries))
    assert fails(audit_event(folder), check, words)


def test_the_terms_cannot_make_partners_of_opponents(tmp_path):
    game = game_of("seats 3\nrule main: finish points won by seats[0]\n", "trio")
    event = Cup(game=game, teams=[[0, 1], [2]]).match("m1", "abc").end()
    assert fails(audit_event(event.export(tmp_path)), "logs_as_announced", "`teams` is")


def test_other_rules_than_the_expected_ones_are_caught(folder):
    other = game_of(DUEL.replace("power 5", "power 6"))
    assert fails(audit_event(folder, Expected(tuple(other.sources))), "expected_rules", "differs")


def rotated(how):
    """The key changes while match 2 is being played."""
    event = Cup().match("m1", "ab")
    event.write("pair", "m2", "ba")
    if how == "hand_over":
        event.write("hand_over", NEXT.public_key)
    event.signer = NEXT
    if how == "take_over":
        event.write("take_over")
    return event.play("m2", signer=ORGANISER).match("m3", "bc").end()


@pytest.mark.parametrize(
    ("how", "key", "is_valid"),
    [
        ("hand_over", ORGANISER, True),
        ("hand_over", NEXT, True),
        ("hand_over", FORGER, False),
        ("take_over", ORGANISER, False),
        ("take_over", NEXT, True),
    ],
)
def test_an_expected_key_vouches_for_all_before_it_and_for_the_keys_that_it_hands_over_to(how, key, is_valid, tmp_path):
    event = rotated(how)
    verdict = audit_event(
        event.export(tmp_path / "cup"), Expected(keys=(key.public_key,)), [event.keep("b", tmp_path / "b")]
    )
    assert verdict.valid == is_valid and verdict.checks["expected_key"] == ("passed" if is_valid else "failed")
    assert doubts(verdict, "did not hand over") == (is_valid and how == "take_over")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() + b"\r\n",
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["Notepad", "PowerShell", "no last line end"],
)
def test_files_as_people_save_them_get_the_same_verdict(save, folder, kept):
    before = audit_event(folder, kept=[kept])
    for file in (kept, *folder.rglob("*.*")):
        file.write_bytes(save(file.read_text()))
    log(folder, 2).with_suffix(".jsonl.gz").write_bytes(gzip.compress(log(folder, 2).read_bytes()))
    log(folder, 2).unlink()
    assert before.valid and audit_event(folder, kept=[kept]) == before


def test_a_kept_folder_may_hold_torn_lines_logs_and_other_events(folder, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    file = cup().keep("c", mine / "this.jsonl")
    file.write_text(file.read_text() * 2 + '{"entry":{"ev')
    Cup(event="f" * 24).match("other", "ac").keep("c", mine / "other.jsonl")
    shutil.copy(log(folder, 1), mine)
    verdict = audit_event(folder, kept=[mine])
    assert verdict.checks["same_story"] == "passed" and doubts(verdict, "no head or receipt. Lines: 1")


def test_a_ledger_is_no_witness_to_itself_but_an_earlier_copy_is(folder, tmp_path):
    with pytest.raises(UsageError, match="holds no head or receipt"):
        audit_event(folder, kept=[tmp_path])
    earlier = with_first(deal="other")(Cup()).export(tmp_path / "last week")
    assert fails(audit_event(folder, kept=[earlier]), "same_story", "at entry 6")


@pytest.mark.parametrize(
    "name", ["ledger.jsonl", "results.jsonl", "standings.json", "standings.csv", "tournament.json"]
)
@pytest.mark.parametrize("junk", [b"", b"\x00\xff\n", b"[" * 100_000, b'{"entry":{"type":[]},"standings":[1]}\n'])
def test_junk_in_any_file_is_a_verdict_and_no_crash(name, junk, folder):
    (folder / name).write_bytes(junk)
    assert any(name in problem.place for problem in audit_event(folder).problems)


def test_the_command_prints_the_standings_of_a_valid_event_and_only_the_faults_of_another(folder, kept, capsys):
    status, out, _ = command(capsys, "audit", folder, folder / "logs", "--kept", kept, "--workers=1")
    assert status == 0 and "Logs: 4 valid" in out and f"{folder}: valid\n" in out and "Rating" in out
    assert "  passed    agrees with what entrants kept\n" in out
    log(folder, 1).unlink()
    status, out, _ = command(capsys, "audit", folder, "--workers=1")
    assert status == 1 and "NOT VALID" in out and "000001.jsonl: the log of a and b is missing" in out
    assert "Rating" not in out


@pytest.mark.slow
def test_the_command_holds_a_log_from_elsewhere_against_the_event(folder, tmp_path, capsys):
    (tmp_path / "saved.jsonl").write_bytes(cup(with_first(resigns(0))).logs["m1"])
    status, out, _ = command(capsys, "audit", tmp_path, "--json", "--workers=1")
    [event] = json.loads(out)["events"]
    assert status == 1 and json.loads(out)["summary"]["valid"] == 5
    assert [(problem["check"], problem["place"]) for problem in event["problems"]] == [
        ("same_story", str(tmp_path / "saved.jsonl"))
    ]
    status, out, err = command(capsys, "audit", tmp_path, "--csv", "--workers=1")
    assert status == 1 and len(out.splitlines()) == 6 and "a signed ending of match 1" in err


@pytest.mark.slow
def test_the_command_counts_copies_among_logs_alone_and_wants_a_ledger_for_what_was_kept(folder, kept, capsys):
    shutil.copy(log(folder, 1), log(folder, 7))
    assert json.loads(command(capsys, "audit", folder / "logs", "--json")[1])["summary"]["repeated"] == 1
    status, _, err = command(capsys, "audit", folder / "logs", "--kept", kept)
    assert status == 2 and "whole folder" in err


@pytest.mark.slow
def test_the_command_judges_the_logs_of_a_folder_of_format_1_and_says_what_it_leaves(capsys):
    status, out, _ = command(capsys, "audit", Path(__file__).parents[1] / "samples/tournament", "--workers=1")
    assert status == 0 and "Logs: 2 valid" in out and "the checks of the event are not made" in out


def test_an_event_with_no_match_yet_is_valid_so_far_and_its_name_stays_text(tmp_path, capsys):
    entries = entries_of(folder := Cup().export(tmp_path))
    entries[0]["name"] = "\x1b[2J\n  passed"
    (folder / "ledger.jsonl").write_text(signed_anew(entries))
    (folder / "standings.json").unlink()
    status, out, _ = command(capsys, "audit", folder)
    assert status == 0 and "valid so far" in out and "\x1b" not in out and "\n  passed:" not in out
