import { ConnectError } from "@connectrpc/connect";
import { type Config, configFromEnv } from "./config.js";
import { ConfigError, ModuleError, ProofError, RefusalError } from "./errors.js";
import { type Outcome, Seat } from "./seat.js";
import type { Move, Turn } from "./turn.js";
import type { Result } from "./v1.js";

/** How often `play` asks for other picks in one decision. */
const MOST_ATTEMPTS = 100;

/** Answers one decision. */
export type Bot = (turn: Turn) => Move | Promise<Move>;

/**
 * Takes a seat and plays the match to its end.
 *
 * The rules may refuse the picks of a listed choice. The bot is then asked again, with `turn.refusal` set. A move that
 * came too late is passed over. Any other refusal is a fault in the bot, and is thrown as a RefusalError.
 */
export async function play(config: Config, bot: Bot): Promise<Outcome> {
  const seat = await Seat.join(config);
  try {
    for (;;) {
      const turn = await seat.next();
      if (turn) await answer(seat, turn, bot);
      else if (seat.outcome) return seat.outcome;
    }
  } finally {
    seat.close();
  }
}

async function answer(seat: Seat, turn: Turn, bot: Bot): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const move = await bot(turn);
    try {
      return await seat.submit(turn, move);
    } catch (error) {
      if (!(error instanceof RefusalError)) throw error;
      if (error.tooLate) return;
      const { moves } = turn.decision;
      const legal = "index" in move ? moves[move.index] : moves.find(({ name }) => name === move.name);
      if (error.code !== "requirement" || !legal?.choice || attempt === MOST_ATTEMPTS) throw error;
      turn.refusal = error;
      turn.events = [];
    }
  }
}

/**
 * The whole of a bot command: plays the match that the environment names, and prints how it ended.
 * On a failure it sets the exit status: 2 for wrong settings and 1 for anything else.
 */
export async function main(bot: Bot): Promise<void> {
  await asCommand(async () => {
    const { seat, result } = await play(configFromEnv(), bot);
    console.log(`Seat ${seat} ${verb(seat, result)}: ${JSON.stringify(result.reason)}`);
  });
}

export function verb(seat: number, { winners }: Result): string {
  return winners.includes(seat) ? "won" : winners.length > 0 ? "lost" : "finished with no winner";
}

export async function asCommand(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    console.error(printable(error));
    process.exitCode = error instanceof ConfigError ? 2 : 1;
  }
}

/** A message for an error of this package's. A fault in the bot stays as it is, since its author wants the stack. */
export function printable(error: unknown): unknown {
  if (error instanceof RefusalError) return `the move was refused (${error.code}): ${JSON.stringify(error.message)}`;
  const ours = [ConfigError, ProofError, ModuleError, ConnectError].some((kind) => error instanceof kind);
  return ours ? (error as Error).message : error;
}
