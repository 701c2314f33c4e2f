import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "node:tls";
import { type CallOptions, Code, ConnectError, type Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import type { Config } from "./config.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
const LARGEST_RESPONSE = 64 << 20;
const PROBE_MS = 1000;
/** These say that the request is wrong. Any other status is trouble that may pass. */
const FINAL = [
  Code.InvalidArgument,
  Code.NotFound,
  Code.AlreadyExists,
  Code.PermissionDenied,
  Code.FailedPrecondition,
  Code.OutOfRange,
  Code.Unimplemented,
  Code.Unauthenticated,
];
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY/;

/** The connection to whichever of a match's servers answers. */
export class Link {
  readonly silenceMs: number;
  #next = 0;
  #reached = false;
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

  /** A server has answered on a stream. */
  reached(): void {
    this.#reached = true;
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
    const retries = new Backoff(this);
    for (;;) {
      const transport = this.transport;
      try {
        const response = await method(transport, { timeoutMs: this.silenceMs, signal: this.config.signal });
        this.#reached = true;
        return response;
      } catch (failure) {
        await retries.wait(failure);
        this.abandon(transport);
      }
    }
  }

  /**
   * Why the address in use can never work, if TLS is the cause. Once a server has answered, the settings are right,
   * and a bad certificate is trouble that may pass.
   */
  async tlsMistake(failure: ConnectError): Promise<string | undefined> {
    if (this.#reached) return undefined;
    if (hasCode(failure, BAD_CERTIFICATE)) return "its certificate is not trusted";
    if (hasCode(failure, /WRONG_VERSION_NUMBER/)) return "it does not use TLS, and TLS roots were given";
    if (this.config.tls || !(await offersCertificate(this.config.addresses[this.#next] ?? ""))) return undefined;
    return "it uses TLS, and no TLS roots were given";
  }
}

/** Paces one run of failures. */
export class Backoff {
  #since?: number;
  #pauseMs = 0;
  #mistakes = 0;

  constructor(private readonly link: Link) {}

  /** Pauses before another attempt, or throws the error to give up with. */
  async wait(failure: unknown): Promise<void> {
    const { addresses, signal, patienceMs = 120_000 } = this.link.config;
    signal?.throwIfAborted();
    if (!(failure instanceof ConnectError)) throw failure;
    // Connect gives a broken connection all sorts of codes. Only one that the server sent is a reason to stop.
    if (failure.metadata.has("grpc-status") && FINAL.includes(failure.code)) throw failure;
    // Waiting does not lift these limits soon, or at all.
    if (/larger than (max|configured)|the limit `practices_/.test(failure.rawMessage)) throw failure;
    const mistake = await this.link.tlsMistake(failure);
    this.#mistakes = mistake ? this.#mistakes + 1 : 0;
    if (this.#mistakes >= addresses.length) {
      const message = `cannot reach ${addresses.join(", ")}: ${mistake}: ${failure.rawMessage.trim()}`;
      throw new ConnectError(message, failure.code, undefined, undefined, failure);
    }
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

/** A TLS server hangs up on plain text without a word, so only a handshake tells it from one that is down. */
async function offersCertificate(address: string): Promise<boolean> {
  const { hostname, port } = new URL(`tcp://${address}`);
  const socket = connect({ host: hostname.replace(/^\[|]$/g, ""), port: Number(port) });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(PROBE_MS) });
    return true;
  } catch (error) {
    return hasCode(error, BAD_CERTIFICATE);
  } finally {
    socket.destroy();
  }
}

function hasCode(error: unknown, code: RegExp): boolean {
  if (!(error instanceof Error)) return false;
  return ("code" in error && code.test(String(error.code))) || hasCode(error.cause, code);
}
