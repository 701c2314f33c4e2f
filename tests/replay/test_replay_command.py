import json

import pytest

from tests.replay.matches import DUEL, TIME, bundled, command, eventful, records_of, seated


@pytest.fixture
def replay(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(log, *flags):
        (tmp_path / "match.jsonl").write_bytes(log)
        return command(capsys, "replay", "match.jsonl", *flags)

    return run


def test_a_replay_reaches_the_result_of_the_match(replay):
    table = seated(bundled("kn_beta46")).play()
    status, out, _ = replay(table.log, "--json")
    found = json.loads(out)
    assert status == 0
    assert {name: found[name] for name in ("winners", "reason", "decisions")}.items() <= table.match.result.items()
    story = [text for passage in found["story"] for text in passage["text"]]
    assert any(" attacks with " in text and "+ power" in text for text in story)


@pytest.mark.slow
def test_the_story_has_refusals_and_timeouts_and_a_seats_story_only_what_it_knew(replay):
    everything, first, second = (replay(eventful().log, *view)[1] for view in ([], ["--view", "0"], ["--view", "1"]))
    assert "Seat 1 runs out of time." in everything
    assert ["Seat 1 is refused cheat" in story for story in (everything, first, second)] == [True, False, True]
    assert ["Seat 0 chooses “scheme”" in story for story in (everything, first, second)] == [True, True, False]


@pytest.mark.slow
def test_the_table_at_a_move_is_what_that_viewer_saw_live(replay):
    log = seated().play().log
    for view, viewer in (("1", 1), ("spectator", None)):
        live = seated().play(4).match.state.view(viewer).data
        assert json.loads(replay(log, "--at", 4, "--view", view, "--json")[1])["table"] == live
    out = replay(log, "--at", 2, "--view", 0)[1]
    assert "Seat 0 (north), to decide turn" in out
    assert out.count("hand (4): ") == out.count("hand (4)\n") == 1


def test_a_damaged_log_is_told_up_to_its_first_bad_line_which_is_named(replay):
    lines = eventful().log.splitlines()
    status, out, err = replay(b"\n".join([*lines[:9], lines[9][:30], *lines[10:]]))
    assert status == 1
    assert "Seat 1 chooses “scheme”" in out and "wins" not in out
    assert err.startswith("referee: match.jsonl: line 10: this is not JSON")


@pytest.mark.slow
def test_an_unsigned_log_replays_with_a_warning_and_a_cut_one_does_not(replay):
    status, _, err = replay(seated(signer=None).play().log)
    assert status == 0 and "not signed" in err
    status, _, err = replay(b"\n".join(eventful().log.splitlines()[:-1]))
    assert status == 1 and "before its seal" in err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--view", "2"], "seats 0 to 1"),
        (["--at", "99"], "has 8 moves"),
        (["--html", "match.jsonl"], "over the log"),
        (["--html", "no/such/folder.html"], "there is no folder"),
        (["--set", "round=2"], "Did you mean `rounds`"),
        (["--at", "1", "--html", "x.html"], "give one"),
    ],
)
def test_a_wrong_request_is_a_usage_error(replay, flags, cause):
    status, _, err = replay(eventful().log, *flags)
    assert status == 2 and cause in err


def difference(replay, tmp_path, log, rules):
    (tmp_path / "other.rules").write_text(rules)
    status, out, _ = replay(log, "--with" if rules.startswith("extends") else "--rules", "other.rules", "--json")
    assert status == 0
    return json.loads(out)


def first_move_with(log, card):
    moves = [record for record in records_of(log) if record["type"] == "move"]
    return next(number for number, move in enumerate(moves, 1) if move["args"].get("card", "").startswith(card))


def test_other_rules_part_at_the_first_move_that_changes_the_table(replay, tmp_path):
    log = seated().play().log
    found = difference(replay, tmp_path, log, DUEL.replace("x4, power 3", "x4, power 4"))["difference"]
    assert found["move"] == first_move_with(log, "ogre")
    assert found["what"][0].startswith("`score` of seat")
    assert "power 3" in found["logged"][1] and "power 4" in found["other"][1]


def test_a_house_rule_goes_on_top_of_the_logs_own_rules(replay, tmp_path):
    log = seated().play().log
    found = difference(
        replay,
        tmp_path,
        log,
        'extends duel\nextend move fight:\n    require no_ogres: card is not ogre else "No ogres."\n',
    )
    assert found["difference"]["move"] == first_move_with(log, "ogre")
    assert "No ogres." in found["difference"]["what"][0]
    assert "could no longer" in found["other_choices"]["what"][0]


def test_rules_that_add_only_what_was_never_used_make_no_difference(replay, tmp_path):
    more = DUEL + 'card elf "Elf": Fighter x3, power 2\nvar mood = 3\nmove dance in turn\n'
    found = difference(replay, tmp_path, eventful().log, more)
    assert found["difference"] is None
    assert (found["other_choices"]["move"], found["other_choices"]["what"]) == (2, ["Seat 0 could also: dance"])


def test_an_option_that_ends_the_match_sooner_is_found_at_that_move(replay):
    out = replay(eventful().log, "--set", "rounds=2")[1]
    assert "first goes differently at move 6" in out and "The result: null in the log" in out


@pytest.mark.slow
def test_a_bundled_house_rule_can_be_tried_on_a_log(replay):
    log = seated(bundled("kn_beta46")).play().log
    moves = [record for record in records_of(log) if record["type"] == "move"]
    first_roll = next(
        n for n, move in enumerate(moves, 1) if any(one["kind"] == "roll" for one in move.get("chance", ()))
    )
    assert json.loads(replay(log, "--with", "house/two_dice", "--json")[1])["difference"]["move"] == first_roll


@pytest.mark.slow
def test_a_note_is_told_as_one_line_of_text_to_those_who_may_know_it(replay):
    table = seated()
    table.take(table.match.submit_index(0, 0, [], TIME, note="bluff\x1b[2J\n    2  Seat 1 resigns"))
    log, shown = table.play().log, "note: bluff\\x1b[2J\\n    2  Seat 1 resigns\n"
    stories = [replay(log, *flags)[1] for flags in ([], ["--at", 0], ["--view", 0], ["--view", 1])]
    assert [shown in story for story in stories] == [True, True, True, False]
