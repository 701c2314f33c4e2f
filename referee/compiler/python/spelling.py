"""Each operation as one Python expression. A test holds these against the operations' own definitions.

`{0}`, `{1}`… are the operands, which each must work out once and in order. `{t}` is a free variable, `S` is the table
and `Z` its zones. `{at}` stands, inside brackets, before the call that may fail. The functions are those of
runtime/environment.py.
"""

from referee.compiler.ir import operations as ops
from referee.runtime.budget import FREE_STEPS, FREE_TICKS
from referee.runtime.slots import CALLBACK, DEPTH, KNOWN, STEPS, TICKS, WATCH, WHERE

_INFIX = (
    *(ops.EQUAL, ops.UNEQUAL, ops.LESS, ops.AT_MOST, ops.GREATER, ops.AT_LEAST),
    *(ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.BIT_AND, ops.BIT_OR),
)

EXPRESSIONS = {
    **{operation: f"({{0}} {operation.name} {{1}})" for operation in _INFIX},
    ops.NOT: "(not {0})",
    ops.DIVIDE: "({0} // ({1} or {at}by_zero()))",
    ops.MODULO: "({0} % ({1} or {at}by_zero()))",
    ops.QUOTIENT: "({0} // {1})",
    ops.REMAINDER: "({0} % {1})",
    ops.NEGATE: "(-{0})",
    ops.ABS: "abs({0})",
    ops.MAX: "({t} if ({t} := {0}) > ({t}_ := {1}) else {t}_)",
    ops.MIN: "({t} if ({t} := {0}) < ({t}_ := {1}) else {t}_)",
    ops.NUMBER: "{0}",
    # Python compares numbers of one machine word quickest.
    ops.FITS: "({t} if -999999999 <= ({t} := {0}) <= 999999999 else {at}large({t}))",
    ops.ALL_FIT: "({at}in_range({0}))",
    ops.SHARES_BITS: "({0} & {1} != 0)",
    # Optional values
    # Python would warn of `is` straight after a constant.
    ops.IS_NONE: "(({t} := {0}) is None)",
    ops.NEED: "({t} if ({t} := {0}) is not None else {at}missing({1}))",
    ops.UNWRAP: "{0}",
    ops.GET: "{0}.get({1})",
    # Lists
    ops.COUNT: "len({0})",
    ops.IS_EMPTY: "(not {0})",
    ops.IN: "({0} in {1})",
    ops.JOIN: "({0} + {1})",
    ops.WITHOUT: "without({0}, {1})",
    ops.SHORT: "({t} if len({t} := {0}) <= {1} else {at}too_long({1}))",
    ops.ALL_SHORT: "({at}all_short({0}, {1}))",
    ops.RANGE: "({at}span({0}, {1}))",
    ops.ITEM: "({t}[{t}_] if len({t} := {0}) > ({t}_ := {1}) >= 0 else {at}no_item({t}, {t}_))",
    ops.SURE_ITEM: "{0}[{1}]",
    ops.WITH_ITEM: "({at}with_item({0}, {1}, {2}))",
    ops.INDEX_OF: "index_of({0}, {1})",
    ops.SUBSETS: "({at}subsets({0}, {1}))",
    ops.FIRST: "({t}[0] if ({t} := {0}) else None)",
    ops.LAST: "({t}[-1] if ({t} := {0}) else None)",
    ops.TAKE: "{0}[: max({1}, 0)]",
    ops.REVERSED: "{0}[::-1]",
    ops.DISTINCT: "tuple(dict.fromkeys({0}))",
    # Moves, choices and endings
    ops.NEW_CHOICE: "({at}choice({0}, {1}, {2}, {3}, {4}))",
    ops.HAS_ENOUGH: "(({t} := {0}).least <= {t}.most)",
    ops.ALLOWS: "{0}.allows({1})",
    ops.MOVE_NUMBER: "{0}[0]",
    ops.BY_MOVE: "(({t} := {0}).sort(key=move_number) or {t})",
    ops.NEW_RESULT: "({at}outcome({0}, {1}, {2}, {3}))",
    ops.TEAM_RESULT: "({at}team_outcome({0}, {1}, {2}, {3}, {4}))",
    **{operation: f"{{0}}.{operation.name}" for operation in (ops.WINNERS, ops.PAYOFFS, ops.REASON)},
    ops.NEW_GAME: "match.new_game(S)",
    ops.GAME_OVER: "match.game_over(S, {0})",
    ops.STAND_IN: "({at}match.stand_in(S, {0}, {1}, {2}, {3}))",
    ops.ENDED: "(0, None, {0})",
    # The table
    ops.ZONE_OF: "({0} + {1})",
    ops.CARDS: "Z[{0}]",
    ops.WHERE: f"S[{WHERE}][{{0}}]",
    ops.LIES_IN: f"(S[{WHERE}][{{0}}] == {{1}})",
    ops.LIES_AMONG: f"(S[{WHERE}][{{0}}] in {{1}})",
    ops.SEAT_OF: "({t} if ({t} := zone_seats[({t}_ := {0})]) is not None else seat_of(S, {t}_))",
    ops.BEARERS: "bearers(S, {0}, {1}, {2})",
    ops.LYING_IN: "lying_in(S, {0})",
    ops.NOW: "moment(S)",
    ops.OFFER: "({at}offer(S, {0}, {1}))",
    ops.OFFER_VALUES: "({at}offer_values(S, {0}, {1}, {item_type}))",
    ops.SEES: f"(S[{KNOWN}][{{0}}][{{1}}] > 0)",
    ops.WATCHED: f"(S[{WATCH}] is not None)",
    # Chance. The two slots are the same only if both are None.
    ops.ROLL: "({at}roll(S, {0}))",
    ops.SURE_ROLL: f"(below(S, {{0}}) + 1 if S[{WATCH}] is S[{CALLBACK}] else roll(S, {{0}}))",
    ops.RANDOM: "random(S, {0}, {item_type})",
    ops.TOP: "top(S, {0}, {1})",
    # Changes to the table
    ops.PUT: "({at}put(S, {0}, {1}, {2}))",
    ops.PUT_ALL: "({at}put_all(S, {0}, {1}, {2}))",
    ops.DEAL: "({at}deal(S, {0}, {1}, {2}, {3}))",
    ops.SHUFFLE: "({at}shuffle(S, {0}))",
    ops.SHOW: "show(S, {0}, {1})",
    ops.HINT: "hint(S, {0}, {1}, {2}, {3})",
    ops.ANNOUNCE: f"S[{WATCH}].played(S, {{0}}, {{1}}, told=True)",
    ops.HOLD: "hold(S, {0}, {1})",
    ops.PROBE: "(probe({0}) or False)",
    ops.DESCEND: "({at}descend(S))",
    ops.FAULT: "({at}fault({0}))",
    ops.TOO_MANY_MOVES: "({at}too_many_moves())",
    # Cards that change
    ops.CREATE: "({at}create(S, {0}))",
    ops.DUPLICATE: "({at}duplicate(S, {0}))",
    ops.TRANSFORM: "({at}transform(S, {0}, {1}, {2}))",
    ops.TURN: "turn(S, {0}, {1})",
    ops.RESET_CARDS: "reset_cards(S, {0})",
    # Effects
    ops.NEW_EFFECT: "new_effect(S, {0}, {1}, {2}, {3}, {4}, {5})",
    ops.EFFECT_LINE: "{0}.line",
    ops.EFFECT_SERIAL: "{0}.serial",
    ops.EFFECT_CARD: "{0}.card",
    ops.EFFECT_SEAT: "{0}.seat",
    ops.EFFECT_SOURCE: "{0}.source",
    ops.EFFECT_VALUE: "{0}.values[{1}]",
    ops.START_EFFECT: "({at}start_effect(S, {0}))",
    ops.DEFER: "({at}defer(S, {0}))",
    ops.DUPLICATE_EFFECT: "({at}duplicate_effect(S, {0}))",
    ops.CANCEL: "cancel(S, {0})",
}
# Shorter spellings, for where only the truth of the value is used.
TESTS = {ops.SHARES_BITS: "({0} & {1})"}
# The budgets are counted in line, and the runtime is called only past their free counts.
STATEMENTS = {
    ops.STEP: (f"S[{STEPS}] = n = S[{STEPS}] + 1", f"if n > {FREE_STEPS}: ({{at}}step(S))"),
    ops.TICK: (f"S[{TICKS}] = n = S[{TICKS}] + {{0}}", f"if n & {FREE_TICKS}: ({{at}}tick(S))"),
    ops.ASCEND: (f"S[{DEPTH}] -= 1",),
}
