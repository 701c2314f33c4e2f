import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import type { Config } from "./config.js";
import { ConfigError, ProofError } from "./errors.js";
import { Kept, parsed } from "./kept.js";
import { Backoff, Link } from "./link.js";
import { type Bot, play, printable } from "./play.js";
import { nextInTime } from "./stream.js";
import * as v1 from "./v1.js";
import { demand } from "./witness.js";

const MATCHES_AT_ONCE = 4;
/** How often a bot that fails is started in one match, before the match is left to its clock. */
const MOST_STARTS = 3;
const RESTART_MS = 1000;
const PARTING_MS = 5000;

/** How to take part in an event. With no `patienceMs`, a server that has answered is waited for without end. */
export interface EventConfig extends Omit<Config, "receiptFile" | "onReceipt" | "entropy"> {
  /** The folder for heads and receipts. The default is "kept". */
  kept?: string;
  /** How many rated matches the bot plays at once, as far as the event allows. The default is 4. */
  matchesAtOnce?: number;
  /** Lets other entrants practise against this bot. */
  acceptPractice?: boolean;
  /** Is told how each match ended. */
  onReport?: (report: Report) => void;
  /** Is told when the bot fails in one match. The default prints to standard error. */
  onError?: (matchId: string, error: unknown) => void;
}

/** How one of an entrant's matches ended. */
export interface Report {
  assignment: v1.Assignment;
  result: v1.Result;
}

/** An entrant's presence at an event: it hears of each match, has it played, and keeps the evidence. */
export class Attendance {
  readonly #link: Link;
  readonly #stopped = new AbortController();
  readonly #sittings = new Map<string, Promise<void>>();
  /** A rated match's result is told at its table and by a head. This holds whichever came first. */
  readonly #results = new Map<string, unknown>();
  #retries: Backoff;
  #kept?: Kept;
  #name = "";
  #cursor = 0;
  #finished = false;

  constructor(
    private readonly config: EventConfig,
    private readonly bot: Bot,
  ) {
    const { signal } = this.#stopped;
    setMaxListeners(0, signal);
    this.#link = new Link({ ...config, signal, receiptFile: undefined, entropy: undefined });
    this.#retries = new Backoff(this.#link);
  }

  /** Resolves when the event has finished. */
  async run(): Promise<void> {
    const { signal } = this.config;
    signal?.throwIfAborted();
    const stop = () => this.#stopped.abort(signal?.reason);
    signal?.addEventListener("abort", stop);
    try {
      while (!(await this.#listen(this.#link.transport)));
      await Promise.race([Promise.all(this.#sittings.values()), this.#pause(PARTING_MS)]);
      this.#stopped.signal.throwIfAborted();
    } finally {
      signal?.removeEventListener("abort", stop);
      this.#stopped.abort();
      this.#link.close();
    }
  }

  /** Follows one stream. True if it ended with the event, and false if it is time for another. */
  async #listen(transport: Transport): Promise<boolean> {
    const { token, matchesAtOnce = MATCHES_AT_ONCE, acceptPractice } = this.config;
    const closed = new AbortController();
    const request = { token, cursor: this.#cursor, matchesAtOnce, acceptPractice };
    const call = createClient(v1.EventService, transport).attend(request, { signal: closed.signal });
    const responses = call[Symbol.asyncIterator]();
    try {
      for (;;) {
        const news = await nextInTime(this.#link, responses);
        if (!news && this.#finished) return true;
        if (!news) throw new ConnectError("the stream ended before the event did", Code.Unavailable);
        this.#link.reached();
        await this.#take(news);
        this.#retries = new Backoff(this.#link);
      }
    } catch (failure) {
      closed.abort();
      await this.#retries.wait(failure);
      this.#link.abandon(transport);
      return false;
    }
  }

  async #take({ kind, head, name, cursor }: v1.AttendResponse): Promise<void> {
    if (kind.case === "event") {
      this.#kept ??= new Kept(this.config.kept, kind.value.id, this.config.serverKey);
      this.#kept.addHead(head?.json);
      [this.#name, this.#finished] = [name, kind.value.phase === v1.EventPhase.FINISHED];
      this.#link.config.patienceMs ??= Number.POSITIVE_INFINITY;
    } else if (kind.case) {
      demand(this.#kept, "it told of a match before it told of the event");
      if (kind.case === "assignment") this.#takeAssignment(this.#kept, kind.value);
      else await this.#takeReport(this.#kept, kind.value);
    }
    this.#cursor = Math.max(this.#cursor, cursor);
  }

  #takeAssignment(kept: Kept, assignment: v1.Assignment): void {
    if (!assignment.practice) this.#keepPairing(kept, assignment);
    else if (!this.config.acceptPractice) return; // Another program of this entrant's asked for it, and plays it.
    if (this.#sittings.has(assignment.matchId)) return;
    const sitting = this.#sit(kept, assignment)
      .catch((error) => this.#stopped.abort(error))
      .finally(() => this.#sittings.delete(assignment.matchId));
    this.#sittings.set(assignment.matchId, sitting);
  }

  async #takeReport(kept: Kept, { assignment, result, head }: v1.MatchReport): Promise<void> {
    demand(assignment && result, "it reported a match without its result");
    const isNew = kept.addHead(head?.json, { type: "result", match: assignment.matchId, ...told(result) });
    this.#keepPairing(kept, assignment);
    this.#compare(assignment.matchId, result);
    if (!kept.hasFinalReceipt(assignment.matchId, assignment.seat)) {
      const reply = await this.#link
        .call((transport, options) =>
          createClient(v1.RefereeService, transport).getReceipt({ token: assignment.seatToken }, options),
        )
        .catch((error) => this.#complain(assignment.matchId, error));
      if (reply) keepReceipt(kept, assignment, reply.receipt?.json ?? "");
    }
    if (isNew) this.config.onReport?.({ assignment, result });
  }

  #keepPairing(kept: Kept, { head, matchId, players, seat }: v1.Assignment): void {
    kept.addHead(head?.json, { type: "pairing", match: matchId, seats: players });
    demand(players[seat] === this.#name, `its head does not announce this entrant at seat ${seat}`);
  }

  /** Plays one match. A fault in it must not cost the others, so only what spoils them all is thrown. */
  async #sit(kept: Kept, assignment: v1.Assignment): Promise<void> {
    const onReceipt = (text: string) => keepReceipt(kept, assignment, text);
    const config = { ...this.#link.config, token: assignment.seatToken, onReceipt };
    for (let start = 0; start < MOST_STARTS; start++) {
      const outcome = await play(config, this.bot).catch((error) => {
        if (error instanceof ProofError || error instanceof ConfigError) throw error;
        this.#complain(assignment.matchId, error);
      });
      if (outcome && assignment.practice) return this.config.onReport?.({ assignment, result: outcome.result });
      if (outcome) return this.#compare(assignment.matchId, outcome.result);
      await this.#pause(RESTART_MS);
    }
  }

  #compare(match: string, result: v1.Result): void {
    if (!this.#results.has(match)) this.#results.set(match, told(result));
    demand(
      isDeepStrictEqual(this.#results.get(match), told(result)),
      `the ledger has another result for the match ${JSON.stringify(match)} than its table was told`,
    );
  }

  #complain(match: string, error: unknown): void {
    this.#stopped.signal.throwIfAborted();
    if (this.config.onError) this.config.onError(match, error);
    else console.error("in the match %j:", match, printable(error));
  }

  async #pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.#stopped.signal }).catch(() => {});
  }
}

function told({ winners, reason, payoffs }: v1.Result) {
  return { winners, reason, payoffs: payoffs.map(Number) };
}

function keepReceipt(kept: Kept, { matchId, seat }: v1.Assignment, text: string): void {
  kept.add(text);
  const { receipt } = parsed(text);
  demand(
    receipt?.match === matchId && receipt.seat === seat,
    `the receipt is not for seat ${seat} of the match ${JSON.stringify(matchId)}`,
  );
}
