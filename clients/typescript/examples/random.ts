// Plays any game, badly. It is the place to start.
import { main } from "referee-client";

await main((turn) => {
  for (const event of turn.events) {
    if (!event.detail) console.log(JSON.stringify(event.text));
  }
  return turn.randomMove();
});
