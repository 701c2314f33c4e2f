// The TypeScript bot of benchmarks/bot_rollouts.py. At its first decision it reads counts from standard input, plays
// that many random games in sampled worlds, and prints their decisions. It exits when its input ends.
import { createInterface } from "node:readline";
import { type LocalWorld, main } from "referee-client";

await main(async (turn) => {
  const worlds = await turn.sample(8);
  const moves = turn.decision.moves.length;
  for await (const games of createInterface(process.stdin)) {
    let decisions = 0;
    for (let game = 0; game < Number(games); game++) {
      const trial = (worlds[game % worlds.length] as LocalWorld).copy();
      decisions -= trial.decisions;
      trial.reseed(game);
      trial.apply(game % moves);
      trial.rollout();
      trial.payoff(turn.seat);
      decisions += trial.decisions;
      trial.free();
    }
    console.log(String(decisions));
  }
  process.exit(0);
});
