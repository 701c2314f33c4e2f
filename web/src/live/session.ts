import { create } from "@bufbuild/protobuf";
import { bytesToHex, hexToBytes, randomBytes } from "@noble/hashes/utils.js";
import { Echo } from "referee-client/echo";
import { ProofError } from "referee-client/errors";
import { type Match, Phase, type SeatClock, type Update } from "referee-client/gen/referee/v1/match_pb";
import { MoveSchema, type Decision as WireDecision } from "referee-client/gen/referee/v1/table_pb";
import { demand, Witness } from "referee-client/witness";
import type { Decision, Description, Result, Told, Value, View } from "../model/data";
import { beforeSweep, extended, type Passage } from "../model/story";
import type { Translation } from "../model/translation";
import { isStill, SWEEP_MS } from "../table/motion";
import { t } from "../text";
import * as plain from "./plain";
import { complaint, insist, isFinal, linkComplaint, pause, RETRY_MS, referee, translation } from "./server";
import { seatRecord } from "./storage";

/** All that is on show of a match. */
export interface Shown {
  game?: Description;
  translation?: Translation;
  match?: Match;
  seat?: number;
  phase: Phase;
  emptySeats: number[];
  view?: View;
  before?: View;
  /** The events that led from `before` to `view`, unless the page has only just caught up. */
  events: Told[];
  story: Passage[];
  decision?: Decision;
  result?: Result;
  clocks: SeatClock[];
  /** When the clocks were read, by `performance.now()`. */
  clocksAt: number;
  /** Set once it has been checked. */
  receipt?: string;
  offline: boolean;
  /** Why the page cannot go on. */
  failure?: string;
  /** What the server has done that an honest one would not. Play can go on, for what that is worth. */
  distrust?: string;
}

export const NOTHING_SHOWN: Shown = {
  ...{ phase: Phase.UNSPECIFIED, emptySeats: [], events: [], story: [] },
  ...{ clocks: [], clocksAt: 0, offline: false },
};

// How long another seat's move stays on show before the next, and the backlog and the clock at which there is no time.
const [PACE_MS, MOST_BEHIND, SHORT_CLOCK_MS] = [850, 16, 30_000];
// The server sends a heartbeat every ten seconds.
const SILENCE_MS = 25_000;
const HIDDEN_POLL_MS = 4000;

/** Follows one match by one token, through any loss of the connection, and holds the server to what it says. */
export class Session {
  #shown = NOTHING_SHOWN;
  readonly #stop = new AbortController();
  readonly #queue: { update: Update; at: number }[] = [];
  #draining = false;
  #cursor = 0;
  #over = false;
  #witness?: Witness;
  #commitment = "";
  #asked?: WireDecision;
  #answered = 0;

  constructor(
    readonly token: string,
    readonly onChange: (shown: Shown) => void,
  ) {
    this.#run().catch((error) => this.#show({ failure: linkComplaint(error) }));
  }

  close(): void {
    this.#stop.abort();
  }

  /** Gives the reason if the move is refused. */
  async submit(index: number, picks: number[] = []): Promise<string | undefined> {
    const asked = this.#asked;
    if (!asked || asked.id !== this.#shown.decision?.id) return undefined;
    const move = create(MoveSchema, { kind: { case: "index", value: index }, picks });
    const echo = new Echo(asked, move);
    if (this.#witness) this.#witness.echo = echo;
    try {
      const { verdict } = await this.#insist(() =>
        referee.submitMove({ token: this.token, decisionId: asked.id, move }, { timeoutMs: SILENCE_MS }),
      );
      if (!verdict?.accepted) return verdict?.refusal?.message;
    } catch (error) {
      return complaint(error);
    }
    echo.accepted = true;
    this.#prove(() => echo.check());
    this.#answered = Math.max(this.#answered, asked.id);
    if (this.#shown.decision?.id === asked.id) this.#show({ decision: undefined });
    return undefined;
  }

  /** The rule's own reason why no legal move has these things, or that name. */
  async explain(taps: Value[], move?: string): Promise<string> {
    const request = { token: this.token, decisionId: this.#asked?.id, taps: taps.map(plain.thing), move };
    const { refusals } = await referee.explainMove(request).catch(() => ({ refusals: [] }));
    return refusals[0]?.message ?? t.notNow;
  }

  async resign(): Promise<void> {
    await this.#insist(() => referee.resign({ token: this.token }));
  }

  #insist<T>(call: () => Promise<T>): Promise<T> {
    const noting = () =>
      call().catch((error) => {
        if (!isFinal(error)) this.#show({ offline: true });
        throw error;
      });
    return insist(noting, this.#stop.signal).finally(() => this.#shown.offline && this.#show({ offline: false }));
  }

  #show(changes: Partial<Shown>): void {
    this.#shown = { ...this.#shown, ...changes };
    if (!this.#stop.signal.aborted) this.onChange(this.#shown);
  }

  async #run(): Promise<void> {
    const { token } = this;
    const { game } = await this.#insist(() => referee.describeGame({ game: { case: "token", value: token } }));
    this.#show({ translation: await this.#insist(() => translation(game?.files)) });
    const { update } = await this.#insist(() => referee.getUpdate({ token }));
    this.#show({ game: game && plain.description(game), seat: update?.seat });
    if (update?.seat !== undefined) {
      const record = seatRecord(token);
      const kept = record.get() ?? { entropy: bytesToHex(randomBytes(32)) };
      record.set(kept);
      this.#witness = new Witness(hexToBytes(kept.entropy));
      const { entropyHash } = this.#witness;
      if (update.phase === Phase.SEATING) await this.#insist(() => referee.takeSeat({ token, entropyHash }));
    }
    while (!this.#over && !this.#stop.signal.aborted) {
      try {
        await this.#watch();
      } catch (error) {
        if (isFinal(error)) throw error;
        this.#show({ offline: true });
      }
      await this.#rest();
    }
  }

  /** A browser has only six connections to a host, so a tab that is out of sight does not hold one. */
  async #watch(): Promise<void> {
    const stream = new AbortController();
    const listen = () => setTimeout(() => stream.abort(), SILENCE_MS);
    let silence = listen();
    const signal = AbortSignal.any([stream.signal, this.#stop.signal]);
    try {
      for await (const { update } of referee.watch({ token: this.token, cursor: this.#cursor }, { signal })) {
        clearTimeout(silence);
        silence = listen();
        if (this.#shown.offline) this.#show({ offline: false });
        if (update) await this.#receive(update);
        // Only a snapshot lists the empty seats, so that list is kept fresh by opening the stream again.
        if (update?.phase === Phase.SEATING && update.emptySeats.length > 1) break;
        if (document.hidden && (!update || update.view || update.events.length === 0)) break;
      }
    } finally {
      clearTimeout(silence);
      stream.abort();
    }
  }

  async #rest(): Promise<void> {
    const rested = new AbortController();
    const seen = new Promise((resolve) => document.addEventListener("visibilitychange", resolve, rested));
    await Promise.race([seen, pause(document.hidden ? HIDDEN_POLL_MS : RETRY_MS)]);
    rested.abort();
  }

  async #receive(update: Update): Promise<void> {
    const witness = this.#witness;
    this.#cursor = update.cursor;
    this.#over = update.result !== undefined;
    this.#commitment = update.commitment?.json ?? this.#commitment;
    // A seat that another browser took is no fault of the server's, so the witness is not asked about that.
    if (witness) this.#prove(() => this.#check(witness, { ...update, revealDue: false }));
    const elsewhere = update.revealDue && !witness?.sharing;
    if (elsewhere || this.#shown.failure) this.#show({ failure: elsewhere ? t.takenElsewhere : undefined });
    this.#queue.push({ update, at: performance.now() });
    if (!this.#draining) void this.#drain();
    if (update.revealDue && witness?.sharing && !this.#shown.distrust) {
      await this.#insist(() => referee.revealEntropy({ token: this.token, entropy: witness.entropy }));
    }
  }

  #check(witness: Witness, update: Update): void {
    const record = seatRecord(this.token);
    const kept = { entropy: bytesToHex(witness.entropy), ...record.get() };
    // A receipt is kept before it is checked, since a false one is evidence.
    if (update.receipt) record.set({ ...kept, receipt: update.receipt.json });
    witness.see(update);
    if (update.entropyHashes.length > 0 && !update.receipt) {
      record.set({ ...kept, promise: kept.promise ?? this.#promise(update) });
    }
    if (update.entropyHashes.length > 0 && kept.promise)
      demand(kept.promise === this.#promise(update), t.promiseBroken);
    if (update.result) {
      witness.checkFinal(update.receipt?.json ?? "");
      this.#show({ receipt: update.receipt?.json });
    }
  }

  #promise(update: Update): string {
    return [this.#commitment, ...update.entropyHashes.map(bytesToHex)].join();
  }

  #prove(check: () => void): void {
    try {
      check();
    } catch (error) {
      if (!(error instanceof ProofError)) throw error;
      this.#show({ distrust: this.#shown.distrust ?? error.reason });
    }
  }

  /** Shows the updates one by one, slowly enough to follow a bot's moves. */
  async #drain(): Promise<void> {
    this.#draining = true;
    for (let next = this.#queue.shift(); next; next = this.#queue.shift()) {
      const { events, seat } = this.#apply(next.update, next.at);
      const hurried = [next, ...this.#queue].some(({ update }) =>
        update.clocks.some(({ remainingMs }, n) => n === seat && (remainingMs ?? Infinity) < SHORT_CLOCK_MS),
      );
      const own = events.some((event) => event.type === "move" && event.seat === seat);
      const eventful = events.some((event) => event.type !== "decided");
      if (!eventful || hurried || isStill() || document.hidden || this.#queue.length > MOST_BEHIND) continue;
      const sweep = beforeSweep(events) ? SWEEP_MS : 0;
      const rolled = events.some((event) => event.type === "roll");
      if (!next.update.decision) await pause(sweep + PACE_MS * (rolled ? 2 : own ? 0.5 : 1));
    }
    this.#draining = false;
  }

  #apply(update: Update, clocksAt: number): Shown {
    const was = this.#shown;
    const events = update.events.map(plain.event);
    const view = update.view && plain.view(update.view);
    this.#asked = update.decision ?? this.#asked;
    const asked = this.#asked;
    const waited = was.seat !== undefined && (view ?? was.view)?.to_act.includes(was.seat) && !update.result;
    // A move of this seat's closes its decision, also if it was made by the clock or in another browser.
    const moved = !update.decision && events.some((event) => event.type === "move" && event.seat === was.seat);
    if (moved && asked) this.#answered = Math.max(this.#answered, asked.id);
    const isOpen = asked && waited && asked.id > this.#answered;
    const changed = view && (events.length > 0 || !was.view);
    this.#show({
      match: update.match ?? was.match,
      phase: update.phase,
      emptySeats: update.match ? update.emptySeats : was.emptySeats,
      ...(view && { view }),
      ...(changed && { before: was.view }),
      events: was.view ? events : [],
      story: extended(was.story, events),
      decision: isOpen ? (asked.id === was.decision?.id ? was.decision : plain.decision(asked)) : undefined,
      result: update.result && plain.result(update.result),
      clocks: update.clocks,
      clocksAt,
    });
    return this.#shown;
  }
}
