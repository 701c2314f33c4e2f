import { writeFile } from "node:fs/promises";
import { create, toBinary } from "@bufbuild/protobuf";
import { createClient, type Transport } from "@connectrpc/connect";
import { type Config, checkConfig } from "./config.js";
import { Echo } from "./echo.js";
import { RefusalError } from "./errors.js";
import { Backoff, Link } from "./link.js";
import { SeatFile } from "./seat-file.js";
import { Stream } from "./stream.js";
import { dice, type Move, Turn, wireMove } from "./turn.js";
import * as v1 from "./v1.js";
import { merge } from "./values.js";
import { Witness } from "./witness.js";

/** How a match ended for one seat. */
export interface Outcome {
  seat: number;
  won: boolean;
  result: v1.Result;
  /** The last table. There is none if the match ended before the deal. */
  view?: v1.View;
  /** The JSON that `referee audit --receipt` takes. */
  receipt: string;
  /**
   * Whether this seat's entropy went into the deal. It is false in a match with a fixed seed, and if someone took
   * the seat before, with other entropy or none.
   */
  sharedSeed: boolean;
}

/**
 * One place at one match, for a program that wants to drive the loop itself: `next`, then `submit`.
 * It reconnects by itself. Await each call before making another.
 */
export class Seat {
  readonly #link: Link;
  readonly #game: v1.Game;
  readonly #file: SeatFile;
  readonly #witness: Witness;
  readonly #random: () => number;
  #stream?: Stream;
  #retries?: Backoff;
  #commitment = "";
  #match?: v1.Match;
  #view?: v1.View;
  #clocks: v1.SeatClock[] = [];
  #events: v1.Event[] = [];
  #decision?: v1.Decision;
  /** Has been sent, and is sent again on each new stream until its verdict comes. */
  #pending?: v1.Submission;
  #refusal?: RefusalError;
  #outcome?: Outcome;
  /** The error after which the seat cannot go on. */
  #broken?: unknown;

  private constructor(link: Link, game: v1.Game) {
    const { serverKey, seed } = link.config;
    this.#link = link;
    this.#game = game;
    this.#file = new SeatFile(link.config);
    this.#witness = new Witness(this.#file.entropy, serverKey);
    this.#random = seed === undefined ? Math.random : dice(seed);
  }

  /** Takes the seat that the token names. Close it when done. */
  static async join(config: Config): Promise<Seat> {
    checkConfig(config);
    const link = new Link(config);
    let seat: Seat | undefined;
    try {
      // Asked first, since no clock runs until the seat is taken.
      const { game = create(v1.GameSchema) } = await link.call((transport, options) =>
        createClient(v1.RefereeService, transport).describeGame(
          { game: { case: "token", value: config.token } },
          options,
        ),
      );
      seat = new Seat(link, game);
      while (!seat.#match) await seat.#advance();
      return seat;
    } catch (error) {
      (seat ?? link).close();
      throw error;
    }
  }

  /** Set once the match is over, also if its receipt is false. */
  get outcome(): Outcome | undefined {
    return this.#outcome;
  }

  /** The connection in use, for Connect's `createClient` and the services in "referee-client/v1". */
  get transport(): Transport {
    return this.#link.transport;
  }

  /**
   * Waits until the seat must decide, and gives the same decision again for as long as that is open.
   * At the end it gives undefined, or throws a ProofError if the receipt is false.
   */
  async next(): Promise<Turn | undefined> {
    await this.#settle();
    while (!this.#outcome) {
      const [decision, view, match] = [this.#decision, this.#view, this.#match];
      if (decision && view && match) {
        const [seat, events] = [this.#witness.seat, this.#events.splice(0)];
        return new Turn(seat, decision, view, events, this.#clocks, this.#game, match, this.#random, this.#link);
      }
      await this.#advance();
    }
    return undefined;
  }

  /**
   * Answers a turn, and resolves once the move is on the server's disk. A refused move throws a RefusalError.
   * However often the connection fails, the move is made at most once.
   */
  async submit(turn: Turn, move: Move): Promise<void> {
    const wire = wireMove(move);
    // A move that cannot be encoded must fail here. On the stream it would look like a broken connection.
    toBinary(v1.MoveSchema, wire);
    await this.#settle();
    this.#refusal = new RefusalError("game_over", "The match has ended.");
    if (!this.#outcome) {
      this.#pending = create(v1.SubmissionSchema, { decisionId: turn.decision.id, move: wire });
      if (turn.decision.id === this.#decision?.id) this.#witness.echo = new Echo(turn.decision, wire);
      this.#stream?.post({ case: "submit", value: this.#pending });
      await this.#settle();
    }
    if (this.#refusal) throw this.#refusal;
  }

  /** Gives up the match. */
  async resign(): Promise<Outcome> {
    const { token } = this.#link.config;
    await this.#link.call((transport, options) =>
      createClient(v1.RefereeService, transport).resign({ token }, options),
    );
    while (!this.#outcome) await this.#advance();
    return this.#outcome;
  }

  /** The server's signed word for the match so far, checked against all that the seat has been told. */
  async receipt(): Promise<string> {
    const { token } = this.#link.config;
    const { receipt } = await this.#link.call((transport, options) =>
      createClient(v1.RefereeService, transport).getReceipt({ token }, options),
    );
    const json = receipt?.json ?? "";
    const said = this.#witness.open(json);
    const behind = () => said.events > this.#witness.events && !this.#outcome;
    // The server is holding events back until the next decision. A new stream's snapshot brings them.
    if (behind()) this.#hangUp();
    while (behind()) await this.#advance();
    this.#witness.check(said);
    return json;
  }

  /** Hangs up. The seat stays taken, and its clock runs on. */
  close(): void {
    this.#broken ??= new Error("the seat is closed");
    this.#hangUp();
    this.#link.close();
  }

  #hangUp(): void {
    this.#stream?.close();
    this.#stream = undefined;
  }

  /** Waits until no move is awaiting its verdict. */
  async #settle(): Promise<void> {
    if (this.#broken) throw this.#broken;
    while (this.#pending) await this.#advance();
  }

  /** Takes in one response, on a new stream if need be. */
  async #advance(): Promise<void> {
    const response = await this.#receive();
    try {
      if (response.verdict) this.#takeVerdict(response.verdict);
      if (response.update) await this.#takeUpdate(response.update);
    } catch (error) {
      this.#broken = error;
      throw error;
    }
    // A server that greets each stream and then fails on the move or the reveal is making no progress.
    if (!this.#pending && !response.update?.revealDue) this.#retries = undefined;
  }

  async #receive(): Promise<v1.PlayResponse> {
    while (!this.#broken) {
      const stream = this.#stream ?? this.#connect();
      try {
        return await stream.receive();
      } catch (failure) {
        this.#hangUp();
        const retries = this.#retries ?? new Backoff(this.#link);
        this.#retries = undefined;
        await retries.wait(failure);
        this.#retries = retries;
        this.#link.abandon(stream.transport);
      }
    }
    throw this.#broken;
  }

  #connect(): Stream {
    const { events: cursor, entropyHash } = this.#witness;
    const { token } = this.#link.config;
    this.#stream = new Stream(this.#link);
    this.#stream.post({ case: "join", value: { token, cursor, entropyHash, differences: true, onlyWhenAsked: true } });
    if (this.#pending) this.#stream.post({ case: "submit", value: this.#pending });
    this.#decision = undefined; // The snapshot repeats it if it is still open.
    return this.#stream;
  }

  #takeVerdict({ decisionId, accepted, refusal }: v1.Verdict): void {
    if (decisionId !== this.#pending?.decisionId) return;
    this.#pending = undefined;
    this.#refusal = accepted
      ? undefined
      : new RefusalError(refusal?.code ?? "", refusal?.message ?? "", refusal?.requirement);
    if ((accepted || this.#refusal?.tooLate) && this.#decision?.id === decisionId) this.#decision = undefined;
    const { echo } = this.#witness;
    if (echo?.decision.id === decisionId) {
      echo.accepted = accepted;
      echo.check();
    }
  }

  async #takeUpdate(update: v1.Update): Promise<void> {
    this.#witness.see(update);
    this.#commitment = update.commitment?.json ?? this.#commitment;
    if (update.entropyHashes.length > 0) this.#file.holdTo(this.#commitment, update.entropyHashes);
    this.#match = update.match ?? this.#match;
    this.#decision = update.decision ?? this.#decision;
    this.#view = merge(this.#view, update.view);
    this.#clocks = update.clocks;
    this.#events = this.#events.concat(update.events);
    if (update.revealDue) this.#stream?.post({ case: "reveal", value: this.#witness.entropy });
    if (update.result) await this.#finish(update.result, update.receipt?.json ?? "");
  }

  async #finish(result: v1.Result, receipt: string): Promise<void> {
    const { seat, sharing, echo } = this.#witness;
    // The move may have ended the match, and its verdict been lost with a stream.
    if (this.#pending && echo?.matches) this.#refusal = undefined;
    this.#pending = undefined;
    this.#hangUp();
    const sharedSeed = sharing && this.#view !== undefined && !this.#match?.fixedSeed;
    this.#outcome = { seat, won: result.winners.includes(seat), result, view: this.#view, receipt, sharedSeed };
    try {
      this.#witness.checkFinal(receipt);
      this.#file.remove();
    } finally {
      // A false receipt is evidence too.
      this.#link.config.onReceipt?.(receipt);
      if (this.#link.config.receiptFile) await writeFile(this.#link.config.receiptFile, receipt);
    }
  }
}
