"""Random games: what they report, and that all that is bundled passes."""

import pytest

from referee.authoring.scenarios import scenarios_of
from referee.authoring.subject import Subject
from referee.authoring.testing import Mismatch, examine
from referee.compiler.build import build
from referee.game import bundled_names

COUNTER = """
seats 2
var total = 0
decision turn
move add(n in 1 to 3) in turn:
    total += n
rule main:
    while total < 40:
        ask active: turn
        active = next(active)
    finish done
"""


def findings_of(path, games=10):
    return examine(Subject(path, {}, ()), games)


@pytest.mark.slow_except("poker", "goofspiel")
@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_file_neither_aborts_nor_leaks(name, monkeypatch):
    # Its scenarios are run by tests/rules.
    monkeypatch.setattr(Subject, "suites", lambda _: [])
    monkeypatch.setattr("referee.authoring.secrecy._EAGER", 4)
    findings = findings_of(name, games=2)
    assert (findings.crashes, findings.leaks) == ([], [])
    assert findings.pairs > 0


@pytest.mark.slow_except("counter-")
@pytest.mark.parametrize(
    ("base", "fault", "message", "most_moves"),
    [
        ("counter", "after add(n) when n == 3 and total > 20: total = 1 / (n - 3)", "divides by zero", 9),
        ("counter", "after add(n) when n == 2:\n    while total > 0: total = roll(6)", "Does this loop ever end?", 1),
        ("counter", "extend move add:\n    require small: total < 5", "no legal move", 3),
        ("kn_beta46", "after promote(card): card.hp = attacker.hp", "`attacker` is none", 10),
        ("kn_beta46", "after defeat(c): defeat(c, c)", "", 20),
    ],
)
def test_a_crash_comes_with_a_short_scenario_that_does_it_again(write, monkeypatch, base, fault, message, most_moves):
    monkeypatch.setattr("referee.limits.STEPS", 2000)
    write(COUNTER, "counter")
    path = write(f"extends {base}\n{fault}\n")
    findings = findings_of(path, games=3)
    (crash,) = findings.crashes
    assert not findings.passed
    assert message in crash.fault.message
    assert 1 <= crash.replay.count("\n    play ") <= most_moves
    write(f"extends mine\n{crash.replay}\n", "mine.test")
    (trial,) = scenarios_of(path)
    assert str(crash.fault) in trial.run().actual


def test_random_games_run_the_served_code_and_fail_where_it_departs_from_the_rules(write, monkeypatch):
    def miscompiled(files, options):
        return build(files, options | {"step": 2})

    monkeypatch.setattr("referee.authoring.testing.build", miscompiled)
    findings = findings_of(write("option step = 1" + COUNTER.replace("total += n", "total += step")), games=1)
    assert (findings.decisions, findings.passed) == (20, False)
    assert findings.mismatches == [Mismatch(seed=0, decisions=1)]


def test_a_game_that_never_ends_is_reported_once_with_its_last_moves(write, monkeypatch):
    monkeypatch.setattr("referee.limits.DECISIONS", 300)
    monkeypatch.setattr("referee.authoring.crashes.LONGEST", 100)
    findings = findings_of(write(COUNTER.replace("total += n", "total = n")))
    (crash,) = findings.crashes
    assert "has not ended after 300 decisions" in crash.fault.message
    assert crash.games == 1
    assert crash.replay.startswith("# The last of 300 moves:\nplay ")


def test_the_lines_that_never_ran_are_the_authors_own_that_no_game_or_scenario_reached(write):
    write(COUNTER + "rule unasked:\n    total = 0\n", "counter")
    path = write(
        """
        extends counter
        option bonus = false
        after add(n):
            if bonus:
                total += 1
            elif n > 3:
                total += 2
            else:
                say "Plain."
        after add(n) when n > 5: total = 0
        extend move add:
            require positive: n > 0
            require not_two: n != 2
        win never when total < 0
        """
    )
    assert [(one.place.source.name, one.place.line) for one in findings_of(path).missed] == [
        ("mine", line) for line in (5, 7, 10, 12, 14)
    ]
    write('extends mine\nscenario "it":\n    with bonus = true\n    begin\n    play 0: add(1)\n', "mine.test")
    assert [one.place.line for one in findings_of(path).missed] == [7, 10, 12, 14]


def findings_with(text, tmp_path, games=8):
    (tmp_path / "counter.rules").write_text(COUNTER + "win exact when total == 7\n")
    (tmp_path / "mine.rules").write_text(f"extends counter\n{text}\n")
    return findings_of(tmp_path / "mine.rules", games)


def test_a_win_that_is_met_before_play_has_begun_is_a_warning(tmp_path):
    draft = "before main:\n    choose 1: head_start(n in 6 to 7)\n    total = n\n"
    (warning,) = findings_with(draft, tmp_path).warnings
    assert (warning.code, warning.file.endswith("counter.rules"), warning.line) == ("early_ending", True, 12)
    assert "`exact` was won before play had begun, in " in warning.message
    assert "of 8 random games" in warning.message and "8 of 8" not in warning.message
    assert findings_with(f"{draft}extend win exact when false", tmp_path).warnings == ()


def test_games_that_all_end_before_a_seat_has_moved_are_a_warning(tmp_path):
    (warning,) = findings_with("after add: finish done", tmp_path).warnings
    assert warning.message == "Every random game ended before seat 1 had made a move."
    assert findings_with("after add(n) when n == 1: finish done", tmp_path).warnings == ()


def test_seats_resign_in_random_games_if_the_rules_watch_that(tmp_path):
    assert "resignation" not in findings_with("", tmp_path).reasons
    findings = findings_with("instead of drop_out(me): total = 1 / (total - total)", tmp_path)
    (crash,) = findings.crashes
    assert (crash.games, crash.fault.line, findings.missed, findings.mismatches) == (2, 2, [], [])
    assert crash.replay.splitlines()[1:-1] == ["    begin"]
    (tmp_path / "mine.test.rules").write_text(f"extends mine\n{crash.replay}\n")
    (trial,) = scenarios_of(tmp_path / "mine.rules")
    assert "divides by zero" in trial.run().actual
