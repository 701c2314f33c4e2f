import { createHash } from "node:crypto";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type CallOptions, type Client, createClient } from "@connectrpc/connect";
import type { RefusalError } from "./errors.js";
import type { Link } from "./link.js";
import { Instance, moduleOf } from "./module.js";
import * as v1 from "./v1.js";
import { halves, LocalWorld } from "./world.js";

const NOTE_LENGTH = 200;

/**
 * An index into `Decision.moves`, with picks if that move has a choice; or a move spelled out with every argument.
 * A `note` is for the replay: no other seat is told of it before the match is over.
 */
export type Move =
  | { index: number; picks?: readonly number[]; note?: string }
  | { name: string; args?: Record<string, MessageInitShape<typeof v1.ValueSchema>>; note?: string };

export function wireMove(move: Move): v1.Move {
  if (typeof move !== "object" || move === null || !("index" in move || "name" in move)) {
    throw new TypeError(`a move is { index } or { name, args }, not ${String(move)}`);
  }
  // The server keeps no more, and would refuse a request that a long note made too large.
  const note = [...String(move.note ?? "").slice(0, 2 * NOTE_LENGTH)].slice(0, NOTE_LENGTH).join("");
  return "index" in move
    ? create(v1.MoveSchema, { kind: { case: "index", value: move.index }, picks: [...(move.picks ?? [])], note })
    : create(v1.MoveSchema, { kind: { case: "name", value: move.name }, args: move.args ?? {}, note });
}

/** Like `Math.random`, but repeatable. */
export function dice(seed: number): () => number {
  let throws = 0;
  return () => createHash("sha256").update(`${seed}:${throws++}`).digest().readUIntBE(0, 6) / 2 ** 48;
}

/** One decision, with all that the seat knows. Its messages are shared, so do not change them. */
export class Turn {
  /** Set by `play` when it asks again because the rules refused the last picks. */
  refusal?: RefusalError;
  readonly #link: Link;

  constructor(
    readonly seat: number,
    readonly decision: v1.Decision,
    /** The whole table, never a difference. */
    readonly view: v1.View,
    /** What happened since the last turn. */
    public events: readonly v1.Event[],
    /** One for each seat, if the match has clocks. */
    readonly clocks: readonly v1.SeatClock[],
    readonly game: v1.Game,
    /** The match's settings. */
    readonly match: v1.Match,
    /** The bot's own dice: a number from 0 up to 1. */
    readonly random: () => number,
    link: Link,
  ) {
    this.#link = link;
  }

  /** Any legal move, with random picks if it needs them. */
  randomMove(): Move {
    return this.complete(this.#below(this.decision.moves.length));
  }

  /** The move at an index, with random picks if it needs them. */
  complete(index: number): Move {
    const choice = this.decision.moves[index]?.choice;
    if (!choice) return { index };
    const pool = choice.candidates.flatMap((_, i) => Array<number>(Math.min(choice.repeats, choice.max)).fill(i));
    const most = Math.min(choice.max, pool.length);
    const fewest = Math.min(choice.min, most);
    const length = fewest + this.#below(most - fewest + 1);
    return { index, picks: Array.from({ length }).flatMap(() => pool.splice(this.#below(pool.length), 1)) };
  }

  /** The legal move with the highest score, the first among equals, with random picks if it needs them. */
  best(score: (move: v1.LegalMove) => number): Move {
    const scores = this.decision.moves.map((move) => score(move));
    return this.complete(scores.reduce((best, points, i) => (points > (scores[best] ?? points) ? i : best), 0));
  }

  /** A zone of a seat, or of the table if no seat is given. */
  zone(name: string, seat?: number): v1.Zone | undefined {
    return this.view.zones.find((zone) => zone.name === name && zone.seat === seat);
  }

  /** The card that a value, such as a move's argument, points at. */
  card(value: v1.Value | undefined): v1.Card | undefined {
    const handle = value?.kind.case === "card" ? value.kind.value.handle : 0;
    return handle ? findCard(this.view.zones, handle) : undefined;
  }

  /** What is printed on the cards of a name. */
  printed(name: string | undefined): v1.CardInfo | undefined {
    return this.game.cards.find((info) => info.name === name);
  }

  /**
   * Has the server play `count` random games after each of the moves, each in a new deal of all that the seat cannot
   * know. It needs `match.search`. The seat's clock runs meanwhile.
   */
  async rollout(moves: readonly Move[], count: number): Promise<v1.Outcome[]> {
    const seed = BigInt(this.#below(2 ** 48));
    const request = { token: this.#link.config.token, firstMoves: moves.map(wireMove), count, seed };
    return (await this.#search((service, options) => service.rollout(request, options))).outcomes;
  }

  /**
   * Fetches up to `count` worlds, in each of which the seat is at this decision, and all that it cannot know is dealt
   * anew. It needs `match.search`. The seat's clock runs meanwhile. The code FailedPrecondition says that no world was
   * found, or that the decision is no longer open.
   */
  async sample(count: number): Promise<LocalWorld[]> {
    const [{ token }, seed] = [this.#link.config, this.#below(2 ** 48)];
    const request = { token, count, seed: BigInt(seed), decisionId: this.decision.id };
    const batch = await this.#search((service, options) => service.sampleWorlds(request, options));
    const fetch = async () => (await this.#search((service, options) => service.getModule({ token }, options))).module;
    const instance = new Instance(await moduleOf(batch.moduleHash, fetch));
    instance.call("seed_rollouts", ...halves(seed));
    return batch.worlds.map((world) => new LocalWorld(instance, instance.load(world), this.seat));
  }

  #search<T>(method: (service: Client<typeof v1.SearchService>, options: CallOptions) => Promise<T>): Promise<T> {
    return this.#link.call((transport, options) => method(createClient(v1.SearchService, transport), options));
  }

  #below(n: number): number {
    return Math.floor(this.random() * n);
  }
}

function findCard(zones: readonly v1.Zone[], handle: number): v1.Card | undefined {
  for (const card of zones.flatMap((zone) => zone.cards)) {
    const found = card.handle === handle ? card : findCard(card.zones, handle);
    if (found) return found;
  }
  return undefined;
}
