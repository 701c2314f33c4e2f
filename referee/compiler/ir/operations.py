"""The operations of the intermediate form: each one's signature, its effects and its meaning, defined here once.

Numbers are whole and have no bound of their own; `FITS` is where the language's limit applies. `none` is a value only
of optional types, and a `T` can stand wherever a `T?` is wanted. An operation that *fails* aborts the match, at the
place of the node that applied it.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntFlag, auto

from referee.runtime import primitives
from referee.runtime.types import (
    BOOL,
    CHOICE,
    EFFECT,
    FRAME,
    INT,
    MOMENT,
    MOVE,
    RESULT,
    SEAT,
    TEXT,
    VOID,
    Type,
    Value,
    list_of,
    optional,
)


class Effect(IntFlag):
    """What running a piece of code may do besides giving a value."""

    FAILS = auto()
    USES_CHANCE = auto()
    CHANGES_TABLE = auto()
    WAITS = auto()
    READS_TABLE = auto()
    READS_KNOWLEDGE = auto()


PURE = Effect(0)
# Code with none of these is *total*: it can be worked out early, twice or not at all.
OBSERVABLE = Effect.FAILS | Effect.USES_CHANCE | Effect.CHANGES_TABLE | Effect.WAITS
_FAILS, _READS, _CHANCE = Effect.FAILS, Effect.READS_TABLE, Effect.USES_CHANCE
_CHANGES = Effect.CHANGES_TABLE


@dataclass(frozen=True, eq=False, repr=False)
class Operation:
    """`evaluate` is its meaning, if that depends on the operands alone. With `scans`, it goes over a whole list."""

    name: str
    params: tuple[Type, ...]
    result: Type
    evaluate: Callable[..., Value] | None = None
    effects: Effect = PURE
    scans: bool = False

    def __repr__(self) -> str:
        return self.name


# In a signature, each of these stands for any one type, and a card or a zone may be of any kind.
T, U = Type("any", "T"), Type("any", "U")
CARD, NAME, ZONE = Type("card", "Card"), Type("name", "Card"), Type("zone", "Card")
_TS, _CARDS, _SEATS = list_of(T), list_of(CARD), list_of(SEAT)

# Truth values and comparisons. Seats and enum members are ordered by their numbers.
NOT = Operation("not", (BOOL,), BOOL, operator.not_)
EQUAL = Operation("==", (T, T), BOOL, operator.eq)
UNEQUAL = Operation("!=", (T, T), BOOL, operator.ne)
LESS = Operation("<", (T, T), BOOL, operator.lt)
AT_MOST = Operation("<=", (T, T), BOOL, operator.le)
GREATER = Operation(">", (T, T), BOOL, operator.gt)
AT_LEAST = Operation(">=", (T, T), BOOL, operator.ge)

# Numbers. Division rounds down, and a remainder has the sign of the divisor.
ADD = Operation("+", (INT, INT), INT, operator.add)
SUBTRACT = Operation("-", (INT, INT), INT, operator.sub)
MULTIPLY = Operation("*", (INT, INT), INT, operator.mul)
DIVIDE = Operation("/", (INT, INT), INT, lambda a, b: a // (b or primitives.by_zero()), _FAILS)
MODULO = Operation("%", (INT, INT), INT, lambda a, b: a % (b or primitives.by_zero()), _FAILS)
# The same two, by a constant other than 0.
QUOTIENT = Operation("quotient", (INT, INT), INT, operator.floordiv)
REMAINDER = Operation("remainder", (INT, INT), INT, operator.mod)
NEGATE = Operation("negate", (INT,), INT, operator.neg)
ABS = Operation("abs", (INT,), INT, abs)
MAX = Operation("max", (INT, INT), INT, max)
MIN = Operation("min", (INT, INT), INT, min)
# The number of a seat, an enum member or a card.
NUMBER = Operation("number", (T,), INT, int)
# The number itself. It fails past the limit on numbers.
FITS = Operation("fits", (INT,), INT, primitives.large, _FAILS)
# The same for every number in a list, a record or an optional value, at every depth.
ALL_FIT = Operation("all_fit", (T,), T, primitives.in_range, _FAILS, scans=True)
BIT_AND = Operation("&", (INT, INT), INT, operator.and_)
BIT_OR = Operation("|", (INT, INT), INT, operator.or_)
SHARES_BITS = Operation("shares_bits", (INT, INT), BOOL, lambda a, b: a & b != 0)

# Optional values
IS_NONE = Operation("is_none", (T,), BOOL, lambda value: value is None)
# The value. If it is none, this fails, and the text says what was none.
NEED = Operation("need", (optional(T), TEXT), T, lambda v, what: primitives.missing(what) if v is None else v, _FAILS)
# The value. It stands only behind the test that it is not none.
UNWRAP = Operation("unwrap", (optional(T),), T)
GET = Operation("get", (Type("table", key=U, item=T), optional(U)), optional(T), lambda table, key: table.get(key))

# Lists. Items count from 0.
COUNT = Operation("count", (_TS,), INT, len)
IS_EMPTY = Operation("is_empty", (_TS,), BOOL, operator.not_)
IN = Operation("in", (T, _TS), BOOL, lambda item, items: item in items, scans=True)
JOIN = Operation("join", (_TS, _TS), _TS, operator.add, scans=True)
WITHOUT = Operation("without", (_TS, list_of(U)), _TS, primitives.without, scans=True)
# The list itself. It fails if it has more than that many items.
SHORT = Operation("short", (_TS, INT), _TS, lambda xs, n: xs if len(xs) <= n else primitives.too_long(n), _FAILS)
# The value itself. It fails if it has more than that many items and fields, counting those at every depth.
ALL_SHORT = Operation("all_short", (T, INT), T, primitives.all_short, _FAILS, scans=True)
# The numbers from the first to the second, inclusive. It fails past the limit on lists.
RANGE = Operation("range", (INT, INT), list_of(INT), primitives.span, _FAILS, scans=True)
ITEM = Operation(
    "item", (_TS, INT), T, lambda xs, at: xs[at] if len(xs) > at >= 0 else primitives.no_item(xs, at), _FAILS
)
# The same, at an index that is known to be in the list.
SURE_ITEM = Operation("sure_item", (_TS, INT), T)
# A copy of the list with another item at the index. It fails where `ITEM` does.
WITH_ITEM = Operation("with_item", (_TS, INT, T), _TS, primitives.with_item, _FAILS, scans=True)
# The index of the first item that is equal to the value. Lists and records are equal if all their parts are.
INDEX_OF = Operation("index_of", (_TS, T), optional(INT), primitives.index_of, scans=True)
# Each way to take that many of the items, keeping their order. The ways are sorted by their lists of indexes.
# There is none for a negative count. It fails if `ALL_SHORT` would refuse the result at the limit on lists.
SUBSETS = Operation("subsets", (_TS, INT), list_of(_TS), primitives.subsets, _FAILS, scans=True)
FIRST = Operation("first", (_TS,), optional(T), lambda items: items[0] if items else None)
LAST = Operation("last", (_TS,), optional(T), lambda items: items[-1] if items else None)
TAKE = Operation("take", (_TS, INT), _TS, lambda items, count: items[: max(count, 0)], scans=True)
REVERSED = Operation("reversed", (_TS,), _TS, lambda items: items[::-1], scans=True)
DISTINCT = Operation("distinct", (_TS,), _TS, lambda items: tuple(dict.fromkeys(items)), scans=True)

# Moves and choices. A choice is made from its candidates, least, most (none for all), order and repeats.
NEW_CHOICE = Operation("choice", (_TS, INT, optional(INT), BOOL, INT), CHOICE, effects=_FAILS, scans=True)
HAS_ENOUGH = Operation("has_enough", (CHOICE,), BOOL)
ALLOWS = Operation("allows", (CHOICE, _TS), BOOL, scans=True)
MOVE_NUMBER = Operation("move_number", (MOVE,), INT)
# The moves sorted by their numbers. Those with the same number keep their order.
BY_MOVE = Operation("by_move", (list_of(MOVE),), list_of(MOVE), scans=True)

# Endings. A result is made from the count of seats, the reason, the winners and the payoffs.
NEW_RESULT = Operation("result", (INT, TEXT, optional(_SEATS), optional(list_of(INT))), RESULT, effects=_FAILS)
# The same from each seat's team, by number, and the seats that have not dropped out: see runtime/teams.py.
TEAM_RESULT = Operation("team_result", (list_of(INT), _SEATS, *NEW_RESULT.params[1:]), RESULT, effects=_FAILS)
WINNERS = Operation("winners", (RESULT,), _SEATS)
PAYOFFS = Operation("payoffs", (RESULT,), list_of(INT))
REASON = Operation("reason", (RESULT,), TEXT)
# See runtime/matches.py. `STAND_IN` takes the legal moves, the numbers of those wanted, and the decision's context.
NEW_GAME = Operation("new_game", (), VOID, effects=_CHANGES, scans=True)
GAME_OVER = Operation("game_over", (RESULT,), VOID, effects=_CHANGES)
STAND_IN = Operation("stand_in", (SEAT, list_of(MOVE), list_of(INT), T), MOVE, effects=_CHANGES | _FAILS, scans=True)
# What a rule that can wait gives when the game is over.
ENDED = Operation("ended", (RESULT,), FRAME)

# The table. `ZONE_OF` takes the first zone of a family, and the seat or the card that has the one wanted.
ZONE_OF = Operation("zone_of", (ZONE, T), ZONE, operator.add)
CARDS = Operation("cards", (ZONE,), _CARDS, effects=_READS)
WHERE = Operation("where", (CARD,), ZONE, effects=_READS)
LIES_IN = Operation("lies_in", (CARD, ZONE), BOOL, effects=_READS)
LIES_AMONG = Operation("lies_among", (CARD, list_of(ZONE)), BOOL, effects=_READS)
SEAT_OF = Operation("seat_of", (ZONE,), optional(SEAT), effects=_READS)
# Those of the first cards that lie in a zone marked true, and all of the second, in the order of their abilities.
BEARERS = Operation("bearers", (_CARDS, list_of(BOOL), _CARDS), _CARDS, effects=_READS, scans=True)
# The cards in the zones that are marked true, by the zones' numbers.
LYING_IN = Operation("lying_in", (list_of(BOOL),), _CARDS, effects=_READS, scans=True)
# A copy of the table, for a `Call` to look back at.
NOW = Operation("now", (), MOMENT, effects=_READS, scans=True)
# The distinct cards, in an order that tells the seat nothing. It fails if the seat cannot see one.
OFFER = Operation("offer", (SEAT, _CARDS), _CARDS, effects=_FAILS | Effect.READS_KNOWLEDGE, scans=True)
# The same for lists or records that hold cards. They keep their order, unless the seat cannot tell where in its zone
# one of those cards lies. Then they are sorted by what the seat sees of them.
OFFER_VALUES = Operation("offer_values", (SEAT, _TS), _TS, effects=_FAILS | Effect.READS_KNOWLEDGE, scans=True)
SEES = Operation("sees", (SEAT, CARD), BOOL, effects=Effect.READS_KNOWLEDGE)
# Whether events are being collected. Only what is told may depend on it.
WATCHED = Operation("watched", (), BOOL, effects=_READS)

# Chance. `SURE_ROLL` is for a constant number of sides that is within the limit.
ROLL = Operation("roll", (INT,), INT, effects=_CHANCE | _FAILS)
SURE_ROLL = Operation("sure_roll", (INT,), INT, effects=_CHANCE)
RANDOM = Operation("random", (_TS,), optional(T), effects=_CHANCE)
TOP = Operation("top", (ZONE, INT), _CARDS, effects=_CHANCE | _CHANGES, scans=True)

# Changes to the table. The last number of the first three is made of the flags in runtime/zones.py.
PUT = Operation("put", (CARD, ZONE, INT), VOID, effects=_CHANGES | _FAILS, scans=True)
PUT_ALL = Operation("put_all", (_CARDS, ZONE, INT), VOID, effects=_CHANGES | _FAILS, scans=True)
DEAL = Operation("deal", (INT, ZONE, ZONE, INT), VOID, effects=_CHANGES | _FAILS, scans=True)
SHUFFLE = Operation("shuffle", (ZONE,), VOID, effects=_CHANGES | _FAILS, scans=True)
SHOW = Operation("show", (_CARDS, optional(_SEATS)), VOID, effects=_CHANGES, scans=True)
# Show whether the attribute of that name has the value, or with none which value it has.
HINT = Operation("hint", (_CARDS, TEXT, optional(T), optional(_SEATS)), VOID, effects=_CHANGES, scans=True)
# Tell the others of a move that was made in secret. Only for when `WATCHED`.
ANNOUNCE = Operation("announce", (SEAT, MOVE), VOID, effects=_CHANGES)
# Let the seat follow the cards that its move names.
HOLD = Operation("hold", (SEAT, MOVE), VOID, effects=_CHANGES)
# Tells a tool that the point with this number was reached, and is false. No rule has one of its own.
PROBE = Operation("probe", (INT,), BOOL, effects=_CHANGES)

# Cards that change: see runtime/changes.py. Making a card counts as chance, so that it is done once and in order.
_MAKES = _CHANCE | _CHANGES | _FAILS
CREATE = Operation("create", (NAME,), CARD, effects=_MAKES, scans=True)
DUPLICATE = Operation("duplicate", (CARD,), CARD, effects=_MAKES, scans=True)
# With true, only until the card leaves play.
TRANSFORM = Operation("transform", (CARD, NAME, BOOL), VOID, effects=_CHANGES | _FAILS, scans=True)
# With true, face down.
TURN = Operation("turn", (CARD, BOOL), VOID, effects=_CHANGES)
# Gives the variable in this slot the first value of each card's print.
RESET_CARDS = Operation("reset_cards", (INT,), VOID, effects=_CHANGES, scans=True)

# Effects: see runtime/effects.py. One is made from its line's number, the card or seat that it is on, its source, the
# values of its text, and the values that it keeps.
_EFFECTS, _A_CARD = list_of(EFFECT), optional(CARD)
NEW_EFFECT = Operation("effect", (INT, _A_CARD, optional(SEAT), _A_CARD, T, U), EFFECT, effects=_READS)
EFFECT_LINE = Operation("effect_line", (EFFECT,), INT)
EFFECT_SERIAL = Operation("effect_serial", (EFFECT,), INT)
EFFECT_CARD = Operation("effect_card", (EFFECT,), _A_CARD)
EFFECT_SEAT = Operation("effect_seat", (EFFECT,), optional(SEAT))
EFFECT_SOURCE = Operation("effect_source", (EFFECT,), _A_CARD)
# A value that it keeps, counting from 0. It stands only behind a test of the effect's line.
EFFECT_VALUE = Operation("effect_value", (EFFECT, INT), T)
# These add to the effects that last, and to those that wait. They fail past the limit on effects.
START_EFFECT = Operation("start_effect", (EFFECT,), VOID, effects=_CHANGES | _FAILS, scans=True)
DEFER = Operation("defer", (_EFFECTS,), VOID, effects=_CHANGES | _FAILS, scans=True)
# Adds one like it to the list that it belongs in, and gives that.
DUPLICATE_EFFECT = Operation("duplicate_effect", (EFFECT,), EFFECT, effects=_MAKES, scans=True)
CANCEL = Operation("cancel", (_EFFECTS,), VOID, effects=_CHANGES, scans=True)

# Budgets: see runtime/budget.py.
STEP = Operation("step", (), VOID, effects=_CHANGES | _FAILS)
# The constant says how many ticks it counts as.
TICK = Operation("tick", (INT,), VOID, effects=_CHANGES)
DESCEND = Operation("descend", (), VOID, effects=_CHANGES | _FAILS)
ASCEND = Operation("ascend", (), VOID, effects=_CHANGES)
FAULT = Operation("fault", (TEXT,), VOID, effects=_FAILS)
TOO_MANY_MOVES = Operation("too_many_moves", (), VOID, effects=_FAILS)

ALL = tuple(value for value in list(globals().values()) if isinstance(value, Operation))
