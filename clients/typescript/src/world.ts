import { AbortedError, RefusalError } from "./errors.js";
import type { Instance } from "./module.js";

/** The move of a LocalWorld that ends a choice which could take more picks. */
export const DONE = -1;

/** What the module's `status` gives. */
const [PLAYING, ABORTED] = [0, 2];
const LARGEST = 2 ** 31 - 1;

/** A seed as the module takes it: its high and its low 32 bits. */
export function halves(seed: number): [number, number] {
  return [Math.floor(seed / 2 ** 32), seed % 2 ** 32];
}

/**
 * A full game that fits what the seat knows, and is played in this process. Make some with `turn.sample`.
 * Once a world is aborted, all but `answer` and `free` throw the same AbortedError.
 */
export class LocalWorld {
  readonly #instance: Instance;
  readonly #searcher: number;
  #number: number;
  #failure?: Error;
  /** Until it is "whole", or "lost" to a rollout, the moves that are applied go towards the live decision. */
  #progress: "open" | "whole" | "lost" = "open";
  #answer: { index: number; picks: readonly number[] } = { index: 0, picks: [] };

  constructor(instance: Instance, number: number, searcher: number) {
    this.#instance = instance;
    this.#number = number;
    this.#searcher = searcher;
  }

  /** A world of its own, with the same dice and draws to come. */
  copy(): LocalWorld {
    const other = new LocalWorld(this.#instance, this.#call("copy"), this.#searcher);
    other.#progress = this.#progress;
    other.#answer = this.#answer;
    return other;
  }

  /** Gives a world's memory back for further copies. What is not freed goes when all worlds of its sample have. */
  free(): void {
    if (this.#number >= 0) this.#instance.call("free", this.#number);
    this.#number = -1;
  }

  /** Gives the world other dice and draws to come. The seed is a whole number. */
  reseed(seed: number): void {
    this.#call("reseed", ...halves(seed));
  }

  get over(): boolean {
    return this.#call("status") !== PLAYING;
  }

  /** The seat that moves next: the searching seat if it is asked, or else the first that is. None at the end. */
  get seat(): number | undefined {
    const seat = this.#mover();
    return seat < 0 ? undefined : seat;
  }

  /** The seat whose turn it is. */
  get active(): number {
    return this.#call("active");
  }

  /** The whole moves since the game began. */
  get decisions(): number {
    return this.#call("decisions");
  }

  /**
   * What `seat` may do. Each is an index into the decision's moves. Once a move with a choice is applied, or if that
   * is the only move, each is an index into its candidates, or DONE.
   */
  moves(): number[] {
    const seat = this.#mover();
    return this.#openPicks(seat) ?? [...Array(this.#call("moves", seat)).keys()];
  }

  /** It is the same for the same move with the same cards, wherever in `moves` it stands. A pick is its own key. */
  key(move: number): number {
    const seat = this.#mover();
    return this.#openPicks(seat) ? move : this.#call("key", seat, move);
  }

  /** Makes one of `moves`. Any other throws a RefusalError, and changes nothing. */
  apply(move: number): void {
    const [seat, before] = [this.#mover(), this.decisions];
    const open = this.#openPicks(seat);
    // The module would take `undefined` for 0, and 1.5 for 1.
    const index = open ? open.indexOf(move) : move === (move | 0) ? move : -1;
    const status = this.#call("apply", seat, index);
    if (status < 0) throw new RefusalError("unknown_move", `There is no move ${move} in this world.`);
    if (this.#progress === "open") {
      if (!open) this.#answer = { index: move, picks: [] };
      else if (move !== DONE) this.#answer = { ...this.#answer, picks: [...this.#answer.picks, move] };
      if (this.decisions > before) this.#progress = "whole";
    }
    this.#note(status);
  }

  /**
   * What has been applied here, as a move for the live decision. There is none until that move is whole, and never
   * if a rollout came first.
   */
  get answer(): { index: number; picks: readonly number[] } | undefined {
    return this.#progress === "whole" ? { ...this.#answer } : undefined;
  }

  /** Plays at random for up to that many decisions, or with 0 to the end. */
  rollout(most = 0): void {
    if (this.#progress === "open") this.#progress = "lost";
    this.#note(this.#call("rollout", Math.min(most || LARGEST, LARGEST)));
  }

  /** How well a seat stands, if the rules give an `estimate`. */
  estimate(seat: number): number | undefined {
    return this.#score("estimate", seat);
  }

  /** What a seat got, if the game has ended. */
  payoff(seat: number): number | undefined {
    return this.#score("payoff", seat);
  }

  #score(name: string, seat: number): number | undefined {
    const value = this.#call(name, seat);
    return Number.isNaN(value) ? undefined : value;
  }

  #mover(): number {
    const first = this.#call("to_act");
    return first !== this.#searcher && this.#call("moves", this.#searcher) ? this.#searcher : first;
  }

  #openPicks(seat: number): number[] | undefined {
    const address = this.#call("picks", seat);
    return address ? this.#instance.numbers(address) : undefined;
  }

  /** Takes in the status after a change. */
  #note(status: number): void {
    if (status !== ABORTED) return;
    this.#failure = this.#instance.fault(this.#call("fault_line"));
    throw this.#failure;
  }

  #call(name: string, ...args: number[]): number {
    if (this.#number < 0) throw new Error("the world has been freed");
    if (this.#failure) throw this.#failure;
    try {
      return this.#instance.call(name, this.#number, ...args);
    } catch (error) {
      if (error instanceof AbortedError) this.#failure = error;
      throw error;
    }
  }
}
