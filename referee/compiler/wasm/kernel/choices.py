"""runtime/choices.py. A choice has the same fields."""

from referee import limits
from referee.compiler.wasm.kernel.machine import Items, Word, attempt, beyond, fail, game, judge, m, push
from referee.compiler.wasm.kernel.memory import collected
from referee.compiler.wasm.kernel.values import (
    appended,
    check_work,
    count_of,
    distinct,
    in_order,
    index_of,
    join,
    part,
    replaced,
)
from referee.runtime.choices import PROBES

CANDIDATES, LEAST, MOST, _ORDERED, _REPEATS = range(5)


def choice(candidates: Items, least: int, most: Word, ordered: int, repeats: int) -> Items:
    candidates = distinct(candidates)
    # Only whether there is room matters, so a huge count of repeats need not be multiplied out.
    room = len(candidates) * min(max(repeats, 0), limits.PICKS + 1)
    least = room if most is None else max(least, 0)
    most = room if most is None else min(max(most, 0), room)
    if most > limits.PICKS or len(candidates) > limits.LEGAL_MOVES:
        fail()
    return candidates, least, most, ordered, repeats


def has_enough(spec: Items) -> bool:
    return bool(spec[LEAST] <= spec[MOST])


def allows(spec: Items, picks: Items) -> bool:
    for one in picks:
        if index_of(spec[CANDIDATES], one) is None or count_of(picks, one) > spec[_REPEATS]:
            return False
    return bool(spec[LEAST] <= len(picks) <= spec[MOST])


def may_repeat(spec: Items, picks: Items, one: Word) -> bool:
    return bool(len(picks) < spec[MOST] and count_of(picks, one) < spec[_REPEATS])


def whole(head: Items, picks: Items) -> Items:
    """The move with these picks. Where order does not matter, the same picks are always the same move."""
    at, mark = game.PICKS_AT[head[0]], m.stack
    if head[at][_ORDERED]:
        return replaced(head, at, picks)
    for one in picks:
        rank = index_of(head[at][CANDIDATES], one)
        push(one)
        push(rank)
    return replaced(head, at, in_order(mark))


# A search among picks: the seat, the listed move, the context, whether a fault is only a refusal, and the tries so far.
_SEAT, _HEAD, _CONTEXT, _LENIENT, _TRIES = range(5)


def question(seat: int, head: Items, context: Items, lenient: int) -> Items:
    return seat, head, context, lenient, 0


def passes(asked: Items, picks: Items) -> bool:
    head, mark = asked[_HEAD], m.stack
    if len(picks) < head[game.PICKS_AT[head[0]]][LEAST]:
        return False
    if not game.CHECKS_PICKS[head[0]]:
        return True
    if not asked[_LENIENT]:
        return judge(asked[_SEAT], whole(head, picks), asked[_CONTEXT]) is None
    verdict = attempt(judge(asked[_SEAT], whole(head, picks), asked[_CONTEXT]))
    faulted, m.leaving, m.stack = m.leaving, 0, mark
    return not faulted and verdict is None


def _tried(asked: Items, picks: Items) -> bool:
    asked[_TRIES] += 1
    if asked[_TRIES] > limits.TRIES:
        beyond()
    check_work()
    return passes(asked, picks)


def completion(asked: Items, picks: Items) -> Items:
    """Some allowed way to go on from `picks`, or None. The ways are tried in the same order as in Python."""
    spec, mark = asked[_HEAD][game.PICKS_AT[asked[_HEAD][0]]], m.stack
    least, most = max(spec[LEAST] - len(picks), 0), spec[MOST] - len(picks)
    if least > most:
        return None
    for one in spec[CANDIDATES]:
        for _ in range(min(spec[_REPEATS] - count_of(picks, one), spec[MOST])):
            push(one)
    pool, scatter, asked[_TRIES] = collected(mark), 1, 0
    if _tried(asked, guess := join(picks, part(pool, 0, min(least, len(pool))))):
        return guess
    for probe in range(min(PROBES, len(pool) * most)):
        size = least + probe % (most - least + 1)
        for index in range(size):
            scatter = scatter * 48271 % 2147483647
            other = index + scatter % (len(pool) - index)
            pool[index], pool[other] = pool[other], pool[index]
        if _tried(asked, guess := join(picks, part(pool, 0, size))):
            return guess
    return _depth_first(asked, spec, picks, 0)


def _depth_first(asked: Items, spec: Items, picks: Items, start: int) -> Items:
    if _tried(asked, picks):
        return picks
    for index in range(start, len(spec[CANDIDATES])):
        one = spec[CANDIDATES][index]
        if may_repeat(spec, picks, one):
            found = _depth_first(asked, spec, appended(picks, one), 0 if spec[_ORDERED] else index)
            if found is not None:
                return found
    return None


def possible(seat: int, head: Items, context: Items) -> bool:
    return completion(question(seat, head, context, False), ()) is not None
