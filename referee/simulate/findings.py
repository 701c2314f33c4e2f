"""A comparison as plain data: the JSON document, from which the text and the page are made too."""

from collections.abc import Hashable

from referee.data import Data
from referee.game import Game
from referee.simulate.comparison import Comparison, Side, whole
from referee.simulate.intervals import CONFIDENCE, FEWEST, Estimate, gap, open_change, open_mean
from referee.simulate.lineup import Lineup
from referee.simulate.tally import commonest_first
from referee.wording import typed

_MOST_BARS = 30


def findings(found: Comparison, base: Lineup, variant: Lineup) -> Data:
    sides = {
        "base": _side(found.base, base, None),
        "variant": _side(found.variant, variant, base.game),
        "confidence": CONFIDENCE,
    }
    if not found.games:
        return sides
    fewer, more = sorted((base.game.seats, variant.game.seats))
    unit = whole(more)

    def row(measure: Hashable, bounds: tuple[int, int] | None = None, seat: int = 0) -> Data:
        """A measure with `bounds` is a share or a lead, for which the upper one is 100%. A side may lack the seat."""
        parts = (found.base.measures, base.game.seats), (found.variant.measures, variant.game.seats)
        if bounds is None:
            before, after = (open_mean(sums, measure) if seat < seats else None for sums, seats in parts)
            change = open_change(found.changes, parts[0][0], parts[1][0], measure) if seat < fewer else None
            return _row(before, after, change)
        (least, most), games = bounds, found.games
        before, after = (
            sums.mean(measure, games, least, most).scaled(1 / most) if seat < seats else None for sums, seats in parts
        )
        change = found.changes.mean(measure, games, least - most, most - least).scaled(1 / most)
        return _row(before, after, change if seat < fewer else None)

    reasons = commonest_first(found.base.tally.reasons + found.variant.tally.reasons)
    return sides | {
        "seat_advantage": row("lead", (-unit, unit), seat=1),
        "win_rates": [{"seat": seat, **row(("wins", seat), (0, 1), seat)} for seat in range(more)],
        "payoffs": [{"seat": seat, **row(("payoff", seat), seat=seat)} for seat in range(more)],
        "length": row("length"),
        "lengths": _histogram(found),
        "endings": [{"reason": reason, **row(("reason", reason), (0, 1))} for reason in reasons],
        "cards": _cards(found, base.game, variant.game, unit),
    }


def _side(side: Side, lineup: Lineup, base: Game | None) -> Data:
    game = lineup.game
    label = game.title if len(game.sources) == 1 else " + ".join(_files(game))
    if base is not None:
        # Each option that differs is named, whether a house rule or `--set` changed it.
        options = base.options
        settings = [
            f"{name}={typed(value)}" for name, value in game.options.items() if options.get(name, value) != value
        ]
        label = ", ".join([*(name for name in _files(game) if name not in _files(base)), *settings]) or "no change"
    about = {"label": label, "files": _files(game), "rules_hash": game.rules_hash, "options": game.options}
    return about | {"seats": list(lineup.bots), "teams": [*map(list, game.teams)], **side.tally.data()}


def _files(game: Game) -> list[str]:
    return sorted((source.name for source in game.sources), key=lambda name: name != game.name)


def _row(base: Estimate | None, variant: Estimate | None, change: Estimate | None) -> Data:
    """`clear` says that the interval of the change leaves out 0."""
    low, high = change[1:] if change else (None, None)
    figures = {"base": base, "variant": variant, "change": change}
    return {name: one and one._asdict() for name, one in figures.items()} | {
        "clear": low is not None and high is not None and (low > 0 or high < 0)
    }


def _cards(found: Comparison, base: Game, variant: Game, unit: int) -> list[Data]:
    """The cards with enough games to judge by, the strongest under the changed rules first."""
    titles = {design.name: design.title for game in (base, variant) for design in game.engine.layout.designs}
    rows = []
    for name, title in titles.items():
        before, after = (
            sums.mean(name, sums.counts[name], -unit, unit).scaled(1 / unit) if sums.counts[name] >= FEWEST else None
            for sums in (found.base.cards, found.variant.cards)
        )
        if before or after:
            games = {"base": found.base.cards.counts[name], "variant": found.variant.cards.counts[name]}
            change = gap(before, after) if before and after else None
            rows.append({"name": name, "title": title, "games": games, **_row(before, after, change)})
    return sorted(rows, key=lambda row: -(row["variant"] or row["base"])["value"])


def _histogram(found: Comparison) -> list[Data]:
    lengths = found.base.lengths + found.variant.lengths
    least, most = min(lengths), max(lengths)
    widths = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    width = next(width for width in widths if most // width - least // width < _MOST_BARS)
    bars = {
        bar: {"from": bar * width, "to": bar * width + width - 1, "base": 0, "variant": 0}
        for bar in range(least // width, most // width + 1)
    }
    for name, side in (("base", found.base), ("variant", found.variant)):
        for length, games in side.lengths.items():
            bars[length // width][name] += games
    return list(bars.values())
