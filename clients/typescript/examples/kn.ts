// Plays KN by rules of thumb: climb the ranks, arm the strongest character, and attack where a capture is likeliest.
// In any other game it plays at random.
import { type Card, type LegalMove, main, plain, type Turn } from "referee-client";

type Maybe = Card | undefined;

function scorer(turn: Turn): (move: LegalMove) => number {
  const kind = (card: Maybe) => turn.printed(card?.name)?.kind;
  // A card's present value if it is on the field, or else the printed one.
  const value = (card: Maybe, name: string) => plain(card?.values[name] ?? turn.printed(card?.name)?.attributes[name]);
  const number = (card: Maybe, name: string) => Number(value(card, name));

  /** The enemy's characters that fit, less our own. */
  function balance(name: string, wanted: unknown): number {
    const fitting = (seat: number) => turn.zone("characters", seat)?.cards.filter((c) => value(c, name) === wanted);
    return turn.view.seats.reduce(
      (sum, _, seat) => sum + (seat === turn.seat ? -1 : 1) * (fitting(seat)?.length ?? 0),
      0,
    );
  }

  /** How much a card in hand is likely to help. */
  function worth(card: Maybe): number {
    switch (kind(card)) {
      case "Character": {
        // The low ranks open the ladder.
        const step = "EDCBAS".indexOf(String(value(card, "rank")));
        return step < 0 ? 25 : 50 - 8 * step;
      }
      case "Godspeed":
      case "Equipment":
        return 30 + number(card, "value");
      case "Trap":
      case "Event":
      case "Twin":
        return 20;
      default:
        return 5;
    }
  }

  /** Favours attacks that are expected to capture, and then those that take the largest part of the target's HP. */
  function blow(attack: number, target: Maybe): number {
    const damage = attack - number(target, "power") - 3.5;
    const hp = Math.max(number(target, "hp"), 1);
    return damage >= hp ? 200 + number(target, "power") - (damage - hp) : Math.max(50 + (50 * damage) / hp, 1);
  }

  function response(card: Maybe): number {
    const strength = number(card, "value");
    if (kind(card) === "Bombard") return 10 * balance("power", strength) - 1;
    if (kind(card) === "Lock") return number(turn.card(turn.view.values.attacker), "power") === strength ? 20 : -1;
    return strength;
  }

  // A score above 0 is better than passing or ending the phase.
  return (move) => {
    const arg = (param: string) => turn.card(move.args[param]);
    const card = arg("card");
    switch (move.name) {
      case "put_back":
        return -worth(card);
      case "promote":
        return 100 + number(card, "power");
      case "summon":
        return 60 + number(card, "power") + number(card, "hp") / 4;
      case "mimic":
        return 60 + number(arg("model"), "power");
      case "attach":
        return worth(card) + number(arg("host"), "power");
      case "set":
        return kind(card) === "Star" ? -10 * balance("rank", value(card, "rank")) : worth(card);
      case "hang":
        return 10 * balance("rank", plain(move.args.rank));
      case "attack":
        return blow(number(arg("attacker"), "power") + 3.5, arg("target"));
      case "godspeed":
        return blow(number(card, "value"), arg("target"));
      case "activate":
        return response(card);
      case "heal":
        return arg("character") === turn.card(turn.view.values.target) ? 2 + number(card, "value") : -1;
      case "pressure":
        return balance("power", number(card, "power")) - 0.5;
      default:
        return 0;
    }
  };
}

await main((turn) => (turn.zone("characters", turn.seat) ? turn.best(scorer(turn)) : turn.randomMove()));
