// boardgame.io's server with counter.rules's game. It prints its address, and ends when its stdin does.
const { Server } = require("boardgame.io/server");

const counter = {
  name: "counter",
  setup: () => ({ total: 0 }),
  moves: { add: ({ G }) => void G.total++ },
  turn: { minMoves: 1, maxMoves: 1 },
  endIf: ({ G, ctx }) => G.total >= 100000 && { winner: ctx.currentPlayer },
  // Referee has no undo, so the peer is spared the cost of one.
  disableUndo: true,
};

process.stdin.resume().on("end", () => process.exit());
Server({ games: [counter], origins: false })
  .run({ port: { host: "127.0.0.1", port: 0 } })
  .then(({ appServer }) => console.log(`127.0.0.1:${appServer.address().port}`));
