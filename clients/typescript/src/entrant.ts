import { randomUUID } from "node:crypto";
import { type CallOptions, type Client, createClient } from "@connectrpc/connect";
import { Attendance, type EventConfig, type Report } from "./attendance.js";
import { type Config, checkConfig, configFromEnv } from "./config.js";
import { ConfigError } from "./errors.js";
import { Kept } from "./kept.js";
import { Link } from "./link.js";
import { asCommand, type Bot, verb } from "./play.js";
import { EventService } from "./v1.js";

export type { EventConfig };

const MOST_AT_ONCE = 1000;
const BUILT_IN = ["random", "greedy", "mcts"];

/** Reads the variables of `configFromEnv`, and also REFEREE_KEPT, REFEREE_MATCHES_AT_ONCE and REFEREE_SERVER_KEY. */
export function eventConfigFromEnv(env: Record<string, string | undefined> = process.env): EventConfig {
  const text = env.REFEREE_MATCHES_AT_ONCE?.trim();
  const matchesAtOnce = text ? Number(text) : undefined;
  checkAtOnce("REFEREE_MATCHES_AT_ONCE", matchesAtOnce);
  const serverKey = env.REFEREE_SERVER_KEY?.trim() || undefined;
  if (serverKey?.split(",").some((key) => !/^[0-9a-f]{64}$/i.test(key.trim()))) {
    throw new ConfigError("REFEREE_SERVER_KEY must be a key of 64 hexadecimal digits, or several with commas");
  }
  return { ...configFromEnv(env), kept: env.REFEREE_KEPT, matchesAtOnce, serverKey };
}

/**
 * Plays every match that an event gives the entrant, and resolves when the event has finished.
 *
 * If the bot throws in one match, the others go on. A ProofError ends them all. Heads and receipts go to a file in the
 * folder `config.kept`.
 */
export async function enter(config: EventConfig, bot: Bot): Promise<void> {
  checkConfig(config);
  checkAtOnce("matchesAtOnce", config.matchesAtOnce);
  await new Attendance(config, bot).run();
}

/**
 * The whole of an entrant's program: plays every match of the event that the environment names, and prints how each
 * ended. On a failure it sets the exit status: 2 for wrong settings and 1 for anything else.
 */
export async function mainEvent(bot: Bot): Promise<void> {
  await asCommand(() => enter({ ...eventConfigFromEnv(), onReport: (report) => console.log(inWords(report)) }, bot));
}

/** Trades the invitation in `config.token` for the entrant's token. Save it: it is given only once. */
export async function signUp(config: EventConfig, name: string): Promise<string> {
  const { token } = config;
  const { event } = await call(config, (events, options) =>
    events.getEvent({ event: { case: "token", value: token } }, options),
  );
  // The file is opened first, so that a folder that cannot be written does not cost the invitation.
  const kept = new Kept(config.kept, event?.id ?? "", config.serverKey);
  const request = { token, name, requestId: randomUUID() };
  const reply = await call(config, (events, options) => events.signUp(request, options));
  kept.addHead(reply.head?.json, { type: "join", name: reply.name });
  return reply.token;
}

/**
 * Asks for an unrated match with the entrant's token, and gives the settings for `play`.
 * An opponent is "random", "greedy", "mcts" or another entrant's name.
 */
export async function practiceSeat(config: Config, ...names: string[]): Promise<Config> {
  const opponents = names.map((value) => ({
    kind: { case: BUILT_IN.includes(value) ? ("bot" as const) : ("entrant" as const), value },
  }));
  const request = { token: config.token, requestId: randomUUID(), opponents };
  const { assignment } = await call(config, (events, options) => events.practise(request, options));
  return { ...config, token: assignment?.seatToken ?? "" };
}

async function call<T>(
  config: Config,
  method: (events: Client<typeof EventService>, options: CallOptions) => Promise<T>,
): Promise<T> {
  checkConfig(config);
  const link = new Link(config);
  try {
    return await link.call((transport, options) => method(createClient(EventService, transport), options));
  } finally {
    link.close();
  }
}

function checkAtOnce(name: string, count = 1): void {
  if (!(Number.isInteger(count) && count >= 1 && count <= MOST_AT_ONCE)) {
    throw new ConfigError(`${name} must be from 1 to ${MOST_AT_ONCE}`);
  }
}

function inWords({ assignment: { practice, matchId, players, seat }, result }: Report): string {
  const others = players.filter((_, other) => other !== seat).map((name) => JSON.stringify(name));
  const match = `${practice ? "Practice" : "Match"} ${JSON.stringify(matchId)} against ${others.join(", ")}`;
  return `${match}: ${verb(seat, result)}, ${JSON.stringify(result.reason)}`;
}
