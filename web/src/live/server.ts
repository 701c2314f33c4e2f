import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { EventService } from "referee-client/gen/referee/v1/event_pb";
import { RefereeService } from "referee-client/gen/referee/v1/referee_pb";
import { wantedLanguages } from "../Languages";
import { capitalised, Translation } from "../model/translation";
import { CATALOGUE, speak, t } from "../text";
import { organiserKey } from "./storage";

const withKey: Interceptor = (next) => (request) => {
  const key = organiserKey.get();
  if (key) request.header.set("authorization", `Bearer ${key}`);
  return next(request);
};
const connect = (interceptors: Interceptor[]) =>
  createConnectTransport({ baseUrl: ".", useBinaryFormat: true, interceptors });

export const referee = createClient(RefereeService, connect([]));
export const events = createClient(EventService, connect([]));
/** For the calls that make a match, which may need the organiser key. */
export const organiser = createClient(RefereeService, connect([withKey]));

const FINAL = [
  ...[Code.Unauthenticated, Code.PermissionDenied, Code.InvalidArgument, Code.NotFound, Code.AlreadyExists],
  ...[Code.FailedPrecondition, Code.Unimplemented, Code.OutOfRange],
];
// A seat's clock stands for three seconds after the server is back.
export const RETRY_MS = 1000;

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
export const isFinal = (error: unknown) => FINAL.includes(ConnectError.from(error).code);

/** Repeats a call until the server answers it. Every call that the app makes is safe to repeat. */
export async function insist<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (isFinal(error) || signal.aborted) throw error;
      await pause(RETRY_MS);
    }
  }
}

/** Fetches the messages for these rule files and for the app, and makes their language the page's. */
export async function translation(described: { name: string }[] = []): Promise<Translation> {
  const files = [CATALOGUE, ...described.map(({ name }) => name)];
  const { language, messages, languages } = await referee.getTranslation({ languages: wantedLanguages(), files });
  return speak(new Translation(language, messages, languages));
}

export function complaint(error: unknown): string {
  const { rawMessage, cause } = ConnectError.from(error);
  return cause instanceof TypeError ? t.unreachable : capitalised(rawMessage);
}

/** The same, for a call that was made with the token in a link. */
export function linkComplaint(error: unknown): string {
  return [Code.Unauthenticated, Code.NotFound].includes(ConnectError.from(error).code) ? t.badLink : complaint(error);
}

export async function joined(pieces: AsyncIterable<{ text: string }>): Promise<string> {
  let whole = "";
  for await (const { text } of pieces) whole += text;
  return whole;
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
