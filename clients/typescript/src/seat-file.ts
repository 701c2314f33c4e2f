import { createHash, randomBytes, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, unlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Config } from "./config.js";
import { ProofError } from "./errors.js";

const SIZE = 32;

const sha256 = (text: string) => createHash("sha256").update(text).digest();

/**
 * What a seat keeps on disk, so that a process that is started again can go on: its entropy, and a hash of the terms
 * on which that is revealed. docs/protocol.md has the format. A bot with no place to write can still play.
 */
export class SeatFile {
  readonly entropy: Uint8Array;
  #path?: string;
  #terms = Buffer.alloc(0);

  constructor({ token, entropy }: Config) {
    const path = entropy ? undefined : ifPossible(() => pathOf(token));
    const kept = path ? ifPossible(() => readFileSync(path)) : undefined;
    this.#path = path;
    if (kept?.length === SIZE || kept?.length === 2 * SIZE) {
      this.entropy = kept.subarray(0, SIZE);
      this.#terms = kept.subarray(SIZE);
    } else {
      this.entropy = entropy ?? randomBytes(SIZE);
      this.#write();
    }
  }

  /** Call it before revealing. A server that knows the entropy and could change these would choose the deal. */
  holdTo(commitment: string, hashes: readonly Uint8Array[]): void {
    const terms = sha256([commitment, ...hashes.map((hash) => Buffer.from(hash).toString("hex"))].join(","));
    if (this.#terms.length === 0) {
      this.#terms = terms;
      this.#write();
    } else if (!terms.equals(this.#terms)) {
      throw new ProofError("the commitment or the entropy hashes have changed since this seat first saw them");
    }
  }

  remove(): void {
    ifPossible(() => this.#path && unlinkSync(this.#path));
  }

  #write(): void {
    if (!this.#path) return;
    const draft = `${this.#path}.${randomUUID()}`;
    try {
      mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([this.entropy, this.#terms]), { mode: 0o600, flush: true });
      renameSync(draft, this.#path);
    } catch {
      // Entropy that is about to be revealed must not be left behind without its terms.
      this.remove();
      this.#path = undefined;
    }
  }
}

function pathOf(token: string): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return join(state, "referee", "seats-1", sha256(token).toString("hex"));
}

function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
