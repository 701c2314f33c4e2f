"""Operations on values that need more than one Python expression. None of them reads the table."""

from functools import lru_cache
from itertools import combinations
from operator import itemgetter
from typing import Any, NoReturn

from referee import limits
from referee.runtime.budget import fault
from referee.runtime.result import Result

Items = tuple[Any, ...]


def missing(what: str) -> NoReturn:
    fault(f"`{what}` is none here, but a value is needed.")


def large(number: int) -> int:
    if abs(number) > limits.NUMBER:
        fault(f"A number has passed the limit of {limits.NUMBER:,}.")
    return number


def in_range(value: Any) -> Any:
    """The value, if every number in it is within the limit."""
    for item in value if type(value) is tuple else (value,):
        if type(item) is tuple:
            in_range(item)
        elif type(item) is int and not -limits.NUMBER <= item <= limits.NUMBER:
            large(item)
    return value


def weight(value: Any) -> int:
    """How many items and fields a value has, at every depth. Past the limit on lists, it stops counting."""
    if type(value) is not tuple:
        return 0
    total = len(value)
    for item in value:
        if type(item) is tuple and (total := total + weight(item)) > limits.LIST_LENGTH:
            break
    return total


def all_short(value: Any, most: int) -> Any:
    return value if weight(value) <= most else too_long(most)


def too_long(most: int) -> NoReturn:
    fault(f"A list has passed the limit of {most:,} items.")


def too_many_moves() -> NoReturn:
    fault(f"A decision has more than {limits.LEGAL_MOVES:,} legal moves. Use `pick`, or split it into two decisions.")


def by_zero() -> NoReturn:
    fault("This divides by zero.")


def span(low: int, high: int) -> Items:
    if high - low >= limits.LIST_LENGTH:
        too_long(limits.LIST_LENGTH)
    return tuple(range(low, high + 1))


def no_item(items: Items, index: int) -> NoReturn:
    fault(f"There is no item {large(index)} in a list of {len(items)}. Items count from 0.")


def with_item(items: Items, index: int, item: Any) -> Items:
    if not 0 <= index < len(items):
        no_item(items, index)
    return (*items[:index], item, *items[index + 1 :])


def index_of(items: Items, item: Any) -> int | None:
    return items.index(item) if item in items else None


def subsets(items: Items, size: int) -> Items:
    found, total = [], 0
    flat = not any(type(item) is tuple for item in items)
    for subset in combinations(items, size) if 0 <= size <= len(items) else ():
        total += 1 + (size if flat else weight(subset))
        if total > limits.LIST_LENGTH:
            too_long(limits.LIST_LENGTH)
        found.append(subset)
    return tuple(found)


def without(items: Items, unwanted: Items) -> Items:
    gone = set(unwanted)
    return tuple(one for one in items if one not in gone)


_item, _key = itemgetter(0), itemgetter(1)


def in_order(keyed: list[tuple[Any, Any]]) -> Items:
    """Items sorted by their keys. Equal keys keep their order."""
    return tuple(map(_item, sorted(keyed, key=_key)))


@lru_cache(maxsize=1024)
def outcome(seats: int, reason: str, winners: Items | None, payoffs: Items | None) -> Result:
    """Without payoffs, winners get 1 and the others -1. Without winners, those with the best payoff win."""
    if payoffs is None:
        payoffs = tuple((1 if seat in winners else -1) if winners else 0 for seat in range(seats))
    elif len(payoffs) != seats:
        fault(f"There are {len(payoffs)} payoffs for {seats} seats.")
    best, worst = large(max(payoffs)), large(min(payoffs))
    if winners is None:
        winners = tuple(seat for seat in range(seats) if payoffs[seat] == best > worst)
    return Result(tuple(sorted(set(winners))), reason, payoffs)
