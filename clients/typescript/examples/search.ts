// Plays any game with no copy of its rules. It fetches worlds that fit what its seat knows from a server that was
// started with --search, plays random games in them after each legal move, and makes the move that did best.
import { Code, ConnectError } from "@connectrpc/connect";
import { AbortedError, type LocalWorld, type Move, main, RefusalError, type Turn } from "referee-client";

/** Worlds for each decision, and random games for each move or pick that is made. */
const [WORLDS, GAMES] = [4, 400];

async function search(turn: Turn): Promise<Move> {
  if (turn.decision.moves.length === 1 && !turn.decision.moves[0]?.choice) return { index: 0 };
  let worlds = await turn.sample(WORLDS).catch((error) => {
    if (!(error instanceof ConnectError && error.code === Code.FailedPrecondition)) throw error;
    console.error(error.message);
    return [];
  });
  // A choice of several things takes a round for each pick.
  while (worlds[0]) {
    if (worlds[0].answer) return worlds[0].answer;
    const moves = worlds[0].moves();
    const means = moves.map((move) => meanPayoff(turn.seat, worlds, move, Math.ceil(GAMES / moves.length)));
    const best = moves[means.indexOf(Math.max(...means))] ?? 0;
    worlds = worlds.filter((world) => {
      const failure = failureOf(() => world.apply(best));
      if (failure) console.error(`a world is left out: ${failure}`);
      return !failure;
    });
  }
  console.error("moving at random, with no world to search in");
  return turn.randomMove();
}

/** Meets every move with the same worlds and dice, so that luck does not set them apart. */
function meanPayoff(seat: number, worlds: LocalWorld[], move: number, count: number): number {
  const failures: string[] = [];
  let total = 0;
  for (let game = 0; game < count; game++) {
    const trial = (worlds[game % worlds.length] as LocalWorld).copy();
    const failure = failureOf(() => {
      trial.reseed(game);
      trial.apply(move);
      trial.rollout();
      total += trial.payoff(seat) ?? 0;
    });
    if (failure) failures.push(failure);
    trial.free();
  }
  if (failures.length > 0) console.error(`${failures.length} of ${count} games are not scored: ${failures[0]}`);
  return failures.length === count ? -Infinity : total / (count - failures.length);
}

/** A world may be aborted. It may also refuse a pick that another allows, if the rules look at hidden cards. */
function failureOf(play: () => void): string | undefined {
  try {
    play();
    return undefined;
  } catch (error) {
    if (error instanceof AbortedError || error instanceof RefusalError) return error.message;
    throw error;
  }
}

await main(search);
