"""Writes rule files at random, from the whole language. The same seed always gives the same files."""

import random
import re
from collections import defaultdict
from typing import NamedTuple

from tests.random_games import forms
from tests.random_games.forms import ITEMS, ORDERED, TYPES

BREAK = "if <Bool>: break"
HOLE = re.compile(r"<([=\w\[][\w\[\]?: ]*)>")
# Every game extends this file, which is parsed only once.
TABLE = """\
option dial = 2 from 0 to 9
option wild = true
option trump = blue
enum Suit: red, blue, green
kind Card: has worth: Int = 1, suit: Suit = red, rare: Bool = false, motto: Text = "m", bonus: Int?, costs: [Int] = []
kind Shiny
kind Gem is Shiny: has shine: Int = dial
kind Tool
kind Relic is Shiny: rare true
card opal "Opal": Gem x6, costs [1, 2]
card ruby: Gem, copies 2 * seats, worth 3, suit blue, shine -1
card pick: Tool x4, worth 2, bonus 1, motto "dig"
card idol: Relic x2, worth 0, suit green, bonus 0
card mask: Relic, worth 5
record Lot(size: Int, cards: [Card], keeper: Seat?)
for n in 1 to 2: card awl_n "Awl {n}": Tool, worth n
added Lot
zone deck: shuffled
zone pile "the heap": public
zone vault: hidden
zone purse of Gem: public
zone Seat.hand: private
zone Seat.stock: shuffled, known
zone Seat.shelf: public, in play
zone Card.under: public, in play
start in deck
var Seat.score = 0
var Card.heat in shelf = this.printed.worth
var fuel = 3 until turn
look var fuel: hidden
decision play "Play."
decision answer default pass
move pass in play, answer
rule turn(me: Seat):
 deal 2 from deck to me.hand
 upkeep(me)
 ask me: play until pass
rule main:
 repeat 12:
  active = next(active)
  turn(active)
"""


class Scope(NamedTuple):
    """What can be written at one place. `names` pairs expressions with their types, and `statements` is extra forms."""

    risk: float
    names: tuple = ()
    statements: tuple = ()
    chance: bool = False

    def naming(self, *names):
        return self._replace(names=(*self.names, *names))

    def allowing(self, *statements):
        return self._replace(statements=(*self.statements, *statements))


SAFE = Scope(risk=0)


class Author:
    """Each author favours a few forms, so that forms which are rare overall still meet each other in some games."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.weights = defaultdict(lambda: self.one(1, 1, 1, 1, 8))
        self.top = Scope(risk=self.one(0, 0, 0, 0.2, 0.5, 1))
        self.wraps = self.maybe(0.3)
        self.count = 0
        self.used = set()
        # The forms that the game's own declarations add.
        self.leaves, self.values, self.statements = defaultdict(list), defaultdict(list), []
        self.lines, self.house_lines = [], []
        self.has_house_rules = self.maybe(0.3)
        self.changes = self.maybe(0.3)
        # What each turn starts with, so that few rules and definitions lie unused.
        self.upkeep = []
        # What a trigger can watch: a name, the types of its parameters, and whether it is a move.
        self.events = [("put", ["Card", "Zone", "Zone"], False), ("turn", ["Seat"], False), ("pass", [], True)]

    def one(self, *choices):
        return self.rng.choice(choices)

    def maybe(self, share):
        return self.rng.random() < share

    def several(self, least, most):
        return range(self.rng.randint(least, most))

    def fresh(self, letter="x"):
        self.count += 1
        return f"{letter}{self.count}"

    def form(self, among, scope):
        barred = "~" * (not scope.chance) + "!" * (not self.maybe(scope.risk))
        allowed = [form for form in among if not any(mark in form[:2] for mark in barred)]
        # A form that may abort is seldom allowed, so it is favoured when it is.
        [form] = self.rng.choices(allowed, [self.weights[form] * (1 + 2 * ("!" in form[:2])) for form in allowed])
        self.used.add(form)
        return form.lstrip("~!")

    def fill(self, form, scope, depth, own=None):
        """The form with its holes filled. `own` is the type that T stands for."""
        types = {"T": own, "U": self.one(*ITEMS), "V": self.one(*TYPES), "O": self.one(*ORDERED)}
        held = {"x": self.fresh(), "y": self.fresh()}

        def typed(text):
            return re.sub(r"\b[TUVO]\b", lambda letter: types[letter[0]], text).replace("??", "?")

        if loop := re.search(r"<(for|each) (\w+)>", form):
            held[loop[0][1:-1]], scope = self.clauses(held["x"], typed(loop[2]), scope, depth, loop[1] == "for")

        def filled(hole):
            label, _, text = hole[1].rpartition(":")
            if text in held:
                return held[text]
            if text in forms.WORDS:
                return self.fill(self.one(*forms.WORDS[text]), scope, depth - 1)
            if text == "loop":
                return self.block(scope.allowing(BREAK), depth - 1)
            if text == "block":
                # No loop can be left from an `otherwise`.
                allowed = tuple(one for one in scope.statements if one != BREAK or "otherwise" not in form)
                return self.block(scope._replace(statements=allowed), depth - 1)
            if text == "apart":
                return self.block(scope._replace(statements=()), 0, 1)
            if text == "sentence":
                return self.sentence(scope)
            held[label] = (self.given if text[0] == "=" else self.value)(typed(text.lstrip("=")), scope, depth)
            return held[label]

        return HOLE.sub(filled, form)

    # Expressions

    def value(self, of, scope, depth):
        inner = of[:-1] if of[-1] == "?" else of[1:-1] if of[0] == "[" else of
        family = "T?" if of[-1] == "?" else "[T]" if of[0] == "[" else "item"
        names = [name for name, its in scope.names if of in (its, f"{its}?")]
        if depth > 0 and self.maybe(0.25 if of in ("Card", "Seat", "Zone", "Name", "Text") else 0.7):
            if self.values[of] and self.maybe(0.3):
                form = self.form([*self.values[of], f"<{of}>"], scope)
            else:
                general = forms.VALUES[family] if inner in ITEMS else []
                form = self.form([*forms.VALUES.get(of, ()), *general, f"(if <Bool> then <{of}> else <{of}>)"], scope)
        elif names and self.maybe(0.9 if of in ("Card", "Seat") else 0.6):
            return self.one(*names, names[-1])
        else:
            form = self.form([*forms.LEAVES.get(of, ()), *forms.LEAVES.get(family, ()), *self.leaves[of]], scope)
        # A fault has one line, even in a statement that has several.
        form = re.sub(r"([(\[])(?=<)", r"\1\n    ", form, count=1) if self.wraps and self.maybe(0.3) else form
        text = self.fill(form, scope, depth - 1, inner)
        return f"({text})" if of == "Bool" and " " in text else text

    def given(self, of, scope, depth):
        short = {"?": "none", "]": "[]", "t": "0" if of == "Seat" else None}.get(of[-1])
        if short and self.maybe(0.15):
            return short
        risky = of in ("Int", "Card", "Seat", "Bool", "[Int]") and self.maybe(scope.risk / 4)
        return self.value(f"{of}?" if risky else of, scope, depth)

    def clauses(self, name, of, scope, depth, nesting):
        """The `for` parts that end in going over values of this type, and the scope inside them."""
        outer = ""
        if nesting and self.maybe(0.15):
            outer, scope = self.clauses(self.fresh(), self.one("Seat", "Card", "Int"), scope, 0, False)
        kind = self.fill(": <KIND>", scope, 0) if of in ("Card", "Name") and self.maybe(0.4) else ""
        text = f"{outer} for {name}{kind} in {self.value(f'[{of}]', scope, depth)}".lstrip()
        scope = scope.naming((name, of))
        return text + (f" if {self.value('Bool', scope, depth)}" if self.maybe(0.4) else ""), scope

    def sentence(self, scope):
        """A text never stops a match, so it takes more risks."""
        scope = scope._replace(chance=False, risk=0.5)
        return "「" + " and ".join(f"{{{self.gap(scope)}}}" for _ in self.several(1, 2)) + "」"

    def gap(self, scope):
        while "{" in (text := self.value(self.one(*TYPES), scope, 2)):
            pass
        return re.sub("\n *", "", text)

    # Statements

    def block(self, scope, depth, most=2):
        """Lines that follow a colon."""
        lines = []
        for _ in self.several(1, most):
            text, scope = self.statement(scope._replace(chance=True), depth)
            lines.append(text)
        return indented(*lines)

    def statement(self, scope, depth):
        """Also gives the scope of the lines after it."""
        if self.maybe(0.15):
            name, of = self.fresh(), self.one(*TYPES)
            word = self.one("let", "var")
            typed = f": {of} = {self.given(of, scope, 2)}"
            text = f"{word} {name}" + (f" = {self.value(of, scope, 2)}" if word == "let" and self.maybe(0.5) else typed)
            return text, scope.naming((name, of)).allowing(*assignments(name, of) if word == "var" else ())
        if self.maybe(0.04):
            name, (offers, _, inner) = self.fresh("c"), self.offers(scope.naming(("active", "Seat")), "active", 1)
            header = f"choose {self.one('', 'secretly ')}active: {name}{offers} 'Choose.'"
            return header + ("" if self.maybe(scope.risk) else " otherwise: nothing"), inner
        if self.maybe(scope.risk / 10):
            among = forms.RUNAWAYS
        elif depth > 0 and self.maybe(0.35):
            among = forms.COMPOUND_STATEMENTS
        else:
            own = [*scope.statements, *self.statements]
            among = own if own and self.maybe(0.45) else forms.STATEMENTS
        return self.fill(self.form(among, scope), scope, max(depth, 1)), scope

    def offers(self, scope, me, least):
        """A move's parameters: as written, their types, and the scope with them."""
        texts, types, inner = [], [], scope._replace(chance=False)
        for index in (count := self.several(least, 2)):
            name, of = self.fresh(), self.one("Card", "Card", "Card", self.one("Int", "Seat", "Suit", "Name", "Zone"))
            of = self.one("[Int]", "Int?", "[Card]", "Lot") if self.maybe(0.1) else of
            if of == "[Card]":
                source = self.one(f" in subsets(take({me}.hand, 3), 2)", " in [take(<y>.shelf, 2) for <y> in seats]")
            elif of == "Lot":
                source = f" in [Lot(<SMALL>, [<x>], <=Seat?>) for <x> in take({self.one('<OPEN>', f'{me}.hand')}, 2)]"
            elif of != "Card":
                source = f" in take(<[{of}]>, 3)"
            elif index or self.maybe(0.3):
                under = " in [<x> for <y> in <OPEN> for <x> in <y>.under]"
                source = self.one(" in <OPEN>", ": <KIND> in shelf", f" in {me}.hand + <OPEN>", under)
                source = self.one(" in <INTO>", " in cards(Relic)") if self.maybe(scope.risk / 2) else source
            else:
                source = self.one(f": <KIND> in {me}.hand", f": <KIND> in {me}.hand", f" in {me}.hand")
            text, of = name + self.fill(source, inner, 1), of.rstrip("?")
            text += self.fill(" if <Bool>", inner.naming((name, of)), 1) if self.maybe(0.25) else ""
            if index == count[-1] and of != "[Card]" and self.maybe(0.2):
                few = f"{name} in take({me}.hand, 3) pick all in order"
                text, of = (
                    (few, "[Card]") if self.maybe(0.2) else (text + self.fill(" pick <PICK>", inner, 0), f"[{of}]")
                )
            texts.append(text)
            types.append(of)
            inner = inner.naming((name, of))
        return f"({', '.join(texts)})", types, inner._replace(chance=scope.chance)

    # Declarations

    def parameters(self, types, scope):
        names = [(self.fresh(), of) for of in types]
        return f"({', '.join(f'{name}: {of}' for name, of in names)})", scope.naming(*names)

    def some_types(self):
        return [self.one("Card", "Seat", self.one(*TYPES)) for _ in self.several(0, 2)]

    def variable(self):
        name, of, owner = self.fresh("v"), self.one(*TYPES), self.one("", "", "Seat", "Card")
        plain = {"Int": "0", "Bool": "false", "Text": "''", "Suit": "red", "Seat": "0", "Name": "opal", "Zone": "pile"}
        plain["Lot"] = "Lot(0, [], none)"
        first = plain.get(of, "cards(mask)[0]" if of == "Card" else "")
        first = self.value(of, SAFE, 1) if self.maybe(0.3) else first
        mark = self.one("", "", "" if self.has_house_rules else "private ", "secret " if owner else "")
        mark += "kept " * (owner != "Card" and self.maybe(0.2))
        text = f"{mark}var {owner}{'.' * bool(owner)}{name}: {of}"
        text += self.one("", " in shelf", " in hand") if owner == "Card" else ""
        self.lines.append(text + (first and f" = {first}") + self.one("", "", " until turn", " until pass"))
        place = f"<{owner}>.{name}" if owner else name
        self.statements += assignments(place, of)
        return of, place

    def definition(self):
        name, of, types = self.fresh("d"), self.one("Int", "Bool", *TYPES), self.some_types()
        recursive = self.maybe(0.2)
        outer = self.one(self.top, SAFE)._replace(chance=self.maybe(0.1))
        params, scope = self.parameters(["Int"] * recursive + types, outer)
        marks = "~" * scope.chance + "!" * bool(scope.risk)
        body = self.given(of, scope, 2)
        if recursive:
            count, *others = (name for name, _ in scope.names)
            again = f"{name}({', '.join([f'{count} - 1', *others])})"
            deeper = self.fill(f"if <Bool> then {again} else <{of}>", scope.naming((again, of), (again, of)), 2)
            # A count that starts at 0 never comes down to 1. With two calls, that would last until the time guard.
            end = "== 1" if self.maybe(scope.risk) and deeper.count(again) == 1 and "for" not in deeper else "< 1"
            body = f"if {count} {end} then {self.value(of, scope, 1)} else {deeper}"
        lets, inner = [], scope
        for _ in range(0 if recursive else self.one(0, 0, 1, 2)):
            local, its = self.fresh(), self.one(*TYPES)
            lets.append(f"let {local}: {its} = {self.given(its, inner, 2)}")
            inner = inner.naming((local, its), (local, its))
        body = ":" + indented(*lets, self.given(of, inner, 2)) if lets else f" =\n {body}"
        self.lines.append(f"def {name}{params} -> {of}{body}")
        if self.maybe(0.3):
            self.house_lines.append(f"replace def {name}{params} = {self.given(of, scope, 2)}")
        for _ in range(self.one(0, 0, 0, 1, 2)):
            self.modifier(name, ["Int"] * recursive + types, of, outer)
        if not scope.chance and not recursive and types in ([], ["Seat"], ["Card"]):
            where = self.one("", " in shelf") if types == ["Card"] else ""
            self.lines.append(f"display {'.'.join([*types, name])}{where}")
            self.values[of] += [marks + (f"<{types[0]}>.{name}" if types else name)]
        use = call(name, types, "<Int> % 4" if recursive else "")
        self.values[of].append(marks + use)
        self.upkeep.append(f"let <x> = {use}\nsay '{{<x>}}'")

    def hook(self, types, scope):
        """The parameters and condition of a trigger or modifier, its scope, and what it stands under, if anything."""
        bearer = self.one(
            "",
            "",
            "",
            "change card idol:",
            "change card opal:",
            "extend kind Tool:",
            *["change card chip:"] * self.changes,
        )
        names = [(self.fresh(), of) for of in types[: self.rng.randint(0, len(types))]]
        params = [
            name + (self.fill(": <KIND>", scope, 0) if of == "Card" and self.maybe(0.3) else "") for name, of in names
        ]
        if bearer and names and names[0][1] == "Card" and self.maybe(0.4):
            params[0], names = "this", names[1:]
        scope = scope.naming(*names, *[("this", "Card")] * bool(bearer))
        zones = self.one("", "", " while in hand, pile", " while in deck") if bearer else ""
        return f"({', '.join(params)})", zones, scope, bearer

    def declare_hook(self, text, bearer):
        (self.house_lines if self.has_house_rules else self.lines).append(bearer + indented(text) if bearer else text)

    def modifier(self, target, types, of, outer):
        params, zones, scope, bearer = self.hook(types, outer)
        change = "by <Int>" if of == "Int" and self.maybe(0.6) else f"to <={of}>"
        self.declare_hook(
            self.fill(f"adjust {target}{params} {change}{zones}<IF>", scope.naming(("value", of)), 1), bearer
        )

    def trigger(self):
        """Triggers may set each other off, so all but a few burn `fuel`. Gives its name."""
        (target, types, is_move), name = self.one(*self.events), self.fresh("t")
        params, zones, scope, bearer = self.hook(types, self.top.naming(*[("me", "Seat")] * is_move))
        timing = self.one("before", "after", "after", "instead of", *["whenever"] * 2 * self.changes)
        if timing == "instead of":
            scope = scope.allowing("proceed", *([f"proceed(<={types[0]}>)"] if types and target[0] != "m" else []))
        test = self.fill(self.one("fuel > 0", "fuel > 0 and <Bool>"), scope._replace(chance=timing != "whenever"), 1)
        body = indented("nothing" if self.maybe(scope.risk / 4) else "fuel -= 1") + self.block(scope, self.one(0, 1), 1)
        body += indented("proceed") if timing == "instead of" and (target == "turn" or self.maybe(0.6)) else ""
        self.declare_hook(f"{timing} {target}{params}{zones} when {test} as {name}:{body}", bearer)
        return name

    def rule(self):
        name, types, recursive = self.fresh("r"), self.some_types(), self.maybe(0.3)
        params, scope = self.parameters(["Int"] * recursive + types, self.top)
        body = self.block(scope, self.one(1, 2))
        if recursive:
            count = scope.names[0][0]
            again = indented(self.fill(f"if {count} > 0: {call(name, types, f'{count} - 1')}", scope, 1))
            body = self.one(again + body, body + again)
        self.lines.append(f"rule {name}{params}:{body}")
        if self.maybe(0.1):
            self.house_lines.append(f"replace rule {name}{params}:{self.block(scope, 1)}")
        self.upkeep.append(call(name, types, "<Int> % 3" if recursive else ""))
        self.statements += self.upkeep[-1:] * 2
        self.events += [(name, ["Int"] * recursive + types, False)] * 2

    def requirements(self, scope, checks):
        lines = []
        for _ in range(self.one(0, 0, 1, 1, 2)):
            if self.maybe(0.2):
                name, of = self.fresh(), self.one(*TYPES)
                lines.append(f"let {name} = {self.value(of, scope, 1)}")
                scope = scope.naming((name, of))
            form = (
                f"require {self.fresh('q')}: {self.one('<Bool>', '<Bool> or <Bool>')}{self.one('', ' else <sentence>')}"
            )
            lines.append(self.fill(checks.pop() if checks and self.maybe(0.5) else form, scope, self.one(1, 2)))
        return lines, scope

    def check(self):
        name, types = self.fresh("k"), self.some_types()
        params, scope = self.parameters(types, SAFE)
        self.lines.append(self.fill(f"check {name}{params}:\n require sound: <Bool> or <Bool>", scope, 1))
        changes = (f"replace require {name}.sound: <Bool> else <sentence>", f"remove require {name}.sound")
        if self.maybe(0.3):
            self.house_lines.append(
                self.fill(self.one(*changes, f"extend check {name}: require too: <Bool>"), scope, 1)
            )
        return f"require {call(name, types)}"

    def move(self, checks, careless):
        """`careless` is the last part of its tests, if that may fail: its `parameters` or a `requirement`.

        No earlier part does, and only one move has one. The language lets the compiler test those parts in any order,
        so it leaves open which of their faults is met, if any.
        """
        name, outer = self.fresh("m"), self.top if careless == "parameters" else SAFE
        offers, types, scope = self.offers(outer.naming(("me", "Seat")), "me", self.one(0, 1, 1))
        lines, inner = ([], scope) if careless == "parameters" else self.requirements(scope, list(checks))
        inner = inner._replace(risk=self.top.risk)
        if careless == "requirement":
            lines.append(self.fill("require last: <=Bool>", inner, 2))
        if types[:1] == ["Card"]:
            lines.append(self.fill(f"put {scope.names[1][0]} in {self.one('me.shelf', '<OPEN><DOWN>')}", inner, 0))
        decisions = self.one("play", "play", "play", "play, offer", "play, answer")
        body = indented(*lines) + self.block(inner, self.one(0, 1, 1, 2), 1)
        self.lines.append(f"{self.one('', '', '', 'secret ')}move {name}{offers} in {decisions}:{body}")
        changes = (f"extend move {name}: require more: <Bool>", f"extend decision offer with {name}")
        changes += (f"extend move {name} first: require sooner: <Bool>",)
        if self.maybe(0.3) and not careless:
            self.house_lines.append(self.fill(self.one(*changes), scope, 1))
        self.events.append((name, types, True))

    def game(self):
        """The rule files by name, and the options to set."""
        seats = self.one(1, 2, 2, 2, 2, 3, 4)
        self.lines += [self.one(f"seats {seats}", f"option players = {seats} from 1 to 4\nseats players")]
        self.lines += ["zone Seat.traps: public, face down" + self.one("", " Tool", " Shiny", ", seen by others(this)")]
        for of, place in [self.variable() for _ in self.several(0, 3)]:
            self.leaves[of] += [place] * 2
        if self.changes:
            self.lines.append(forms.CHANGING)
            self.statements += forms.CHANGING_STATEMENTS
            self.upkeep += self.rng.sample(forms.CHANGING_STATEMENTS, 3)
            for of, leaves in forms.CHANGING_LEAVES.items():
                self.leaves[of] += leaves
        for _ in range(self.one(0, 0, 1, 1, 2)):
            self.definition()
        for _ in range(self.one(0, 0, 1, 1, 2)):
            self.rule()
        checks = [self.check() for _ in range(self.maybe(0.2))]
        self.move(checks, self.one("parameters", "requirement", None) if self.top.risk else None)
        for _ in range(self.one(0, 0, 1, 1, 2)):
            self.move(checks, None)
        for _ in range(3 * self.maybe(0.1)):
            self.lines.append(self.fill(self.one(*forms.LIKE_MOVES), SAFE.naming(("me", "Seat"), ("c", "Card")), 0))
        triggers = [self.trigger() for _ in range(self.one(0, 0, 1, 1, 2))]
        me = self.top.naming(("me", "Seat"))
        for _ in range(self.one(0, 0, 1, 2)):
            early = self.one("", "", self.fill("<Bool> and ", me._replace(risk=0), 0))
            form = f"win {self.fresh('w')} when {early}{self.one(*forms.WIN_STARTS)} and <Bool><WINNERS>"
            self.lines.append(self.fill(form, me, 2))
            if self.maybe(0.2):
                self.house_lines.append(self.fill(f"extend win {form.split()[1]} when <Bool>", me, 1))
        self.match(seats, me)
        self.lines.append(self.fill("decision offer with decline\nmove decline: require keen: <Bool>", SAFE, 0))
        upkeep = indented(*(self.fill(form, me, 0) for form in self.upkeep)) or self.block(me, 1, 1)
        self.lines.append(f"rule upkeep(me: Seat):{upkeep}")
        self.lines += [self.fill(form, scope, 1) for form, scope in self.extras(me) if self.maybe(0.1)]
        changes = ["set dial = 3", "extend enum Suit: gold", "change every Gem: worth 4", "change card pick: copies 2"]
        changes += ["card orb: Relic, worth 9\n start in vault", "remove move decline"]
        changes += [f"order {triggers[0]} {self.one('before', 'after')} {triggers[1]}"] * 3 if triggers[1:] else []
        self.house_lines += dict.fromkeys(self.one(*changes) for _ in self.several(-1, 2))
        files = {"table": TABLE, "base": "\n".join(["extends table", *self.lines, ""])}
        if self.has_house_rules:
            files["house"] = "\n".join(["extends base", *self.house_lines, ""])
        if self.maybe(0.03):
            rivals = {name: f"extends base\nset wild = {wild}\n" for name, wild in (("wet", "true"), ("dry", "false"))}
            files |= rivals | {"both": "extends wet, 'dry'\nprefer dry for wild\n"}
        return files, self.one({}, {}, {"dial": 0}, {"wild": False, "trump": "red"})

    def match(self, seats, me):
        """Teams, games inside the match, and what follows a drop-out."""
        if seats > 1 and self.maybe(0.2):
            alone = "".join(f", [{seat}]" for seat in range(2, seats))
            self.lines.append(self.one("teams 2", "teams 1", f"teams [0, 1]{alone}"))
        if self.maybe(0.1):
            self.lines.append(self.fill("extend zone Seat.hand: seen by " + self.one("partners(this)", "0"), me, 0))
        if self.maybe(0.2):
            after = me.naming(("victors", "[Seat]"), ("chips", "[Int]"), ("why", "Text"))
            proceed = "proceed" + self.fill(self.one("", "\nif <Bool>: finish <x> won by me"), me, 1)
            game = "game won by victors paying chips because why:" + indented(proceed)
            head = self.fill("instead of turn(me)<IF> as as_a_game:", me, 1)
            self.lines.append(head + indented(game) + self.block(after, 1))
        if self.maybe(0.25):
            self.lines.append(self.one("instead of", "instead of", "before") + " drop_out(me):" + self.block(me, 1))

    def extras(self, me):
        card = self.top.naming(("this", "Card"))
        return [
            ("language 1", me),
            ("game 'Made up'", me),
            ("def estimate(me: Seat) = <Int>", me),
            ("change card mask: text <sentence>", card),
            ("change card ruby: start in pile", me),
            ("assume likely(this, zone): <Bool>", card),
            ("# A comment.\nvar spare: Name of Relic = mask\nvar bank: Zone of Gem = purse", me),
        ]


def indented(*lines):
    return "".join("\n " + line.replace("\n", "\n ") for line in lines)


def call(name, types, first=""):
    return f"{name}({', '.join([first] * bool(first) + [f'<={of}>' for of in types])})"


def assignments(place, of):
    """Forms that change a variable. They keep numbers small and lists short, so that games stay cheap."""
    if of == "Int":
        return [f"{place} = <=Int> % 9", f"{place} += <Int> % 3", f"{place} -= 1"]
    if of.rstrip("?") == "Lot":
        there = f"if {place} != none: " if "<" not in place else "!"
        return [f"{place} = <={of}>", f"{there}{place}.size += <Int> % 3", f"{there}{place}.keeper = <=Seat?>"]
    if of[0] == "[":
        item = of.rstrip("?")[1:-1]
        change = {"Int": " += <Int> % 3", "Lot": ".size = <SMALL>", "[Int]": " = take(<[Int]>, 2)"}.get(
            item, f" = <={item}>"
        )
        return [
            f"!{place}[<Int> % 2]{change}",
            *[f"if {place} != none and count({place}) > 0: {place}[0]{change}"] * ("<" not in place),
            f"{place} = take(<{of.rstrip('?')}>, 4)",
            f"{place} = <={of}>" if of[-1] == "?" else f"{place} -= <{of}>",
        ]
    return [f"{place} = <={of}>"] * 2


def random_game(seed):
    return Author(seed).game()
