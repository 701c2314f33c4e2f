"""Checks a linked game from top to bottom, and lowers it to the intermediate form."""

from collections.abc import Mapping

from referee.compiler.check import abilities, drop_outs, endings, movement, options, teams
from referee.compiler.check.actions import check_actions
from referee.compiler.check.cards import declare_cards_and_zones
from referee.compiler.check.definitions import Definitions
from referee.compiler.check.entry_points import check_entry_points
from referee.compiler.check.hazards import note_hooks, warn_of_hazards
from referee.compiler.check.hooks import check_hooks
from referee.compiler.check.kinds import declare_kinds
from referee.compiler.check.looks import check_looks
from referee.compiler.check.records import declare_records
from referee.compiler.check.seeing import check_seen_by
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.weaving import weave
from referee.compiler.check.whole_game import check_calls, warn_of_unused


def check(symbols: Symbols, given: Mapping[str, object]) -> None:
    """Fill in `symbols` and its module, and note every mistake in its report. `given` has values for options."""
    options.declare_enums(symbols)
    options.declare_options(symbols, given)
    options.declare_seats(symbols)
    teams.declare_teams(symbols)
    abilities.declare_abilities(symbols)
    declare_kinds(symbols)
    declare_records(symbols)
    texts = declare_cards_and_zones(symbols)
    drop_outs.declare_drop_out(symbols)
    abilities.settle_bearers(symbols)
    definitions = Definitions(symbols)
    definitions.check_all()
    if watching := symbols.resolution.watching_put:
        symbols.put = movement.put_rule(symbols, watching)
    check_actions(symbols)
    check_hooks(symbols)
    endings.check_wins(symbols)
    check_entry_points(symbols, texts)
    abilities.show_changes(symbols)
    weave(symbols)
    check_seen_by(symbols)
    symbols.module.place_own_variables()
    if symbols.report.errors:
        definitions.blame_replacements()
    check_calls(symbols)
    if not symbols.report.errors:
        # A declaration with a mistake is missing from the tables, and its look would seem to be wrong too.
        check_looks(symbols)
    if not symbols.report.errors:
        warn_of_unused(symbols)
        warn_of_hazards(symbols)
        note_hooks(symbols)
