"""Results, and what a match needs beyond one game: runtime/primitives.py, teams.py and matches.py."""

from referee import limits
from referee.compiler.wasm.kernel.choices import completion, question, whole
from referee.compiler.wasm.kernel.machine import ARMED, DIRTY, RESULT, Items, Word, fail, game, m, push, table
from referee.compiler.wasm.kernel.memory import collected, copy_items, new, table_items
from referee.compiler.wasm.kernel.values import ascending, distinct, index_of

WINNERS_OF, REASON_OF, PAYOFFS_OF = range(3)


def outcome(seats: int, reason: int, winners: Items, payoffs: Items) -> Items:
    if payoffs is None:
        payoffs = new(seats)
        for seat in range(seats):
            payoffs[seat] = 0 if winners is None or not len(winners) else -1 if index_of(winners, seat) is None else 1
    elif len(payoffs) != seats:
        fail()
    best, worst, mark = payoffs[0], payoffs[0], m.stack
    for payoff in payoffs:
        best, worst = max(best, payoff), min(worst, payoff)
    if best > limits.NUMBER or worst < -limits.NUMBER:
        fail()
    if winners is not None:
        return winners if len(winners) < 2 else ascending(distinct(winners)), reason, payoffs
    for seat in range(seats):
        if payoffs[seat] == best and best > worst:
            push(seat)
    return collected(mark), reason, payoffs


def team_outcome(sides: Items, playing: Items, reason: int, named: Items, payoffs: Items) -> Items:
    """Means are compared by multiplying across, so they are exact."""
    stated = outcome(game.SEATS, reason, named, payoffs)[PAYOFFS_OF]
    totals, sizes, mark = new(game.SEATS), new(game.SEATS), m.stack
    for team in range(game.SEATS):
        totals[team] = sizes[team] = 0
    for seat in playing:
        totals[sides[seat]] += stated[seat] if named is None else index_of(named, seat) is not None
        sizes[sides[seat]] += 1
    best, teams, level = -1, 0, True
    for team in range(game.SEATS):
        if sizes[team]:
            lead = 1 if best < 0 else totals[team] * sizes[best] - totals[best] * sizes[team]
            level &= best < 0 or not lead
            best, teams = team if lead > 0 else best, teams + 1
    decided = (
        not level or (teams == 1 and len(distinct(sides)) > 1) if named is None else teams > 0 and totals[best] > 0
    )
    for seat in range(game.SEATS if decided else 0):
        if sizes[sides[seat]] and totals[sides[seat]] * sizes[best] == totals[best] * sizes[sides[seat]]:
            push(seat)
    winners = collected(mark)
    if payoffs is None:
        payoffs = new(game.SEATS)
        for seat in range(game.SEATS):
            loses = len(winners) > 0 or index_of(playing, seat) is None
            payoffs[seat] = 1 if index_of(winners, seat) is not None else -1 if loses else 0
    return winners, reason, payoffs


def ended(result: Items) -> Word:
    table[RESULT] = result
    return None


def new_game() -> None:
    for stretch in game.FRESH:
        copy_items(table_items(), stretch[0], game.INITIAL, stretch[0], stretch[1] - stretch[0])
    table[ARMED] = table[DIRTY]
    if game.TRACKED:
        for viewer in range(game.SEATS + 1):
            column = game.KNOWN + viewer * (game.CARDS + 1)
            issued = table[column + game.CARDS]
            for at in range(column, column + game.CARDS):
                handle = game.INITIAL[at]
                table[at] = handle + issued if handle > 0 else handle - issued if handle else 0
            table[column + game.CARDS] += game.INITIAL[column + game.CARDS]


def stand_in(seat: int, moves: Items, decision: int, context: Items) -> Items:
    move = moves[0]
    for one in moves:
        if one[0] == game.DEFAULT[decision]:
            move = one
            break
    if not game.PICKS_AT[move[0]]:
        return move
    picks = completion(question(seat, move, context, False), ())
    return whole(move, () if picks is None else picks)
