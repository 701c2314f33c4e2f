"""Effects that last, and effects that wait."""

import pickle

import pytest

from referee import limits
from referee.game import snapshot
from tests.compiler.writing import game_of, mistakes, on_kn, said, story

GAME = """
def glow(g: Gem) = g.worth
rule day(me: Seat): nothing
rule hit(c: Card, force: Int): say "hit {force}"
rule smash(c: Card): put c in bag
decision wait
move pass in wait
rule main:
    let gem = cards(opal)[0]
    let other = cards(ruby)[0]
    put [gem, other] in seats[0].shelf
"""
GLOW = "say '{gem.glow}'"


def played(lines):
    return GAME + "".join(f"    {line}\n" for line in lines.split("; "))


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        (f"adjust glow(gem) by 2; adjust glow(gem) to value * 10; {GLOW}; say '{{other.glow}}'", ["30", "5"]),
        (f"adjust glow(g) by g.worth when g != other; {GLOW}; say '{{other.glow}}'", ["2", "5"]),
        (f"adjust glow(gem) by other.glow; adjust glow(other) by 9; {GLOW}", ["6"]),
        (f"var n = 1; adjust glow(gem) to value + n; n = 5; {GLOW}", ["2"]),
        (f"adjust glow(gem) by 2 until day(1); day(0); {GLOW}; day(1); {GLOW}", ["3", "1"]),
        (f"adjust glow(gem) by 2 until day(s) when s == 1; day(0); {GLOW}; day(1); {GLOW}", ["3", "1"]),
        (f"adjust glow(gem) by 2; put gem in seats[1].shelf; {GLOW}; put gem in bag; {GLOW}", ["3", "1"]),
        (f"repeat 3: adjust glow(gem) by 2; cancel first(gem.effects); {GLOW}; cancel effects; {GLOW}", ["5", "1"]),
        ("after hit(gem, n): say 'ouch {n}'; hit(other, 1); hit(gem, 2)", ["hit 1", "hit 2", "ouch 2"]),
        ("instead of hit(gem, n) once: nothing; hit(gem, 1); hit(gem, 2)", ["hit 2"]),
        ("repeat 2:;   instead of hit(c, n): proceed(c, n * 2); hit(gem, 1)", ["hit 4"]),
        ("before hit once: hit(gem, 9); hit(gem, 1); hit(gem, 2)", ["hit 9", "hit 1", "hit 2"]),
        ("after smash(gem) once: say 'crack'; smash(gem); smash(gem)", ["crack"]),
        (
            "after hit(c, n) once:;   after hit(d, m): say '{n} then {m}'; hit(gem, 1); hit(gem, 2)",
            ["hit 1", "hit 2", "1 then 2"],
        ),
        ("after put(c, into) when into == bag: say '{c}'; smash(other)", ["Ruby"]),
        ("after day(1): nothing; say '{count(seats[1].effects)} {count(seats[0].effects)}'", ["1 0"]),
        ("whenever hit(gem, n) once: say 'later {n}'; hit(gem, 1); hit(gem, 2)", ["hit 1", "hit 2", "later 1"]),
        ("for n in 1 to 2:;   later: say '{n}'; say 'first'; check wins; say 'last'", ["first", "1", "2", "last"]),
        (
            "after hit(c, n) once when n > 1: say 'big'; hit(gem, 1); hit(gem, 2); hit(gem, 3)",
            ["hit 1", "hit 2", "big", "hit 3"],
        ),
        ("whenever day: say 'x'; after day: resolve duplicate(last(pending)); day(0); say 'y'", ["x", "y", "x"]),
        (f"adjust glow(gem) by 2; let twin = duplicate(effects[0]); {GLOW}; cancel twin; {GLOW}", ["5", "3"]),
        ("after day(0) on gem: say 'poison'; day(0); smash(gem); day(0)", ["poison"]),
        ("for n in 1 to 3:;   later from gem: say '{n}'; cancel pending[0]; resolve last(pending)", ["3", "2"]),
    ],
)
def test_effects(lines, told):
    assert story(played(lines)) == told


@pytest.mark.parametrize(
    ("until", "seen"),
    [("until night", "311"), ("until next night", "331"), ("until before night", "311")],
)
def test_an_effect_that_starts_inside_the_rule_that_ends_it(until, seen):
    text = f"""
def glow = 1
rule night(n: Int):
    if n == 0: adjust glow by 2 {until}
    say "{{glow}}"
rule main:
    for n in 0 to 2: night(n)
"""
    assert "".join(story(text)) == seen


def test_views_and_events_show_effects_with_their_source():
    lines = (
        "adjust glow(gem) by -2 until next day(0) from other; put create(pick) in seats[0].hand; "
        "after day(1) from seats[0].hand[0] as 'Haunted by {other}': nothing; later from gem as 'A spell': nothing; "
        "ask 0: wait"
    )
    game = game_of(played(lines) + "rule resolve_pending: nothing")
    state = game.start(1)
    view = state.view(1).data
    gem, other = {"handle": 1, "name": "opal"}, {"handle": 3, "name": "ruby"}
    assert view["effects"] == [
        {"text": "glow -2", "until": "the next “day” ends", "on": gem, "source": other},
        {"text": "Haunted by Ruby", "on": {"seat": 1}, "source": {"handle": 0}},
    ]
    assert view["pending"] == [{"text": "A spell", "source": gem}]
    assert state.view(0).data["effects"][1]["source"]["name"] == "pick"
    assert [event["text"] for event in state.history(1) if event["type"] == "effect"] == [
        "On Opal: glow -2, until the next “day” ends.",
        "On seat 1: Haunted by Ruby.",
    ]
    for copy in (pickle.loads(pickle.dumps(state)), snapshot.restore(game, snapshot.dump(state)), state.resample(1, 4)):
        assert copy.view(1).data == view


def test_an_effect_on_a_card_in_a_hand_is_seen_only_by_its_holder():
    state = game_of(
        played("let held = create(ruby); put held in seats[0].hand; adjust glow(held) by 1; ask 0: wait")
    ).start(1)
    for seat, seen in ((0, 1), (1, 0)):
        assert len(state.view(seat).data["effects"]) == seen
        assert sum(event["type"] == "effect" for event in state.history(seat)) == seen


def test_a_win_notices_an_effect():
    text = played("check wins; adjust glow(gem) by 50") + "win bright when any(g.glow > 40 for g: Gem in me.shelf)"
    assert game_of(text).start(1).result.reason == "bright"


@pytest.mark.parametrize("line", ["adjust glow(gem) by 1", "later: nothing"])
@pytest.mark.parametrize("extra", [0, 1])
def test_the_limit_on_effects(line, extra):
    fault = game_of(played(f"repeat {limits.EFFECTS + extra}:;   {line}")).start(1).result.fault
    assert bool(fault and "More than 1,000 effects" in fault.message) == bool(extra)


def test_a_stack_lets_a_seat_answer_what_is_pending():
    text = """
decision answer
move pass in answer
move counter in answer:
    let victim = last(pending)
    later: cancel victim
move cast in answer:
    later: say "cast"
rule resolve_pending:
    while count(pending) > 0:
        let before = count(pending)
        ask 1: answer
        if count(pending) == before:
            resolve last(pending)
rule main:
    later: say "first"
    later: say "second"
"""
    state = game_of(text).start(1)
    for name in ("counter", "cast", "pass", "pass", "pass"):
        state.apply(1, next(move for move in state.legal_moves(1) if move.name == name))
    assert state.result.reason == "ended"
    assert said(state) == ["cast", "first"]


def test_a_long_chain_that_ends_is_played_out():
    text = """
var Seat.life = 1000
rule lose(me: Seat):
    me.life -= 1
    check wins
rule gain(me: Seat): me.life += 1
whenever lose(me): gain(next(me))
whenever gain(me): lose(next(me))
win drained when next(me).life <= 0
rule main: lose(1)
"""
    assert game_of(text).start(1).result[:2] == ((0,), "drained")
    endless = game_of(text.replace("me.life -= 1", "nothing")).start(1).result.fault
    assert "100,000 steps" in endless.message


def on_the_field(cards, lines):
    steps = "".join(f"    {line}\n" for line in lines)
    return said(on_kn(f"extends kn_beta46\n{cards}\nreplace rule main:\n{steps}").start(1))


def test_a_card_that_has_left_play_is_read_as_it_was():
    cards = """
card bomb "Bomb": Character, rank E, series fool, power 1, hp 1
    whenever defeat(this):
        say "= {power(this)} {this.controller} {this.zone}"
        choose this.controller: blast(c in enemies(this.controller))
"""
    lines = ["let bomb = cards(bomb)[0]", "put bomb in seats[1].characters", "put cards(longbow)[0] in bomb.under"]
    lines += ["put cards(squire)[0] in seats[0].characters", "damage(bomb, 5, bomb)"]
    steps = "".join(f"    {line}\n" for line in lines)
    state = on_kn(f"extends kn_beta46\n{cards}\nreplace rule main:\n{steps}").start(1)
    assert said(state)[-1] == "= 3 seat 1 seat 0's captives"
    assert [move.args[0].name for move in state.legal_moves(1)] == ["squire"]


def test_cards_that_fall_together_hear_of_each_other():
    cards = """
card mourner "Mourner": Character x2, rank E, series cleric, power 4, hp 1
    whenever defeat(c) when c != this and c.controller == this.controller:
        say "mourned for {this.controller}"
"""
    lines = ["put cards(mourner) in seats[0].characters", "take_effect(cards(cold_stare)[0])"]
    assert on_the_field(cards, lines).count("mourned for seat 0") == 2


@pytest.mark.parametrize("comer", ["caller", "squire"])
def test_only_those_that_were_there_hear(comer):
    cards = """
card listener "Listener": Character, rank E, series fool, power 1, hp 1
    whenever enter(me, c) when c != this: say "heard {c}"
card caller "Caller": Character, rank E, series fool, power 1, hp 1
    after enter(me, this): put cards(listener) in me.characters
after enter(me, c: squire): put cards(listener) in me.characters
"""
    assert on_the_field(cards, [f"enter(0, cards({comer})[0])", "enter(0, cards(acolyte)[0])"]) == ["heard Acolyte"]


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("say '{effects}'", "type", "`.source`"),
        ("choose 0: end(e in pending)", "type", "`.source`"),
        ("pending = []", "not_assignable", "`cancel`"),
        ("adjust glow(gem, other) by 1", "arguments", "Too many names"),
        ("adjust glow(gem) to gem.glow + value", "cycle", "cannot ask"),
        ("adjust glow(gem) by 1 until dya", "unknown_name", "`day`"),
        ("cancel gem", "type", "Effect"),
        ("let t = {1: 2}; later: say '{t[1]}'", "type", "cannot keep the table"),
    ],
)
def test_mistakes(line, code, words):
    (found,) = mistakes(game_of, played(line))
    assert found.code == code
    assert words in found.message


def test_a_new_name_that_looks_like_a_variable_is_warned_of():
    game = game_of(played("after hit(chosen): nothing") + "var chosen: Card?")
    assert any(found.code == "misleading" and "`let`" in found.message for found in game.warnings)
