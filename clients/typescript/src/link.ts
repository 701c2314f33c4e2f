import { setTimeout as sleep } from "node:timers/promises";
import { type CallOptions, Code, ConnectError, type Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import type { Config } from "./config.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
const LARGEST_RESPONSE = 64 << 20;
const PASSING = [Code.Unavailable, Code.DeadlineExceeded, Code.Canceled, Code.ResourceExhausted, Code.Internal];

/** The connection to whichever of a match's servers answers. */
export class Link {
  readonly silenceMs: number;
  #next = 0;
  #open?: { transport: Transport; session: Http2SessionManager };

  constructor(readonly config: Config) {
    this.silenceMs = config.silenceMs ?? 30_000;
  }

  get transport(): Transport {
    if (!this.#open) {
      const baseUrl = `${this.config.tls ? "https" : "http"}://${this.config.addresses[this.#next]}`;
      const session = new Http2SessionManager(baseUrl, {}, this.config.tls);
      const transport = createGrpcTransport({ baseUrl, sessionManager: session, readMaxBytes: LARGEST_RESPONSE });
      this.#open = { transport, session };
    }
    return this.#open.transport;
  }

  /** Gives up a connection that failed, unless another call has done so already. */
  abandon(transport: Transport): void {
    if (transport !== this.#open?.transport) return;
    this.close();
    this.#next = (this.#next + 1) % this.config.addresses.length;
  }

  close(): void {
    this.#open?.session.abort();
    this.#open = undefined;
  }

  /** Makes a call that is safe to repeat, until it is answered. */
  async call<T>(method: (transport: Transport, options: CallOptions) => Promise<T>): Promise<T> {
    const retries = new Backoff(this.config);
    for (;;) {
      const transport = this.transport;
      try {
        return await method(transport, { timeoutMs: this.silenceMs, signal: this.config.signal });
      } catch (failure) {
        await retries.wait(failure);
        this.abandon(transport);
      }
    }
  }
}

/** Paces one run of failures. */
export class Backoff {
  #since?: number;
  #pauseMs = 0;
  #untrusted = 0;

  constructor(private readonly config: Config) {}

  /** Pauses before another attempt, or throws the error to give up with. */
  async wait(failure: unknown): Promise<void> {
    const { addresses, signal, patienceMs = 120_000 } = this.config;
    signal?.throwIfAborted();
    if (!(failure instanceof ConnectError)) throw failure;
    // Connect gives a broken connection all sorts of codes. Only one that the server sent is a reason to stop.
    if (failure.metadata.has("grpc-status") && !PASSING.includes(failure.code)) throw failure;
    this.#untrusted = badCertificate(failure) ? this.#untrusted + 1 : 0;
    if (this.#untrusted >= addresses.length) throw failure;
    this.#since ??= performance.now();
    if (performance.now() - this.#since >= patienceMs) {
      const message = `gave up on ${addresses.join(", ")} after ${patienceMs / 1000} s: ${failure.rawMessage}`;
      throw new ConnectError(message, Code.Unavailable, undefined, undefined, failure);
    }
    this.#pauseMs = Math.min(Math.max(2 * this.#pauseMs, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    // The jitter keeps the seats of a restarted server from all coming back at once.
    await sleep((this.#pauseMs * (1 + Math.random())) / 2, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

function badCertificate(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ("code" in error && /CERT|UNABLE_TO_VERIFY/.test(String(error.code))) || badCertificate(error.cause);
}
