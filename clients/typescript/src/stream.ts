import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import type { Link } from "./link.js";
import { type PlayRequestSchema, type PlayResponse, RefereeService } from "./v1.js";

type Request = MessageInitShape<typeof PlayRequestSchema>;

/** One Play call. After an error it is dead. */
export class Stream {
  readonly transport: Transport;
  readonly #closed = new AbortController();
  readonly #responses: AsyncIterator<PlayResponse>;
  readonly #outbox: Request[] = [];
  #wake = () => {};

  constructor(private readonly link: Link) {
    this.transport = link.transport;
    const call = createClient(RefereeService, this.transport).play(this.#requests(), { signal: this.#closed.signal });
    this.#responses = call[Symbol.asyncIterator]();
  }

  post(kind: Request["kind"]): void {
    this.#outbox.push({ kind } as Request);
    this.#wake();
  }

  async receive(): Promise<PlayResponse> {
    const response = await nextInTime(this.link, this.#responses);
    if (!response) throw new ConnectError("the stream ended without a result", Code.Unavailable);
    return response;
  }

  close(): void {
    this.#closed.abort();
    this.#wake();
  }

  async *#requests(): AsyncGenerator<Request> {
    while (!this.#closed.signal.aborted) {
      const request = this.#outbox.shift();
      if (request) {
        yield request;
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    }
  }
}

/** The next response, or undefined at the end. The watchdog runs only here, so a bot may think for as long as it likes. */
export async function nextInTime<T>(link: Link, responses: AsyncIterator<T>): Promise<T | undefined> {
  const { signal } = link.config;
  signal?.throwIfAborted();
  let stop = () => {};
  const silent = new Promise<never>((_, reject) => {
    stop = () => reject(new ConnectError(`the server said nothing for ${link.silenceMs} ms`, Code.Unavailable));
  });
  const watchdog = setTimeout(stop, link.silenceMs);
  signal?.addEventListener("abort", stop);
  try {
    const next = await Promise.race([responses.next(), silent]);
    return next.done ? undefined : next.value;
  } finally {
    clearTimeout(watchdog);
    signal?.removeEventListener("abort", stop);
  }
}
