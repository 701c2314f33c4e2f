"""Turns Lark's trees into ours.

Lark gives a rule's parts as a plain list, so this is the one place where they go by position. A test checks every field
of what comes out against its declared type.
"""

import re
from collections.abc import Callable
from typing import Any

from lark import Token, Tree
from msgspec.structs import replace

from referee import limits
from referee.syntax import tree
from referee.syntax.source import Mistake, Place, Source

# Parses what stands between two offsets of a line as an expression.
ParseGap = Callable[[int, int, int], Tree[Token]]

_PIECE = re.compile(r"\\.|[{｛}｝]|[^\\{｛}｝]+|\\")
# An expression inside a text counts as this much deeper than the text.
_GAP_DEPTH = 10


class Builder:
    """Builds the trees of one file."""

    def __init__(self, source: Source, parse_gap: ParseGap) -> None:
        self._source = source
        self._parse_gap = parse_gap
        self._mistakes: list[Mistake] = []

    def declaration(self, parsed: Tree[Token], doc: str, mistakes: list[Mistake]) -> tree.Declaration:
        """A text with a mistake in it is left empty, and adds to `mistakes`. Nesting too deep raises one."""
        self._mistakes = mistakes
        built = self._built(parsed, 0)
        *marks, node = built if parsed.data == "marked" else (built,)
        return tree.Declaration(node, frozenset(marks), doc)

    def _built(self, parsed: Tree[Token] | Token | None, depth: int) -> Any:
        if not isinstance(parsed, Tree):
            return None if parsed is None else self._leaf(parsed)
        rule, meta = parsed.data, parsed.meta
        place = Place(self._source, meta.line, meta.column, meta.end_line, meta.end_column)
        if depth > limits.TREE_DEPTH:
            message = f"This nests more than {limits.TREE_DEPTH} deep, or chains that many operators. Split it up."
            raise Mistake(place, "too_deep", message)
        if rule in _KEYWORDS:
            return " ".join(map(str, parsed.children))
        if rule == "text":
            try:
                return tree.Text(place, self._pieces(parsed.children[0], depth))
            except Mistake as mistake:
                self._mistakes.append(mistake)
                return tree.Text(place, ())
        return _FORMS[rule](place, *[self._built(part, depth + 1) for part in parsed.children])

    def _leaf(self, token: Any) -> tree.Node:
        place = Place(self._source, token.line, token.column, token.line, token.end_column)
        if token.type == "NAME":
            return tree.Name(place, token.value)
        if token.type == "INT":
            return tree.Number(place, int(token.value))
        return tree.Quoted(place, re.sub(r"\\(.)", r"\1", token.value))

    def _pieces(self, token: Any, depth: int) -> tuple[str | tree.Expression, ...]:
        """Split a text at its `{expressions}`."""
        line, offset = token.line, token.column
        pieces: list[str | tree.Expression] = []
        plain, opened = "", None
        for found in _PIECE.finditer(token.value):
            piece = found.group()
            if opened is None and piece in "{｛":
                opened = found.end()
            elif opened is None:
                plain += piece[-1] if piece[0] == "\\" else piece
            elif piece in "}｝":
                gap = self._parse_gap(line, offset + opened, offset + found.start())
                pieces += [plain, self._built(gap, depth + _GAP_DEPTH)]
                plain, opened = "", None
        if opened is not None:
            message = "This `{` is never closed. To show a brace, write `\\{`."
            raise Mistake(self._source.place(line, offset + opened), "syntax", message)
        return tuple(piece for piece in (*pieces, plain) if piece != "")


def _items(_: Place, *items: Any) -> tuple[Any, ...]:
    return items


def _if(place: Place, *parts: Any) -> tree.If:
    *arms, otherwise = parts
    pairs = zip(arms[::2], arms[1::2], strict=True)
    branches = (tree.Branch(test.place.through(body[-1].place), test, body) for test, body in pairs)
    return tree.If(place, tuple(branches), otherwise or ())


def _table(place: Place, *parts: Any) -> tree.TableOf:
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return tree.TableOf(place, tuple(tree.Pair(key.place.through(value.place), key, value) for key, value in pairs))


def _card(place: Place, name: Any, title: Any, kind: Any, copies: Any, *traits: Any) -> tree.Card:
    *beside, under = traits
    return tree.Card(place, name, title, kind, copies, (*beside, *(under or ())))


# Rules that stand for their own keywords, such as `is not`.
_KEYWORDS = frozenset(
    {
        "mark",
        "timing",
        "how",
        "guarded",
        "assigner",
        "place",
        "comparer",
        "tester",
        "adder",
        "multiplier",
        "side",
        "own_mark",
        "moment",
    }
)
# For each other rule of the grammar, what makes its node from its range and its parts. A part left out is None.
_FORMS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("block", "card_body", "family_body", "broken_body"), _items),
    **dict.fromkeys(("marked", "names", "traits", "params", "offers", "arguments", "patterns"), _items),
    **dict.fromkeys(("ordered", "laid_down", "together", "secretly", "ahead"), lambda _: True),
    **dict.fromkeys(("for_now", "once"), lambda _: True),
    **dict.fromkeys(("name", "number"), lambda _, leaf: leaf),
    **dict.fromkeys(("broken", "broken_card"), lambda at, *parts: tree.Broken(at, parts[:-1], parts[-1] or ())),
    # Declarations
    "game": tree.Title,
    "language": tree.Language,
    "extends": lambda at, *paths: tree.Extends(at, paths),
    "path": lambda at, *parts: tree.Path(at, parts),
    "seats": tree.Seats,
    "teams": lambda at, *parts: tree.Teams(at, parts),
    "start": tree.Start,
    "option": tree.Option,
    "enum": tree.Enum,
    "record": tree.Record,
    "kind": lambda at, name, parents, traits=(): tree.Kind(at, name, parents or (), traits),
    "card": _card,
    "card_family": lambda at, *parts: tree.CardFamily(at, parts[:-1], parts[-1]),
    "family_loop": tree.FamilyLoop,
    "ability": lambda at, name, title, kinds, traits=(): tree.Ability(at, name, title, kinds, traits),
    "own_variable": lambda at, variable: tree.OwnVariable(at, *variable.fields()),
    "marked_trait": lambda at, *parts: tree.Marked(at, parts[:-1], parts[-1]),
    "attribute": tree.Attribute,
    "field": tree.Field,
    "multiple": lambda at, factor, name: tree.Arithmetic(at, factor, "*", name),
    "zone": lambda at, owned, title, holds, seen, *traits: tree.Zone(at, owned, title, holds, seen, traits),
    "known": lambda at: tree.ZoneTrait(at, "known"),
    "seen_by": lambda at, seats: tree.ZoneTrait(at, "seen by", None, seats),
    "in_play": lambda at: tree.ZoneTrait(at, "in play"),
    "face_down": lambda at, kinds: tree.ZoneTrait(at, "face down", kinds),
    "owned": lambda at, first, second: tree.Owned(at, first, second) if second else tree.Owned(at, None, first),
    "variable": tree.Variable,
    "display": tree.Display,
    "look": lambda at, what, targets, *traits: tree.Look(at, what, targets, traits),
    "look_targets": _items,
    "look_trait": tree.LookTrait,
    "list_type": tree.ListType,
    "optional_type": tree.OptionalType,
    "of_type": tree.OfType,
    "kinds": lambda at, *names: tree.Kinds(at, names),
    "define": lambda at, name, params, *rest: tree.Definition(at, name, params or (), *rest),
    "rule": lambda at, name, params, body: tree.Rule(at, name, params or (), body),
    "check": lambda at, name, params, body: tree.Check(at, name, params or (), body),
    "param": tree.Parameter,
    "decision": lambda at, name, prompt, moves, default: tree.Decision(at, name, prompt, moves or (), default),
    "move": lambda at, name, offers, decisions, zones, body=(): tree.Move(
        at, name, offers or (), decisions or (), zones or (), body
    ),
    "offer": tree.Offer,
    "pick": lambda at, least, most, ordered, repeats: tree.Pick(at, least, most, bool(ordered), repeats),
    "win": tree.Win,
    "assume": lambda at, name, params, test: tree.Assume(at, name, params or (), test),
    "trigger": lambda at, timing, target, params, zones, *rest: tree.Trigger(
        at, timing, target, params or (), zones or (), *rest
    ),
    "modifier": lambda at, target, params, how, amount, zones, *rest: tree.Modifier(
        at, target, params or (), how, amount, zones or (), *rest
    ),
    "scenario": tree.Scenario,
    # House rules
    "setting": tree.Setting,
    "change": tree.Change,
    "extend_enum": tree.ExtendEnum,
    "extend_kind": tree.ExtendKind,
    "extend_decision": tree.ExtendDecision,
    "extend_guard": lambda at, what, name, first, body: tree.ExtendGuard(at, what, name, bool(first), body),
    "extend_win": tree.ExtendWin,
    "extend_zone": tree.ExtendZone,
    "new_require": tree.NewRequire,
    "removal": lambda at, what, *targets: tree.Removal(at, what, targets),
    "prefer": lambda at, path, *targets: tree.Prefer(at, path, targets),
    "order": tree.Order,
    "added": tree.Added,
    # Statements
    "if_statement": _if,
    "for_statement": tree.For,
    "while_statement": tree.While,
    "repeat_statement": tree.Repeat,
    "game_statement": tree.Game,
    "ask_otherwise": lambda _, asking, body: replace(asking, otherwise=body),
    "assign": tree.Assign,
    "postfix_statement": tree.Run,
    "let": lambda at, *parts: tree.Let(at, False, *parts),
    "local": lambda at, *parts: tree.Let(at, True, *parts),
    "put": lambda at, cards, way, zone, down: tree.Put(at, cards, way, zone, bool(down)),
    "deal": lambda at, count, source, zone, down: tree.Deal(at, count, source, zone, bool(down)),
    "put_at": lambda at, cards, index, zone, down: tree.PutAt(at, cards, index, zone, bool(down)),
    "destroy": tree.Destroy,
    "transform": lambda at, cards, into, for_now: tree.Transform(at, cards, into, bool(for_now)),
    "turn": tree.Turn,
    "shuffle": tree.Shuffle,
    "show": tree.Show,
    "hint": tree.Hint,
    "show_attribute": lambda at, name, cards, audience: tree.Hint(at, name, cards, None, audience),
    "say": tree.Say,
    "ask": lambda at, together, who, decision, until: tree.Ask(at, bool(together), who, decision, until or ()),
    "choose": lambda at, secretly, *parts: tree.Choose(at, bool(secretly), *parts),
    "finish": tree.Finish,
    "proceed": lambda at, arguments: tree.Proceed(at, arguments or ()),
    "check_wins": lambda at: tree.Simple(at, "check wins"),
    "stop": lambda at: tree.Simple(at, "stop"),
    "break": lambda at: tree.Simple(at, "break"),
    "nothing": lambda at: tree.Simple(at, "nothing"),
    "require": tree.Require,
    "require_check": lambda at, name, arguments: tree.RequireCheck(at, name, arguments or ()),
    # Effects
    "lasting_trigger": lambda at, timing, target, patterns, hearing, *rest: tree.LastingTrigger(
        at, timing, target, patterns or (), *hearing or (None, False), *rest
    ),
    "once_when": lambda _, test: (test, True),
    "when_once": lambda _, test, once: (test, bool(once)),
    "lasting_modifier": lambda at, target, patterns, *rest: tree.LastingModifier(at, target, patterns or (), *rest),
    "pattern": tree.Pattern,
    "until": lambda at, moment, target, patterns, test: tree.Until(at, moment, target, patterns or (), test),
    "later": tree.Later,
    "at_once": tree.AtOnce,
    "cancel": tree.Cancel,
    "resolve": tree.Resolve,
    # Scenarios
    "use_option": tree.With,
    "begin": lambda at, rule, arguments: tree.Begin(at, rule, arguments or ()),
    "fix": lambda at, what, *values: tree.Fix(at, what, values),
    "play": lambda at, who, move, arguments: tree.Play(at, "play", who, move, arguments or ()),
    "refuse": lambda at, who, move, arguments, why: tree.Play(at, "refuse", who, move, arguments or (), why),
    "expect": tree.Expect,
    "expect_ask": tree.ExpectAsk,
    "expect_finish": tree.ExpectFinish,
    # Expressions
    "lets": lambda at, *parts: tree.Lets(at, parts[:-1], parts[-1]),
    "conditional": tree.Conditional,
    "either": lambda at, *parts: tree.Logic(at, "or", parts),
    "both": lambda at, *parts: tree.Logic(at, "and", parts),
    "negation": tree.Not,
    "comparison": tree.Comparison,
    "test": tree.Test,
    "span": tree.Range,
    "arithmetic": tree.Arithmetic,
    "negate": tree.Negate,
    "member": tree.Member,
    "index": tree.Index,
    "call": tree.Call,
    "list": lambda at, *items: tree.ListOf(at, items),
    "table": _table,
    "comprehension": lambda at, element, *parts: tree.Comprehension(at, element, parts[:-1], parts[-1]),
    "clause": tree.Clause,
}
