from pathlib import Path

from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811

GAME = """seats 2
card ace: Card
card king: Card x2
zone deck: shuffled
zone Seat.hand: private
start in deck
var total = 0
decision turn
move add in turn:
    total += 1
rule main:
    deal 1 from deck to seats[1].hand
    repeat 4:
        ask active: turn
scenario "adding":
    begin
    play 0: add
    expect total == 1
"""


def run(referee, extra, *flags):
    Path("game.rules").write_text(GAME + extra)
    return referee("test", "game.rules", *flags)


def test_sound_rules_pass_and_give_the_same_report_each_time(referee):
    ran = run(referee, "", "--json", "--games", "7")
    assert (ran.status, ran.json["passed"], ran.json["games"], ran.json["decisions"]) == (0, True, 7, 28)
    assert ran.json == run(referee, "", "--json", "--games", "7").json


def test_a_failed_scenario_fails_the_run(referee):
    ran = run(referee, 'scenario "wrong":\n    expect total == 2\n')
    assert ran.status == 1
    assert "game.rules:20: expect total == 2\n          expected: 2\n          actual:   0\n" in ran.out
    assert run(referee, 'scenario "wrong":\n    expect total == 2\n', "--only", "add").status == 0
    assert run(referee, "", "--only", "absent").status == 2


def test_a_crash_fails_the_run(referee):
    extra = "after add when total == 3: total = 1 / (total - 3)\n"
    (crash,) = run(referee, extra, "--json").json["crashes"]
    assert (crash["line"], crash["replay"].count("play 0: add")) == (19, 3)
    ran = run(referee, extra)
    assert (ran.status, crash["replay"] in ran.out) == (1, True)


def test_a_leak_fails_the_run_and_shows_both_games(referee):
    extra = 'after add when total == 2: say "{first(seats[1].hand).name}"\n'
    (leak,) = run(referee, extra, "--json").json["leaks"]
    assert (leak["line"], leak["kind"], leak["seat"]) == (19, "message", 0)
    assert sorted(leak["seen"]) == ['it is told "Ace"', 'it is told "King"']
    ran = run(referee, extra)
    assert (ran.status, "game.rules:19: after add" in ran.out) == (1, True)


def test_a_line_that_never_ran_fails_only_a_strict_run(referee):
    extra = "after add when total > 9: total = 0\n"
    ran = run(referee, extra)
    assert (ran.status, "game.rules:19: never ran: after add" in ran.out) == (0, True)
    assert run(referee, extra, "--strict").status == 1


def test_a_scenario_that_does_not_parse_is_not_skipped(referee):
    ran = run(referee, 'scenario "broken"\n    begin\n', "--json")
    assert (ran.status, ran.json["diagnostics"][0]["line"]) == (1, 19)
