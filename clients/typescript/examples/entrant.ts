// Enters an event with the random bot. Set REFEREE_ADDRESS, and REFEREE_TOKEN to the entrant's token.
import { type Bot, mainEvent } from "referee-client";

const decide: Bot = (turn) => ({ ...turn.randomMove(), note: `one of ${turn.decision.moves.length}` });

await mainEvent(decide);
