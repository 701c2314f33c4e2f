"""The table as it is drawn, and moves as they are typed."""

import io
import random

import pytest
from rich.cells import cell_len
from rich.console import Console

import referee
from referee.game import Source, compile_sources, complete_upload
from referee.service import wire as server_wire
from referee.story import Storyteller, Wording
from referee.terminal.drawing import Drawing
from referee.terminal.menu import Menu, NotUnderstood, draw_choice, read_picks
from referee.terminal.values import plain_description, plain_event
from referee.translation import UNTRANSLATED
from referee.v1.match_pb2 import Update
from referee.v1.table_pb2 import Decision, View
from referee_client import Choice, Move, wire
from tests.game.plays import BUNDLES, short

RULES = """game "Yard"
seats 2
kind Beast:
    has size: Int
    text "Costs [bold]{this.size}[/bold]."
card ox "Old Ox": Beast x3, size 5
card cat "竹林貓": Beast x1, size 1
card owl "[red]Owl:smile:": Beast x1, size 2
zone deck: shuffled
zone Seat.hand: private
zone Seat.yard of Beast: public, in play
var Beast.fed in yard = 1
start in deck
decision turn "Go."
move feed(card: Beast in me.hand, eater: Beast in me.yard) in turn:
    require smaller: card.size < eater.size else "{card} is too big."
move free(card: Beast in me.hand) in turn
move 下注(amount in [1, 2, 3, 4, 5, 6, 7]) in turn
move rest in turn
rule main:
    deal 5 from deck to active.hand
    repeat 2:
        put first(card for card in active.hand if card is ox) in active.yard
    ask active: turn
    finish done
"""


def seen(state, seat, tr=UNTRANSLATED):
    """The drawing and the menu, from what the server would send."""
    game = wire.game(server_wire.game(state.game.describe(), ""))
    reader = wire.Reader(game.cards)
    view = reader.view(View.FromString(server_wire.view(state.view(seat).data)))
    decision = reader.decision(Decision.FromString(server_wire.decision(state.decision(seat), 1)))
    drawing = Drawing(
        game, Wording(plain_description(game.description), tr), view, ["Ann", "[b]Bo\x1b[2J"], decision.moves
    )
    return drawing, Menu(decision, drawing)


def drawn(*parts, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(*parts)
    return console.file.getvalue()


@pytest.fixture(scope="module")
def yard():
    return seen(compile_sources([Source("yard", RULES)]).start(1), 0)


def test_chinese_text_lines_up(yard):
    rows = [line for line in drawn(yard[0].table()).splitlines() if "Beast, size " in line]
    assert any("竹林貓" in row for row in rows) and len(rows) == 3
    assert len({cell_len(row.partition("Beast, size ")[0]) for row in rows}) == 1


def test_markup_and_escapes_in_names_and_cards_stay_text(yard):
    screen = drawn(yard[0].table(), yard[1].draw())
    assert screen.count("[red]Owl:smile:") > 1 and "[bold]5[/bold]" in screen and "[b]Bo\\x1b[2J" in screen
    assert "\x1b" not in screen


def test_effects_are_drawn_with_the_seat_that_they_touch_and_pending_ones_on_the_table():
    rules = RULES.replace(
        "    ask active: turn\n",
        """    adjust bulk(first(active.yard)) by 2 as "[b]Fattened"
    later: ask active: turn
    later as "Rain": say "{bulk(first(active.yard))}"
    check wins
""",
    )
    drawing, _ = seen(compile_sources([Source("yard", rules + "def bulk(c: Beast) = c.size\n")]).start(1), 0)
    shared, _, own = drawn(drawing.table()).partition("Table")[2].partition("Seat 0")
    assert "pending: Rain" in shared and "lasting" not in shared
    assert f"lasting: [b]Fattened on Old Ox #{drawing.view.effects[0].on.handle}" in own


def test_cards_that_look_alike_on_the_table_have_tags_to_name_them_by(yard):
    drawing, menu = yard
    for ox in drawing.view.zone("yard"):
        assert f"Old Ox #{ox.handle}" in drawn(drawing.table())
        move = menu.read(f"feed 貓 #{ox.handle}")
        assert (move["card"].name, move["eater"], move.index is None) == ("cat", ox, False)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rest", ["rest"]),
        ("  R ", ["rest"]),
        ("free old ox", ["free", "ox"]),
        ("ｆｒｅｅ　竹", ["free", "cat"]),
        ("fr owl", ["free", "owl"]),
        ("下注 ３", ["下注", 3]),
        ("\ufeff５\r\n", ["free", "ox"]),
    ],
)
def test_a_move_is_read_as_people_type_it(yard, typed, meant):
    move = yard[1].read(typed)
    assert [move.name, *(getattr(arg, "name", arg) for arg in move.args.values())] == meant and move.index is not None


def test_a_move_that_is_not_listed_is_spelled_out_for_the_referee_to_refuse(yard):
    drawing, menu = yard
    move = menu.read("feed old ox old ox")
    assert move.index is None
    assert move["card"] in drawing.view.zone("hand") and move["eater"] in drawing.view.zone("yard")
    assert menu.read("下注 99") == Move("下注", {"amount": 99})


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("", "Type a number from 1 to 15"),
        ("16", "Type a number from 1 to 15"),
        ("9" * 5000, "Type a number"),
        ("f", "feed or free"),
        ("feed cat ox", "Type the number"),
        ("feed cat", "That could be 1, 2."),
        ("feed dog, ox", "in full: `feed CARD, EATER`"),
        ("rset", "Did you mean `rest`?"),
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_move_gets_an_answer_that_helps(yard, typed, answer):
    with pytest.raises(NotUnderstood) as caught:
        yard[1].read(typed)
    assert answer in str(caught.value)


def test_a_record_is_drawn_with_the_names_of_its_fields():
    state = referee.load(BUNDLES).start(3)
    state.apply(0, next(move for move in state.legal_moves(0) if move.name == "offer"))
    state.submit(1, "bid", [0, [1, None, "red"]])
    screen = drawn(seen(state, 0)[0].table(), width=200)
    assert "; bid: (seat: seat 1; hue: red); bound for: seat 0's laid)]" in screen


def test_a_card_that_faces_away_is_drawn_with_its_hints_and_named_by_its_tag():
    state = referee.load("hanabi").start(chance=lambda kind, cards: 0)
    state.submit(0, "hint_colour", [1, "green"])
    drawing, menu = seen(state, 1)
    screen = drawn(drawing.table(), width=120)
    assert screen.count("(hinted: colour green)") == 3
    assert screen.count("(hinted: colour red/yellow/white/blue)") == 2
    assert menu.read("play #8").args["card"].handle == 8


MELDS = """extends gin_rummy
replace rule main:
    put [card for card in stock if card.rank == six or (card.suit == clubs and card.rank < seven)] in active.hand
    ask active: melding
"""


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("lay ace, two, three", "ace_of_clubs two_of_clubs three_of_clubs"),
        ("lay [three two ace]", "ace_of_clubs two_of_clubs three_of_clubs"),
        ("lay hearts spades clubs", "six_of_spades six_of_clubs six_of_hearts"),
        ("lay six of clubs, two of clubs, three of clubs, four of clubs, five of clubs", None),
        # It is no meld, so the referee is to say why not.
        ("lay ace, two, five", "ace_of_clubs two_of_clubs five_of_clubs"),
    ],
)
def test_a_list_of_cards_is_typed_as_its_cards_in_any_order(typed, meant):
    _, menu = seen(compile_sources(complete_upload([("mine", MELDS)])).start(1), 0)
    run = " ".join(f"{rank}_of_clubs" for rank in ("two", "three", "four", "five", "six"))
    assert " ".join(card.name for card in menu.read(typed).args["meld"]) == (meant or run)


def test_picks_take_ranges_and_repeats_within_the_choices_bounds():
    move = Move("list", index=0, choice=Choice("cards", 2, 5, True, 2, tuple("abcd"), tuple("abcd")))
    assert read_picks("４，3-2 1x2", move).picks == (3, 2, 1, 0, 0)
    assert read_picks("all", move).picks == (0, 1, 2, 3)
    for typed, answer in [("1", "at least 2"), ("1-4 1-2", "at most 5"), ("2x3", "too often"), ("0 1", "from 1 to 4")]:
        with pytest.raises(NotUnderstood, match=answer):
            read_picks(typed, move)


@pytest.mark.parametrize("viewer", [0, None])
def test_the_terminal_tells_the_story_that_a_replay_tells(viewer):
    state = referee.load("kn_beta46", house_rules=["house/foresight"]).start(3, watch=True)
    state.playout(random.Random(3))
    events = [told for event in state.take_events() if (told := event.seen_by(viewer))]
    description = state.game.describe()
    game = wire.game(server_wire.game(description, ""))
    sent = Update.FromString(b"".join(map(server_wire.event, events))).events
    received = map(plain_event, map(wire.Reader(game.cards).event, sent))
    told = list(Storyteller(Wording(plain_description(game.description))).tell(received))
    assert told == list(Storyteller(Wording(description)).tell(events))
    assert any(" go from " in text for _, text in told)


@pytest.mark.slow_except("goofspiel", "leduc")
@pytest.mark.parametrize(
    "rules",
    [["kn_beta46", "house/most_wanted", "house/spy"], ["hearts"], ["goofspiel"], ["leduc_poker"], [BUNDLES]],
    ids=lambda rules: short(rules[0]),
)
def test_throughout_a_game_the_screen_fits_and_each_entry_can_be_typed_as_it_reads(rules):
    state, rng = referee.load(rules[0], house_rules=rules[1:]).start(2), random.Random(2)
    while state.result is None:
        drawing, menu = seen(state, state.to_act[0])
        choices = [part for move in menu.moves if move.choice for part in draw_choice(move.choice, drawing)]
        screen = drawn(drawing.table(), menu.draw(), *choices)
        assert max(map(cell_len, screen.splitlines())) <= 80
        for number, move in enumerate(menu.moves, 1):
            assert menu.read(str(number)) is move and str(number) in screen.split()
        move = rng.choice(menu.moves)
        shown = [drawing.value(value) for value in menu._values(move)]
        assert menu.read(f"{move.name} {', '.join(shown)}") is move
        state.playout(rng, 5)


def test_a_stock_of_copies_is_listed_whole_and_a_long_pile_is_cut():
    state = referee.load("deck_builder").start(1)
    screen = " ".join(drawn(seen(state, 0)[0].table()).split())
    assert "Penny ×46, Shilling ×40" in screen and "County ×8" in screen and "…" not in screen
    state = referee.load("kn_beta46", {"captives_to_win": 50}).start(1)
    rng = random.Random(1)
    while next(zone for zone in state.view(0).data["zones"] if zone["zone"] == "discard")["count"] < 12:
        state.playout(rng, 1)
    assert "…, " in drawn(seen(state, state.to_act[0])[0].table())


def test_a_seats_heading_says_whose_partner_it_is_and_whether_it_is_out():
    more = "extends yard\nreplace seats 5\nteams [0, 2], [1, 3], [4]\ninstead of drop_out(me): nothing\n"
    state = compile_sources([Source("yard", RULES), Source("more", more)]).start(1)
    state.drop_out(4)
    headings = [line.rstrip(" ─") for line in drawn(seen(state, 0)[0].table()).splitlines() if line.startswith("Seat")]
    assert headings[1:] == ["Seat 2, your partner", "Seat 3, with seat 1", "Seat 4, out", "Seat 0 (Ann), you"]


def test_abilities_are_drawn_by_their_titles_and_told_in_full():
    rules = RULES.replace("size 5", "size 5, abilities [calm]") + '# It never bolts.\nability calm "Very Calm"\n'
    rules += 'card calf "Calf": Beast x0, size 1\n'
    drawing, _ = seen(compile_sources([Source("yard", rules)]).start(1), 0)
    console = Console(file=io.StringIO(), width=100)
    console.print(drawing.table(), *(drawing.printed(drawing.game.cards[name]) for name in ("ox", "calf")))
    shown = console.file.getvalue()
    assert "Very Calm, size 5" in shown and "Very Calm: It never bolts." in shown
    assert "is created in play" in shown and "abilities" not in shown
