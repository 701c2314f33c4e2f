import { create } from "@bufbuild/protobuf";
import { ProofError } from "./errors.js";
import { type Decision, type Event, type Move, type Value, ValueSchema } from "./v1.js";
import { plain, sameJson } from "./values.js";

/**
 * Pairs a move that a seat sent with the event that tells of it. A receipt covers only events, so without this a
 * server could play another move for the seat and sign for that one.
 */
export class Echo {
  accepted = false;
  readonly #name: string | undefined;
  readonly #args: Record<string, Value>;
  /** A list argument that the server may sort. */
  readonly #unordered: string | undefined;
  #timedOut = false;
  #heard?: Event;

  constructor(
    readonly decision: Decision,
    { kind, picks, args }: Move,
  ) {
    const byIndex = kind.case === "index";
    const legal = byIndex ? decision.moves[kind.value] : decision.moves.find((move) => move.name === kind.value);
    const choice = legal?.choice;
    this.#name = legal?.name;
    this.#args = { ...(byIndex ? legal?.args : args) };
    this.#unordered = choice?.ordered ? undefined : choice?.param;
    if (byIndex && choice) {
      const items = picks.flatMap((pick) => choice.candidates[pick] ?? []);
      this.#args[choice.param] = create(ValueSchema, { kind: { case: "list", value: { items } } });
    }
  }

  hear(event: Event, seat: number): void {
    if (this.#heard || plain(event.fields.seat) !== seat) return;
    if (event.type === "timeout") this.#timedOut = true;
    if (event.type === "move") this.#heard = event;
  }

  get matches(): boolean {
    if (!this.#heard || this.#timedOut || plain(this.#heard.fields.move) !== this.#name) return false;
    return sameJson(this.#spelled(this.#args), this.#spelled(this.#heard.args));
  }

  check(): void {
    if (this.accepted && this.#heard && !this.matches) {
      const played = JSON.stringify(this.#heard.text);
      throw new ProofError(`it accepted a move for decision ${this.decision.id}, but played another: ${played}`);
    }
  }

  #spelled(args: Record<string, Value>): Record<string, string[]> {
    return Object.fromEntries(
      Object.entries(args).map(([param, value]) => {
        const items = identities(value);
        return [param, param === this.#unordered ? items.sort() : items];
      }),
    );
  }
}

/** A card is known by its handle alone, since its name is optional in a move. */
function identities(value: Value): string[] {
  if (value.kind.case === "list") return value.kind.value.items.flatMap(identities);
  return [JSON.stringify(value.kind.case === "card" ? { handle: value.kind.value.handle } : plain(value))];
}
