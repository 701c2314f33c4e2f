// node load.js referee|boardgame.io HOST:PORT MATCHES
//
// Plays that many matches at once, each seat on its own connection, and moves as soon as it is a seat's turn.
// For each line on stdin it prints how many moves have been made; the first answer waits until every match is moving.
const { once } = require("node:events");
const { readFileSync } = require("node:fs");
const http2 = require("node:http2");
const path = require("node:path");
const { createInterface } = require("node:readline");
const protobuf = require("protobufjs");
const { io } = require("socket.io-client");

const [side, address, matches] = process.argv.slice(2);

function fail(cause) {
  throw new Error(`${side}: ${cause}`);
}

// Each side gives a function that starts one match, and calls `moved` when a mover hears that its move was made.
const sides = {
  async referee() {
    const root = new protobuf.Root();
    root.resolvePath = (_, target) => path.join(__dirname, "../../protos", target);
    const service = root.loadSync("referee/v1/referee.proto").resolveAll().lookupService("RefereeService");

    function call(method, heard) {
      const { resolvedRequestType: request, resolvedResponseType: response } = service.methods[method];
      const stream = http2.connect(`http://${address}`).request({
        ":method": "POST",
        ":path": `/referee.v1.RefereeService/${method}`,
        "content-type": "application/grpc",
        te: "trailers",
      });
      const status = (headers) => Number(headers["grpc-status"] ?? 0) === 0 || fail(headers["grpc-message"]);
      let unread = Buffer.alloc(0);
      stream.on("response", status).on("trailers", status);
      stream.on("data", (chunk) => {
        unread = Buffer.concat([unread, chunk]);
        for (let end; unread.length >= 5 && (end = 5 + unread.readUInt32BE(1)) <= unread.length; ) {
          heard(response.decode(unread.subarray(5, end)));
          unread = unread.subarray(end);
        }
      });
      return (message, last = false) => {
        const frame = Buffer.concat([Buffer.alloc(5), request.encode(message).finish()]);
        frame.writeUInt32BE(frame.length - 5, 1);
        stream[last ? "end" : "write"](frame);
      };
    }

    const unary = (method, message) => new Promise((resolve) => call(method, resolve)(message, true));
    const content = readFileSync(path.join(__dirname, "counter.rules"));
    const { rulesHash: hash } = await unary("UploadRules", { files: [{ name: "counter.rules", content }] });
    return async (moved) => {
      for (const token of (await unary("CreateMatch", { rules: { hash } })).seatTokens) {
        const send = call("Play", ({ verdict, update }) => {
          if (verdict) verdict.accepted ? moved() : fail(verdict.refusal.message);
          if (update?.decision) send({ submit: { decisionId: update.decision.id, move: { index: 0 } } });
        });
        send({ join: { token } });
      }
    };
  },

  async "boardgame.io"() {
    async function post(route, body) {
      const headers = { "content-type": "application/json" };
      const url = `http://${address}/games/counter/${route}`;
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      return response.ok ? response.json() : fail(await response.text());
    }

    return async (moved) => {
      const { matchID } = await post("create", { numPlayers: 2 });
      // Seat 1 listens before seat 0 can move.
      for (const playerID of ["1", "0"]) {
        const { playerCredentials: credentials } = await post(`${matchID}/join`, { playerID, playerName: playerID });
        const socket = io(`ws://${address}/counter`, { transports: ["websocket"], forceNew: true });
        const action = { type: "MAKE_MOVE", payload: { type: "add", args: [], playerID, credentials } };
        const move = (state) => socket.emit("update", action, state._stateID, matchID, playerID);
        socket.on("connect_error", fail).on("disconnect", fail);
        socket.on("update", (_, state) => (state.ctx.currentPlayer === playerID ? move(state) : moved()));
        socket.emit("sync", matchID, playerID, credentials, 2);
        const [, { state }] = await once(socket, "sync");
        if (state.ctx.currentPlayer === playerID) move(state);
      }
    };
  },
};

async function main() {
  const start = await sides[side]();
  let moves = 0;
  const firstMove = () =>
    new Promise((resolve) =>
      start(() => {
        moves++;
        resolve();
      }),
    );
  await Promise.all(Array.from({ length: Number(matches) }, firstMove));
  for await (const _ of createInterface(process.stdin)) console.log(moves);
  process.exit();
}

main();
