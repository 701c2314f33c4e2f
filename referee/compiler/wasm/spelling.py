"""Each operation as instructions that follow its operands, or as a function of the kernel."""

from collections.abc import Callable
from typing import Any

from referee.compiler.ir import operations as ops
from referee.compiler.ir.operations import Operation
from referee.compiler.wasm.assembly import LENGTH, WRAP
from referee.compiler.wasm.kernel import (
    chance,
    changes,
    choices,
    effects,
    endings,
    knowledge,
    memory,
    places,
    values,
    zones,
)
from referee.compiler.wasm.kernel.machine import NONE


def _field(index: int) -> str:
    return f"{WRAP} i64.load offset={8 + 8 * index}"


# These leave a number of 32 bits, which is 0 or 1.
TESTS = {
    ops.LESS: "i64.lt_s",
    ops.AT_MOST: "i64.le_s",
    ops.GREATER: "i64.gt_s",
    ops.AT_LEAST: "i64.ge_s",
    ops.SHARES_BITS: "i64.and i64.const 0 i64.ne",
    ops.IS_NONE: f"i64.const {NONE} i64.eq",
    ops.IS_EMPTY: f"{LENGTH} i64.eqz",
    ops.WATCHED: "i32.const 0",
    ops.PROBE: "drop i32.const 0",
}
VALUES = {
    ops.NUMBER: "",
    ops.UNWRAP: "",
    ops.NEGATE: "i64.const -1 i64.mul",
    ops.BIT_AND: "i64.and",
    ops.BIT_OR: "i64.or",
    ops.ZONE_OF: "i64.add",
    ops.COUNT: LENGTH,
    ops.MOVE_NUMBER: _field(0),
    ops.WINNERS: _field(endings.WINNERS_OF),
    ops.PAYOFFS: _field(endings.PAYOFFS_OF),
    ops.REASON: _field(endings.REASON_OF),
    ops.EFFECT_LINE: _field(effects.LINE_OF),
    ops.EFFECT_SERIAL: _field(effects.SERIAL_OF),
    ops.EFFECT_CARD: _field(effects.CARD_OF),
    ops.EFFECT_SEAT: _field(effects.SEAT_OF),
    ops.EFFECT_SOURCE: _field(effects.SOURCE_OF),
    # Nobody is told anything.
    ops.GAME_OVER: "drop",
    ops.ANNOUNCE: "drop drop",
}
ROUTINES: dict[Operation, Callable[..., Any]] = {
    ops.MULTIPLY: values.multiply,
    **dict.fromkeys((ops.DIVIDE, ops.QUOTIENT), values.quotient),
    **dict.fromkeys((ops.MODULO, ops.REMAINDER), values.remainder),
    ops.ALL_FIT: values.all_fit,
    ops.GET: values.get,
    ops.JOIN: values.join,
    ops.WITHOUT: values.without,
    ops.ALL_SHORT: values.all_short,
    ops.RANGE: values.span,
    ops.WITH_ITEM: values.with_item,
    ops.INDEX_OF: values.index_of,
    ops.SUBSETS: values.subsets,
    ops.FIRST: values.first,
    ops.LAST: values.last,
    ops.TAKE: values.take,
    ops.REVERSED: values.reverse,
    ops.DISTINCT: values.distinct,
    ops.BY_MOVE: values.by_move,
    ops.STEP: values.step,
    ops.TICK: values.tick,
    ops.DESCEND: values.descend,
    ops.ASCEND: values.ascend,
    ops.NEW_CHOICE: choices.choice,
    ops.HAS_ENOUGH: choices.has_enough,
    ops.ALLOWS: choices.allows,
    ops.NEW_RESULT: endings.outcome,
    ops.TEAM_RESULT: endings.team_outcome,
    ops.NEW_GAME: endings.new_game,
    ops.STAND_IN: endings.stand_in,
    ops.ENDED: endings.ended,
    ops.SEAT_OF: places.seat_of,
    ops.BEARERS: places.bearers,
    ops.LYING_IN: places.lying_in,
    ops.NOW: memory.now,
    ops.OFFER: knowledge.offer,
    ops.OFFER_VALUES: knowledge.offer_values,
    ops.SEES: knowledge.sees,
    ops.SHOW: knowledge.show,
    ops.HINT: knowledge.hint,
    ops.HOLD: knowledge.hold,
    ops.ROLL: chance.roll,
    ops.SURE_ROLL: chance.sure_roll,
    ops.RANDOM: chance.random,
    ops.TOP: zones.top,
    ops.PUT: zones.put,
    ops.PUT_ALL: zones.put_all,
    ops.DEAL: zones.deal,
    ops.SHUFFLE: zones.shuffle,
    ops.CREATE: zones.create,
    ops.DUPLICATE: zones.duplicate,
    ops.TRANSFORM: changes.transform,
    ops.TURN: changes.turn,
    ops.RESET_CARDS: changes.reset_cards,
    ops.NEW_EFFECT: effects.new_effect,
    ops.EFFECT_VALUE: effects.effect_value,
    ops.START_EFFECT: effects.start_effect,
    ops.DEFER: effects.defer,
    ops.DUPLICATE_EFFECT: effects.duplicate_effect,
    ops.CANCEL: effects.cancel,
}
