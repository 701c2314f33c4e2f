"""Records, lists of lists, changing a part of either, `let` in a definition, and none among a list's items."""

from textwrap import indent

import pytest

from referee import IllegalMove
from referee.game import Card
from tests.compiler.writing import game_of, line_of, mistakes, story

BID = "record Bid(seat: Seat, amount: Int)\nrecord Lot(cards: [Card], best: Bid?)\n"


def rules(lines, declarations=""):
    return f"{BID}{declarations}\nrule main:\n{indent(lines, '    ')}"


def after(lines, value, declarations=""):
    (told,) = story(rules(f'{lines}\nsay "= {{{value}}}"', declarations))
    return told.removeprefix("= ")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("Bid(1, 3)", "Bid(seat 1, 3)"),
        ("Bid(1, 3).amount", "3"),
        ("Bid(1, 3) == Bid(1, 3) and Bid(1, 3) != Bid(0, 3)", "true"),
        ("Lot(take(bag, 2), none)", "Lot([Opal, Opal], none)"),
        ("Lot(bag, Bid(0, 2)).best.seat", "seat 0"),
        ("last(b for b in [Bid(0, 5), Bid(1, 2)] by b.amount)", "Bid(seat 0, 5)"),
        ("[[1, 2], [], [3]]", "[1, 2], [], [3]"),
        ("[[1]] + [2, 3]", "[1], [2, 3]"),
        ("[[1]] + [[2], [3]]", "[1], [2], [3]"),
        ("[[1]] + []", "[1]"),
        ("[[1], [2], [1]] - [1]", "[2]"),
        ("[take(bag, 1)] + active.shelf", "[Opal], []"),
        ("[2] in [[1], [2]]", "true"),
        ("distinct([[1], [1], [2]])", "[1], [2]"),
        ("[n for row in [[1, 2], [3]] for n in row]", "1, 2, 3"),
        ("[row for row in [[2, 1], [1, 9]] by row]", "[1, 9], [2, 1]"),
        ("subsets([1, 2, 3], 2)", "[1, 2], [1, 3], [2, 3]"),
        ("subsets([1], 0)", "[]"),
        ("subsets([1], 2) + subsets([1], -1)", "nothing"),
        ("index_of([5, 6, 6], 6)", "1"),
        ("index_of(seats, 1)", "1"),
        ("index_of([[5]], [6])", "none"),
    ],
)
def test_a_value_is_as_the_reference_says(value, words):
    assert after("nothing", value) == words


@pytest.mark.parametrize(
    ("lines", "value", "words"),
    [
        ("xs[0] = 3", "xs", "3, 2"),
        ("let before = xs\nxs[1] += 5", "before + xs", "1, 2, 1, 7"),
        ("var grid = [[0, 0], [0]]\ngrid[0][1] -= 1\ngrid[1] += 4", "grid", "[0, -1], [0, 4]"),
        ("active.bids[0].amount += 2", "[s.bids[0].amount for s in seats]", "3, 1"),
        ("var lot = Lot([], Bid(0, 1))\nlot.best.seat = 1\nlot.cards += bag[0]", "lot", "Lot([Opal], Bid(seat 1, 1))"),
    ],
)
def test_a_part_of_a_variable_can_be_changed(lines, value, words):
    assert after(lines, value, "var xs = [1, 2]\nvar Seat.bids = [Bid(this, 1)]") == words


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("[bag has n for n in names(Card)]", "true, true, false"),
        ("[bag has no c for c in cards(Card)]", "false, false, false, false, true"),
        ("[c is n for n in [opal] for c in [bag[0], last(bag), none]]", "true, false, false"),
    ],
)
def test_has_and_is_take_a_value_that_holds_a_card_or_its_name(value, words):
    assert after("put cards(pick) in active.hand", value) == words


def test_an_index_is_worked_out_once():
    state = game_of(rules("var xs = [0, 0]\nxs[roll(2) - 1] += 1")).start(seed=1, watch=True)
    assert len(state.take_chance()) == 1


def test_a_definition_may_start_with_lets():
    spread = "def spread(xs: [Int]) -> Int:\n    let low = min(xs)\n    let high: Int = max(xs)\n    high - low"
    assert after("nothing", "spread([4, 9, 2])", spread) == "7"
    assert after("nothing", "spread([4])", spread + "\nadjust spread(xs) by count(xs)") == "1"


@pytest.mark.parametrize(
    ("lines", "value", "words"),
    [
        ("let n = first([1, 2])\nif n != none: xs += [n]", "xs", "1"),
        ("xs = [n for n in maybe if n != none]", "xs", "3, 1"),
        ("nothing", "sum(n for n in maybe if n != none)", "4"),
        ("nothing", "max(n for n in maybe if n != none) + 1", "4"),
        ("nothing", "sorted(n for n in maybe if n is not none)", "1, 3"),
        ("let rows: [[Int]] = [[n] for n in maybe if n != none]", "rows", "[3], [1]"),
        # What the first release inferred is inferred still.
        ("let n = first([1])\nif n == none: stop\nvar m = n\nm = none", "m", "none"),
    ],
)
def test_what_is_known_not_to_be_none_can_be_used_as_a_value(lines, value, words):
    assert after(lines, value, "var xs: [Int]\ndef maybe = [3, none, 1]") == words


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("xs[2] = 0", "There is no item 2 in a list of 2"),
        ("xs[-1] = 0", "There is no item -1"),
        ("lot.best.amount = 1", "`lot.best` is none"),
        ("xs = [n for n in [1, none]]", "[…]` is none"),
        ("lot.best = Bid(0, 1000000000000000 + 1)", "A number has passed the limit"),
        ("rows = [[1000000000000000 + 1]]", "A number has passed the limit"),
        ("rows = [1 to 99999, []]", "limit of 100,000 items"),
        ("rows = [1 to 100000 for n in 1 to 100000]", "limit of 100,000 items"),
        ("rows = [1 to 60000 for n in 1 to 2 by n]", "limit of 100,000 items"),
        ("repeat 200: rows += 1 to 1000", "limit of 100,000 items"),
        ("rows[0] = 1 to 100000", "limit of 100,000 items"),
        ("rows = subsets(1 to 1000, 500)", "limit of 100,000 items"),
    ],
)
def test_a_fault_names_its_line(line, message):
    text = rules(line, "var xs = [1, 2]\nvar rows = [[0]]\nvar lot = Lot([], none)")
    fault = game_of(text).start(seed=1).result.fault
    assert (fault.line, fault.guard) == (line_of(text, line), False) and message in fault.message


def test_the_limit_itself_is_allowed():
    assert after("let rows = [1 to 99998, []]", "count(rows[0])") == "99998"


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ("record A(b: [B])\nrecord B(a: A?)", "cycle", "would hold itself"),
        ("record A(x: Int, x: Int)", "duplicate", "two fields"),
        ("record A(x)", "type", "Say what `x` is"),
        ("record A()", "too_large", "from 1 to 100 fields"),
        (f"record A({', '.join(f'x{n}: Lot' for n in range(21))})", "too_large", "from 1 to 100 fields"),
        ("".join(f"record R{n}(x: R{n + 1})\n" for n in range(999)) + "record R999(x: Int)", "too_deep", "6 deep"),
        ("def f = [[[[[[[1]]]]]]]", "too_deep", "6 deep"),
        ("record Int(x: Bool)", "duplicate", "built-in type"),
        ("def f = Bid(0)", "arguments", "takes 2 (Seat, Int)"),
        ("def f = Bid", "type", "write `Bid(…)`"),
        ("def f = Bid(0, 1).amont", "unknown_name", "Did you mean `amount`?"),
        ("def f = Bid(0, 1) < Bid(0, 2)", "type", "a whole number is needed"),
        ("var f = [[]]", "type", "Say what it will hold"),
        ("var f: Bid", "missing", "a first value"),
        ("extend kind Gem: has bid: Bid?", "type", "An attribute is"),
        ("rule r(xs: [Int]): xs[0] = 1", "not_assignable", "`var`"),
        ("rule r: bag[0] = bag[1]", "not_assignable", "`put`"),
        ("def f =\n    let a = 1\n    a + 1", "syntax", "starts with `:`"),
        ("rule r:\n    ask 0: d\n    otherwise:\n        nothing\ndecision d", "syntax", "at the end of the line"),
        ('replace game "Mine"', "syntax", "`win` or `zone`, but found `game`. To change the title"),
        ("def f:\n    let a = nobody\n    a + 1", "unknown_name", "`nobody`"),
    ],
    ids=lambda part: part[:30],
)
def test_a_mistake_is_named(text, code, message):
    found = mistakes(game_of, rules("nothing", text))
    assert {one.code for one in found} == {code} and message in found[0].message


MELDS = (
    BID
    + """
var Seat.laid: [[Card]]
var lot = Lot([], none)
decision turn
move lay(meld in subsets(me.hand, 2) if meld[0].name == meld[1].name) in turn:
    require cheap: meld[0] is opal else "{meld} is too dear."
    me.laid += meld
    put meld in me.shelf
move bid(offer in [Bid(me, n) for n in 1 to 2]) in turn: lot = Lot(me.hand, offer)
move point(card in [first(me.shelf), last(me.hand)]) in turn
rule main:
    put bag in active.hand
    repeat 3: ask active: turn
"""
)


def test_a_parameter_goes_over_lists_and_records_and_skips_none():
    moves = game_of(MELDS).start(seed=1).legal_moves(0)
    assert [str(move) for move in moves] == [
        *("lay([Opal [1], Opal [2]])", "bid(Bid(seat 0, 1))", "bid(Bid(seat 0, 2))", "point(Pick [5])")
    ]
    assert [move.args for move in moves[:2]] == [((Card(1, "opal"), Card(2, "opal")),), ((0, 1),)]


def test_a_view_holds_a_record_as_the_list_of_its_fields_and_names_no_unseen_card():
    state = game_of(MELDS + "zone deck: shuffled\nafter lay:\n    put me.hand in deck\n    put deck in me.hand").start(
        seed=1
    )
    assert state.submit(0, "lay", [[1, 2]]) == {"move": "lay", "args": {"meld": ["opal#1", "opal#2"]}}
    state.submit(0, "bid", {"offer": [0, 2]})
    view = state.view(1).data
    assert view["values"]["lot"] == [[{"handle": 0}] * 3, [{"seat": 0}, 2]]
    assert [[card["name"] for card in meld] for meld in view["seats"][0]["values"]["laid"]] == [["opal", "opal"]]


@pytest.mark.parametrize(
    ("name", "argument", "message"),
    [
        ("lay", [3, 4], "Ruby, Ruby is too dear."),
        ("lay", [1, 3], "Opal, Ruby cannot be the `meld`"),
        ("lay", [1, 2, 3], "not available"),
        ("lay", 1, "must be a list"),
        ("bid", [0], "must be a list of its `seat`, `amount`"),
        ("bid", [0, 3], "not available"),
    ],
)
def test_a_wrong_list_or_record_is_refused(name, argument, message):
    with pytest.raises(IllegalMove, match=message):
        game_of(MELDS).start(seed=1).submit(0, name, [argument])


OTHERS = """
decision turn
move take_two(pair in [[c] for c in next(me).hand]) in turn
rule main:
    put ORDER in seats[1].hand
    SHOW
    ask 0: turn
"""


def test_a_seat_is_not_offered_a_list_with_a_card_that_it_cannot_see():
    state = game_of(OTHERS.replace("ORDER", "bag").replace("SHOW", "put seats[1].hand[0] in seats[1].hand")).start(
        seed=1
    )
    assert "cannot see" in state.result.fault.message


def test_the_order_of_offered_lists_does_not_tell_how_a_hand_is_held():
    texts = (OTHERS.replace("ORDER", order).replace("SHOW", "nothing") for order in ("bag", "reversed(bag)"))
    one, other = ([move.args for move in game_of(text).start(seed=1).legal_moves(0)] for text in texts)
    assert one == other and len(one) == 5


def test_lists_made_from_a_seats_own_hand_need_no_tracking_of_knowledge():
    assert not game_of(MELDS).engine.program.needs_knowledge


def test_a_sample_keeps_the_cards_inside_values_in_step_with_the_table():
    text = f"""{BID}
zone deck: shuffled
private var lots: [Lot]
decision turn
move go in turn
rule main:
    put bag in deck
    deal 2 from deck to seats[1].hand
    let kept = [Lot(seats[1].hand, none)]
    lots = kept
    ask 0: turn
    let in_step = kept == lots and lots[0].cards == seats[1].hand
    finish done paying [if in_step then 1 else 0, sum(c.worth for c: Gem in hand)]
"""
    state, payoffs = game_of(text).start(seed=1), set()
    for seed in range(20):
        sample = state.resample(0, seed)
        sample.submit(0, "go")
        payoffs.add(sample.result.payoffs)
    assert {same for same, _ in payoffs} == {1} and len(payoffs) > 1


def test_describe_lists_the_fields_of_each_record():
    described = game_of(MELDS).describe()
    assert described["records"][0]["fields"] == [{"name": "seat", "type": "Seat"}, {"name": "amount", "type": "Int"}]
    assert "Lot(cards: [Card], best: Bid?)" in [one["signature"] for one in described["names"]]
    assert described["moves"][1]["params"] == [{"name": "offer", "type": "Bid"}]
