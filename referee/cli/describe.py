"""`referee describe`: what a game has, and the names that a house rule can use."""

import argparse
from collections.abc import Iterator

from referee.cli.arguments import add_json, add_rules, load_game
from referee.cli.output import print_json, say
from referee.data import Data
from referee.errors import UsageError
from referee.text import suggestion
from referee.wording import counted, teams_words, typed

# For each kind of name: its heading, and how a house rule changes one.
_SECTIONS = {
    "option": ("Options", "`set`, or --set"),
    "enum": ("Enums", "`extend enum`"),
    "record": ("Records", "`replace`"),
    "kind": ("Kinds of card", "`extend kind`, `change every`"),
    "ability": ("Abilities", "`replace`, `adjust abilities`"),
    "zone": ("Zones", "`extend zone`, `replace`"),
    "var": ("Variables", "`replace`"),
    "def": ("Definitions", "`adjust`, `replace`"),
    "rule": ("Rules", "`before`, `after`, `instead of`, `replace`"),
    "decision": ("Decisions", "`extend decision`"),
    "move": ("Moves", "`extend move`, `before`, `after`, `instead of`, `replace`, `remove`"),
    "check": ("Checks", "`extend check`"),
    "require": ("Requirements", "`replace require`, `remove require`"),
    "trigger": ("Triggers", "`replace`, `remove`, `order`"),
    "modifier": ("Modifiers", "`replace`, `remove`, `order`"),
    "win": ("Wins", "`extend win`, `replace`, `remove`"),
    "display": ("Displays", "`remove`"),
    "assume": ("Assumptions", "`replace`, `remove`"),
    "card": ("Cards", "`change card`, `remove card`"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument("--find", metavar="WORD", help="list only the names that have this word in them or their notes")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    game = load_game(args).describe()
    if args.find:
        known = [one["name"] for one in game["names"]]
        word = args.find.casefold()
        game["names"] = [one for one in game["names"] if word in f"{one['signature']} {one['doc']}".casefold()]
        if not game["names"]:
            raise UsageError(f"No name in this game has `{args.find}` in it.{suggestion(args.find, known)}")
    if args.json:
        print_json(game)
    else:
        say("\n".join(_lines(game)))
    return 0


def _lines(game: Data) -> Iterator[str]:
    cards = counted(sum(card["copies"] for card in game["cards"]), "card")
    yield f"{game['title']} ({game['name']}): {counted(game['seats'], 'seat')}, {cards}"
    yield from filter(None, [teams_words(game["teams"])])
    details = dict(_details(game))
    for kind, (heading, change) in _SECTIONS.items():
        if names := [one for one in game["names"] if one["kind"] == kind]:
            yield f"\n{heading} (change with {change})"
        for one in names:
            detail = details.get((kind, one["name"]), "")
            detail += f" (under {one['under']})" if "under" in one else ""
            yield f"  {one['signature']}{detail}" + (f"  # {one['doc']}" if one["doc"] else "")


def _details(game: Data) -> Iterator[tuple[tuple[str, str], str]]:
    """What follows a name's signature, by its kind and name."""
    for one in game["options"]:
        span = f" from {one['min']} to {one['max']}" if one["min"] is not None else ""
        choices = f" (one of {', '.join(one['choices'])})" if one["choices"] else ""
        yield ("option", one["name"]), f" = {typed(one['value'])}{span}{choices}"
    for one in game["enums"]:
        yield ("enum", one["name"]), f": {', '.join(one['members'])}"
    for one in game["kinds"]:
        parents = f" is {', '.join(one['parents'])}" if one["parents"] else ""
        fields = ", ".join(f"{name}: {of}" for name, of in one["attributes"].items() if of != "[Ability]")
        yield ("kind", one["name"]), parents + (fields and f" has {fields}")
    for one in game["abilities"]:
        yield ("ability", one["name"]), f' "{one["title"]}"'
    for one in game["zones"]:
        prefix = "" if one["owner"] == "table" else f"{one['owner'].title()}."
        seers = " / ".join(map(str, one.get("seen_by", ())))
        yield ("zone", prefix + one["name"]), f": {one['visibility']}" + (seers and f", seen by {seers}")
    for one in (one for one in game["variables"] if "kept" in one):
        yield ("var", f"{'Seat.' * (one['owner'] == 'seat')}{one['name']}"), ", kept between games"
    for one in game["decisions"]:
        yield ("decision", one["name"]), f" with {', '.join(one['moves']) or 'no moves'}"
    for one in game["cards"]:
        created = "" if one["copies"] else " (only created in play)"
        yield ("card", one["name"]), f' "{one["title"]}": {one["kind"]} x{one["copies"]}{created}'
