"""The forms that random rules are made of, as templates.

    <Int>       a value of exactly this type
    <=Int>      the same where a type is asked for, so that `none`, `[]` or a value that may be none will do as well
    <a:Int>     one that is used again, as <a>
    <for U>     the `for` parts of a comprehension. The other holes may use its name, <x>, which is a U
    <WORD>      one of the WORDS

In a type, T is the one that the list of forms is for, U any type that a list can hold, V any type at all, and O one
that has an order. A form that starts with `!` may abort the match, and one that starts with `~` uses chance.
"""

ORDERED = ("Int", "Int", "Suit", "Seat")
ITEMS = ("Int", "Int", "Card", "Card", "Card", "Card", "Seat", "Suit", "Bool", "Name", "Text", "Zone", "Int?", "Card?")
ITEMS += ("[Int]", "Lot")
TYPES = (
    *ITEMS,
    "Int",
    "Bool",
    "[Int]",
    "[Card]",
    "[Card]",
    "[Seat]",
    "[Suit]",
    "[Name]",
    "[Int?]",
    "Seat?",
    "Suit?",
    "[Int]?",
    "[[Int]]",
    "[Lot]",
    "Lot?",
)

WORDS = {
    "KIND": ("Gem", "Tool", "Relic", "Relic", "Shiny", "mask", "idol | pick", "Tool | mask"),
    "SIGN": ("<", "<=", ">", ">=", "==", "!="),
    "SMALL": ("0", "1", "2", "2", "3", "4"),
    "FOLD": ("any", "all"),
    "END": ("first", "last"),
    "MOST": ("max", "min"),
    "OPEN": ("pile", "<Seat>.shelf", "<Seat>.shelf", "<Seat>.traps"),
    "INTO": ("<OPEN>", "<OPEN>", "<Seat>.hand", "<Seat>.stock", "deck", "vault"),
    "WAY": ("in", "in", "on top of", "at bottom of"),
    "DOWN": ("", "", "", " face down"),
    "TO": ("", "", " to <=Seat>", " to <[Seat]>"),
    "IF": ("", " when <Bool>"),
    "PICK": ("2", "0 to 2", "1 to <Int> % 3", "2 in order", "1 to 3 repeats 2"),
    "ENDS": ("", " until turn", " until next turn(<Seat>)", " until before upkeep", " until pass when <Bool>"),
    "SOURCE": ("", "", " from <=Card?>", " as <sentence>"),
    "EVENT": ("put(<Card>)", "put(<y>: <KIND>, pile)", "upkeep(<Seat>)", "pass", "turn"),
    "WINNERS": ("", "", " won by others(me)", " won by [me, next(me)]"),
}

# What is left where an expression may go no deeper. Variables and local names join these.
LEAVES = {
    "Int": [
        "<SMALL>",
        "<SMALL>",
        "-1",
        "+7",
        "dial",
        "<Card>.worth",
        "<Card>.heat",
        "<Seat>.score",
    ],
    "Bool": [
        "true",
        "false",
        "wild",
        "<Int> <SIGN> <SMALL>",
        "<Card> is <KIND>",
        "<Card> is not <KIND>",
        "<Card>.rare",
    ],
    "Text": ['"ore"', '""', "<Card>.motto"],
    "Suit": ["red", "blue", "green", "trump", "<Card>.suit"],
    "Seat": ["active", "active", "next(active)", "seats[0]"],
    "Card": ["cards(mask)[0]", "cards(Card)[<SMALL>]", "cards(Relic)[1]"],
    "Name": ["opal", "mask", "<Card>.name"],
    "Zone": ["<OPEN>", "<OPEN>", "<INTO>", "<Card>.under", "<Card>.zone"],
    "Int?": ["<Card>.bonus"],
    "Card?": ["<Card>.host", "<END>(<OPEN>)"],
    "Seat?": ["<Card>.controller"],
    "[Int]": ["<Card>.costs", "(1 to <SMALL>)"],
    "[Card]": ["<OPEN>", "<OPEN>", "<Zone>", "shelf", "under", "hand", "cards(Relic)", "cards(idol)"],
    "[Seat]": ["seats", "seats", "playing", "others(<Seat>)", "team(<Seat>)", "partners(<Seat>)", "opponents(<Seat>)"],
    "[Suit]": ["Suit"],
    "[Name]": ["names(Relic)", "names(Card)"],
    "Lot": ["Lot(<SMALL>, [], none)", "Lot(<Int> % 9, take(<[Card]>, 2), <=Seat?>)"],
    "[T]": ["[<T>, <T>]"],
    "T?": ["(if <Bool> then none else <T>)"],
}

VALUES = {
    "T?": [
        "<T>",
        "(if <Bool> then <T> else none)",
        "<END>(<[T]>)",
        "<END>(<T> <for U>)",
        "<END>(<T?> <for U>)",
        "<END>(<x> <for T> by <O>)",
        "~random(<[T]>)",
    ],
    "[T]": [
        "[<T>]",
        "[<T>, <T>, <T>]",
        "[<x> <for T>]",
        "[<T> <for U>]",
        "[<T> <for U> by <O>]",
        "[<x> <for T> by [<Int>, <Int>]]",
        "[<x> <for T> by <Bool>]",
        "(<[T]> + <[T]>)",
        "(<[T]> - <[T]>)",
        "(<[T]> + [<T>])",
        "reversed(<[T]>)",
        "distinct(<[T]>)",
        "take(<[T]>, <=Int>)",
    ],
    "item": [
        "(<[T]> + [<T>])[0]",
        "[<T>, <T>][<Int> % 2]",
        "!<[T]>[<=Int>]",
    ],
    "Int": [
        "(<=Int> + <=Int>)",
        "(<=Int> - <=Int>)",
        "(<=Int> * <=Int>)",
        "(<=Int> / 2)",
        "(<=Int> % -3)",
        "(if <a:Int> == 0 then 0 else <Int> / <a>)",
        "!(<Int> / <Int>)",
        "!(<Int> % <Int>)",
        "!((999999999999999 + <Int>) * 1 % 5)",
        "-(<=Int>)",
        "abs(<=Int>)",
        "<MOST>(<=Int>, <=Int>)",
        "number(<O>)",
        "<Lot>.size",
        "!<Lot?>.size",
        "sum(<x> for <x> in <[Int?]> if <x> != none)",
        "!sum(<[Int?]>)",
        "count(subsets(take(<[U]>, 4), <Int> % 4))",
        "count(<[U]>)",
        "count(<x> <for U>)",
        "count(<U> <for Card>)",
        "sum(<[Int]>)",
        "sum(<Int> <for U>)",
        "sum(<Int> <for Card>)",
        "<Card>.printed.worth",
        "<Name>.worth",
        "(if <a:Int?> == none then 0 else <a> + 1)",
        "(if <a:Card?> is none then 0 else <a>.heat)",
        "sum(<x>.shine for <x>: Gem in <[Card]>)",
        "!<Card?>.worth",
        "!count(<[Int]?>)",
        "~roll(3)",
        "~roll(abs(<Int>) % 3 + 1)",
        "~!roll(<Int>)",
    ],
    "Bool": [
        "<=Int> <SIGN> <SMALL>",
        "<O> <SIGN> <O>",
        "<V> == <V>",
        "<V> != <V>",
        "<U?> == <U>",
        "<U?> is none",
        "<U?> is not none",
        "<U> in <[U]>",
        "<U> not in <[U]>",
        "<Card> in <Zone>",
        "<Card?> in <[Card]>",
        "<Card?> is <KIND>",
        "<Name> is <KIND>",
        "<Suit?> is red | green",
        "<[Card]> has <KIND>",
        "<[Card?]> has no <KIND>",
        "<OPEN> has <KIND>",
        "<=Bool> and <=Bool>",
        "<=Bool> or <=Bool>",
        "<Bool> and <Bool> or <Bool>",
        "not <=Bool>",
        "<a:Card?> != none and <a>.worth > 1",
        "count(<a:[Int]>) > 1 and <a>[1] > 1",
        "<FOLD>(<[Bool]>)",
        "<FOLD>(<Bool> <for U>)",
        "<FOLD>(<Bool> <for Card>)",
        "any(<x> is Gem and <x>.shine > <Int> for <x> in <[Card]>)",
    ],
    "Seat": ["next(<=Seat>)", "previous(<=Seat>)"],
    "Zone": ["<Seat>.hand", "!<Seat?>.shelf"],
    "Int?": [
        "<MOST>(<[Int]>)",
        "!<MOST>(<[Int?]>)",
        "index_of(<[U]>, <U>)",
        "<MOST>(<Int> <for U>)",
        "{red: 1, blue: 5}[<Suit?>]",
        "{0: 2, 1: none, 3: 0}[<Int>]",
        "{opal: 4, pick: 2, mask: 0}[<Name>]",
    ],
    "Suit?": ["<MOST>(<[Suit]>)", "{red: blue, blue: green}[<Suit>]"],
    "[[Int]]": ["subsets(take(<[Int]>, 3), 2)", "(<[[Int]]> + <[Int]>)", "(<[[Int]]> - <[Int]>)"],
    "Lot?": ["{red: Lot(1, [], none)}[<Suit>]"],
    "Seat?": ["<Lot>.keeper", "<Zone>.owner", "<MOST>(<[Seat]>)"],
    "Card?": ["~top(<Zone>)", "~top(deck)"],
    "[Int]?": ["{red: [1, 2], green: [3]}[<Suit>]"],
    "[Int]": ["(<Int> % 2 to <Int> % 4)", "sorted(<[Int]>)", "(<[Int]> - <Int>)", "!(0 to 100000)"],
    "[Suit]": ["sorted(<[Suit]>)"],
    "[Card]": [
        "(<OPEN> + <OPEN>)",
        "<Lot>.cards",
        "[<x> for <y> in subsets(take(<[Card]>, 3), 2) for <x> in <y>]",
        "(<[Card]> - <Card>)",
        "[<x> for <y> in others(<Seat>) for <x> in <y>.shelf]",
        "[<x> for <y> in <OPEN> for <x> in <y>.under]",
        "~top(<Zone>, <Int> % 4)",
        "~top(deck, 2)",
    ],
}

# <block> is statements, and <loop> statements among which `break` may stand.
STATEMENTS = [
    "<Seat>.score = <Int> % 7",
    "<Seat>.score += 1",
    "<Card>.heat = <Int> % 5",
    "<Card>.heat += <Int> % 3",
    "active = <=Seat>",
    "put <=Card> <WAY> <INTO><DOWN>",
    "put take(<[Card]>, 2) <WAY> <INTO><DOWN>",
    "put <OPEN> <WAY> <INTO>",
    "put [<x> for <x>: Gem in <[Card]>] in purse",
    "if <a:Card> != <b:Card> and <b> in shelf and count(<a>.under) == 0: put <a> in <b>.under",
    "!put <Card> in <Zone>",
    "deal <SMALL> from deck to <INTO><DOWN>",
    "deal <Int> % 3 from <Zone> to <INTO>",
    "shuffle deck",
    "shuffle <Seat>.stock",
    "!shuffle <Zone>",
    "show <=Card><TO>",
    "show <[Card]><TO>",
    "show top(deck, 2)<TO>",
    "show suit of <[Card]><TO>",
    "show whether worth of <[Card]> is <Int><TO>",
    "say <sentence><TO>",
    "say <sentence>",
    "ask <=Seat>: answer",
    "ask together <[Seat]>: answer",
    "check wins",
    "let <x> = [999999999999999 + <Int>]\nsay '{<x>}'",
    "nothing",
    "if <Bool>: stop",
    "if <Bool> and <Seat>.score > 3: finish <x> won by <Seat>",
    "if <Bool> and <Card>.heat > 5: finish <x> paying [<Int> - <y>.score for <y> in seats]",
    "if <Seat>.score > 4: finish <x> won by <[Seat]> paying [<y>.score for <y> in seats]",
]
COMPOUND_STATEMENTS = [
    "if <=Bool>:<block>",
    "if <Bool>:<block>\nelse:<block>",
    "if <Bool>:<block>\nelif <Bool>:<block>\nelse:<block>",
    "<each U>:<loop>",
    "<each Card>:<loop>",
    "<each U> by <O>:<loop>",
    "repeat <Int> % 3:<loop>",
    "var <y> = 0\nwhile <y> < 2 and <Bool>:\n <y> += 1<loop>",
    "var <y> = 0\nrepeat:\n <y> += 1\n if <y> > 2: break<loop>",
    "ask <Seat>: offer otherwise:<block>",
    "ask <Seat>: offer until decline otherwise:<block>",
]
# These run into a limit on play. They are dear, so few games have one.
RUNAWAYS = [
    "while <Seat>.score < 99: nothing",
    "var <x> = <Int>\nrepeat 70: <x> += <x>",
    "var <x> = [<Int>]\nrepeat 70: <x> = [<x>[0] + <x>[0]]",
    "var <x> = [<Int>]\nrepeat 20: <x> += <x>",
    "var <x> = [[<Int>]]\nrepeat 20: <x>[0] += <x>[0]",
]

# The compiler lists moves like these in one pass.
LIKE_MOVES = [
    "move <x>(c: <KIND> in me.hand) in play: put c in me.shelf",
    "move <x>(c: <KIND> in me.hand if <Bool>) in play: put c in <OPEN>",
    "move <x>(c: <KIND> in me.hand) in play:\n require fit: <Bool>\n put c in pile",
]
# Win conditions start in the ways that let the compiler look at them seldom.
WIN_STARTS = [
    "me.score > 4",
    "me.score <SIGN> 3 and count(me.shelf) > 1",
    "any(c.heat > 5 for c in me.shelf)",
    "me.shelf has mask and count(pile) > 0",
    "count(me.shelf) == 4",
    "count(pile) > 3",
]

# What only some games have, as it changes how all of a game is compiled. No modifier's condition asks for what is
# modified. <apart> is statements that run at another time.
CHANGING = """\
card chip: Gem x0, worth 4, shine 9
ability keen of Gem | Tool:
 var edge = this.printed.worth until turn
 move hone(depth in 1 to 2) in play: this.edge += depth
 adjust lustre(this) by this.edge
ability loud:
 move shout in play while in hand, under: say '{this}'
 whenever put(this, into) when fuel > 0:
  fuel -= 1
  say '{this.heat} {this.lustre} {this.controller} {into}'
change card awl_1: abilities [keen, loud]
def lustre(c: Card) = c.worth
display Card.lustre in shelf
win dazzle when any(c.lustre > 7 for c in me.shelf)
"""
CHANGING_LEAVES = {
    "Bool": ["<Card>.face_down", "<Card> has keen", "<Card> has no loud", "<Card> in nowhere"],
    "Int": ["count(<Card>.effects)", "count(pending)", "count(abilities(<Card>))"],
    "Seat?": ["<Card>.owner"],
    "Card?": ["first(<x>.source for <x> in effects)"],
}
CHANGING_STATEMENTS = [
    "put create(<Name>) <WAY> <INTO><DOWN>",
    "put [create(chip), duplicate(<Card>)] in <OPEN>",
    "put <Card> at <Int> in <INTO><DOWN>",
    "destroy <Card>",
    "transform take(<OPEN>, 2) into <Name>",
    "transform take(shelf, 1) into chip while in play",
    "turn <OPEN> face up",
    "turn <Card> face down",
    "<Card>.owner = <=Seat?>",
    "adjust lustre(<Card>) by <Int> % 3<ENDS><SOURCE>",
    "adjust lustre(<y>) to value * 2 % 9 when <y> is <KIND><ENDS><SOURCE>",
    "adjust abilities(<Card>) by [loud]<ENDS>",
    "adjust abilities([<Card>][0]) to abilities(<Card>)<ENDS>",
    "after <EVENT> when fuel > 0<ENDS> on <Card><SOURCE>:\n fuel -= 1<apart>",
    "before <EVENT> when fuel > 0 once<ENDS>:\n fuel -= 1<apart>",
    "whenever <EVENT> when fuel > 0 once<SOURCE>:\n fuel -= 1<apart>",
    "instead of <EVENT> when fuel > 0 once<ENDS>:\n fuel -= 1<apart>\n proceed",
    "if fuel > 0:\n fuel -= 1\n later<SOURCE>: nothing\n later: say <sentence>",
    "at once:<apart>",
    "cancel <Card>.effects",
    "cancel take(effects + pending, 1)",
    "resolve reversed(pending)",
    "if fuel > 0:\n fuel -= 1\n resolve [duplicate(<x>) for <x> in take(pending + effects, 1)]",
]
