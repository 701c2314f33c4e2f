import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ConfigError } from "./errors.js";
import { demand, demandKey, readSigned } from "./witness.js";

const digest = (line: string) => createHash("sha256").update(line).digest("base64");
const brief = (value: unknown) => String(JSON.stringify(value)).slice(0, 200);

/**
 * One event's file of heads and receipts, in the form that `referee audit --kept` reads. It only grows.
 * Everything is kept before it is checked, since a false one is evidence too.
 */
export class Kept {
  readonly #path: string;
  readonly #lines = new Set<string>();
  /** The signature of each head, by its number. */
  readonly #signatures = new Map<unknown, unknown>();
  /** Each seat and match that has a final receipt. */
  readonly #finished = new Set<string>();

  constructor(
    folder: string | undefined,
    private readonly event: string,
    private readonly serverKey?: string,
  ) {
    demand(/^[0-9a-f]{24}$/.test(event), `the event's id is not 24 hexadecimal digits: ${brief(event)}`);
    this.#path = join(folder || "kept", `${event}.jsonl`);
    // This also ends a line that a crash left torn.
    this.#append("\n");
    for (const line of readFileSync(this.#path, "utf8").split("\n")) this.#note(line.trim());
  }

  hasFinalReceipt(match: string, seat: number): boolean {
    return this.#finished.has(`${seat} ${match}`);
  }

  /** Keeps a head or a receipt. False if it was there already. */
  add(text: string): boolean {
    const line = text.trim().replace(/[\r\n]/g, " ");
    if (!line || this.#lines.has(digest(line))) return false;
    this.#append(`${line}\n`);
    this.#note(line);
    return true;
  }

  /** Keeps a head, and throws a ProofError unless it is signed and has the `expected` fields. False if it is not new. */
  addHead(text = "", expected: Record<string, unknown> = {}): boolean {
    const isNew = this.add(text);
    const said = readSigned<Record<string, unknown>>(text, "entry", "referee ledger v1:")?.said;
    demand(said, "a head is not properly signed");
    demandKey(String(said.key), this.serverKey, "a head");
    for (const [name, value] of Object.entries({ ...expected, event: this.event })) {
      const difference = `a head has ${brief(said[name])} for ${name}, and this entrant has ${brief(value)}`;
      demand(isDeepStrictEqual(said[name], value), difference);
    }
    demand(
      this.#signatures.get(said.number) === JSON.parse(text).signature,
      `it has signed two different lines ${brief(said.number)} of the ledger; both are in ${this.#path}`,
    );
    return isNew;
  }

  #append(text: string): void {
    try {
      mkdirSync(dirname(this.#path), { recursive: true });
      appendFileSync(this.#path, text, { flush: true });
    } catch (cause) {
      throw new ConfigError(`cannot keep heads and receipts: ${(cause as Error).message}`, { cause });
    }
  }

  #note(line: string): void {
    this.#lines.add(digest(line));
    const { entry, receipt, signature } = parsed(line);
    if (entry && !this.#signatures.has(entry.number)) this.#signatures.set(entry.number, signature);
    if (receipt?.final) this.#finished.add(`${receipt.seat} ${receipt.match}`);
  }
}

interface Line {
  entry?: { number?: unknown };
  receipt?: { match?: unknown; seat?: unknown; final?: unknown };
  signature?: unknown;
}

/** What a line says, signed or not. A torn one says nothing. */
export function parsed(line: string): Line {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}
