// The web app checks its receipts with this module too, so neither it nor what it imports may need Node.
import { ed25519 } from "@noble/curves/ed25519.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex as hex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";
import type { Echo } from "./echo.js";
import { ProofError } from "./errors.js";
import type { Event, Match, Update, Value } from "./v1.js";
import { plain, sameJson } from "./values.js";

interface Commitment {
  commitment: string;
  fixed_seed: boolean;
  match: string;
  rules_hash: string;
}

export interface Receipt {
  format: number;
  match: string;
  rules_hash: string;
  options: Record<string, unknown>;
  commitment: string;
  key: string;
  seat: number;
  entropy: string | null;
  entropy_hashes: (string | null)[];
  events: number;
  running_hash: string;
  final: boolean;
}

export function demand(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new ProofError(otherwise);
}

/** `pinned` has the keys that may sign, with commas between them. With none pinned, any key may. */
export function demandKey(key: string, pinned: string | undefined, what: string): void {
  const isAllowed = !pinned || pinned.split(",").some((one) => one.trim().toLowerCase() === key.toLowerCase());
  demand(isAllowed, `${what} is signed by the key ${key}, not by ${pinned}`);
}

/** Remembers what one seat was promised and told, and holds the server to it. */
export class Witness {
  readonly entropyHash: Uint8Array;
  seat = 0;
  /** The last move that was sent. */
  echo?: Echo;
  #key?: string;
  #match?: Match;
  #commitment?: Commitment;
  /** Every seat's entropy hash, as first told. */
  #hashes?: (string | null)[];
  /** The running hash after each number of events. */
  readonly #running: Uint8Array[] = [new Uint8Array(32)];

  constructor(
    readonly entropy: Uint8Array,
    key?: string,
  ) {
    this.entropyHash = sha256(entropy);
    this.#key = key;
  }

  /** Whether the match counts this process's entropy as the seat's. */
  get sharing(): boolean {
    return this.#hashes?.[this.seat] === hex(this.entropyHash);
  }

  get events(): number {
    return this.#running.length - 1;
  }

  see(update: Update): void {
    if (update.match) this.#seeSnapshot(update, update.match);
    if (update.entropyHashes.length > 0) {
      const hashes = update.entropyHashes.map((hash) => hex(hash) || null);
      this.#hashes ??= hashes;
      demand(sameJson(hashes, this.#hashes), "the seats' entropy hashes have changed");
    }
    demand(
      !update.revealDue || (this.sharing && this.#hashes?.length === this.#match?.seats),
      "it asks for entropy whose hash this process did not send; " +
        "a bot that is started again needs the same home folder or XDG_STATE_HOME",
    );
    for (const event of update.events) {
      const hash = sha256.create().update(this.#running.at(-1) ?? new Uint8Array());
      this.#running.push(hash.update(utf8ToBytes(canonicalEvent(event))).digest());
      this.echo?.hear(event, this.seat);
    }
    demand(update.cursor === this.events, `it counts ${update.cursor} events, but has told ${this.events}`);
    this.echo?.check();
  }

  /** Checks a receipt's signature and reads it. */
  open(json: string): Receipt {
    const signed = readSigned<Receipt>(json, "receipt", "referee receipt v1:", this.#key);
    demand(signed, "the receipt is not signed by the key of its commitment");
    demand(signed.said.format === 1, "the receipt is not of format 1");
    return signed.said;
  }

  check(said: Receipt): void {
    const promised = this.#commitment;
    const options = Object.fromEntries(Object.entries(said.options ?? {}).map(([name, v]) => [name, String(v)]));
    const running = this.#running[said.events];
    demand(
      promised && said.match === promised.match && said.seat === this.seat && said.key === this.#key,
      "the receipt is for another match or seat",
    );
    demand(
      said.rules_hash === promised.rules_hash && sameJson(options, { ...this.#match?.options }),
      "the receipt is for other rules or options",
    );
    demand(said.commitment === promised.commitment, "the receipt holds another commitment");
    demand(!this.#hashes || sameJson(said.entropy_hashes, this.#hashes), "the receipt holds other entropy hashes");
    // A match that ends before the deal has at most its `end` event, and needs no entropy.
    demand(
      !this.sharing || said.entropy === hex(this.entropy) || (said.entropy === null && said.events <= 1),
      "the receipt does not hold this seat's entropy",
    );
    demand(running, "the receipt covers events that this seat was not told");
    demand(
      hex(running) === said.running_hash,
      "the receipt's running hash is not that of the events that this seat was told",
    );
  }

  checkFinal(json: string): void {
    const said = this.open(json);
    demand(said.final && said.events >= this.events, "the last receipt does not cover the whole match");
    this.check(said);
  }

  #seeSnapshot(update: Update, match: Match): void {
    const signed = readSigned<Commitment>(update.commitment?.json ?? "", "commitment", "referee commit v1:");
    demand(signed, "its commitment is not properly signed");
    const { said, key } = signed;
    demandKey(key, this.#key, "its commitment");
    this.#key = key;
    demand(
      said.match === match.id && said.rules_hash === match.rulesHash && said.fixed_seed === match.fixedSeed,
      "its commitment is for another match",
    );
    this.#commitment ??= said;
    demand(sameJson(said, this.#commitment), "its commitment has changed");
    if (!this.#match) [this.#match, this.seat] = [match, update.seat ?? 0];
  }
}

/** Gives the statement in a document if it is signed: by `expectedKey`, or else by the key that it names. */
export function readSigned<T>(json: string, field: string, prefix: string, expectedKey?: string) {
  try {
    const document = JSON.parse(json);
    const key: string = expectedKey ?? (field === "entry" ? document.entry : document).key;
    const message = utf8ToBytes(prefix + canonicalize(document[field]));
    const valid = ed25519.verify(hexToBytes(document.signature), message, hexToBytes(key), { zip215: false });
    return valid ? { said: document[field] as T, key } : undefined;
  } catch {
    return undefined;
  }
}

/** An event as the running hash covers it. */
export function canonicalEvent({ type, fields, args }: Event): string {
  const object = (values: Record<string, Value>) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, plain(value)]));
  return canonicalize({ ...object(fields), ...(fields.move && { args: object(args) }), type }) ?? "";
}
