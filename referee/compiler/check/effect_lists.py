"""The lists of effects that last and that wait, as rules read them: see runtime/effects.py."""

from collections.abc import Sequence

from referee.compiler import ir
from referee.compiler.check import changing
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.layout import EffectInfo, Sentence, Variable
from referee.runtime.types import EFFECT, INT, list_of, optional
from referee.syntax.source import Mistake, Place

EFFECTS = list_of(EFFECT)


def lasting(symbols: Symbols) -> ir.Read:
    symbols.layout.lasting = variable = _list(symbols, "effects")
    return ir.Read(variable)


def pending(symbols: Symbols) -> ir.Read:
    symbols.layout.pending = variable = _list(symbols, "pending")
    return ir.Read(variable)


def _list(symbols: Symbols, name: str) -> Variable:
    symbols.layout.serial = symbols.module.own_variable("serial", INT)
    # An effect names its source to all only if that lies face up.
    changing.faces(symbols)
    return symbols.module.own_variable(name, EFFECTS)


def effects_on(symbols: Symbols, holder: ir.Expr) -> ir.Expr:
    """The lasting effects on a card or a seat."""
    held, effect = ir.Local("holder", holder.type), ir.Local("effect", EFFECT)
    on = ir.apply(ops.EFFECT_CARD if holder.type.form == "card" else ops.EFFECT_SEAT, ir.use(effect))
    loop = ir.For(effect, lasting(symbols), (ir.when(ir.apply(ops.EQUAL, on, ir.use(held)), ir.Yield(ir.use(effect))),))
    return ir.With((ir.Let(held, holder),), ir.Fold("list", (loop,), EFFECTS, symbols.top))


def source_of(symbols: Symbols, effect: ir.Expr) -> ir.Expr:
    return ir.apply(ops.EFFECT_SOURCE, effect, of=optional(symbols.card))


def new_line(symbols: Symbols, text: Sentence, *, lasts: bool, until: str = "") -> EffectInfo:
    """What it keeps is noted by `keep`."""
    symbols.layout.effects.append(EffectInfo(len(symbols.layout.effects), (), text, lasts, until))
    return symbols.layout.effects[-1]


def keep(info: EffectInfo, kept: Sequence[ir.Local], place: Place) -> None:
    if table := next((local for local in kept if local.type.plain.form == "table"), None):
        raise Mistake(place, "type", f"An effect cannot keep the table `{table.name}`. Make that a `def`.")
    info.types = tuple(local.type for local in kept)


def new_effect(
    info: EffectInfo, holder: ir.Expr | None, source: ir.Expr, told: ir.Expr, kept: Sequence[ir.Expr]
) -> ir.Expr:
    card, seat = (holder if holder and holder.type.plain.form == form else ir.NO_VALUE for form in ("card", "seat"))
    return ir.apply(ops.NEW_EFFECT, ir.number(info.number), card, seat, source, told, ir.NewRecord(tuple(kept)))


def kept_values(effect: ir.Local, info: EffectInfo) -> list[ir.Expr]:
    return [ir.apply(ops.EFFECT_VALUE, ir.use(effect), ir.number(index), of=of) for index, of in enumerate(info.types)]


def made_by(effect: ir.Local, info: EffectInfo) -> ir.Expr:
    return ir.apply(ops.EQUAL, ir.apply(ops.EFFECT_LINE, ir.use(effect)), ir.number(info.number))


def cancel(effect: ir.Local) -> ir.Stmt:
    return ir.do(ops.CANCEL, ir.NewList((ir.use(effect),), EFFECTS))
