"""Each planted leak is marked `# leaks KIND`, on the line that the secrecy test must name."""

import re
import textwrap

import pytest

from referee.authoring.subject import Subject
from referee.authoring.testing import examine

DUEL = """
seats 2
kind Plain:
    has value: Int
kind Guard:
    has value: Int = 0
card low: Plain x5, value 1
card high: Plain x5, value 2
card guard: Guard x3
zone deck: shuffled
zone pile: public
zone Seat.hand: private
zone Seat.backs: public, in play, face down
start in deck
var total = 0
secret var Seat.code = 0
decision turn
decision answer
move wait in turn, answer
move lay(card in me.hand) in turn:
    put card in me.backs
rule take_turn(me: Seat):
    deal 1 from deck to me.hand
    ask me: turn
rule main:
    for seat in seats:
        deal 1 from deck to seat.hand
        seat.code = random(1 to 3)
    repeat 8:
        take_turn(active)
        active = next(active)
"""

LEAKS = {
    "a requirement on the other hand": """
        extend move lay:
            require fine: true
            require unguarded: next(me).hand has no Guard  # leaks requirement
        """,
    "a requirement on the deck, through a definition": """
        def safe = count(c for c: Guard in deck) > 1
        move peek in turn:
            require safe_now: safe  # leaks requirement
        """,
    "a filter on cards that lie face down": """
        move smash(card: Guard in next(me).backs) in turn:  # leaks requirement
            total += 1
        """,
    "how many may be picked": """
        move drop(some in me.hand pick 0 to count(c for c: Guard in next(me).hand)) in turn:  # leaks requirement
            put some in pile
        """,
    "a requirement on what was picked": """
        move drop(some in me.hand pick 1 to 2) in turn:
            require beats: sum(c.value for c in some) > sum(c.value for c in next(me).backs)  # leaks requirement
            put some in pile
        """,
    "a requirement on a secret": """
        move guess(n in 1 to 3) in turn:
            require right: n == next(me).code  # leaks requirement
        """,
    "which requirement refuses": """
        move never in turn:
            require one: next(me).hand has Guard  # leaks requirement
            require two: false
        """,
    "the words of a refusal": """
        move never in turn:
            require no: false else "They hold {sum(c.value for c in next(me).hand)}."  # leaks message
        """,
    "the words of a message": """
        after lay(card):
            total += 1
            say "That was {card.name}."  # leaks message
        """,
    "a message before the first decision": """
        before take_turn(me) when count(deck) == 11:
            say "{me} starts with {first(me.hand).name}."  # leaks message
        """,
    "whether something is said": """
        after take_turn(me):
            if me.hand has Guard:  # leaks message
                say "Somebody looks smug."
        """,
    "the amount of a lasting effect": """
        def might(me: Seat) = 1
        after take_turn(me):
            adjust might(me) by sum(c.value for c in me.hand) until next take_turn(me)  # leaks message
        """,
    "whether a lasting effect starts": """
        def might(me: Seat) = 1
        after take_turn(me):
            if me.hand has Guard:  # leaks message
                adjust might(me) by 1 until next take_turn(me)
        """,
    "whether an effect is put off": """
        rule resolve_pending:
            nothing
        after take_turn(me):
            if me.hand has Guard:
                later:  # leaks display
                    total += 1
        """,
    "whether a deferred trigger hears": """
        rule resolve_pending:
            nothing
        whenever wait when active.hand has Guard:  # leaks display
            total += 1
        """,
    "a question asked only of those who can answer": """
        after take_turn(me):
            total += 1
            if next(me).hand has Guard:  # leaks question
                ask next(me): answer
        """,
    "a question skipped for want of a legal move": """
        decision block
        move block_with(card: Guard in me.hand) in block
        after take_turn(me):
            ask next(me): block otherwise:  # leaks question
                nothing
        """,
    "a question from a card that lies face down": """
        extend kind Guard:
            after take_turn(me) when this in me.backs:  # leaks question
                ask me: answer
        """,
    "who is asked": """
        after take_turn(me):
            ask (if me.hand has Guard then me else next(me)): answer  # leaks question
        """,
    "a question that depends on a secret": """
        after take_turn(me) when me.code == 2:  # leaks question
            ask me: answer
        """,
    "a public variable": """
        after take_turn(me):
            total = sum(c.value for c in me.hand)  # leaks variable
        """,
    "a display": """
        def strength(me: Seat) = sum(c.value for c in me.hand)
        display Seat.strength  # leaks display
        """,
}

SOUND = {
    "nothing added": "",
    "a requirement on one's own hand and secret": """
        extend move lay:
            require guarded: me.hand has Guard or me.code == 1 else "You hold {count(c for c: Plain in me.hand)}."
        """,
    "cards shown before they are spoken of": """
        after take_turn(me):
            show me.hand
            total = sum(c.value for c in me.hand)
            say "{me} holds {total}."
            if me.hand has Guard:
                ask me: answer
        """,
    "a lasting effect of cards that were shown": """
        def might(me: Seat) = 1
        after take_turn(me):
            show me.hand
            adjust might(me) by sum(c.value for c in me.hand) until next take_turn(me)
        """,
    "a card that springs from hiding": """
        after take_turn(me):
            for card: Guard in next(me).backs:
                put card in pile
                say "{card} springs."
                ask me: answer
        """,
    "words for the holder alone": """
        after take_turn(me):
            say "You hold {sum(c.value for c in me.hand)}." to me
        """,
    "a card turned up from the deck": """
        after lay(card):
            for up in top(deck, 1):
                put up in pile
                total += up.value
                say "It is worth {up.value}."
        """,
    "a showdown": """
        win guarded when count(me.hand) > 2 and count(c for c: Guard in me.hand) > 1
        """,
    "a secret told": """
        after main:
            say "The code was {seats[0].code}."
        move confess in turn:
            total = me.code
        """,
    "a question asked whatever is held": """
        move block_with(card: Guard in me.hand) in answer:
            put card in pile
        after take_turn(me):
            ask next(me): answer
        """,
    "a line marked as meant": """
        after take_turn(me):
            if me.hand has Guard:
                say "Somebody looks smug."  # Reveals a guard, as the rulebook says.
        """,
}


def leaks_of(write, text, base="duel", games=20):
    write(DUEL, "duel")
    path = write(f"extends {base}\n{textwrap.dedent(text)}")
    findings = examine(Subject(path, {}, ()), games)
    assert findings.pairs > 50
    assert not findings.crashes
    lines = enumerate(path.read_text().splitlines(), 1)
    planted = [("mine", number, found[1]) for number, line in lines if (found := re.search(r"# leaks (\w+)", line))]
    return [(leak.place.source.name, leak.place.line, leak.kind) for leak in findings.leaks], planted


@pytest.mark.slow_except("the other hand", "the words of", "who is asked", "a display")
@pytest.mark.parametrize("name", LEAKS)
def test_a_planted_leak_is_found_at_its_line(write, name):
    found, planted = leaks_of(write, LEAKS[name])
    assert found == planted != []


@pytest.mark.slow_except("nothing added", "a showdown", "marked as meant")
@pytest.mark.parametrize("name", SOUND)
def test_a_fair_reveal_raises_no_alarm(write, name):
    assert leaks_of(write, SOUND[name])[0] == []


@pytest.mark.slow
def test_leaks_are_found_among_the_lines_of_a_large_game(write):
    text = """
        extend check can_target:
            require no_trap: target is not Character or target.under has no Trap  # leaks requirement
        after activate(card: Lock) when active.hand has Pressure:  # leaks question
            ask active: answer_event
        """
    found, planted = leaks_of(write, text, "kn_beta46", games=12)
    assert found == planted
