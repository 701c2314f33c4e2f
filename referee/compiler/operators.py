"""The simple operations of the intermediate form, each as one Python expression.

`{0}`, `{1}`… are the operands, `{t}` is a free variable, `{data}` is the operation's data, `S` is the table
and `Z` its zones. Constant folding evaluates these same expressions, so it cannot disagree with generated code.
"""

from typing import NamedTuple

from referee.runtime.slots import CALLBACK, KNOWN, WATCH, WHERE


class Operator(NamedTuple):
    """`total`: it cannot fail. `uses`: `values` alone, the `table`, `chance`, or it has an `effect`."""

    python: str
    total: bool = True
    uses: str = "values"
    # Whether it goes over a whole list.
    scans: bool = False


OPERATORS = {
    "not": Operator("(not {0})"),
    **{sign: Operator(f"({{0}} {sign} {{1}})") for sign in ("==", "!=", "<", "<=", ">", ">=", "+", "-", "&")},
    "*": Operator("({0} * {1})"),
    "/": Operator("({0} // ({1} or by_zero()))", total=False),
    "%": Operator("({0} % ({1} or by_zero()))", total=False),
    "quotient": Operator("({0} // {1})"),
    "remainder": Operator("({0} % {1})"),
    "negate": Operator("(-{0})"),
    "abs": Operator("abs({0})"),
    "max": Operator("({t} if ({t} := {0}) > ({t}_ := {1}) else {t}_)"),
    "min": Operator("({t} if ({t} := {0}) < ({t}_ := {1}) else {t}_)"),
    "same": Operator("{0}"),
    # Python compares numbers of one machine word quickest.
    "fits": Operator("({t} if -999999999 <= ({t} := {0}) <= 999999999 else large({t}))", total=False),
    "in_range": Operator("in_range({0})", total=False, scans=True),
    "is_none": Operator("({0} is None)"),
    "need": Operator("({t} if ({t} := {0}) is not None else missing({data}))", total=False),
    "get": Operator("{0}.get({1})"),
    # Lists
    "tuple": Operator(""),
    "count": Operator("len({0})"),
    "filled": Operator("({0} != ())"),
    "in": Operator("({0} in {1})", scans=True),
    "join": Operator("({0} + {1})", scans=True),
    "short": Operator("({t} if len({t} := {0}) <= {data} else too_long({data}))", total=False),
    "without": Operator("without({0}, {1})", scans=True),
    "span": Operator("span({0}, {1})", total=False, scans=True),
    "times": Operator("range({0})"),
    "item": Operator("({t}[{t}_] if len({t} := {0}) > ({t}_ := {1}) >= 0 else no_item({t}, {t}_))", total=False),
    "part": Operator("{0}[{1}]"),
    "first": Operator("({t}[0] if ({t} := {0}) else None)"),
    "last": Operator("({t}[-1] if ({t} := {0}) else None)"),
    "take": Operator("{0}[: max({1}, 0)]", scans=True),
    "reversed": Operator("{0}[::-1]", scans=True),
    "distinct": Operator("tuple(dict.fromkeys({0}))", scans=True),
    "choice": Operator("choice({0}, {1}, {2}, {3}, {4})", total=False, scans=True),
    "allows": Operator("{0}.allows({1})", scans=True),
    "ending": Operator("outcome({0}, {1}, {2}, {3})", total=False),
    # The table
    "zone": Operator("({data} + {0})"),
    "cards": Operator("Z[{0}]", uses="table"),
    "where": Operator(f"S[{WHERE}][{{0}}]", uses="table"),
    "lies_in": Operator(f"(S[{WHERE}][{{0}}] == {{1}})", uses="table"),
    "lies_among": Operator(f"(S[{WHERE}][{{0}}] in {{1}})", uses="table"),
    "seat_of": Operator("({t} if ({t} := zone_seats[({t}_ := {0})]) is not None else seat_of(S, {t}_))", uses="table"),
    "bearers": Operator("bearers(S, {0}, {1}, {2})", uses="table", scans=True),
    "offer": Operator("offer(S, {0}, {1})", total=False, uses="table", scans=True),
    "sees": Operator(f"(S[{KNOWN}][{{0}}][{{1}}] > 0)", uses="table"),
    "possible": Operator("possible(S, {data}, {0}, {1}, {2}, {3})", total=False, uses="table"),
    "watched": Operator(f"(S[{WATCH}] is not None)", uses="table"),
    # Chance
    "roll": Operator("roll(S, {0})", total=False, uses="chance"),
    # A die whose sides are fixed and within the limit. The two slots are the same only if both are None.
    "sure_roll": Operator(f"(below(S, {{0}}) + 1 if S[{WATCH}] is S[{CALLBACK}] else roll(S, {{0}}))", uses="chance"),
    "random": Operator("random(S, {0}, {data})", total=False, uses="chance"),
    "top": Operator("top(S, {0}, {1})", uses="chance", scans=True),
    # Effects
    "put": Operator("put(S, {0}, {1}, {2})", False, "effect", scans=True),
    "put_all": Operator("put_all(S, {0}, {1}, {2})", False, "effect", scans=True),
    "deal": Operator("deal(S, {0}, {1}, {2}, {3})", False, "effect", scans=True),
    "shuffle": Operator("shuffle(S, {0})", False, "effect", scans=True),
    "show": Operator("show(S, {0}, {1})", False, "effect", scans=True),
    "say": Operator(f"S[{WATCH}].said(S, {{data}}, {{0}}, {{1}})", False, "effect"),
    "announce": Operator(f"S[{WATCH}].played(S, {{0}}, {{1}}, told=True)", False, "effect"),
    "by_move": Operator("{0}.sort(key=move_number)", False, "effect"),
    "hold": Operator("hold(S, {0}, {1})", False, "effect"),
    "remember": Operator("remember(S, {data}, {0}, {1})", False, "effect"),
    "descend": Operator("descend(S)", False, "effect"),
    "fault": Operator("fault({0})", False, "effect"),
    "too_many_moves": Operator("too_many_moves()", False, "effect"),
    "trace": Operator("trace(S, {data})", False, "effect"),
}
